"""The kernel of a fully connected network with Gaussian weights."""

import math
from collections.abc import Sequence
from itertools import pairwise
from numbers import Real

import numpy as np
from sklearn.gaussian_process.kernels import Hyperparameter

from ..._core.deep.profile import Profile, tabulate
from ..._core.deep.recursion import profile_at
from ..._run.blocks import spans
from ..._run.checks import check_choice, check_number
from ..._run.types import Matrix
from ...priors import Normal
from ..base import PriorKernel
from ..parameters import check_bounds, tunable
from ..slopes import Differentiable, Slopes, in_theta
from .directions import Directions, angular_tile, split
from .gradient import profile_slopes

MAX_WIDTH = 1_000_000
_BLOCK_VALUES = 2**22  # weights, or activations, that sampling holds at a time


class DeepKernel(PriorKernel[Directions, list[np.ndarray]]):
    """The integral over all networks of a given architecture.

    The network is z₀ = x, z_l = h(W_l z_{l−1}) and f = w·z_L. Entries of W_l are N(0, 1), and those
    of w are N(0, 1/N_L). With ReLU units, the layers after the first have variance 2/N_{l−1}, which
    keeps K(x, x) = ‖x‖²/2 at any depth. Infinite layers give the NNGP kernel, which is half of Cho and
    Saul's arc-cosine kernel: of degree 0 for step units and 1 for ReLU.

    Parameters
    ----------
    widths : sequence of int or ``math.inf``, default=(4, 4, 4, 4)
        Units in each layer, from 1 to a million, or infinite. The last width does not change the
        kernel; for a threshold output unit, append a width of 1.
    activation : {"step", "relu"}, default="step"
        Step units are exact at any widths. ReLU units are exact when all layers but the last are
        infinite, and need `n_draws` otherwise.
    bias : float, default=0.0
        A constant appended to each row. Without it, step units see only a row's direction.
        A value near the typical length of a row serves well.
    bias_bounds : pair of float or "fixed", optional
        The range in which a Gaussian process may tune `bias`: by default, a factor of 10,000 either
        way. A bias of 0 is never tuned.
    normalize : bool, default=False
        Divide by √(K(x, x) K(x′, x′)).
    n_draws : int or None, default=None
        None is exact. A number averages over that many networks, which must be finite.
    random_state : int, default=0
        Fixes the sampled networks.

    Examples
    --------
    >>> import probkern as pk
    >>> k = pk.DeepKernel(widths=(4, 4, 4, 4))
    >>> k([[1.0, 0.0], [0.0, 1.0]]).round(4)
    array([[0.412 , 0.3059],
           [0.3059, 0.412 ]])
    """

    takes_sparse = True

    def __init__(
        self,
        widths: Sequence[float] = (4, 4, 4, 4),
        *,
        activation: str = "step",
        bias: float = 0.0,
        bias_bounds: tuple[float, float] | str | None = None,
        normalize: bool = False,
        n_draws: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.widths = widths
        self.activation = activation
        self.bias = bias
        self.bias_bounds = bias_bounds
        self.normalize = normalize
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    @property
    def hyperparameter_bias(self) -> Hyperparameter:
        return tunable("bias", self.bias, self.bias_bounds)

    def _log_step(self) -> float:
        # Sampled step units change in jumps, so a short difference would see none.
        return 0.2 if self.n_draws and self.activation == "step" else super()._log_step()

    def _check_parameters(self) -> None:
        super()._check_parameters()
        is_vector = isinstance(self.widths, np.ndarray) and self.widths.ndim == 1
        if not (is_vector or isinstance(self.widths, list | tuple | range)) or not len(self.widths):
            raise ValueError(
                f"widths must hold one width for each layer, such as (4, 4), got {self.widths!r}."
            )
        for i, width in enumerate(self.widths):
            if not (isinstance(width, Real) and width == math.inf):
                wanted = f"a whole number from 1 to {MAX_WIDTH:,}, or math.inf"
                check_number(
                    width, f"widths[{i}]", wanted, lambda n: 1 <= n <= MAX_WIDTH and n % 1 == 0
                )
        check_choice(self.activation, "activation", ("step", "relu"))
        check_number(self.bias, "bias", "a finite number, 0 or more", lambda b: b >= 0)
        check_bounds(self.bias_bounds, "bias_bounds")

    def prepare_rows(self, X: Matrix) -> tuple[Directions, np.ndarray]:
        directions, length = split(X, float(self.bias))
        return directions, length if self.activation == "relu" else np.sign(length)

    def _tabulated(self) -> tuple[Profile, np.ndarray]:
        relu = self.activation == "relu"
        if relu and not all(map(math.isinf, self.widths[:-1])):
            raise ValueError(
                f"Finite ReLU layers have no closed form, and widths is {self.widths!r}. "
                "Use math.inf for the widths, or set the kernel's own n_draws to sample it."
            )
        return tabulate(tuple(map(float, self.widths)), relu)

    def closed_form(self, rows: Directions, others: Directions) -> np.ndarray:
        return angular_tile(rows, others, *self._tabulated())

    def closed_form_diag(self, rows: Directions) -> np.ndarray:
        return np.full(rows.shape[0], profile_at(0.0, *self._tabulated()[0]))

    def _differentiable(self, X: Matrix, *, columns: bool) -> Differentiable:
        def pullback(W: np.ndarray) -> Slopes:
            if not columns and self.hyperparameter_bias.fixed:
                return Slopes(np.empty(0))
            rows, factors = self._scaled_rows(X)
            grows = self.activation == "relu" and not self.normalize
            slopes = profile_slopes(
                rows, factors, W, self._tabulated(), grows=grows, columns=columns
            )
            return Slopes(in_theta(self, bias=slopes[-1]), slopes[:-1] if columns else 0.0)

        return self._gram(X, X), pullback

    def _layer_shapes(self, n_columns: int) -> list[tuple[int, int]]:
        if any(map(math.isinf, self.widths[:-1])):
            raise ValueError(
                "An infinite layer cannot be sampled. Use finite widths, or the exact kernel with a "
                "learner that takes a Gram matrix."
            )
        # Integrating w out leaves the mean over the last layer's units, so one of them will do.
        return list(pairwise([n_columns + 1, *map(int, self.widths[:-1]), 1]))

    def _draws_per_block(self, rows: Directions) -> int:
        size = sum(map(math.prod, self._layer_shapes(rows.shape[1])))
        return min(max(1, _BLOCK_VALUES // size), super()._draws_per_block(rows))

    def draw_weights(self, draws: range, n_columns: int) -> list[np.ndarray]:
        return [  # the first layer is N(0, 1)
            Normal(std=math.sqrt(2 / shape[0]) if layer else 1.0, shape=shape).sample(
                draws, random_state=self.random_state, stream=layer
            )
            for layer, shape in enumerate(self._layer_shapes(n_columns))
        ]

    def evaluate_model(self, rows: Directions, weights: list[np.ndarray]) -> np.ndarray:
        def activate(z: np.ndarray) -> np.ndarray:
            return np.maximum(z, 0) if self.activation == "relu" else (z > 0).astype(float)

        n_draws, n_inputs, width = weights[0].shape
        first = weights[0].transpose(1, 0, 2).reshape(n_inputs, -1)
        step = max(1, _BLOCK_VALUES // (n_draws * max(W.shape[2] for W in weights)))
        outputs = []
        for span in spans(rows.shape[0], step):
            block = rows[span]
            z = (block.X @ first[:-1]) * block.inverse[:, None] + block.lift[:, None] * first[-1]
            z = activate(z).reshape(-1, n_draws, width).transpose(1, 0, 2)
            for W in weights[1:]:
                z = activate(z @ W)
            outputs.append(z[:, :, 0].T)
        return np.concatenate(outputs)

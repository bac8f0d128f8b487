"""The kernel of a fully connected network with Gaussian weights."""

import dataclasses
import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
from sklearn.gaussian_process.kernels import Hyperparameter

from ..._core.deep.profile import Profile, tabulate
from ..._core.deep.recursion import profile_at
from ..._run.blocks import map_blocks, spans
from ..._run.checks import check_choice, check_flag, check_number, check_positive
from ..._run.types import Matrix
from ..base import PriorKernel
from ..functions import read_out
from ..hooks import is_built_in
from ..parameters import check_bounds, tunable
from ..slopes import Differentiable, Slopes, before_normalising, in_theta
from .directions import Directions, angular_tile, split
from .finite import BLOCK_VALUES, Weights, draw_networks, last_layer, n_weights
from .gradient import profile_slopes
from .infinite import MOST_DEVIATION, Network, infinite_diag, infinite_slopes, infinite_tile
from .units import UNITS

MAX_WIDTH = 1_000_000
_NEARLY_GAUSSIAN = 512  # functions of networks so wide in every layer are drawn as the limit's are


class DeepKernel(PriorKernel[Directions, Weights]):
    """The integral over all networks of a given architecture.

    The network is z₀ = x, z_l = h(W_l z_{l−1}) and f = w·z_L. Entries of W_l are N(0, 1), and those
    of w are N(0, 1/N_L). With ReLU units, the layers after the first have variance 2/N_{l−1}, which
    keeps K(x, x) = ‖x‖²/2 at any depth. Infinite layers give the NNGP kernel, which is half of Cho and
    Saul's arc-cosine kernel: of degree 0 for step units and 1 for ReLU.

    In general, a layer is z_l = h(W_l z_{l−1} + b_l). With v for `weight_variance`, the first layer's
    weights have variance v, and the later ones' 2v/N_{l−1}, or v/N_{l−1} for erf units.

    Parameters
    ----------
    widths : sequence of int or ``math.inf``, default=(4, 4, 4, 4)
        Units in each layer, from 1 to a million, or infinite. The last width does not change the
        kernel; for a threshold output unit, append a width of 1.
    activation : {"step", "relu", "erf"}, default="step"
        Step units with no `bias_variance` are exact at any widths. Any other network is exact when
        all layers but the last are infinite, and needs `n_draws` otherwise.
    bias : float, default=0.0
        A constant appended to each row. Without it, step units see only a row's direction.
        A value near the typical length of a row serves well.
    bias_bounds : pair of float or "fixed", optional
        The range in which a Gaussian process may tune `bias`: by default, a factor of 10,000 either
        way. A bias of 0 is never tuned.
    weight_variance : float, default=1.0
        The factor v on the variance of every hidden layer's weights.
    weight_variance_bounds : pair of float or "fixed", optional
        By default, a factor of 10,000 either way with erf units or a `bias_variance`. Otherwise it
        is fixed, since v then only multiplies the kernel.
    bias_variance : float, default=0.0
        The variance of every hidden unit's bias, in every layer.
    bias_variance_bounds : pair of float or "fixed", optional
        As for `bias_bounds`.
    tangent : bool, default=False
        Give the neural tangent kernel (Jacot, Gabriel and Hongler, 2018): the mean product of f's
        gradients in all its standardised weights and biases. Step units have none.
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
    >>> import math
    >>> pk.DeepKernel((math.inf,) * 3, activation="relu", tangent=True)([[1.0, 0.0]])
    array([[2.]])
    """

    takes_sparse = True
    # For a subclass whose own constructor sets only the other arguments.
    weight_variance = 1.0
    weight_variance_bounds: tuple[float, float] | str | None = None
    bias_variance = 0.0
    bias_variance_bounds: tuple[float, float] | str | None = None
    tangent = False

    def __init__(
        self,
        widths: Sequence[float] = (4, 4, 4, 4),
        *,
        activation: str = "step",
        bias: float = 0.0,
        bias_bounds: tuple[float, float] | str | None = None,
        weight_variance: float = 1.0,
        weight_variance_bounds: tuple[float, float] | str | None = None,
        bias_variance: float = 0.0,
        bias_variance_bounds: tuple[float, float] | str | None = None,
        tangent: bool = False,
        normalize: bool = False,
        n_draws: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.widths = widths
        self.activation = activation
        self.bias = bias
        self.bias_bounds = bias_bounds
        self.weight_variance = weight_variance
        self.weight_variance_bounds = weight_variance_bounds
        self.bias_variance = bias_variance
        self.bias_variance_bounds = bias_variance_bounds
        self.tangent = tangent
        self.normalize = normalize
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    @property
    def hyperparameter_bias(self) -> Hyperparameter:
        return tunable("bias", self.bias, self.bias_bounds)

    @property
    def hyperparameter_bias_variance(self) -> Hyperparameter:
        return tunable("bias_variance", self.bias_variance, self.bias_variance_bounds)

    @property
    def hyperparameter_weight_variance(self) -> Hyperparameter:
        bounds = self.weight_variance_bounds
        if bounds is None and self._is_homogeneous:
            bounds = "fixed"
        return tunable("weight_variance", self.weight_variance, bounds)

    @property
    def hyperparameters(self) -> list[Hyperparameter]:
        """The bias, and each of the two variances that can be tuned."""
        variances = ("bias_variance", "weight_variance")
        return [h for h in super().hyperparameters if not (h.fixed and h.name in variances)]

    @property
    def _is_homogeneous(self) -> bool:
        """Whether a row's length, and the weights' variance, are mere factors of f."""
        return self.activation != "erf" and not self.bias_variance

    @property
    def _is_angular(self) -> bool:
        """Whether the kernel is those factors times a tabulated function of the angle."""
        return self._is_homogeneous and not self.tangent

    def _log_step(self) -> float:
        # Sampled step units, and ReLU's derivative, change in jumps. A short difference would see none.
        jumps = self.activation == "step" or (self.activation == "relu" and self.tangent)
        return 0.2 if self.n_draws and jumps else super()._log_step()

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
        check_choice(self.activation, "activation", tuple(UNITS))
        for name in ("bias", "bias_variance"):
            check_number(getattr(self, name), name, "a finite number, 0 or more", lambda b: b >= 0)
        check_positive(self.weight_variance, "weight_variance")
        for name in ("bias_bounds", "weight_variance_bounds", "bias_variance_bounds"):
            check_bounds(getattr(self, name), name)
        if check_flag(self.tangent, "tangent") and self.activation == "step":
            raise ValueError(
                'Step units have no derivative, and so no tangent kernel. Use activation="relu" '
                'or "erf".'
            )

    def _network(self) -> Network:
        """What remains of the network once `prepare_rows` has taken out its factors."""
        weight_variance = 1.0 if self._is_homogeneous else float(self.weight_variance)
        units, bias_variance = UNITS[self.activation], float(self.bias_variance)
        return Network(units, len(self.widths), weight_variance, bias_variance, bool(self.tangent))

    def _first_bias(self) -> float:
        """The constant column that stands for both `bias` and the first layer's biases."""
        return math.hypot(self.bias, math.sqrt(self.bias_variance / self.weight_variance))

    def prepare_rows(self, X: Matrix) -> tuple[Directions, np.ndarray]:
        rows = split(X, self._first_bias())
        if self.activation == "step":
            return rows, np.sign(rows.length)
        network = self._network()
        with np.errstate(over="ignore"):
            if self._is_homogeneous:
                factors = rows.length * np.power(float(self.weight_variance), network.depth / 2)
                return dataclasses.replace(rows, length=np.ones(len(factors))), factors
            factors = network.weight_variance**0.5 * rows.length / network.deviations(rows)
        if self.activation == "relu":
            return rows, factors
        if self.tangent and factors.max() > 1:
            raise ValueError(
                f"The tangent kernel of erf units overflows at row {factors.argmax()}, which is "
                f"longer than {MOST_DEVIATION / network.weight_variance**0.5:.0e}. Scale the input down."
            )
        return rows, np.minimum(factors, 1)  # erf is linear near 0, and flat far from it

    def _require_closed_form(self) -> None:
        if self.activation == "step" and not self.bias_variance:
            return
        if not all(map(math.isinf, self.widths[:-1])):
            layers = {
                "step": "step layers with a bias_variance",
                "relu": "ReLU layers",
                "erf": "erf layers",
            }
            raise ValueError(
                f"Finite {layers[self.activation]} have no closed form, and widths is {self.widths!r}. "
                "Use math.inf for the widths, or set the kernel's own n_draws to sample it."
            )

    def _tabulated(self) -> tuple[Profile, np.ndarray]:
        return tabulate(tuple(map(float, self.widths)), self.activation == "relu")

    def closed_form(self, rows: Directions, others: Directions) -> np.ndarray:
        self._require_closed_form()
        if self._is_angular:
            return angular_tile(rows, others, *self._tabulated())
        return infinite_tile(self._network(), rows, others)

    def closed_form_diag(self, rows: Directions) -> np.ndarray:
        self._require_closed_form()
        if self._is_angular:
            return np.full(rows.shape[0], profile_at(0.0, *self._tabulated()[0]))
        return infinite_diag(self._network(), rows)

    def _differentiable(self, X: Matrix, *, columns: bool) -> Differentiable:
        K = self._gram(X, X)

        def pullback(W: np.ndarray) -> Slopes:
            if not columns and not self.n_dims:
                return Slopes(np.empty(0))
            slopes, by_weight, by_bias = self._slopes(X, K, W, columns=columns)
            # The last column is the root of bias² + bias_variance / weight_variance.
            share = (self.bias / self._first_bias()) ** 2 if self.bias else 0.0
            by_ratio = slopes[-1] * (1 - share) / 2
            theta = in_theta(
                self,
                bias=slopes[-1] * share,
                bias_variance=by_bias + by_ratio,
                weight_variance=by_weight - by_ratio,
            )
            return Slopes(theta, slopes[:-1] if columns else 0.0)

        return K, pullback

    def _slopes(
        self, X: Matrix, K: np.ndarray, W: np.ndarray, *, columns: bool
    ) -> tuple[np.ndarray, float, float]:
        """As `infinite_slopes` gives them."""
        rows, factors = self._scaled_rows(X)
        if not self._is_angular:
            W = before_normalising(W, K) if self.normalize else W
            return infinite_slopes(self._network(), rows, factors, W, columns=columns)
        grows = self.activation == "relu" and not self.normalize
        slopes = profile_slopes(rows, factors, W, self._tabulated(), grows=grows, columns=columns)
        is_needed = grows and not self.hyperparameter_weight_variance.fixed
        return slopes, len(self.widths) * float(np.vdot(W, K)) if is_needed else 0.0, 0.0

    def _sampled_widths(self) -> list[float]:
        if any(map(math.isinf, self.widths[:-1])):
            raise ValueError(
                "An infinite layer cannot be sampled. Use finite widths, or the exact kernel with a "
                "learner that takes a Gram matrix."
            )
        # Integrating w out leaves the mean over the last layer's units, so one of them will do.
        return [*self.widths[:-1], 1]

    def _draws_per_block(self, rows: Directions) -> int:
        size = int(n_weights(self._sampled_widths(), rows.shape[1]))
        return min(max(1, BLOCK_VALUES // size), super()._draws_per_block(rows))

    def draw_weights(self, draws: range, n_columns: int) -> Weights:
        widths = self._sampled_widths()
        return draw_networks(self._network(), widths, n_columns, draws, self.random_state)

    def evaluate_model(self, rows: Directions, weights: Weights) -> np.ndarray:
        outputs = self._last_layer(rows, weights)
        return outputs if self.tangent else outputs[:, :, 0]

    def _last_layer(self, rows: Directions, weights: Weights) -> np.ndarray:
        network = self._network()
        deviations = np.ones(rows.shape[0]) if self._is_angular else network.deviations(rows)
        return last_layer(network, rows, deviations, weights)

    def _functions(self, X: Matrix, n_samples: int) -> np.ndarray:
        size = n_weights(self.widths, X.shape[1])
        if math.isinf(size) or min(self.widths) >= _NEARLY_GAUSSIAN:
            return self._gaussian_functions(X, n_samples)
        if not is_built_in(type(self)):  # a subclass may have a model of its own
            return super()._functions(X, n_samples)
        rows, factors = self._scaled_rows(X)
        width = int(self.widths[-1])

        def of_block(span: slice) -> np.ndarray:
            draws = range(n_samples)[span]
            weights = draw_networks(
                self._network(), self.widths, X.shape[1], draws, self.random_state
            )
            parts = spans(len(factors), max(1, BLOCK_VALUES // (len(draws) * width)))
            outputs = (self._last_layer(rows[part], weights) for part in parts)
            return np.vstack([read_out(values, draws, self.random_state) for values in outputs])

        blocks = map_blocks(of_block, spans(n_samples, max(1, int(BLOCK_VALUES // size))))
        return np.hstack(blocks) * (factors / math.sqrt(width))[:, None]

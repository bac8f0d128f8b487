"""The kernel of a user's own model."""

from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from ..._run.checks import check_integer
from ..._run.types import Matrix
from .. import any_prior, user_function
from ..any_prior import PriorLike, Weights
from ..hyperparameters import HyperparameterKernel, Tune


class ModelKernel(HyperparameterKernel[Matrix, Weights]):
    """K(x, x′) = E f(x, w) · f(x′, w) for any function f and any prior, by sampling.

    Parameters
    ----------
    f : callable
        ``f(X, W)``, in numpy or numba. X is a dense float64 block of rows, and ``W[i]`` is one draw.
        It returns shape (rows, draws), or (rows, draws, outputs) for a vector-valued model, whose
        outputs' products are summed. Several threads may call it at once.
    prior : prior, scipy distribution, or a dict or tuple of them
        W has the same structure, and its parts are independent. numba needs the tuple. A scipy
        distribution takes its shape from its parameters, as in ``stats.laplace(np.zeros(8))``.
    tune : str, list or dict, default=()
        The hyperparameters, which a Gaussian process fits on fixed draws: the prior's "std", say, or
        "key.std" in a dict. A dict gives each name its (low, high). f must be smooth in those weights.
    normalize : bool, default=False
        Divide by √(K(x, x) K(x′, x′)).
    n_draws : int, default=1024
    random_state : int, default=0
        Fixes the draws.

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> k = pk.ModelKernel(lambda X, W: np.tanh(X @ W.T), pk.Normal(shape=(2,)), n_draws=100_000)
    >>> k([[1.0, 0.0]]).round(1), k.standard_error([[1.0, 0.0]]).round(3)
    (array([[0.4]]), array([[0.001]]))
    """

    takes_sparse = True

    def __init__(
        self,
        f: Callable[[np.ndarray, Any], np.ndarray],
        prior: PriorLike,
        *,
        tune: Tune = (),
        normalize: bool = False,
        n_draws: int = 1024,
        random_state: int = 0,
    ) -> None:
        self.f = f
        self.prior = prior
        self.tune = tune
        self.normalize = normalize
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    def _check_parameters(self) -> None:
        if not callable(self.f):
            raise TypeError(f"f must be a function f(X, W), got {self.f!r}.")
        check_integer(self.n_draws, "n_draws", 1)
        super()._check_parameters()

    def sample(self, n_draws: int | None = None) -> Any:
        """Give the kernel's own draws, in the form that f and a learner's ``alpha`` take.

        Parameters
        ----------
        n_draws : int, optional
            By default, as many as the kernel uses. More continue the same sequence.

        Returns
        -------
        ndarray, or dict of them

        Examples
        --------
        >>> import probkern as pk
        >>> pk.ModelKernel(lambda X, W: X @ W["w"].T, {"w": pk.Normal(shape=3)}).sample(5)["w"].shape
        (5, 3)
        """
        size = self._sample_size if n_draws is None else check_integer(n_draws, "n_draws", 1)
        return self._draw(range(size), 0)

    def draw_weights(self, draws: range, n_columns: int) -> Weights:
        return any_prior.draw(self.prior, draws, self.random_state)

    def evaluate_model(self, rows: Matrix, weights: Weights) -> np.ndarray:
        return user_function.call(self.f, rows, weights)

    def _draws_per_block(self, rows: Matrix) -> int:
        return user_function.draws_per_block(self.f, rows, self.sample(3))

    def _shares_threads(self) -> bool:
        return not user_function.has_own_threads(self.f)

    def _given_weights(self, weights: Any) -> Weights:
        own = self.sample(1)
        keys = weights.keys() if isinstance(weights, dict) else None
        if isinstance(own, dict) and keys != own.keys():
            raise ValueError(f"The weights must be a dict with the prior's keys, {list(own)}.")
        if isinstance(own, tuple) and not (isinstance(weights, Sized) and len(weights) == len(own)):
            raise ValueError(f"The weights must be a tuple with the prior's {len(own)} parts.")
        found: list[np.ndarray] = []
        for key, one_draw in any_prior.parts(own):
            name = any_prior.part_name("weights", key)
            given = weights if key is None else weights[key]
            part = np.asarray(given)
            if part.dtype.kind not in "biufc" or np.ma.is_masked(given) or np.isnan(part).any():
                raise ValueError(f"{name} must hold numbers, with none missing.")
            found.append(part.astype(np.result_type(part, one_draw)))
            if not part.ndim or part.shape != (len(found[0]), *one_draw.shape[1:]):
                raise ValueError(
                    f"{name} has shape {part.shape}, but it must have "
                    f"one row of shape {one_draw.shape[1:]} for each draw."
                )
        return any_prior.rebuilt(own, found)

"""The probability that two rows came from one draw of the weights."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import logsumexp

from ..._run.blocks import TILE, map_blocks, spans, tiles_of
from ..._run.checks import check_positive
from ..._run.memory import require_memory
from ..._run.types import MatrixLike
from ...priors import Normal
from .. import any_prior, user_function
from ..any_prior import PriorLike, Weights
from ..hyperparameters import HyperparameterKernel, Tune
from ..products import dense
from ..slopes import Differentiable, Slopes, before_normalising
from . import conjugate
from .gradient import group_slopes


@dataclass(frozen=True)
class Observed:
    """Rows, each with ½ log K(x, x). Dividing its density by that keeps the arithmetic in range."""

    X: np.ndarray
    shift: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.X.shape

    def __getitem__(self, some: slice | np.ndarray) -> "Observed":
        return Observed(self.X[some], self.shift[some])


class LikelihoodKernel(HyperparameterKernel[Observed, Weights]):
    """K(x, x′) = ∫ p(x | w) p(x′ | w) dμ(w): exact for conjugate pairs, and sampled for any density.

    Without `log_density`, each column has its own w, and its prior says what it holds. NaN is a
    missing value, and is integrated out.

    ========= ==========================================================================
    Beta      0 or 1
    Dirichlet a category from 0 up; or, for a tuple of columns, a multinomial's counts
    Gamma     a Poisson count
    Normal    a number, which is w plus Gaussian noise
    ========= ==========================================================================

    Parameters
    ----------
    prior : prior, or list or dict of priors
        One for all columns, a list with one for each, or a dict by column number. A dict may
        also name all of a frame's columns, in their order. With `log_density`,
        anything that `ModelKernel` takes.
    log_density : callable, optional
        ``log_density(X, W)`` gives log p(x | w) in shape (rows, draws), and may hold −inf. It is
        handed any NaN in X.
    noise : float, default=1.0
        The standard deviation of a Normal column around its w.
    tune : str, list or dict, default=()
        As for `ModelKernel`. In a list or dict, "2.a" is the ``a`` of column 2. "noise" is one too.
    normalize : bool, default=False
        Divide by √(K(x, x) K(x′, x′)). Raw values shrink with every column, so learning from more
        than a few columns needs this.
    n_draws : int, None or "auto", default="auto"
        None is exact. "auto" is exact for conjugate pairs, and 1024 with `log_density`.
    random_state : int, default=0
        Fixes the draws.

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> k = pk.LikelihoodKernel([pk.Beta(1, 1), pk.Gamma(1, 1)])
    >>> (9 * k([[1, 0]], [[1, 0], [0, 0], [np.nan, 0]])).round(2)
    array([[1. , 0.5, 1.5]])
    """

    takes_missing = True

    def __init__(
        self,
        prior: PriorLike,
        *,
        log_density: Callable[[np.ndarray, Any], np.ndarray] | None = None,
        noise: float = 1.0,
        tune: Tune = (),
        normalize: bool = False,
        n_draws: int | str | None = "auto",
        random_state: int = 0,
    ) -> None:
        self.prior = prior
        self.log_density = log_density
        self.noise = noise
        self.tune = tune
        self.normalize = normalize
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    def _automatic_draws(self) -> int | None:
        return None if self.log_density is None else 1024

    def _check_parameters(self) -> None:
        check_positive(self.noise, "noise")
        super()._check_parameters()
        if self.log_density is None:
            for key, part in any_prior.parts(self.prior):
                conjugate.check_conjugate(part, any_prior.part_name("prior", key))
        elif not callable(self.log_density):
            raise TypeError(f"log_density must be a function of X and W, got {self.log_density!r}.")
        elif self._draw_count is None:
            raise ValueError("A log_density has no closed form: set n_draws to sample it.")

    def _tunable(self) -> dict[str, ArrayLike]:
        known = super()._tunable()
        if self.log_density is None:
            known["noise"] = self.noise
        return known

    def _set_tunable(self, values: dict[str, ArrayLike]) -> None:
        super()._set_tunable(values)
        if "noise" in values:
            self.noise = np.asarray(values["noise"]).item()

    def log(self, X: MatrixLike, Y: MatrixLike | None = None) -> np.ndarray:
        """Compute log K, which does not underflow.

        Parameters
        ----------
        X : array-like of shape (n, d)
        Y : array-like of shape (m, d), optional

        Returns
        -------
        ndarray of shape (n, m)

        Examples
        --------
        >>> import numpy as np, probkern as pk
        >>> pk.LikelihoodKernel(pk.Beta(1, 1)).log(np.ones((1, 1000))).round(1)
        array([[-1098.6]])
        """
        X, Y = self._check_pair(X, Y)
        require_memory(
            32 * len(X) * len(Y), f"log K for {len(X):,} × {len(Y):,} rows", "Use fewer."
        )
        rows = self._observe(X)
        others = rows if Y is X else self._observe(Y)
        logs = np.full((len(X), len(Y)), -np.inf)
        if self._draw_count is None:
            groups = conjugate.arrange(self.prior, X.shape[1])

            def fill(tile: tuple[slice, slice]) -> None:
                logs[tile] = conjugate.log_tile(groups, X[tile[0]], Y[tile[1]], float(self.noise))

            map_blocks(fill, tiles_of(logs.shape, TILE, TILE, symmetric=Y is X))
        else:
            for weights in self._weight_blocks(rows):
                left = self._log_densities(X, weights)
                sides = left, left if Y is X else self._log_densities(Y, weights)
                np.logaddexp(logs, _log_product(*sides) - math.log(self._draw_count), out=logs)
        if self.normalize:
            down, across = (np.nan_to_num(side.shift, neginf=0) for side in (rows, others))
            logs -= down[:, None] + across
        return np.triu(logs) + np.triu(logs, 1).T if Y is X else logs

    def as_rows(self, X: MatrixLike, name: str) -> MatrixLike:
        if self.log_density is None and hasattr(X, "columns"):
            conjugate.check_frame(self.prior, X, name)
        return X

    def _check_rows(self, X: MatrixLike, name: str) -> np.ndarray:
        X = super()._check_rows(X, name)
        if sparse.issparse(X):
            require_memory(8 * math.prod(X.shape), f"A dense copy of {name}", "Use fewer rows.")
        X = dense(X)
        if self.log_density is None:
            conjugate.check_values(conjugate.arrange(self.prior, X.shape[1]), X, name)
        return X

    def _observe(self, X: np.ndarray) -> Observed:
        if self._draw_count is None:
            groups = conjugate.arrange(self.prior, X.shape[1])
            logs = [
                conjugate.log_diagonal(groups, X[s], float(self.noise)) for s in spans(len(X), TILE)
            ]
            return Observed(X, np.concatenate(logs) / 2)
        total, top = np.full((2, len(X)), -np.inf)
        for weights in self._weight_blocks(Observed(X, np.zeros(len(X)))):
            logs = 2 * self._log_densities(X, weights)
            total = np.logaddexp(total, logsumexp(logs, axis=1))
            top = np.maximum(top, logs.max(axis=1))
        if self._draw_count >= 32 and np.mean(top > total + math.log(0.5)) > 0.5:
            warnings.warn(
                "One draw gives over half of K(x, x) for most rows, so the sampled LikelihoodKernel is "
                "unreliable. Use more draws, a w of fewer dimensions, or the exact kernel.",
                stacklevel=5,
            )
        return Observed(X, (total - math.log(self._draw_count)) / 2)

    def prepare_rows(self, X: np.ndarray) -> tuple[Observed, np.ndarray]:
        rows = self._observe(X)
        if self.normalize:
            return rows, np.ones(len(X))
        least = rows.shift[rows.shift > -np.inf].min(initial=0)
        if 2 * least < math.log(np.finfo(X.dtype).tiny):
            self._warn(f"K(x, x) is e^{2 * least:.0f} at row {np.argmax(rows.shift == least)}")
        return rows, np.exp(np.minimum(rows.shift, 700))  # so large a factor is refused as overflow

    def _gram(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        K = super()._gram(X, Y)
        # A user's density may be truly 0. A warning about the diagonal has been given already.
        tiny = np.finfo(K.dtype).tiny
        row, column = np.unravel_index(K.argmin(), K.shape)
        if not self.normalize and K[row, column] < tiny <= K.max(axis=1).min():
            log = self.log(X[[row]], Y[[column]])[0, 0]
            if log > -np.inf:
                self._warn(f"K is e^{log:.0f} at row {row}, column {column}")
        return K

    def _warn(self, where: str) -> None:
        message = (
            f"LikelihoodKernel underflows: {where}. Set normalize=True, or use its log method."
        )
        warnings.warn(message, RuntimeWarning, stacklevel=5)

    def closed_form(self, rows: Observed, others: Observed) -> np.ndarray:
        groups = conjugate.arrange(self.prior, rows.shape[1])
        tile = conjugate.log_tile(groups, rows.X, others.X, float(self.noise))
        return np.exp(np.minimum(tile - rows.shift[:, None] - others.shift, 0))

    def closed_form_diag(self, rows: Observed) -> np.ndarray:
        return np.ones(rows.shape[0])

    def _differentiable(self, X: np.ndarray, *, columns: bool) -> Differentiable | None:
        if columns:
            return None
        K = self._gram(X, X)

        def pullback(W: np.ndarray) -> Slopes:
            tuned = self._hyperparameter_values()
            A = (before_normalising(W, K) if self.normalize else W) * K
            slopes = {name: np.zeros(value.shape) for name, value in tuned.items()}
            for key, group in conjugate.by_part(self.prior, X.shape[1]):
                prefix = "" if key is None else f"{key}."
                names = {field: prefix + field for field in vars(group.prior)}
                if isinstance(group.prior, Normal):
                    names["noise"] = "noise"
                if tuned.keys().isdisjoint(names.values()):
                    continue
                for field, slope in group_slopes(group, X, A, float(self.noise)).items():
                    if names[field] in tuned:
                        slopes[names[field]] += slope
            return Slopes(np.concatenate([np.empty(0), *map(np.ravel, slopes.values())]))

        return K, pullback

    def draw_weights(self, draws: range, n_columns: int) -> Weights:
        if self.log_density is not None:
            return any_prior.draw(self.prior, draws, self.random_state)
        return tuple(
            conjugate.weights_prior(group).sample(
                draws, random_state=self.random_state, stream=group.columns[0]
            )
            for group in conjugate.arrange(self.prior, n_columns)
        )

    def _draws_per_block(self, rows: Observed) -> int:
        X = rows.X
        if self.log_density is None:
            return int(np.clip(2**20 // X.shape[1], 1, 512))
        weights = self._draw(range(3), X.shape[1])
        return user_function.draws_per_block(self.log_density, X, weights, log_density=True)

    def _shares_threads(self) -> bool:
        return not user_function.has_own_threads(self.log_density)

    def _log_densities(self, X: np.ndarray, weights: Weights) -> np.ndarray:
        groups = conjugate.arrange(self.prior, X.shape[1]) if self.log_density is None else []

        def of_block(span: slice) -> np.ndarray:
            if self.log_density is not None:
                return user_function.call(self.log_density, X[span], weights, log_density=True)
            pairs = zip(groups, any_prior.parts(weights), strict=True)
            logs = [
                conjugate.log_density(group, X[span], w, float(self.noise))
                for group, (_, w) in pairs
            ]
            return np.sum(logs, axis=0)

        blocks = map_blocks(of_block, spans(len(X), TILE), brief=not self._shares_threads())
        return np.concatenate(blocks)

    def evaluate_model(self, rows: Observed, weights: Weights) -> np.ndarray:
        shift = np.nan_to_num(rows.shift, neginf=0)
        return np.exp(self._log_densities(rows.X, weights) - shift[:, None])


def _log_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """log(exp(left) @ exp(right).T). Pairs that peak at different draws are summed one by one."""
    tops = [np.nan_to_num(side.max(axis=1, keepdims=True), neginf=0) for side in (left, right)]
    product = np.exp(left - tops[0]) @ np.exp(right - tops[1]).T
    faint = np.argwhere(product < 1e-280)
    logs = np.log(np.maximum(product, 1e-280)) + tops[0] + tops[1].T
    for span in spans(len(faint), 4096):
        i, j = faint[span].T
        logs[i, j] = logsumexp(left[i] + right[j], axis=1)
    return logs

"""The kernel of a random tree with a weight on each leaf."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import ndtri
from sklearn.gaussian_process.kernels import Hyperparameter

from ..._core.mondrian import cell_uniforms, mondrian_tile
from ..._run.blocks import TILE, spans
from ..._run.types import Matrix
from ...priors import uniform
from ..base import PriorKernel
from ..hooks import is_built_in
from ..parameters import by_column, check_bounds, check_positives, tunable
from ..products import short_spans
from ..slopes import Differentiable, Slopes, gap_sums, in_theta

_BLOCK_VALUES = 2**19  # spacings that sampling holds at a time


class Grids(NamedTuple):
    """A row for each draw."""

    densities: np.ndarray  # cuts for each unit of a column
    offsets: np.ndarray
    keys: np.ndarray  # which seed the weights of the cells


class MondrianKernel(PriorKernel[np.ndarray, Grids]):
    """The chance that two rows share a leaf of a random tree: ``exp(−Σ r_d |x_d − x′_d|)``.

    The tree's cuts fall on column d at the rate r_d, and each leaf has an independent weight (Balog
    et al., 2016). Like a forest, it suits functions with steps and corners along the columns.

    Parameters
    ----------
    rate : float or array-like of shape (d,), default=1.0
        Cuts for each unit of a column: one rate for all columns, or one for each.
    rate_bounds : pair of float or "fixed", optional
        The range in which a Gaussian process may tune `rate`: by default, a factor of 10,000 either
        way.
    n_draws : int or None, default=None
        None is exact. A number averages over that many random grids, which have the same kernel
        (Rahimi and Recht, 2007).
    random_state : int, default=0
        Fixes the grids.

    Examples
    --------
    >>> import probkern as pk
    >>> pk.MondrianKernel(rate=0.5)([[0.0, 0.0]], [[1.0, 1.0], [0.0, 0.0]]).round(4)
    array([[0.3679, 1.    ]])
    """

    def __init__(
        self,
        rate: ArrayLike = 1.0,
        *,
        rate_bounds: tuple[float, float] | str | None = None,
        n_draws: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.rate = rate
        self.rate_bounds = rate_bounds
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    @property
    def hyperparameter_rate(self) -> Hyperparameter:
        return tunable("rate", self.rate, self.rate_bounds)

    def is_stationary(self) -> bool:
        """True: it depends on x − x′ alone."""
        return True

    def _log_step(self) -> float:
        # Rows change cells in jumps, so a short difference would see none.
        return 0.2 if self.n_draws else super()._log_step()

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_positives(self.rate, "rate")
        check_bounds(self.rate_bounds, "rate_bounds")

    def _rates(self, n_columns: int) -> np.ndarray:
        return by_column(self.rate, "rate", n_columns)

    def prepare_rows(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._rates(X.shape[1])
        return np.array(X, float, order="C"), np.ones(len(X))

    def closed_form(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        rates, columns = self._rates(rows.shape[1]), np.ascontiguousarray(others.T)
        parts = short_spans(len(rows), others.size)
        if len(parts) <= 1:
            return mondrian_tile(rows, columns, rates)
        return np.concatenate([mondrian_tile(rows[span], columns, rates) for span in parts])

    def closed_form_diag(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows))

    def closed_form_gradient(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        rates, tile = self._rates(rows.shape[1]), self._tile(rows, others)
        if np.size(self.rate) == 1:
            return -(tile * cdist(rows, others, "cityblock", w=rates))[:, :, None]
        return tile[:, :, None] * abs(rows[:, None] - others) * -rates

    def _differentiable(self, X: Matrix, *, columns: bool) -> Differentiable:
        rows, rates = self._prepare(X)[0], self._rates(X.shape[1])
        K = self._tile(rows, rows) if len(rows) <= TILE else self._gram(X, X)  # which copies tiles

        def pullback(W: np.ndarray) -> Slopes:
            slopes = -rates * gap_sums(W, K, rows, squared=False)
            return Slopes(in_theta(self, rate=slopes), slopes)

        return K, pullback

    def _draws_per_block(self, rows: np.ndarray) -> int:
        return min(max(1, _BLOCK_VALUES // rows.shape[1]), super()._draws_per_block(rows))

    def draw_weights(self, draws: range, n_columns: int) -> Grids:
        u = uniform(draws, (3, n_columns), self.random_state, stream=0)
        spacings = -np.log(u[:, 0] * u[:, 1])  # Gamma, of shape 2
        keys = uniform(draws, (), self.random_state, stream=1).view(np.uint64)
        return Grids(self._rates(n_columns) / spacings, u[:, 2].copy(), keys)

    def evaluate_model(self, rows: np.ndarray, weights: Grids) -> np.ndarray:
        # Any weights of variance 1 give the kernel, and signs give it with the least error.
        return np.where(cell_uniforms(rows, *weights) < 0.5, -1.0, 1.0)

    def _functions(self, X: Matrix, n_samples: int) -> np.ndarray:
        if not is_built_in(type(self)):  # a subclass may have a model of its own
            return super()._functions(X, n_samples)
        rows = self._prepare(X)[0]
        functions = np.empty((len(rows), n_samples))
        for span in spans(n_samples, self._draws_per_block(rows)):
            grids = self._draw(range(n_samples)[span], rows.shape[1])
            functions[:, span] = ndtri(cell_uniforms(rows, *grids))  # a normal weight for each cell
        return functions

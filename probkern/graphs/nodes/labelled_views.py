"""The views of the labelled nodes, and the Gaussian process's posterior mean from them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from ..._run.memory import require_memory
from ..._run.state import cached_property
from ...kernels.nodes.smoothing import View
from ...kernels.nodes.views import Views, inverse_spread
from ...learners.lapack import cholesky

MOST_FOR_SELECTION = 1_000
_MOST_VALUES_HELD = 2**24  # of one view, unless it is narrow
_NARROW = 512
_MOST_ITERATIONS = 2_000


@dataclass(frozen=True, eq=False)
class LabelledViews:
    """With features there is an intercept, so each view is centred on these nodes."""

    views: Views
    nodes: np.ndarray
    rows: dict[View, np.ndarray] | None  # not centred; None if they are too large to hold

    @classmethod
    def of(cls, views: Views, nodes: np.ndarray) -> "LabelledViews":
        n_values = nodes.size * views.width
        if n_values > _MOST_VALUES_HELD and views.width > _NARROW:
            return cls(views, nodes, None)
        what = f"Learning from {nodes.size:,} labelled nodes"
        require_memory(8 * 3 * len(View) * n_values, what, "Use fewer labels or features.")
        return cls(views, nodes, {view: views.rows(view, nodes) for view in views_in_use(views)})

    def take(self, which: np.ndarray) -> "LabelledViews":
        rows = None if self.rows is None else {v: rows[which] for v, rows in self.rows.items()}
        return LabelledViews(self.views, self.nodes[which], rows)

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - values.mean(axis=0) if self.views.has_features else values

    @cached_property
    def _raw_grams(self) -> dict[View, np.ndarray]:
        if self.rows is None:
            return {view: self.views.gram(view, self.nodes) for view in views_in_use(self.views)}
        return {view: rows @ rows.T for view, rows in self.rows.items()}

    def unit_factors(self) -> dict[View, float]:
        """What gives each view's Gram matrix a mean diagonal of 1; 0 for a view that is constant."""
        factors = {}
        for view, gram in self._raw_grams.items():
            raw = gram.diagonal().mean()
            factors[view] = inverse_spread(
                raw - gram.mean() if self.views.has_features else raw, raw
            )
        return factors

    def gram(self, variances: Mapping[View, float]) -> np.ndarray:
        """K = Σ variance · Z Zᵀ."""
        K = np.zeros((self.nodes.size, self.nodes.size))
        for view, variance in variances.items():
            K += variance * self._raw_grams[view]
        return self.centred(self.centred(K).T)

    def narrow_factor(self, variances: Mapping[View, float]) -> np.ndarray | None:
        """Z with K = Z Zᵀ, if it has fewer columns than rows."""
        if self.rows is None or not 0 < len(variances) * self.views.width < self.nodes.size:
            return None
        parts = [self.rows[view] * variance**0.5 for view, variance in variances.items()]
        return self.centred(np.hstack(parts))

    def posterior_weights(
        self, variances: Mapping[View, float], noise: float, Y: np.ndarray
    ) -> dict[View, np.ndarray]:
        """The mean of each view's weights, from the smaller of the primal and the dual system."""
        if not variances:  # the features are constant
            return {}
        Y = self.centred(Y)
        if (Z := self.narrow_factor(variances)) is not None:
            parts = np.split(_solve(Z.T @ Z, noise, Z.T @ Y), len(variances))
            return {v: variances[v] ** 0.5 * b for v, b in zip(variances, parts, strict=True)}
        if self.rows is not None or self.nodes.size <= MOST_FOR_SELECTION:
            dual = _solve(self.gram(variances), noise, Y)
        else:
            dual = self._solve_iteratively(variances, noise, Y)
        return self._weights_from(variances, dual)

    def _weights_from(
        self, variances: Mapping[View, float], dual: np.ndarray
    ) -> dict[View, np.ndarray]:
        dual = self.centred(dual)
        if self.rows is not None:
            return {v: variance * (self.rows[v].T @ dual) for v, variance in variances.items()}
        return {
            view: variance * self.views.transposed_times(view, self.nodes, dual)
            for view, variance in variances.items()
        }

    def _solve_iteratively(
        self, variances: Mapping[View, float], noise: float, Y: np.ndarray
    ) -> np.ndarray:
        """Conjugate gradients on all classes at once. A step takes time in proportion to the edges."""

        def times(flat: np.ndarray) -> np.ndarray:
            dual = flat.reshape(Y.shape)
            product = noise * dual
            for view, weights in self._weights_from(variances, dual).items():
                product += self.centred(self.views.times(view, weights)[self.nodes])
            return product.ravel()

        system = LinearOperator((Y.size, Y.size), times, dtype=float)
        dual, unfinished = cg(system, Y.ravel(), rtol=1e-5, maxiter=_MOST_ITERATIONS)
        if unfinished:
            raise ValueError(
                f"The fit to {len(Y):,} labelled nodes did not converge in {_MOST_ITERATIONS:,} "
                f"steps. Reduce the features to {_NARROW} columns or fewer."
            )
        return dual.reshape(Y.shape)


def views_in_use(views: Views) -> list[View]:
    """With no features, a node's own view would be only noise."""
    return list(View) if views.has_features else [View.NEIGHBOURS, View.PROPAGATED]


def _solve(K: np.ndarray, noise: float, Y: np.ndarray) -> np.ndarray:
    K[np.diag_indices_from(K)] += noise
    return linalg.cho_solve((cholesky(np.ascontiguousarray(K)), True), Y, check_finite=False)

"""The posterior for many rows: a global part of low rank, and the nearest rows for what it misses.

The function is φ(x)·u + r(x). The features φ are Nyström's, from some inducing rows, and their
weights u are learnt from all rows, with r taken as independent between blocks (Snelson and Ghahramani,
2007). Given u, r is predicted from the row's nearest neighbours (Vecchia, 1988).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn.gaussian_process.kernels import Kernel

from ...._run.blocks import map_blocks, spans
from ...._run.progress import progress
from ...._run.state import cached_property
from ...lapack import whitened
from .linear_algebra import factor_with_noise
from .normals import Normals, concatenated

N_NEIGHBOURS = 128
N_INDUCING = 1_024
_INDUCING_JITTER = 1e-8  # of the mean diagonal
_ROWS_IN_A_TASK = 32
_MOST_ROWS_FOR_CORRELATIONS = 3_000
_MOST_LEVERAGE = 0.9


class _Global(NamedTuple):
    inducing_factor: np.ndarray
    features: np.ndarray  # φ of each training row
    weights: np.ndarray  # the posterior mean of u
    precision_factor: np.ndarray  # of its posterior precision
    residuals: np.ndarray  # the targets, less the global part
    prior_variances: np.ndarray  # at each training row


class _Local(NamedTuple):
    """The function at some rows is means + loadings · (u − its mean) + a normal of these variances."""

    means: np.ndarray
    variances: np.ndarray
    loadings: np.ndarray
    neighbours: np.ndarray  # the nearest first


@dataclass(eq=False)
class Neighbours:
    """It takes what `Exact` takes. The rows come in no order, so the first serve as inducing rows."""

    kernel: Kernel
    signal: float
    rows: np.ndarray
    targets: np.ndarray
    variances: np.ndarray
    blocks: list[np.ndarray]  # a partition of the rows, by nearness

    @cached_property
    def global_part(self) -> _Global:
        """A model file leaves it out, since it is far larger than the rows."""
        K = self.signal * self.kernel(self.rows[:N_INDUCING])
        inducing_factor = factor_with_noise(K, _INDUCING_JITTER * K.diagonal().mean())
        features = np.empty((len(self.rows), len(K)))
        precision = np.eye(len(K))
        shift = np.zeros((len(K), self.targets.shape[1]))
        for block in progress(self.blocks, "Fitting the global part"):
            features[block] = own = self._features(self.rows[block], inducing_factor)
            factor = self._residual_factor(block, own)
            white = whitened(factor, own.T)
            precision += white.T @ white
            shift += white.T @ whitened(factor, self.targets[block].T)
        precision_factor = factor_with_noise(precision, np.zeros(len(K)))
        weights = linalg.cho_solve((precision_factor, True), shift, check_finite=False)
        return _Global(
            inducing_factor,
            features,
            weights,
            precision_factor,
            residuals=self.targets - features @ weights,
            prior_variances=self.signal * self.kernel.diag(self.rows),
        )

    def means(self, X: np.ndarray) -> np.ndarray:
        return self._local(X).means

    def marginals(self, X: np.ndarray) -> Normals:
        local = self._local(X)
        return Normals(local.means, local.variances + self._global_variances(local))

    def joint(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variances are those of `marginals`. The correlations of r come from fewer neighbours."""
        local = self._local(X)
        part = self.global_part
        each = max(_MOST_ROWS_FOR_CORRELATIONS // len(X), 1)
        near = np.unique(local.neighbours[:, :each])
        features = self._features(X, part.inducing_factor)
        cross = self.signal * self.kernel(X, self.rows[near]) - features @ part.features[near].T
        v = whitened(self._residual_factor(near, part.features[near]), cross)
        covariance = self.signal * self.kernel(X) - features @ features.T - v.T @ v
        floor = _INDUCING_JITTER * part.prior_variances.mean()
        ratios = np.sqrt(local.variances / np.maximum(covariance.diagonal(), floor))
        covariance *= np.outer(ratios, ratios)
        np.fill_diagonal(covariance, local.variances)
        v = whitened(part.precision_factor, local.loadings)
        return local.means, covariance + v.T @ v

    def leave_one_out(self, places: np.ndarray) -> Normals:
        """A row is left out of its own neighbours, and its pull on u is undone."""
        steps = progress(spans(places.size, 8 * _ROWS_IN_A_TASK), "Leaving each row out")
        return concatenated(self._left_out(places[span]) for span in steps)

    def _left_out(self, places: np.ndarray) -> Normals:
        local = self._local(self.rows[places], without=places)
        given_u = local.variances + self.variances[places]
        kept = 1 - np.minimum(self._global_variances(local) / given_u, _MOST_LEVERAGE)
        errors = (self.targets[places] - local.means) / kept[:, None]
        return Normals(self.targets[places] - errors, given_u / kept - self.variances[places])

    def _features(self, X: np.ndarray, inducing_factor: np.ndarray) -> np.ndarray:
        return whitened(inducing_factor, self.signal * self.kernel(X, self.rows[:N_INDUCING])).T

    def _residual_factor(self, places: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Of the covariance of these rows' targets, given u."""
        covariance = self.signal * self.kernel(self.rows[places])
        covariance -= features @ features.T
        return factor_with_noise(covariance, self.variances[places])

    def _global_variances(self, local: _Local) -> np.ndarray:
        v = whitened(self.global_part.precision_factor, local.loadings)
        return np.einsum("ij,ij->j", v, v)

    def _local(self, X: np.ndarray, without: np.ndarray | None = None) -> _Local:
        part = self.global_part

        def task(span: slice) -> _Local:
            return self._from_neighbours(part, X[span], None if without is None else without[span])

        tasks = map_blocks(task, spans(len(X), _ROWS_IN_A_TASK))
        return _Local(*map(np.concatenate, zip(*tasks, strict=True)))

    def _from_neighbours(self, part: _Global, X: np.ndarray, without: np.ndarray | None) -> _Local:
        K = self.signal * self.kernel(X, self.rows)
        distances = part.prior_variances - 2 * K  # the kernel's own, less a constant for each row
        if without is not None:
            distances[np.arange(len(X)), without] = np.inf
        neighbours = _least(distances, N_NEIGHBOURS)
        loadings = whitened(part.inducing_factor, K[:, :N_INDUCING]).T.copy()
        means = loadings @ part.weights
        variances = self.signal * self.kernel.diag(X) - np.einsum("ij,ij->i", loadings, loadings)
        for i, near in enumerate(neighbours):
            features = part.features[near]
            cross = K[i, near] - features @ loadings[i]
            factor = self._residual_factor(near, features)
            shares = linalg.cho_solve((factor, True), cross, check_finite=False)
            means[i] += shares @ part.residuals[near]
            variances[i] -= shares @ cross
            loadings[i] -= shares @ features
        return _Local(means, np.maximum(variances, 0), loadings, neighbours)


def _least(values: np.ndarray, k: int) -> np.ndarray:
    """The places of the k least values in each row, in order."""
    places = np.argpartition(values, k, axis=1)[:, :k]
    order = np.argsort(np.take_along_axis(values, places, axis=1), axis=1)
    return np.take_along_axis(places, order, axis=1)

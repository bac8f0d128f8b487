"""Kernel ridge regression on class indicators, with a Laplace kernel in a learnt metric."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..._run.blocks import map_blocks
from .folds import Training
from .principal_axes import Axes

_MOST_CENTRES = 1_000
_METRIC_UPDATES = 2


def _distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    squares = A @ (-2 * B.T)
    squares += (A * A).sum(axis=1)[:, None]
    squares += (B * B).sum(axis=1) - 1e-10  # so that rounding leaves equal rows at exactly 0
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _laplace(distances: np.ndarray) -> np.ndarray:
    distances *= -0.5
    return np.exp(distances, out=distances)


class MetricRidge(NamedTuple):
    space: Axes
    centres: np.ndarray
    metrics: np.ndarray
    coefficients: np.ndarray  # 0 for the centres that a fold holds out
    intercepts: np.ndarray

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        Z = self.space.project(X)
        fitted = [
            _laplace(_distances(Z @ metric, self.centres @ metric)) @ coefficients
            for metric, coefficients in zip(self.metrics, self.coefficients, strict=True)
        ]
        return special.softmax(8 * (np.array(fitted) + self.intercepts[:, None]), axis=2)


def fit_metric_ridge(data: Training, space: Axes) -> MetricRidge:
    """The metric stretches the directions in which the fit changes (Radhakrishnan et al., 2024)."""
    centres = space.project(data.features[: min(data.labels.size, _MOST_CENTRES)])

    def one(fold: int) -> tuple[np.ndarray, ...]:
        rows = data.outside(fold, len(centres))
        Y = data.indicators(rows)
        metric = np.eye(centres.shape[1])
        for update in range(_METRIC_UPDATES + 1):
            Z = centres[rows] @ metric
            size = np.sqrt((Z * Z).sum(axis=1).mean()) or 1.0
            Z, metric = Z / size, metric / size
            distances = _distances(Z, Z)
            K = _laplace(distances.copy())
            alpha = np.linalg.solve(K + 0.01 * np.eye(len(K)), Y - Y.mean(axis=0))
            if update == _METRIC_UPDATES:
                break
            # Row i's gradient is Σ_j H_ij α_j (z_j − z_i). This sums its outer products over classes.
            H = np.divide(K, distances, out=np.zeros_like(K), where=distances > 0)
            pull = H @ alpha
            cross = H * (pull @ alpha.T)
            inner = (H.T @ H) * (alpha @ alpha.T) - cross - cross.T + np.diag((pull**2).sum(axis=1))
            back = Z @ metric.T
            values, vectors = np.linalg.eigh(back.T @ inner @ back)
            metric = vectors * np.maximum(values, 0) ** 0.3
        coefficients = np.zeros((len(centres), data.n_classes))
        coefficients[rows] = alpha
        return metric, coefficients, Y.mean(axis=0)

    found = map_blocks(one, range(data.n_folds), brief=len(centres) < 150)
    return MetricRidge(space, centres, *map(np.array, zip(*found, strict=True)))

"""Rank by distance: a kernel with a learnt metric, and labels spread over a graph of all rows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from sklearn.utils.extmath import randomized_svd

from ..._core.learners.nearest import nearest
from ..._run.blocks import map_blocks, spans
from .folds import Training

MOST_DIMENSIONS = 256
_MOST_CENTRES = 1_000
_MOST_NODES = 5_000
_NEIGHBOURS = 7


class Axes(NamedTuple):
    """The principal axes of all rows, labelled or not."""

    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray

    def project(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean) @ self.axes


def principal_axes(data: Training) -> Axes:
    X = data.features[-_MOST_NODES:]
    mean = X.mean(axis=0, dtype=float)
    X = X - mean
    if X.shape[1] <= 4 * MOST_DIMENSIONS:
        squares, axes = (part[..., ::-1] for part in np.linalg.eigh(X.T @ X))
    else:
        _, lengths, rows = randomized_svd(X, MOST_DIMENSIONS, n_iter=2, random_state=0)
        squares, axes = lengths**2, rows.T
    kept = np.clip(np.count_nonzero(squares > 1e-9 * squares[0]), 1, MOST_DIMENSIONS)
    return Axes(
        mean, np.ascontiguousarray(axes[:, :kept]), np.maximum(squares[:kept] / len(X), 1e-9)
    )


def _distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    squares = A @ (-2 * B.T)
    squares += (A * A).sum(axis=1)[:, None]
    squares += (B * B).sum(axis=1) - 1e-10  # so that rounding leaves equal rows at exactly 0
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _laplace(distances: np.ndarray) -> np.ndarray:
    distances *= -0.5
    return np.exp(distances, out=distances)


class Ridge(NamedTuple):
    """Kernel ridge regression on class indicators, for each fold."""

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


def fit_ridge(data: Training, space: Axes) -> Ridge:
    """The metric stretches the directions in which the fit changes (Radhakrishnan et al., 2024)."""
    centres = space.project(data.features[: min(data.labels.size, _MOST_CENTRES)])

    def one(fold: int) -> tuple[np.ndarray, ...]:
        rows = data.outside(fold, len(centres))
        Y, metric = data.indicators(rows), np.eye(centres.shape[1])
        for last in (False, False, True):
            Z = centres[rows] @ metric
            size = np.sqrt((Z * Z).sum(axis=1).mean()) or 1.0
            Z, metric = Z / size, metric / size
            distances = _distances(Z, Z)
            K = _laplace(distances.copy())
            alpha = np.linalg.solve(K + 0.01 * np.eye(len(K)), Y - Y.mean(axis=0))
            if last:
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
    return Ridge(space, centres, *map(np.array, zip(*found, strict=True)))


def _links(Z: np.ndarray, nodes: np.ndarray) -> sparse.csr_array:
    """Weights on each row's nearest nodes, which fall off over the distance to the last of them."""
    k, halves = min(_NEIGHBOURS + 1, len(nodes)), (nodes * nodes).sum(axis=1) / 2
    found = [nearest(Z[span] @ nodes.T, halves, k) for span in spans(len(Z), 64)]
    where, least = map(np.concatenate, zip(*found, strict=True))
    squares = np.maximum(least + (Z * Z).sum(axis=1, keepdims=True) / 2, 0)
    weights = np.exp(-2 * squares / (squares[:, -1:] + 1e-6))
    starts = np.arange(len(Z) + 1) * k
    return sparse.csr_array((weights.ravel(), where.ravel(), starts), shape=(len(Z), len(nodes)))


class Spread(NamedTuple):
    """Labels spread over a neighbour graph (Zhou et al., 2004). A new row asks its nearest nodes."""

    space: Axes
    nodes: np.ndarray
    masses: np.ndarray  # of shape (nodes, folds, classes)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        links = _links(self.space.project(X), self.nodes.astype(float))
        mass = links @ self.masses.reshape(len(self.nodes), -1) / links.sum(axis=1)[:, None] + 1e-3
        mass = mass.reshape(len(X), *self.masses.shape[1:]).transpose(1, 0, 2)
        return mass / mass.sum(axis=2, keepdims=True)


def fit_spread(data: Training, space: Axes) -> Spread:
    # Partly whitened, so that a few correlated columns do not decide every distance.
    scale = (space.variances + 0.05 * space.variances.mean()) ** -0.25
    space = space._replace(axes=space.axes * scale / np.sqrt(space.variances @ scale**2))
    n = min(data.labels.size, _MOST_NODES // 2)
    rows = np.r_[:n, data.labels.size : len(data.features)][:_MOST_NODES]
    nodes = space.project(data.features[rows]).astype(np.float32)
    links = _links(nodes.astype(float), nodes.astype(float))
    links.setdiag(0)
    links = links + links.T
    scaling = sparse.diags_array((links.sum(axis=1) + 1e-12) ** -0.5)
    step = (0.9 * scaling @ links @ scaling).astype(np.float32)
    seeds = np.zeros((len(nodes), data.n_folds, data.n_classes), np.float32)
    seeds[np.arange(n), :, data.labels[:n]] = data.folds[:n, None] != np.arange(data.n_folds)
    masses = flat = seeds.reshape(len(nodes), -1)
    for _ in range(30):
        masses = step @ masses + flat
    return Spread(space, nodes, masses.reshape(seeds.shape).astype(np.float32))

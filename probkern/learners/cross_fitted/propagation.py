"""Semi-supervised learning by label propagation, over a neighbour graph of all rows."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._core.learners.nearest import nearest
from ..._run.blocks import spans
from .folds import Training
from .principal_axes import Axes

_MOST_NODES = 5_000
_NEIGHBOURS = 7


def _links(Z: np.ndarray, nodes: np.ndarray) -> sparse.csr_array:
    """Weights on each row's nearest nodes, which fall off over the distance to the last of them."""
    k = min(_NEIGHBOURS + 1, len(nodes))
    halves = (nodes * nodes).sum(axis=1) / 2
    found = [nearest(Z[span] @ nodes.T, halves, k) for span in spans(len(Z), 64)]
    where, least = map(np.concatenate, zip(*found, strict=True))
    squares = np.maximum(least + (Z * Z).sum(axis=1, keepdims=True) / 2, 0)
    weights = np.exp(-2 * squares / (squares[:, -1:] + 1e-6))
    starts = np.arange(len(Z) + 1) * k
    return sparse.csr_array((weights.ravel(), where.ravel(), starts), shape=(len(Z), len(nodes)))


class LabelPropagation(NamedTuple):
    """Local and global consistency (Zhou et al., 2004). A new row asks its nearest nodes."""

    space: Axes
    nodes: np.ndarray
    masses: np.ndarray  # of shape (nodes, folds, classes)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        links = _links(self.space.project(X), self.nodes.astype(float))
        mass = links @ self.masses.reshape(len(self.nodes), -1) / links.sum(axis=1)[:, None] + 1e-3
        mass = mass.reshape(len(X), *self.masses.shape[1:]).transpose(1, 0, 2)
        return mass / mass.sum(axis=2, keepdims=True)


def fit_propagation(data: Training, space: Axes) -> LabelPropagation:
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
    return LabelPropagation(space, nodes, masses.reshape(seeds.shape).astype(np.float32))

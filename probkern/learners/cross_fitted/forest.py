"""Extremely randomised trees, which classify by their votes."""

import math
from dataclasses import dataclass

import numpy as np

from ..._core.learners.trees import grow, votes
from ..._run.blocks import map_blocks
from .folds import Training

_TREES = 40  # for each fold
_MOST_TRIES = 64


@dataclass(frozen=True, eq=False)
class Forests:
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    n_classes: int

    def __post_init__(self) -> None:
        # Compiled code follows these numbers unchecked, and they may come from a file.
        size = self.feature.size
        inner = self.feature >= 0
        # An inner node's child comes after it. A leaf's `child` is its class.
        least = np.where(inner, np.arange(size) + 1, 0)
        stop = np.where(inner, size - 1, self.n_classes)
        if not (
            self.threshold.shape == self.child.shape == (size,)
            and ((least <= self.child) & (self.child < stop)).all()
            and 0 <= self.roots.min() <= self.roots.max() < size
        ):
            raise ValueError("The trees' nodes do not fit together.")

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        if self.feature.max() >= X.shape[1]:
            raise ValueError("The trees use a feature that the columns do not give.")
        counts = votes(X, self.roots, self.feature, self.threshold, self.child, self.n_classes)
        return counts / self.roots.shape[1]


def fit_forests(data: Training) -> Forests:
    columns = np.ascontiguousarray(data.features[: data.labels.size].T)
    tries = min(math.ceil(len(columns) / 2), _MOST_TRIES)
    seed = np.uint64(data.seed % 2**64)
    outside = [data.outside(fold) for fold in range(data.n_folds)]

    def tree(i: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = outside[i // _TREES]
        stream = np.uint64(16 + i)
        return grow(columns, data.labels, rows, data.n_classes, tries, seed, stream)

    trees = map_blocks(tree, range(data.n_folds * _TREES), brief=columns.size < 2_000)
    sizes = [len(feature) for feature, _, _ in trees]
    roots = np.cumsum([0, *sizes[:-1]]).astype(np.int32)
    feature, threshold, child = map(np.concatenate, zip(*trees, strict=True))
    child += np.where(feature >= 0, np.repeat(roots, sizes), 0)
    return Forests(roots.reshape(data.n_folds, _TREES), feature, threshold, child, data.n_classes)

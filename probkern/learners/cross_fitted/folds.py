"""Labelled rows dealt into folds, and what a model of them answers."""

from typing import NamedTuple, Protocol

import numpy as np

from ...priors import uniform


class Training(NamedTuple):
    """Distinct labelled rows, in random order, and then unlabelled ones."""

    features: np.ndarray
    labels: np.ndarray
    folds: np.ndarray
    n_folds: int
    n_classes: int
    seed: int

    def outside(self, fold: int, most: int | None = None) -> np.ndarray:
        """The rows that the model of a fold learns from."""
        return np.flatnonzero(self.folds[:most] != fold)

    def indicators(self, rows: np.ndarray) -> np.ndarray:
        return np.eye(self.n_classes)[self.labels[rows]]


class CrossFitted(Protocol):
    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """Of shape (folds, rows, classes)."""


def shuffled(n: int, seed: int, stream: int = 0) -> np.ndarray:
    return np.argsort(uniform(range(n), (), seed, stream))


def stratified(labels: np.ndarray, n_folds: int) -> np.ndarray:
    """Deal each class round the folds."""
    folds = np.empty(labels.size, np.int64)
    folds[np.argsort(labels, kind="stable")] = np.arange(labels.size) % n_folds
    return folds

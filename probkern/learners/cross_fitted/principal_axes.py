"""The principal axes of all rows, labelled or not, in which distances are measured."""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from .folds import Training

_MOST_DIMENSIONS = 256
_MOST_ROWS = 5_000


class Axes(NamedTuple):
    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray

    def project(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean) @ self.axes


def principal_axes(data: Training) -> Axes:
    X = data.features[-_MOST_ROWS:]
    mean = X.mean(axis=0, dtype=float)
    X = X - mean
    if X.shape[1] <= 4 * _MOST_DIMENSIONS:
        squares, axes = np.linalg.eigh(X.T @ X)
        squares, axes = squares[::-1], axes[:, ::-1]  # the largest first
    else:
        _, lengths, rows = randomized_svd(X, _MOST_DIMENSIONS, n_iter=2, random_state=0)
        squares, axes = lengths**2, rows.T
    kept = np.clip(np.count_nonzero(squares > 1e-9 * squares[0]), 1, _MOST_DIMENSIONS)
    return Axes(
        mean, np.ascontiguousarray(axes[:, :kept]), np.maximum(squares[:kept] / len(X), 1e-9)
    )

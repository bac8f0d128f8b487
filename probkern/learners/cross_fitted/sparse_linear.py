"""Linear classifiers on many sparse features, such as the TF-IDF of n-grams.

A model for each fold would be large, so only their mean is kept, beside the held-out scores.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special
from sklearn.utils.extmath import safe_sparse_dot

from ..._run.blocks import map_blocks

_EM_STEPS = 4
_UNLABELLED_WEIGHT = 0.3
_SMOOTHING = 0.01
_MOST_RIDGE_ROWS = 3_000
_RIDGE = 0.3


class SparseTraining(NamedTuple):
    """Labelled rows in random order, and then unlabelled ones. Each has length 1, or 0."""

    X: sparse.csr_array
    Y: np.ndarray  # the labelled rows' class indicators
    folds: np.ndarray


class SparseFit(NamedTuple):
    """Softmax(X @ slopes) gives the probabilities of new rows."""

    slopes: np.ndarray
    held_out: np.ndarray  # each labelled row's logits, from the model of its fold


def _over_folds(slopes_from: Callable[[np.ndarray], np.ndarray], data: SparseTraining) -> SparseFit:
    n_folds = data.folds.max() + 1
    each = map_blocks(lambda fold: slopes_from(np.flatnonzero(data.folds != fold)), range(n_folds))
    held_out = np.empty(data.Y.shape)
    for fold, slopes in enumerate(each):
        rows = np.flatnonzero(data.folds == fold)
        held_out[rows] = data.X[rows] @ slopes
    return SparseFit(sum(each[1:], each[0]) / np.float32(n_folds), held_out)


def fit_sparse_naive_bayes(data: SparseTraining) -> SparseFit:
    """Multinomial naive Bayes with a few steps of EM (Nigam et al., 2000).

    A fold's own rows take part without their labels, as the unlabelled rows do.
    """

    def slopes_from(rows: np.ndarray) -> np.ndarray:
        shares = np.zeros((data.X.shape[0], data.Y.shape[1]), np.float32)
        for step in range(_EM_STEPS + 1):
            shares[rows] = data.Y[rows]
            counts = data.X.T @ shares + np.float32(_SMOOTHING)
            slopes = np.log(counts / counts.sum(axis=0))
            slopes -= slopes.mean(axis=1, keepdims=True)
            if step < _EM_STEPS:
                shares = _UNLABELLED_WEIGHT * special.softmax(data.X @ slopes, axis=1)
        return slopes / 2  # naive Bayes is overconfident

    return _over_folds(slopes_from, data)


def fit_sparse_ridge(data: SparseTraining) -> SparseFit:
    """Ridge regression on the class indicators, solved in its dual form."""
    centres = data.X[: min(len(data.Y), _MOST_RIDGE_ROWS)]
    gram = safe_sparse_dot(centres, centres.T, dense_output=True).astype(float)
    gram += _RIDGE * np.eye(len(gram))

    def slopes_from(rows: np.ndarray) -> np.ndarray:
        rows = rows[rows < len(gram)]
        targets = data.Y[rows] - 1 / data.Y.shape[1]
        dual = linalg.solve(gram[np.ix_(rows, rows)], targets, assume_a="pos")
        return centres[rows].T @ (8 * dual).astype(np.float32)

    return _over_folds(slopes_from, data)

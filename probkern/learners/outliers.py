"""Rows that lie so far from the rest that they must not set the scale for them."""

import numpy as np
from scipy import sparse

from .._run.types import Matrix
from ..kernels.deep.directions import row_lengths

FAR = 32  # times the distance within which three quarters of the rows lie


def shifted(X: Matrix, offset: np.ndarray) -> Matrix:
    """X − offset in each row. Sparse X stays sparse in the columns whose offset is 0."""
    if not offset.any():
        return X
    if sparse.issparse(X):
        offsets = sparse.kron(np.ones((X.shape[0], 1)), sparse.coo_array(offset[None]), "csr")
        return sparse.csr_array(X - offsets)
    return X - offset


def inliers(X: Matrix, weights: np.ndarray | None = None) -> np.ndarray:
    """Whether each row is within `FAR` of a central one. A weight of 2 counts as a repeated row."""
    weights = np.ones(X.shape[0]) if weights is None else weights
    X = _without_gaps(X)
    lengths = row_lengths(X)
    central = X[[np.argmax(lengths == _quantile(lengths, 0.5, weights))]]
    if not isinstance(central, np.ndarray):
        central = central.toarray()
    distances = row_lengths(shifted(X, central[0]))
    others = distances > 0  # most rows may be duplicates of the central one
    if not others.any():
        return np.ones(X.shape[0], bool)
    return distances / FAR <= _quantile(distances[others], 0.75, weights[others])


def _without_gaps(X: Matrix) -> Matrix:
    if isinstance(X, np.ndarray):
        return np.nan_to_num(X) if np.isnan(X).any() else X
    return sparse.csr_array((np.nan_to_num(X.data), X.indices, X.indptr), X.shape)


def _quantile(values: np.ndarray, share: float, weights: np.ndarray) -> float:
    """The inverse of the weighted distribution function. `np.quantile` costs a small fit too much."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(cumulative, share * cumulative[-1])]])

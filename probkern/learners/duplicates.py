"""Duplicate rows: finding them, and telling a row that was entered twice from one measured twice."""

import numpy as np
from scipy import sparse

from .._run.types import Matrix
from ..priors import uniform


def row_keys(X: Matrix, random_state: int = 0) -> np.ndarray:
    """A 64-bit hash of each row. It is the same for a dense and a sparse one, and in any partition."""
    multipliers = (2**53 * uniform(range(X.shape[1]), (), random_state, 2**42)).astype(np.uint64)
    multipliers = 2 * multipliers + 1
    if isinstance(X, np.ndarray):
        return _folded(X) @ multipliers
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    return sparse.csr_array((_folded(X.data), X.indices, X.indptr), X.shape) @ multipliers


def _folded(values: np.ndarray) -> np.ndarray:
    """The bits of each number, with the high ones, in which round numbers differ, brought low."""
    bits = np.add(values, 0.0, dtype=float).view(np.uint64)  # the sum turns −0 into 0
    bits ^= bits >> 26
    bits ^= bits >> 52
    return bits


def first_of_each(X: Matrix) -> np.ndarray:
    """The places of the distinct rows, in their order."""
    return np.sort(np.unique(row_keys(X), return_index=True)[1])


def entered_again(counts: np.ndarray, agree: np.ndarray) -> np.ndarray:
    """Which groups of equal rows hold one observation, from their sizes and whether their y agree.

    Targets that agree exactly would prove that there is no noise. But if most groups disagree, the
    rows were measured anew, and the other groups agree by chance.
    """
    repeated = counts > 1
    if 2 * np.sum(repeated & agree) < np.sum(repeated):
        return np.zeros(counts.size, bool)
    return repeated & agree

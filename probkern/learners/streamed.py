"""Rows that are never all in memory: an array on disk, or a Dask collection."""

import numpy as np
from scipy import sparse

from .._run.partitions import Partitions, is_lazy, stacked
from .._run.types import Matrix, MatrixLike
from ..priors import uniform
from .base import KernelEstimator
from .frames import refuse_unread


def as_partitions(X: MatrixLike) -> Partitions:
    """Anything that can be cut into rows is left as it is, to be checked a tile at a time."""
    refuse_unread(X)
    if sparse.issparse(X):
        X = sparse.csr_array(X)
    elif not (is_lazy(X) or isinstance(X, list | tuple) or hasattr(X, "shape")):
        X = np.asarray(X)
    if not is_lazy(X) and getattr(X, "ndim", 1) == 0:
        raise ValueError(f"X must have rows, got {X!r}.")
    return Partitions.of(X)


def pick(n: int, count: int, random_state: int) -> np.ndarray:
    """Sorted rows, without repeats. They depend on n and the seed alone, and so not on partitions."""
    if n <= 4 * count:
        return np.sort(np.argsort(uniform(range(n), (), random_state, 0))[:count])
    rows = (n * uniform(range(2 * count + 64), (), random_state, 0)).astype(np.int64)
    return np.sort(rows[np.sort(np.unique(rows, return_index=True)[1])[:count]])


def sample_rows(
    model: KernelEstimator, rows: Partitions, count: int, random_state: int, *, reset: bool = True
) -> Matrix:
    """Up to `count` checked rows. With `reset`, the model notes their columns."""
    n = int(rows.starts[-1])
    if not n:
        raise ValueError("X has no rows.")
    pieces = rows.take(pick(n, count, random_state))
    return stacked([model._check_input(X, reset=reset, rows=numbers) for numbers, X in pieces])

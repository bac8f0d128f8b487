"""Arithmetic on pairs of rows, which may be dense or sparse."""

import numpy as np

from .._run.blocks import spans
from .._run.types import Matrix

_STEPS_PER_CALL = 2**28  # of about a nanosecond each


def short_spans(total: int, steps_each: int) -> list[slice]:
    """Cut work into compiled calls of well under a second, between which Ctrl-C can act."""
    return spans(total, max(1, _STEPS_PER_CALL // max(steps_each, 1)))


def dense(X: Matrix) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else X.toarray()


def dense_if_faster(X: Matrix) -> Matrix:
    # BLAS overtakes a sparse product at a few per cent of non-zeros.
    if not isinstance(X, np.ndarray) and 20 * X.nnz > X.shape[0] * X.shape[1]:
        return X.toarray()
    return X


def tile_product(rows: Matrix, others: Matrix) -> np.ndarray:
    """rows @ others.T, as a new C-ordered array."""
    tile = dense_if_faster(rows) @ dense_if_faster(others).T
    return np.ascontiguousarray(dense(tile))


def row_products(rows: Matrix, others: Matrix) -> np.ndarray:
    """The diagonal of `tile_product`."""
    if not isinstance(rows, np.ndarray):
        return rows.multiply(others).sum(axis=1)
    return np.einsum("ij,ij->i", rows, others)

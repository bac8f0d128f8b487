"""Dot products of rows that may be dense or sparse."""

from typing import Any

import numpy as np
from scipy import sparse


def dense_if_faster(X: Any) -> Any:
    # BLAS overtakes a sparse product at a few per cent of non-zeros.
    return X.toarray() if sparse.issparse(X) and 20 * X.nnz > X.shape[0] * X.shape[1] else X


def tile_product(rows: Any, others: Any) -> np.ndarray:
    """rows @ others.T, as a new C-ordered array."""
    tile = dense_if_faster(rows) @ dense_if_faster(others).T
    return np.ascontiguousarray(tile.toarray() if sparse.issparse(tile) else tile)


def row_products(rows: Any, others: Any) -> np.ndarray:
    """The diagonal of `tile_product`."""
    if sparse.issparse(rows):
        return rows.multiply(others).sum(axis=1)
    return np.einsum("ij,ij->i", rows, others)

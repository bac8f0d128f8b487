"""Rows as lengths and directions, for kernels that depend on the angle between them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._core.deep.angles import (
    apply_table,
    apply_table_to_offsets,
    fill_diagonal,
    fill_marked,
    fill_marked_sparse,
    most_crowded,
    write_offsets,
)
from ..._core.deep.profile import Profile
from ..._run.types import Matrix
from ..products import dense, dense_if_faster, short_spans, tile_product

# Below these values of 1 − |cos θ|, the angle is taken from the rows and not from the cosine.
_NEAR = {np.dtype(np.float64): 1e-5, np.dtype(np.float32): 1e-2}
_Side = tuple[Matrix, np.ndarray, np.ndarray]  # X, inverse and lift, as compiled code takes them


@dataclass(frozen=True)
class Directions:
    """The unit vectors (X[i] · inverse[i], lift[i]), kept in parts so that X is not copied."""

    X: Matrix
    inverse: np.ndarray
    lift: np.ndarray
    length: np.ndarray  # of the row as it was given, with its bias

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape

    def __getitem__(self, span: slice | np.ndarray) -> "Directions":
        return Directions(self.X[span], self.inverse[span], self.lift[span], self.length[span])


def _lengths(X: Matrix, bias: float | np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        if not isinstance(X, np.ndarray):
            squares = X.astype(float, copy=False).power(2).sum(axis=1)
        else:
            squares = np.einsum("ij,ij->i", X, X, dtype=float)
        return np.sqrt(squares + np.square(bias))


def split(X: Matrix, bias: float) -> Directions:
    """The direction and the length of each row, with `bias` appended. Zero rows stay zero."""
    length = _lengths(X, bias)
    # Dot products of these rows could leave the range. A power of two rescales them exactly.
    extreme = np.flatnonzero((length < 2.0**-30) | (length > 2.0**30))
    if not extreme.size:
        inverse = 1 / length
        return Directions(X, inverse, bias * inverse, length)
    biases: np.ndarray = np.full(X.shape[0], bias)
    exponent = np.zeros(X.shape[0], np.int32)
    largest = dense(abs(X[extreme]).max(axis=1)).ravel()
    exponent[extreme] = np.frexp(np.maximum(largest, biases[extreme]))[1]
    if exponent.any():
        if not isinstance(X, np.ndarray):
            X = X.copy()
            X.data = np.ldexp(X.data, np.repeat(-exponent, np.diff(X.indptr)))
        else:
            X = np.ldexp(X, -exponent[:, None])
        biases = np.ldexp(biases, -exponent)
        length = _lengths(X, biases)
    inverse = np.divide(1, length, out=np.zeros_like(length), where=length > 0)
    with np.errstate(over="ignore"):
        return Directions(X, inverse, biases * inverse, np.ldexp(length, exponent))


def row_lengths(X: Matrix) -> np.ndarray:
    """Euclidean lengths, even of rows whose squares would overflow or underflow."""
    return split(X, 0.0).length


def angular_tile(
    rows: Directions, others: Directions, profile: Profile, table: np.ndarray
) -> np.ndarray:
    """The profile at the angle between each row and each other row."""
    X, Y = dense_if_faster(rows.X), dense_if_faster(others.X)
    left, right = (X, rows.inverse, rows.lift), (Y, others.inverse, others.lift)
    both_dense = isinstance(X, np.ndarray) and isinstance(Y, np.ndarray)
    if both_dense and X.shape[0] * Y.shape[0] > 4096:
        tile, marked = _dense_tile(left, right, table)
    else:
        tile, marked = _from_cosines(left, right, table)
    if marked and _are_the_same(left, right):
        marked -= fill_diagonal(tile, tuple(profile))
    if not marked:
        return tile
    # At worst, each pair costs a hypotenuse for each entry.
    if both_dense:
        for span in short_spans(len(tile), 4 * Y.size):
            some = X[span], rows.inverse[span], rows.lift[span]
            fill_marked(tile[span], some, right, table, tuple(profile))
    else:
        (data, columns, starts), other = _csr(X), _csr(Y)
        longest = int(np.diff(starts).max())
        for span in short_spans(len(tile), 8 * (longest * tile.shape[1] + other[0].size)):
            part = data, columns, starts[span.start :], rows.inverse[span], rows.lift[span]
            fill_marked_sparse(tile[span], part, (*other, *right[1:]), table, tuple(profile))
    return tile


def _dense_tile(left: _Side, right: _Side, table: np.ndarray) -> tuple[np.ndarray, int]:
    """Rows far from the origin crowd in one direction, so their angles are taken from offsets."""
    dtype = np.result_type(left[0], right[0])
    central = most_crowded(left, right, 2 * _NEAR[dtype])
    if central < 0:
        tile, marked = _from_cosines(left, right, table)
    else:
        tile, marked = _from_offsets(left, right, central, table, dtype)
    if 8 * marked > tile.size and dtype == np.float32:
        # There are several crowds, and a product in float64 is cheaper than going pair by pair.
        again, marked = _from_offsets(left, right, max(central, 0), table, np.dtype(np.float64))
        tile = again.astype(dtype)
    return tile, marked


def _from_cosines(left: _Side, right: _Side, table: np.ndarray) -> tuple[np.ndarray, int]:
    """The tile, and how many of its pairs are only marked, since they have lost their digits."""
    tile = tile_product(left[0], right[0])
    near, symmetric = _NEAR[tile.dtype], _are_the_same(left, right)
    return tile, apply_table(tile, *left[1:], *right[1:], table, near, symmetric)


def _from_offsets(
    left: _Side, right: _Side, central: int, table: np.ndarray, dtype: np.dtype
) -> tuple[np.ndarray, int]:
    """As `_from_cosines`, from the directions less that of the `central` row on the left."""
    X, inverse, lift = left
    centre = np.append(X[central].astype(float) * inverse[central], lift[central])

    def offsets(side: _Side) -> tuple[np.ndarray, np.ndarray]:
        out = np.empty((side[0].shape[0], centre.size), dtype)
        return out, write_offsets(out, *side, centre)

    x, x_squares = offsets(left)
    # For one array on both sides, BLAS computes only a triangle.
    y, y_squares = (x, x_squares) if _are_the_same(left, right) else offsets(right)
    tile = x @ y.T
    return tile, apply_table_to_offsets(tile, x_squares, y_squares, table, _NEAR[dtype])


def _are_the_same(left: _Side, right: _Side) -> bool:
    """Whether both view the same memory, as on the diagonal of a Gram matrix."""
    return all(
        a is b or (type(a) is type(b) is np.ndarray and _layout(a) == _layout(b))
        for a, b in zip(left, right, strict=True)
    )


def _layout(array: np.ndarray) -> tuple[object, ...]:
    return array.ctypes.data, array.shape, array.strides, array.dtype


def _csr(X: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    X = sparse.csr_array(X)
    return X.data, X.indices.astype(np.int64), X.indptr.astype(np.int64)

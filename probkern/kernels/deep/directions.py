"""Rows as lengths and directions, for kernels that depend on the angle between them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._core.deep.angles import apply_table, fill_from_offsets, fill_marked, fill_marked_sparse
from ..._core.deep.profile import Profile
from ..._run.types import Matrix
from ..products import dense, dense_if_faster, short_spans, tile_product

# Below these values of 1 − |cos θ|, the angle is taken from the rows and not from the cosine.
_NEAR = {np.dtype(np.float64): 1e-5, np.dtype(np.float32): 1e-2}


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


def _lengths(X: Matrix, bias: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        if not isinstance(X, np.ndarray):
            squares = X.astype(float, copy=False).power(2).sum(axis=1)
        else:
            squares = np.einsum("ij,ij->i", X, X, dtype=float)
        return np.sqrt(squares + np.square(bias))


def split(X: Matrix, bias: float) -> Directions:
    """The direction and the length of each row, with `bias` appended. Zero rows stay zero."""
    biases: np.ndarray = np.full(X.shape[0], bias)
    length = _lengths(X, biases)
    exponent = np.zeros(X.shape[0], np.int32)
    extreme = np.flatnonzero((length < 2.0**-30) | (length > 2.0**30))
    if extreme.size:
        # Dot products of these rows could leave the range. A power of two rescales them exactly.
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
    left, right = (rows.inverse, rows.lift), (others.inverse, others.lift)
    tile = tile_product(X, Y)
    marked = apply_table(tile, *left, *right, table, _NEAR[tile.dtype])
    both_dense = isinstance(X, np.ndarray) and isinstance(Y, np.ndarray)
    if both_dense and 8 * marked > tile.size > 4096:
        # The rows crowd together, so a second product is cheaper than going pair by pair.
        x, y = _unit_vectors(X, *left), _unit_vectors(Y, *right)
        centre = x.mean(axis=0)
        x -= centre
        y -= centre
        x_squares, y_squares = (np.einsum("ij,ij->i", v, v) for v in (x, y))
        marked = fill_from_offsets(tile, x @ y.T, x_squares, y_squares, table)
    if not marked:
        return tile
    # At worst, each pair costs a hypotenuse for each entry.
    if both_dense:
        for span in short_spans(len(tile), 4 * Y.size):
            some = X[span], rows.inverse[span], rows.lift[span]
            fill_marked(tile[span], some, (Y, *right), table, tuple(profile))
    else:
        (data, columns, starts), other = _csr(X), _csr(Y)
        longest = int(np.diff(starts).max())
        for span in short_spans(len(tile), 8 * (longest * tile.shape[1] + other[0].size)):
            part = data, columns, starts[span.start :], rows.inverse[span], rows.lift[span]
            fill_marked_sparse(tile[span], part, (*other, *right), table, tuple(profile))
    return tile


def _unit_vectors(X: np.ndarray, inverse: np.ndarray, lift: np.ndarray) -> np.ndarray:
    vectors = np.empty((X.shape[0], X.shape[1] + 1))
    np.multiply(X, inverse[:, None], out=vectors[:, :-1])
    vectors[:, -1] = lift
    return vectors


def _csr(X: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    X = sparse.csr_array(X)
    return X.data, X.indices.astype(np.int64), X.indptr.astype(np.int64)

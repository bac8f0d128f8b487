"""From dot products to values of a kernel that depends on the angle alone.

Row i stands for the unit vector (x_i · inverse[i], lift[i]), where `lift` is the bias coordinate.
"""

import math

import numpy as np

from ..jit import jit, jit_fused, jit_inline, jit_sum
from .recursion import profile_at

# The table has a polynomial for each piece of u = 1 − |cos θ|, for acute and then obtuse angles.
# The exponent and leading mantissa bits of u number the piece, so no arccos or root is taken.
OCTAVES = 40
SPLIT_BITS = 7
DEGREE = 4
_SHIFT = np.uint64(52 - SPLIT_BITS)
_FIRST = np.uint64((1023 - OCTAVES) << SPLIT_BITS)
_OBTUSE = np.uint64((OCTAVES << SPLIT_BITS) + 1)
# Marks in a tile. Kernel values are never so low.
_PARALLEL = -1.0
_OPPOSITE = -2.0
_PROBES = 10  # rows from each side of a tile, which show whether its rows crowd together


@jit_inline
def _locate(u: float, obtuse: bool) -> tuple[np.uint64, float]:
    """Where the piece's coefficients start in the table, and how far u lies into the piece."""
    piece = np.float64(u).view(np.uint64) >> _SHIFT
    at = (piece - _FIRST + np.uint64(obtuse) * _OBTUSE) * np.uint64(DEGREE + 1)
    return at, u - np.uint64(piece << _SHIFT).view(np.float64)


@jit_inline
def _polynomial(table: np.ndarray, at: np.uint64, x: float) -> float:
    value = table[at + np.uint64(DEGREE)]
    for n in range(DEGREE - 1, -1, -1):
        value = value * x + table[at + np.uint64(n)]
    return value


@jit_fused
def _look_up(table: np.ndarray, u: float, obtuse: bool) -> float:
    at, x = _locate(u, obtuse)
    return _polynomial(table, at, x)


@jit_fused
def apply_table(
    tile: np.ndarray,
    x_inverse: np.ndarray,
    x_lift: np.ndarray,
    y_inverse: np.ndarray,
    y_lift: np.ndarray,
    table: np.ndarray,
    near: float,
    symmetric: bool,
) -> int:
    """Replace dot products by kernel values, in place, and count those left over.

    Where 1 − |cos θ| < near the cosine has lost its digits: these are marked as almost parallel, or
    almost opposite. Of a `symmetric` tile, only the upper triangle is read.
    """
    marked = 0
    starts, xs = np.empty(tile.shape[1], np.uint64), np.empty(tile.shape[1])
    for i in range(tile.shape[0]):
        first = i if symmetric else 0
        row, inverses, lifts = tile[i][first:], y_inverse[first:], y_lift[first:]
        inverse, lift = x_inverse[i], x_lift[i]
        for j in range(row.size):  # this loop vectorises, and the reads of the table do not
            cosine = row[j] * inverse * inverses[j] + lift * lifts[j]
            u = 1 - abs(cosine)
            starts[j], x = _locate(u, cosine < 0)
            xs[j] = x if u >= near else (_OPPOSITE if cosine < 0 else _PARALLEL)
        for j in range(row.size):
            if xs[j] >= 0:
                row[j] = _polynomial(table, starts[j], xs[j])
            else:
                row[j] = xs[j]
                marked += 2 if symmetric and j else 1
        for j in range(first):
            tile[i, j] = tile[j, i]
    return marked


@jit
def fill_diagonal(tile: np.ndarray, profile: tuple) -> int:
    """Fill and count the marked pairs on the diagonal, where each row meets itself."""
    value, filled = profile_at(0.0, profile[0], profile[1], profile[2]), 0
    for i in range(tile.shape[0]):
        if tile[i, i] <= _PARALLEL:
            tile[i, i] = value
            filled += 1
    return filled


@jit_sum
def most_crowded(left: tuple, right: tuple, near: float) -> int:
    """Of some evenly spaced rows on the left, the one with most neighbours on the right.

    It is −1 unless over an eighth of those pairs have 1 − |cos θ| < near. Each side is (rows, inverse, lift).
    """
    X, x_inverse, x_lift = left
    Y, y_inverse, y_lift = right
    best, most, n_close, n_pairs = -1, 0, 0, 0
    for i in range(0, len(X), len(X) // _PROBES + 1):
        count = 0
        for j in range(0, len(Y), len(Y) // _PROBES + 1):
            product = 0.0
            for k in range(X.shape[1]):
                product += np.float64(X[i, k]) * Y[j, k]
            count += 1 - abs(product * x_inverse[i] * y_inverse[j] + x_lift[i] * y_lift[j]) < near
            n_pairs += 1
        n_close += count
        if count > most:
            best, most = i, count
    return best if 8 * n_close > n_pairs else -1


@jit_sum
def write_offsets(
    out: np.ndarray, X: np.ndarray, inverse: np.ndarray, lift: np.ndarray, centre: np.ndarray
) -> np.ndarray:
    """Write x̂ − centre for each row, rounded only after the subtraction; give their squared lengths."""
    squares = np.empty(X.shape[0])
    for i in range(X.shape[0]):
        row, target, scale = X[i], out[i], inverse[i]
        last = lift[i] - centre[-1]
        target[-1] = last
        total = last * last
        for k in range(row.size):
            offset = row[k] * scale - centre[k]
            target[k] = offset
            total += offset * offset
        squares[i] = total
    return squares


@jit_fused
def apply_table_to_offsets(
    tile: np.ndarray, x_squares: np.ndarray, y_squares: np.ndarray, table: np.ndarray, near: float
) -> int:
    """`apply_table`, for the dot products and squared lengths of x̂ − r and ŷ − r.

    For an r near the rows, these lose far fewer digits than the cosine does.
    """
    marked = 0
    starts, xs = np.empty(tile.shape[1], np.uint64), np.empty(tile.shape[1])
    for i in range(tile.shape[0]):
        row, x_square = tile[i], x_squares[i]
        for j in range(row.size):
            squares = x_square + y_squares[j]
            u = squares / 2 - row[j]
            obtuse = u > 1
            u = 2 - u if obtuse else u
            starts[j], x = _locate(u, obtuse)
            has_digits = (u >= near * squares) & (u >= 2.0**-OCTAVES)
            xs[j] = x if has_digits else (_OPPOSITE if obtuse else _PARALLEL)
        for j in range(row.size):
            if xs[j] >= 0:
                row[j] = _polynomial(table, starts[j], xs[j])
            else:
                row[j] = xs[j]
                marked += 1
    return marked


@jit_sum
def _squared_distance(x: np.ndarray, a: float, y: np.ndarray, b: float) -> float:
    total = 0.0
    for i in range(x.size):
        total += (x[i] * a - y[i] * b) ** 2
    return total


@jit
def _tiny_distance(
    x: np.ndarray, a: float, y: np.ndarray, b: float, x_lift: float, y_lift: float
) -> float:
    """‖x̂ − ŷ‖ without underflow; 0 if each coordinate agrees to rounding, as for y = 0.1 x."""
    distance = 0.0
    apart = False
    for i in range(x.size + 1):
        p, q = (x[i] * a, y[i] * b) if i < x.size else (x_lift, y_lift)
        if p != q:
            distance = math.hypot(distance, p - q)
            apart |= abs(p - q) > 2.0**-48 * abs(p)
    return distance if apart else 0.0


@jit
def _near_value(
    mark: float,
    x: np.ndarray,
    x_inverse: float,
    x_lift: float,
    y: np.ndarray,
    y_inverse: float,
    y_lift: float,
    table: np.ndarray,
    profile: tuple,
) -> float:
    opposite = mark == _OPPOSITE
    if opposite:
        y_inverse, y_lift = -y_inverse, -y_lift
    u = (_squared_distance(x, x_inverse, y, y_inverse) + (x_lift - y_lift) ** 2) / 2
    if u >= 2.0**-OCTAVES:
        return _look_up(table, u, opposite)
    t = 2 / math.pi * math.asin(_tiny_distance(x, x_inverse, y, y_inverse, x_lift, y_lift) / 2)
    return profile_at(1 - t if opposite else t, profile[0], profile[1], profile[2])


@jit
def fill_marked(
    tile: np.ndarray, left: tuple, right: tuple, table: np.ndarray, profile: tuple
) -> None:
    """Take the angle of each marked pair from ‖x̂ ∓ ŷ‖. Each side is (rows, inverse, lift)."""
    X, x_inverse, x_lift = left
    Y, y_inverse, y_lift = right
    for i in range(tile.shape[0]):
        for j in range(tile.shape[1]):
            if tile[i, j] <= _PARALLEL:
                tile[i, j] = _near_value(
                    tile[i, j], X[i], x_inverse[i], x_lift[i], Y[j], y_inverse[j], y_lift[j],
                    table, profile,
                )  # fmt: skip


@jit
def fill_marked_sparse(
    tile: np.ndarray, left: tuple, right: tuple, table: np.ndarray, profile: tuple
) -> None:
    """`fill_marked` for sorted CSR rows. Each side is (data, indices, indptr, inverse, lift)."""
    x_data, x_column, x_start, x_inverse, x_lift = left
    y_data, y_column, y_start, y_inverse, y_lift = right
    x = np.empty(x_data.size + y_data.size)
    y = np.empty(x.size)
    for i in range(tile.shape[0]):
        for j in range(tile.shape[1]):
            if tile[i, j] > _PARALLEL:
                continue
            p, q = x_start[i], y_start[j]
            n = 0
            while p < x_start[i + 1] or q < y_start[j + 1]:
                x_left, y_left = p < x_start[i + 1], q < y_start[j + 1]
                from_x = x_left and (not y_left or x_column[p] <= y_column[q])
                from_y = y_left and (not x_left or y_column[q] <= x_column[p])
                x[n] = x_data[p] if from_x else 0.0
                y[n] = y_data[q] if from_y else 0.0
                p += from_x
                q += from_y
                n += 1
            tile[i, j] = _near_value(
                tile[i, j], x[:n], x_inverse[i], x_lift[i], y[:n], y_inverse[j], y_lift[j],
                table, profile,
            )  # fmt: skip


@jit_fused
def _look_up_with_slope(table: np.ndarray, u: float, obtuse: bool) -> tuple[float, float]:
    """The value, and its derivative in u."""
    at, x = _locate(u, obtuse)
    value, slope = table[at + np.uint64(DEGREE)], 0.0
    for n in range(DEGREE - 1, -1, -1):
        slope = slope * x + value
        value = value * x + table[at + np.uint64(n)]
    return value, slope


@jit_fused
def table_slopes(
    cosines: np.ndarray,
    W: np.ndarray,
    x_scale: np.ndarray,
    y_scale: np.ndarray,
    table: np.ndarray,
    power: float,
    near: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Slopes of Σ W[i, j] x_scale[i] y_scale[j] g(cos θ), where scales grow as lengths to a power.

    They are in each cosine; and with the dot products held fixed, in each row's log length on either
    side. Where 1 − |cos θ| < near, g counts as flat. The last columns of W are the ones used.
    """
    slopes = np.empty(cosines.shape)
    by_row, by_column = np.empty(cosines.shape[0]), np.zeros(cosines.shape[1])
    for i in range(cosines.shape[0]):
        total, scale, weights = 0.0, x_scale[i], W[i, W.shape[1] - by_column.size :]
        for j in range(by_column.size):
            cosine = cosines[i, j]
            u = 1 - abs(cosine)
            value, slope = _look_up_with_slope(table, max(u, 2.0**-OCTAVES), cosine < 0)
            weight = weights[j] * scale * y_scale[j]
            slope = 0.0 if u < near else weight * slope * math.copysign(1.0, -(cosine + 0.0))
            by_length = power * weight * value - slope * cosine
            slopes[i, j] = slope
            total += by_length
            by_column[j] += by_length
        by_row[i] = total
    return slopes, by_row, by_column

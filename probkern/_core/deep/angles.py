"""From dot products to values of a kernel that depends on the angle alone.

Row i stands for the unit vector (x_i · inverse[i], lift[i]), where `lift` is the bias coordinate.
"""

import math

import numpy as np

from ..jit import jit, jit_fused, jit_sum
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


@jit_fused
def _look_up(table: np.ndarray, u: float, obtuse: bool) -> float:
    piece = np.float64(u).view(np.uint64) >> _SHIFT
    x = u - np.uint64(piece << _SHIFT).view(np.float64)
    at = (piece - _FIRST + np.uint64(obtuse) * _OBTUSE) * np.uint64(DEGREE + 1)
    value = table[at + np.uint64(DEGREE)]
    for n in range(DEGREE - 1, -1, -1):
        value = value * x + table[at + np.uint64(n)]
    return value


@jit_fused
def apply_table(
    tile: np.ndarray,
    x_inverse: np.ndarray,
    x_lift: np.ndarray,
    y_inverse: np.ndarray,
    y_lift: np.ndarray,
    table: np.ndarray,
    near: float,
) -> int:
    """Replace dot products by kernel values, in place, and count those left over.

    Where 1 − |cos θ| < near the cosine has lost its digits: these are marked as almost parallel, or
    almost opposite.
    """
    marked = 0
    cosines = np.empty(tile.shape[1])
    for i in range(tile.shape[0]):
        row = tile[i]
        inverse, lift = x_inverse[i], x_lift[i]
        for j in range(row.size):
            cosines[j] = row[j] * inverse * y_inverse[j] + lift * y_lift[j]
        for j in range(row.size):
            u = 1 - abs(cosines[j])
            if u >= near:
                row[j] = _look_up(table, u, cosines[j] < 0)
            else:
                row[j] = _OPPOSITE if cosines[j] < 0 else _PARALLEL
                marked += 1
    return marked


@jit_fused
def fill_from_offsets(
    tile: np.ndarray,
    products: np.ndarray,
    x_squares: np.ndarray,
    y_squares: np.ndarray,
    table: np.ndarray,
) -> int:
    """Fill marked pairs from x̂ − r and ŷ − r, for some r near them; count those still marked.

    The offsets' own dot products and squared lengths lose far fewer digits than the cosine.
    """
    marked = 0
    for i in range(tile.shape[0]):
        for j in range(tile.shape[1]):
            if tile[i, j] <= _PARALLEL:
                opposite = tile[i, j] == _OPPOSITE
                squares = x_squares[i] + y_squares[j]
                u = squares / 2 - products[i, j]
                u = 2 - u if opposite else u
                if u >= max(1e-5 * squares, 2.0**-OCTAVES):
                    tile[i, j] = _look_up(table, u, opposite)
                else:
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
    piece = np.float64(u).view(np.uint64) >> _SHIFT
    x = u - np.uint64(piece << _SHIFT).view(np.float64)
    at = (piece - _FIRST + np.uint64(obtuse) * _OBTUSE) * np.uint64(DEGREE + 1)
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

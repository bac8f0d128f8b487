"""The Mondrian kernel, its random grids, and the sums over pairs that gradients of distances need."""

import math

import numpy as np

from .jit import jit, jit_fused, jit_sum
from .random import GOLDEN, mix

_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in a float's last bits
_LOG_2_HEAD, _LOG_2_TAIL = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_TAYLOR = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
_FARTHEST = 700.0  # exp(−700) is about the least float that keeps all its digits


@jit_fused
def _exp_of_minus(distances: np.ndarray) -> None:
    """In place, to rounding. Unlike the C library's exp, this loop is vectorised."""
    for j in range(distances.size):
        distance = distances[j]
        x = -min(distance, _FARTHEST)
        rounded = x * (1 / math.log(2)) + _ROUNDER
        octaves = rounded - _ROUNDER
        rest = x - octaves * _LOG_2_HEAD - octaves * _LOG_2_TAIL
        value = 0.0
        for coefficient in _TAYLOR:
            value = value * rest + coefficient
        exponent = np.float64(rounded).view(np.uint64) + np.uint64(1023)
        power = np.uint64(exponent << np.uint64(52)).view(np.float64)
        distances[j] = value * power if distance < _FARTHEST else 0.0


@jit_fused
def mondrian_tile(rows: np.ndarray, columns: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """exp(−Σ_d rates[d] |rows[i, d] − columns[d, j]|)."""
    tile = np.zeros((rows.shape[0], columns.shape[1]))
    in_fours = rates.size - rates.size % 4
    for i in range(rows.shape[0]):
        out, x = tile[i], rows[i]
        # Four columns at a time save three in four of the loads and stores of `out`.
        for d in range(0, in_fours, 4):
            r0, r1, r2, r3 = rates[d], rates[d + 1], rates[d + 2], rates[d + 3]
            x0, x1, x2, x3 = x[d], x[d + 1], x[d + 2], x[d + 3]
            y0, y1, y2, y3 = columns[d], columns[d + 1], columns[d + 2], columns[d + 3]
            for j in range(out.size):
                total = out[j] + r0 * abs(x0 - y0[j]) + r1 * abs(x1 - y1[j])
                out[j] = total + r2 * abs(x2 - y2[j]) + r3 * abs(x3 - y3[j])
        for d in range(in_fours, rates.size):
            r0, x0, y0 = rates[d], x[d], columns[d]
            for j in range(out.size):
                out[j] += r0 * abs(x0 - y0[j])
        _exp_of_minus(out)
    return tile


@jit_sum
def weighted_gaps(
    W: np.ndarray, factors: np.ndarray, columns: np.ndarray, first: int, last: int, squared: bool
) -> np.ndarray:
    """For each d, Σ W[i, j] factors[i, j] |columns[d, i] − columns[d, j]|, or with that gap squared.

    The sum is over j < i, for i from `first` up to `last`.
    """
    sums = np.zeros(columns.shape[0])
    weights = np.empty(last)
    for i in range(first, last):
        for j in range(i):
            weights[j] = W[i, j] * factors[i, j]
        for d in range(sums.size):
            column = columns[d]
            x, total = column[i], 0.0
            if squared:
                for j in range(i):
                    total += weights[j] * (x - column[j]) ** 2
            else:
                for j in range(i):
                    total += weights[j] * abs(x - column[j])
            sums[d] += total
    return sums


@jit
def cell_uniforms(
    rows: np.ndarray, densities: np.ndarray, offsets: np.ndarray, keys: np.ndarray
) -> np.ndarray:
    """For each row and grid, a uniform number that depends on the row's cell alone.

    Grid g cuts column d wherever x · densities[g, d] + offsets[g, d] is whole. Its cells are
    countless, so their numbers are not stored, but hashed from the cell and keys[g].
    """
    out = np.empty((rows.shape[0], keys.size))
    for i in range(rows.shape[0]):
        for g in range(keys.size):
            bits = keys[g]
            for d in range(rows.shape[1]):
                cell = np.floor(rows[i, d] * densities[g, d] + offsets[g, d])
                bits = mix((bits + GOLDEN) ^ np.float64(cell).view(np.uint64))
            out[i, g] = (np.float64(mix(bits) >> np.uint64(12)) + 0.5) * 2.0**-52
    return out

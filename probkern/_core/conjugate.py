"""The terms of log p(x, x′) − log p(x) − log p(x′) that are not matrix products."""

import math

import numpy as np

from .jit import jit, jit_sum

_TABLE = 128


@jit
def add_coincidences(
    first: int,
    end: int,
    left: tuple,
    right: tuple,
    a: np.ndarray,
    sign: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add sign · log[Γ(a + x + y) Γ(a) / Γ(a + x) Γ(a + y)] for columns first … end − 1 of counts.

    That is 0 where either count is, so each side is the (data, indices, indptr) of a CSC matrix.
    """
    (x, rows, x_starts), (y, columns, y_starts) = left, right
    table = np.empty(_TABLE)
    for c in range(first, end):
        right_terms = np.empty(y_starts[c + 1] - y_starts[c])
        for j in range(right_terms.size):
            right_terms[j] = math.lgamma(a[c] + y[y_starts[c] + j]) - math.lgamma(a[c])
        table[:] = np.nan  # filled as small sums turn up
        for i in range(x_starts[c], x_starts[c + 1]):
            left_term = math.lgamma(a[c] + x[i])
            for j in range(right_terms.size):
                total = x[i] + y[y_starts[c] + j]
                joint = table[int(total)] if total < _TABLE else np.nan
                if math.isnan(joint):
                    joint = math.lgamma(a[c] + total)
                    if total < _TABLE:
                        table[int(total)] = joint
                out[rows[i], columns[y_starts[c] + j]] += sign[c] * (
                    joint - left_term - right_terms[j]
                )


@jit_sum
def subtract_distances(left: tuple, right: tuple, out: np.ndarray) -> None:
    """Subtract Σ (x − y)² over the columns that both rows have. Each side is (values, seen)."""
    (x, x_seen), (y, y_seen) = left, right
    for i in range(x.shape[0]):
        for j in range(y.shape[0]):
            total = 0.0
            for c in range(x.shape[1]):
                total += ((x[i, c] - y[j, c]) * x_seen[i, c] * y_seen[j, c]) ** 2
            out[i, j] -= total

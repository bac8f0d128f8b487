"""A tally of the rows that equal each centre, and of their targets.

It is a matrix with a line for each centre, and a last one for all other rows. Its columns are the
count, each target's total, and each target's sum of squares. Tallies on the same centres add up.
"""

import numpy as np

from ..._run.types import Matrix
from ..duplicates import entered_again, row_keys


def lines_of(targets: np.ndarray) -> np.ndarray:
    """A line for each row on its own."""
    return np.column_stack([np.ones(len(targets)), targets, targets**2])


def gathered(lines: np.ndarray, rows: Matrix, centres: Matrix) -> np.ndarray:
    """The tally of these rows' lines."""
    known = row_keys(centres)
    keys = row_keys(rows)
    order = np.argsort(known)
    places = order[np.minimum(np.searchsorted(known, keys, sorter=order), known.size - 1)]
    places[known[places] != keys] = known.size
    tally = np.zeros((known.size + 1, lines.shape[1]))
    np.add.at(tally, places, lines)
    return tally


def is_complete(tally: np.ndarray | None) -> bool:
    """Whether every row equals a centre, so that the tally tells all about the rows."""
    return tally is not None and not tally[-1, 0]


def statistics(tally: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each centre, its count, its targets' means, and their sums of squares about those."""
    counts = tally[:-1, 0]
    totals, squares = np.split(tally[:-1, 1:], 2, axis=1)
    means = totals / np.maximum(counts, 1)[:, None]
    return counts, means, squares - totals * means


def times_entered(tally: np.ndarray) -> np.ndarray:
    """For each centre, the number of rows that repeat one observation of it; at least 1."""
    counts, means, scatter = statistics(tally)
    agree = (scatter <= 1e-10 * counts[:, None] * means**2).all(axis=1)
    return np.where(entered_again(counts, agree), counts, 1)

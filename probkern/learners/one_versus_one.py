"""Many classes as pairs of them, each with a classifier of its own."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np


class Pair(NamedTuple):
    """Two classes, by their indices, and the training rows that belong to either."""

    first: int
    second: int
    rows: np.ndarray
    signs: np.ndarray  # of those rows: −1 for the first class, and +1 for the second


def pairs_of(codes: np.ndarray, n_classes: int) -> Iterator[Pair]:
    """The pairs (0, 1), (0, 2), … (1, 2), …, from each row's class."""
    for first, second in combinations(range(n_classes), 2):
        rows = np.flatnonzero((codes == first) | (codes == second))
        yield Pair(first, second, rows, np.where(codes[rows] == second, 1.0, -1.0))


def by_pair(n_rows: int, pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """A column of coefficients for each pair of classes, from its rows and their own; or one vector."""
    gamma = np.zeros((n_rows, len(pairs)))
    for column, (rows, coefficients) in zip(gamma.T, pairs, strict=True):
        column[rows] = coefficients
    return gamma[:, 0] if len(pairs) == 1 else gamma

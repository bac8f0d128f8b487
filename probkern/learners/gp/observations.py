"""Training rows with their duplicates merged, in an order that does not depend on the given one."""

from typing import NamedTuple

import numpy as np

from ..._run.types import Matrix
from ..diagnosis import FEWEST_ROWS
from ..duplicates import entered_again, row_keys

# Times the median weight. A heavier row is being pinned, and as repeats it would set the units of y.
_MOST_REPEATS = 100


class Observations(NamedTuple):
    X: Matrix
    y: np.ndarray
    repeats: np.ndarray  # how often each was entered
    weights: np.ndarray  # of one entry, by which its noise variance is divided

    @property
    def size(self) -> int:
        return self.y.size

    @property
    def influences(self) -> np.ndarray:
        """Each one's weight in a mean. A few huge weights must not set the units for all rows."""
        if self.weights.min() == self.weights.max():
            return self.repeats * self.weights
        return self.repeats * np.minimum(self.weights, 10 * np.quantile(self.weights, 0.9))

    def take(self, rows: np.ndarray) -> "Observations":
        return Observations(self.X[rows], self.y[rows], self.repeats[rows], self.weights[rows])

    def without_copies(self) -> "Observations":
        """Rows that were entered twice count once, if enough remain to search on.

        They agree exactly, and so would drive a fitted noise to 0.
        """
        repeats = np.where(self.are_copies(), 1.0, self.repeats)
        return self._replace(repeats=repeats) if repeats.sum() >= FEWEST_ROWS else self

    def are_copies(self) -> np.ndarray:
        """Whether each one's repeats are copies, and not fresh measurements."""
        _, first, group = np.unique(row_keys(self.X), return_index=True, return_inverse=True)
        agree = np.bincount(group, self.y != self.y[first][group]) == 0
        return entered_again(np.bincount(group, self.repeats), agree)[group]


class Entries(NamedTuple):
    """For each of the user's rows, what leaving it out needs to know."""

    places: np.ndarray  # among the observations, or past their end among the `unused` rows
    weights: np.ndarray  # with 1 in place of 0
    others: np.ndarray  # the share of its observation that stays when the row is left out
    unused: Matrix  # the rows of weight 0


class Sample(NamedTuple):
    observed: Observations
    entries: Entries
    typical: np.ndarray  # whether each observation is no outlier in X


def merge(
    X: Matrix,
    y: np.ndarray,
    weights: np.ndarray,
    typical: np.ndarray,
    *,
    weights_are_repeats: bool = True,
    finds_copies: bool = True,
    keeps_apart: bool = False,
) -> Sample:
    """Equal rows as one, sorted by a hash. So any stretch of them is a random sample.

    `keeps_apart` leaves equal rows as they are, for a kernel that gives each a noise of its own.
    """
    used = np.flatnonzero(weights)
    ones = np.ones(y.size)
    repeats, precisions = (weights, ones) if weights_are_repeats else (ones, weights)
    keys = row_keys(np.c_[_as_floats(row_keys(X)), y, precisions])[used]
    if keeps_apart:
        keys = np.arange(used.size, dtype=np.uint64)
    _, first, group = np.unique(_scrambled(keys), return_index=True, return_inverse=True)
    rows, totals = used[first], np.bincount(group, repeats[used])
    observed = Observations(X[rows], y[rows], totals, precisions[rows])

    places = observed.size + np.cumsum(weights == 0) - 1
    places[used] = group
    others = np.zeros(y.size)
    others[used] = 1 - repeats[used] / totals[group]
    if finds_copies:
        others[used[observed.are_copies()[group]]] = 0
    unused = X[np.flatnonzero(weights == 0)]
    entries = Entries(places, np.where(weights > 0, weights, 1), others, unused)
    return Sample(observed, entries, typical[rows])


def may_be_repeats(weights: np.ndarray) -> bool:
    """Whether the weights could say how often each row occurs, as scikit-learn takes them to."""
    weights = weights[weights > 0]
    is_moderate = weights.max() <= _MOST_REPEATS * np.median(weights)
    return bool(weights.min() == 1 and is_moderate and not (weights % 1).any())


def _as_floats(keys: np.ndarray) -> np.ndarray:
    return np.c_[keys >> np.uint64(32), keys & np.uint64(2**32 - 1)].astype(float)


def _scrambled(keys: np.ndarray) -> np.ndarray:
    """A row's key is linear in its bits, so rows on a grid would be sorted in a pattern."""
    keys = (keys ^ keys >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return keys ^ keys >> np.uint64(29)

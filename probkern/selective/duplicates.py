"""Labelled items that repeat: by nature, as in a small categorical table, or by accident.

Accidental copies are no new evidence, and must count once. Natural duplicates are independent draws,
and each counts. Equal items have equal keys.
"""

import math
from typing import NamedTuple

import numpy as np


class LabelCounts(NamedTuple):
    """How often the items with each key were given each label."""

    keys: np.ndarray  # sorted
    counts: np.ndarray  # of shape (keys, classes)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's place, or −1."""
        places = np.minimum(np.searchsorted(self.keys, keys), self.keys.size - 1)
        return np.where(self.keys[places] == keys, places, -1)

    def of(self, places: np.ndarray) -> np.ndarray:
        """The counts at places that `find` gave, and zeros for a key that was not found."""
        return np.where(places[:, None] >= 0, self.counts[places], 0)


def count_labels(keys: np.ndarray, labels: np.ndarray, n_classes: int) -> LabelCounts:
    distinct, where = np.unique(keys, return_inverse=True)
    counts = np.zeros((distinct.size, n_classes), np.int32)
    np.add.at(counts, (where, labels), 1)
    return LabelCounts(distinct, counts)


def independent_items(keys: np.ndarray, labels: np.ndarray, other_keys: np.ndarray) -> np.ndarray:
    """The labelled items that are left once accidental copies are dropped.

    `other_keys` are those of the unlabelled items.
    """
    if not keys.size:
        return np.empty(0, np.int64)
    table = count_labels(keys, labels, labels.max() + 1)
    places = table.find(keys)
    factor = _copy_factor(table, places, other_keys)
    groups = places * table.counts.shape[1] + labels
    order = np.argsort(groups, kind="stable")
    rank_in_group = np.arange(keys.size) - np.searchsorted(groups[order], groups[order])
    quota = np.maximum(np.round(table.counts.ravel()[groups[order]] / factor), 1)
    return np.sort(order[rank_in_group < quota])


def _copy_factor(table: LabelCounts, places: np.ndarray, other_keys: np.ndarray) -> float:
    """How many times each independent item seems to stand; infinite if no duplicate is natural.

    In a random sample, a labelled item has as many labelled duplicates as any other item. More than
    that is accident, and so is a common factor in the sizes of many groups.
    """
    sizes = table.counts[table.counts > 0]
    totals = table.counts.sum(axis=1)
    factor = float(np.gcd.reduce(sizes))
    if sizes.size < 20 and np.unique(sizes).size * math.log(factor) < math.log(100):
        factor = 1.0  # a designed table has a few groups of equal size
    if other_keys.size < 20:
        # With no other items to compare: chance makes pairs wherever it leaves many items single.
        lacks_pairs = np.mean(totals == 2) < np.mean(totals > 2) / 4
        return math.inf if lacks_pairs and np.mean(totals == 1) > 0.3 else factor
    own = totals[places] - 1
    other = np.r_[totals, 0][table.find(other_keys)]
    excess = own.mean() - other.mean()
    error = math.sqrt((other.var() + other.mean()) * (2 / own.size + 1 / other.size))
    if excess <= 3 * error or excess * own.size <= 4:
        return factor
    if (other > 0).mean() < 0.2:  # then few duplicates are natural, however uneven the rest
        return math.inf
    return max(factor, 1 + excess)


def agreement(counts: np.ndarray) -> np.ndarray:
    """The score of the commonest label, by Laplace's rule: it grows with the number of duplicates."""
    return (counts.max(axis=1) + 1) / (counts.sum(axis=1) + 2)


def leave_one_out(
    table: LabelCounts, keys: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The items that have a duplicate, with the label and the score that their duplicates give them."""
    counts = table.counts[table.find(keys)]
    counts[np.arange(keys.size), labels] -= 1
    repeated = np.flatnonzero(counts.any(axis=1))
    return repeated, counts[repeated].argmax(axis=1), agreement(counts[repeated])

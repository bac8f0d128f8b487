"""Labelled rows that repeat: by nature in a small categorical table, or by accident.

Accidental copies are no new evidence, and must count once. Natural ones are independent draws, and
decide the rows that match them.
"""

import math
from typing import NamedTuple

import numpy as np


class Copies(NamedTuple):
    """How the labelled rows with each fingerprint were labelled."""

    keys: np.ndarray  # sorted
    counts: np.ndarray  # of shape (keys, classes)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's place, or −1."""
        places = np.minimum(np.searchsorted(self.keys, keys), self.keys.size - 1)
        return np.where(self.keys[places] == keys, places, -1)


def count_copies(keys: np.ndarray, labels: np.ndarray, n_classes: int) -> Copies:
    distinct, where = np.unique(keys, return_inverse=True)
    counts = np.zeros((distinct.size, n_classes), np.int32)
    np.add.at(counts, (where, labels), 1)
    return Copies(distinct, counts)


def independent_rows(keys: np.ndarray, labels: np.ndarray, other_keys: np.ndarray) -> np.ndarray:
    """The labelled rows that are left once accidental copies are dropped.

    In a random sample, a labelled row has as many labelled twins as any other row. More than that
    is accident, and so is a common factor in the sizes of many groups.
    """
    if not keys.size:
        return np.empty(0, np.int64)
    copies = count_copies(keys, labels, labels.max() + 1)
    sizes, totals = copies.counts[copies.counts > 0], np.r_[copies.counts.sum(axis=1), 0]
    factor = float(np.gcd.reduce(sizes))
    if sizes.size < 20 and np.unique(sizes).size * math.log(factor) < math.log(100):
        factor = 1.0  # a designed table has a few groups of equal size
    place = copies.find(keys)
    if other_keys.size >= 20:
        own, other = totals[place] - 1, totals[copies.find(other_keys)]
        excess = own.mean() - other.mean()
        error = math.sqrt((other.var() + other.mean()) * (2 / keys.size + 1 / other.size))
        if excess > 3 * error and excess * keys.size > 4:
            rare = (other > 0).mean() < 0.2  # then few copies are natural, however uneven the rest
            factor = math.inf if rare else max(factor, 1 + excess)
    elif (totals[place] == 1).any() and np.mean(totals[:-1] == 2) < np.mean(totals[:-1] > 2) / 4:
        # With no other rows to compare: chance makes pairs wherever it leaves many rows single.
        factor = math.inf if np.mean(totals[:-1] == 1) > 0.3 else factor
    groups = place * copies.counts.shape[1] + labels
    order = np.argsort(groups, kind="stable")
    rank = np.arange(keys.size) - np.searchsorted(groups[order], groups[order])
    quota = np.maximum(np.round(copies.counts.ravel()[groups[order]] / factor), 1)
    return np.sort(order[rank < quota])


def agreement(counts: np.ndarray) -> np.ndarray:
    """The score of the commonest label, by Laplace's rule: it grows with the number of copies."""
    return (counts.max(axis=1) + 1) / (counts.sum(axis=1) + 2)


def left_out(copies: Copies, keys: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rows that have a copy, with the label and the score that their copies give them."""
    counts = copies.counts[copies.find(keys)]
    counts[np.arange(keys.size), labels] -= 1
    rows = np.flatnonzero(counts.any(axis=1))
    return rows, counts[rows].argmax(axis=1), agreement(counts[rows])

"""Test whether the labelled rows can be told from the others, column by column."""

from collections.abc import Hashable

import numpy as np
from scipy import special

from .columns import Column
from .encoding import n_bins

LEVEL = 0.01  # the chance of a false alarm, over all columns


def histograms(binned: np.ndarray, columns: list[Column]) -> list[np.ndarray]:
    return [np.bincount(binned[:, j], minlength=n_bins(c)) for j, c in enumerate(columns)]


def differing(
    labelled: list[np.ndarray], others: list[np.ndarray], columns: list[Column]
) -> list[Hashable]:
    """The columns that differ by more than chance, the plainest first."""
    chances = [
        _numbers(a, b) if column.kind == "number" else chi_squared(a, b)
        for a, b, column in zip(labelled, others, columns, strict=True)
    ]
    order = np.argsort(chances, kind="stable")
    return [columns[j].name for j in order if chances[j] < LEVEL / len(columns)]


def chi_squared(a: np.ndarray, b: np.ndarray) -> float:
    """Pearson's p-value for two histograms, with the bins that are too thin for it pooled."""
    table = np.array([a, b], float)
    if not table.sum(axis=1).all():
        return 1.0
    least = (
        5 * table.sum() / table.sum(axis=1).min()
    )  # an expected count of 5 in the smaller sample
    thin = table.sum(axis=0) < least
    table = np.c_[table[:, ~thin], table[:, thin].sum(axis=1)]
    table = table[:, table.sum(axis=0) >= least]
    if table.shape[1] < 2:
        return 1.0
    if not table.sum(axis=1).all():
        return 0.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(special.chdtrc(table.shape[1] - 1, ((table - expected) ** 2 / expected).sum()))


def _numbers(a: np.ndarray, b: np.ndarray) -> float:
    """Kolmogorov and Smirnov's p-value, at the bins' edges. A missing value counts as the largest."""
    n, m = int(a.sum()), int(b.sum())
    if not n * m:
        return 1.0
    gap = abs(np.cumsum(a) / n - np.cumsum(b) / m).max()
    return float(special.kolmogorov(gap * np.sqrt(n * m / (n + m))))

"""Tests for distribution shift: whether the labelled items can be told from the others.

Each takes sums over both sides, which add up over batches, and gives a p-value.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

FALSE_ALARMS = 0.01  # their chance, over all the tests on one data set


@dataclass(frozen=True)
class Shift:
    """The base of the warnings of a shift. Each withdraws the guarantee."""


def significant(p_values: ArrayLike, n_tests: int) -> np.ndarray:
    """The tests that show a shift after Bonferroni's correction, the plainest first."""
    p_values = np.asarray(p_values, float)
    order = np.argsort(p_values, kind="stable")
    return order[p_values[order] * n_tests < FALSE_ALARMS]


def chi_squared(a: np.ndarray, b: np.ndarray) -> float:
    """Pearson's test on two histograms, with the bins that are too thin for it pooled."""
    table = np.array([a, b], float)
    if not table.sum(axis=1).all():
        return 1.0
    # A bin needs an expected count of 5 in the smaller sample.
    least = 5 * table.sum() / table.sum(axis=1).min()
    thin = table.sum(axis=0) < least
    table = np.c_[table[:, ~thin], table[:, thin].sum(axis=1)]
    table = table[:, table.sum(axis=0) >= least]
    if table.shape[1] < 2:
        return 1.0
    if not table.sum(axis=1).all():
        return 0.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(special.chdtrc(table.shape[1] - 1, ((table - expected) ** 2 / expected).sum()))


def kolmogorov_smirnov(a: np.ndarray, b: np.ndarray, design_effect: float = 1) -> float:
    """The test on two histograms of ordered bins, at the bins' edges.

    `design_effect` is the factor by which dependence between the items may raise the variance.
    """
    n, m = int(a.sum()), int(b.sum())
    if n == 0 or m == 0:
        return 1.0
    gap = abs(np.cumsum(a) / n - np.cumsum(b) / m).max()
    return float(special.kolmogorov(gap * np.sqrt(n * m / (n + m) / design_effect)))


def fisher_on_each(a: np.ndarray, b: np.ndarray) -> float:
    """The least of Fisher's exact p-values over some traits, times their number.

    Each side counts the items that have each trait, and last all its items.
    """
    if a.size == 1 or a[-1] == 0 or b[-1] == 0:
        return 1.0
    law = stats.hypergeom(int(a[-1] + b[-1]), (a + b)[:-1].astype(np.int64), int(a[-1]))
    return float(2 * (a.size - 1) * np.minimum(law.cdf(a[:-1]), law.sf(a[:-1] - 1)).min())


def cluster_sums(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Σx, Σx², Σxn, Σn and Σn² over clusters of n items, for each column of counts x."""
    sums = counts.sum(axis=0), (counts * counts).sum(axis=0), sizes @ counts
    return np.array(np.broadcast_arrays(*sums, sizes.sum(), sizes @ sizes))


def clustered_z_scores(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each column of two `cluster_sums`, how many standard errors apart the shares are.

    Items of one cluster, such as the words of a sentence, need not be independent.
    """
    x, xx, xn, n, nn = a + b
    share = x / n
    # Under the null hypothesis both sides have the variance of the pool; a count's is its floor.
    variance = np.maximum((xx - 2 * share * xn + share**2 * nn) / n, share * (1 - share))
    return abs(a[0] / a[3] - b[0] / b[3]) / np.sqrt(variance * (1 / a[3] + 1 / b[3]) + 1e-300)

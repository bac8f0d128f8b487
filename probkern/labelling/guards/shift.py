"""Test whether the labelled rows can be told from the others, column by column."""

import re
from collections.abc import Hashable

import numpy as np
from scipy import special, stats

from ...columns.column import Column
from ...columns.encoders import Encoded, n_bins
from ...columns.frames import Cells

LEVEL = 0.01  # the chance of a false alarm, over all columns


def histograms(rows: Encoded, binned: np.ndarray, columns: list[Column]) -> list[np.ndarray]:
    """The rows in each bin of each column. For free text: those with each word, and then all."""

    def words(j: int) -> np.ndarray:
        uses = np.bincount(rows.values[:, j].astype(np.int64), minlength=rows.bags[j].shape[0])
        return np.r_[uses @ rows.bags[j], len(binned)].astype(np.int64)

    return [
        words(j) if j in rows.bags else np.bincount(binned[:, j], minlength=n_bins(column))
        for j, column in enumerate(columns)
    ]


def strangely_empty(rows: Encoded, labelled: list[np.ndarray]) -> np.ndarray:
    """The rows with no value at all, if the labelled rows' histograms show that none of them is so."""
    empty = np.full(
        len(rows.values), any(not h[-1] for j, h in enumerate(labelled) if j not in rows.bags)
    )
    for j, values in enumerate(rows.values.T):
        bag = rows.bags.get(j)
        empty &= np.isnan(values) if bag is None else np.diff(bag.indptr)[values.astype(int)] == 0
    return empty


def differing(
    labelled: list[np.ndarray], others: list[np.ndarray], columns: list[Column]
) -> list[Hashable]:
    """The columns that differ by more than chance, the plainest first."""
    tests = {"number": _numbers, "category": chi_squared, "words": _words}
    chances = [tests[c.kind](a, b) for a, b, c in zip(labelled, others, columns, strict=True)]
    order = np.argsort(chances, kind="stable")
    return [columns[j].name for j in order if chances[j] < LEVEL / len(columns)]


def dates_differ(labelled: Cells, others: Cells, n_columns: int) -> bool:
    """Compare years, months and days each on their own, so that their order need not be known."""
    fields = [
        [*re.findall(r"\d+|[^\W\dT]+", text), "", "", ""][:3] for text in labelled.texts or ()
    ]
    for field in np.transpose([*fields, [""] * 3]):
        values, codes = np.unique(field, return_inverse=True)
        a, b = (np.bincount(codes[side.data], minlength=values.size) for side in (labelled, others))
        if chi_squared(a, b) < LEVEL / (3 * n_columns):
            return True
    return False


def _words(a: np.ndarray, b: np.ndarray) -> float:
    """The least of Fisher's exact p-values over the words, times their number."""
    if not a[-1] * b[-1]:
        return 1.0
    law = stats.hypergeom(int(a[-1] + b[-1]), (a + b)[:-1].astype(np.int64), int(a[-1]))
    return float(2 * (a.size - 1) * np.minimum(law.cdf(a[:-1]), law.sf(a[:-1] - 1)).min())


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

"""The slopes of Σ A_ij log p(x_i, x_j) in the parameters of conjugate priors, for a symmetric A.

log p is a sum over columns, and a column's term depends only on the pair's two values. So A is
first summed over the rows that have equal values there.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import digamma

from ...priors import Beta, Gamma, Normal
from .conjugate import Group


class _Pairs(NamedTuple):
    """Of the distinct values of one column."""

    values: np.ndarray  # with 0 for a missing one
    seen: np.ndarray
    weights: np.ndarray  # the sum of A, for each pair of values

    def total(self, terms: np.ndarray) -> float:
        return float(np.vdot(self.weights, terms))

    def rising(self, a: float, counts: np.ndarray) -> float:
        """The slope in a of log Γ(a + x + x′) / Γ(a), for these counts x."""
        return self.total(digamma(a + _both(counts)) - digamma(a))


def _both(values: np.ndarray) -> np.ndarray:
    return values[:, None] + values


def _pairs(columns: np.ndarray, A: np.ndarray) -> Iterator[_Pairs]:
    for column in columns.T:
        values, codes = np.unique(column, return_inverse=True)
        members = sparse.csr_array((np.ones(len(A)), (codes, np.arange(len(A)))))
        yield _Pairs(np.nan_to_num(values), 1.0 * ~np.isnan(values), members @ (members @ A).T)


def group_slopes(group: Group, X: np.ndarray, A: np.ndarray, noise: float) -> dict[str, np.ndarray]:
    """By parameter: in a Normal's mean as it is, and in the logarithm of any other."""
    prior, columns = group.prior, X[:, group.columns]
    if isinstance(prior, Normal):
        slopes = np.sum([_normal(prior, noise, pairs) for pairs in _pairs(columns, A)], axis=0)
        return dict(zip(("mean", "std", "noise"), slopes, strict=True))
    if isinstance(prior, Gamma):
        slopes = np.sum([_gamma(prior, pairs) for pairs in _pairs(columns, A)], axis=0)
        return dict(zip(("a", "rate"), slopes, strict=True))
    alpha = group.alpha
    if group.multinomial:
        concentrations = np.r_[alpha, alpha.sum()]
        each = zip(concentrations, _pairs(np.c_[columns, columns.sum(axis=1)], A), strict=True)
        *own, total = (pairs.rising(a, pairs.values) for a, pairs in each)
        slopes = np.array(own) - total
    else:
        slopes = np.sum([_categorical(alpha, pairs) for pairs in _pairs(columns, A)], axis=0)
    slopes *= alpha
    return {"a": slopes[1], "b": slopes[0]} if isinstance(prior, Beta) else {"alpha": slopes}


def _normal(prior: Normal, noise: float, pairs: _Pairs) -> list[float]:
    # The sum of a pair's values, and their difference, are independent.
    x = pairs.seen * (pairs.values - prior.mean)
    n, sums = _both(pairs.seen), _both(x)
    variance = noise**2 + n * prior.std**2
    excess = sums**2 / (np.maximum(n, 1) * variance) - (n > 0)
    difference = (n == 2) * ((x[:, None] - x) ** 2 / (2 * noise**2) - 1)
    return [
        pairs.total(sums / variance),
        pairs.total(excess * n * prior.std**2 / variance),
        pairs.total(excess * noise**2 / variance + difference),
    ]


def _gamma(prior: Gamma, pairs: _Pairs) -> list[float]:
    a, rate, n = prior.a, prior.rate, _both(pairs.seen)
    return [
        a * (pairs.rising(a, pairs.values) - pairs.total(np.log1p(n / rate))),
        pairs.total((a * n - rate * _both(pairs.values)) / (rate + n)),
    ]


def _categorical(alpha: np.ndarray, pairs: _Pairs) -> np.ndarray:
    codes = pairs.values.astype(int)
    a = alpha[codes]
    # A category counts 1/a for each row that has it, but 1/(a + 1) for the second of a pair.
    own = 2 * pairs.weights.sum(axis=1) / a - pairs.weights.diagonal() / (a * (a + 1))
    return np.bincount(codes, pairs.seen * own, alpha.size) - pairs.rising(alpha.sum(), pairs.seen)

"""The soft top K of each row, in a few passes over it while it is in the first-level cache.

The weights are min(1, e / T), where e = exp(β(u − shift)). T solves Σ min(e, T) = K T, which is
concave and piecewise linear, so Newton's method reaches it exactly from above. The shift is the
⌈K⌉-th largest score, the pivot, or one a little higher: then no exponential that matters is out of
range. All matrices are in C order.
"""

import math

import numpy as np

from ..jit import jit
from .lanes import (
    LANES,
    accumulate,
    exp,
    filled,
    greatest,
    larger,
    least,
    load,
    log,
    prefetch,
    smaller,
    store,
    tally,
    total,
    where,
)

_CAPPED = 60  # an exponent past which a weight is 1, however small the part of K that is left
_REACH = 3.0  # the most that β(shift − pivot) may be, since an exponent's rounding grows with it
_STRETCH = 8 * LANES  # terms that are summed in their own precision, and then in float64


@jit
def _largest(scores: np.ndarray, i: int) -> float:
    """Of row i. It is +inf if the row has a NaN."""
    top = filled(scores.dtype.type(-np.inf))
    for j in range(0, scores.shape[1], LANES):
        top = larger(top, smaller(load(scores, i, j, -np.inf), np.inf))
    return greatest(top)


@jit
def _count_from(scores: np.ndarray, i: int, bar: float) -> float:
    counts = filled(np.int32(0))
    for j in range(0, scores.shape[1], LANES):
        counts = tally(counts, load(scores, i, j, -np.inf) >= bar)
    return total(counts)


@jit
def _next_below(scores: np.ndarray, i: int, bar: float) -> float:
    found = filled(scores.dtype.type(-np.inf))
    for j in range(0, scores.shape[1], LANES):
        u = load(scores, i, j, -np.inf)
        found = larger(found, where(u < bar, u, -np.inf))
    return greatest(found)


@jit
def _next_from(scores: np.ndarray, i: int, bar: float) -> float:
    found = filled(scores.dtype.type(np.inf))
    for j in range(0, scores.shape[1], LANES):
        u = load(scores, i, j, -np.inf)
        found = smaller(found, where(u >= bar, u, np.inf))
    return least(found)


@jit
def _find_shift(scores: np.ndarray, i: int, k: float, high: float, reach: float) -> float:
    """A score at most `reach` above the pivot, by bisection from the largest score, `high`.

    With fewer than K live scores it is the least finite number, so that all of them get 1.
    """
    real = scores.dtype.type
    lowest = np.finfo(scores.dtype).min
    for _ in range(3 if reach > 0 else 0):  # most rows need only the first of these steps
        bar = real(max(high - reach, lowest))
        bar = high if high - bar > 2 * reach else bar  # rounding took it too far
        if _count_from(scores, i, bar) >= k:
            return high
        high = _next_below(scores, i, bar)
    if _count_from(scores, i, lowest) < k:
        return lowest
    low = _next_from(scores, i, lowest)
    while high - low > reach:  # the pivot is between these two scores
        bar = real(low / 2 + high / 2)
        bar = bar if low < bar < high else high
        count = _count_from(scores, i, bar)
        if count < k:
            high = _next_below(scores, i, bar)
        else:
            low = _next_from(scores, i, bar)
        if k - 1 <= count < k + 1:
            return high if count < k else low
    return high


@jit
def _exponentiate(
    scores: np.ndarray, i: int, shift: float, beta: float, terms: np.ndarray, out: np.ndarray
) -> tuple[float, float]:
    """Fill `terms` with row i's exponentials. Return their sum, and how many are not 0.

    Memory is idle meanwhile, so the rows that will be read and written next are fetched.
    """
    real, limits = scores.dtype.type, np.finfo(scores.dtype)
    rate = real(min(max(beta, limits.tiny * limits.eps), limits.max))
    floor = real(math.log(limits.tiny))  # smaller results would be slow subnormals
    sums, counts = filled(0.0), filled(np.int32(0))
    n = scores.shape[1]
    for first in range(0, n, _STRETCH):
        part = filled(real(0))
        for j in range(first, min(first + _STRETCH, n), LANES):
            prefetch(scores, i + 1, j)
            prefetch(out, i, j)
            gap = load(scores, i, j, -np.inf) - shift
            if beta < np.inf:
                exponent = gap * rate
                kept = exponent >= floor
                term = where(kept, exp(smaller(exponent, _CAPPED)), 0)
            else:
                kept = gap >= 0
                term = where(gap > 0, math.exp(_CAPPED), where(kept, filled(real(1)), 0))
            store(terms, 0, j, term)
            part, counts = part + term, tally(counts, kept)
        sums = accumulate(sums, part)
    return total(sums), total(counts)


@jit
def _split(terms: np.ndarray, bar: float) -> tuple[float, float]:
    """The sum of the terms up to the bar, and how many are above it."""
    sums, counts, n = filled(0.0), filled(np.int32(0)), terms.shape[1]
    for first in range(0, n, _STRETCH):
        part = filled(terms.dtype.type(0))
        for j in range(first, min(first + _STRETCH, n), LANES):
            term = load(terms, 0, j, 0)
            above = term > bar
            part, counts = part + where(above, 0, term), tally(counts, above)
        sums = accumulate(sums, part)
    return total(sums), total(counts)


@jit
def _solve(terms: np.ndarray, k: float, bar: float) -> tuple[float, float, float]:
    """The bar above which terms are capped, the sum of the others, and what is left of K for them.

    Capping any fewer than K terms overestimates T, so the first bar need only leave that few.
    """
    real = terms.dtype.type
    free, capped = _split(terms, bar)
    for step in range(terms.shape[1]):
        estimate = real(free / (k - capped))
        next_free, next_capped = _split(terms, estimate)
        rounding = next_capped >= k or (step > 0 and next_capped < capped)
        if next_capped == capped or rounding:
            break
        bar, free, capped = estimate, next_free, next_capped
    return bar, free, k - capped


@jit
def _sum_capped(scores: np.ndarray, i: int, terms: np.ndarray, bar: float) -> float:
    sums = filled(0.0)
    for j in range(0, scores.shape[1], LANES):
        sums = accumulate(sums, where(load(terms, 0, j, 0) > bar, load(scores, i, j, 0), 0))
    return total(sums)


@jit
def attend(scores: np.ndarray, k: np.ndarray, beta: float, value: bool, out: np.ndarray) -> bool:
    """Write each row's weights, or its value in one column, and return whether all rows are valid.

    A row gets NaN if it has NaN or +inf, or its K or β is not positive.
    `k` has one number, or one for each row.
    """
    real, n = scores.dtype.type, scores.shape[1]
    terms = np.empty((1, n + -n % LANES), scores.dtype)
    # Gradients take 1 to mean capped, so a weight that would only round to it is held just under.
    under_one = real(1 - np.finfo(scores.dtype).epsneg if beta < np.inf else 1)
    valid = True
    for i in range(scores.shape[0]):
        own_k, top = k[min(i, k.size - 1)], _largest(scores, i)
        is_sound = top < np.inf and own_k > 0 and beta > 0
        if not is_sound or top == -np.inf:
            valid &= is_sound
            for j in range(out.shape[1]):
                out[i, j] = 0 if is_sound else np.nan
            continue
        shift = top if own_k <= 1 else _find_shift(scores, i, own_k, top, _REACH / beta)
        free, live = _exponentiate(scores, i, shift, beta, terms, out)
        bar, rest = real(np.inf), own_k
        if live <= own_k:
            bar, free, rest = real(0), 1.0, 0.0
        elif shift < top or free < own_k:
            first_bar = real(1 if shift < top else free / own_k)
            bar, free, rest = _solve(terms, own_k, first_bar)
        if value:
            level = shift + (math.log(free) - math.log(rest)) / beta if rest else 0.0
            out[i, 0] = _sum_capped(scores, i, terms, bar) + rest * level
            continue
        factor = real(rest / free)
        for j in range(0, n, LANES):
            term = load(terms, 0, j, 0)
            store(out, i, j, where(term > bar, 1, smaller(term * factor, under_one)))
    return valid


@jit
def _sum_with_logs(factors: np.ndarray, weights: np.ndarray, i: int) -> float:
    sums, n = filled(0.0), weights.shape[1]
    for first in range(0, n, _STRETCH):
        part = filled(weights.dtype.type(0))
        for j in range(first, min(first + _STRETCH, n), LANES):
            part = part + load(factors, i, j, 0) * log(load(weights, i, j, 1))
        sums = accumulate(sums, part)
    return total(sums)


@jit
def pull_back(
    weights: np.ndarray,
    cotangent: np.ndarray,
    beta: float,
    in_scores: np.ndarray,
    in_k: np.ndarray,
    in_beta: np.ndarray,
) -> None:
    """Write each row's gradients in the scores, in K and, unless `in_beta` is empty, in β.

    Only weights z strictly between 0 and 1 move. With m = Σ z g / Σ z over those, the three are
    β z (g − m), m, and Σ z (g − m) log z / β.
    """
    real, n = weights.dtype.type, weights.shape[1]
    rate = real(min(beta, np.finfo(weights.dtype).max))
    for i in range(weights.shape[0]):
        masses = moments = filled(0.0)
        for first in range(0, n, _STRETCH):
            mass = moment = filled(real(0))
            for j in range(first, min(first + _STRETCH, n), LANES):
                prefetch(in_scores, i, j)
                z = load(weights, i, j, 0)
                z = where(z < 1, z, 0)
                mass, moment = mass + z, moment + where(z > 0, z * load(cotangent, i, j, 0), 0)
            masses, moments = accumulate(masses, mass), accumulate(moments, moment)
        rest = total(masses)
        in_k[i] = total(moments) / rest if rest > 0 else 0.0
        mean = real(in_k[i])
        for j in range(0, n, LANES):
            prefetch(weights, i + 1, j)
            prefetch(cotangent, i + 1, j)
            z = load(weights, i, j, 0)
            pulled = where((z > 0) & (z < 1), z * (load(cotangent, i, j, 0) - mean), 0)
            store(in_scores, i, j, pulled * rate)
        if in_beta.size:
            in_beta[i] = _sum_with_logs(in_scores, weights, i) / rate / rate

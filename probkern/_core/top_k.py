"""The soft top K of each row, in two halves around numpy's vectorised exponential.

Scores are shifted by the ⌈K⌉-th largest, the pivot. Only those above it can be capped at 1, so they
are set aside in order, and all other exponentials are at most 1.
"""

import math

import numpy as np

from .jit import jit, jit_sum

_LANES = 32
FEW = 16  # a longer `top` must come filled, since insertion costs its square
_CAPPED = 60  # an exponent past which a weight is 1, however small the part of K that is left


@jit
def _select(scores: np.ndarray, i: int, count: int, lanes: np.ndarray, top: np.ndarray) -> None:
    """Put row i's `count` largest scores in top[i], largest first."""
    n = scores.shape[1]
    bar = scores.dtype.type(-np.inf)  # no lower score is among the largest
    size = 0  # of what is in top[i] so far
    stride = _LANES if n >= 2 * _LANES else 1
    if stride > 1:  # the count-th largest of the lanes' maxima rules out most lanes
        for j in range(_LANES):
            lanes[j] = bar
        for first in range(0, n, _LANES):
            for j in range(min(_LANES, n - first)):
                u = scores[i, np.uint64(first + j)]
                lanes[j] = u if u > lanes[j] else lanes[j]
        for j in range(_LANES):
            rank = np.int32(0)
            for other in range(_LANES):
                rank = np.int32(rank + (lanes[other] >= lanes[j]))
            bar = max(bar, lanes[j]) if rank >= count else bar
    for lane in range(stride):
        if stride > 1 and lanes[lane] < bar:
            continue
        for j in range(lane, n, stride):
            u = scores[i, np.uint64(j)]
            if u < bar or (size == count and u == bar):
                continue
            at = min(size, count - 1)
            size = min(size + 1, count)
            while at and top[i, np.uint64(at - 1)] < u:
                top[i, np.uint64(at)] = top[i, np.uint64(at - 1)]
                at -= 1
            top[i, np.uint64(at)] = u
            if size == count:
                bar = top[i, np.uint64(count - 1)]


@jit
def shift(
    scores: np.ndarray, k: np.ndarray, beta: float, top: np.ndarray, out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Write the scores' exponents, and return each row's pivot and the exponents of those above it.

    A row whose live scores all get 1 has the pivot −inf. One with NaN or +inf has the pivot NaN.
    """
    n = scores.shape[1]
    real = scores.dtype.type
    pivots = np.empty(k.size, scores.dtype)
    above = np.zeros_like(top)
    lanes = np.empty(_LANES, scores.dtype)
    masked = real(-np.inf)
    most = real(_CAPPED)
    least = real(math.log(np.finfo(scores.dtype).tiny))  # smaller results would be slow subnormals
    rate = real(min(beta, np.finfo(scores.dtype).max))
    hard = beta == np.inf
    for i in range(k.size):
        live, valid = np.int32(0), np.int32(0)
        for j in range(n):
            live = np.int32(live + (scores[i, j] > masked))
            valid = np.int32(valid + (scores[i, j] < real(np.inf)))
        if valid < n or k[i] >= live:
            pivots[i] = masked if valid == n else np.nan
            for j in range(n):
                out[i, j] = 0 if scores[i, j] > masked else masked
            continue
        count = math.ceil(k[i])
        if top.shape[1] <= FEW:
            _select(scores, i, count, lanes, top)
        pivot = pivots[i] = top[i, count - 1]
        for j in range(n):
            exponent = min(rate * (scores[i, j] - pivot), most)
            kept = (exponent >= least) & ((scores[i, j] == pivot) | (not hard))
            out[i, j] = exponent if kept else masked
        for r in range(count):
            above[i, r] = most if hard else min(rate * (top[i, r] - pivot), most)
    return pivots, above


@jit_sum
def _total(rows: np.ndarray, scores: np.ndarray, i: int, pivot: float) -> float:
    """The sum of row i, over the scores up to the pivot."""
    total = 0.0
    zero = rows.dtype.type(0)
    for j in range(rows.shape[1]):
        own = rows[i, j]
        total += own if scores[i, j] <= pivot else zero
    return total


@jit
def _keep_free(scores: np.ndarray, i: int, least: float, out: np.ndarray) -> None:
    """Hold weights that only rounded to 1 just under it, since gradients take 1 to mean capped."""
    between = False
    for j in range(out.shape[1]):
        between |= 0 < out[i, j] < 1
    if not between:
        return
    under = 1 - np.finfo(out.dtype).epsneg
    for j in range(out.shape[1]):
        if out[i, j] == 1 and scores[i, j] < least:
            out[i, j] = under


@jit
def share(
    scores: np.ndarray,
    k: np.ndarray,
    beta: float,
    top: np.ndarray,
    pivots: np.ndarray,
    above: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    """Turn the exponentials in `out` into weights, and return each row's value."""
    values = np.zeros(k.size)
    real = out.dtype.type
    one = real(1)
    for i in range(k.size):
        pivot = pivots[i]
        if pivot == -np.inf:
            for j in range(out.shape[1]):
                values[i] += scores[i, j] if out[i, j] else 0
            continue
        total = _total(out, scores, i, pivot)
        capped = math.ceil(k[i]) - 1
        while capped and top[i, capped - 1] == pivot:
            capped -= 1
        # The r-th largest is free if (K − r) times its exponential is within the rest.
        while capped and (k[i] - capped) * above[i, capped - 1] <= total:
            total += above[i, capped - 1]
            capped -= 1
        rest = k[i] - capped
        least = top[i, capped - 1] if capped else real(np.inf)  # of the capped scores
        factor = real(rest / total)
        for j in range(out.shape[1]):
            free = min(out[i, j] * factor, one)
            out[i, j] = one if scores[i, j] >= least else free
        if beta < np.inf and above[i, capped] * factor > 0.999:
            _keep_free(scores, i, least, out)
        values[i] = rest * (pivot + (math.log(total) - math.log(rest)) / beta)
        for r in range(capped):
            values[i] += top[i, r]
    return values


@jit_sum
def pull_back(weights: np.ndarray, cotangent: np.ndarray, beta: float, out: np.ndarray) -> None:
    """β z_i (g_i − Σ z g / Σ z), over the weights strictly between 0 and 1."""
    real = weights.dtype.type
    for i in range(weights.shape[0]):
        mass = moment = 0.0
        for j in range(weights.shape[1]):
            z = weights[i, j]
            free = (z > 0) & (z < 1)
            mass += z if free else real(0)
            moment += z * cotangent[i, j] if free else real(0)
        mean = real(moment / mass if mass > 0 else 0)
        for j in range(weights.shape[1]):
            z = weights[i, j]
            free = (z > 0) & (z < 1)
            out[i, j] = real(beta) * (z * (cotangent[i, j] - mean)) if free else real(0)

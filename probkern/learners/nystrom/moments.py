"""Ridge regression on centres, from sums over the rows.

With k the kernel between a row and the m centres, the sums are those of z zᵀ for
z = (k − a fixed shift, 1, K(x, x), targets). Only their upper triangle is kept.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from ..._run.blocks import map_blocks, spans, thread_count
from ...priors import Normal
from ..lapack import cholesky, whitened

_JITTER = 1e-10  # on the centres' own Gram matrix, whose mean diagonal is 1
LOWEST_RIDGE = -26  # as powers of two
_HIGHEST_RIDGE = 12


class Solution(NamedTuple):
    weights: np.ndarray  # (centres, targets)
    intercepts: np.ndarray
    ridge: float
    noise: np.ndarray  # a deviation for each target


class Uncertainty(NamedTuple):
    """What the predictive deviation needs."""

    posterior: np.ndarray  # Cholesky factors
    prior: np.ndarray
    mean: np.ndarray  # of the shifted k
    unexplained: float  # the mean of K(x, x) − kᵀ K⁻¹ k over the training rows
    n_rows: float


def add_outer(sums: np.ndarray, Z: np.ndarray) -> None:
    """Add the upper triangle of Zᵀ Z, in enough tiles to keep the threads busy."""
    # Rounding in float32 is large enough to show, so its tiles do not depend on the threads.
    fewest = 4 if Z.dtype == np.float32 else 2 * math.isqrt(2 * thread_count())
    count = 1 if Z.shape[1] < 256 else max(fewest, Z.shape[1] // 1000)
    sides = spans(Z.shape[1], -(-Z.shape[1] // count))

    def add(tile: tuple[slice, slice]) -> None:
        product = Z[:, tile[0]].T @ Z[:, tile[1]]
        sums[tile] += np.triu(product) if tile[0] == tile[1] else product

    tiles = [(a, b) for a in sides for b in sides if a.start < b.start] + [(a, a) for a in sides]
    map_blocks(add, tiles, brief=Z.size * Z.shape[1] < 1e9)


def _floor(sums: np.ndarray, m: int, ridge: float) -> float:
    """Rounding in the sums hides the directions below about this size, so they are damped."""
    return 1e-15 * sums.diagonal()[:m].sum() + ridge * _JITTER


def _cholesky(upper_rows: Callable[[slice], np.ndarray], m: int, floor: float) -> np.ndarray:
    """The lower factor of a matrix plus the floor, from blocks of rows that start on the diagonal."""
    for boost in (1, 1e2, 1e4, 1e6):
        A = np.zeros((m, m))
        for span in spans(m, 128):
            A[span, span.start :] = upper_rows(span)
        A.flat[:: m + 1] += boost * floor
        try:
            return cholesky(A)
        except linalg.LinAlgError:
            continue
    raise ValueError("The kernel is not positive semi-definite on the centres.")


def _factor(sums: np.ndarray, gram: np.ndarray, ridge: float) -> np.ndarray:
    """The lower Cholesky factor of the centred Σ k kᵀ + ridge · K."""
    m = len(gram)
    n = sums[m, m]
    totals = sums[:m, m]

    def upper_rows(span: slice) -> np.ndarray:
        rest = slice(span.start, m)
        return (
            sums[span, rest] + ridge * gram[span, rest] - np.outer(totals[span] / n, totals[rest])
        )

    return _cholesky(upper_rows, m, _floor(sums, m, ridge))


def _prior_volume(sums: np.ndarray, gram: np.ndarray, ridge: float) -> float:
    """log det of K and the floor over the ridge. It depends on the ridge only if K is nearly singular."""
    m = len(gram)
    factor = _cholesky(lambda span: gram[span, span.start :], m, _floor(sums, m, ridge) / ridge)
    return 2 * np.log(factor.diagonal()).sum()


def scatter_of_targets(sums: np.ndarray, m: int) -> np.ndarray:
    """Each target's sum of squares about its mean."""
    n = sums[m, m]
    return sums.diagonal()[m + 2 :] - n * (sums[m, m + 2 :] / n) ** 2


def _at(
    sums: np.ndarray, factor: np.ndarray, ridge: float, n_repeats: float = 0
) -> tuple[Solution, float]:
    """The solution, and −2 log of the marginal likelihood plus `_prior_volume`, up to a constant.

    `n_repeats` of the rows only repeat another's observation, and so say nothing of the noise.
    """
    m = len(factor)
    n = sums[m, m]
    totals = sums[:m, m]
    means = sums[m, m + 2 :] / n
    right = sums[:m, m + 2 :] - np.outer(totals, means)
    weights = linalg.cho_solve((factor, True), right, check_finite=False)
    squares = scatter_of_targets(sums, m)
    freedom = max(n - n_repeats - 1, 1)
    variance = np.maximum(squares - (right * weights).sum(axis=0), 1e-14 * squares) / freedom
    fit = freedom * np.log(np.maximum(variance, 1e-300)).mean()
    cost = fit + 2 * np.log(factor.diagonal()).sum() - m * math.log(ridge)
    return Solution(weights, means - totals @ weights / n, ridge, np.sqrt(variance)), cost


def solve(sums: np.ndarray, gram: np.ndarray, ridge: float) -> tuple[Solution, float]:
    """Minimise Σ (y − b − k·β)² + ridge · βᵀ K β, and estimate the effective number of parameters."""
    m = len(gram)
    factor = _factor(sums, gram, ridge)
    # That number is m − tr(A⁻¹ · prior precision), and Hutchinson's random signs estimate a trace.
    signs = np.sign(Normal(shape=(m,)).sample(8)).T
    v = linalg.solve_triangular(factor, signs, lower=True, trans="T", check_finite=False)
    held_back = np.mean(np.sum(v * (ridge * (gram @ v) + _floor(sums, m, ridge) * v), axis=0))
    return _at(sums, factor, ridge)[0], max(m - float(held_back), 0)


def most_likely(sums: np.ndarray, gram: np.ndarray, n_repeats: float = 0) -> Solution:
    """The solution whose ridge, a power of two, has the highest marginal likelihood."""
    # A search on whole steps ends at the same place whatever the rounding of the sums.
    tried: dict[int, tuple[Solution, float]] = {}

    def rough_cost(step: int) -> float:
        if step not in tried:
            tried[step] = _at(sums, _factor(sums, gram, 2.0**step), 2.0**step, n_repeats)
        return tried[step][1]

    @cache
    def cost(step: int) -> float:
        return rough_cost(step) - _prior_volume(sums, gram, 2.0**step)

    optimize.minimize_scalar(
        lambda place: rough_cost(round(place)),
        bounds=(LOWEST_RIDGE, _HIGHEST_RIDGE),
        options={"xatol": 1.0},
    )
    best = _descended(rough_cost, min(tried, key=rough_cost))
    # The rough cost is too high at low ridges, and "all noise" is often a local optimum anyway.
    # So look there too: fine detail may halve what is left as noise.
    low = LOWEST_RIDGE + 4
    if best > low:
        rough_cost(low)
        here, there = (np.sum(tried[step][0].noise ** 2) for step in (best, low))
        if 2 * there < here and cost(low) < cost(best):
            best = _descended(cost, min(range(LOWEST_RIDGE, best, 4), key=cost))
    return tried[best][0]


def _descended(cost: Callable[[int], float], step: int) -> int:
    for way in (-1, 1):
        while LOWEST_RIDGE <= step + way <= _HIGHEST_RIDGE and cost(step + way) < cost(step) - 1e-3:
            step += way
    return step


def uncertainty_of(
    sums: np.ndarray, gram: np.ndarray, shift: np.ndarray, ridge: float
) -> Uncertainty:
    m = len(gram)
    n = sums[m, m]
    mean = sums[:m, m] / n
    posterior = _factor(sums, gram, ridge)
    gram.flat[:: m + 1] += 100 * _JITTER
    prior = cholesky(gram)

    def explained(columns: np.ndarray) -> float:
        return float(np.sum(whitened(prior, columns.T) ** 2))

    # posterior posteriorᵀ is the centred Σ k kᵀ plus ridge · K, and the second part explains ridge · m.
    scatter = sum(explained(posterior[:, span]) for span in spans(m, 512)) - ridge * m
    unexplained = (sums[m, m + 1] - scatter) / n - explained(mean + shift)
    return Uncertainty(posterior, prior, mean, max(unexplained, 0), n)


def variance_factors(
    uncertainty: Uncertainty, ridge: float, k: np.ndarray, shift: np.ndarray, diag: np.ndarray
) -> np.ndarray:
    """The variance of the function at each row, in units of the noise's."""

    def squares(factor: np.ndarray, rows: np.ndarray) -> np.ndarray:
        solved = whitened(factor, rows)
        return np.einsum("ij,ij->j", solved, solved)

    # What the centres miss on a typical training row has been counted as noise already. So it
    # cannot exceed the noise, which limits the prior variance that a small ridge would imply.
    missed = np.maximum(diag - squares(uncertainty.prior, k + shift) - uncertainty.unexplained, 0)
    fitted = squares(uncertainty.posterior, k - uncertainty.mean) + 1 / uncertainty.n_rows
    return fitted + missed / max(ridge, uncertainty.unexplained)

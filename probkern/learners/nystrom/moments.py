"""Ridge regression on centres, from sums over the rows.

With k the kernel between a row and the m centres, the sums are those of z zᵀ for
z = (k − a fixed shift, 1, K(x, x), targets). Only their upper triangle is kept.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from ..._run.blocks import map_blocks, spans, thread_count

_JITTER = 1e-10  # on the centres' own Gram matrix, whose mean diagonal is 1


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
    count = 1 if Z.shape[1] < 256 else max(2 * math.isqrt(2 * thread_count()), Z.shape[1] // 1000)
    sides = spans(Z.shape[1], -(-Z.shape[1] // count))

    def add(tile: tuple[slice, slice]) -> None:
        product = Z[:, tile[0]].T @ Z[:, tile[1]]
        sums[tile] += np.triu(product) if tile[0] == tile[1] else product

    tiles = [(a, b) for a in sides for b in sides if a.start < b.start] + [(a, a) for a in sides]
    map_blocks(add, tiles, brief=Z.size * Z.shape[1] < 1e9)


def _factor(sums: np.ndarray, gram: np.ndarray, ridge: float) -> np.ndarray:
    """The lower Cholesky factor of the centred Σ k kᵀ + ridge · K."""
    m = len(gram)
    n = sums[m, m]
    totals = sums[:m, m]
    # Rounding in the sums hides the directions below about this size, so they are damped.
    floor = 1e-15 * sums.diagonal()[:m].sum() + ridge * _JITTER
    for boost in (1, 1e2, 1e4, 1e6):
        A = np.empty((m, m))
        for span in spans(m, 128):
            A[span] = sums[span, :m] + ridge * gram[span] - np.outer(totals[span] / n, totals)
        A.flat[:: m + 1] += boost * floor
        try:
            return linalg.cholesky(A.T, lower=True, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            continue
    raise ValueError("The kernel is not positive semi-definite on the centres.")


def _at(sums: np.ndarray, gram: np.ndarray, ridge: float) -> tuple[Solution, float]:
    """The solution, and −2 log of the marginal likelihood, up to a constant."""
    m = len(gram)
    n = sums[m, m]
    totals = sums[:m, m]
    means = sums[m, m + 2 :] / n
    factor = _factor(sums, gram, ridge)
    right = sums[:m, m + 2 :] - np.outer(totals, means)
    weights = linalg.cho_solve((factor, True), right, check_finite=False)
    squares = sums.diagonal()[m + 2 :] - n * means**2
    variance = np.maximum(squares - (right * weights).sum(axis=0), 1e-14 * squares) / max(n - 1, 1)
    fit = (n - 1) * np.log(np.maximum(variance, 1e-300)).mean()
    cost = fit + 2 * np.log(factor.diagonal()).sum() - m * math.log(ridge)
    return Solution(weights, means - totals @ weights / n, ridge, np.sqrt(variance)), cost


def solve(sums: np.ndarray, gram: np.ndarray, ridge: float | None) -> Solution:
    """Minimise Σ (y − b − k·β)² + ridge · βᵀ K β. With no ridge given, take the most likely one."""
    if ridge is None:
        # A search on whole steps ends at the same place whatever the rounding of the sums.
        costs: dict[int, float] = {}

        def cost(place: float) -> float:
            step = round(place)
            if step not in costs:
                costs[step] = _at(sums, gram, 2.0**step)[1]
            return costs[step]

        optimize.minimize_scalar(cost, bounds=(-26, 12), options={"xatol": 1.0})
        best = min(costs, key=costs.__getitem__)
        for way in (-1, 1):
            while -26 <= best + way <= 12 and cost(best + way) < cost(best) - 1e-3:
                best += way
        ridge = 2.0**best
    return _at(sums, gram, ridge)[0]


def uncertainty_of(
    sums: np.ndarray, gram: np.ndarray, shift: np.ndarray, ridge: float
) -> Uncertainty:
    m = len(gram)
    n = sums[m, m]
    mean = sums[:m, m] / n
    posterior = _factor(sums, gram, ridge)
    gram.flat[:: m + 1] += 100 * _JITTER
    prior = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)

    def explained(columns: np.ndarray) -> float:
        return float(
            np.sum(linalg.solve_triangular(prior, columns, lower=True, check_finite=False) ** 2)
        )

    # posterior posteriorᵀ is the centred Σ k kᵀ plus ridge · K, and the second part explains ridge · m.
    scatter = sum(explained(posterior[:, span]) for span in spans(m, 512)) - ridge * m
    unexplained = (sums[m, m + 1] - scatter) / n - explained(mean + shift)
    return Uncertainty(posterior, prior, mean, max(unexplained, 0), n)


def variance_factors(
    uncertainty: Uncertainty, ridge: float, k: np.ndarray, shift: np.ndarray, diag: np.ndarray
) -> np.ndarray:
    """The variance of the function at each row, in units of the noise's."""

    def squares(factor: np.ndarray, rows: np.ndarray) -> np.ndarray:
        solved = linalg.solve_triangular(factor, rows.T, lower=True, check_finite=False)
        return np.einsum("ij,ij->j", solved, solved)

    # What the centres miss on a typical training row has been counted as noise already. So it
    # cannot exceed the noise, which limits the prior variance that a small ridge would imply.
    missed = np.maximum(diag - squares(uncertainty.prior, k + shift) - uncertainty.unexplained, 0)
    fitted = squares(uncertainty.posterior, k - uncertainty.mean) + 1 / uncertainty.n_rows
    return fitted + missed / max(ridge, uncertainty.unexplained)

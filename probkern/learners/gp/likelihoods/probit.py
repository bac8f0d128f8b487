"""Expectation propagation for two classes with a probit likelihood.

The notation follows Rasmussen and Williams (2006), section 3.6. All sites move at once, so a
sweep is one Cholesky factorisation.
"""

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import special
from sklearn.exceptions import ConvergenceWarning

from ...._run.blocks import map_blocks
from ...lapack import inverse_of_factor
from ...one_versus_one import Pair
from ..solvers.linear_algebra import cholesky, times

T = TypeVar("T")
_LEAST_PRECISION = 1e-9  # a site's variance is recovered by dividing by its precision
_MOST_SWEEPS = 300


class Posterior(NamedTuple):
    """At a new row with covariances k, the latent mean is k·b and its variance falls by ‖W k‖²."""

    log_marginal_likelihood: float
    b: np.ndarray
    W: np.ndarray


def initial_sites(n: int) -> np.ndarray:
    """Each site's precision τ and its precision times mean ν, as two rows."""
    return np.stack([np.full(n, _LEAST_PRECISION), np.zeros(n)])


def propagate(
    K: np.ndarray, y: np.ndarray, sites: np.ndarray, tolerance: float
) -> tuple[Posterior, float]:
    """Move `sites`, in place, to their fixed point for labels ±1 and prior covariance K.

    Beside the posterior comes the log probability of the labels, each given all the others.
    """
    damping = 0.8
    last_change = math.inf
    for _ in range(_MOST_SWEEPS):
        tau, nu = sites
        root = np.sqrt(tau)
        B = K * root
        B *= root[:, None]
        B.flat[:: y.size + 1] += 1
        W = inverse_of_factor(cholesky(B))
        kept = np.einsum("ij,ij->j", W, W)  # diag(B⁻¹) = posterior variance / cavity variance
        b = root * times(W.T, times(W, nu / root))

        variance = np.maximum(1 - kept, 0) / (tau * kept)
        mean = times(K, b) - variance * b
        width = np.sqrt(1 + variance)
        z = y * mean / width
        log_mass = special.log_ndtr(z)
        hazard = np.exp(-(z**2) / 2 - log_mass) / math.sqrt(2 * math.pi)
        curvature = hazard * (z + hazard) / width**2
        new_tau = np.maximum(curvature / (1 - variance * curvature), _LEAST_PRECISION)
        slope = y * hazard / width
        step = np.stack([new_tau, slope * (1 + variance * new_tau) + mean * new_tau]) - sites

        # The mismatch of each marginal's mean and variance, in units of its own deviation.
        mismatch = abs(slope - b) * np.sqrt(variance) + abs(step[0]) * variance * kept
        change = float(mismatch.max())
        if change < tolerance:
            break
        damping = max(damping * 0.7, 0.1) if change > last_change else min(damping * 1.1, 0.9)
        last_change = change
        sites += damping * step
    else:
        warnings.warn(
            "Expectation propagation did not converge: set a smaller scale.",
            ConvergenceWarning,
            stacklevel=2,
        )
    terms = log_mass + np.log(W.diagonal()) - np.log(kept) / 2 - b * mean / 2
    return Posterior(float(terms.sum()), b, W * root), float(log_mass.sum())


class ProbitLikelihood:
    """The sum over one-versus-one pairs. Its own hyperparameter is the log of the scale."""

    tolerance = 1e-5

    def __init__(self, pairs: list[Pair], scales: tuple[float, float]) -> None:
        # Each step of a search starts from the sites of the last.
        self._pairs = [(pair, initial_sites(pair.rows.size)) for pair in pairs]
        self.bounds = np.log([scales])
        self.n_terms = float(sum(pair.rows.size for pair in pairs))
        sizes = (np.bincount(pair.signs > 0) for pair in pairs)
        self.baseline = float(sum(size @ np.log(size / size.sum()) for size in sizes))

    def condition(self, K: np.ndarray, scale: float) -> tuple[list[Posterior], float]:
        """Each pair's posterior, and the leave-one-out log probability of all labels."""

        def one_pair(pair: Pair, sites: np.ndarray) -> tuple[Posterior, float]:
            return propagate(scale**2 * K[np.ix_(pair.rows, pair.rows)], pair.signs, sites, 1e-4)

        posteriors, left_out = zip(*self._over_pairs(one_pair), strict=True)
        return list(posteriors), sum(left_out)

    def value(self, K: np.ndarray, own: np.ndarray) -> float:
        posteriors, _ = self.condition(K, math.exp(own[0]))
        return sum(posterior.log_marginal_likelihood for posterior in posteriors)

    def starts(self) -> np.ndarray:
        return np.clip(np.log([[10]]), *self.bounds.T)

    def with_gradient(self, K: np.ndarray, own: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        variance = math.exp(2 * own[0])

        def one_pair(pair: Pair, sites: np.ndarray) -> tuple[float, np.ndarray]:
            covariance = variance * K[np.ix_(pair.rows, pair.rows)]
            (value, b, W), _ = propagate(covariance, pair.signs, sites, 1e-3)
            slope = np.outer(b, b)
            slope -= W.T @ W
            return value, slope

        values, pair_slopes = zip(*self._over_pairs(one_pair), strict=True)
        slopes = np.zeros_like(K)
        for (pair, _), slope in zip(self._pairs, pair_slopes, strict=True):
            slopes[np.ix_(pair.rows, pair.rows)] += slope
        slopes *= variance / 2
        return sum(values), np.array([2 * np.einsum("ij,ij", slopes, K)]), slopes

    def refine(self, K: np.ndarray, own: np.ndarray) -> bool:
        """Its sites are at their fixed point after every step."""
        return False

    def _over_pairs(self, function: Callable[[Pair, np.ndarray], T]) -> list[T]:
        """function(pair, sites) for each pair of classes, on threads."""
        if len(self._pairs) == 1:  # better served by BLAS's own threads
            return [function(*self._pairs[0])]
        work = sum(max(pair.rows.size, 40) ** 2 for pair, _ in self._pairs)
        return map_blocks(lambda item: function(*item), self._pairs, brief=work < 5e4)

"""Expectation propagation for two classes with a probit likelihood.

The notation follows Rasmussen and Williams (2006), section 3.6. All sites move at once, so a
sweep is one Cholesky factorisation.
"""

import math
import warnings
from typing import NamedTuple

import numpy as np
from scipy import linalg, special
from sklearn.exceptions import ConvergenceWarning

from .marginal_likelihood import cholesky, times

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


def propagate(K: np.ndarray, y: np.ndarray, sites: np.ndarray, tolerance: float) -> Posterior:
    """Move `sites`, in place, to their fixed point for labels ±1 and prior covariance K."""
    damping = 0.8
    last_change = math.inf
    for _ in range(_MOST_SWEEPS):
        tau, nu = sites
        root = np.sqrt(tau)
        B = K * root
        B *= root[:, None]
        B.flat[:: y.size + 1] += 1
        W = linalg.lapack.dtrtri(cholesky(B), lower=True, overwrite_c=True)[0]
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
    return Posterior(float(terms.sum()), b, W * root)

"""Counts: y is Poisson, and its rate is the exponential of the function, times a gamma factor."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import special, stats

from ..observations import Observations
from ..solvers.normals import Normals
from .noise import Draw, Sites

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(40)
_BISECTIONS = 40
_LEAST_PRECISION = 1e-8
_LEAST_DISPERSION = 1e-10
_LARGEST_EXPONENT = 150  # so that a product of four exponentials is finite
_MOST_VARIANCE = 2.0  # of the logarithm of a predicted rate
_LARGE_COUNT = 1e5  # past it, a gamma gives the quantiles of a count


@dataclass(frozen=True)
class PoissonCounts:
    """The rate is exp(mean + f), times a gamma of mean 1 whose variance is the noise's.

    So a count is negative binomial. A log-normal factor would be simpler, but on counts with many
    zeros its mean lies far above any of them. A row of weight w has the count w · y, over an exposure w.
    """

    mean: float
    unit: ClassVar[float] = 1.0
    is_gaussian: ClassVar[bool] = False
    noise_varies: ClassVar[bool] = False  # counts agree exactly by chance

    @classmethod
    def fit(cls, y: np.ndarray, weights: np.ndarray, center: bool) -> Self:
        return cls(math.log((weights @ y + 0.5) / weights.sum()) if center else 0.0)

    def first_sites(self, observed: Observations) -> Sites:
        # Half a count at the mean rate keeps the logarithm of a count of 0 in range.
        counts = observed.weights * observed.y + 0.5
        log_rates = np.log(counts / (observed.weights + 0.5 * math.exp(-self.mean)))
        return Sites.plain(log_rates[:, None] - self.mean)._replace(extras=1 / counts)

    def matched(
        self, observed: Observations, cavities: Normals, noise: np.ndarray
    ) -> tuple[Sites, np.ndarray]:
        """Expectation propagation, with quadrature about the mode of each tilted distribution."""
        counts = (observed.weights * observed.y)[:, None]
        shape = 1 / (noise[:, None] + _LEAST_DISPERSION)
        # All is in terms of the negative binomial's log odds, log(expected count / shape).
        prior_mean = cavities.means + self.mean + np.log(observed.weights[:, None] / shape)
        prior_variance = cavities.variances[:, None] + 1e-12
        mode = _tilted_mode(counts, shape, prior_mean, prior_variance)
        curvature = (counts + shape) * special.expit(mode) * special.expit(-mode)
        width = 1 / np.sqrt(curvature + 1 / prior_variance)
        steps = width * _NODES
        points = mode + steps
        logs = counts * special.log_expit(points) + shape * special.log_expit(-points)
        logs -= special.betaln(shape, counts + 1) + np.log(counts + shape)
        logs += (
            np.log(_NODE_WEIGHTS) + (_NODES**2 - (points - prior_mean) ** 2 / prior_variance) / 2
        )
        logs += np.log(width) - np.log(2 * math.pi * prior_variance) / 2

        shares = special.softmax(logs, axis=1)
        step = np.sum(shares * steps, axis=1, keepdims=True)
        variance = np.sum(shares * (steps - step) ** 2, axis=1, keepdims=True)
        extras = 1 / np.maximum(1 / variance - 1 / prior_variance, _LEAST_PRECISION)
        targets = cavities.means + (mode + step - prior_mean) * (1 + extras / prior_variance)
        sites = Sites(targets, np.zeros(observed.size), extras[:, 0])
        return sites, special.logsumexp(logs, axis=1)

    def expected(self, f: np.ndarray, variances: np.ndarray | float) -> np.ndarray:
        return _exp(self.mean + f + np.minimum(variances, _MOST_VARIANCE) / 2)

    def deviations(
        self,
        f: np.ndarray,
        variances: np.ndarray,
        noise: float,
        include_noise: bool,
        weights: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        rates = self.expected(f, variances)
        spread = np.expm1(np.minimum(variances, _MOST_VARIANCE))
        if include_noise:
            return np.sqrt(rates / weights + rates**2 * (spread + noise * (1 + spread)))
        return rates * np.sqrt(spread)

    def covariance(
        self, f: np.ndarray, covariance: np.ndarray, noise: float, include_noise: bool
    ) -> np.ndarray:
        variances = np.maximum(covariance.diagonal(), 0)
        rates = self.expected(f, variances)
        result = np.outer(rates, rates) * np.expm1(_capped(covariance))
        np.fill_diagonal(result, self.deviations(f, variances, noise, include_noise) ** 2)
        return result

    def sample(self, draw: Draw, noise: float, include_noise: bool) -> np.ndarray:
        rates = _exp(self.mean + draw._replace(covariance=_capped(draw.covariance)).with_noise(0))
        if not include_noise:
            return rates
        return _count_quantiles(draw.uniforms(), rates, noise + _LEAST_DISPERSION)


def _tilted_mode(
    counts: np.ndarray, shape: np.ndarray, mean: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    """Of the log odds, under a normal prior. The log density is concave, so bisection finds it."""
    low = np.minimum(mean, -np.log(variance * shape)) - 1
    high = np.maximum(mean, np.log((counts + 1) / shape))
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        slopes = counts * special.expit(-middle) - shape * special.expit(middle)
        rises = slopes > (middle - mean) / variance
        low, high = np.where(rises, middle, low), np.where(rises, high, middle)
    return (low + high) / 2


def _capped(covariance: np.ndarray) -> np.ndarray:
    """With the same correlations, and no variance past the limit.

    Zeros bound a rate from above alone. A normal that spans all the log rates that they allow has
    an upper tail too, which would make the mean of the rate enormous.
    """
    factors = np.sqrt(_MOST_VARIANCE / np.maximum(covariance.diagonal(), _MOST_VARIANCE))
    return covariance * np.outer(factors, factors)


def _count_quantiles(shares: np.ndarray, means: np.ndarray, dispersion: float) -> np.ndarray:
    spread = 1 / np.maximum(means, _LARGE_COUNT) + dispersion
    large = np.round(special.gammaincinv(1 / spread, shares) * spread * means)
    odds = dispersion * np.minimum(means, _LARGE_COUNT)
    small = stats.nbinom.ppf(shares, 1 / dispersion, 1 / (1 + odds))
    return np.where(means > _LARGE_COUNT, large, small)


def _exp(values: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(values, _LARGEST_EXPONENT))

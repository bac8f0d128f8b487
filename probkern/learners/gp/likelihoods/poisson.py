"""Counts: y is Poisson, and the logarithm of its rate is the function plus normal noise."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import special, stats

from ..observations import Observations
from ..solvers.marginals import Marginals
from .noise import Draw, Sites

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(40)
_LEAST_PRECISION = 1e-8
_LARGEST_EXPONENT = 150  # so that a product of four exponentials is finite


@dataclass(frozen=True)
class PoissonCounts:
    """The rate is exp(mean + f), times a log-normal of mean 1 that lets the counts be overdispersed.

    A row of weight w has the count w · y, over an exposure w.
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
        self, observed: Observations, cavities: Marginals, noise: np.ndarray
    ) -> tuple[Sites, np.ndarray]:
        """Expectation propagation, with quadrature about the mode of each tilted distribution."""
        counts = (observed.weights * observed.y)[:, None]
        offsets = self.mean + (np.log(observed.weights) - noise / 2)[:, None]
        prior_mean = cavities.means + offsets  # of the logarithm of the expected count
        prior_variance = (cavities.variances + noise)[:, None] + 1e-12
        omega = special.wrightomega(np.log(prior_variance) + prior_mean + prior_variance * counts)
        mode = np.log(np.maximum(omega, 1e-300) / prior_variance)
        width = np.sqrt(prior_variance / (1 + omega))
        steps = width * _NODES
        points = mode + steps
        logs = counts * points - _exp(points) - (points - prior_mean) ** 2 / (2 * prior_variance)
        logs += np.log(_NODE_WEIGHTS) + _NODES**2 / 2 - special.gammaln(counts + 1)
        logs += np.log(width) - np.log(2 * math.pi * prior_variance) / 2

        shares = special.softmax(logs, axis=1)
        step = np.sum(shares * steps, axis=1, keepdims=True)
        variance = np.sum(shares * (steps - step) ** 2, axis=1, keepdims=True)
        extras = 1 / np.maximum(1 / variance - 1 / prior_variance, _LEAST_PRECISION)
        targets = cavities.means + (mode + step - prior_mean) * (1 + extras / prior_variance)
        return Sites.plain(targets)._replace(extras=extras[:, 0]), special.logsumexp(logs, axis=1)

    def expected(self, f: np.ndarray, variances: np.ndarray | float, noise: float) -> np.ndarray:
        return _exp(self.mean + f + variances / 2)

    def deviations(
        self,
        f: np.ndarray,
        variances: np.ndarray,
        noise: float,
        include_noise: bool,
        weights: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        rates = self.expected(f, variances, noise)
        if include_noise:
            return np.sqrt(rates / weights + rates**2 * (_exp(variances + noise / weights) - 1))
        return rates * np.sqrt(_exp(variances) - 1)

    def covariance(
        self, f: np.ndarray, covariance: np.ndarray, noise: float, include_noise: bool
    ) -> np.ndarray:
        variances = np.maximum(covariance.diagonal(), 0)
        rates = self.expected(f, variances, noise)
        result = np.outer(rates, rates) * (_exp(covariance) - 1)
        np.fill_diagonal(result, self.deviations(f, variances, noise, include_noise) ** 2)
        return result

    def sample(self, draw: Draw, noise: float, include_noise: bool) -> np.ndarray:
        if not include_noise:
            return self.expected(draw.with_noise(0), 0, noise)
        rates = _exp(self.mean + draw.with_noise(noise) - noise / 2)
        return stats.poisson.ppf(draw.uniforms(), rates)


def _exp(values: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(values, _LARGEST_EXPONENT))

"""Noise from Student's t, whose long tails let the function pass an outlier by."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import special

from ..observations import Observations
from ..solvers.normals import Normals
from .noise import Draw, GaussianNoise, Sites

DEGREES_OF_FREEDOM = 4
_SQUARED_SCALE = 1 - 2 / DEGREES_OF_FREEDOM  # of a t whose variance is 1
_BULK = 0.8  # the share of y that sets its unit
_WILD, _WILDEST = 10, 1e4  # in that unit

# A t is a normal whose variance is divided by a Gamma(ν/2, ν/2), which this grid sums over.
_DIVISORS = np.exp(np.arange(-45, 3.5, 0.5))
_LOG_SHARES = special.log_softmax(DEGREES_OF_FREEDOM / 2 * (np.log(_DIVISORS) - _DIVISORS))


@dataclass(frozen=True)
class StudentNoise(GaussianNoise):
    """The noise has the variance that normal noise would, so only the sites and samples differ."""

    is_gaussian: ClassVar[bool] = False

    @classmethod
    def fit(cls, y: np.ndarray, weights: np.ndarray, center: bool) -> Self:
        median = _quantile(y, 0.5, weights) if center else 0.0
        spread = _quantile(abs(y - median), _BULK, weights) / special.ndtri((1 + _BULK) / 2)
        return cls(median, spread or GaussianNoise.fit(y, weights, center).unit)

    def first_sites(self, observed: Observations) -> Sites:
        z = self._targets(observed)
        return Sites.plain(z[:, None])._replace(extras=np.where(abs(z) > _WILD, z**2, 0))

    def matched(
        self, observed: Observations, cavities: Normals, noise: np.ndarray
    ) -> tuple[Sites, np.ndarray]:
        """Each site stays at y, with the variance that moves the mean as far as the t does.

        That variance is always positive, where matching the posterior's variance too may not be.
        """
        z = self._targets(observed)
        ratios = _SQUARED_SCALE / _DIVISORS
        totals = cavities.variances[:, None] + noise[:, None] * ratios
        squared_errors = (z[:, None] - cavities.means) ** 2
        logs = _LOG_SHARES - (np.log(2 * math.pi * totals) + squared_errors / totals) / 2
        pulls = special.softmax(logs, axis=1) / totals
        ratio = pulls @ ratios / pulls.sum(axis=1)
        # An outlier's variance is set by its error, so it must not shrink with the noise.
        sites = Sites(z[:, None], np.minimum(ratio, 1), noise * np.maximum(ratio - 1, 0))
        return sites, special.logsumexp(logs, axis=1)

    def sample(self, draw: Draw, noise: float, include_noise: bool) -> np.ndarray:
        f = draw.with_noise(0)
        if include_noise:
            t = special.stdtrit(DEGREES_OF_FREEDOM, draw.uniforms())
            f += math.sqrt(noise * _SQUARED_SCALE) * t
        return self.mean + self.unit * f

    def _targets(self, observed: Observations) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.clip(self.standardised(observed.y), -_WILDEST, _WILDEST)


def _quantile(values: np.ndarray, share: float, weights: np.ndarray) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))

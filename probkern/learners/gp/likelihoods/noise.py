"""What a model of y gives to a Gaussian process, and the plainest one: normal noise."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
from scipy import linalg

from ....priors import Normal, uniform
from ..observations import Observations
from ..solvers.normals import Normals

_NOISE_STREAM = 2**43


class Sites(NamedTuple):
    """Gaussian observations of the function, which stand for the true ones.

    The variance of an entry is its ratio times its share of the noise's variance, plus its extra.
    """

    targets: np.ndarray  # a column for each output
    ratios: np.ndarray
    extras: np.ndarray

    @classmethod
    def plain(cls, targets: np.ndarray) -> "Sites":
        return cls(targets, np.ones(len(targets)), np.zeros(len(targets)))

    def variances(self, noise: np.ndarray) -> np.ndarray:
        return self.ratios * noise + self.extras


class SiteModel(Protocol):
    """A likelihood, as sites."""

    is_gaussian: ClassVar[bool]  # if not, it is a `MatchedSites`

    def first_sites(self, observed: Observations) -> Sites:
        """They are final if the model is Gaussian."""


class MatchedSites(SiteModel, Protocol):
    def matched(
        self, observed: Observations, cavities: Normals, noise: np.ndarray
    ) -> tuple[Sites, np.ndarray]:
        """The sites that act as the true likelihood does, and each entry's log probability.

        A cavity is the function's distribution given all other entries.
        """


@dataclass(frozen=True)
class GaussianNoise:
    """y = mean + unit · (f + noise). Its methods take f, and the noise's variance in the same units."""

    mean: float
    unit: float
    is_gaussian: ClassVar[bool] = True
    noise_varies: ClassVar[bool] = True  # so rows that agree exactly are likely to be copies

    @classmethod
    def fit(cls, y: np.ndarray, weights: np.ndarray, center: bool) -> Self:
        # Dividing by the largest value first keeps the squares in range.
        largest = float(abs(y).max()) or 1.0
        y = y / largest
        mean = float(np.average(y, weights=weights)) if center else 0.0
        spread = math.sqrt(np.average((y - mean) ** 2, weights=weights))
        is_constant = spread < 1e-15
        return cls(mean * largest, largest if is_constant else spread * largest)

    def first_sites(self, observed: Observations) -> Sites:
        return Sites.plain(self.standardised(observed.y)[:, None])

    def standardised(self, y: np.ndarray) -> np.ndarray:
        return y / self.unit - self.mean / self.unit

    def expected(self, f: np.ndarray, variances: np.ndarray | float) -> np.ndarray:
        return self.mean + self.unit * f

    def deviations(
        self,
        f: np.ndarray,
        variances: np.ndarray,
        noise: float,
        include_noise: bool,
        weights: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        return self.unit * np.sqrt(variances + noise / weights if include_noise else variances)

    def covariance(
        self, f: np.ndarray, covariance: np.ndarray, noise: float, include_noise: bool
    ) -> np.ndarray:
        return _with_noise(covariance, noise if include_noise else 0) * self.unit * self.unit

    def sample(self, draw: "Draw", noise: float, include_noise: bool) -> np.ndarray:
        return self.mean + self.unit * draw.with_noise(noise if include_noise else 0)


class Draw(NamedTuple):
    """A request for joint samples of the function."""

    f: np.ndarray
    covariance: np.ndarray
    n_samples: int
    random_state: int

    def with_noise(self, noise: float) -> np.ndarray:
        # The symmetric root exists for a singular matrix, and does not depend on LAPACK's signs.
        values, vectors = linalg.eigh(_with_noise(self.covariance, noise), overwrite_a=True)
        z = Normal(shape=self.f.shape).sample(self.n_samples, random_state=self.random_state).T
        roots = np.sqrt(np.maximum(values, 0))
        return self.f[:, None] + vectors @ (roots[:, None] * (vectors.T @ z))

    def uniforms(self) -> np.ndarray:
        """One for each row and sample, independent of the function."""
        return uniform(range(self.n_samples), self.f.shape, self.random_state, _NOISE_STREAM).T


def _with_noise(covariance: np.ndarray, noise: float) -> np.ndarray:
    covariance = covariance.copy()
    covariance.flat[:: len(covariance) + 1] += noise
    return covariance

"""What one infinite layer does to a pair of Gaussian inputs z and z′, for each activation h.

The inputs have variances p and q, and their correlation is cos θ. The layer gives T = E h(z) h(z′),
and for the tangent kernel T′ = E h′(z) h′(z′). See Cho and Saul (2009), and Williams (1997) for erf.
"""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
from scipy import special

Values: TypeAlias = np.ndarray | float


class Partials(NamedTuple):
    versine: Values  # in 1 − cos θ
    log_p: Values = 0.0


class Units(ABC):
    """p is a column and q a row. The angle is given as 1 − cos θ and sin θ, which keep their digits."""

    gain: ClassVar[float]  # the next layer's weights have variance gain / width
    deficit: np.ndarray  # 1 − T / √(T(z, z) T(z′, z′))

    def __init__(self, p: np.ndarray, q: np.ndarray, versine: np.ndarray, sine: np.ndarray) -> None:
        self.p, self.q, self.versine, self.sine = p, q, versine, sine

    @staticmethod
    @abstractmethod
    def activate(z: np.ndarray) -> np.ndarray:
        """h(z)."""

    @staticmethod
    @abstractmethod
    def mean_square(p: np.ndarray) -> np.ndarray:
        """T(z, z)."""

    @abstractmethod
    def growth(self) -> Values:
        """∂ log T(z, z) / ∂ log p."""

    @abstractmethod
    def deficit_partials(self) -> Partials: ...

    @staticmethod
    def derivative(z: np.ndarray) -> np.ndarray:
        """h′(z)."""
        raise NotImplementedError

    def tangent(self) -> np.ndarray:
        """T′."""
        raise NotImplementedError

    def tangent_partials(self) -> Partials:
        raise NotImplementedError

    def _angle(self) -> np.ndarray:
        return np.arctan2(self.sine, 1 - self.versine)

    def _angle_slope(self) -> np.ndarray:
        """∂θ / ∂(1 − cos θ). Parallel rows stay parallel under any change, so theirs counts as 0."""
        return np.divide(1, self.sine, out=np.zeros_like(self.sine), where=self.sine > 0)


class Step(Units):
    gain = 2.0

    def __init__(self, p: np.ndarray, q: np.ndarray, versine: np.ndarray, sine: np.ndarray) -> None:
        super().__init__(p, q, versine, sine)
        self.deficit = self._angle() / math.pi

    @staticmethod
    def activate(z: np.ndarray) -> np.ndarray:
        return (z > 0).astype(float)

    @staticmethod
    def mean_square(p: np.ndarray) -> np.ndarray:
        return np.full_like(p, 0.5)

    def growth(self) -> float:
        return 0.0

    def deficit_partials(self) -> Partials:
        return Partials(self._angle_slope() / math.pi)


class Relu(Units):
    gain = 2.0

    def __init__(self, p: np.ndarray, q: np.ndarray, versine: np.ndarray, sine: np.ndarray) -> None:
        super().__init__(p, q, versine, sine)
        self.angle = self._angle()
        self.deficit = versine - (sine - self.angle * (1 - versine)) / math.pi

    @staticmethod
    def activate(z: np.ndarray) -> np.ndarray:
        return np.maximum(z, 0)

    @staticmethod
    def derivative(z: np.ndarray) -> np.ndarray:
        return z > 0

    @staticmethod
    def mean_square(p: np.ndarray) -> np.ndarray:
        return p / 2

    def growth(self) -> float:
        return 1.0

    def deficit_partials(self) -> Partials:
        return Partials(1 - self.angle / math.pi)

    def tangent(self) -> np.ndarray:
        return (1 - self.angle / math.pi) / 2

    def tangent_partials(self) -> Partials:
        return Partials(self._angle_slope() / (-2 * math.pi))


class Erf(Units):
    gain = 1.0

    def __init__(self, p: np.ndarray, q: np.ndarray, versine: np.ndarray, sine: np.ndarray) -> None:
        super().__init__(p, q, versine, sine)
        self.deviations = np.sqrt(p) * np.sqrt(q)
        # (1 + 2p)(1 + 2q) − 4c² for the covariance c, in a form that does not cancel.
        self.root = np.sqrt(1 + 2 * (p + q) + np.square(2 * self.deviations * sine))
        self.norms = np.sqrt(self.mean_square(p)) * np.sqrt(self.mean_square(q))
        T = 2 / math.pi * np.arctan(2 * self.deviations * (1 - versine) / self.root)
        self.deficit = 1 - T / self.norms

    @staticmethod
    def activate(z: np.ndarray) -> np.ndarray:
        return special.erf(z)

    @staticmethod
    def derivative(z: np.ndarray) -> np.ndarray:
        return 2 / math.sqrt(math.pi) * np.exp(-z * z)

    @staticmethod
    def mean_square(p: np.ndarray) -> np.ndarray:
        return 2 / math.pi * np.arctan(2 * p / np.sqrt(1 + 4 * p))

    def growth(self) -> np.ndarray:
        p = self.p
        return 4 / math.pi * p / (np.sqrt(1 + 4 * p) * (1 + 2 * p) * self.mean_square(p))

    def deficit_partials(self) -> Partials:
        by_versine = self.tangent() * self.deviations / self.norms
        through_T = by_versine * (1 - self.versine) / (1 + 2 * self.p)
        return Partials(by_versine, ((1 - self.deficit) * self.growth() - through_T) / 2)

    def tangent(self) -> np.ndarray:
        return 4 / math.pi / self.root

    def tangent_partials(self) -> Partials:
        fall, pq = -self.tangent() / self.root**2, self.p * self.q
        return Partials(fall * 4 * pq * (1 - self.versine), fall * (self.p + 2 * pq * self.sine**2))


UNITS: dict[str, type[Units]] = {"step": Step, "relu": Relu, "erf": Erf}

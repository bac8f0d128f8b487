"""The marginal likelihood as a function of the hyperparameters, and the climb to a maximum of it."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from ...._run.blocks import map_blocks
from ...._run.progress import progress
from ...._run.types import Matrix
from ...any_kernel import check_level
from ...diagnosis import LEAST_EXPLAINED
from .pace import Pace

T = TypeVar("T")
Pullback = Callable[[np.ndarray], np.ndarray]  # from a gradient in a Gram matrix to one in theta
_STEEP = 0.5  # a rise in the log likelihood, for each unit of theta, that a bound should not stop
_MOST_ROUNDS = 8  # of moving the sites and climbing again
_SETTLED = 0.05  # the change in log scale and log noise that ends those rounds
_MOST_ROWS_ON_ONE_THREAD = 700  # BLAS's threads cost more than they give


class Likelihood(Protocol):
    """How y depends on the function. Its own hyperparameters are logarithms, and come before theta."""

    bounds: np.ndarray  # a row (low, high) for each of its own
    n_terms: float
    tolerance: float

    @property
    def baseline(self) -> float:
        """The log likelihood of a model that ignores X."""

    def starts(self) -> np.ndarray:
        """A row for each place where its own hyperparameters might start."""

    def value(self, K: np.ndarray, own: np.ndarray) -> float:
        """The log marginal likelihood."""

    def with_gradient(self, K: np.ndarray, own: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """That value, and its gradients in its own hyperparameters and in K."""

    def refine(self, K: np.ndarray, own: np.ndarray) -> bool:
        """Improve any approximation that it holds fixed in a climb, and say whether that changed."""


class Family(Protocol):
    """The kernels among which a search chooses, by theta."""

    def gram(self, theta: np.ndarray, X: Matrix) -> tuple[np.ndarray, Pullback | None]:
        """With no pullback if theta is empty."""

    def log_prior(self, own: np.ndarray, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """Up to a constant, with its gradient in both."""

    def kernel_at(self, theta: np.ndarray) -> Kernel:
        """The kernel, for any rows."""


class Block(NamedTuple):
    """Rows that are taken as independent of those in any other block."""

    likelihood: Likelihood
    X: Matrix
    weights: np.ndarray  # in the mean diagonal, and so 0 for outliers


class Grams(NamedTuple):
    matrices: list[np.ndarray]  # of each block, divided by the level
    level: float  # the mean diagonal over all blocks
    pullbacks: list[Pullback | None]


class Start(NamedTuple):
    theta: np.ndarray
    bounds: np.ndarray  # a row (low, high) for each entry of theta. Equal ones hold it fixed.


class Peak(NamedTuple):
    """A local maximum of the marginal likelihood."""

    own: np.ndarray
    theta: np.ndarray
    gain: float  # over the baseline; infinite if there was nothing to search
    stopped: np.ndarray  # the entries of theta that a bound kept from climbing further


class Objective:
    def __init__(self, family: Family, blocks: list[Block], pace: Pace | None = None) -> None:
        self.family = family
        self.blocks = blocks
        self.pace = pace or Pace(blocks[0].likelihood.tolerance)
        self.n_terms = sum(block.likelihood.n_terms for block in blocks)
        self._total_weight = sum(block.weights.sum() for block in blocks)
        self._last: dict[bytes, Grams] = {}

    @property
    def baseline(self) -> float:
        return sum(block.likelihood.baseline for block in self.blocks)

    def grams(self, theta: np.ndarray) -> Grams:
        """They are not computed again while theta stays the same."""
        key = theta.tobytes()
        if key not in self._last:
            self._last.clear()
            parts = self._each(lambda i: self.family.gram(theta, self.blocks[i].X))
            diagonal = np.concatenate([K.diagonal() for K, _ in parts])
            weights = np.concatenate([block.weights for block in self.blocks])
            level = float(np.average(diagonal, weights=weights))
            if not 0 < level < math.inf:
                check_level(self.family.kernel_at(theta), level)
            matrices = [np.divide(K, level, out=K) for K, _ in parts]
            self._last[key] = Grams(matrices, level, [pullback for _, pullback in parts])
        return self._last[key]

    def value(self, own: np.ndarray, theta: np.ndarray) -> float:
        matrices = self.grams(theta).matrices
        return sum(self._each(lambda i: self.blocks[i].likelihood.value(matrices[i], own)))

    def best_own(self, theta: np.ndarray) -> np.ndarray:
        """Where the likelihood's own hyperparameters should start."""
        starts = self.blocks[0].likelihood.starts()
        if len(starts) == 1:
            return starts[0]
        return starts[np.argmax([self.value(own, theta) for own in starts])]

    def with_gradient(self, own: np.ndarray, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """The log posterior of the hyperparameters, and its gradient in own and theta."""
        matrices, level, pullbacks = self.grams(theta)
        parts = self._each(lambda i: self.blocks[i].likelihood.with_gradient(matrices[i], own))
        values, own_slopes, slopes = zip(*parts, strict=True)
        log_prior, gradient = self.family.log_prior(own, theta)
        gradient[: own.size] += np.sum(own_slopes, axis=0)
        if theta.size:
            # Each matrix was divided by the level, which moves with the diagonals of all.
            by_level = sum(np.einsum("ij,ij", W, K) for W, K in zip(slopes, matrices, strict=True))

            def pulled_back(i: int) -> np.ndarray:
                W, pullback = slopes[i], pullbacks[i]
                assert pullback is not None
                shares = self.blocks[i].weights / self._total_weight
                np.fill_diagonal(W, W.diagonal() - by_level * shares)
                return pullback(W)

            gradient[own.size :] += np.sum(self._each(pulled_back), axis=0) / level
        return sum(values) + log_prior, gradient

    def is_flat(self, peak: Peak) -> bool:
        return peak.gain < max(3, LEAST_EXPLAINED * self.n_terms)

    def climb(self, own: np.ndarray, start: Start) -> Peak:
        """One search by L-BFGS-B, in which any sites stay as they are."""
        bounds = np.r_[self.blocks[0].likelihood.bounds, start.bounds]
        low, high = bounds.T
        point = np.clip(np.r_[own, start.theta], low, high)
        free = low < high
        slopes = np.zeros(point.size)
        gain = math.inf
        if free.any():
            units = np.ones(point.size)
            units[1 : own.size] = self.pace.noise_step
            units = units[free]
            steps = iter(progress(itertools.count(), "Fitting by marginal likelihood"))

            # L-BFGS-B's first step is as long as the gradient, so it is given the mean over rows.
            def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
                next(steps)
                point[free] = values * units
                value, gradient = self.with_gradient(point[: own.size], point[own.size :])
                return -value / self.n_terms, -gradient[free] * units / self.n_terms

            found = self.pace.minimise(loss, point[free] / units, bounds[free] / units[:, None])
            point[free] = found.x * units
            slopes[free] = -found.jac / units * self.n_terms
            log_prior, _ = self.family.log_prior(point[: own.size], point[own.size :])
            gain = -found.fun * self.n_terms - log_prior - self.baseline
        stopped = ((point <= low) & (slopes < -_STEEP)) | ((point >= high) & (slopes > _STEEP))
        return Peak(
            own=point[: own.size],
            theta=point[own.size :],
            gain=gain,
            stopped=np.flatnonzero(stopped[own.size :]),
        )

    def with_sites_refined(self, peak: Peak, bounds: np.ndarray) -> Peak:
        """Move the sites and climb again, in turn, until neither changes much."""
        for _ in range(_MOST_ROUNDS if peak.gain < math.inf else 0):
            if not self._refine(peak):
                break
            last, peak = peak, self.climb(peak.own, Start(peak.theta, bounds))
            if abs(peak.own - last.own).max() < _SETTLED:
                break
        return peak

    def _refine(self, peak: Peak) -> bool:
        matrices = self.grams(peak.theta).matrices
        return any(self._each(lambda i: self.blocks[i].likelihood.refine(matrices[i], peak.own)))

    def _each(self, function: Callable[[int], T]) -> list[T]:
        if len(self.blocks) == 1 and self.blocks[0].X.shape[0] > _MOST_ROWS_ON_ONE_THREAD:
            return [function(0)]
        return map_blocks(function, range(len(self.blocks)))

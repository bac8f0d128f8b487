"""Fit a Gaussian process's hyperparameters by its marginal likelihood (empirical Bayes)."""

import copy
import itertools
import math
from contextlib import suppress
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import optimize
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, KernelOperator

from ..._run.progress import progress
from ..._run.types import Matrix
from ...kernels.base import PriorKernel
from ...kernels.view import KernelView
from ..any_kernel import UnitGram, leaves, unit_gram
from ..diagnosis import FEWEST_ROWS, LEAST_EXPLAINED
from .starts import Start, starts_from_data

_FAR = math.log(10)  # a start that is further than this from the data's own scale is in doubt
_FAR_IF_WEAK = math.log(2)  # the same, if the fit leaves over half of the variance as noise
_STEEP = 0.5  # a rise in the log likelihood, for each unit of theta, that a bound should not stop


class Likelihood(Protocol):
    """How y depends on the function. Its own hyperparameters are logarithms, and come before theta."""

    bounds: np.ndarray  # a row (low, high) for each of its own
    n_terms: int
    baseline: float  # the log likelihood of a model that ignores X
    tolerance: float

    def start(self, K: np.ndarray) -> np.ndarray:
        """Where its own hyperparameters should start."""

    def value(self, K: np.ndarray, own: np.ndarray) -> float:
        """The log marginal likelihood."""

    def with_gradient(self, gram: UnitGram, own: np.ndarray) -> tuple[float, np.ndarray]:
        """That value, and its gradient in its own hyperparameters and theta."""


class Peak(NamedTuple):
    """A local maximum of the marginal likelihood."""

    own: np.ndarray
    theta: np.ndarray
    gain: float  # over the baseline; infinite if there was nothing to search
    stopped: np.ndarray  # the entries of theta that a bound kept from climbing further


class _Remembered(Kernel):
    """Stands for a kernel with nothing to tune, on the one X that a search uses."""

    def __init__(self, name: str, gram: np.ndarray) -> None:
        self.name, self.gram = name, gram

    def __call__(
        self, X: Matrix, Y: None = None, eval_gradient: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        K = self.gram.copy()
        return (K, np.empty((*K.shape, 0))) if eval_gradient else K

    def diag(self, X: Matrix) -> np.ndarray:
        return self.gram.diagonal()

    def is_stationary(self) -> bool:
        return False

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        return self.name


def remembering(kernel: Kernel, X: Matrix, *, inside: bool = False) -> Kernel:
    """The kernel with the same theta, whose fixed parts are computed on X once, here."""
    if not kernel.n_dims:
        costly = inside and not isinstance(kernel, ConstantKernel)
        return _Remembered(repr(kernel), kernel(X)) if costly else kernel
    if isinstance(kernel, KernelOperator):
        kernel = copy.copy(kernel)
        kernel.k1, kernel.k2 = (remembering(k, X, inside=True) for k in (kernel.k1, kernel.k2))
    return kernel


class Search:
    """The search for hyperparameters on some rows, whose `weights` are 0 for the outliers."""

    def __init__(
        self, likelihood: Likelihood, kernel: Kernel, X: Matrix, weights: np.ndarray, *, tune: bool
    ) -> None:
        self.likelihood = likelihood
        self.kernel = kernel
        self.X = X
        self.weights = weights
        self.tune = tune and kernel.n_dims > 0
        self._remembering = remembering(kernel, X) if self.tune else kernel
        self._last: dict[bytes, UnitGram] = {}

    def gram(self, theta: np.ndarray) -> UnitGram:
        """It is not computed again while theta stays the same."""
        key = theta.tobytes()
        if key not in self._last:
            self._last.clear()
            kernel = _with_theta(self._remembering, theta)
            self._last[key] = unit_gram(kernel, self.X, self.weights, gradient=self.tune)
        return self._last[key]

    def kernel_at(self, peak: Peak) -> Kernel:
        return _with_theta(self.kernel, peak.theta)

    def names_stopped(self, peak: Peak) -> str:
        free = [parameter for parameter in self.kernel.hyperparameters if not parameter.fixed]
        names = [parameter.name for parameter in free for _ in range(parameter.n_elements)]
        return ", ".join(dict.fromkeys(f"`{names[i]}`" for i in peak.stopped))

    def is_flat(self, peak: Peak) -> bool:
        return peak.gain < max(3, LEAST_EXPLAINED * self.likelihood.n_terms)

    def run(self) -> Peak:
        """Climb from the kernel as given; and from the data's own scale, if that start is in doubt."""
        if not self.tune:
            return self._climb_from(Start(np.empty(0), np.empty((0, 2))))
        given = Start(self.kernel.theta, self.kernel.bounds)
        peak = self._climb_from(given)
        if self.X.shape[0] < FEWEST_ROWS:
            return peak
        starts = starts_from_data(self.kernel, self.X[self.weights > 0])
        first = next(starts, None)
        failed = self.is_flat(peak) or peak.stopped.size > 0
        weak = peak.gain < self.likelihood.n_terms * math.log(2) / 2
        far = _FAR_IF_WEAK if weak else _FAR
        if first is None or (not failed and abs(first.theta - given.theta).max() < far):
            return peak
        others = [first, *starts]
        heights = [self._height(start) for start in others]
        if failed or max(heights) > self._height(given):
            with suppress(ValueError):  # the kernel may be unusable there
                rival = self._climb_from(others[np.argmax(heights)])
                if rival.gain > peak.gain + 0.5:
                    return rival
        return peak

    def _height(self, start: Start) -> float:
        try:
            K = self.gram(start.theta).K
            return self.likelihood.value(K, self.likelihood.start(K))
        except ValueError:
            return -math.inf

    def _climb_from(self, start: Start) -> Peak:
        own = self.likelihood.start(self.gram(start.theta).K)
        if not (self.tune and any(map(_is_sampled_and_free, leaves(self.kernel)))):
            return self._climb(own, start)
        # Fixed draws make the likelihood bumpy in theta, so a climb can end under its start.
        theta = np.clip(start.theta, *start.bounds.T)
        held = self._climb(own, Start(theta, np.c_[theta, theta]))
        peak = self._climb(own, start)
        return self._climb(held.own, start) if peak.gain < held.gain < math.inf else peak

    def _climb(self, own: np.ndarray, start: Start) -> Peak:
        """Equal bounds hold a hyperparameter fixed."""
        likelihood = self.likelihood
        bounds = np.r_[likelihood.bounds, start.bounds]
        low, high = bounds.T
        point = np.clip(np.r_[own, start.theta], low, high)
        free = low < high
        slopes = np.zeros(point.size)
        gain = math.inf
        if free.any():
            steps = iter(progress(itertools.count(), "Fitting by marginal likelihood"))

            # L-BFGS-B's first step is as long as the gradient, so it is given the mean over rows.
            def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
                next(steps)
                point[free] = values
                gram = self.gram(point[own.size :])
                value, gradient = likelihood.with_gradient(gram, point[: own.size])
                return -value / likelihood.n_terms, -gradient[free] / likelihood.n_terms

            tolerance = likelihood.tolerance
            options = {"ftol": tolerance, "gtol": 10 * tolerance, "maxiter": 200}
            found = optimize.minimize(
                loss, point[free], jac=True, method="L-BFGS-B", bounds=bounds[free], options=options
            )
            point[free] = found.x
            slopes[free] = -found.jac * likelihood.n_terms
            gain = -found.fun * likelihood.n_terms - likelihood.baseline
        stopped = ((point <= low) & (slopes < -_STEEP)) | ((point >= high) & (slopes > _STEEP))
        return Peak(
            own=point[: own.size],
            theta=point[own.size :],
            gain=gain,
            stopped=np.flatnonzero(stopped[own.size :]),
        )


def _with_theta(kernel: Kernel, theta: np.ndarray) -> Kernel:
    return kernel.clone_with_theta(theta) if theta.size else kernel


def _is_sampled_and_free(leaf: Kernel) -> bool:
    sampled = isinstance(leaf, PriorKernel) and KernelView(leaf).n_draws is not None
    return sampled and leaf.n_dims > 0

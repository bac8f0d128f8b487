"""The search for the hyperparameters of a kernel that the user gave, or of the default one."""

import copy
import math
from contextlib import suppress
from typing import Self

import numpy as np
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, KernelOperator

from ...._run.checks import check_finite
from ...._run.types import Matrix
from ....kernels.base import PriorKernel
from ....kernels.gradients import gram_and_pullback
from ....kernels.view import KernelView
from ...any_kernel import leaves
from ...diagnosis import FEWEST_ROWS
from .hops import past_bumps
from .objective import Block, Objective, Peak, Pullback, Start
from .starts import starts_from_data

_FAR = math.log(10)  # a start that is further than this from the data's own scale is in doubt
_FAR_IF_WEAK = math.log(2)  # the same, if the fit leaves over half of the variance as noise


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


class _GivenFamily:
    """One kernel at any theta, with no prior over it."""

    def __init__(self, kernel: Kernel, on_rows: Kernel) -> None:
        self.kernel = kernel
        self._on_rows = on_rows  # the same, for the rows of the search alone

    def gram(self, theta: np.ndarray, X: Matrix) -> tuple[np.ndarray, Pullback | None]:
        kernel = _with_theta(self._on_rows, theta)
        K, pullback = gram_and_pullback(kernel, X) if theta.size else (kernel(X), None)
        check_finite(K, f"The Gram matrix of {kernel!r}")
        return K, pullback

    def log_prior(self, own: np.ndarray, theta: np.ndarray) -> tuple[float, np.ndarray]:
        return 0.0, np.zeros(own.size + theta.size)

    def kernel_at(self, theta: np.ndarray) -> Kernel:
        return _with_theta(self.kernel, theta)


class Search:
    """The search on one block of rows."""

    def __init__(self, kernel: Kernel, block: Block, *, tune: bool) -> None:
        self.kernel = kernel
        self.block = block
        self.tune = tune and kernel.n_dims > 0
        family = _GivenFamily(kernel, remembering(kernel, block.X) if self.tune else kernel)
        self.objective = Objective(family, [block])

    def names_stopped(self, peak: Peak) -> str:
        free = [parameter for parameter in self.kernel.hyperparameters if not parameter.fixed]
        names = [parameter.name for parameter in free for _ in range(parameter.n_elements)]
        return ", ".join(dict.fromkeys(f"`{names[i]}`" for i in peak.stopped))

    def run(self) -> Peak:
        peak, start = self._best_climb()
        return self.objective.with_sites_refined(peak, start.bounds)

    def _best_climb(self) -> tuple[Peak, Start]:
        """From the kernel as given; and from the data's own scale, if that start is in doubt."""
        if not self.tune:
            fixed = Start(np.empty(0), np.empty((0, 2)))
            return self._climb_from(fixed), fixed
        given = Start(self.kernel.theta, self.kernel.bounds)
        peak = self._climb_from(given)
        if self.block.weights.sum() < FEWEST_ROWS or self.block.X.shape[0] < 2:
            return peak, given
        starts = starts_from_data(self.kernel, self.block.X[self.block.weights > 0])
        first = next(starts, None)
        failed = self.objective.is_flat(peak) or peak.stopped.size > 0
        weak = peak.gain < self.objective.n_terms * math.log(2) / 2
        far = _FAR_IF_WEAK if weak else _FAR
        if first is None or (not failed and abs(first.theta - given.theta).max() < far):
            return peak, given
        others = [first, *starts]
        heights = [self._height(start) for start in others]
        if failed or max(heights) > self._height(given):
            with suppress(ValueError):  # the kernel may be unusable there
                highest = others[np.argmax(heights)]
                rival = self._climb_from(highest)
                if rival.gain > peak.gain + 0.5:
                    return rival, highest
        return peak, given

    def _height(self, start: Start) -> float:
        try:
            return self.objective.value(self.objective.best_own(start.theta), start.theta)
        except ValueError:
            return -math.inf

    def _climb_from(self, start: Start) -> Peak:
        climb = self.objective.climb
        own = self.objective.best_own(start.theta)
        if not (self.tune and any(map(_is_sampled_and_free, leaves(self.kernel)))):
            return climb(own, start)
        # Fixed draws make the likelihood bumpy in theta, so a climb can end under its start.
        theta = np.clip(start.theta, *start.bounds.T)
        held = climb(own, Start(theta, np.c_[theta, theta]))
        peak = climb(own, start)
        if peak.gain < held.gain < math.inf:
            peak = climb(held.own, start)
        return past_bumps(self.objective, peak, start.bounds)


def _with_theta(kernel: Kernel, theta: np.ndarray) -> Kernel:
    return kernel.clone_with_theta(theta) if theta.size else kernel


def _is_sampled_and_free(leaf: Kernel) -> bool:
    sampled = isinstance(leaf, PriorKernel) and KernelView(leaf).n_draws is not None
    return sampled and leaf.n_dims > 0

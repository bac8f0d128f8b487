"""Fit a Gaussian process's hyperparameters by its marginal likelihood (empirical Bayes)."""

import copy
import itertools
from collections.abc import Callable
from functools import partial
from typing import Self, TypeAlias

import numpy as np
from scipy import linalg, optimize
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, KernelOperator

from ..._run.progress import progress
from ..._run.types import Matrix
from ...kernels.base import PriorKernel
from ...kernels.view import KernelView
from ..any_kernel import UnitGram, leaves, unit_gram

# The log marginal likelihood at some hyperparameters, and its gradient in them.
Objective: TypeAlias = Callable[[np.ndarray], tuple[float, np.ndarray]]


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor of a symmetric matrix, which is overwritten."""
    try:
        return linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError as error:
        raise ValueError(
            "The kernel is not positive semi-definite on X, or the noise is too small for it."
        ) from error


def times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """matrix @ vector without numpy's BLAS, whose threads would fight those of scipy's."""
    return np.einsum("ij,j->i", matrix, vector)


def free_hyperparameters(kernel: Kernel, tune: bool) -> tuple[np.ndarray, np.ndarray]:
    """The kernel's theta and its bounds, or none of them."""
    if not tune or not kernel.theta.size:
        return np.empty(0), np.empty((0, 2))
    return kernel.theta, kernel.bounds


def with_hyperparameters(kernel: Kernel, theta: np.ndarray) -> Kernel:
    return kernel.clone_with_theta(theta) if theta.size else kernel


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


def grams(kernel: Kernel, X: Matrix, tune: bool) -> Callable[[np.ndarray], UnitGram]:
    """`unit_gram` as a function of theta, which is not computed again while theta stays the same."""
    kernel = remembering(kernel, X) if tune else kernel
    last: dict[bytes, UnitGram] = {}

    def at(theta: np.ndarray) -> UnitGram:
        key = theta.tobytes()
        if key not in last:
            last.clear()
            last[key] = unit_gram(with_hyperparameters(kernel, theta), X, gradient=tune)
        return last[key]

    return at


def maximise(
    log_likelihood: Objective,
    own: tuple[np.ndarray, np.ndarray],
    theta: tuple[np.ndarray, np.ndarray],
    kernel: Kernel,
    n_rows: int,
    tolerance: float,
) -> np.ndarray:
    """The best of the learner's own parameters and then theta, each given as a start and bounds."""
    start, bounds = np.r_[own[0], theta[0]], np.r_[own[1], theta[1]]
    climb = partial(_climb, log_likelihood, n_rows=n_rows, tolerance=tolerance)
    sampled = (
        KernelView(leaf).n_draws is not None
        for leaf in leaves(kernel)
        if isinstance(leaf, PriorKernel) and leaf.n_dims
    )
    if not theta[0].size or not any(sampled):
        return climb(start, bounds)[1]
    # Fixed draws make the likelihood bumpy in theta, so a climb can end under the given kernel's.
    held = np.clip(theta[0], *theta[1].T)
    held_value, base = climb(start, np.r_[own[1], np.c_[held, held]])
    value, point = climb(start, bounds)
    return point if value >= held_value else climb(base, bounds)[1]


def _climb(
    log_likelihood: Objective,
    start: np.ndarray,
    bounds: np.ndarray,
    n_rows: int,
    tolerance: float,
) -> tuple[float, np.ndarray]:
    """A peak of the log likelihood for each row, and its place. Equal bounds hold a parameter fixed."""
    free = bounds[:, 0] < bounds[:, 1]
    point = np.clip(start, *bounds.T)
    if not free.any():
        return -np.inf, point
    steps = iter(progress(itertools.count(), "Fitting by marginal likelihood"))

    # L-BFGS-B's first step is as long as the gradient, so it is given the mean over rows.
    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        next(steps)
        point[free] = values
        value, gradient = log_likelihood(point)
        return -value / n_rows, -gradient[free] / n_rows

    options = {"ftol": tolerance, "gtol": 10 * tolerance, "maxiter": 200}
    peak = optimize.minimize(
        loss, point[free], jac=True, method="L-BFGS-B", bounds=bounds[free], options=options
    )
    point[free] = peak.x
    return -peak.fun, point

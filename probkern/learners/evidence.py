"""Fit a Gaussian process's parameters by its marginal likelihood."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy import linalg, optimize
from sklearn.gaussian_process.kernels import Kernel

from .._run.progress import progress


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


def free_parameters(kernel: Kernel, tune: bool) -> tuple[np.ndarray, np.ndarray]:
    """The kernel's theta and its bounds, or none of them."""
    if not tune or not kernel.theta.size:
        return np.empty(0), np.empty((0, 2))
    return kernel.theta, kernel.bounds


def with_parameters(kernel: Kernel, theta: np.ndarray) -> Kernel:
    return kernel.clone_with_theta(theta) if theta.size else kernel


def maximise(
    evidence: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    bounds: np.ndarray,
    n_rows: int,
    tolerance: float,
) -> np.ndarray:
    """Climb the log marginal likelihood. Equal bounds hold a parameter fixed."""
    free = bounds[:, 0] < bounds[:, 1]
    point = np.clip(start, *bounds.T)
    if not free.any():
        return point
    steps = iter(progress(itertools.count(), "Fitting by marginal likelihood"))

    # L-BFGS-B's first step is as long as the gradient, so it is given the mean over rows.
    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        next(steps)
        point[free] = values
        value, gradient = evidence(point)
        return -value / n_rows, -gradient[free] / n_rows

    options = {"ftol": tolerance, "gtol": 10 * tolerance, "maxiter": 200}
    point[free] = optimize.minimize(
        loss, point[free], jac=True, method="L-BFGS-B", bounds=bounds[free], options=options
    ).x
    return point

"""Gaussian-process regression."""

import math
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.base import RegressorMixin
from sklearn.gaussian_process.kernels import Kernel

from ..._run.checks import check_flag, check_integer, check_number, check_positive
from ..._run.memory import require_memory
from ..._run.state import all_or_nothing
from ..._run.types import Matrix, MatrixLike
from ...priors import Normal
from ..any_kernel import unit_gram
from ..base import KernelLearner
from .marginal_likelihood import (
    cholesky,
    free_hyperparameters,
    grams,
    maximise,
    times,
    with_hyperparameters,
)

_JITTER = 1e-10  # added to the scaled kernel's diagonal, so that repeated rows can be factored


class GPRegressor(RegressorMixin, KernelLearner):
    """Gaussian-process regression for any kernel.

    The model is y = mean + scale · g(x) + noise · ε, where ε is standard normal and g has the
    kernel, divided by its mean diagonal, as its covariance.

    Parameters
    ----------
    kernel : Kernel, optional
        One of probkern's, or of scikit-learn's Gaussian-process kernels, or a sum or product. By
        default, a ``DeepKernel`` with a bias near the mean length of a row.
    noise : float, optional
        The standard deviation of the noise, in the units of y. By default it is fitted.
    scale : float, optional
        The prior standard deviation of the function, in the units of y. By default it is fitted.
    tune_kernel : bool, default=True
        Fit the kernel's continuous hyperparameters too. The search finds a local maximum.
    center : bool, default=True
        Take the mean of y as the prior mean. Otherwise it is 0.

    Attributes
    ----------
    kernel_ : Kernel
        The kernel, with its fitted hyperparameters.
    offset_ : ndarray
        Subtracted from each row. It is 0 unless the default kernel met rows far from the origin.
    kernel_mean_ : float
        The mean diagonal, by which the kernel is divided.
    noise_, scale_ : float
    log_marginal_likelihood_ : float
        log p(y | X) at these hyperparameters. Compare kernels on the same data by it.

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> gp = pk.GPRegressor().fit(X, np.sin(X[:, 0]))
    >>> mean, std = gp.predict([[1.5]], return_std=True)
    >>> mean.round(2)
    array([1.])
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        noise: float | None = None,
        scale: float | None = None,
        tune_kernel: bool = True,
        center: bool = True,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.scale = scale
        self.tune_kernel = tune_kernel
        self.center = center

    @all_or_nothing
    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Fit the free hyperparameters by the marginal likelihood, and condition on the data.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        y : array-like of shape (n,)

        Returns
        -------
        self
        """
        if self.noise is not None:
            check_number(self.noise, "noise", "None, or a number of 0 or more", lambda v: v >= 0)
        if self.scale is not None:
            check_positive(self.scale, "scale")
        X, y = self._check_training(X, y)
        check_flag(self.center, "center")
        self._set_kernel(X)
        X = self._rows_for_gram(X, 4, tune=check_flag(self.tune_kernel, "tune_kernel"))
        y = self._standardise(y)

        point = self._search(X, y)
        scale, noise = np.exp(point[:2])
        self.kernel_ = with_hyperparameters(self.kernel_, point[2:])
        K, level, _ = unit_gram(self.kernel_, X)
        value, self._factor, self._coefficients = _condition(K, y, scale, noise)
        self._rows = X
        self.scale_ = self.scale or float(scale * self._unit)
        self.noise_ = float(noise * self._unit) if self.noise is None else self.noise
        self.log_marginal_likelihood_ = value - y.size * math.log(self._unit)
        self.kernel_mean_ = level
        return self

    def _standardise(self, y: np.ndarray) -> np.ndarray:
        # Dividing by the largest value first keeps the squares in range.
        largest = float(abs(y).max()) or 1.0
        y = y / largest
        mean = y.mean() if self.center else 0.0
        spread = math.sqrt(np.mean((y - mean) ** 2)) or 1.0
        self._mean, self._unit = mean * largest, spread * largest
        return (y - mean) / spread

    def _search(self, X: Matrix, y: np.ndarray) -> np.ndarray:
        """The best (log scale, log noise, theta), for standardised y."""
        theta, theta_bounds = free_hyperparameters(self.kernel_, self.tune_kernel)
        bounds = np.log([(1e-4, 1e5), (1e-5, 1e1)])
        for i, given in enumerate((self.scale, self.noise)):
            if given is not None:
                bounds[i] = math.log(max(given / self._unit, 1e-100))
        gram = grams(self.kernel_, X, bool(theta.size))

        # "All noise" and "no noise" are often local maxima, so start from the best of a few.
        grid = np.log(list(product((1, 10), (0.03, 0.3, 0.9))))
        starts = np.unique(np.clip(grid, *bounds.T), axis=0)
        start = starts[0]
        if len(starts) > 1:
            values = [_condition(gram(theta)[0], y, *np.exp(point))[0] for point in starts]
            start = starts[np.argmax(values)]

        def log_likelihood(point: np.ndarray) -> tuple[float, np.ndarray]:
            scale, noise = np.exp(point[:2])
            K, _, dK = gram(point[2:])
            value, factor, b = _condition(K, y, scale, noise)
            inverse = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
            trace = inverse.trace()

            def slope(M: np.ndarray) -> float:
                # tr((b bᵀ − C⁻¹) M), where `inverse` holds one triangle of C⁻¹.
                both = 2 * np.einsum("ij,ij", inverse, M) - inverse.diagonal() @ M.diagonal()
                return b @ times(M, b) - both

            white = b @ b - trace
            kernel_slopes = [slope(dK[:, :, i]) for i in range(theta.size)]
            return value, np.r_[
                scale**2 * (slope(K) + _JITTER * white),
                noise**2 * white,
                scale**2 / 2 * np.array(kernel_slopes),
            ]

        return maximise(
            log_likelihood, (start, bounds), (theta, theta_bounds), self.kernel_, y.size, 1e-7
        )

    def predict(
        self,
        X: MatrixLike,
        return_std: bool = False,
        *,
        return_cov: bool = False,
        include_noise: bool = True,
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict the mean, and on request its deviation or covariance.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        return_std, return_cov : bool, default=False
            At most one of them.
        include_noise : bool, default=True
            Describe a new observation. False describes the function underneath it.

        Returns
        -------
        mean : ndarray of shape (n,)
        std or cov : ndarray of shape (n,) or (n, n)
            Only if asked for.
        """
        X = self._check_new(X)
        if return_std and return_cov:
            raise ValueError("Ask for return_std or return_cov, not both.")
        if return_cov:
            mean, covariance = self._joint(X, include_noise)
            return mean, covariance * self._unit * self._unit
        signal, noise = self._variances(include_noise)
        means, variances = [], []
        for rows, K in self._blocks(X, self._rows):
            means.append(self._mean_from(K))
            if return_std:
                v = self._whitened(K)
                prior = signal * self.kernel_.diag(rows) / self.kernel_mean_
                variances.append(np.maximum(prior - np.einsum("ij,ij->j", v, v), 0) + noise)
        if return_std:
            return np.concatenate(means), np.sqrt(np.concatenate(variances)) * self._unit
        return np.concatenate(means)

    def sample_y(
        self,
        X: MatrixLike,
        n_samples: int = 1,
        *,
        random_state: int = 0,
        include_noise: bool = True,
    ) -> np.ndarray:
        """Draw from the posterior, jointly over the rows of X.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        n_samples : int, default=1
        random_state : int, default=0
        include_noise : bool, default=True
            Draw new observations. False draws functions.

        Returns
        -------
        ndarray of shape (n, n_samples)

        Examples
        --------
        >>> import probkern as pk
        >>> gp = pk.GPRegressor().fit([[0.0], [1.0], [2.0]], [0.0, 1.0, 4.0])
        >>> gp.sample_y([[0.5], [1.5]], 10).shape
        (2, 10)
        """
        check_integer(n_samples, "n_samples", 1)
        mean, covariance = self._joint(self._check_new(X), include_noise)
        # The symmetric root exists for a singular matrix, and does not depend on LAPACK's signs.
        values, vectors = linalg.eigh(covariance, overwrite_a=True)
        z = Normal(shape=mean.shape).sample(n_samples, random_state=random_state).T
        deviations = vectors @ (np.sqrt(np.maximum(values, 0))[:, None] * (vectors.T @ z))
        return mean[:, None] + self._unit * deviations

    @property
    def intercept_(self) -> float:
        """The prior mean."""
        return float(self._mean)

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        return self._rows, self._unit * self._variances()[0] * self._coefficients

    def _variances(self, include_noise: bool = True) -> tuple[float, float]:
        """Those of the function and of the noise, for standardised y."""
        noise = self.noise_ if include_noise else 0.0
        return (self.scale_ / self._unit) ** 2, (noise / self._unit) ** 2

    def _mean_from(self, K: np.ndarray) -> np.ndarray:
        return self._mean + self._unit * (self._variances()[0] * (K @ self._coefficients))

    def _whitened(self, K: np.ndarray) -> np.ndarray:
        v = linalg.solve_triangular(self._factor, K.T, lower=True, check_finite=False)
        return self._variances()[0] * v

    def _joint(self, X: Matrix, include_noise: bool) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean, and the covariance of standardised y."""
        n = X.shape[0]
        require_memory(
            24 * n * (n + self._rows.shape[0]), f"The covariance of {n:,} rows", "Use fewer rows."
        )
        X = self._as_kernel_input(X)
        signal, noise = self._variances(include_noise)
        K = self._against(X, self._rows)
        v = self._whitened(K)
        covariance = signal / self.kernel_mean_ * self.kernel_(X) - v.T @ v
        covariance.flat[:: n + 1] += noise
        return self._mean_from(K), covariance


def _condition(
    K: np.ndarray, y: np.ndarray, scale: float, noise: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """log p(y), the Cholesky factor of its covariance C, and C⁻¹ y."""
    covariance = scale**2 * K
    covariance.flat[:: y.size + 1] += noise**2 + _JITTER * scale**2
    factor = cholesky(covariance)
    b = linalg.cho_solve((factor, True), y, check_finite=False)
    value = -y @ b / 2 - np.log(factor.diagonal()).sum() - y.size / 2 * math.log(2 * math.pi)
    return float(value), factor, b

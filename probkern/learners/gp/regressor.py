"""Gaussian-process regression."""

import math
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
from ..diagnosis import FEWEST_ROWS, LEAST_EXPLAINED, Fault, dominant_row, explained, warn
from ..duplicates import observations
from ..lapack import whitened
from ..outliers import inliers
from .gaussian import GaussianLikelihood
from .marginal_likelihood import Peak, Search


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
        The standard deviation of the noise, in the units of y. By default it is fitted, and a row
        that is repeated with the same y then counts once in the search.
    scale : float, optional
        The prior standard deviation of the function, in the units of y. By default it is fitted.
    tune_kernel : bool, default=True
        Fit the kernel's continuous hyperparameters too. The search finds a local maximum, from the
        given values and, if those do not suit X, from its own scale.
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
        typical = inliers(X)
        self._set_kernel(X, typical)
        X = self._rows_for_gram(X, 4, tune=check_flag(self.tune_kernel, "tune_kernel"))
        y = self._standardise(y)

        search, peak = self._search(X, y, typical)
        scale, noise = np.exp(peak.own)
        self.kernel_ = search.kernel_at(peak)
        if search.X.shape[0] == y.size:
            K, level, _ = search.gram(peak.theta)
        else:
            del search  # with its matrices, which leave out the duplicates
            K, level, _ = unit_gram(self.kernel_, X, typical)
        value, self._factor, self._coefficients = self._likelihood(y).condition(K, peak.own)
        self._rows = X
        self.scale_ = float(scale * self._unit) if self.scale is None else self.scale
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

    def _likelihood(self, y: np.ndarray) -> GaussianLikelihood:
        return GaussianLikelihood(
            y,
            scale=None if self.scale is None else self.scale / self._unit,
            noise=None if self.noise is None else self.noise / self._unit,
        )

    def _search(self, X: Matrix, y: np.ndarray, typical: np.ndarray) -> tuple[Search, Peak]:
        def search_on(rows: np.ndarray | slice, weights: np.ndarray) -> Search:
            likelihood = self._likelihood(y[rows])
            return Search(likelihood, self.kernel_, X[rows], weights, tune=self.tune_kernel)

        # Rows that were entered twice agree exactly, which would drive the noise to 0.
        rows, counts = observations(X, y)
        if self.noise is not None or rows.size < FEWEST_ROWS:
            rows, counts = np.arange(y.size), np.ones(y.size, int)
        search = search_on(rows, counts * typical[rows])
        peak = search.run()
        if 2 * rows.size < y.size and search.is_flat(peak):
            warn(self, Fault.DUPLICATES)
            search = search_on(slice(None), typical)
            peak = search.run()
        else:
            self._diagnose(search, peak, y[rows])
        return search, peak

    def _diagnose(self, search: Search, peak: Peak, y: np.ndarray) -> None:
        if y.size < FEWEST_ROWS:
            return
        outlier = dominant_row(y)
        if outlier is None and not peak.stopped.size and peak.gain > 3 + y.size / 10:
            return  # plainly a good fit, so the inverse below is spared
        fit = self._likelihood(y).condition(search.gram(peak.theta).K, peak.own)
        errors = fit.leave_one_out_errors()
        share = explained(errors, y)
        if outlier is not None:  # it does no harm if the other rows are fitted well
            share = max(share, explained(np.delete(errors, outlier), np.delete(y, outlier)))
        if outlier is not None and share < 0.5:
            warn(self, Fault.OUTLIER, value=self._mean + self._unit * y[outlier])
        elif peak.stopped.size and share < 0.99:
            warn(self, Fault.AT_BOUND, names=search.names_stopped(peak))
        elif share < LEAST_EXPLAINED:
            warn(self, Fault.FLAT)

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
        return self._variances()[0] * whitened(self._factor, K)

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

"""Gaussian-process regression."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ..._run.checks import check_choice, check_flag, check_integer, check_number, check_positive
from ..._run.memory import require_memory
from ..._run.state import all_or_nothing
from ..._run.types import Matrix, MatrixLike, TableLike
from ..any_kernel import has_white_noise
from ..outliers import inliers
from ..targets import as_numbers, check_weights, target_columns
from .base import GPLearner, KernelChoice
from .likelihoods.noise import Draw, GaussianNoise
from .likelihoods.poisson import PoissonCounts
from .likelihoods.student import StudentNoise
from .observations import may_be_repeats, merge
from .regression import Fitter, NoiseModel
from .solvers.exact import Exact

_MODELS: dict[str, type[NoiseModel]] = {
    "gaussian": GaussianNoise,
    "student": StudentNoise,
    "poisson": PoissonCounts,
}
Prediction = np.ndarray | tuple[np.ndarray, np.ndarray]


class GPRegressor(RegressorMixin, GPLearner):
    """Gaussian-process regression, with any kernel or with a prior that it learns from a raw table.

    The model is y = mean + scale · g(x) + noise · ε, where ε has variance 1 and g has the
    kernel, divided by its mean diagonal, as its covariance.

    Parameters
    ----------
    kernel : Kernel or "auto", optional
        "auto" takes a table with numbers, categories, dates and gaps, and learns how much each column
        matters. It is exact up to 10,000 distinct rows, and approximates past that. Otherwise give
        one of probkern's kernels, or of scikit-learn's Gaussian-process kernels, or a sum or product. By
        default, a ``DeepKernel`` with a bias near the mean length of a row.
    noise : float, optional
        The standard deviation of the noise at weight 1, in the units of y. By default it is fitted,
        and a row that is repeated with the same y then counts once in the search.
    scale : float, optional
        The prior standard deviation of the function, in the units of y. By default it is fitted.
    tune_kernel : bool, default=True
        Fit the kernel's continuous hyperparameters too. The search finds a local maximum, from the
        given values and, if those do not suit X, from its own scale.
    center : bool, default=True
        Take the mean of y as the prior mean, or its median for "student". Otherwise it is 0.
    likelihood : {"gaussian", "student", "poisson"}, default="gaussian"
        With "student", ε is a t of four degrees of freedom, so outliers in y do little harm. With
        "poisson", y is a count, mean + scale · g(x) is the logarithm of its rate, and the noise is the
        deviation of a gamma factor on that rate.

    Attributes
    ----------
    kernel_ : Kernel
        The kernel, with its fitted hyperparameters. For "auto" it acts on features made from the table.
    relevances_ : dict
        For "auto": how much the fitted function depends on each column, as shares that sum to 1.
    offset_ : ndarray
        Subtracted from each row. It is 0 unless the default kernel met rows far from the origin.
    kernel_mean_ : float
        The mean diagonal, by which the kernel is divided.
    noise_, scale_ : float
    log_marginal_likelihood_ : float
        log p(y | X) at these hyperparameters. Compare kernels on the same data by it.
    estimators_ : list of GPRegressor
        If y has several columns, the process of each. The numbers above then have an entry for each,
        and ``relevances_`` is their mean.

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> gp = pk.GPRegressor().fit(X, np.sin(X[:, 0]))
    >>> mean, std = gp.predict([[1.5]], return_std=True)
    >>> mean.round(2)
    array([1.])
    >>> flats = {"area": [40, 55, 70, 85, 100, None] * 2, "town": ["Ely"] * 6 + ["Bath"] * 6}
    >>> rent = [600, 750, 900, 1050, 1200, 900, 900, 1050, 1200, 1350, 1500, 1200]
    >>> pk.GPRegressor("auto").fit(flats, rent).predict({"area": [60], "town": ["Bath"]}).round(-2)
    array([1100.])
    """

    def __init__(
        self,
        kernel: KernelChoice = None,
        *,
        noise: float | None = None,
        scale: float | None = None,
        tune_kernel: bool = True,
        center: bool = True,
        likelihood: str = "gaussian",
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.scale = scale
        self.tune_kernel = tune_kernel
        self.center = center
        self.likelihood = likelihood

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.likelihood == "poisson"
        # Counts may have several columns too, but scikit-learn would try that on negative ones.
        tags.target_tags.multi_output = not tags.target_tags.positive_only
        return tags

    @all_or_nothing
    def fit(
        self, X: MatrixLike | TableLike, y: ArrayLike, *, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the free hyperparameters by the marginal likelihood, and condition on the data.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d), or for "auto" a frame
        y : array-like of shape (n,) or (n, n_targets)
        sample_weight : array-like of shape (n,), optional
            It divides the variance of a row's noise. For "poisson" it is the row's exposure, and y
            is the count for each unit of that.

        Returns
        -------
        self
        """
        self._check_arguments()
        learns_prior = self._begin_fit()
        columns = target_columns(y, type(self).__name__)
        if len(columns) > 1:
            return self._fit_each(X, columns, sample_weight)
        y = self._check_target(*columns.values())
        weights = check_weights(sample_weight, y.size)
        if learns_prior:
            rows, typical = self._fit_design(cast(TableLike, X), weights > 0), weights > 0
        else:
            rows, typical = self._for_given_kernel(cast(MatrixLike, X), weights)
        self._fit_rows(rows, y, weights, typical)
        return self

    def _check_arguments(self) -> None:
        if self.noise is not None:
            check_number(self.noise, "noise", "None, or a number of 0 or more", lambda v: v >= 0)
        if self.scale is not None:
            check_positive(self.scale, "scale")
        check_flag(self.center, "center")
        check_flag(self.tune_kernel, "tune_kernel")
        check_choice(self.likelihood, "likelihood", tuple(_MODELS))

    def _check_target(self, column: np.ndarray) -> np.ndarray:
        y = as_numbers(column)
        if self.likelihood == "poisson" and (y < 0).any():
            row = np.argmax(y < 0)
            raise ValueError(f'likelihood="poisson" is for counts, but y is {y[row]} at row {row}.')
        return y

    def _for_given_kernel(self, X: MatrixLike, weights: np.ndarray) -> tuple[Matrix, np.ndarray]:
        """X as the kernel takes it, and which of its rows are no outliers."""
        rows = self._check_input(X, reset=True)
        check_consistent_length(rows, weights)
        counts = weights if may_be_repeats(weights) else (weights > 0).astype(float)
        typical = inliers(rows, counts) & (weights > 0)
        self._set_kernel(rows, counts * typical)
        return self._rows_for_gram(rows, 4, tune=self.tune_kernel), typical

    def _fit_rows(self, X: Matrix, y: np.ndarray, weights: np.ndarray, typical: np.ndarray) -> None:
        kind = _MODELS[self.likelihood]
        is_white = self._design is None and has_white_noise(self.kernel_)
        # A y that is not whole is a count over an exposure, and no row that was seen several times.
        are_exposures = kind is PoissonCounts and bool((y % 1).any())
        is_weighted = bool(np.any((weights != 0) & (weights != 1)))
        as_repeats = may_be_repeats(weights) and not (are_exposures or is_white)
        if is_weighted and self.noise is not None:
            as_repeats = False
        merged = partial(
            merge, X, y, weights, typical, finds_copies=kind.noise_varies, keeps_apart=is_white
        )
        sample = merged(weights_are_repeats=as_repeats)
        with_precisions = None
        if as_repeats and is_weighted and kind.noise_varies:
            with_precisions = merged(weights_are_repeats=False)
        self._model = kind.fit(sample.observed.y, sample.observed.influences, self.center)
        prior = self._design or self.kernel_
        fitter = Fitter(self, prior, self._model, self.scale, self.noise, self.tune_kernel)
        fit = fitter.fit(sample, with_precisions)
        self._solver, self._entries = fit.solver, fit.entries
        self.kernel_, self.kernel_mean_ = fit.solver.kernel, fit.kernel_mean
        self.scale_, self.noise_ = fit.scale, fit.noise
        self.log_marginal_likelihood_ = float(fit.log_marginal_likelihood)

    def _fit_each(
        self,
        X: MatrixLike | TableLike,
        columns: Mapping[Hashable, np.ndarray],
        sample_weight: ArrayLike | None,
    ) -> Self:
        for name, column in columns.items():
            try:
                self._check_target(column)
            except ValueError as error:
                raise ValueError(f"In the target {name!r}: {error}") from None
        self.estimators_ = [
            clone(self).fit(X, column, sample_weight=sample_weight) for column in columns.values()
        ]
        first = self.estimators_[0]
        for name in ("n_features_in_", "feature_names_in_", "offset_"):
            if hasattr(first, name):
                setattr(self, name, getattr(first, name))
        self.kernel_ = [gp.kernel_ for gp in self.estimators_]
        for name in ("kernel_mean_", "scale_", "noise_", "log_marginal_likelihood_"):
            setattr(self, name, np.array([getattr(gp, name) for gp in self.estimators_]))
        return self

    def _for_each_target(self, method: Callable[["GPRegressor"], Prediction]) -> Prediction:
        results = [method(gp) for gp in self.estimators_]
        if isinstance(results[0], tuple):
            first, second = (np.stack(parts, -1) for parts in zip(*results, strict=True))
            return first, second
        return np.stack(results, -1)

    def predict(
        self,
        X: MatrixLike | TableLike,
        return_std: bool = False,
        *,
        return_cov: bool = False,
        include_noise: bool = True,
    ) -> Prediction:
        """Predict the mean, and on request its deviation or covariance.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d), or for "auto" a frame
        return_std, return_cov : bool, default=False
            At most one of them.
        include_noise : bool, default=True
            Describe a new observation of weight 1. False describes the function underneath it.

        Returns
        -------
        mean : ndarray of shape (n,)
        std or cov : ndarray of shape (n,) or (n, n)
            Only if asked for. Several targets add a last axis to each.
        """
        if hasattr(self, "estimators_"):
            options = {"return_cov": return_cov, "include_noise": include_noise}
            return self._for_each_target(lambda gp: gp.predict(X, return_std, **options))
        rows = self._check_new(cast(MatrixLike, X))
        if return_std and return_cov:
            raise ValueError("Ask for return_std or return_cov, not both.")
        model, noise = self._model, self._noise_variance
        if return_cov:
            f, covariance = self._joint(rows)
            mean = model.expected(f, covariance.diagonal())
            return mean, model.covariance(f, covariance, noise, include_noise)
        if not return_std and isinstance(model, GaussianNoise):  # then no variance is needed
            means = np.concatenate([self._solver.means(block) for block in self._new_rows(rows)])
            return model.expected(means[:, 0], 0)
        means, variances = self._marginals(rows)
        mean = model.expected(means[:, 0], variances)
        if return_std:
            return mean, model.deviations(means[:, 0], variances, noise, include_noise)
        return mean

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Predict each training row from all the others, without fitting again.

        The hyperparameters stay as they were fitted on all rows, so the errors are a little too
        small. Copies of a row are left out with it.

        Returns
        -------
        mean, std : ndarray of shape (n,) or (n, n_targets)
            Of each row's y, at its own weight.

        Examples
        --------
        >>> import numpy as np, probkern as pk
        >>> X = np.linspace(0, 6, 50)[:, None]
        >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.1, 50)
        >>> y[20] += 1
        >>> mean, std = pk.GPRegressor().fit(X, y).leave_one_out()
        >>> np.flatnonzero(abs(y - mean) > 3 * std)
        array([20])
        """
        check_is_fitted(self, "kernel_mean_")
        if hasattr(self, "estimators_"):
            return cast(tuple, self._for_each_target(GPRegressor.leave_one_out))
        means, variances = self._left_out()
        f, noise, weights = means[:, 0], self._noise_variance, self._entries.weights
        deviations = self._model.deviations(f, variances, noise, True, weights)
        return self._model.expected(f, variances), deviations

    def sample_y(
        self,
        X: MatrixLike | TableLike,
        n_samples: int = 1,
        *,
        random_state: int = 0,
        include_noise: bool = True,
    ) -> np.ndarray:
        """Draw from the posterior, jointly over the rows of X.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d), or for "auto" a frame
        n_samples : int, default=1
        random_state : int, default=0
        include_noise : bool, default=True
            Draw new observations. False draws functions.

        Returns
        -------
        ndarray of shape (n, n_samples) or (n, n_targets, n_samples)

        Examples
        --------
        >>> import probkern as pk
        >>> gp = pk.GPRegressor().fit([[0.0], [1.0], [2.0]], [0.0, 1.0, 4.0])
        >>> gp.sample_y([[0.5], [1.5]], 10).shape
        (2, 10)
        """
        check_integer(n_samples, "n_samples", 1)
        if hasattr(self, "estimators_"):
            first = check_integer(random_state, "random_state", 0) * len(self.estimators_)
            draws = [
                gp.sample_y(X, n_samples, random_state=first + i, include_noise=include_noise)
                for i, gp in enumerate(self.estimators_)
            ]
            return np.stack(draws, 1)
        draw = Draw(*self._joint(self._check_new(cast(MatrixLike, X))), n_samples, random_state)
        return self._model.sample(draw, self._noise_variance, include_noise)

    def alpha(self, weights: ArrayLike | Mapping[str, ArrayLike]) -> np.ndarray:
        if hasattr(self, "estimators_"):
            return np.stack([gp.alpha(weights) for gp in self.estimators_], -1)
        return super().alpha(weights)

    alpha.__doc__ = GPLearner.alpha.__doc__

    @property
    def intercept_(self) -> float | np.ndarray:
        """The prior mean."""
        check_is_fitted(self, "kernel_mean_")
        if hasattr(self, "estimators_"):
            return np.array([gp.intercept_ for gp in self.estimators_])
        return float(self._model.mean)

    @property
    def _noise_variance(self) -> float:
        """For standardised y."""
        return (self.noise_ / self._model.unit) ** 2

    def _relevances(self) -> dict[Hashable, float]:
        if not hasattr(self, "estimators_"):
            return super()._relevances()
        each = [gp.relevances_ for gp in self.estimators_]
        return {name: float(np.mean([shares[name] for shares in each])) for name in each[0]}

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        solver = cast(Exact, self._solver)
        size = self._model.unit * solver.signal * self.kernel_mean_
        return solver.rows, size * solver.coefficients[:, 0]

    def _joint(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """The function's posterior mean and covariance, for standardised y."""
        n = X.shape[0]
        what = f"The covariance of {n:,} rows"
        require_memory(24 * n * (n + self._solver.rows.shape[0]), what, "Use fewer rows.")
        means, covariance = self._solver.joint(self._as_kernel_input(X))
        return means[:, 0], covariance

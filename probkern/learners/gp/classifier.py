"""Gaussian-process classification."""

import math
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..._run.checks import check_flag, check_number
from ..._run.state import all_or_nothing
from ..._run.types import Matrix, MatrixLike, TableLike
from ..diagnosis import FEWEST_ROWS, LEAST_EXPLAINED, Fault, warn
from ..one_versus_one import Pair, by_pair, pairs_of
from ..outliers import inliers
from ..targets import as_column, classes_in, encode_classes
from .base import GPLearner, KernelChoice
from .indicators import fit_indicators
from .likelihoods.probit import ProbitLikelihood
from .pairs import Pairs
from .tuning.objective import Block
from .tuning.search import Search

_SCALES = (1e-2, 1e3)


class GPClassifier(ClassifierMixin, GPLearner):
    """Gaussian-process classification, with any kernel or with a prior that it learns from a raw table.

    With a kernel, the model is p(y = 1 | x) = Φ(scale · g(x)), where g has the kernel, divided by its mean
    diagonal, as its covariance. The posterior is approximated by expectation propagation. With more
    than two classes each pair has its own g, and their probabilities are coupled.

    With "auto", it regresses each class's indicator under one learnt prior, and turns those scores
    into probabilities by a soft-max that is fitted to their leave-one-out values.

    Parameters
    ----------
    kernel : Kernel or "auto", optional
        "auto" takes a table with numbers, categories, dates and gaps, and learns how much each column
        matters. It is exact up to 10,000 distinct rows, and approximates past that. Otherwise give
        one of probkern's, or of scikit-learn's Gaussian-process kernels, or a sum or product. By
        default, a ``DeepKernel`` with a bias near the mean length of a row.
    scale : float, optional
        The prior standard deviation of the latent function, up to 1,000. By default it is fitted.
    tune_kernel : bool, default=True
        Fit the kernel's continuous hyperparameters too. The search finds a local maximum, from the
        given values and, if those do not suit X, from its own scale.

    Attributes
    ----------
    classes_ : ndarray
    kernel_ : Kernel
        The kernel, with its fitted hyperparameters.
    relevances_ : dict
        For "auto": how much the classes' scores depend on each column, as shares that sum to 1.
    offset_ : ndarray
        Subtracted from each row. It is 0 unless the default kernel met rows far from the origin.
    kernel_mean_ : float
        The mean diagonal, by which the kernel is divided.
    scale_ : float
    log_marginal_likelihood_ : float
        The approximate log p(y | X), summed over the pairs of classes. For "auto" it is the density of
        the indicators, which cannot be compared with that.

    Examples
    --------
    >>> import probkern as pk
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> pk.GPClassifier().fit(X, y).predict_proba(X[:1]).round(1)
    array([[1., 0., 0.]])
    """

    def __init__(
        self, kernel: KernelChoice = None, *, scale: float | None = None, tune_kernel: bool = True
    ) -> None:
        self.kernel = kernel
        self.scale = scale
        self.tune_kernel = tune_kernel

    @all_or_nothing
    def fit(self, X: MatrixLike | TableLike, y: ArrayLike) -> Self:
        """Fit the free hyperparameters by the marginal likelihood, and condition on the data.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d), or for "auto" a frame
        y : array-like of shape (n,)

        Returns
        -------
        self
        """
        if self.scale is not None:
            wanted = f"None, or a positive number up to {_SCALES[1]:,.0f}"
            check_number(self.scale, "scale", wanted, lambda v: 0 < v <= _SCALES[1])
        check_flag(self.tune_kernel, "tune_kernel")
        if self._begin_fit():
            self._fit_learnt(cast(TableLike, X), y)
        else:
            self._fit_pairs(*self._check_training(cast(MatrixLike, X), y))
        return self

    def _fit_learnt(self, X: TableLike, y: ArrayLike) -> None:
        labels = as_column(y, type(self).__name__)
        rows = self._fit_design(X, np.ones(labels.size, bool))
        classes_in(labels)
        self.classes_, codes = encode_classes(labels)
        assert self._design is not None
        fit = fit_indicators(self._design, rows, codes, self.scale, tune=self.tune_kernel)
        self._solver, self._entries, self._calibration = fit.solver, fit.entries, fit.calibration
        self.kernel_, self.kernel_mean_, self.scale_ = fit.solver.kernel, fit.kernel_mean, fit.scale
        self.log_marginal_likelihood_ = fit.log_marginal_likelihood
        if codes.size >= FEWEST_ROWS and fit.explained < LEAST_EXPLAINED:
            warn(self, Fault.NO_PATTERN)

    def _fit_pairs(self, X: Matrix, y: np.ndarray) -> None:
        self.classes_, self._codes = encode_classes(y)
        typical = inliers(X)
        self._set_kernel(X, typical)
        self._rows = self._rows_for_gram(X, 5, tune=self.tune_kernel)

        scales = _SCALES if self.scale is None else (self.scale, self.scale)
        likelihood = ProbitLikelihood(self._pairs(), scales)
        search = Search(self.kernel_, Block(likelihood, self._rows, typical), tune=self.tune_kernel)
        peak = search.run()
        self.scale_ = math.exp(peak.own[0]) if self.scale is None else self.scale
        self.kernel_ = search.objective.family.kernel_at(peak.theta)
        (K,), self.kernel_mean_, _ = search.objective.grams(peak.theta)
        self._posteriors, left_out = likelihood.condition(K, self.scale_)
        self.log_marginal_likelihood_ = sum(p.log_marginal_likelihood for p in self._posteriors)
        if y.size >= FEWEST_ROWS:
            share = 1 - left_out / likelihood.baseline
            if peak.stopped.size and share < 0.9:
                warn(self, Fault.AT_BOUND, names=search.names_stopped(peak))
            elif share < LEAST_EXPLAINED:
                warn(self, Fault.FLAT)

    def _pairs(self) -> list[Pair]:
        return list(pairs_of(self._codes, self.classes_.size))

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        pairs = zip(self._pairs(), self._posteriors, strict=True)
        columns = [(pair.rows, self.scale_**2 * posterior.b) for pair, posterior in pairs]
        return self._rows, by_pair(self._codes.size, columns)

    def predict_proba(self, X: MatrixLike | TableLike) -> np.ndarray:
        """Give each class's probability.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d), or for "auto" a frame

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        rows = self._check_new(cast(MatrixLike, X))
        if self._design is not None:
            return self._calibration.probabilities(self._marginals(rows))
        spans = self._spans(rows, self._rows)
        return np.concatenate([self._from_pairs(self._as_kernel_input(rows[s])) for s in spans])

    def leave_one_out(self) -> np.ndarray:
        """Give the probabilities of each training row from all the others, without fitting again.

        The hyperparameters stay as they were fitted on all rows, so these are a little too good.
        For "auto", copies of a row are left out with it.

        Returns
        -------
        ndarray of shape (n, n_classes)

        Examples
        --------
        >>> import probkern as pk
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> probabilities = pk.GPClassifier("auto").fit(X, y).leave_one_out()
        >>> bool((probabilities.argmax(axis=1) == y).mean() > 0.93)
        True
        """
        check_is_fitted(self, "kernel_mean_")
        if self._design is not None:
            return self._calibration.probabilities(self._left_out())
        places, spans = np.arange(self._codes.size), self._spans(self._rows, self._rows)
        return np.concatenate([self._from_pairs(self._rows[s], places[s]) for s in spans])

    def _from_pairs(self, X: Matrix, left_out: np.ndarray | None = None) -> np.ndarray:
        K = self._against(X, self._rows)
        K *= self.scale_**2
        prior = self.scale_**2 * self.kernel_.diag(X) / self.kernel_mean_
        pairs = Pairs(self._pairs(), self._posteriors, self.classes_.size)
        return pairs.probabilities(K, prior, left_out)

    def predict(self, X: MatrixLike | TableLike) -> np.ndarray:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d), or for "auto" a frame

        Returns
        -------
        ndarray of shape (n,)
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

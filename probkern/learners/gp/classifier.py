"""Gaussian-process classification."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.gaussian_process.kernels import Kernel

from ..._run.blocks import spans
from ..._run.checks import check_flag, check_number
from ..._run.state import all_or_nothing
from ..._run.types import Matrix, MatrixLike
from ..base import KernelLearner
from ..diagnosis import FEWEST_ROWS, LEAST_EXPLAINED, Fault, warn
from ..one_versus_one import Pair, by_pair, pairs_of
from ..outliers import inliers
from ..targets import encode_classes
from .marginal_likelihood import Search
from .probit import ProbitLikelihood

_SCALES = (1e-2, 1e3)


class GPClassifier(ClassifierMixin, KernelLearner):
    """Gaussian-process classification for any kernel, with class probabilities.

    The model is p(y = 1 | x) = Φ(scale · g(x)), where g has the kernel, divided by its mean
    diagonal, as its covariance. The posterior is approximated by expectation propagation. With more
    than two classes each pair has its own g, and their probabilities are coupled.

    Parameters
    ----------
    kernel : Kernel, optional
        One of probkern's, or of scikit-learn's Gaussian-process kernels, or a sum or product. By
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
    offset_ : ndarray
        Subtracted from each row. It is 0 unless the default kernel met rows far from the origin.
    kernel_mean_ : float
        The mean diagonal, by which the kernel is divided.
    scale_ : float
    log_marginal_likelihood_ : float
        The approximate log p(y | X), summed over the pairs of classes.

    Examples
    --------
    >>> import probkern as pk
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> pk.GPClassifier().fit(X, y).predict_proba(X[:1]).round(1)
    array([[1., 0., 0.]])
    """

    def __init__(
        self, kernel: Kernel | None = None, *, scale: float | None = None, tune_kernel: bool = True
    ) -> None:
        self.kernel = kernel
        self.scale = scale
        self.tune_kernel = tune_kernel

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
        scales = _SCALES
        if self.scale is not None:
            wanted = f"None, or a positive number up to {_SCALES[1]:,.0f}"
            check_number(self.scale, "scale", wanted, lambda v: 0 < v <= _SCALES[1])
            scales = (self.scale, self.scale)
        X, y = self._check_training(X, y)
        self.classes_, self._codes = encode_classes(y)
        typical = inliers(X)
        self._set_kernel(X, typical)
        X = self._rows_for_gram(X, 5, tune=check_flag(self.tune_kernel, "tune_kernel"))

        likelihood = ProbitLikelihood(self._pairs(), scales)
        search = Search(likelihood, self.kernel_, X, typical, tune=self.tune_kernel)
        peak = search.run()
        self.scale_ = math.exp(peak.own[0]) if self.scale is None else self.scale
        self.kernel_ = search.kernel_at(peak)
        K, self.kernel_mean_, _ = search.gram(peak.theta)
        self._rows = X
        self._posteriors, left_out = likelihood.condition(K, self.scale_)
        self.log_marginal_likelihood_ = sum(p.log_marginal_likelihood for p in self._posteriors)
        if y.size >= FEWEST_ROWS:
            share = 1 - left_out / likelihood.baseline
            if peak.stopped.size and share < 0.9:
                warn(self, Fault.AT_BOUND, names=search.names_stopped(peak))
            elif share < LEAST_EXPLAINED:
                warn(self, Fault.FLAT)
        return self

    def _pairs(self) -> list[Pair]:
        return list(pairs_of(self._codes, self.classes_.size))

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        pairs = zip(self._pairs(), self._posteriors, strict=True)
        columns = [(pair.rows, self.scale_**2 * posterior.b) for pair, posterior in pairs]
        return self._rows, by_pair(self._codes.size, columns)

    def predict_proba(self, X: MatrixLike) -> np.ndarray:
        """Give each class's probability.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        X = self._check_new(X)
        size = self.classes_.size
        pairs = self._pairs()
        probabilities = []
        for block, K in self._blocks(X, self._rows):
            K *= self.scale_**2
            prior = self.scale_**2 * self.kernel_.diag(block) / self.kernel_mean_
            for span in spans(K.shape[0], max(1, 2**22 // size**2)):
                beats = np.zeros((span.stop - span.start, size, size))
                for pair, posterior in zip(pairs, self._posteriors, strict=True):
                    k = K[span, pair.rows]
                    v = k @ posterior.W.T
                    variance = np.maximum(prior[span] - np.einsum("ij,ij->i", v, v), 0)
                    z = k @ posterior.b / np.sqrt(1 + variance)
                    beats[:, pair.second, pair.first] = special.ndtr(z)
                    beats[:, pair.first, pair.second] = special.ndtr(-z)
                probabilities.append(_couple(beats))
        return np.concatenate(probabilities)

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def _couple(beats: np.ndarray) -> np.ndarray:
    """The p that best fits r_ij = p_i / (p_i + p_j): method 2 of Wu, Lin and Weng (2004)."""
    n, size, _ = beats.shape
    if size == 2:
        return beats[:, [0, 1], [1, 0]]
    system = np.ones((n, size + 1, size + 1))
    system[:, :size, :size] = -beats * beats.transpose(0, 2, 1)
    system[:, range(size), range(size)] = (beats**2).sum(axis=1)
    system[:, size, size] = 0
    p = np.maximum(np.linalg.solve(system, np.eye(size + 1)[size])[:, :size], 0)
    return p / p.sum(axis=1, keepdims=True)

"""Gaussian-process classification."""

import math
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.gaussian_process.kernels import Kernel

from ..._run.blocks import map_blocks, spans
from ..._run.checks import check_flag, check_number
from ..._run.state import all_or_nothing
from ..base import KernelLearner
from ..classes import by_pair, encode_classes
from .marginal_likelihood import free_parameters, grams, maximise, with_parameters
from .probit import Posterior, initial_sites, propagate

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
        Fit the kernel's continuous parameters too. The search finds a local maximum.

    Attributes
    ----------
    classes_ : ndarray
    kernel_ : Kernel
        The kernel, with its fitted parameters.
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
    def fit(self, X: Any, y: Any) -> Self:
        """Fit the free parameters by the marginal likelihood, and condition on the data.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        y : array-like of shape (n,)

        Returns
        -------
        self
        """
        bounds = np.log([_SCALES])
        if self.scale is not None:
            wanted = f"None, or a positive number up to {_SCALES[1]:,.0f}"
            bounds[0] = math.log(
                check_number(self.scale, "scale", wanted, lambda v: 0 < v <= _SCALES[1])
            )
        X, y = self._check_training(X, y)
        self.classes_, self._codes = encode_classes(y)
        self._set_kernel(X)
        X = self._rows_for_gram(X, 5, tune=check_flag(self.tune_kernel, "tune_kernel"))
        theta, theta_bounds = free_parameters(self.kernel_, self.tune_kernel)
        # Each step of the search starts from the sites of the last.
        pairs = [(rows, signs, initial_sites(rows.size)) for _, _, rows, signs in self._pairs()]
        gram = grams(self.kernel_, X, bool(theta.size))

        def evidence(point: np.ndarray) -> tuple[float, np.ndarray]:
            K, _, dK = gram(point[1:])
            variance = math.exp(2 * point[0])

            def one_pair(pair: tuple) -> np.ndarray:
                rows, signs, sites = pair
                block = np.ix_(rows, rows)
                covariance = variance * K[block]
                value, b, W = propagate(covariance, signs, sites, 1e-3)
                slope = np.outer(b, b)
                slope -= W.T @ W
                changes = (variance / 2 * dK[:, :, i][block] for i in range(theta.size))
                return np.array([value, *(np.vdot(slope, M) for M in (covariance, *changes))])

            total = np.sum(_over_pairs(one_pair, pairs), axis=0)
            return total[0], total[1:]

        n_terms = y.size * (self.classes_.size - 1)
        own = np.log([10]), bounds
        point = maximise(evidence, own, (theta, theta_bounds), self.kernel_, n_terms, 1e-5)
        self.scale_ = self.scale or math.exp(point[0])
        self.kernel_ = with_parameters(self.kernel_, point[1:])
        K, level, _ = gram(point[1:])

        def condition(pair: tuple) -> Posterior:
            rows, signs, sites = pair
            return propagate(self.scale_**2 * K[np.ix_(rows, rows)], signs, sites, 1e-4)

        self._rows, self._posteriors = X, _over_pairs(condition, pairs)
        self.log_marginal_likelihood_ = sum(p.log_evidence for p in self._posteriors)
        self.kernel_mean_ = level
        return self

    def _pairs(self) -> list[tuple[int, int, np.ndarray, np.ndarray]]:
        """For each pair of classes, its rows and their labels: +1 for the later class."""
        pairs = []
        for i, j in combinations(range(self.classes_.size), 2):
            rows = np.flatnonzero((self._codes == i) | (self._codes == j))
            pairs.append((i, j, rows, np.where(self._codes[rows] == j, 1.0, -1.0)))
        return pairs

    def _expansion(self) -> tuple[Any, np.ndarray]:
        pairs = zip(self._pairs(), self._posteriors, strict=True)
        columns = [(rows, self.scale_**2 * b) for (_, _, rows, _), (_, b, _) in pairs]
        return self._rows, by_pair(self._codes.size, columns)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each class's probability.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        X = self._check_new(X)
        size, pairs, probabilities = self.classes_.size, self._pairs(), []
        for block, K in self._blocks(X, self._rows):
            K *= self.scale_**2
            prior = self.scale_**2 * self.kernel_.diag(block) / self.kernel_mean_
            for span in spans(K.shape[0], max(1, 2**22 // size**2)):
                beats = np.zeros((span.stop - span.start, size, size))
                for (i, j, rows, _), (_, b, W) in zip(pairs, self._posteriors, strict=True):
                    k = K[span, rows]
                    v = k @ W.T
                    variance = np.maximum(prior[span] - np.einsum("ij,ij->i", v, v), 0)
                    z = k @ b / np.sqrt(1 + variance)
                    beats[:, j, i], beats[:, i, j] = special.ndtr(z), special.ndtr(-z)
                probabilities.append(_couple(beats))
        return np.concatenate(probabilities)

    def predict(self, X: Any) -> np.ndarray:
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


def _over_pairs(function: Any, pairs: list[tuple]) -> list:
    # A single pair is better served by BLAS's own threads.
    if len(pairs) == 1:
        return [function(pairs[0])]
    return map_blocks(
        function, pairs, brief=sum(max(rows.size, 40) ** 2 for rows, *_ in pairs) < 5e4
    )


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

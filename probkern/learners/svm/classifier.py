"""The support vector machine."""

import math
from collections.abc import Hashable
from itertools import combinations, pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.gaussian_process import kernels
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import check_consistent_length
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from ..._run.checks import check_confidence, check_number, check_positive
from ..._run.state import all_or_nothing
from ..._run.types import Matrix, MatrixLike
from ...kernels.base import PriorKernel
from ..any_kernel import built_from, unit_gram
from ..base import KernelLearner
from ..diagnosis import FEWEST_ROWS, LEAST_EXPLAINED, Fault, is_isolating, warn
from ..one_versus_one import Pair, by_pair, pairs_of
from ..outliers import inliers
from ..targets import check_weights, encode_classes
from .dual import Machine, solve_pair
from .margin_bound import PairFit, error_bound


class SVMClassifier(ClassifierMixin, KernelLearner):
    """A support vector machine for any kernel.

    It learns a function α(w) in place of one w, and predicts by the sign of
    g(x) = E_w α(w) f(x, w) + b. With more than two classes, each pair has its own g and they vote.

    Parameters
    ----------
    kernel : Kernel, optional
        One of probkern's, or of scikit-learn's Gaussian-process kernels, or a sum or product. By
        default, a ``DeepKernel`` with a bias near the mean length of a row. The kernel is divided
        by its mean diagonal, so that `C` means the same for all of them.
    C : float, default=10.0
        The price of a margin error. Smaller values regularise more.
    class_weight : dict or "balanced", optional
        Multiplies `C` for each class.
    tol : float, default=1e-9
        The solver's tolerance, at most 2. The default makes a weight of 2 equal to a repeated row.

    Attributes
    ----------
    classes_ : ndarray
    kernel_ : Kernel
    offset_ : ndarray
        Subtracted from each row. It is 0 unless the default kernel met rows far from the origin.
    kernel_mean_ : float
        The mean diagonal, by which the kernel is divided.
    alpha_norm_ : float or ndarray
        ‖α‖ under that scaled kernel. With more than two classes, one for each pair, in the order
        (0, 1), (0, 2), … (1, 2), …
    margin_ : float or ndarray
        1 / ‖α‖: the distance from the boundary to the edge of the soft margin.
    support_ : ndarray
        The indices of the support vectors among the training rows.

    Examples
    --------
    >>> import probkern as pk
    >>> svm = pk.SVMClassifier().fit([[0, 1], [0, 2], [1, 0], [2, 0]], ["up", "up", "on", "on"])
    >>> svm.predict([[0, 3]]).tolist()
    ['up']
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        C: float = 10.0,
        class_weight: dict[Hashable, float] | Literal["balanced"] | None = None,
        tol: float = 1e-9,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.tol = tol

    @all_or_nothing
    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the machine.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
            Multiplies `C` for each row. Rows of weight 0 are left out.

        Returns
        -------
        self
        """
        C = check_positive(self.C, "C")
        # With no support vector at all, the margins are violated by 2.
        tol = check_number(self.tol, "tol", "above 0 and at most 2", lambda v: 0 < v <= 2)
        X, y = self._check_training(X, y)
        weights = check_weights(sample_weight, y.size)
        kept = np.flatnonzero(weights)
        self._n_rows = y.size
        self._n_dropped = y.size - kept.size
        X, y, weights = X[kept], y[kept], weights[kept]
        self.classes_, codes = encode_classes(y)
        typical = weights * inliers(X, weights)
        self._choices = self._set_kernel(X, typical)
        X = self._rows_for_gram(X, 1.25)
        K, level = unit_gram(self.kernel_, X, typical)
        K = np.ascontiguousarray(K, float)
        prices = C * weights * self._class_weights(codes, weights)[codes]
        if not np.bincount(codes, prices).all():
            raise ValueError(f"C={C!r} times the weights rounds to 0 for a whole class: raise C.")
        pairs = list(pairs_of(codes, self.classes_.size))
        machines = [solve_pair(K, pair, prices, tol) for pair in pairs]
        support = self._set_coefficients(codes, pairs, machines)
        self._vectors = X[support]
        self.support_ = kept[support]
        self.kernel_mean_ = level
        self._measure(K.diagonal().copy(), pairs, machines)
        self._diagnose(K, pairs)
        return self

    def _check_training(
        self, X: MatrixLike, y: ArrayLike, *, reset: bool = True
    ) -> tuple[Matrix, np.ndarray]:
        # scikit-learn's checks of labels take a tenth of a small fit, and a few integers pass them all.
        is_plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iub"
        if not is_plain or 2 * np.unique(y).size > np.size(y):
            return super()._check_training(X, y, reset=reset)
        matrix = self._check_input(X, reset=reset, copy=True)
        check_consistent_length(matrix, y)
        return matrix, np.asarray(y)

    def _set_coefficients(
        self, codes: np.ndarray, pairs: list[Pair], machines: list[Machine]
    ) -> np.ndarray:
        """Give the support vectors, grouped by class. Each has a coefficient for each rival class."""
        coefficients = np.zeros((self.classes_.size - 1, codes.size))
        for pair, machine in zip(pairs, machines, strict=True):
            rivals = np.where(pair.signs > 0, pair.first, pair.second - 1)
            coefficients[rivals, pair.rows] = machine.gamma
        support = np.flatnonzero(coefficients.any(axis=0))
        support = support[np.argsort(codes[support], kind="stable")]
        self._starts = np.searchsorted(codes[support], np.arange(self.classes_.size + 1))
        self._coefficients = coefficients.take(support, axis=1)
        self._intercepts = np.array([machine.intercept for machine in machines])
        return support

    def _diagnose(self, K: np.ndarray, pairs: list[Pair]) -> None:
        if len(K) < FEWEST_ROWS:
            return
        # Whatever ignores X has recalls that add up to 1, in every pair.
        best = 0.0
        for pair, fit in zip(pairs, self._pair_fits, strict=True):
            later = pair.signs > 0
            best = max(best, np.sum(np.bincount(later, fit.margins > 0) / np.bincount(later)))
        by_chance = min(4 / math.sqrt(len(K)), 0.3)  # what fitting noise alone may add
        # A row that the kernel links to no other must be a support vector.
        if 2 * self.support_.size > len(K) and is_isolating(K):
            warn(self, Fault.ISOLATED)
        elif best < 1 + LEAST_EXPLAINED + by_chance:
            warn(self, Fault.FLAT)

    def _class_weights(self, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.class_weight is None:
            return np.ones(self.classes_.size)
        if not isinstance(self.class_weight, dict):
            if not isinstance(self.class_weight, str) or self.class_weight != "balanced":
                raise ValueError(
                    f"class_weight must be a dict, 'balanced' or None, got {self.class_weight!r}."
                )
            return weights.sum() / (self.classes_.size * np.bincount(codes, weights))
        factors = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        for label, factor in zip(self.classes_.tolist(), factors, strict=True):
            check_positive(factor, f"The class_weight of {label!r}")
        return factors

    def _machines(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each pair of classes, its support vectors (as positions) and their coefficients."""
        machines = []
        for i, j in combinations(range(self.classes_.size), 2):
            first, second = (np.arange(*self._starts[c : c + 2]) for c in (i, j))
            gamma = np.r_[self._coefficients[j - 1, first], self._coefficients[i, second]]
            used = gamma != 0
            machines.append((np.r_[first, second][used], gamma[used]))
        return machines

    @property
    def intercept_(self) -> float | np.ndarray:
        """b, or with more than two classes one for each pair."""
        return self._intercepts.squeeze()[()]

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        return self._vectors, by_pair(self._vectors.shape[0], self._machines())

    def _measure(self, diagonal: np.ndarray, pairs: list[Pair], machines: list[Machine]) -> None:
        """Note each pair's norm and margins."""
        norms = []
        self._pair_fits = []
        for pair, (gamma, b, fitted) in zip(pairs, machines, strict=True):
            square = gamma @ fitted  # negative only if the kernel is indefinite
            norm = math.sqrt(max(square, 0)) if square > -1e-9 * (gamma @ gamma) else math.nan
            norms.append(norm)
            fit = PairFit(
                norm=norm / math.sqrt(self.kernel_mean_),
                intercept=b,
                trace=diagonal[pair.rows].sum() * self.kernel_mean_,
                margins=pair.signs * (fitted + b),
            )
            self._pair_fits.append(fit)
        with np.errstate(divide="ignore"):
            self.alpha_norm_ = np.array(norms).squeeze()[()]
            self.margin_ = 1 / self.alpha_norm_

    def generalization_bound(self, confidence: float = 0.95) -> float:
        """Bound the error rate on new rows, from ‖α‖ and the training margins.

        The bound assumes that training rows and new rows are independent draws from one
        distribution, and that the kernel is the default or was chosen without these rows. `C` may
        be tuned on them, and rows of weight 0 count against it. It is loose: expect 1.0, which says
        nothing, without thousands of rows.

        Parameters
        ----------
        confidence : float, default=0.95
            The probability, over training samples, that the bound holds.

        Returns
        -------
        float

        Examples
        --------
        >>> import probkern as pk
        >>> from sklearn.datasets import make_blobs
        >>> X, y = make_blobs(3000, centers=[(-9, 0), (9, 0)], random_state=0)
        >>> pk.SVMClassifier().fit(X, y).generalization_bound() < 0.5
        True
        """
        check_is_fitted(self, "kernel_mean_")
        if not built_from(self.kernel_, _is_positive):
            raise ValueError(
                f"The bound needs a positive semi-definite kernel, and {self.kernel_!r} is not "
                "known to be one."
            )
        delta = 1 - check_confidence(confidence)
        return error_bound(self._pair_fits, self._n_rows, self._n_dropped, delta, self._choices)

    def decision_function(self, X: MatrixLike) -> np.ndarray:
        """Score the classes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n,) or (n, n_classes)
            For two classes g(x), which is positive for the second. For more, each class's votes,
            plus less than a third of a vote that grows with its summed g and breaks ties.
        """
        X = self._check_new(X)
        pairs = list(combinations(range(self.classes_.size), 2))
        spans = [slice(*ends) for ends in pairwise(self._starts)]
        scores = []
        for _, K in self._blocks(X, self._vectors):
            votes, total = np.zeros((2, K.shape[0], self.classes_.size))
            for (i, j), b in zip(pairs, self._intercepts, strict=True):
                g = K[:, spans[i]] @ self._coefficients[j - 1, spans[i]]
                g += K[:, spans[j]] @ self._coefficients[i, spans[j]] + b
                votes[:, i] += g <= 0
                votes[:, j] += g > 0
                total[:, i] -= g
                total[:, j] += g
            scores.append(total[:, 1] if len(pairs) == 1 else votes + total / (3 * abs(total) + 3))
        return np.concatenate(scores)

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Predict a class for each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        scores = self.decision_function(X)
        best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[best]


def _is_positive(kernel: Kernel) -> bool:
    standard = kernels.RBF | kernels.RationalQuadratic | kernels.DotProduct  # Matern is an RBF
    if isinstance(kernel, kernels.ConstantKernel):
        return kernel.constant_value >= 0
    return isinstance(kernel, PriorKernel | standard | kernels.WhiteKernel)

"""Kernel learners for any number of rows, on a fixed set of centres."""

from collections.abc import Hashable, Set
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.gaussian_process.kernels import Kernel
from sklearn.metrics import accuracy_score, r2_score

from ..._run.checks import listing
from ..._run.partitions import Partitions
from ..._run.types import Matrix, MatrixLike
from ..streamed import pick
from ..targets import as_array, as_numbers, check_classes, classes_in
from . import moments
from .base import NystromLearner, Outputs


class NystromRegressor(RegressorMixin, NystromLearner):
    """Kernel ridge regression on a sample of the rows as centres, in one pass over them all.

    It approximates `GPRegressor`, but does not tune the kernel. Memory grows with the square of the
    centres, and not with the rows, which may be memory-mapped or a Dask array or frame.

    Parameters
    ----------
    kernel : Kernel, optional
        Any that `GPRegressor` takes. By default, a ``DeepKernel`` of two infinite ReLU layers, with a
        bias near the mean length of a row. It is divided by its mean diagonal on the centres.
    n_centers : int, default=1000
        How many distinct rows to pick as centres.
    centers : array-like, optional
        Your own, such as k-means gives, in place of those.
    ridge : float, optional
        The price of ‖α‖² beside the sum of squared errors, which is (noise / scale)² in a Gaussian
        process. By default, a power of two chosen by the marginal likelihood.
    random_state : int, default=0
        Fixes the centres.

    Attributes
    ----------
    kernel_ : Kernel
    offset_ : ndarray
        Subtracted from each row and centre before the kernel sees it. It is 0 unless the default
        kernel met rows far from the origin.
    kernel_mean_ : float

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> X = np.linspace(0, 6, 20_000)[:, None]
    >>> model = pk.NystromRegressor(n_centers=100).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[1.57]]).round(2)
    array([1.])
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        n_centers: int = 1000,
        centers: MatrixLike | None = None,
        ridge: float | None = None,
        random_state: int = 0,
    ) -> None:
        self.kernel = kernel
        self.n_centers = n_centers
        self.centers = centers
        self.ridge = ridge
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Pick the centres, sum over the rows, and solve.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n, d)
        y : array-like or Dask collection of shape (n,)

        Returns
        -------
        self
        """
        return self._learn(X, y, afresh=True, solve=True)

    def partial_fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Add rows to the sums. The solution is found when it is next needed.

        The centres come from the first rows, until `n_centers` of them are distinct. If those are
        not typical, pass `centers`. A call that fails changes nothing.

        Parameters
        ----------
        X, y
            As for `fit`.

        Returns
        -------
        self

        Examples
        --------
        >>> import probkern as pk
        >>> model = pk.NystromRegressor().partial_fit([[0.0], [1.0]], [0.0, 1.0])
        >>> len(model.partial_fit([[2.0]], [2.0]).centers_)
        3
        """
        return self._learn(X, y, afresh=not hasattr(self, "kernel_mean_"))

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give R². For a Dask collection, y and the predictions must fit in memory.

        Parameters
        ----------
        X, y
            As for `fit`.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
        """
        return float(r2_score(*self._beside_predictions(X, y), sample_weight=sample_weight))

    def _begin(self, y: Partitions, classes: ArrayLike | None) -> int:
        # Sums of squares lose their digits unless the targets are near 0 and of a size near 1.
        sample = _some_numbers(y)
        self._origin = float(np.median(sample))
        self._unit = float(abs(sample - self._origin).max()) or 1.0
        return 1

    def _rescale_targets(self, y: Partitions) -> None:
        if not self._extreme:  # all so far were at the origin, which gave no unit
            self._unit = float(abs(_some_numbers(y) - self._origin).max()) or 1.0

    def _dominant_target(self) -> float | None:
        m = self._centres.shape[0]
        mean = self._sums[m, m + 2] / self._sums[m, m]
        if 2 * (self._extreme - mean) ** 2 > moments.scatter_of_targets(self._sums, m)[0] > 0:
            return self._origin + self._unit * self._extreme
        return None

    def _targets(self, y: np.ndarray, rows: range) -> np.ndarray:
        return (as_numbers(y, rows)[:, None] - self._origin) / self._unit

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        return self._centres, self._unit * super()._expansion()[1]

    @property
    def intercept_(self) -> float:
        """The constant that is added to E α(w) f(x, w). It is not penalised."""
        return self._origin + self._unit * float(self._intercepts()[0])

    @property
    def noise_(self) -> float:
        """The deviation of the noise, with what the centres miss on a typical row."""
        return self._unit * float(self._solution.noise[0])

    def predict(
        self, X: MatrixLike, return_std: bool = False, *, include_noise: bool = True
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Predict the mean, and on request its deviation. A Dask collection gives lazy arrays.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n, d)
        return_std : bool, default=False
        include_noise : bool, default=True
            Describe a new observation. False describes the fitted function underneath it.

        Returns
        -------
        mean : ndarray of shape (n,)
        std : ndarray of shape (n,)
            Only if asked for. It is the approximate model's own, and no guarantee.
        """
        outputs = self._outputs(X, return_std)
        values = outputs.array(np.empty(0), lambda part: part.values[:, 0])
        mean = self._origin + self._unit * values
        if not return_std:
            return mean
        variances = outputs.array(np.empty(0), lambda part: part.variances)
        if include_noise:
            variances = variances + 1
        return mean, self.noise_ * np.sqrt(variances)


class NystromClassifier(ClassifierMixin, NystromLearner):
    """A kernel classifier on a sample of the rows as centres, in one pass over them all.

    Each class's score is a `NystromRegressor` of +1 for its rows and −1 for the rest.

    Parameters
    ----------
    kernel, n_centers, centers, random_state
        As for `NystromRegressor`.
    ridge : float or None, default=0.001
        Larger values regularise more. None chooses it by the marginal likelihood, which is slower.

    Attributes
    ----------
    classes_ : ndarray
    kernel_, offset_, kernel_mean_
        As for `NystromRegressor`.

    Examples
    --------
    >>> import probkern as pk
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> pk.NystromClassifier(n_centers=300).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.95
    True
    """

    _needs_every_digit = False

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        n_centers: int = 1000,
        centers: MatrixLike | None = None,
        ridge: float | None = 0.001,
        random_state: int = 0,
    ) -> None:
        self.kernel = kernel
        self.n_centers = n_centers
        self.centers = centers
        self.ridge = ridge
        self.random_state = random_state

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Pick the centres, sum over the rows, and solve.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n, d)
        y : array-like or Dask collection of shape (n,)

        Returns
        -------
        self
        """
        return self._learn(X, y, afresh=True, solve=True)

    def partial_fit(
        self, X: MatrixLike, y: ArrayLike, classes: ArrayLike | Set[Hashable] | None = None
    ) -> Self:
        """Add rows to the sums, as `NystromRegressor.partial_fit` does.

        Parameters
        ----------
        X, y
            As for `fit`.
        classes : array-like, optional
            All classes. The first call needs them if its own rows lack some.

        Returns
        -------
        self
        """
        afresh = not hasattr(self, "kernel_mean_")
        if isinstance(classes, Set):
            classes = np.array(list(classes))
        elif classes is not None:
            classes = as_array(classes, "classes")
        if (
            not afresh
            and classes is not None
            and not np.array_equal(np.unique(classes), self.classes_)
        ):
            raise ValueError(
                f"classes must stay {listing(self.classes_.tolist())}, got {listing(classes.tolist())}."
            )
        return self._learn(X, y, afresh=afresh, classes=classes)

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the accuracy. For a Dask collection, y and the predictions must fit in memory.

        Parameters
        ----------
        X, y
            As for `fit`.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
        """
        return float(accuracy_score(*self._beside_predictions(X, y), sample_weight=sample_weight))

    def _begin(self, y: Partitions, classes: ArrayLike | None) -> int:
        found = y.map(_classes_of).reduce(np.union1d) if classes is None else np.unique(classes)
        self.classes_ = check_classes(found)
        return 1 if found.size == 2 else found.size

    def _targets(self, y: np.ndarray, rows: range) -> np.ndarray:
        members = y.reshape(-1, 1) == self.classes_
        known = members.any(axis=1)
        if not known.all():
            raise ValueError(
                f"y has {y[~known].tolist()[0]!r} at row {rows[known.argmin()]}, but the classes are "
                f"{listing(self.classes_.tolist())}. Give the first partial_fit all of them."
            )
        return np.where(members[:, -self._n_outputs :], 1.0, -1.0)

    @property
    def intercept_(self) -> float | np.ndarray:
        """The constant in each class's score, or in the one score of two classes."""
        return self._intercepts().squeeze()[()]

    def decision_function(
        self, X: MatrixLike, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Score the classes. A Dask collection gives lazy arrays.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n, d)
        return_std : bool, default=False
            Also give each score's deviation, which grows away from the training rows.

        Returns
        -------
        scores : ndarray of shape (n,) or (n, n_classes)
            For two classes one score, which is positive for the second.
        std : ndarray of the same shape
            Only if asked for.
        """
        outputs = self._outputs(X, return_std)
        columns = 0 if self._n_outputs == 1 else slice(None)
        scores = outputs.array(np.empty((0, self._n_outputs)), lambda part: part.values)[:, columns]
        if not return_std:
            return scores
        variances = outputs.array(np.empty(0), lambda part: part.variances)
        return scores, (np.sqrt(variances)[:, None] * self._solution.noise)[:, columns]

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Predict a class for each row. A Dask collection gives a lazy array.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        outputs = self._outputs(X, deviation=False)
        classes = self.classes_

        def best(part: Outputs) -> np.ndarray:
            if classes.size == 2:
                return classes[(part.values[:, 0] > 0).astype(int)]
            return classes[part.values.argmax(axis=1)]

        return outputs.array(classes[:0], best)


def _some_numbers(y: Partitions) -> np.ndarray:
    pieces = y.take(pick(int(y.starts[-1]), 256, 0))
    return np.concatenate([as_numbers(values, rows) for rows, values in pieces])


def _classes_of(_: None, y: np.ndarray) -> np.ndarray:
    return classes_in(y)

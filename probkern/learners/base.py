"""What every kernel learner shares: its input checks, its default kernel and its scaling."""

import copy
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.gaussian_process import kernels
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from .._run.blocks import spans
from .._run.checks import check_finite
from .._run.memory import require_memory
from .._run.progress import progress
from .._run.types import Matrix, MatrixLike
from ..kernels.base import PriorKernel
from ..kernels.view import KernelView
from .any_kernel import built_from, leaves, takes_missing, takes_sparse, views
from .default_kernel import choose_default
from .frames import check_order, gaps_as_nan, refuse_unread, unchecked_labels, unusable_column
from .outliers import shifted
from .targets import as_column, as_numbers, classes_in

_BLOCK_VALUES = 2**23  # kernel values that prediction holds at a time

_E = TypeVar("_E", bound="KernelEstimator")


class KernelEstimator(BaseEstimator):
    """An estimator with a kernel, which says what input it takes."""

    kernel: kernels.Kernel | None
    kernel_: kernels.Kernel
    offset_: np.ndarray
    _dtypes: tuple[type, ...] = (np.float64,)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = takes_missing(self.kernel)
        return tags

    def _check_input(
        self,
        X: MatrixLike,
        *,
        reset: bool,
        rows: Sequence[int] | np.ndarray | None = None,
        copy: bool = False,
    ) -> Matrix:
        """X as a matrix. `reset` notes its columns, and `rows` numbers its rows for a message."""
        kernel = self.kernel if reset else getattr(self, "kernel_", self.kernel)
        X = gaps_as_nan(X)
        for view in views(kernel):
            X = view.as_rows(X)
        refuse_unread(X)
        labels = unchecked_labels(X)
        if not reset:
            check_order(labels, getattr(self, "_column_labels", None))
        elif labels is not None:
            self._column_labels = labels
        else:
            self.__dict__.pop("_column_labels", None)
        try:
            matrix = validate_data(
                self,
                X,
                reset=reset,
                accept_sparse="csr",
                dtype=self._dtypes,
                ensure_all_finite=False,
                copy=copy,
            )
        except (TypeError, ValueError) as error:
            column = unusable_column(X)
            if column is None:
                raise
            raise ValueError(
                f"X must hold numbers, but has the column {column}: {error}. Encode it, or use a "
                'Gaussian process with kernel="auto", which takes a raw table.'
            ) from error
        check_finite(matrix, "X", missing=takes_missing(kernel), rows=rows)
        return sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix

    def set_params(self, **params: object) -> Self:
        """Set parameters, as in scikit-learn. ``kernel__bias`` and the like reach into the kernel."""
        inner = [name for name in params if name.startswith("kernel__")]
        if inner and params.get("kernel", self.kernel) in (None, "auto"):
            raise ValueError(
                f"{inner[0]} cannot be set on the default kernel, or on one that is learnt. "
                f"Give one, as in {type(self).__name__}(pk.DeepKernel(bias=1.0))."
            )
        return super().set_params(**params)

    def _set_kernel(self, X: Matrix, weights: np.ndarray) -> list[int]:
        """Set `kernel_` and `offset_`, and return the whole numbers that were chosen from X.

        `weights` are 0 or False for the outliers among the rows.
        """
        choices: list[int] = []
        if self.kernel is None:
            self.kernel_, self.offset_, choices = choose_default(X, weights)
        elif isinstance(self.kernel, kernels.Kernel):
            self.kernel_, self.offset_ = clone(self.kernel), np.zeros(X.shape[1])
        else:
            raise TypeError(
                "kernel must be a probkern kernel or one from sklearn.gaussian_process.kernels, "
                f"got {self.kernel!r}."
            )
        return choices

    def _as_kernel_input(self, X: Matrix) -> Matrix:
        X = shifted(X, self.offset_)
        if isinstance(X, np.ndarray) or built_from(self.kernel_, takes_sparse):
            return X
        require_memory(8 * math.prod(X.shape), "A dense copy of X", "Use a probkern kernel.")
        return X.toarray()


class KernelLearner(KernelEstimator):
    """An estimator that predicts from the kernel between new rows and stored ones."""

    kernel_mean_: float

    def _expansion(self) -> tuple[Matrix, np.ndarray]:
        """The stored rows, and their coefficients on the scaled kernel: a column for each g."""
        raise NotImplementedError

    def alpha(self, weights: ArrayLike | Mapping[str, ArrayLike]) -> np.ndarray:
        """Evaluate the learnt α(w) = Σ_j γ_j f(x_j, w), for a `ModelKernel`.

        The model's g(x) is E α(w) f(x, w) over the prior, plus any ``intercept_``. For a regressor g
        is the prediction, and for a classifier the score of one class against another. If the kernel
        is normalised, f stands for f / √K(x, x).

        Parameters
        ----------
        weights : array-like, or dict of them
            As the kernel's f takes them, or its ``sample`` gives them.

        Returns
        -------
        ndarray of shape (n_draws,)
            A vector-valued f adds its axes. More than two classes add a last axis, for the pairs
            (0, 1), (0, 2), … (1, 2), …, or in `NystromClassifier` for the classes. So do several targets.

        Examples
        --------
        >>> import probkern as pk
        >>> k = pk.ModelKernel(lambda X, W: X @ W.T, pk.Normal(shape=1), n_draws=10_000)
        >>> gp = pk.GPRegressor(k).fit([[-1.0], [0.0], [1.0]], [-2.0, 0.0, 2.0])
        >>> gp.alpha([[1.0], [-0.5]]).round(1)
        array([ 2., -1.])
        """
        check_is_fitted(self, "kernel_mean_")
        kernel = self.kernel_
        if not isinstance(kernel, PriorKernel):
            raise TypeError(f"α(w) needs a ModelKernel on its own, not {kernel!r}.")
        view = KernelView(kernel)
        X, gamma = self._expansion()
        rows, factors = view.prepare(X)
        gamma = (gamma.T * factors).T / self.kernel_mean_
        parts = spans(X.shape[0], 256)
        return np.sum(
            [np.tensordot(view.at_weights(rows[s], weights), gamma[s], (0, 0)) for s in parts], 0
        )

    def _check_training(
        self, X: MatrixLike, y: ArrayLike, *, reset: bool = True
    ) -> tuple[Matrix, np.ndarray]:
        """A copy of X as a matrix, and y as a regressor's numbers or a classifier's labels."""
        column = as_column(y, type(self).__name__)
        matrix = self._check_input(X, reset=reset, copy=True)
        check_consistent_length(matrix, column)
        if is_regressor(self):
            return matrix, as_numbers(column)
        classes_in(column)
        return matrix, column

    def _rows_for_gram(self, X: Matrix, matrices: float, *, tune: bool = False) -> Matrix:
        """X as the kernel takes it, unless that many Gram matrices would not fit."""
        n = X.shape[0]
        if tune and self.kernel_.n_dims:  # what its gradient keeps
            matrices += 3 * len(leaves(self.kernel_))
        if not isinstance(self.kernel_, PriorKernel):
            matrices += 2  # scikit-learn's copies
        require_memory(
            8 * matrices * n * n,
            f"{type(self).__name__} on {n:,} rows, with a Gram matrix of {8 * n * n / 1e9:,.1f} GB,",
            "NystromClassifier and NystromRegressor take the same kernels, and any number of rows.",
        )
        return self._as_kernel_input(X)

    def _check_new(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self, "kernel_mean_")
        return self._check_input(X, reset=False)

    def _against(self, X: Matrix, stored: Matrix) -> np.ndarray:
        """The scaled kernel between new rows and stored ones."""
        K = self.kernel_(X, stored)
        K /= self.kernel_mean_
        return K

    def _spans(self, X: Matrix, stored: Matrix) -> Iterable[slice]:
        step = max(1, _BLOCK_VALUES // max(stored.shape[0], 256))
        return progress(spans(X.shape[0], step), "Predicting")

    def _blocks(self, X: Matrix, stored: Matrix) -> Iterator[tuple[Matrix, np.ndarray]]:
        """Blocks of new rows, each with its `_against`, so that memory does not grow with X."""
        for span in self._spans(X, stored):
            rows = self._as_kernel_input(X[span])
            yield rows, self._against(rows, stored)


def matrix_and_names(estimator: KernelEstimator, X: MatrixLike) -> tuple[Matrix, list[Hashable]]:
    """X as a fitted estimator reads it, and the names of its columns: 0, 1, … if they had none."""
    matrix = estimator._check_input(X, reset=False)
    labels = getattr(estimator, "feature_names_in_", getattr(estimator, "_column_labels", None))
    return matrix, list(range(matrix.shape[1])) if labels is None else labels.tolist()


def without_column_names(estimator: _E) -> _E:
    """A shallow copy that takes a bare matrix with no warning, though it was fitted on a frame."""
    bare = copy.copy(estimator)
    bare.__dict__.pop("feature_names_in_", None)
    return bare

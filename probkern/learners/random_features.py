"""A sampled kernel as explicit features."""

import copy
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._run.blocks import map_blocks, spans
from .._run.memory import require_memory
from .._run.partitions import Partitions, float_type, is_lazy
from .._run.progress import progress
from .._run.state import all_or_nothing
from .._run.types import Matrix, MatrixLike
from ..kernels.base import PriorKernel
from ..kernels.view import KernelView
from .any_kernel import sampled
from .base import KernelEstimator
from .outliers import inliers
from .streamed import as_partitions, sample_rows

_ROWS = 2048  # at a time


class RandomFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Map each row to f(x, w) at a kernel's fixed draws, so that Z Zᵀ is the sampled kernel.

    A linear model on these features costs time in proportion to the rows.

    Parameters
    ----------
    kernel : PriorKernel, optional
        By default, a ``DeepKernel`` with a bias near the mean length of a row.
    n_draws : int, optional
        By default the kernel's own, or 1024 if it is exact.

    Attributes
    ----------
    kernel_ : PriorKernel
        The sampled kernel.
    offset_ : ndarray
        Subtracted from each row. It is 0 unless the default kernel met rows far from the origin.

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> k = pk.DeepKernel((16, 16), activation="relu", n_draws=500)
    >>> Z = pk.RandomFeatures(k).fit_transform(np.eye(3))
    >>> Z.shape, np.allclose(Z @ Z.T, k(np.eye(3)))
    ((3, 500), True)
    """

    _dtypes = (np.float64, np.float32)

    def __init__(self, kernel: PriorKernel | None = None, *, n_draws: int | None = None) -> None:
        self.kernel = kernel
        self.n_draws = n_draws

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @all_or_nothing
    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Note the columns, and choose the default kernel's bias from a sample of the rows.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n, d)
        y : ignored

        Returns
        -------
        self
        """
        count = 4096 if self.kernel is None else 1
        sample = sample_rows(self, as_partitions(X), count, random_state=0)
        self._set_kernel(sample, inliers(sample))
        self.kernel_ = sampled(self.kernel_, self.n_draws, 1024)
        self._n_features_out = KernelView(self.kernel_).n_features(
            self._as_kernel_input(sample[:1])
        )
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        """Compute the features.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n, d)

        Returns
        -------
        ndarray of shape (n, n_draws * n_outputs)
            float32 if X is. A cascade kernel's node features come as a sparse array. A Dask
            collection gives a lazy array.
        """
        check_is_fitted(self, "_n_features_out")
        if not is_lazy(X):
            return self._transform(X)
        empty = np.empty((0, self._n_features_out), float_type(X))
        blocks = Partitions.of(X).map(type(self)._transform, copy.copy(self))
        if KernelView(self.kernel_).sparse_features:
            return blocks.array(sparse.csr_array(empty))
        return blocks.array(empty)

    def _transform(self, X: MatrixLike) -> Matrix:
        X = self._check_input(X, reset=False)
        view = KernelView(self.kernel_)
        rows, factors = view.prepare(self._as_kernel_input(X))
        blocks = view.weight_blocks(rows)
        if view.sparse_features:
            features = sparse.hstack([view.features(rows, weights) for weights in blocks])
            return sparse.csr_array(sparse.diags_array(factors) @ features, dtype=X.dtype)
        require_memory(
            X.shape[0] * self._n_features_out * X.dtype.itemsize,
            f"Holding {self._n_features_out:,} features for each of {X.shape[0]:,} rows",
            "Use fewer draws or float32, or transform the rows in batches.",
        )
        out = np.empty((X.shape[0], self._n_features_out), X.dtype)
        start = 0

        def fill(span: slice) -> int:
            block = view.features(rows[span], weights)
            place = out[span, start : start + block.shape[1]]
            np.multiply(
                block, factors[span, None].astype(block.dtype), out=place, casting="same_kind"
            )
            return block.shape[1]

        parts = spans(X.shape[0], min(view.rows_per_block, _ROWS))
        for weights in progress(blocks, "Computing features"):  # noqa: B007
            start += map_blocks(fill, parts, brief=not view.thread_safe)[0]
        return out

"""What every kernel learner shares: its input checks, its default kernel and its scaling."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.gaussian_process import kernels
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .._run.blocks import spans
from .._run.checks import check_finite
from .._run.memory import require_memory
from .._run.progress import progress
from ..kernels.base import PriorKernel
from .default import choose_default, shifted

_BLOCK_VALUES = 2**23  # kernel values that prediction holds at a time
_INPUT = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": False}


def built_from(kernel: kernels.Kernel, accepted: Callable[[kernels.Kernel], bool]) -> bool:
    """Whether the kernel is made of accepted ones by sums, products and whole powers."""
    if isinstance(kernel, kernels.KernelOperator):
        return built_from(kernel.k1, accepted) and built_from(kernel.k2, accepted)
    if isinstance(kernel, kernels.Exponentiation):
        return (
            kernel.exponent >= 0
            and kernel.exponent % 1 == 0
            and built_from(kernel.kernel, accepted)
        )
    return accepted(kernel)


def _takes_sparse(kernel: kernels.Kernel) -> bool:
    return isinstance(kernel, PriorKernel | kernels.ConstantKernel | kernels.WhiteKernel)


def unit_gram(
    kernel: kernels.Kernel, X: Any, weights: np.ndarray | None = None, *, gradient: bool = False
) -> tuple[np.ndarray, float, np.ndarray]:
    """K divided by its mean diagonal, that mean, and the gradient of the quotient in theta."""
    K, dK = kernel(X, eval_gradient=True) if gradient else (kernel(X), np.empty((0, 0, 0)))
    check_finite(K, f"The Gram matrix of {kernel!r}")
    level = float(np.average(K.diagonal(), weights=weights))
    if not 0 < level < math.inf:
        raise ValueError(
            f"{kernel!r} has mean diagonal {level} on X, so nothing can be learnt from it. "
            "Rescale X, or give the kernel a bias."
        )
    K /= level
    for i in range(dK.shape[2]):
        dK[:, :, i] = (dK[:, :, i] - K * dK[:, :, i].diagonal().mean()) / level
    return K, level, dK


def encode_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's index into them."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if classes.size < 2:
        raise ValueError(
            f"y must hold two classes or more, got one class: {classes.tolist()[0]!r}."
        )
    return classes, codes


class KernelLearner(BaseEstimator):
    """An estimator that predicts from the kernel between new rows and stored ones."""

    kernel: kernels.Kernel | None
    kernel_: kernels.Kernel
    kernel_mean_: float

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_training(self, X: Any, y: Any, *, numeric: bool = False) -> tuple[Any, np.ndarray]:
        X, y = validate_data(self, X, y, y_numeric=numeric, copy=True, **_INPUT)
        check_finite(X, "X")
        if numeric:
            y = y.astype(float)
            check_finite(y[:, None], "y")
        elif y.dtype == object and (missing := [i for i, label in enumerate(y) if label is None]):
            raise ValueError(f"y has no label at row {missing[0]}: it is None.")
        return X, y

    def _choose_kernel(
        self, X: Any, matrices: float, *, tune: bool = False, weights: np.ndarray | None = None
    ) -> Any:
        """Set `kernel_`, refuse X if that many Gram matrices would not fit, and return its rows."""
        if self.kernel is not None and not isinstance(self.kernel, kernels.Kernel):
            raise TypeError(
                "kernel must be a probkern kernel or one from sklearn.gaussian_process.kernels, "
                f"got {self.kernel!r}."
            )
        n = X.shape[0]
        matrices += 2 * tune * (1 if self.kernel is None else self.kernel.n_dims)
        matrices += 0 if isinstance(self.kernel, PriorKernel | None) else 2  # scikit-learn's copies
        require_memory(
            8 * matrices * n * n,
            f"{type(self).__name__} on {n:,} rows, with a Gram matrix of {8 * n * n / 1e9:,.1f} GB,",
            "Fit it on fewer rows.",
        )
        if self.kernel is None:
            self.kernel_, self.offset_, self._choices = choose_default(X, weights)
        else:
            self.kernel_, self.offset_, self._choices = clone(self.kernel), np.zeros(X.shape[1]), []
        return self._as_kernel_input(X)

    def _as_kernel_input(self, X: Any) -> Any:
        X = shifted(X, self.offset_)
        if not sparse.issparse(X) or built_from(self.kernel_, _takes_sparse):
            return X
        require_memory(8 * math.prod(X.shape), "A dense copy of X", "Use a probkern kernel.")
        return X.toarray()

    def _check_new(self, X: Any) -> Any:
        check_is_fitted(self, "kernel_mean_")
        X = validate_data(self, X, reset=False, **_INPUT)
        check_finite(X, "X")
        return X

    def _against(self, X: Any, stored: Any) -> np.ndarray:
        """The scaled kernel between new rows and stored ones."""
        K = self.kernel_(X, stored)
        K /= self.kernel_mean_
        return K

    def _blocks(self, X: Any, stored: Any) -> Iterator[tuple[Any, np.ndarray]]:
        """Blocks of new rows, each with its `_against`, so that memory does not grow with X."""
        step = max(1, _BLOCK_VALUES // max(stored.shape[0], 256))
        for span in progress(spans(X.shape[0], step), "Predicting"):
            rows = self._as_kernel_input(X[span])
            yield rows, self._against(rows, stored)

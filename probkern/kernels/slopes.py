"""What a kernel gives for an analytic gradient, in place of an array of shape (n, n, n_dims)."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Kernel

from .._core.mondrian import weighted_gaps
from .._run.blocks import map_blocks
from .products import short_spans


class Slopes(NamedTuple):
    """The derivatives of Σ W_ij K_ij, for a symmetric W."""

    theta: np.ndarray
    # In the logarithm of a factor on each column of X, which is what a `ScaledKernel` needs.
    # Where they were not asked for, they may be a mere 0.
    columns: np.ndarray | float = 0.0


Pullback: TypeAlias = Callable[[np.ndarray], Slopes]
Differentiable: TypeAlias = tuple[np.ndarray, Pullback]  # the pullback may read this Gram matrix


def in_theta(kernel: Kernel, **slopes: ArrayLike) -> np.ndarray:
    """Lay out the slopes of named hyperparameters as theta is: by name, without the fixed ones.

    A hyperparameter that is one number for all columns gets the sum of their slopes.
    """
    parts = [np.empty(0)]
    for name in sorted(slopes):
        parameter = getattr(kernel, f"hyperparameter_{name}")
        if not parameter.fixed:
            slope = np.ravel(slopes[name])
            parts.append(slope if parameter.n_elements > 1 else slope.sum(keepdims=True))
    return np.concatenate(parts)


def before_normalising(W: np.ndarray, K: np.ndarray) -> np.ndarray:
    """W for the kernel with its normalising factors held fixed, where K is the normalised one.

    This is the quotient rule, for K(x, x′) / √(K(x, x) K(x′, x′)).
    """
    return W - np.diag(np.einsum("ij,ij->i", W, K))


def gap_sums(W: np.ndarray, factors: np.ndarray, X: np.ndarray, *, squared: bool) -> np.ndarray:
    """Σ W_ij factors_ij |X_id − X_jd| for each column d, or with the gaps squared."""
    columns = np.ascontiguousarray(X.T)

    def below_diagonal(span: slice) -> np.ndarray:
        return weighted_gaps(W, factors, columns, span.start, span.stop, squared)

    return 2 * np.sum(map_blocks(below_diagonal, short_spans(len(X), 8 * X.size)), axis=0)

"""A Gram matrix with its gradient in theta, for any kernel, and no array of shape (n, n, n_dims).

A loss of the Gram matrix K has a symmetric derivative W = ∂loss/∂K. The *pullback* turns that into
the derivative in theta, Σ_ij W_ij ∂K_ij/∂theta: a vector-Jacobian product.
"""

import math
from collections.abc import Callable

import numpy as np
from sklearn.gaussian_process import kernels
from sklearn.gaussian_process.kernels import Kernel

from .._run.blocks import map_blocks, tiles_of
from .._run.types import Matrix, MatrixLike
from .base import PriorKernel
from .foreign.gradients import differentiate_standard
from .foreign.kernel import log_step
from .hooks import is_built_in
from .products import dense
from .scaled.kernel import ScaledKernel
from .slopes import Differentiable, Slopes, before_normalising, in_theta

_TILE_VALUES = 2**18  # of an author's gradient at a time
# Their pullbacks do not read their own Gram matrices, which may therefore be overwritten.
_OPERATORS = (kernels.Sum, kernels.Product, kernels.Exponentiation)


def gram_and_pullback(
    kernel: Kernel, X: MatrixLike
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """K = kernel(X) in float64, and a function from a symmetric W to Σ_ij W_ij ∂K_ij/∂theta.

    K is the caller's to overwrite. The kernel and X must stay as they are until the pullback has
    been called. Where no analytic gradient is known, it takes central differences, one at a time.
    """
    K, pullback = _differentiate(kernel, X, columns=False)

    def in_order(W: np.ndarray) -> np.ndarray:
        if np.shape(W) != K.shape:
            raise ValueError(f"W must have the Gram matrix's shape {K.shape}, got {np.shape(W)}.")
        W = np.asarray(W, float)
        return pullback(W.T if W.flags.f_contiguous else np.ascontiguousarray(W)).theta

    return K if type(kernel) in _OPERATORS else K.copy(), in_order


def _differentiate(kernel: Kernel, X: MatrixLike, *, columns: bool) -> Differentiable:
    """`columns` asks for the slopes in the columns' scales too.

    Types are compared exactly, since a subclass may compute something else.
    """
    if type(kernel) is kernels.Sum:
        return _sum(kernel, X, columns=columns)
    if type(kernel) is kernels.Product:
        return _product(kernel, X, columns=columns)
    if type(kernel) is kernels.Exponentiation:
        return _power(kernel, X, columns=columns)
    if not isinstance(kernel, PriorKernel):
        found = differentiate_standard(kernel, X)
        return found or _by_differences(kernel, X, columns=columns)
    kernel._check_parameters()
    rows = kernel._check_rows(X, "X").astype(float, copy=False)
    if type(kernel) is ScaledKernel:
        return _scaled(kernel, rows, columns=columns)
    if is_built_in(type(kernel)) and kernel._draw_count is None:
        found = kernel._differentiable(rows, columns=columns)
        if found:
            return found
    return _by_differences(kernel, rows, columns=columns)


def _sum(kernel: kernels.Sum, X: MatrixLike, *, columns: bool) -> Differentiable:
    K1, first = _differentiate(kernel.k1, X, columns=columns)
    K2, second = _differentiate(kernel.k2, X, columns=columns)
    spare = None  # a matrix that the sum may overwrite
    if type(kernel.k2) in _OPERATORS:
        spare = K2
    elif type(kernel.k1) in _OPERATORS:
        spare = K1
    return np.add(K1, K2, out=spare), lambda W: _joined(first(W), second(W))


def _product(kernel: kernels.Product, X: MatrixLike, *, columns: bool) -> Differentiable:
    if type(kernel.k1) is kernels.ConstantKernel:  # as in 2 * k, which needs no matrix of twos
        K, pullback = _differentiate(kernel.k2, X, columns=columns)
        constant = kernel.k1.constant_value

        def of_multiple(W: np.ndarray) -> Slopes:
            own = in_theta(kernel.k1, constant_value=constant * np.vdot(W, K))
            other = pullback(W)
            return _joined(Slopes(own), Slopes(constant * other.theta, constant * other.columns))

        return constant * K, of_multiple
    K1, first = _differentiate(kernel.k1, X, columns=columns)
    K2, second = _differentiate(kernel.k2, X, columns=columns)
    return K1 * K2, lambda W: _joined(first(W * K2), second(W * K1))


def _joined(first: Slopes, second: Slopes) -> Slopes:
    return Slopes(np.concatenate([first.theta, second.theta]), first.columns + second.columns)


def _power(kernel: kernels.Exponentiation, X: MatrixLike, *, columns: bool) -> Differentiable:
    K, pullback = _differentiate(kernel.kernel, X, columns=columns)
    exponent = kernel.exponent

    def of_power(W: np.ndarray) -> Slopes:
        # A value that is exactly 0, as for a zero row, stays so whatever theta is.
        lower = np.power(K, exponent - 1, out=np.zeros_like(K), where=(K != 0) | (exponent >= 1))
        return pullback(exponent * lower * W)

    return K**exponent, of_power


def _scaled(kernel: ScaledKernel, X: Matrix, *, columns: bool) -> Differentiable:
    needed = columns or not kernel.hyperparameter_scales.fixed
    K, pullback = _differentiate(kernel.kernel, kernel._scaled(X), columns=needed)

    def with_scales(W: np.ndarray) -> Slopes:
        inner = pullback(W)
        own = in_theta(kernel, scales=inner.columns + np.zeros(X.shape[1]))
        return Slopes(np.concatenate([inner.theta, own]), inner.columns)

    return K, with_scales


def _by_differences(kernel: Kernel, X: MatrixLike, *, columns: bool) -> Differentiable:
    """For any kernel. Its author's `closed_form_gradient` spares the differences in theta."""
    if columns and not isinstance(kernel, PriorKernel):
        X = dense(X)
    K = np.asarray(kernel(X), float)
    step = log_step(kernel)

    def difference(
        W: np.ndarray, gram_at: Callable[[np.ndarray], np.ndarray], size: int
    ) -> np.ndarray:
        moves = (step * (np.arange(size) == i) for i in range(size))
        return np.array([np.vdot(W, gram_at(move) - gram_at(-move)) for move in moves]) / (2 * step)

    def with_theta_moved(move: np.ndarray) -> np.ndarray:
        return kernel.clone_with_theta(kernel.theta + move)(X)

    def with_columns_moved(move: np.ndarray) -> np.ndarray:
        return ScaledKernel(kernel, np.exp(move))(X)

    def pullback(W: np.ndarray) -> Slopes:
        theta = _from_tiles(kernel, X, K, W) if isinstance(kernel, PriorKernel) else None
        if theta is None:
            theta = difference(W, with_theta_moved, kernel.n_dims)
        return Slopes(theta, difference(W, with_columns_moved, np.shape(X)[1]) if columns else 0.0)

    return K, pullback


def _from_tiles(kernel: PriorKernel, X: Matrix, K: np.ndarray, W: np.ndarray) -> np.ndarray | None:
    """The slopes in theta by `closed_form_gradient`, if the kernel has that."""
    of_tile, n_dims = kernel._closed_gradient(), kernel.n_dims
    if of_tile is None or kernel._draw_count is not None or not n_dims:
        return None
    rows, factors = kernel._scaled_rows(X)
    if kernel.normalize:
        W = before_normalising(W, K)

    def of_place(place: tuple[slice, slice]) -> np.ndarray:
        down, across = place
        weights = W[place] * np.outer(factors[down], factors[across])
        tile = of_tile(rows[down], rows[across])
        tile = kernel._in_shape(tile, "closed_form_gradient", (*weights.shape, n_dims))
        return np.tensordot(weights, tile) * (1 if down == across else 2)

    size = max(1, math.isqrt(_TILE_VALUES // n_dims))
    places = tiles_of(K.shape, size, size, symmetric=True)
    return np.sum(map_blocks(of_place, places, brief=K.size * n_dims < 1e6), axis=0)

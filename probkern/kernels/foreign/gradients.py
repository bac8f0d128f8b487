"""Analytic pullbacks for scikit-learn's commonest kernels."""

import math

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import kernels

from ..._run.checks import check_matrix
from ..._run.types import MatrixLike
from ..parameters import by_column
from ..products import dense
from ..slopes import Differentiable, Slopes, gap_sums, in_theta


def differentiate_standard(kernel: kernels.Kernel, X: MatrixLike) -> Differentiable | None:
    """None for a kernel that has none here."""
    kind = type(kernel)
    if kind is kernels.ConstantKernel:
        K = np.asarray(kernel(X), float)
        return K, lambda W: Slopes(in_theta(kernel, constant_value=K[0, 0] * W.sum()))
    if kind is kernels.WhiteKernel:
        K = np.asarray(kernel(X), float)
        return K, lambda W: Slopes(in_theta(kernel, noise_level=K[0, 0] * W.trace()))
    if kind is kernels.DotProduct:
        return _dot_product(kernel, _rows(X))
    if kind is kernels.RBF:
        return _matern(kernel, _rows(X), math.inf)
    if kind is kernels.Matern and kernel.nu in (0.5, 1.5, 2.5, math.inf):
        return _matern(kernel, _rows(X), kernel.nu)
    if kind is kernels.RationalQuadratic:
        return _rational_quadratic(kernel, _rows(X))
    return None


def _rows(X: MatrixLike) -> np.ndarray:
    return dense(check_matrix(X, "X")).astype(float, copy=False)


def _dot_product(kernel: kernels.DotProduct, X: np.ndarray) -> Differentiable:
    def pullback(W: np.ndarray) -> Slopes:
        theta = in_theta(kernel, sigma_0=2 * kernel.sigma_0**2 * W.sum())
        return Slopes(theta, 2 * np.einsum("id,id->d", X, W @ X))

    return kernel(X), pullback


def _matern(kernel: kernels.RBF, X: np.ndarray, nu: float) -> Differentiable:
    X = X / by_column(np.squeeze(kernel.length_scale), "length_scale", X.shape[1])
    squares = cdist(X, X, "sqeuclidean")
    if nu == math.inf:
        K = fall = np.exp(squares / -2)  # `fall` is −2 ∂K/∂squares
    else:
        r = np.sqrt(2 * nu * squares)
        decay = np.exp(-r)
        if nu == 0.5:
            K, fall = decay, np.divide(decay, r, out=np.zeros_like(r), where=r > 0)
        elif nu == 1.5:
            K, fall = (1 + r) * decay, 3 * decay
        else:
            K, fall = (1 + r + r * r / 3) * decay, 5 / 3 * (1 + r) * decay

    def pullback(W: np.ndarray) -> Slopes:
        slopes = gap_sums(W, fall, X, squared=True)
        return Slopes(in_theta(kernel, length_scale=slopes), -slopes)

    return K, pullback


def _rational_quadratic(kernel: kernels.RationalQuadratic, X: np.ndarray) -> Differentiable:
    X, alpha = X / kernel.length_scale, kernel.alpha
    excess = cdist(X, X, "sqeuclidean") / (2 * alpha)
    K = (1 + excess) ** -alpha

    def pullback(W: np.ndarray) -> Slopes:
        slopes = gap_sums(W, K / (1 + excess), X, squared=True)
        by_alpha = alpha * np.vdot(W * K, excess / (1 + excess) - np.log1p(excess))
        return Slopes(in_theta(kernel, alpha=by_alpha, length_scale=slopes), -slopes)

    return K, pullback

"""Any kernel between many rows and a fixed set of centres, on all cores."""

import numpy as np
from sklearn.gaussian_process import kernels

from ..._run.blocks import map_blocks, spans
from ..._run.types import Matrix
from ...kernels.base import PriorKernel


def cross(kernel: kernels.Kernel, X: Matrix, centres: Matrix) -> np.ndarray:
    """kernel(X, centres). scikit-learn's RBF goes pair by pair, many times slower than a product."""
    if isinstance(kernel, PriorKernel):
        return kernel(X, centres)
    if type(kernel) in (kernels.Sum, kernels.Product):
        operation = np.add if type(kernel) is kernels.Sum else np.multiply
        K = cross(kernel.k1, X, centres)
        return operation(K, cross(kernel.k2, X, centres), out=K)
    if type(kernel) is kernels.Exponentiation:
        return cross(kernel.kernel, X, centres) ** kernel.exponent
    K = np.empty((X.shape[0], centres.shape[0]))
    if (
        type(kernel) is kernels.RBF
        and X.shape[1] > 8
        and np.size(kernel.length_scale) in (1, X.shape[1])
    ):
        # Distances lose their digits far from the origin, and an outlier would move a mean.
        middle = np.median(centres[:: max(1, len(centres) // 16)], axis=0)
        Z = (centres - middle) / kernel.length_scale
        halves = np.einsum("ij,ij->i", Z, Z) / 2

        def fill(span: slice) -> None:
            rows = (X[span] - middle) / kernel.length_scale
            tile = np.matmul(rows, Z.T, out=K[span])
            tile -= halves
            tile -= np.einsum("ij,ij->i", rows, rows)[:, None] / 2
            np.exp(np.minimum(tile, 0, out=tile), out=tile)

        map_blocks(fill, spans(X.shape[0], 256))
    else:
        map_blocks(
            lambda span: np.copyto(K[span], kernel(X[span], centres)), spans(X.shape[0], 256)
        )
    return K

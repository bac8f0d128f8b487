"""Any kernel between many rows and a fixed set of centres, on all cores."""

import numpy as np
from sklearn.gaussian_process import kernels

from ..._core.tiles import store
from ..._run.blocks import TILE, map_blocks, spans, tiles_of
from ..._run.types import Matrix
from ...kernels.base import PriorKernel
from ...kernels.view import KernelView


class ShiftedCross:
    """kernel(X, centres) · scales − shift, for one X after another.

    An exact kernel's centres are prepared once, and each tile is finished while it is in the cache.
    """

    def __init__(
        self, kernel: kernels.Kernel, centres: Matrix, scales: np.ndarray, shift: np.ndarray
    ) -> None:
        self._kernel, self._centres, self._scales, self._shift = kernel, centres, scales, shift
        self._view = None
        if isinstance(kernel, PriorKernel) and KernelView(kernel).n_draws is None:
            self._view = KernelView(kernel)
            self._prepared, factors = self._view.prepare(centres)
            self._scales = scales * factors

    def fill(self, out: np.ndarray, X: Matrix) -> None:
        """Write the first columns of `out`, which is C-ordered."""
        n, m, view = X.shape[0], self._centres.shape[0], self._view
        if view is None:
            np.multiply(cross(self._kernel, X, self._centres), self._scales, out=out[:, :m])
            out[:, :m] -= self._shift
            return
        rows, factors = view.prepare(X)

        def finish(place: tuple[slice, slice]) -> None:
            down, across = place
            tile = np.ascontiguousarray(view.tile(rows[down], self._prepared[across]), out.dtype)
            store(out, down.start, across.start, tile, factors[down], self._scales[across], False)
            out[place] -= self._shift[across]

        height, width = TILE * max(1, TILE // m), TILE * max(1, TILE // n)
        tiles = tiles_of((n, m), height, width, symmetric=False)
        map_blocks(finish, tiles, brief=n * m * (128 + X.shape[1]) < 3e8)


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

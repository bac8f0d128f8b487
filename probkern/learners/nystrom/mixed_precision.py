"""Sums of z zᵀ over many rows, with most of the arithmetic in float32.

The plain sums would lose the weak directions in float32, because a few strong ones hold almost all
of the variance. So those are projected out and summed in float64 (deflation). What is left is
far smaller, and so is its rounding.
"""

import numpy as np
from scipy import linalg

from ..._run.blas import with_one_blas_thread
from ..._run.blocks import map_blocks, spans
from ..lapack import cholesky
from .moments import add_outer

FEWEST_CENTRES = 2000  # below which float64 is quick anyway
SAMPLE = 384  # centres whose kernel shows the strong directions
_LEAST_NOVELTY = 1e-6  # below which the sums need every digit
_ROUNDING = 1e-6  # of a float32 sum of products, in its worst direction, over its mean diagonal
# How far that may move a weak eigenvalue, as a share of it, by the type of the kernel's values.
_TOLERANCE = {np.dtype(np.float64): 0.003, np.dtype(np.float32): 0.02}


def novelties(gram: np.ndarray) -> tuple[float, float]:
    """Of the centres' variances, each given the earlier ones, the least and the first percentile.

    Their product is an estimate of the weakest eigenvalue of the sums over as many rows as centres.
    """
    jittered = gram.copy()
    jittered.flat[:: len(gram) + 1] += 1e-8
    try:
        variances = cholesky(jittered).diagonal() ** 2
    except linalg.LinAlgError:
        return 0.0, 0.0
    return float(variances.min()), float(np.quantile(variances, 0.01))


def strong_directions(
    sample: np.ndarray, least: float, low: float, dtype: np.dtype
) -> np.ndarray | None:
    """The fewest orthonormal rows that meet the tolerance, or None if that would take too many.

    `sample` is the shifted kernel between some rows and the centres, and then come the `novelties`.
    """
    if least < _LEAST_NOVELTY:
        return None
    weak = low * min(low, 10 * least)  # a lone near duplicate may be moved ten times as far
    variances, vectors = with_one_blas_thread(lambda: np.linalg.eigh(sample @ sample.T))
    left = np.cumsum(abs(variances))[::-1] / len(sample)  # by the number taken out
    enough = np.flatnonzero(_ROUNDING * left[: len(left) // 2] < _TOLERANCE[dtype] * weak)
    if not enough.size:
        return None
    strong = vectors[:, -max(int(enough[0]), 8) :]
    return with_one_blas_thread(lambda: np.linalg.qr(sample.T @ strong)[0].T)


class DeflatedSums:
    """Adds Zᵀ Z to the upper triangle of `sums`, as Z = W B + R.

    The few orthonormal rows B are the strong directions among the centres, and each later column of Z whole.
    """

    def __init__(self, sums: np.ndarray, directions: np.ndarray, dtype: np.dtype) -> None:
        self._sums = sums
        others = np.eye(len(sums) - directions.shape[1])
        self._basis = linalg.block_diag(directions, others).astype(dtype)
        self._with_rest = np.zeros(self._basis.shape)  # Wᵀ R
        self._strong = np.zeros((len(self._basis),) * 2)  # Wᵀ W
        self._rest: np.ndarray = np.empty((0, len(sums)), np.float32)

    def add(self, Z: np.ndarray) -> None:
        """Add Rᵀ R, and note the other terms for `finish`. Z is overwritten."""
        if Z.dtype == np.float32:
            self._rest = Z
        elif len(self._rest) < len(Z):
            self._rest = np.empty(Z.shape, np.float32)

        def deflate(span: slice) -> tuple[np.ndarray, np.ndarray]:
            rows = Z[span]
            W = rows @ self._basis.T
            for columns in spans(Z.shape[1], 512):
                rows[:, columns] -= W @ self._basis[:, columns]
            if self._rest is not Z:
                self._rest[span] = rows
            wide = W.astype(float, copy=False)
            return W.T @ rows, wide.T @ wide

        for with_rest, strong in map_blocks(deflate, spans(len(Z), 252)):
            self._with_rest += with_rest
            self._strong += strong
        add_outer(self._sums, self._rest[: len(Z)])

    def finish(self) -> None:
        """Add Bᵀ H + Hᵀ B, where H = Wᵀ R + Wᵀ W B / 2."""
        B = self._basis.astype(float)
        H = self._with_rest + self._strong @ B / 2
        left, right = np.vstack([B, H]), np.vstack([H, B])

        def add(span: slice) -> None:
            self._sums[span, span.start :] += np.triu(left[:, span].T @ right[:, span.start :])

        map_blocks(add, spans(len(self._sums), 252))

"""Sums of z zᵀ over many rows, with most of the arithmetic in float32.

The plain sums would lose the weak directions in float32, because a few strong ones hold almost all
of the variance. So those are projected out and summed in float64 (deflation). What is left is
far smaller, and so is its rounding.
"""

from typing import NamedTuple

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
_UNUSUAL = 16  # times the tolerated mean, from which a row's remainder is too large for float32


class Deflation(NamedTuple):
    directions: np.ndarray  # orthonormal rows
    limit: float  # on the squared length of what they leave of a row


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


def deflation(sample: np.ndarray, least: float, low: float, dtype: np.dtype) -> Deflation | None:
    """The fewest directions that meet the tolerance, or None if that would take too many.

    `sample` is the shifted kernel between some rows and the centres, and then come the `novelties`.
    """
    if least < _LEAST_NOVELTY:
        return None
    weak = low * min(low, 10 * least)  # a lone near duplicate may be moved ten times as far
    variances, vectors = with_one_blas_thread(lambda: np.linalg.eigh(sample @ sample.T))
    left = np.cumsum(abs(variances))[::-1] / len(sample)  # by the number taken out
    tolerated = _TOLERANCE[dtype] * weak / _ROUNDING
    enough = np.flatnonzero(left[: len(left) // 2] < tolerated)
    if not enough.size:
        return None
    strong = vectors[:, -max(int(enough[0]), 8) :]
    directions = with_one_blas_thread(lambda: np.linalg.qr(sample.T @ strong)[0].T)
    return Deflation(directions, _UNUSUAL * tolerated)


class DeflatedSums:
    """Adds Zᵀ Z to the upper triangle of `sums`, as Z = W B + R.

    The few orthonormal rows B are the strong directions among the centres, and each later column of Z whole.
    A row that leaves a large R, as an outlier does, is summed in float64 instead.
    """

    def __init__(self, sums: np.ndarray, deflation: Deflation, dtype: np.dtype) -> None:
        self._sums = sums
        directions, self._limit = deflation
        others = np.eye(len(sums) - directions.shape[1])
        self._basis = linalg.block_diag(directions, others).astype(dtype)
        self._with_rest = np.zeros(self._basis.shape)  # Wᵀ R
        self._strong = np.zeros((len(self._basis),) * 2)  # Wᵀ W
        self._rest: np.ndarray = np.empty((0, len(sums)), np.float32)
        self._unusual: list[np.ndarray] = []  # rows of Z, which wait until they fill a product

    def add(self, Z: np.ndarray) -> None:
        """Add Rᵀ R, and note the other terms for `finish`. Z is overwritten."""
        if Z.dtype == np.float32:
            self._rest = Z
        elif len(self._rest) < len(Z):
            self._rest = np.empty(Z.shape, np.float32)

        def deflate(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            rows = Z[span]
            W = rows @ self._basis.T
            for columns in spans(Z.shape[1], 512):
                rows[:, columns] -= W @ self._basis[:, columns]
            is_unusual = np.einsum("ij,ij->i", rows, rows) > self._limit
            unusual = rows[is_unusual].astype(float) + W[is_unusual] @ self._basis
            rows[is_unusual] = W[is_unusual] = 0
            if self._rest is not Z:
                self._rest[span] = rows
            wide = W.astype(float, copy=False)
            return W.T @ rows, wide.T @ wide, unusual

        for with_rest, strong, unusual in map_blocks(deflate, spans(len(Z), 252)):
            self._with_rest += with_rest
            self._strong += strong
            self._unusual.extend(unusual)
        add_outer(self._sums, self._rest[: len(Z)])
        if len(self._unusual) >= 512:
            self._add_unusual()

    def _add_unusual(self) -> None:
        if self._unusual:
            add_outer(self._sums, np.array(self._unusual))
            self._unusual.clear()

    def finish(self) -> None:
        """Add Bᵀ H + Hᵀ B, where H = Wᵀ R + Wᵀ W B / 2."""
        self._add_unusual()
        B = self._basis.astype(float)
        H = self._with_rest + self._strong @ B / 2
        left, right = np.vstack([B, H]), np.vstack([H, B])

        def add(span: slice) -> None:
            self._sums[span, span.start :] += np.triu(left[:, span].T @ right[:, span.start :])

        map_blocks(add, spans(len(self._sums), 252))

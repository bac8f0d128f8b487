"""The soft top K of numpy arrays, in blocks that stay in the cache."""

import math
from collections.abc import Callable

import numpy as np

from .._core.top_k import FEW, pull_back, share, shift
from .._run.blocks import map_blocks, spans

_BLOCK_VALUES = 2**15
_BRIEF = 2**22  # fewer values are done before threads would start


def _rows(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    working = np.float32 if dtype.itemsize <= 4 else np.float64
    shape = math.prod(values.shape[:-1]), values.shape[-1]
    return np.require(values, working, ["C", "W"]).reshape(shape)


def _over_blocks(function: Callable[[slice], None], shape: tuple[int, ...]) -> None:
    blocks = spans(shape[0], max(1, _BLOCK_VALUES // max(shape[1], 1)))
    if math.prod(shape) >= _BRIEF:
        map_blocks(function, blocks)
    else:
        for span in blocks:
            function(span)


def attend(
    scores: np.ndarray, k: np.ndarray, beta: float, *, value: bool
) -> tuple[np.ndarray, bool]:
    """The weights or the values along the last axis, and whether every score was valid."""
    rows = _rows(scores, scores.dtype)
    counts = np.array(k, float).reshape(-1)
    most = math.ceil(counts[counts < rows.shape[1]].max(initial=1))
    weights = None if value else np.empty_like(rows)
    values = np.zeros(len(rows))
    invalid = []

    def of_block(span: slice) -> None:
        block = rows[span]
        out = np.empty_like(block) if weights is None else weights[span]
        top = np.empty((len(block), most), rows.dtype)
        if most > FEW:
            out[:] = block
            out.partition(-most)
            top[:, ::-1] = np.sort(out[:, -most:])
        pivots, above = shift(block, counts[span], beta, top, out)
        if np.isnan(pivots).any():
            invalid.append(span)
        else:
            np.exp(out, out=out)
            values[span] = share(block, counts[span], beta, top, pivots, np.exp(above), out)

    _over_blocks(of_block, rows.shape)
    result = values.reshape(scores.shape[:-1]) if weights is None else weights.reshape(scores.shape)
    return result.astype(scores.dtype, copy=False), not invalid


def vector_jacobian(weights: np.ndarray, cotangent: np.ndarray, beta: float) -> np.ndarray:
    z, g = _rows(weights, weights.dtype), _rows(cotangent, weights.dtype)
    out = np.zeros_like(z)
    if beta < math.inf:
        _over_blocks(lambda span: pull_back(z[span], g[span], beta, out[span]), z.shape)
    return out.reshape(weights.shape).astype(weights.dtype, copy=False)

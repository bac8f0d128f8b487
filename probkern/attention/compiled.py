"""The soft top K of numpy arrays, in blocks that stay in the cache."""

import math
from typing import Any

import numpy as np

from .._core.top_k import FEW, pull_back, share, shift
from .._run.blocks import map_blocks, spans

_BLOCK_VALUES = 2**15
_BRIEF = 2**22  # fewer values are done before threads would start


def real_array(values: Any, name: str) -> np.ndarray:
    values = np.asarray(values)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real numbers, got {values.dtype}.")
    return values if values.dtype.kind == "f" else values.astype(float)


def _rows(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    working = np.float32 if dtype.itemsize <= 4 else np.float64
    shape = math.prod(values.shape[:-1]), values.shape[-1]
    return np.require(values, working, ["C", "W"]).reshape(shape)


def _over_blocks(function: Any, shape: tuple[int, ...]) -> None:
    blocks = spans(shape[0], max(1, _BLOCK_VALUES // max(shape[1], 1)))
    if math.prod(shape) >= _BRIEF:
        map_blocks(function, blocks)
    else:
        for span in blocks:
            function(span)


def attend(scores: np.ndarray, k: np.ndarray, beta: float, value: bool) -> tuple[np.ndarray, bool]:
    """The weights or the values along the last axis, and whether every score was valid."""
    rows, counts = _rows(scores, scores.dtype), np.array(k, float).reshape(-1)
    weights, values = None if value else np.empty_like(rows), np.zeros(len(rows))
    most, invalid = math.ceil(counts[counts < rows.shape[1]].max(initial=1)), []

    def of_block(span: slice) -> None:
        out = np.empty_like(rows[span]) if weights is None else weights[span]
        own, top = (rows[span], counts[span], beta), np.empty((len(out), most), rows.dtype)
        if most > FEW:
            out[:] = rows[span]
            out.partition(-most)
            top[:, ::-1] = np.sort(out[:, -most:])
        pivots, above = shift(*own, top, out)
        if np.isnan(pivots).any():
            invalid.append(span)
        else:
            values[span] = share(*own, top, pivots, np.exp(above), np.exp(out, out=out))

    _over_blocks(of_block, rows.shape)
    result = values.reshape(scores.shape[:-1]) if weights is None else weights.reshape(scores.shape)
    return result.astype(scores.dtype, copy=False), not invalid


def vector_jacobian(weights: np.ndarray, cotangent: np.ndarray, beta: float) -> np.ndarray:
    z, g = _rows(weights, weights.dtype), _rows(cotangent, weights.dtype)
    out = np.zeros_like(z)
    if beta < math.inf:
        _over_blocks(lambda span: pull_back(z[span], g[span], beta, out[span]), z.shape)
    return out.reshape(weights.shape).astype(weights.dtype, copy=False)

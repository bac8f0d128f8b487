"""The soft top K of numpy arrays, by the compiled code."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._core.attention import top_k
from .._run.blocks import spans, thread_count
from .threads import Team, for_each

_BRIEF = 2**18  # fewer values are done before another thread would wake
_BLOCK_VALUES = 2**16, 2**20  # the least and the most


def _rows(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    working = np.float32 if dtype.itemsize <= 4 else np.float64
    shape = math.prod(values.shape[:-1]), values.shape[-1]
    flags = values.flags  # numba would compile again for another kind of array
    is_plain = values.dtype == working and flags.c_contiguous and flags.aligned and flags.writeable
    return (values if is_plain else np.array(values, working, order="C")).reshape(shape)


def _over_blocks(function: Callable[[slice], None], rows: np.ndarray, team: Team | None) -> None:
    if rows.size <= _BRIEF:
        function(slice(None))
        return
    team = team or Team(thread_count())
    # Two blocks for each thread: between blocks it may have to wait for the GIL.
    values = min(max(rows.size / (2 * team.size), _BLOCK_VALUES[0]), _BLOCK_VALUES[1])
    for_each(function, spans(len(rows), math.ceil(values / rows.shape[1])), team)


def attend(
    scores: np.ndarray, k: ArrayLike, beta: float, *, value: bool, team: Team | None = None
) -> tuple[np.ndarray, bool]:
    """The weights or the values along the last axis, and whether every row was valid."""
    rows = _rows(scores, scores.dtype)
    counts = np.array(k, float)
    if counts.size != 1:
        counts = np.broadcast_to(counts, scores.shape[:-1])
    counts = counts.flatten()
    out = np.empty((len(rows), 1 if value else rows.shape[1]), rows.dtype)
    valid = []

    def of_block(span: slice) -> None:
        own_k = counts if counts.size == 1 else counts[span]
        valid.append(top_k.attend(rows[span], own_k, beta, value, out[span]))

    _over_blocks(of_block, rows, team)
    result = out.reshape(scores.shape[:-1] if value else scores.shape)
    return result.astype(scores.dtype, copy=False), all(valid)


def pull_back(
    weights: np.ndarray,
    cotangent: np.ndarray,
    beta: float,
    *,
    learns_beta: bool = False,
    team: Team | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients in the scores, in each row's K, and in β if it is learnt."""
    z, g = _rows(weights, weights.dtype), _rows(cotangent, weights.dtype)
    in_scores = np.empty_like(z) if beta < math.inf else np.zeros_like(z)
    in_k, in_beta = np.zeros(len(z)), np.zeros(len(z) if learns_beta else 0)

    def of_block(span: slice) -> None:
        top_k.pull_back(z[span], g[span], beta, in_scores[span], in_k[span], in_beta[span])

    if beta < math.inf:
        _over_blocks(of_block, z, team)
    in_scores = in_scores.reshape(weights.shape).astype(weights.dtype, copy=False)
    return in_scores, in_k.reshape(weights.shape[:-1]), np.array(in_beta.sum())

"""Greedy influence maximisation: each seed is the best addition to those before it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..._run.blocks import spans
from ..._run.progress import progress

Score = Callable[[sparse.csr_array], np.ndarray]


def choose(
    score: Score, k: int, candidates: np.ndarray, n_nodes: int, *, submodular: bool
) -> list[int]:
    """The columns chosen, in order. Ties go to the earlier candidate.

    A submodular score's gains only fall, so an old gain that cannot win is not brought up to date
    (Minoux's lazy greedy). The rest are scored in growing batches, which share their samples.
    """
    chosen: list[int] = []
    gains = np.full(candidates.size, np.inf)
    base = 0.0

    def with_each(some: np.ndarray) -> np.ndarray:
        columns = np.sort(np.c_[np.tile(chosen, (some.size, 1)), candidates[some]], axis=1)
        starts = np.arange(some.size + 1) * columns.shape[1]
        arrays = np.ones(columns.size), columns.astype(np.int64).ravel(), starts
        return score(sparse.csr_array(arrays, shape=(some.size, n_nodes)))

    for _ in progress(range(k), "Choosing seeds"):
        values = np.full(candidates.size, -np.inf)
        stale = np.argsort(-gains, kind="stable")
        batch = 64 if submodular and chosen else candidates.size
        while stale.size:
            now, stale = stale[:batch], stale[batch:]
            for span in spans(now.size, 4096):
                values[now[span]] = with_each(now[span])
            gains[now] = values[now] - base
            batch *= 4
            stale = stale[base + gains[stale] >= values.max() * (1 - 1e-12)]
        best = values.argmax()
        chosen.append(int(candidates[best]))
        base = values[best]
        candidates, gains = np.delete(candidates, best), np.delete(gains, best)
    return chosen

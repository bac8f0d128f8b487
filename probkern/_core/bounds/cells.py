"""Index arithmetic over the cells of many tables at once."""

import numpy as np

from ..jit import jit


@jit
def sums_over_axes(
    bounds: np.ndarray,
    shape: np.ndarray,
    offsets: np.ndarray,
    values: np.ndarray,
    used: np.ndarray,
    strided: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of each table in turn, Σ values[offsets[axis] + state] over its used axes.

    Table t has the axes bounds[t] … bounds[t + 1] − 1. If `strided`, each term is multiplied by the
    axis's stride in the margin over the used axes. The size of each such margin comes second.
    """
    total = 0
    for t in range(bounds.size - 1):
        cells = 1
        for axis in range(bounds[t], bounds[t + 1]):
            cells *= shape[axis]
        total += cells
    out = np.zeros(total, np.int64)
    widths = np.ones(bounds.size - 1, np.int64)
    start = 0
    for t in range(bounds.size - 1):
        done = 1  # the cells over the later axes, which each state of this one repeats
        for axis in range(bounds[t + 1] - 1, bounds[t] - 1, -1):
            weight = 0
            if used[axis]:
                weight = widths[t] if strided else 1
                widths[t] *= shape[axis]
            for state in range(shape[axis] - 1, -1, -1):
                term = weight * values[offsets[axis] + state]
                for i in range(start, start + done):
                    out[i + state * done] = out[i] + term
            done *= shape[axis]
        start += done
    return out, widths

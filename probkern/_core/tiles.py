"""Write a tile into a Gram matrix."""

import numpy as np

from .jit import jit


@jit
def store(
    out: np.ndarray,
    top: int,
    left: int,
    tile: np.ndarray,
    row_scale: np.ndarray,
    column_scale: np.ndarray,
    mirror: bool,
) -> None:
    """out[top + i, left + j] = tile[i, j] · row_scale[i] · column_scale[j], and its mirror image.

    The tile is overwritten. On the diagonal its upper triangle serves for both.
    """
    height, width = tile.shape
    for i in range(height):
        source, target = tile[i], out[top + i, left : left + width]
        scale = row_scale[i]
        for j in range(width):
            source[j] = source[j] * scale * column_scale[j]
        for j in range(width):
            target[j] = source[j]
    if mirror:
        # Strips keep the columns that are being read in the first-level cache.
        for first in range(0, height, 64):
            for j in range(width):
                last = min(first + 64, j if top == left else height)
                target = out[left + j, top + first : top + max(last, first)]
                for i in range(target.size):
                    target[i] = tile[np.uint64(first + i), j]

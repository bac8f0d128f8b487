"""Blocks of rows that stand in for a table too large to factor at each step of a search."""

import numpy as np

from ....kernels.deep.directions import row_lengths

MOST_ROWS_IN_A_BLOCK = 1_600
_N_BLOCKS, _BLOCK_SIZE = 8, 400


def tuning_blocks(X: np.ndarray) -> list[np.ndarray]:
    """The places of each block's rows. The rows of X come in no order, and are standardised.

    A block is a row and its nearest neighbours, so it shows the detail that all rows together will.
    """
    if len(X) <= MOST_ROWS_IN_A_BLOCK:
        return [np.arange(len(X))]
    left = np.arange(len(X))
    blocks = []
    for _ in range(min(_N_BLOCKS, round(len(X) / _BLOCK_SIZE))):
        order = np.argsort(row_lengths(X[left] - X[left[0]]), kind="stable")
        blocks.append(left[order[:_BLOCK_SIZE]])
        left = np.sort(left[order[_BLOCK_SIZE:]])
    return blocks


def partition(X: np.ndarray, size: int) -> list[np.ndarray]:
    """Halve the rows along their widest feature, until no part has more than `size`."""

    def halves(places: np.ndarray) -> list[np.ndarray]:
        if places.size <= size:
            return [places]
        widest = X[places].var(axis=0).argmax()
        ordered = places[np.argsort(X[places, widest], kind="stable")]
        return [part for half in np.array_split(ordered, 2) for part in halves(half)]

    return halves(np.arange(len(X)))

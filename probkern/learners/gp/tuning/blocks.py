"""Blocks of rows that stand in for a table too large to factor at each step of a search."""

import os

import numpy as np

MOST_ROWS_IN_A_BLOCK = 1_600
_N_BLOCKS, _BLOCK_SIZE = 8, 400


def tuning_blocks(X: np.ndarray) -> list[np.ndarray]:
    """The places of each block's rows. The rows of X come in no order, and are standardised.

    Near rows show the noise and the fine detail, and rows from all over show the broad shape.
    """
    if len(X) <= MOST_ROWS_IN_A_BLOCK:
        return [np.arange(len(X))]
    n_blocks, size, local = eval(os.environ.get("PKB", "(8, 400, 0.75)"))
    left = np.arange(len(X))
    blocks = []
    while len(blocks) < n_blocks and left.size >= size // 2:
        distances = np.sum((X[left] - X[left[0]]) ** 2, axis=1)
        chosen = np.zeros(left.size, bool)
        chosen[np.argsort(distances, kind="stable")[: int(size * local)]] = True
        chosen[np.flatnonzero(~chosen)[: size - int(size * local)]] = True
        blocks.append(left[chosen])
        left = left[~chosen]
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

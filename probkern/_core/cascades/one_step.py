"""What two seed sets gain from the arcs that they share, after one step."""

from typing import TypeAlias

import numpy as np

from ..jit import jit
from . import WORK_PER_CALL

Csr: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]  # data, indices, indptr


def empty_scratch(
    n_nodes: int, n_arcs: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each node: one set's miss, the common odds, and whether it is a seed. For each arc: odds."""
    return np.zeros(n_nodes), np.zeros(n_nodes), np.zeros(n_nodes, np.bool_), np.empty(n_arcs)


@jit
def shared_arcs(
    start: int,
    arcs: Csr,
    sets: tuple[Csr, Csr],
    misses: tuple[Csr, Csr],
    pairs: Csr,
    factor: float,
    threshold: bool,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> int:
    """For each pair of sets that meet, add to its entry a sum over the nodes that are seeds of neither.

    `start` and the result are rows of `pairs`. `sets` and `misses` hold a matrix for each side.
    `factor` multiplies the arcs' loads. Under independent cascade the terms are j − ab = ab · (the
    odds that a common seed reaches the node), and `misses` holds a and b. Under linear threshold
    they are the load from the common seeds, and `misses` holds ones. At a seed it is 0.
    """
    weights, targets, starts = arcs
    (_, left_seeds, left_starts), (_, right_seeds, right_starts) = sets
    (left, left_nodes, left_at), (right, right_nodes, right_at) = misses
    sums, partners, rows = pairs
    own, common, is_seed, odds = scratch
    work = 0
    for i in range(start, rows.size - 1):
        if work > WORK_PER_CALL:
            return i
        work += left_at[i + 1] - left_at[i]
        for at in range(left_at[i], left_at[i + 1]):
            own[left_nodes[at]] = left[at]
        for u in left_seeds[left_starts[i] : left_starts[i + 1]]:
            is_seed[u] = True
            for arc in range(starts[u], starts[u + 1]):
                odds[arc] = factor * weights[arc] if threshold else np.expm1(factor * weights[arc])
        for pair in range(rows[i], rows[i + 1]):
            j = partners[pair]
            work += right_at[j + 1] - right_at[j]
            for u in right_seeds[right_starts[j] : right_starts[j + 1]]:
                if not is_seed[u]:
                    continue
                work += starts[u + 1] - starts[u]
                for arc in range(starts[u], starts[u + 1]):
                    v = np.uint32(targets[arc])
                    common[v] += odds[arc] * (1 if threshold else 1 + common[v])
            for at in range(right_at[j], right_at[j + 1]):
                v = np.uint32(right_nodes[at])
                both = own[v] * right[at]  # it is 0 wherever the odds overflow
                sums[pair] += both * common[v] if both > 0 else 0
                common[v] = 0
        for at in range(left_at[i], left_at[i + 1]):
            own[left_nodes[at]] = 0
        for u in left_seeds[left_starts[i] : left_starts[i + 1]]:
            is_seed[u] = False
    return rows.size - 1

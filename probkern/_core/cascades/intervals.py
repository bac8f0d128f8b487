"""Count what seed sets reach under linear threshold, where each node has at most one live arc in.

Such a sample is trees that hang from roots and cycles. With the nodes in preorder, what one of them
reaches is an interval, and what a set reaches is a union of intervals that nest or are apart.
"""

import numpy as np

from ..jit import jit
from .arc_hash import signed, unsigned
from .breadth_first import SeedSets
from .live_graph import LiveGraph


@jit
def number_in_preorder(live: LiveGraph, n_live: int, scratch: np.ndarray) -> None:
    """Leave in scratch[0] the start of each node's interval, and in scratch[1] its length."""
    n = live.spans.shape[0]
    start, length, parent, pending, queue = (
        scratch[0],
        scratch[1],
        scratch[2],
        scratch[3],
        scratch[4],
    )
    parent[:] = n  # node n adopts the roots
    length[:] = 1
    size = 0
    for i in range(n_live):
        parent[live.heads[i]] = live.tails[i]
    for u in range(n):
        pending[u] = live.spans[u, 1]
        queue[unsigned(size)] = u
        size += pending[u] == 0
    pending[n] = n + 1
    start[n] = 0
    head = 0
    while head < size:
        v = queue[unsigned(head)]
        head += 1
        p = parent[v]
        start[v] = length[p]  # for now, within its parent's interval
        length[p] += length[v]
        pending[p] -= 1
        queue[unsigned(size)] = p
        size += pending[p] == 0

    # What is left lies on cycles, each of whose nodes reaches all that hangs from it.
    n_trees = size
    end = signed(length[n])
    for u in range(n):
        queue[unsigned(size)] = u
        size += pending[u] != 0
    for u in queue[n_trees:size]:
        first = end
        v = u
        while pending[v] == 1:
            start[v] = end
            pending[v] = 0
            end += length[v]
            v = parent[v]
        while end > first and pending[v] == 0:
            pending[v] = first + 2  # the cycle's start, kept apart from 0 and 1
            length[v] = end - first
            v = parent[v]
    for i in range(n_trees - 1, -1, -1):
        start[queue[unsigned(i)]] += start[parent[queue[unsigned(i)]]]
    for u in queue[n_trees:size]:
        start[u] = pending[u] - 2


@jit
def count_covered(scratch: np.ndarray, sets: SeedSets, counts: np.ndarray) -> None:
    start, length = scratch[0], scratch[1]
    keys = np.empty(sets.seeds.size, np.int64)
    for i, u in enumerate(sets.seeds):
        keys[i] = signed(start[u]) << 32 | (start[u] + length[u])
    for s in range(counts.size):
        first, last = sets.starts[s], sets.starts[s + 1]
        if last - first > 32:
            keys[first:last].sort()
        else:
            for i in range(first + 1, last):  # an insertion sort with no branch to mispredict
                carried = keys[unsigned(i)]
                for j in range(first, i):
                    held = keys[unsigned(j)]
                    keys[unsigned(j)] = min(held, carried)
                    carried = max(held, carried)
                keys[unsigned(i)] = carried
        count = covered = 0
        for i in range(first, last):
            low, high = keys[unsigned(i)] >> 32, keys[unsigned(i)] & 0xFFFFFFFF
            count += max(high - max(low, covered), 0)
            covered = max(covered, high)
        counts[s] = count

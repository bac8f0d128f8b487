"""Count what seed sets reach under linear threshold, where each node has at most one live arc in.

Such a world is trees that hang from roots and cycles. With the nodes in preorder, what one of them
reaches is an interval, and what a set reaches is a union of intervals that nest or are apart.
"""

import numpy as np

from ..jit import jit
from .coins import at, signed
from .walks import Sets
from .worlds import World


@jit
def lay_out(world: World, n_live: int, work: np.ndarray) -> None:
    """Leave in work[0] the start of each node's interval, and in work[1] its length."""
    n = world.spans.shape[0]
    start, length, parent, pending, queue = work[0], work[1], work[2], work[3], work[4]
    parent[:], length[:], size = n, 1, 0  # node n adopts the roots
    for i in range(n_live):
        parent[world.heads[i]] = world.tails[i]
    for u in range(n):
        pending[u], queue[at(size)] = world.spans[u, 1], u
        size += pending[u] == 0
    pending[n], start[n], head = n + 1, 0, 0
    while head < size:
        v, head = queue[at(head)], head + 1
        p = parent[v]
        start[v] = length[p]  # for now, within its parent's interval
        length[p] += length[v]
        pending[p] -= 1
        queue[at(size)] = p
        size += pending[p] == 0

    # What is left lies on cycles, each of whose nodes reaches all that hangs from it.
    n_trees, end = size, signed(length[n])
    for u in range(n):
        queue[at(size)] = u
        size += pending[u] != 0
    for u in queue[n_trees:size]:
        first, v = end, u
        while pending[v] == 1:
            start[v], pending[v] = end, 0
            end, v = end + length[v], parent[v]
        while end > first and pending[v] == 0:
            pending[v], length[v], v = first + 2, end - first, parent[v]
    for i in range(n_trees - 1, -1, -1):
        start[queue[at(i)]] += start[parent[queue[at(i)]]]
    for u in queue[n_trees:size]:
        start[u] = pending[u] - 2


@jit
def count_covered(work: np.ndarray, sets: Sets, counts: np.ndarray) -> None:
    start, length, keys = work[0], work[1], np.empty(sets.seeds.size, np.int64)
    for i, u in enumerate(sets.seeds):
        keys[i] = signed(start[u]) << 32 | (start[u] + length[u])
    for s in range(counts.size):
        first, last = sets.starts[s], sets.starts[s + 1]
        if last - first > 32:
            keys[first:last].sort()
        else:
            for i in range(first + 1, last):  # an insertion sort with no branch to mispredict
                carried = keys[at(i)]
                for j in range(first, i):
                    keys[at(j)], carried = min(keys[at(j)], carried), max(keys[at(j)], carried)
                keys[at(i)] = carried
        count = covered = 0
        for i in range(first, last):
            low, high = keys[at(i)] >> 32, keys[at(i)] & 0xFFFFFFFF
            count += max(high - max(low, covered), 0)
            covered = max(covered, high)
        counts[s] = count

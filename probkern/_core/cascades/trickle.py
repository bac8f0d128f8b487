"""Follow many seed sets from a world's live arcs, at a cost in proportion to what they reach."""

from typing import NamedTuple

import numpy as np

from ..jit import jit
from .coins import at, signed
from .walks import Sets
from .worlds import World

_SET_BITS = 10
MOST_SETS = 2**_SET_BITS
_ROOM = 2**21


class Trickle(NamedTuple):
    starts: np.ndarray  # the sets that hold node u are owners[starts[u]:starts[u + 1]]
    owners: np.ndarray
    reached: np.ndarray  # a bit for each node and set; between worlds, those of the seeds
    events: np.ndarray  # a node and a set that arrives at it, in one number


@jit
def empty_trickle(n_nodes: int, sets: Sets) -> Trickle:
    n_sets = sets.starts.size - 1
    starts, owners = np.zeros(n_nodes + 2, np.uint32), np.zeros(sets.seeds.size + 4, np.uint16)
    for u in sets.seeds:
        starts[u + 2] += 1
    for u in range(n_nodes):
        starts[u + 2] += starts[u + 1]
    reached = np.zeros((n_nodes, (n_sets + 63) // 64), np.int64)
    for s in range(n_sets):
        for u in sets.seeds[sets.starts[s] : sets.starts[s + 1]]:
            owners[starts[u + 1]] = s
            starts[u + 1] += 1
            reached[u, s >> 6] |= 1 << (s & 63)
    return Trickle(starts, owners, reached, np.empty(_ROOM + 4, np.int64))


@jit
def trickle(
    world: World, n_live: int, state: Trickle, steps: int, budget: int, counts: np.ndarray
) -> bool:
    """Add what each set reaches beyond its seeds. False, with wrong counts, if that passes `budget`.

    The first few events of each arc or node are written without a branch, and then dropped if spare.
    """
    (spans, tails, heads), (starts, owners, reached, events) = world, state
    budget, size = min(budget, _ROOM), 0
    for i in range(n_live):
        first, node = starts[tails[i]], signed(heads[i]) << _SET_BITS
        many = signed(starts[at(tails[i] + 1)] - first)
        if size + many > budget:
            return False
        for j in range(4):
            events[at(size + j)] = node | owners[at(first + j)]
        for j in range(4, many):
            events[at(size + j)] = node | owners[at(first + j)]
        size += many
    head = kept = step = 0
    while head < size <= budget:
        level_end, step = size, step + 1
        while head < level_end:
            event, head = events[at(head)], head + 1
            v, s = at(event >> _SET_BITS), event & (MOST_SETS - 1)
            word = reached[v, at(s >> 6)]
            fresh = 1 & ~(word >> (s & 63))
            reached[v, at(s >> 6)] = word | 1 << (s & 63)
            counts[at(s)] += fresh
            events[at(kept)] = event
            kept += fresh
            first, many = spans[v, 0], spans[v, 1] * (fresh & (step < steps))
            if size + many > budget:
                size += many
                break
            for j in range(2):
                events[at(size + j)] = signed(heads[at(first + j)]) << _SET_BITS | s
            for j in range(2, many):
                events[at(size + j)] = signed(heads[at(first + j)]) << _SET_BITS | s
            size += many
    for event in events[:kept]:
        reached[at(event >> _SET_BITS), at((event & (MOST_SETS - 1)) >> 6)] ^= 1 << (event & 63)
    return size <= budget

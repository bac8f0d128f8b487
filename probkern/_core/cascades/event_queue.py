"""Follow many seed sets by one queue of arrivals, at a cost in proportion to what they reach."""

from typing import NamedTuple

import numpy as np

from ..jit import jit
from .arc_hash import signed, unsigned
from .breadth_first import SeedSets
from .live_graph import LiveGraph

_SET_BITS = 10
MOST_SETS = 2**_SET_BITS
_ROOM = 2**21


class EventQueue(NamedTuple):
    starts: np.ndarray  # the sets that hold node u are owners[starts[u]:starts[u + 1]]
    owners: np.ndarray
    reached: np.ndarray  # a bit for each node and set; between samples, those of the seeds
    events: np.ndarray  # a node and a set that arrives at it, in one number
    failed_at: np.ndarray  # one number: the fewest live arcs on which the budget has run out


def empty_event_queue(n_nodes: int, sets: SeedSets) -> EventQueue:
    n_sets = sets.starts.size - 1
    queue = EventQueue(
        starts=np.zeros(n_nodes + 2, np.uint32),
        owners=np.zeros(sets.seeds.size + 4, np.uint16),
        reached=np.zeros((n_nodes, (n_sets + 63) // 64), np.int64),
        events=np.empty(_ROOM + 4, np.int64),
        failed_at=np.array([2**62], np.int64),
    )
    _enter_seeds(queue, sets)
    return queue


@jit
def _enter_seeds(queue: EventQueue, sets: SeedSets) -> None:
    starts, owners, reached, _, _ = queue
    for u in sets.seeds:
        starts[u + 2] += 1
    for u in range(reached.shape[0]):
        starts[u + 2] += starts[u + 1]
    for s in range(sets.starts.size - 1):
        for u in sets.seeds[sets.starts[s] : sets.starts[s + 1]]:
            owners[starts[u + 1]] = s
            starts[u + 1] += 1
            reached[u, s >> 6] |= 1 << (s & 63)


@jit
def follow_events(
    live: LiveGraph, n_live: int, queue: EventQueue, steps: int, budget: int, counts: np.ndarray
) -> bool:
    """Add what each set reaches beyond its seeds. False, with wrong counts, if that passes `budget`.

    The first few events of each arc or node are written without a branch, and then dropped if spare.
    """
    spans, tails, heads, _ = live
    starts, owners, reached, events, _ = queue
    budget = min(budget, _ROOM)
    size = 0
    for i in range(n_live):
        first = starts[tails[i]]
        node = signed(heads[i]) << _SET_BITS
        many = signed(starts[unsigned(tails[i] + 1)] - first)
        if size + many > budget:
            return False
        for j in range(4):
            events[unsigned(size + j)] = node | owners[unsigned(first + j)]
        for j in range(4, many):
            events[unsigned(size + j)] = node | owners[unsigned(first + j)]
        size += many
    head = kept = step = 0
    while head < size <= budget:
        level_end = size
        step += 1
        while head < level_end:
            event = events[unsigned(head)]
            head += 1
            v, s = unsigned(event >> _SET_BITS), event & (MOST_SETS - 1)
            word = reached[v, unsigned(s >> 6)]
            fresh = 1 & ~(word >> (s & 63))
            reached[v, unsigned(s >> 6)] = word | 1 << (s & 63)
            counts[unsigned(s)] += fresh
            events[unsigned(kept)] = event
            kept += fresh
            first = spans[v, 0]
            many = spans[v, 1] * (fresh & (step < steps))
            if size + many > budget:
                size += many
                break
            for j in range(2):
                events[unsigned(size + j)] = signed(heads[unsigned(first + j)]) << _SET_BITS | s
            for j in range(2, many):
                events[unsigned(size + j)] = signed(heads[unsigned(first + j)]) << _SET_BITS | s
            size += many
    for event in events[:kept]:
        reached[unsigned(event >> _SET_BITS), unsigned((event & (MOST_SETS - 1)) >> 6)] ^= 1 << (
            event & 63
        )
    return size <= budget

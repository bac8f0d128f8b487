"""Follow many seed sets by one queue of arrivals, at a cost in proportion to what they reach."""

from typing import NamedTuple

import numpy as np

from ..jit import jit
from .arc_hash import signed, unsigned
from .breadth_first import SeedSets
from .live_graph import LiveGraph

_SET_BITS = 10
MOST_SETS = 2**_SET_BITS
_SET = MOST_SETS - 1
_ROOM = 2**21


class EventQueue(NamedTuple):
    starts: np.ndarray  # the sets that hold node u are owners[starts[u]:starts[u + 1]]
    owners: np.ndarray
    reached: np.ndarray  # a bit for each node and set; between samples, those of the seeds
    events: np.ndarray  # a node and a set that arrives at it, in one number
    going: np.ndarray  # the events of one step whose node has live arcs
    failed_at: np.ndarray  # one number: the fewest live arcs on which the budget has run out


def empty_event_queue(n_nodes: int, sets: SeedSets) -> EventQueue:
    n_sets = sets.starts.size - 1
    room = min(_ROOM, 16 * n_nodes)  # the budget is less, unless nodes have a dozen live arcs each
    queue = EventQueue(
        starts=np.zeros(n_nodes + 2, np.uint32),
        owners=np.zeros(sets.seeds.size + 4, np.uint16),
        reached=np.zeros((n_nodes, (n_sets + 63) // 64), np.int64),
        events=np.empty(room + 4, np.int64),
        going=np.empty(room, np.int64),
        failed_at=np.array([2**62], np.int64),
    )
    _enter_seeds(queue, sets)
    return queue


@jit
def _enter_seeds(queue: EventQueue, sets: SeedSets) -> None:
    starts, owners, reached, _, _, _ = queue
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
    _, spans, tails, heads, _ = live
    starts, owners, reached, events, going, _ = queue
    budget = min(budget, going.size)
    size = 0
    for i in range(n_live):
        first = starts[tails[i]]
        node = signed(heads[i]) << _SET_BITS
        many = signed(starts[unsigned(tails[i] + 1)] - first)
        if size + many > budget:
            return False
        for j in range(4):
            events[unsigned(size + j)] = node | owners[unsigned(first + j)]
        if many > 4:
            for j in range(4, many):
                events[unsigned(size + j)] = node | owners[unsigned(first + j)]
        size += many
    kept = step = 0
    while kept < size <= budget:
        step += 1
        head = kept
        for i in range(head, size):
            event = events[unsigned(i)]
            v, word = unsigned(event >> _SET_BITS), unsigned((event & _SET) >> 6)
            before = reached[v, word]
            reached[v, word] = before | 1 << (event & 63)
            events[unsigned(kept)] = event
            kept += 1 & ~(before >> (event & 63))
        budget -= size - kept
        size = kept
        if step == steps:
            break
        n_going = 0
        for i in range(head, kept):
            event = events[unsigned(i)]
            going[unsigned(n_going)] = event
            n_going += spans[unsigned(event >> _SET_BITS), 1] != 0
        for i in range(n_going):
            v, s = unsigned(going[i] >> _SET_BITS), going[i] & _SET
            first, many = spans[v, 0], spans[v, 1]
            if size + many > budget:
                size += many
                break
            for j in range(4):
                events[unsigned(size + j)] = signed(heads[unsigned(first + j)]) << _SET_BITS | s
            if many > 4:
                for j in range(4, many):
                    events[unsigned(size + j)] = signed(heads[unsigned(first + j)]) << _SET_BITS | s
            size += many
    for i in range(kept):
        event = events[i]
        reached[unsigned(event >> _SET_BITS), unsigned((event & _SET) >> 6)] ^= 1 << (event & 63)
        counts[unsigned(event & _SET)] += 1
    return size <= budget

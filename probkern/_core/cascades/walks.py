"""Follow one seed set at a time, deciding only the arcs that it meets."""

from typing import NamedTuple

import numpy as np

from ..jit import jit
from .coins import LANES, Arcs, at, chosen_arcs, independent_arcs, listens, lowest_bit, world_key


class Sets(NamedTuple):
    starts: np.ndarray
    seeds: np.ndarray


@jit
def walk(
    arcs: Arcs,
    seed: np.uint64,
    worlds: np.ndarray,
    sets: Sets,
    steps: int,
    budget: float,
    counts: np.ndarray,
    tally: np.ndarray,
) -> np.ndarray:
    """Count what each set reaches in each world, and tally the nodes if `tally` has rows.

    A row of `worlds` is a world's number and its cap. A world is given up once it is on course to
    decide more than `budget` vectors of arcs, and the result marks those.
    """
    starts, _, targets, low, width, stride, threshold = arcs
    queue, marks = np.empty(starts.size, np.uint32), np.zeros(starts.size, np.int64)
    n_sets, stamp, left = sets.starts.size - 1, 0, np.zeros(worlds.shape[0], np.bool_)
    for w in range(worlds.shape[0]):
        key, cap, work = world_key(seed, worlds[w, 0]), worlds[w, 1], 0
        for s in range(n_sets):
            if 16 * work > budget and work * (n_sets - s) > budget * s:
                left[w] = True
                break
            stamp, size = stamp + 1, 0
            for i in range(sets.starts[s], sets.starts[s + 1]):
                queue[at(size)], marks[sets.seeds[at(i)]] = sets.seeds[at(i)], stamp
                size += 1
            head, step = 0, 0
            while head < size and step < steps:
                level_end, step = size, step + 1
                while head < level_end:
                    u, head = queue[at(head)], head + 1
                    first, end = starts[u], starts[at(u + 1)]
                    while first < end:
                        if threshold:
                            live = chosen_arcs(targets, low, width, first, key)
                        else:
                            live = independent_arcs(width, first * stride, first, key, cap)
                        live &= (1 << min(end - first, LANES)) - 1
                        while live:
                            v = targets[at(first + lowest_bit(live))]
                            live &= live - 1
                            if not threshold or listens(key, v, cap):
                                queue[at(size)] = v
                                size += marks[v] != stamp
                                marks[v] = stamp
                        first, work = first + LANES, work + 1
            counts[w, s] = size
            for i in range(size if tally.shape[0] else 0):
                tally[queue[i], s] += 1
    return left

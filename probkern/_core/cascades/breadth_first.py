"""Search breadth first from one seed set at a time, deciding only the arcs that it meets."""

from typing import NamedTuple

import numpy as np

from ..jit import jit, jit_inline
from . import WORK_PER_CALL
from .arc_hash import (
    LANES,
    Arcs,
    chosen_arcs,
    independent_arcs,
    keeps_arc,
    lowest_bit,
    sample_key,
    unsigned,
)
from .sir import infecting_arcs

GIVEN_UP = -1
_MOST_WORK = WORK_PER_CALL // 4  # along a chain of nodes, each step waits for several cache misses


class SeedSets(NamedTuple):
    starts: np.ndarray  # set s is seeds[starts[s]:starts[s + 1]]
    seeds: np.ndarray


def empty_search(n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """The queue, and for each node the last search that reached it."""
    return np.empty(n_nodes + 1, np.uint32), np.zeros(n_nodes + 1, np.int64)


@jit_inline
def extend(
    arcs: Arcs,
    heads: np.ndarray,
    key: np.uint64,
    cap: int,
    steps: int,
    queue: np.ndarray,
    size: int,
    marks: np.ndarray,
    stamp: int,
) -> tuple[int, int]:
    """Add to the queue all that its `size` nodes reach. `heads` says where each arc leads.

    The results are the new size, and the vectors of arcs decided.
    """
    starts, sources, targets, low, width, stride, threshold, recovery_rate = arcs
    head = step = decided = 0
    while head < size and step < steps:
        level_end = size
        step += 1
        while head < level_end:
            u = queue[unsigned(head)]
            head += 1
            first, end = starts[u], starts[unsigned(u + 1)]
            while first < end:
                if threshold:
                    live = chosen_arcs(targets, low, width, first, key)
                elif recovery_rate:
                    live = infecting_arcs(
                        sources, width, stride, recovery_rate, first, end, key, cap
                    )
                else:
                    live = independent_arcs(width, first * stride, first, key, cap)
                live &= (1 << min(end - first, LANES)) - 1
                while live:
                    arc = unsigned(first + lowest_bit(live))
                    live &= live - 1
                    if not threshold or keeps_arc(key, targets[arc], cap):
                        v = heads[arc]
                        queue[unsigned(size)] = v
                        size += marks[v] != stamp  # kept only if new, with no branch
                        marks[v] = stamp
                first += LANES
                decided += 1
    return size, decided


@jit
def search(
    start: int,
    arcs: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    sets: SeedSets,
    steps: int,
    budget: float,
    queue: np.ndarray,
    marks: np.ndarray,
    counts: np.ndarray,
    tally: np.ndarray,
) -> int:
    """Count what each set reaches in each sample, and tally the nodes if `tally` has rows.

    `start` and the result are places in the flattened `counts`. A sample is given up, and its first
    count set to GIVEN_UP, once it is on course to decide more than `budget` vectors of arcs.
    """
    n_sets = sets.starts.size - 1
    first_sample, first_set = divmod(start, n_sets)
    work = 0
    for sample in range(first_sample, samples.shape[0]):
        key = sample_key(seed, samples[sample, 0])
        cap = samples[sample, 1]
        decided = 0
        for s in range(first_set, n_sets):
            place = sample * n_sets + s
            if work + decided > _MOST_WORK:
                return place
            if 16 * decided > budget and decided * (n_sets - s) > budget * s:
                counts[sample, 0] = GIVEN_UP
                break
            stamp = place + 1
            size = 0
            for i in range(sets.starts[s], sets.starts[s + 1]):
                queue[unsigned(size)] = sets.seeds[unsigned(i)]
                marks[sets.seeds[unsigned(i)]] = stamp
                size += 1
            size, vectors = extend(arcs, arcs.targets, key, cap, steps, queue, size, marks, stamp)
            decided += vectors
            counts[sample, s] = size
            work += size
            if tally.shape[0]:
                for i in range(size):
                    tally[queue[i], s] += 1
        work += decided
        first_set = 0
    return counts.size

"""Run up to 1,024 seed sets through listed worlds. Results are whole numbers, equal by any method."""

import numpy as np

from ..jit import jit
from .coins import Arcs, signed, world_key
from .flood import add_crowded, add_overlaps, add_visits, count_reached, empty_flood, fill
from .intervals import count_covered, lay_out
from .trickle import empty_trickle, trickle
from .walks import Sets
from .worlds import empty_world, list_live


@jit
def sizes(arcs: Arcs, seed: np.uint64, worlds: np.ndarray, sets: Sets, steps: int) -> np.ndarray:
    """|R(A)| for each world and set."""
    n, n_sets, n_live = arcs.starts.size - 1, sets.starts.size - 1, signed(0)
    world, state, flood = empty_world(arcs), empty_trickle(n, sets), empty_flood(n, n_sets)
    counts, own = np.empty((worlds.shape[0], n_sets), np.int32), sets.starts[1:] - sets.starts[:-1]
    too_many = arcs.sources.size + 1  # the fewest live arcs on which a trickle has failed
    for w in range(worlds.shape[0]):
        n_live = list_live(arcs, world, n_live, world_key(seed, worlds[w, 0]), worlds[w, 1])
        if n_live < too_many:
            for s in range(n_sets):
                counts[w, s] = own[s]
            flooding = n_live + 4 * min(n, n_live + sets.seeds.size)  # its cost, in events
            if trickle(world, n_live, state, steps, flooding, counts[w]):
                continue
            too_many = n_live
        count_reached(flood, fill(world, flood, sets, steps), counts[w])
    return counts


@jit
def threshold_sizes(arcs: Arcs, seed: np.uint64, worlds: np.ndarray, sets: Sets) -> np.ndarray:
    """As `sizes`, for linear threshold with no limit on the steps."""
    world, work, n_live = empty_world(arcs), np.empty((5, arcs.starts.size), np.uint32), signed(0)
    counts = np.empty((worlds.shape[0], sets.starts.size - 1), np.int32)
    for w in range(worlds.shape[0]):
        n_live = list_live(arcs, world, n_live, world_key(seed, worlds[w, 0]), worlds[w, 1])
        lay_out(world, n_live, work)
        count_covered(work, sets, counts[w])
    return counts


@jit
def visits(
    arcs: Arcs, seed: np.uint64, worlds: np.ndarray, sets: Sets, steps: int, tally: np.ndarray
) -> None:
    """Count, for each node and set, the worlds in which the set reaches the node."""
    world, flood, n_live = empty_world(arcs), empty_flood(*tally.shape), signed(0)
    for w in range(worlds.shape[0]):
        n_live = list_live(arcs, world, n_live, world_key(seed, worlds[w, 0]), worlds[w, 1])
        fill(world, flood, sets, steps)
        add_visits(flood, tally)


@jit
def overlaps(
    arcs: Arcs, seed: np.uint64, worlds: np.ndarray, sets: Sets, steps: int, split: int
) -> np.ndarray:
    """Σ |R(A) ∩ R(B)| over the worlds, for A before word `split` and B after, or all if it is 0."""
    world, flood = empty_world(arcs), empty_flood(arcs.starts.size - 1, sets.starts.size - 1)
    n_words, n_live, zero = flood.masks.shape[1], signed(0), signed(0)
    sums = np.zeros((64 * (split or n_words), 64 * (n_words - split)), np.int64)
    mirrored = np.zeros(sums.shape[::-1], np.int64)
    for w in range(worlds.shape[0]):
        n_live = list_live(arcs, world, n_live, world_key(seed, worlds[w, 0]), worlds[w, 1])
        size = fill(world, flood, sets, steps)
        if steps < arcs.starts.size - 1 and add_crowded(flood, size, split, sums):
            continue
        for of_parent in (False, True):
            down, across = (split, zero) if of_parent else (zero, split)
            add_overlaps(flood, size, down, across, of_parent, mirrored if of_parent else sums)
    for a in range(sums.shape[0]):
        for b in range(sums.shape[1]):
            sums[a, b] += mirrored[b, a]
    return sums

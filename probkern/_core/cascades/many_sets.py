"""Follow up to 1,024 seed sets together, through samples whose live arcs are listed once.

Results are whole numbers, equal by any method. Each function starts at sample `start`, and returns
the number of the first sample that it has left for the next call.
"""

import numpy as np

from ..jit import jit
from . import NO_LIMIT, WORK_PER_CALL
from .arc_hash import LANES, Arcs, sample_key, signed
from .breadth_first import SeedSets
from .components import Components, add_crowded, add_overlaps, add_visits, count_reached, fill_masks
from .earliest_first import fill_masks_in_time
from .event_queue import EventQueue, follow_events
from .intervals import count_covered, number_in_preorder
from .live_graph import LiveGraph, list_live


@jit
def sizes(
    start: int,
    arcs: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    sets: SeedSets,
    steps: int,
    live: LiveGraph,
    queue: EventQueue,
    components: Components,
    counts: np.ndarray,
) -> int:
    """Set `counts` to |R(A)|, for each sample and set."""
    n_nodes, n_sets = arcs.starts.size - 1, sets.starts.size - 1
    n_seeds = sets.starts[1:] - sets.starts[:-1]
    work = 0
    for sample in range(start, samples.shape[0]):
        if work > WORK_PER_CALL:
            return sample
        n_live = list_live(arcs, live, sample_key(seed, samples[sample, 0]), samples[sample, 1])
        # What the strong components would cost, in events.
        budget = n_live + 4 * min(n_nodes, n_live + sets.seeds.size)
        work += arcs.sources.size // LANES + n_sets + budget
        if n_live < queue.failed_at[0]:
            for s in range(n_sets):
                counts[sample, s] = n_seeds[s]
            if follow_events(live, n_live, queue, steps, budget, counts[sample]):
                continue
            queue.failed_at[0] = n_live
        size, filling = fill_masks(live, components, sets, steps)
        count_reached(components, size, counts[sample])
        work += filling
    return samples.shape[0]


@jit
def threshold_sizes(
    start: int,
    arcs: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    sets: SeedSets,
    live: LiveGraph,
    scratch: np.ndarray,
    counts: np.ndarray,
) -> int:
    """As `sizes`, for linear threshold with no limit on the steps."""
    work = arcs.sources.size // LANES + arcs.starts.size + sets.starts.size + sets.seeds.size
    end = min(samples.shape[0], start + 1 + WORK_PER_CALL // work)
    for sample in range(start, end):
        n_live = list_live(arcs, live, sample_key(seed, samples[sample, 0]), samples[sample, 1])
        number_in_preorder(live, n_live, scratch)
        count_covered(scratch, sets, counts[sample])
    return end


@jit
def sizes_in_time(
    start: int,
    arcs: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    sets: SeedSets,
    steps: int,
    components: Components,
    counts: np.ndarray,
) -> int:
    """As `sizes`, for SIR with a limit on the steps."""
    work = 0
    for sample in range(start, samples.shape[0]):
        if work > WORK_PER_CALL:
            return sample
        key, cap = sample_key(seed, samples[sample, 0]), samples[sample, 1]
        size, filling = fill_masks_in_time(arcs, arcs.targets, key, cap, components, sets, steps)
        count_reached(components, size, counts[sample])
        work += filling
    return samples.shape[0]


@jit
def _follow(
    arcs: Arcs,
    seed: np.uint64,
    sample: np.ndarray,
    sets: SeedSets,
    steps: int,
    live: LiveGraph,
    components: Components,
) -> tuple[int, int]:
    """Fill the masks for one sample, and return the number of components and the work done."""
    key, cap = sample_key(seed, sample[0]), sample[1]
    if arcs.recovery_rate and steps != NO_LIMIT:
        return fill_masks_in_time(arcs, arcs.targets, key, cap, components, sets, steps)
    list_live(arcs, live, key, cap)
    size, filling = fill_masks(live, components, sets, steps)
    return size, arcs.sources.size // LANES + filling


@jit
def visits(
    start: int,
    arcs: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    sets: SeedSets,
    steps: int,
    live: LiveGraph,
    components: Components,
    tally: np.ndarray,
) -> int:
    """Add to `tally`, for each node and set, the samples in which the set reaches the node."""
    work = 0
    for sample in range(start, samples.shape[0]):
        if work > WORK_PER_CALL:
            return sample
        _, filling = _follow(arcs, seed, samples[sample], sets, steps, live, components)
        add_visits(components, tally)
        work += filling
    return samples.shape[0]


@jit
def overlaps(
    start: int,
    arcs: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    sets: SeedSets,
    steps: int,
    live: LiveGraph,
    components: Components,
    split: int,
    sums: np.ndarray,
    mirrored: np.ndarray,
) -> int:
    """Add |R(A) ∩ R(B)| to sums + mirroredᵀ, for A before word `split` and B after, or all if it is 0."""
    zero = signed(0)  # a literal would compile `add_overlaps` once more
    work = 0
    for sample in range(start, samples.shape[0]):
        if work > WORK_PER_CALL:
            return sample
        size, filling = _follow(arcs, seed, samples[sample], sets, steps, live, components)
        work += filling + (size + 64) * (sums.size // 4096)
        if steps != NO_LIMIT and add_crowded(components, size, split, sums):
            continue
        for of_parent in (False, True):
            if of_parent:
                add_overlaps(components, size, split, zero, of_parent, mirrored)
            else:
                add_overlaps(components, size, zero, split, of_parent, sums)
    return samples.shape[0]

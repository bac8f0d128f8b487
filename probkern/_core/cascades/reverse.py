"""Draw reverse-reachable sets: all that reach a uniform random node, in a sample of its own."""

import numpy as np

from ..jit import jit
from ..random import mix
from . import WORK_PER_CALL
from .arc_hash import LANES, Arcs, sample_key, signed, unsigned
from .breadth_first import SeedSets, extend
from .components import Components
from .earliest_first import fill_masks_in_time


@jit
def _root(key: np.uint64, n_nodes: int) -> int:
    return signed(mix(~key) % np.uint64(n_nodes))


@jit
def draw_sets(
    start: int,
    incoming: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    steps: int,
    queue: np.ndarray,
    marks: np.ndarray,
    sizes: np.ndarray,
    members: np.ndarray,
) -> tuple[int, int, int]:
    """Draw sets from sample `start` on, into `sizes` and `members`, which has room for `most_members`.

    `incoming` has the arcs in order of their target. The results are the first sample that is left
    for the next call, the members written, and the work done.
    """
    vector_cost = LANES // 2 if incoming.recovery_rate else 1  # SIR decides its arcs one by one
    n_members = work = 0
    for sample in range(start, samples.shape[0]):
        if work > WORK_PER_CALL // 4:
            return sample, n_members, work
        key = sample_key(seed, samples[sample, 0])
        stamp = samples[sample, 0] + 1
        queue[0] = _root(key, incoming.starts.size - 1)
        marks[queue[0]] = stamp
        size, decided = extend(
            incoming, incoming.sources, key, samples[sample, 1], steps, queue, 1, marks, stamp
        )
        for i in range(size):
            members[unsigned(n_members + i)] = queue[unsigned(i)]
        sizes[sample] = size
        n_members += size
        work += size + vector_cost * decided
    return samples.shape[0], n_members, work


@jit
def draw_sets_in_time(
    start: int,
    incoming: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    steps: int,
    components: Components,
    sizes: np.ndarray,
    members: np.ndarray,
) -> tuple[int, int, int]:
    """As `draw_sets`, for SIR with a limit on the steps."""
    root = SeedSets(np.arange(2), np.empty(1, np.uint32))
    n_members = work = 0
    for sample in range(start, samples.shape[0]):
        if work > WORK_PER_CALL // 4:
            return sample, n_members, work
        key = sample_key(seed, samples[sample, 0])
        root.seeds[0] = _root(key, incoming.starts.size - 1)
        size, filling = fill_masks_in_time(
            incoming, incoming.sources, key, samples[sample, 1], components, root, steps
        )
        for i in range(size):
            members[n_members + i] = components.order[i]
        sizes[sample] = size
        n_members += size
        work += filling
    return samples.shape[0], n_members, work


def most_members(n_nodes: int) -> int:
    """That one call can write, since each counts as work."""
    return WORK_PER_CALL // 4 + n_nodes

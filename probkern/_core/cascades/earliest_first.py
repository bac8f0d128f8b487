"""Follow SIR up to a time limit, by Dijkstra's algorithm on the arcs' delays, 64 sets at once."""

import heapq

import numpy as np

from ..jit import jit
from .arc_hash import Arcs, signed
from .breadth_first import SeedSets
from .components import Components
from .sir import delay_of, infectious_period


@jit
def fill_masks_in_time(
    arcs: Arcs,
    heads: np.ndarray,
    key: np.uint64,
    cap: int,
    components: Components,
    sets: SeedSets,
    steps: int,
) -> tuple[int, int]:
    """As `fill_masks`, with each node a component of its own. `heads` says where each arc leads."""
    masks, parents, weights, component, ranks, order, _ = components
    n_sets = sets.starts.size - 1
    size = work = 0
    source = -1
    period = 0.0
    masks[0] = 0
    # A time, a node, and the sets that come to it then. It is not built by a comprehension, after
    # which numba drops writes to the unpacked arrays as dead code.
    arrivals = [(0, 0, 0)]
    arrivals.clear()
    for word in range(masks.shape[1]):
        for s in range(64 * word, min(64 * word + 64, n_sets)):
            for i in range(sets.starts[s], sets.starts[s + 1]):
                heapq.heappush(arrivals, (0, signed(sets.seeds[i]), 1 << (s & 63)))
        while arrivals:
            time, u, bits = heapq.heappop(arrivals)
            while arrivals and arrivals[0][0] == time and arrivals[0][1] == u:
                bits |= heapq.heappop(arrivals)[2]
            if not ranks[u]:
                order[size] = u
                size += 1
                ranks[u], component[u] = 1, size
                masks[size], parents[size], weights[size] = 0, 0, 1
            bits &= ~masks[component[u], word]
            masks[component[u], word] |= bits
            work += 1
            if not bits or time == steps:
                continue
            work += arcs.starts[u + 1] - arcs.starts[u]
            for arc in range(arcs.starts[u], arcs.starts[u + 1]):
                v = heads[arc]
                if ranks[v] and not bits & ~masks[component[v], word]:
                    continue
                if arcs.sources[arc] != source:
                    source = signed(arcs.sources[arc])
                    period = infectious_period(key, source, arcs.recovery_rate)
                delay = delay_of(key, arc, min(signed(arcs.width[arc * arcs.stride]), cap), period)
                if delay <= steps - time:
                    heapq.heappush(arrivals, (time + signed(delay), signed(v), bits))
    for i in range(size):
        ranks[order[i]] = 0
    weights[0] = size
    return size, work + n_sets

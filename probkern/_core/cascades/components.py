"""Push many seed sets through one sample's strong components at once, 64 to a machine word.

Nodes that reach each other form a component, and its mask has a bit for each set that reaches it.
A mask contains those of the components that feed it, and the fullest of them is its parent. So a sum
over components telescopes: each adds only the bits that its parent lacks, weighted by the nodes of
its whole subtree.
"""

from typing import NamedTuple

import numpy as np

from ..jit import jit
from . import NO_LIMIT
from .arc_hash import count_bits, lowest_bit, signed, unsigned
from .breadth_first import SeedSets
from .live_graph import LiveGraph

_DONE = 2**31 - 1


class Components(NamedTuple):
    """Component 0 has an empty mask and adopts all orphans, so its weight is the nodes reached."""

    masks: np.ndarray
    parents: np.ndarray
    weights: np.ndarray
    component: np.ndarray  # of each node
    ranks: np.ndarray  # 0 for a node that is not reached
    order: np.ndarray  # the nodes reached
    scratch: np.ndarray


def empty_components(n_nodes: int, n_sets: int) -> Components:
    return Components(
        masks=np.empty((n_nodes + 1, (n_sets + 63) // 64), np.int64),
        parents=np.empty(n_nodes + 1, np.uint32),
        weights=np.empty(n_nodes + 1, np.int64),
        component=np.empty(n_nodes, np.uint32),
        ranks=np.zeros(n_nodes, np.uint32),
        order=np.empty(n_nodes, np.uint32),
        scratch=np.empty((4, n_nodes + 1), np.uint32),
    )


@jit
def _condense(live: LiveGraph, components: Components, seeds: np.ndarray) -> tuple[int, int]:
    """Tarjan's algorithm on what the seeds reach. Arcs run from later components to earlier ones."""
    spans, heads = live.spans, live.heads
    ranks, scratch = components.ranks, components.scratch
    waiting, path, cursors, lows = scratch[0], scratch[1], scratch[2], scratch[3]
    rank = n_waiting = n_reached = n_components = 0
    for root in seeds:
        if ranks[root]:
            continue
        u = root
        depth = arc = low = 0
        while True:
            if not ranks[u]:
                rank += 1
                ranks[u] = rank
                waiting[unsigned(n_waiting)] = u
                n_waiting += 1
                arc = signed(spans[u, 0])
                low = rank
            end = spans[u, 0] + spans[u, 1]
            while arc < end and ranks[heads[unsigned(arc)]]:
                low = min(low, signed(ranks[heads[unsigned(arc)]]))
                arc += 1
            if arc < end:
                path[unsigned(depth)] = u
                cursors[unsigned(depth)] = arc + 1
                lows[unsigned(depth)] = low
                u = heads[unsigned(arc)]
                depth += 1
                continue
            if low == ranks[u]:
                n_components += 1
                before = n_waiting
                while ranks[u] != _DONE:
                    n_waiting -= 1
                    v = waiting[unsigned(n_waiting)]
                    ranks[v] = _DONE
                    components.component[v] = n_components
                    components.order[unsigned(n_reached)] = v
                    n_reached += 1
                components.weights[unsigned(n_components)] = before - n_waiting
            if depth == 0:
                break
            depth -= 1
            u, arc = path[unsigned(depth)], signed(cursors[unsigned(depth)])
            low = min(low, signed(lows[unsigned(depth)]))
    return n_reached, n_components


@jit
def _mark_seeds(components: Components, n_components: int, sets: SeedSets) -> None:
    components.masks[: n_components + 1] = 0
    components.parents[: n_components + 1] = 0
    for s in range(sets.starts.size - 1):
        word, bit = unsigned(s >> 6), 1 << (s & 63)
        for i in range(sets.starts[s], sets.starts[s + 1]):
            components.masks[components.component[sets.seeds[unsigned(i)]], word] |= bit


@jit
def _fill_fully(live: LiveGraph, components: Components, sets: SeedSets) -> tuple[int, int]:
    masks, parents, weights, component, ranks, order, scratch = components
    spans, heads = live.spans, live.heads
    n_reached, size = _condense(live, components, sets.seeds)
    _mark_seeds(components, size, sets)
    fullest, fed_by = scratch[0], scratch[1]
    fullest[: size + 1] = 0
    fed_by[: size + 1] = 0
    counted = bits = 0
    for i in range(n_reached - 1, -1, -1):
        u = order[unsigned(i)]
        c = component[u]
        ranks[u] = 0
        fed_by[c] = c
        for arc in range(spans[u, 0], spans[u, 0] + spans[u, 1]):
            d = component[heads[unsigned(arc)]]
            if fed_by[d] == c:
                continue
            if counted != c:
                counted = c
                bits = 0
                for w in range(masks.shape[1]):
                    bits += count_bits(masks[c, w])
            fed_by[d] = c
            for w in range(masks.shape[1]):
                masks[d, w] |= masks[c, w]
            if bits > fullest[d]:
                fullest[d], parents[d] = bits, c
    weights[0] = 0
    for c in range(1, size + 1):
        weights[parents[c]] += weights[c]
    return size, n_reached * masks.shape[1]


@jit
def _fill_steps(
    live: LiveGraph, components: Components, sets: SeedSets, steps: int
) -> tuple[int, int]:
    """With a limit on the steps, each node is a component of its own, with no parent."""
    masks, _, weights, component, ranks, order, _ = components
    spans, heads = live.spans, live.heads
    size = work = 0
    for v in sets.seeds:
        if not ranks[v]:
            order[size] = v
            size += 1
            ranks[v] = 1
            component[v] = size
    _mark_seeds(components, signed(size), sets)
    for _ in range(steps):
        before = masks[1 : size + 1].copy()
        work += before.size + live.n_arcs[0]
        changed = 0
        for i in range(before.shape[0]):
            for arc in range(spans[order[i], 0], spans[order[i], 0] + spans[order[i], 1]):
                v = heads[arc]
                if not ranks[v]:
                    order[size] = v
                    size += 1
                    ranks[v] = 1
                    component[v] = size
                    masks[size] = 0
                    components.parents[size] = 0
                for w in range(masks.shape[1]):
                    changed |= before[i, w] & ~masks[component[v], w]
                    masks[component[v], w] |= before[i, w]
        if not changed:
            break
    for i in range(size):
        ranks[order[i]] = 0
        weights[i + 1] = 1
    weights[0] = size
    return size, work


@jit
def fill_masks(
    live: LiveGraph, components: Components, sets: SeedSets, steps: int
) -> tuple[int, int]:
    """Fill the masks, and return the number of components and a measure of the work done."""
    if steps == NO_LIMIT:
        size, work = _fill_fully(live, components, sets)
    else:
        size, work = _fill_steps(live, components, sets, steps)
    return size, work + live.n_arcs[0] + sets.starts.size + sets.seeds.size


@jit
def count_reached(components: Components, size: int, counts: np.ndarray) -> None:
    masks = components.masks
    counts[:] = 0
    for c in range(1, size + 1):
        parent, weight = components.parents[c], components.weights[c]
        for w in range(masks.shape[1]):
            new = masks[c, w] & ~masks[parent, w]
            while new:
                counts[unsigned(64 * w + lowest_bit(new))] += weight
                new &= new - 1


@jit
def add_visits(components: Components, tally: np.ndarray) -> None:
    for v in components.order[: components.weights[0]]:
        for w in range(components.masks.shape[1]):
            word = components.masks[components.component[v], w]
            if not word:
                continue
            for bit in range(min(64, tally.shape[1] - 64 * w)):
                tally[v, unsigned(64 * w + bit)] += (word >> bit) & 1


@jit
def add_crowded(components: Components, size: int, across: int, sums: np.ndarray) -> bool:
    """Add the overlaps of single nodes by intersecting the sets, unless their masks are too sparse."""
    masks = components.masks
    bits = 0
    for word in masks[: size + 1].ravel():
        bits += count_bits(word)
    if bits < size * masks.shape[1] * 8:
        return False
    reached = np.zeros((64 * masks.shape[1], size // 64 + 1), np.int64)
    for c in range(1, size + 1):
        for w in range(masks.shape[1]):
            for bit in range(64):
                reached[unsigned(64 * w + bit), unsigned(c >> 6)] |= ((masks[c, w] >> bit) & 1) << (
                    c & 63
                )
    for a in range(sums.shape[0]):
        for b in range(sums.shape[1]):
            shared = 0
            for w in range(reached.shape[1]):
                shared += count_bits(reached[a, w] & reached[unsigned(64 * across + b), w])
            sums[a, b] += shared
    return True


@jit
def add_overlaps(
    components: Components, size: int, down: int, across: int, of_parent: bool, sums: np.ndarray
) -> None:
    """Add δ xᵀ, or δ pᵀ, for each mask x = p + δ: the two terms of x xᵀ − p pᵀ, but for a transpose.

    The rows of `sums` are the sets from word `down` on, and its columns those from word `across` on.
    """
    masks = components.masks
    for c in range(1, size + 1):
        parent, weight = signed(components.parents[c]), components.weights[c]
        whole = unsigned(parent if of_parent else c)
        if not whole:
            continue
        for w in range(sums.shape[0] // 64):
            new = masks[c, unsigned(down + w)] & ~masks[unsigned(parent), unsigned(down + w)]
            while new:
                row = unsigned(64 * w + lowest_bit(new))
                new &= new - 1
                for j in range(sums.shape[1] // 64):
                    word = masks[whole, unsigned(across + j)]
                    if count_bits(word) > 8:
                        for bit in range(64):
                            sums[row, unsigned(64 * j + bit)] += weight & -((word >> bit) & 1)
                        continue
                    while word:
                        sums[row, unsigned(64 * j + lowest_bit(word))] += weight
                        word &= word - 1

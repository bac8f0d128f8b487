"""Push many seed sets through one world at once, 64 to a machine word.

Nodes that reach each other form a component, and its mask has a bit for each set that reaches it.
A mask contains those of the components that feed it, and the fullest of them is its parent. So a sum
over components telescopes: each adds only the bits that its parent lacks, weighted by the nodes of
its whole subtree.
"""

from typing import NamedTuple

import numpy as np

from ..jit import jit
from .coins import at, count_bits, lowest_bit, signed
from .walks import Sets
from .worlds import World

_DONE = 2**31 - 1


class Flood(NamedTuple):
    """Component 0 has an empty mask and adopts all orphans, so its weight is the nodes reached."""

    masks: np.ndarray
    parents: np.ndarray
    weights: np.ndarray
    component: np.ndarray  # of each node
    ranks: np.ndarray  # 0 for a node that is not reached
    order: np.ndarray  # the nodes reached
    work: np.ndarray


@jit
def empty_flood(n_nodes: int, n_sets: int) -> Flood:
    return Flood(
        np.empty((n_nodes + 1, (n_sets + 63) // 64), np.int64),
        np.empty(n_nodes + 1, np.uint32),
        np.empty(n_nodes + 1, np.int64),
        np.empty(n_nodes, np.uint32),
        np.zeros(n_nodes, np.uint32),
        np.empty(n_nodes, np.uint32),
        np.empty((4, n_nodes + 1), np.uint32),
    )


@jit
def _condense(world: World, flood: Flood, seeds: np.ndarray) -> tuple[int, int]:
    """Tarjan's algorithm on what the seeds reach. Arcs run from later components to earlier ones."""
    spans, heads, ranks, work = world.spans, world.heads, flood.ranks, flood.work
    waiting, path, cursors, lows = work[0], work[1], work[2], work[3]
    rank = n_waiting = n_reached = n_components = 0
    for root in seeds:
        if ranks[root]:
            continue
        u, depth, arc, low = root, 0, 0, 0
        while True:
            if not ranks[u]:
                rank += 1
                ranks[u], waiting[at(n_waiting)] = rank, u
                n_waiting += 1
                arc, low = signed(spans[u, 0]), rank
            end = spans[u, 0] + spans[u, 1]
            while arc < end and ranks[heads[at(arc)]]:
                low = min(low, signed(ranks[heads[at(arc)]]))
                arc += 1
            if arc < end:
                path[at(depth)], cursors[at(depth)], lows[at(depth)] = u, arc + 1, low
                u, depth = heads[at(arc)], depth + 1
                continue
            if low == ranks[u]:
                n_components += 1
                before = n_waiting
                while ranks[u] != _DONE:
                    n_waiting -= 1
                    v = waiting[at(n_waiting)]
                    ranks[v], flood.component[v] = _DONE, n_components
                    flood.order[at(n_reached)] = v
                    n_reached += 1
                flood.weights[at(n_components)] = before - n_waiting
            if depth == 0:
                break
            depth -= 1
            u, arc = path[at(depth)], signed(cursors[at(depth)])
            low = min(low, signed(lows[at(depth)]))
    return n_reached, n_components


@jit
def _plant(flood: Flood, n_components: int, sets: Sets) -> None:
    flood.masks[: n_components + 1] = 0
    flood.parents[: n_components + 1] = 0
    for s in range(sets.starts.size - 1):
        word, bit = at(s >> 6), 1 << (s & 63)
        for i in range(sets.starts[s], sets.starts[s + 1]):
            flood.masks[flood.component[sets.seeds[at(i)]], word] |= bit


@jit
def _fill_fully(world: World, flood: Flood, sets: Sets) -> int:
    masks, parents, weights, component, ranks, order, work = flood
    spans, heads = world.spans, world.heads
    n_reached, size = _condense(world, flood, sets.seeds)
    _plant(flood, size, sets)
    fullest, fed_by = work[0], work[1]
    fullest[: size + 1] = 0
    fed_by[: size + 1] = 0
    counted, bits = 0, 0
    for i in range(n_reached - 1, -1, -1):
        u = order[at(i)]
        c, ranks[u] = component[u], 0
        fed_by[c] = c
        for arc in range(spans[u, 0], spans[u, 0] + spans[u, 1]):
            d = component[heads[at(arc)]]
            if fed_by[d] == c:
                continue
            if counted != c:
                counted, bits = c, 0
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
    return size


@jit
def _fill_steps(world: World, flood: Flood, sets: Sets, steps: int) -> int:
    """With a limit on the steps, each node is a component of its own, with no parent."""
    masks, _, weights, component, ranks, order, _ = flood
    spans, heads, size = world.spans, world.heads, 0
    for v in sets.seeds:
        if not ranks[v]:
            order[size], ranks[v], component[v] = v, 1, size + 1
            size += 1
    _plant(flood, signed(size), sets)
    for _ in range(steps):
        before, changed = masks[1 : size + 1].copy(), 0
        for i in range(before.shape[0]):
            for arc in range(spans[order[i], 0], spans[order[i], 0] + spans[order[i], 1]):
                v = heads[arc]
                if not ranks[v]:
                    order[size], ranks[v], component[v] = v, 1, size + 1
                    size += 1
                    masks[size], flood.parents[size] = 0, 0
                for w in range(masks.shape[1]):
                    changed |= before[i, w] & ~masks[component[v], w]
                    masks[component[v], w] |= before[i, w]
        if not changed:
            break
    for i in range(size):
        ranks[order[i]], weights[i + 1] = 0, 1
    weights[0] = size
    return size


@jit
def fill(world: World, flood: Flood, sets: Sets, steps: int) -> int:
    """Fill the masks, and return the number of components."""
    if steps >= world.spans.shape[0]:
        return _fill_fully(world, flood, sets)
    return _fill_steps(world, flood, sets, steps)


@jit
def count_reached(flood: Flood, size: int, counts: np.ndarray) -> None:
    masks = flood.masks
    counts[:] = 0
    for c in range(1, size + 1):
        parent, weight = flood.parents[c], flood.weights[c]
        for w in range(masks.shape[1]):
            new = masks[c, w] & ~masks[parent, w]
            while new:
                counts[at(64 * w + lowest_bit(new))] += weight
                new &= new - 1


@jit
def add_visits(flood: Flood, tally: np.ndarray) -> None:
    for v in flood.order[: flood.weights[0]]:
        for w in range(flood.masks.shape[1]):
            word = flood.masks[flood.component[v], w]
            for bit in range(min(64, tally.shape[1] - 64 * w) if word else 0):
                tally[v, at(64 * w + bit)] += (word >> bit) & 1


@jit
def add_crowded(flood: Flood, size: int, across: int, sums: np.ndarray) -> bool:
    """Add the overlaps of single nodes by intersecting the sets, unless their masks are too sparse."""
    masks, bits = flood.masks, 0
    for word in masks[: size + 1].ravel():
        bits += count_bits(word)
    if bits < size * masks.shape[1] * 8:
        return False
    reached = np.zeros((64 * masks.shape[1], size // 64 + 1), np.int64)
    for c in range(1, size + 1):
        for w in range(masks.shape[1]):
            for bit in range(64):
                reached[at(64 * w + bit), at(c >> 6)] |= ((masks[c, w] >> bit) & 1) << (c & 63)
    for a in range(sums.shape[0]):
        for b in range(sums.shape[1]):
            shared = 0
            for w in range(reached.shape[1]):
                shared += count_bits(reached[a, w] & reached[at(64 * across + b), w])
            sums[a, b] += shared
    return True


@jit
def add_overlaps(
    flood: Flood, size: int, down: int, across: int, of_parent: bool, sums: np.ndarray
) -> None:
    """Add δ xᵀ, or δ pᵀ, for each mask x = p + δ: the two terms of x xᵀ − p pᵀ, but for a transpose.

    The rows of `sums` are the sets from word `down` on, and its columns those from word `across` on.
    """
    masks = flood.masks
    for c in range(1, size + 1):
        parent, weight = signed(flood.parents[c]), flood.weights[c]
        whole = at(parent if of_parent else c)
        for w in range(sums.shape[0] // 64 if whole else 0):
            new = masks[c, at(down + w)] & ~masks[at(parent), at(down + w)]
            while new:
                row = at(64 * w + lowest_bit(new))
                new &= new - 1
                for j in range(sums.shape[1] // 64):
                    word = masks[whole, at(across + j)]
                    if count_bits(word) > 8:
                        for bit in range(64):
                            sums[row, at(64 * j + bit)] += weight & -((word >> bit) & 1)
                        continue
                    while word:
                        sums[row, at(64 * j + lowest_bit(word))] += weight
                        word &= word - 1

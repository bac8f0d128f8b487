"""List the live arcs of one world, for many seed sets to share."""

from typing import NamedTuple

import numpy as np

from ..jit import jit
from .coins import CERTAIN, LANES, Arcs, at, chosen_arcs, independent_arcs, listens, lowest_bit


class World(NamedTuple):
    """There is room for every arc, but only the pages in use take memory."""

    spans: np.ndarray  # node u has the live arcs spans[u, 0] … spans[u, 0] + spans[u, 1] − 1
    tails: np.ndarray
    heads: np.ndarray


@jit
def empty_world(arcs: Arcs) -> World:
    room = arcs.sources.size + 4 * LANES
    spans = np.zeros((arcs.starts.size - 1, 2), np.uint32)
    return World(spans, np.empty(room, np.uint32), np.empty(room, np.uint32))


@jit
def list_live(arcs: Arcs, world: World, before: int, key: np.uint64, cap: int) -> int:
    """Replace the last world's `before` live arcs, and return how many there are now."""
    _, sources, targets, low, width, stride, threshold = arcs
    spans, tails, heads = world
    for i in range(before):
        spans[tails[i], 1] = 0
    size = 0
    for first in range(0, sources.size, 2 * LANES):
        live = 0
        for half in (0, LANES):
            if threshold:
                live |= chosen_arcs(targets, low, width, first + half, key) << half
            else:
                arc = first + half
                live |= independent_arcs(width, arc * stride, arc, key, cap) << half
        while True:  # three at a time without a branch, since their number cannot be predicted
            for _ in range(3):
                heads[at(size)] = first + lowest_bit(live)
                size += live != 0
                live &= live - 1
            if not live:
                break
    while size and heads[size - 1] >= sources.size:
        size -= 1
    if threshold and cap != CERTAIN:
        found, size = size, 0
        for i in range(found):
            heads[at(size)] = heads[i]
            size += listens(key, targets[heads[i]], cap)
    last, run = -1, 0
    for i in range(size - 1, -1, -1):
        arc = heads[at(i)]
        u = sources[arc]
        run, last = 1 + run * (u == last), u
        tails[at(i)], heads[at(i)], spans[u, 0], spans[u, 1] = u, targets[arc], i, run
    return size

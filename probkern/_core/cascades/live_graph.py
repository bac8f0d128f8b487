"""List the live arcs of one live-edge sample, for many seed sets to share."""

from typing import NamedTuple

import numpy as np

from ..jit import jit
from .arc_hash import (
    CERTAIN,
    LANES,
    Arcs,
    chosen_arcs,
    independent_arcs,
    keeps_arc,
    lowest_bit,
    unsigned,
)
from .sir import infecting_arcs


class LiveGraph(NamedTuple):
    """There is room for every arc, but only the pages in use take memory."""

    flags: np.ndarray  # a bit for each arc
    spans: np.ndarray  # node u has the live arcs spans[u, 0] … spans[u, 0] + spans[u, 1] − 1
    tails: np.ndarray
    heads: np.ndarray
    n_arcs: np.ndarray  # one number


def empty_live_graph(arcs: Arcs) -> LiveGraph:
    room = arcs.sources.size + 4 * LANES
    spans = np.zeros((arcs.starts.size - 1, 2), np.uint32)
    tails, heads = np.empty(room, np.uint32), np.empty(room, np.uint32)
    flags = np.empty((arcs.sources.size + 63) // 64, np.int64)
    return LiveGraph(flags, spans, tails, heads, np.zeros(1, np.int64))


@jit
def _flag_live(arcs: Arcs, flags: np.ndarray, key: np.uint64, cap: int) -> None:
    _, sources, targets, low, width, stride, threshold, recovery_rate = arcs
    for i in range(flags.size):
        first = 2 * LANES * i
        second = first + LANES
        if threshold:
            live = chosen_arcs(targets, low, width, first, key)
            live |= chosen_arcs(targets, low, width, second, key) << LANES
        elif recovery_rate:
            model = sources, width, stride, recovery_rate
            live = infecting_arcs(*model, first, sources.size, key, cap)
            live |= infecting_arcs(*model, second, sources.size, key, cap) << LANES
        else:
            live = independent_arcs(width, first * stride, first, key, cap)
            live |= independent_arcs(width, second * stride, second, key, cap) << LANES
        flags[i] = live


@jit
def list_live(arcs: Arcs, graph: LiveGraph, key: np.uint64, cap: int) -> int:
    """Replace the last sample's live arcs, and return how many there are now."""
    sources, targets, threshold = arcs.sources, arcs.targets, arcs.threshold
    flags, spans, tails, heads, n_arcs = graph
    for i in range(n_arcs[0]):
        spans[tails[i], 1] = 0
    _flag_live(arcs, flags, key, cap)
    size = 0
    for i in range(flags.size):
        first, live = 2 * LANES * i, flags[i]
        while True:  # three at a time without a branch, since their number cannot be predicted
            for _ in range(3):
                heads[unsigned(size)] = first + lowest_bit(live)
                size += live != 0
                live &= live - 1
            if not live:
                break
    while size and heads[size - 1] >= sources.size:
        size -= 1
    if threshold and cap != CERTAIN:
        found = size
        size = 0
        for i in range(found):
            heads[unsigned(size)] = heads[i]
            size += keeps_arc(key, targets[heads[i]], cap)
    last = -1
    run = 0  # of arcs from the same source
    for i in range(size - 1, -1, -1):
        arc = heads[unsigned(i)]
        u = sources[arc]
        run = 1 + run * (u == last)  # with no branch to mispredict
        last = u
        tails[unsigned(i)], heads[unsigned(i)] = u, targets[arc]
        spans[u, 0], spans[u, 1] = i, run
    n_arcs[0] = size
    return size

"""Minimum cuts on real capacities. scipy's maximum flow takes only 32-bit integers."""

import numpy as np

from ..jit import jit

SOURCE, SINK = 0, 1


@jit
def _measure_heights(
    first: np.ndarray,
    following: np.ndarray,
    ends: np.ndarray,
    residual: np.ndarray,
    height: np.ndarray,
) -> None:
    """Each node's distance to the sink through arcs with room; n if there is no way."""
    n = height.size
    height[:] = n
    height[SINK] = 0
    queue = np.empty(n, np.int64)
    queue[0] = SINK
    read = 0
    written = 1
    while read < written:
        v = queue[read]
        read += 1
        arc = first[v]
        while arc >= 0:
            u = ends[arc]
            if height[u] == n and u != SOURCE and residual[arc ^ 1] > 0:
                height[u] = height[v] + 1
                queue[written] = u
                written += 1
            arc = following[arc]


@jit
def _lift_above(
    u: int,
    first: np.ndarray,
    following: np.ndarray,
    ends: np.ndarray,
    height: np.ndarray,
    population: np.ndarray,
    stack: np.ndarray,
) -> None:
    """Take u, the last node of its height, out of play with the higher nodes that adjoin it."""
    n = height.size
    gap = height[u]
    height[u] = n
    stack[0] = u
    size = 1
    while size:
        size -= 1
        arc = first[stack[size]]
        while arc >= 0:
            v = ends[arc]
            if gap < height[v] < n:
                population[height[v]] -= 1
                height[v] = n
                stack[size] = v
                size += 1
            arc = following[arc]


@jit
def minimum_cut(tails: np.ndarray, heads: np.ndarray, capacity: np.ndarray, n: int) -> np.ndarray:
    """Which nodes lie on the sink's side of a minimum cut, by highest-label push–relabel.

    Every push empties an excess or fills an arc exactly, so rounding cannot keep it running.
    Arcs that leave the source must have finite capacity.
    """
    # Arc 2i is the i-th given one, and arc 2i + 1 its reverse. Each node has a linked list.
    first = np.full(n, -1)
    following = np.empty(2 * tails.size, np.int64)
    ends = np.empty(2 * tails.size, np.int64)
    residual = np.zeros(2 * tails.size)
    excess = np.zeros(n)
    for i in range(tails.size):
        if capacity[i] > 0 and tails[i] == SOURCE:
            excess[heads[i]] += capacity[i]
        elif capacity[i] > 0:
            for arc, u, v in ((2 * i, tails[i], heads[i]), (2 * i + 1, heads[i], tails[i])):
                ends[arc] = v
                following[arc] = first[u]
                first[u] = arc
            residual[2 * i] = capacity[i]

    height, current = np.empty(n, np.int64), np.empty(n, np.int64)
    bucket, beside = np.empty(n, np.int64), np.empty(n, np.int64)
    population, stack = np.empty(n + 1, np.int64), np.empty(n, np.int64)
    while True:
        _measure_heights(first, following, ends, residual, height)
        top = 0
        bucket[:] = -1
        population[:] = 0
        for u in range(2, n):
            current[u] = first[u]
            population[height[u]] += 1
            if excess[u] > 0 and height[u] < n:
                beside[u] = bucket[height[u]]
                bucket[height[u]] = u
                top = max(top, height[u])
        if top == 0:
            return height < n

        relabels = 0
        while top > 0 and relabels < n:
            u = bucket[top]
            if u < 0:
                top -= 1
                continue
            bucket[top] = beside[u]
            while excess[u] > 0 and height[u] < n:
                arc = current[u]
                if arc < 0:
                    lowest = n - 1
                    arc = first[u]
                    while arc >= 0:
                        if residual[arc] > 0:
                            lowest = min(lowest, height[ends[arc]])
                        arc = following[arc]
                    population[height[u]] -= 1
                    if population[height[u]] == 0:  # a gap: nothing above it can reach the sink
                        _lift_above(u, first, following, ends, height, population, stack)
                        break
                    height[u] = lowest + 1
                    current[u] = first[u]
                    population[height[u]] += 1
                    relabels += 1
                elif residual[arc] > 0 and height[u] == height[ends[arc]] + 1:
                    v = ends[arc]
                    pushed = min(excess[u], residual[arc])
                    if excess[v] == 0 and v != SINK:
                        beside[v] = bucket[height[v]]
                        bucket[height[v]] = v
                        top = max(top, height[v])
                    residual[arc] -= pushed
                    residual[arc ^ 1] += pushed
                    excess[u] -= pushed
                    excess[v] += pushed
                else:
                    current[u] = following[arc]

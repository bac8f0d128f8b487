"""The shape of a set of tables: which can be dropped, and how the rest form a tree."""

import heapq
import math
from collections import defaultdict, deque
from collections.abc import Collection, Container, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

Scope = tuple[int, ...]

MAX_TREE_WIDTH = 11  # a bag has at most one variable more than this
MAX_BAG_CELLS = 8_192
MAX_PROGRAM_CELLS = 300_000
MAX_OVERLAP_WORK = 5_000_000  # Σ (cells that two bags share)², which the solvers' time follows


class Link(NamedTuple):
    """A place in a junction tree. Parents come first, and the root's parent is −1."""

    scope: int
    parent: int  # a position in the list of links
    separator: Scope


def holders_of(scopes: Iterable[Scope]) -> defaultdict[int, dict[int, None]]:
    """For each variable, the scopes that have it, as an ordered set."""
    holders: defaultdict[int, dict[int, None]] = defaultdict(dict)
    for i, scope in enumerate(scopes):
        for v in scope:
            holders[v][i] = None
    return holders


def first_covering(
    variables: Collection[int], scopes: Sequence[Scope], holders: dict[int, dict[int, None]]
) -> int | None:
    """The place of the first scope that has all these variables. `holders` are those of `scopes`."""
    candidates = min((holders[v] for v in variables), key=len)
    return next((i for i in candidates if set(variables).issubset(scopes[i])), None)


def children_of(links: Sequence[Link]) -> list[list[int]]:
    """For each place in a junction tree, the places of its children."""
    children: list[list[int]] = [[] for _ in links]
    for place, link in enumerate(links[1:], 1):
        children[link.parent].append(place)
    return children


def peel(
    scopes: Sequence[Scope], needed: Container[int] = ()
) -> tuple[list[tuple[int, int]], list[int]]:
    """Graham's reduction: the scopes removed, each with the one that covers it, and the rest.

    A scope goes when another has all of its variables that are shared or needed. An exact table
    that goes this way says nothing more about the needed variables.
    """
    holders = holders_of(scopes)
    sets = [set(scope) for scope in scopes]
    alive = dict.fromkeys(range(len(scopes)))
    queue = deque(alive)
    removed = []
    while queue:
        i = queue.popleft()
        if i not in alive:
            continue
        live = [v for v in scopes[i] if v in needed or len(holders[v]) > 1]
        near: dict[int, None] = min([holders[v] for v in live] or [alive], key=len)
        for j in reversed(near):
            if j != i and sets[j].issuperset(live):
                removed.append((i, j))
                del alive[i]
                for v in scopes[i]:
                    del holders[v][i]
                    if len(holders[v]) == 1:
                        queue.extend(holders[v])
                break
    return removed, list(alive)


def junction_tree(scopes: Sequence[Scope]) -> list[Link] | None:
    """A tree in which each variable's scopes are connected, or None if they form a cycle."""
    removed, rest = peel(scopes)
    if len(rest) > 1:
        return None
    links = [Link(rest[0], parent=-1, separator=())]
    place = {rest[0]: 0}
    for i, parent in reversed(removed):
        place[i] = len(links)
        links.append(Link(i, place[parent], tuple(v for v in scopes[i] if v in scopes[parent])))
    return links


def decompose(scopes: Sequence[Scope], sizes: Sequence[int]) -> list[Scope] | None:
    """Bags that cover the scopes and form a junction tree, or None if they pass the limits."""
    core = [scopes[i] for i in peel(scopes)[1]]
    holders = holders_of(core)
    cliques = _eliminate([tuple(v for v in scope if len(holders[v]) > 1) for scope in core], sizes)
    if cliques is None:
        return None
    bags = [*scopes, *cliques]
    bags = [bags[i] for i in peel(bags, range(len(sizes)))[1]]
    cells = sum(math.prod(sizes[v] for v in bag) for bag in bags)
    # Where a table spans the overlap, its cells are known and cost little.
    holders = holders_of(scopes)
    work = sum(
        math.prod(sizes[v] for v in overlap) ** 2
        for _, _, overlap in junction_tree(bags) or ()
        if overlap and first_covering(overlap, scopes, holders) is None
    )
    return bags if cells <= MAX_PROGRAM_CELLS and work <= MAX_OVERLAP_WORK else None


def _eliminate(scopes: list[Scope], sizes: Sequence[int]) -> list[Scope] | None:
    """The cliques of a minimum-fill elimination.

    networkx has this heuristic, but cannot stop at a width, ignores the number of states, and takes
    quadratic time on a long, narrow graph.
    """
    around: dict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for v in scope:
            around[v].update(u for u in scope if u != v)

    def missing(v: int) -> list[tuple[int, int]]:
        return [(a, b) for a, b in combinations(around[v], 2) if b not in around[a]]

    def cost(v: int) -> tuple[float, float, int]:
        if len(around[v]) <= MAX_TREE_WIDTH:
            cells = sizes[v] * math.prod(sizes[u] for u in around[v])
            if cells <= MAX_BAG_CELLS:
                return len(missing(v)), cells, v
        return math.inf, math.inf, v

    costs = {v: cost(v) for v in around}
    heap = sorted(costs.values())
    cliques = []
    while costs:
        entry = heapq.heappop(heap)
        fill, _, v = entry
        if costs.get(v) != entry:
            continue
        if fill == math.inf:
            return None
        touched = set(around[v])
        for a, b in missing(v):
            touched |= around[a] & around[b]
            around[a].add(b)
            around[b].add(a)
        cliques.append(tuple(sorted({v, *around[v]})))
        for u in around.pop(v):
            around[u].remove(v)
        del costs[v]
        for u in touched - {v}:
            costs[u] = cost(u)
            heapq.heappush(heap, costs[u])
    return cliques


def chain_order(scopes: Sequence[Scope]) -> list[int] | None:
    """An order in which each variable's scopes are consecutive, if a greedy walk finds one."""
    holders = holders_of(scopes)
    order: dict[int, None] = {}
    for seed in range(len(scopes)):
        if seed in order:
            continue
        # An end of the chain is among the scopes that lie farthest from any one of them.
        distance = {seed: 0}
        queue = [seed]
        crossed = set()
        for i in queue:
            for v in scopes[i]:
                if v not in crossed:
                    crossed.add(v)
                    new = [j for j in holders[v] if j not in distance]
                    distance.update(dict.fromkeys(new, distance[i] + 1))
                    queue += new
        ends = heapq.nsmallest(8, queue, key=lambda i: (-distance[i], len(scopes[i])))
        walks = (_walk(scopes, holders, end) for end in ends)
        walk = next((walk for walk in walks if len(walk) == len(queue)), None)
        if walk is None:
            return None
        order |= walk
    return list(order)


def _walk(scopes: Sequence[Scope], holders: dict[int, dict], i: int) -> dict[int, None]:
    """Go on to the smallest scope that has every variable still to be met again."""
    walk: dict[int, None] = {}
    met: dict[int, int] = defaultdict(int)
    while True:
        walk[i] = None
        for v in scopes[i]:
            met[v] += 1
        unfinished = {v for v in scopes[i] if met[v] < len(holders[v])}
        near = min((holders[v] for v in unfinished), key=len, default=())
        choices = [j for j in near if j not in walk and unfinished.issubset(scopes[j])]
        if not choices:
            return walk
        i = min(choices, key=lambda j: len(scopes[j]))

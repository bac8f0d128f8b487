"""The least and greatest probability of an event, as minimum cuts on exact tables with no cycle.

Each value is summed from the cells of the cut, so it is a valid bound whatever the rounding.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from .._core.flow import SINK, SOURCE, minimum_cut
from .structure import Link, Scope, chain_order
from .tables import Event, Mass, Table, Term, is_pinned, positions


class NoChain(Exception):
    """The variables that the event leaves open branch, so its greatest mass is no flow."""


def _cut(arcs: list[tuple[np.ndarray, np.ndarray, np.ndarray]], n: int) -> tuple[np.ndarray, ...]:
    """For the arcs (tails, heads, capacities), whether each is cut, and its capacity."""
    tails, heads, capacities = map(np.concatenate, zip(*arcs, strict=True))
    sink_side = minimum_cut(tails, heads, capacities, n)
    return ~sink_side[tails] & sink_side[heads], capacities


def least(tables: list[Table], links: list[Link], event: Event) -> Mass:
    """One minus the most mass that can break the event somewhere.

    That mass starts at the cells that break it, and flows through the others to the root.
    """
    cell_arcs, joins, n = [], [], 2
    first_cell = []
    for i, parent, separator in links:
        table = tables[i]
        exits, width = table.positions(separator)
        first_cell.append(n)
        entries = np.arange(n, n + exits.size) * table.holds(event).ravel()  # or SOURCE, which is 0
        n += exits.size
        cell_arcs.append((entries, exits + (SINK if parent < 0 else n), table.low.ravel()))
        if parent >= 0:
            above = tables[links[parent].scope].positions(separator)[0]
            joins.append(
                (above + n, np.arange(first_cell[parent], first_cell[parent] + above.size))
            )
            n += width
    if joins:
        tails, heads = map(np.concatenate, zip(*joins, strict=True))
        cell_arcs.append((tails, heads, np.full(tails.size, np.inf)))
    cut, capacities = _cut(cell_arcs, n)

    terms, start = [], 0
    for i, parent, _ in links:
        mask = cut[start : start + tables[i].low.size].reshape(tables[i].low.shape)
        terms.append(Term(tables[i], ~mask, 1) if parent < 0 else Term(tables[i], mask, -1))
        start += mask.size
    root = terms[0].mask.size
    value = capacities[:root][~cut[:root]].sum() - capacities[root:][cut[root:]].sum()
    return Mass(max(float(value), 0.0), terms)


class _Limit(NamedTuple):
    """The most mass of the event for each state of `over`: a sum or a minimum of its parts."""

    over: Scope
    cells: np.ndarray
    parts: "list[_Limit] | Term"

    def summed_to(self, over: Scope) -> "_Limit":
        if over == self.over:
            return self
        axes = tuple(axis for axis, v in enumerate(self.over) if v not in over)
        return _Limit(over, self.cells.sum(axes), [self])

    def terms(self, mask: np.ndarray) -> list[Term]:
        """The cells of the tables that give these entries."""
        if isinstance(self.parts, Term):
            return [Term(self.parts.table, self.parts.mask & mask, 1)]
        if not mask.any():
            return []
        if len(self.parts) == 1:
            (part,) = self.parts
            sizes = zip(part.over, part.cells.shape, strict=True)
            return part.terms(mask.reshape([size if v in self.over else 1 for v, size in sizes]))
        winner = np.argmin([part.cells for part in self.parts], axis=0)
        return [t for i, part in enumerate(self.parts) for t in part.terms(mask & (winner == i))]


def _reduced(tables: list[Table], event: Event) -> list[_Limit]:
    """Sum out the variables that are pinned or not shared, and merge equal scopes, until stable."""
    pinned = {v for v in event if is_pinned(event, v)}
    limits = []
    for table in tables:
        mask = table.holds(event)
        limits.append(_Limit(table.over, table.low * mask, Term(table, mask, 1)))
    while True:
        holders = Counter(v for limit in limits for v in limit.over)
        groups = defaultdict(list)
        for limit in limits:
            over = tuple(v for v in limit.over if holders[v] > 1 and v not in pinned)
            groups[over].append(limit.summed_to(over))
        stable = len(groups) == len(limits)
        limits = [
            parts[0]
            if len(parts) == 1
            else _Limit(over, np.min([p.cells for p in parts], 0), parts)
            for over, parts in groups.items()
        ]
        if stable:
            return limits


def greatest(tables: list[Table], event: Event) -> Mass:
    """The maximum flow along a chain whose arcs are the cells that the event allows."""
    limits = _reduced(tables, event)
    order = chain_order([limit.over for limit in limits])
    if order is None:
        raise NoChain
    chain = [limits[i] for i in order]
    known: dict[tuple, tuple[np.ndarray, int]] = {}

    def places(limit: _Limit, other: _Limit | None) -> tuple[np.ndarray, int]:
        axes = tuple(a for a, v in enumerate(limit.over) if other is not None and v in other.over)
        if (key := (limit.cells.shape, axes)) not in known:
            known[key] = positions(tuple(range(len(limit.over))), *key)
        return known[key]

    arcs, behind, n = [], SOURCE, 2
    for before, limit, after in zip([None, *chain], chain, [*chain[1:], None], strict=False):
        exits, width = places(limit, after)
        ahead = SINK if after is None else n
        arcs.append((places(limit, before)[0] + behind, exits + ahead, limit.cells.ravel()))
        behind, n = ahead, n + width
    cut, capacities = _cut(arcs, n)

    ends = np.cumsum([limit.cells.size for limit in chain])
    terms = []
    for k in np.unique(np.searchsorted(ends, np.flatnonzero(cut), side="right")):
        cells = chain[k].cells
        terms += chain[k].terms(cut[ends[k] - cells.size : ends[k]].reshape(cells.shape))
    return Mass(float(capacities[cut].sum()), terms)

"""The least and greatest probability of an event, as minimum cuts on exact tables with no cycle.

Each value is summed from the cells of the cut, so it is a valid bound whatever the rounding.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._core.bounds.cells import sums_over_axes
from ..._core.bounds.flow import SINK, SOURCE, minimum_cut
from ..tables import Event, Mass, Table, Term
from .structure import Link, Scope, chain_order


class NoChain(Exception):
    """The variables that the event leaves open branch, so its greatest mass is no flow."""


class _Flat:
    """The cells of several scopes, laid end to end so that one call serves them all."""

    def __init__(self, scopes: Sequence[Scope], sizes: np.ndarray) -> None:
        self.scopes = scopes
        self._bounds = np.cumsum([0, *map(len, scopes)])
        self._variables = np.fromiter(chain.from_iterable(scopes), np.int64)
        self._shape = sizes[self._variables]
        self._first_state = (np.cumsum(sizes) - sizes)[self._variables]
        self.counts = self.positions(scopes)[1]
        self.starts = np.cumsum(self.counts) - self.counts

    def _sums(
        self, offsets: np.ndarray, values: np.ndarray, used: np.ndarray, *, strided: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        return sums_over_axes(self._bounds, self._shape, offsets, values, used, strided)

    def holds(self, broken_states: np.ndarray) -> np.ndarray:
        """Which cells have no broken state. The states of all variables lie end to end."""
        every_axis = np.ones(self._shape.size, bool)
        n_broken, _ = self._sums(self._first_state, broken_states, every_axis, strided=False)
        return n_broken == 0

    def positions(self, margins: Sequence[Scope]) -> tuple[np.ndarray, np.ndarray]:
        """Where each cell falls in its scope's margin, and the size of each margin."""
        used = [
            v in margin for scope, margin in zip(self.scopes, margins, strict=True) for v in scope
        ]
        ramp = np.arange(self._shape.max(initial=0))
        return self._sums(np.zeros_like(self._shape), ramp, np.array(used, bool), strided=True)

    def per_cell(self, values: np.ndarray) -> np.ndarray:
        """From a value for each scope to one for each cell."""
        return np.repeat(values, self.counts)


class _Round(NamedTuple):
    """Cells are summed into margins, and margins over the same variables give their minimum."""

    sum_into: np.ndarray
    least_into: np.ndarray
    size: int


class _Chain(NamedTuple):
    rounds: list[_Round]
    tails: np.ndarray
    heads: np.ndarray


def _is_cut(tails: np.ndarray, heads: np.ndarray, capacities: np.ndarray) -> np.ndarray:
    sink_side = minimum_cut(tails, heads, capacities, max(tails.max(), heads.max(), SINK) + 1)
    return ~sink_side[tails] & sink_side[heads]


class Flows:
    """The networks of one junction tree."""

    def __init__(self, tables: list[Table], links: list[Link], sizes: list[int]) -> None:
        self._tables = [tables[link.scope] for link in links]
        self._sizes = np.array(sizes)
        self._first_state = np.cumsum(sizes) - sizes
        anything = {size: np.ones(size, bool) for size in set(sizes)}
        self._free = {v: anything[size] for v, size in enumerate(sizes)}
        self._flat = flat = _Flat([table.over for table in self._tables], self._sizes)
        self._cells = np.concatenate([table.low.ravel() for table in self._tables])
        self._chains: dict[frozenset[int], _Chain] = {}

        # Each cell is an arc from a node of its own to the node of its separator's state, and
        # that node is joined to the parent's cells which have the state.
        separators = [link.separator for link in links]
        exits, widths = flat.positions(separators)
        first_exit = SINK + np.cumsum(widths) - widths
        self._exits = exits + flat.per_cell(first_exit)
        self._entries = SINK + widths.sum() + np.arange(exits.size)
        parents = [link.parent for link in links[1:]]
        above = _Flat([flat.scopes[parent] for parent in parents], self._sizes)
        self._join_tails = above.positions(separators[1:])[0] + above.per_cell(first_exit[1:])
        self._join_cells = np.arange(self._join_tails.size) + above.per_cell(
            flat.starts[parents] - above.starts
        )

    def _broken_states(self, event: Event) -> np.ndarray:
        allowed = np.concatenate(list((self._free | event).values()))
        return (~allowed).astype(np.int64)

    def _terms(self, cells: np.ndarray, sign: int) -> list[Term]:
        starts = self._flat.starts.tolist()
        terms = []
        for i in np.flatnonzero(np.logical_or.reduceat(cells, starts)).tolist():
            table = self._tables[i]
            mask = cells[starts[i] : starts[i] + table.low.size].reshape(table.low.shape)
            terms.append(Term(table, mask, sign))
        return terms

    def least(self, event: Event) -> Mass:
        """One minus the most mass that can break the event somewhere.

        That mass starts at the cells that break it, and flows through the others to the root.
        """
        holds = self._flat.holds(self._broken_states(event))
        joined = holds[self._join_cells]
        cut = _is_cut(
            np.concatenate([np.where(holds, self._entries, SOURCE), self._join_tails[joined]]),
            np.concatenate([self._exits, self._entries[self._join_cells[joined]]]),
            np.concatenate([self._cells, np.full(np.count_nonzero(joined), np.inf)]),
        )[: holds.size]
        in_root = self._exits == SINK
        kept, lost = in_root & ~cut, ~in_root & cut
        value = float(self._cells[kept].sum() - self._cells[lost].sum())
        return Mass(max(value, 0.0), self._terms(kept, 1) + self._terms(lost, -1))

    def greatest(self, event: Event) -> Mass:
        """The maximum flow along a chain whose arcs are the cells that the event allows."""
        broken = self._broken_states(event)
        open_states = self._sizes - np.add.reduceat(broken, self._first_state)
        pinned = frozenset(np.flatnonzero(open_states <= 1).tolist())
        if pinned not in self._chains:
            self._chains[pinned] = self._chain(pinned)
        rounds, tails, heads = self._chains[pinned]
        holds = self._flat.holds(broken)
        capacities = np.where(holds, self._cells, 0.0)
        winners = []
        for sum_into, least_into, size in rounds:
            sums = np.bincount(sum_into, capacities)
            capacities = np.full(size, np.inf)
            np.minimum.at(capacities, least_into, sums)
            winners.append(np.empty(size, np.int64))
            least = np.flatnonzero(sums == capacities[least_into])
            winners[-1][least_into[least]] = least
        cut = _is_cut(tails, heads, capacities)
        value = float(capacities[cut].sum())
        for (sum_into, least_into, _), winner in zip(rounds[::-1], winners[::-1], strict=True):
            cut = np.bincount(winner[cut], minlength=least_into.size)[sum_into] > 0
        return Mass(value, self._terms(cut & holds, 1))

    def _chain(self, pinned: frozenset[int]) -> _Chain:
        """Sum out variables that are pinned or not shared, and merge equal scopes, until stable."""
        flat = self._flat
        rounds = []
        while True:
            holders = Counter(chain.from_iterable(flat.scopes))
            shared = {v for v, count in holders.items() if count > 1} - pinned
            margins = [tuple([v for v in scope if v in shared]) for scope in flat.scopes]
            scopes = list(dict.fromkeys(margins))
            stable = len(scopes) == len(margins)
            if stable:
                order = chain_order(scopes)
                if order is None:
                    raise NoChain
                scopes = [scopes[i] for i in order]
            merged = _Flat(scopes, self._sizes)
            place = {scope: i for i, scope in enumerate(scopes)}
            positions, widths = flat.positions(margins)
            starts = np.cumsum(widths) - widths
            shift = merged.starts[[place[margin] for margin in margins]] - starts
            least_into = np.arange(widths.sum()) + np.repeat(shift, widths)
            rounds.append(
                _Round(positions + flat.per_cell(starts), least_into, merged.counts.sum())
            )
            flat = merged
            if stable:
                break
        entries = flat.positions([(), *scopes[:-1]])[0]
        exits, widths = flat.positions([*scopes[1:], ()])
        ahead = SINK + 1 + np.cumsum(widths) - widths
        ahead[-1] = SINK
        behind = np.array([SOURCE, *ahead[:-1]])
        return _Chain(rounds, entries + flat.per_cell(behind), exits + flat.per_cell(ahead))

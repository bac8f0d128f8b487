"""Tables of one population, of which some count only a part, as votes do of those who turned out."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._run.checks import listing
from ..domain import spell
from .named_table import Margin, NamedTable, check_size

REMAINDER = "remainder"


class Gap(NamedTuple):
    """One table counts fewer than another."""

    short: str
    full: str
    own_variables: Sequence[Hashable]
    size: float
    n_places: int
    widest: dict[Hashable, Hashable]  # the states of the shared variables where it is widest
    counts_there: tuple[float, float]
    absent: Sequence[Hashable]  # states of the shared variables that it does not list

    @property
    def absence(self) -> str:
        return f" It does not list {listing(self.absent)} at all." if self.absent else ""

    def __str__(self) -> str:
        where = ""
        if self.widest:
            short, full = self.counts_there
            where = (
                f", with a gap in {self.n_places:,} of the groups by {listing(self.widest)}; the "
                f"widest is at {spell(self.widest)}, {short:,.10g} against {full:,.10g}"
            )
        return (
            f"The {self.short} counts {self.size:,.10g} fewer than {self.full}{where}."
            f"{self.absence} If the rest belong to no state of {listing(self.own_variables)}, add "
            "them as one with `remainder=True`."
        )


class AddedRemainder(NamedTuple):
    """A note: a table got a state for those that it left out."""

    gap: Gap

    def __str__(self) -> str:
        gap = self.gap
        return (
            f"{gap.short.removeprefix('table ')}: added the state {REMAINDER!r} to "
            f"{listing(gap.own_variables)}, for the {gap.size:,.10g} more that {gap.full} counts."
            f"{gap.absence}"
        )


class Shortfalls:
    """Compares the tables of counts, on the variables that all of them have."""

    def __init__(self, tables: Sequence[NamedTable]) -> None:
        self._tables = list(tables)
        counted = {i: table for i, table in enumerate(tables) if table.counts}
        first = next(iter(counted.values())).over if counted else ()
        shared = [v for v in first if all(v in table.over for table in counted.values())]
        self._states = {
            v: tuple(dict.fromkeys(s for table in counted.values() for s in table.states_of(v)))
            for v in shared
        }
        check_size(list(map(len, self._states.values())), "table of the shared variables")
        self._counted = {i: table.with_states(self._states) for i, table in counted.items()}
        self._sums = {i: np.array(table.sums_by(shared)) for i, table in self._counted.items()}

    def gaps(self) -> dict[int, Gap]:
        """For each table that falls short, by its place in the list."""
        found = {}
        for i, table in self._counted.items():
            lacking = self._lacking(i)[0]
            own = [v for v in table.over if v not in self._states]
            if own and lacking.any():
                cell = np.unravel_index(lacking.argmax(), lacking.shape)
                full = max(self._sums, key=lambda other: self._sums[other][0][cell])
                found[i] = Gap(
                    short=table.name,
                    full=self._tables[full].name,
                    own_variables=own,
                    size=float(lacking.sum()),
                    n_places=int(np.count_nonzero(lacking)),
                    widest={v: s[k] for (v, s), k in zip(self._states.items(), cell, strict=True)},
                    counts_there=(float(self._sums[i][1][cell]), float(self._sums[full][0][cell])),
                    absent=self._absent(i),
                )
        return found

    def filled(self) -> list[NamedTable]:
        """The tables, each with a state for those that it lacks."""
        tables, gaps = list(self._tables), self.gaps()
        if all(map(self._absent, self._counted)) and len(gaps) > 1:
            first, second, *_ = gaps.values()
            raise ValueError(
                f"The {first.short} does not list {listing(first.absent)}, and {second.short} does "
                f"not list {listing(second.absent)}. Spell the groups alike."
            )
        for i, gap in gaps.items():
            table = self._counted[i]
            own = gap.own_variables
            states = {v: tuple(dict.fromkeys([*table.states_of(v), REMAINDER])) for v in own}
            table = table.with_states(states)
            cells = tuple(
                states[v].index(REMAINDER) if v in own else slice(None) for v in table.over
            )
            order = [list(self._states).index(v) for v in table.over if v not in own]
            low, high = table.low.copy(), table.high.copy()
            for end, lacking in zip((low, high), self._lacking(i), strict=True):
                end[cells] += lacking.transpose(order)
            is_exact = table.high is table.low and np.array_equal(low, high)
            source = table.source
            if source is not None:
                source = replace(
                    source,
                    states={str(v): tuple(map(str, table.states_of(v))) for v in table.over},
                    total=source.total + gap.size,
                    notes=(*source.notes, AddedRemainder(gap)),
                )
            high = low if is_exact else high
            axes = tuple(axis for axis, v in enumerate(table.over) if v not in own)
            largest = Margin(axes, *(np.array(end).transpose(order) for end in self._largest()))
            table = replace(table, low=low, high=high, source=source, margins=())
            tables[i] = table if is_exact else table.with_margins([largest])
        return tables

    def _absent(self, i: int) -> list[Hashable]:
        listed = {v: set(self._tables[i].states_of(v)) for v in self._states}
        return [s for v, states in self._states.items() for s in states if s not in listed[v]]

    def _largest(self) -> np.ndarray:
        return np.max(list(self._sums.values()), axis=0)

    def _lacking(self, i: int) -> np.ndarray:
        """The least and the most that one table lacks of the largest count of each group."""
        largest = self._largest()
        lacking = largest - self._sums[i][::-1]
        return np.where(lacking > 1e-9 * largest, lacking, 0.0)


def with_common_total(tables: list[NamedTable]) -> list[NamedTable]:
    """Suppressed counts take the total of the other tables, if that is within their reach."""
    totals = {table.total for table in tables if table.counts} - {None}
    if len(totals) != 1:
        return tables
    total = np.array(totals.pop())

    def completed(table: NamedTable) -> NamedTable:
        least, most = table.sums_by(())
        is_open = table.keeps_counts and table.total is None and least <= total <= most
        return table.with_margins([Margin((), total, total)]) if is_open else table

    return list(map(completed, tables))

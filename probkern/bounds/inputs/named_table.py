"""A table with named axes: what every kind of input is turned into."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np

from ..sources import Source

MAX_TABLE_CELLS = 20_000_000


class Blank(Enum):
    """The label of a state that was left blank, as beside "Total". It stands for all states."""

    STATE = auto()

    def __str__(self) -> str:
        return "(blank)"


class Margin(NamedTuple):
    """The ends of a table's totals over all but some of its axes, which are in increasing order."""

    axes: tuple[int, ...]
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class NamedTable:
    """Cells with named axes. `labels` has each axis's states, or is None for a bare array."""

    over: tuple[Hashable, ...]
    labels: tuple[tuple[Hashable, ...], ...] | None
    low: np.ndarray
    high: np.ndarray
    name: str
    counts: bool = False
    totals_are_off: bool = False  # it came with totals that were a little off their cells
    source: Source | None = None
    keeps_counts: bool = False  # for `Table.counts`; rounded counts gain too little by it
    margins: tuple[Margin, ...] = ()  # totals that say more than the intervals of counts do

    @property
    def total(self) -> float | None:
        """The sum of the cells, if it is known."""
        low, high = self.sums_by(())
        return float(low) if high - low <= 1e-12 * high else None

    def states_of(self, variable: Hashable) -> tuple[Hashable, ...]:
        assert self.labels is not None
        return self.labels[self.over.index(variable)]

    def sums_by(self, variables: Sequence[Hashable]) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest totals, with an axis for each of these variables."""
        return self._sums_on([self.over.index(variable) for variable in variables])

    def _sums_on(self, wanted: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        lows, highs = [], []
        for axes, low, high in (
            Margin(tuple(range(self.low.ndim)), self.low, self.high),
            *self.margins,
        ):
            if set(wanted) <= set(axes):
                kept = [axes.index(axis) for axis in wanted]
                lows.append(np.einsum(low, range(len(axes)), kept))
                highs.append(np.einsum(high, range(len(axes)), kept))
        return np.max(lows, axis=0), np.min(highs, axis=0)

    def with_margins(self, margins: Sequence[Margin]) -> Self:
        """Keep those of the margins that say more than the cells."""
        table = self
        for margin in sorted(margins, key=lambda margin: -len(margin.axes)):
            least, most = table._sums_on(margin.axes)
            if (margin.low > least).any() or (margin.high < most).any():
                low, high = np.maximum(margin.low, least), np.minimum(margin.high, most)
                table = replace(table, margins=(*table.margins, Margin(margin.axes, low, high)))
        return table

    def with_states(self, states: Mapping[Hashable, tuple[Hashable, ...]]) -> Self:
        """The same table, with more states of some variables or another order. New cells are 0."""
        labels = tuple(states.get(variable, self.states_of(variable)) for variable in self.over)
        places = []
        for variable, wanted in zip(self.over, labels, strict=True):
            place_of = {state: place for place, state in enumerate(wanted)}
            places.append([place_of[state] for state in self.states_of(variable)])

        def placed(cells: np.ndarray, axes: Sequence[int]) -> np.ndarray:
            wider = np.zeros([len(labels[axis]) for axis in axes])
            wider[np.ix_(*(places[axis] for axis in axes))] = cells
            return wider

        every_axis = range(len(labels))
        low = placed(self.low, every_axis)
        high = low if self.high is self.low else placed(self.high, every_axis)
        margins = (
            Margin(axes, placed(least, axes), placed(most, axes))
            for axes, least, most in self.margins
        )
        return replace(self, labels=labels, low=low, high=high, margins=tuple(margins))

    def margin_tables(self) -> list["NamedTable"]:
        """The margins as tables of their own. Without the whole's size, they would add little."""
        total = self.total if self.margins else None
        if total is None:
            return []
        whole = Margin((), np.array(total), np.array(total))
        return [
            NamedTable(
                over=tuple(self.over[axis] for axis in margin.axes),
                labels=tuple(self.states_of(self.over[axis]) for axis in margin.axes),
                low=margin.low,
                high=margin.high,
                name=f"{self.name} (its totals)",
                counts=True,
                margins=(whole,),
            )
            for margin in self.margins
            if margin.axes
        ]


def with_margin_tables(tables: Sequence[NamedTable]) -> list[NamedTable]:
    return [*tables, *(margin for table in tables for margin in table.margin_tables())]


def number_labels(labels: Iterable[Hashable]) -> tuple[list[Hashable], np.ndarray]:
    """The distinct labels in order of appearance, and the place of each label among them."""
    places: dict[Hashable, int] = {}
    codes = np.array([places.setdefault(label, len(places)) for label in labels])
    return list(places), codes


def as_scope(key: object) -> tuple:
    """A table's variables. A single one needs no tuple around it."""
    return tuple(key) if isinstance(key, tuple | list) else (key,)


def table_name(over: tuple) -> str:
    name = f"table {over!r}"
    if not over or len(set(over)) < len(over):
        raise ValueError(f"The {name} must name one or more variables, each of them once.")
    return name


def check_size(shape: Sequence[int], name: str) -> None:
    if np.prod(shape, dtype=float) > MAX_TABLE_CELLS:
        raise ValueError(
            f"The {name} would have shape {tuple(shape)}, past the limit of {MAX_TABLE_CELLS:,} "
            "cells. Group the states of its variables, or use tables over fewer of them."
        )

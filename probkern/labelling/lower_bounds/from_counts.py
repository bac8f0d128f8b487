"""Lower bounds on p(y | a row's values in one or two columns), from counts of labelled rows.

With whole rows at hand, no tree of tables beats counting them. A row takes the best of its cells,
so δ is split between all tables that could have been chosen. One more table is chosen on a quarter
of the rows and counted on the rest, and so need not share its part of δ.
"""

import math
from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...bounds.results import Cell
from ...columns.encoders import Encoder
from ...selective.advice import LowBounds, explain_low_bounds
from ...selective.guarantee import Goal
from ...selective.held_out import HeldOut
from ...selective.lower_bounds import least_shares
from ...selective.wording import Unit
from .groupings import Condition, Grouping, groupings, merged_by_label

_SINGLE_SHARE, _PAIR_SHARE, _CHOSEN_SHARE = 0.55, 0.1, 0.35  # of δ
_MOST_PAIRED = 12
_MOST_CELLS_OF_A_PAIR = 400
_ALL = slice(None)


class CountTable(NamedTuple):
    """The labelled rows of each class, in each cell of one or two groupings."""

    groupings: list[Grouping]
    counts: np.ndarray
    lower: np.ndarray
    held_out: bool  # whether the rows that chose the grouping were left out of the counts

    def conditions(self, cell: int, encoders: Sequence[Encoder]) -> dict[Hashable, Condition]:
        groups = np.unravel_index(cell, [len(g.conditions) for g in self.groupings])
        pairs = zip(self.groupings, groups, strict=True)
        return {encoders[g.column].name: g.conditions[group] for g, group in pairs}


def _cells(over: list[Grouping], binned: np.ndarray) -> np.ndarray:
    cells = np.zeros(len(binned), np.int64)
    for grouping in over:
        cells = cells * len(grouping.conditions) + grouping.groups[binned[:, grouping.column]]
    return cells


def _n_cells(over: list[Grouping]) -> int:
    return math.prod(len(grouping.conditions) for grouping in over)


def count_tables(
    binned: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    encoders: Sequence[Encoder],
    delta: float,
) -> list[CountTable]:
    """The tables of single columns, of the best pairs, and the chosen one. Rows come in random order."""

    def table(over: list[Grouping], level: float, rows: slice = _ALL) -> CountTable:
        places = _cells(over, binned[rows]) * n_classes + labels[rows]
        counts = np.bincount(places, minlength=_n_cells(over) * n_classes).reshape(-1, n_classes)
        return CountTable(over, counts.astype(np.int32), least_shares(counts, level), rows != _ALL)

    by_column = [groupings(j, encoder, labels.size) for j, encoder in enumerate(encoders)]
    by_column = [own for own in by_column if own]
    n_columns = len(by_column)
    weighted = [(grouping, 1 / n_columns / len(own)) for own in by_column for grouping in own]
    if len(weighted) <= 1:
        return [table([grouping for grouping, _ in weighted], delta)]

    single_share = _SINGLE_SHARE if n_columns > 1 else _SINGLE_SHARE + _PAIR_SHARE
    singles = [table([grouping], delta * single_share * weight) for grouping, weight in weighted]

    # Labels choose the pairs that are counted, but every pair is paid for.
    strength = [t.counts.max(axis=1).sum() + (t.counts * t.lower).sum() for t in singles]
    best = [weighted[i] for i in sorted(np.argsort(strength, kind="stable")[-_MOST_PAIRED:])]
    pair_level = delta * _PAIR_SHARE * 2 * n_columns / max(n_columns - 1, 1)
    pairs = [
        table([a, b], pair_level * weight_a * weight_b)
        for (a, weight_a), (b, weight_b) in combinations(best, 2)
        if a.column != b.column and _n_cells([a, b]) <= _MOST_CELLS_OF_A_PAIR
    ]

    quarter, rest = slice(labels.size // 4), slice(labels.size // 4, None)
    merged = [merged_by_label(g, table([g], delta, quarter).counts) for g, _ in weighted]
    trials = [table([grouping], delta, quarter) for grouping in merged]
    chosen = max(trials, key=lambda trial: (trial.counts * trial.lower**16).sum())
    return [*singles, *pairs, table(chosen.groupings, delta * _CHOSEN_SHARE, rest)]


class BestCells(NamedTuple):
    """For each row: a label, its lower bound, and the table and cell that give it."""

    guesses: np.ndarray
    bounds: np.ndarray
    tables: np.ndarray
    cells: np.ndarray


def best_cells(
    tables: list[CountTable], binned: np.ndarray, labels: np.ndarray | None = None
) -> BestCells:
    """For the given labels, or else for the best bounded ones."""
    guesses, best_tables, best_places = np.zeros((3, len(binned)), np.int32)
    bounds = np.full(len(binned), -1.0)
    for t, table in enumerate(tables):
        cells = _cells(table.groupings, binned)
        own = table.counts.argmax(axis=1)[cells] if labels is None else labels
        lower = table.lower[cells, own]
        better = np.flatnonzero(lower > bounds)
        guesses[better] = own[better]
        bounds[better] = lower[better]
        best_tables[better] = t
        best_places[better] = cells[better]
    return BestCells(guesses, bounds, best_tables, best_places)


def held_out_bounds(
    binned: np.ndarray,
    labels: np.ndarray,
    items: np.ndarray,
    n_classes: int,
    encoders: Sequence[Encoder],
    goal: Goal,
) -> HeldOut:
    """Each row's bound from the tables of the nine tenths of the rows that it is not in."""
    guesses, bounds = np.zeros(labels.size, np.int64), np.zeros(labels.size)
    folds = np.arange(labels.size) % 10
    for fold in np.unique(folds):
        out = folds == fold
        tables = count_tables(binned[~out], labels[~out], n_classes, encoders, goal.delta)
        best = best_cells(tables, binned[out])
        guesses[out], bounds[out] = best.guesses, best.bounds
    return HeldOut(items, labels, guesses, bounds, accepted=bounds >= goal.precision)


def bounds_too_low(tables: list[CountTable], precision: float) -> LowBounds | None:
    """The warning, if no cell's bound reaches the precision."""
    lower = np.concatenate([table.lower.max(axis=1) for table in tables])
    if lower.max() >= precision:
        return None
    counts = np.concatenate([table.counts for table in tables])
    return explain_low_bounds(lower, counts, int(tables[0].counts.sum()), precision, Unit.ROWS)


class CountSupport(NamedTuple):
    """The cell behind each row's bound."""

    tables: list[CountTable]
    encoders: list[Encoder]
    classes: list[Hashable]
    best: BestCells

    @property
    def bounds(self) -> np.ndarray:
        return self.best.bounds

    def key(self, row: int) -> tuple[int, int, int]:
        """Equal for rows that have one statement."""
        return self.best.tables.item(row), self.best.cells.item(row), self.best.guesses.item(row)

    def statement(self, row: int) -> tuple[Hashable, str, str]:
        """The label, what it is conditioned on, and where the bound comes from."""
        t, cell, guess = self.key(row)
        table = self.tables[t]
        conditions = table.conditions(cell, self.encoders)
        given = ", ".join(condition.about(name) for name, condition in conditions.items())
        rows = "held-out rows" if table.held_out else "labelled rows"
        source = f"{table.counts[cell, guess]} of {table.counts[cell].sum()} {rows}"
        return self.classes[guess], given, source

    def cells(self, row: int) -> list[Cell]:
        t, cell, guess = self.key(row)
        table = self.tables[t]
        states = {name: str(c) for name, c in table.conditions(cell, self.encoders).items()}
        target = next(name for name in ("label", "the label", "(label)") if name not in states)
        shares = (table.counts[cell] / max(table.counts.sum(), 1)).tolist()
        return [
            Cell(
                table="labelled rows",
                states=states | {target: label},
                low=share,
                high=share,
                end="lower",
                effect="raises" if c == guess else "lowers",
            )
            for c, (label, share) in enumerate(zip(self.classes, shares, strict=True))
            if c == guess or share
        ]

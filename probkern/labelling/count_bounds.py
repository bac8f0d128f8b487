"""Lower bounds on p(y | a row's values in one or two columns), from counts of labelled rows.

With whole rows at hand, no tree of tables beats counting them. A row takes the best of its cells,
so δ is split between all tables that could have been chosen. One more table is chosen on a quarter
of the rows and counted on the rest, and so need not share its part of δ.
"""

from collections.abc import Hashable
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..bounds.results import Cell
from ..columns.column import Column
from ..columns.encoders import n_bins
from ..selective.advice import explain_low_bounds

_SINGLE_SHARE, _PAIR_SHARE, _CHOSEN_SHARE = 0.55, 0.1, 0.35  # of δ
_PAIRED_VIEWS = 12
_PAIR_CELLS = 400
_ALL = slice(None)


class View(NamedTuple):
    """One column, with its bins merged into states."""

    column: int
    states: np.ndarray  # of each bin
    names: list[str]  # of each state, such as "=glass" or "<=2.5"


class Counted(NamedTuple):
    """The labelled rows of each class, in each cell of one or two views."""

    views: list[View]
    counts: np.ndarray
    lower: np.ndarray
    held_out: bool  # whether the rows that chose the view were left out of the counts

    def cells(self, binned: np.ndarray) -> np.ndarray:
        return _cells(self.views, binned)

    def given(self, cell: int, columns: list[Column]) -> dict[Hashable, str]:
        states = np.unravel_index(cell, [len(view.names) for view in self.views])
        return {columns[v.column].name: v.names[s] for v, s in zip(self.views, states, strict=True)}


def least_shares(counts: np.ndarray, delta: float) -> np.ndarray:
    """Lower bounds on the share of each class, which hold all at once with probability 1 − δ.

    This is Clopper and Pearson's bound with a share p tested at level δp. Those levels sum to δ
    over the classes, and cost almost nothing where p is high.
    """
    enough = counts > 1
    pairs = (counts + 1j * (counts.sum(axis=-1, keepdims=True) - counts))[enough]
    pairs, where = np.unique(pairs, return_inverse=True)
    hits, misses = pairs.real, pairs.imag
    share = delta / (hits + misses) ** 2.0  # below the root, from where every step is valid
    for _ in range(8):
        share = special.betaincinv(hits, misses + 1, delta * share)
    lower = np.zeros(counts.shape)
    lower[enough] = share[where]
    return lower


def _cells(views: list[View], binned: np.ndarray) -> np.ndarray:
    cells = np.zeros(len(binned), np.int64)
    for view in views:
        cells = cells * len(view.names) + view.states[binned[:, view.column]]
    return cells


def _views(j: int, column: Column, n: int) -> list[View]:
    """A category as it is; a number in halves, quarters, … while a part still holds 40 rows."""
    every = np.arange(n_bins(column))
    if column.kind == "category":
        return [View(j, every, [*(f"={v}" for v in column.values), " rare", " blank"])]
    if column.kind == "words":
        return []
    if column.knots.size <= 4:
        names = [f"={knot:.12g}" for knot in column.knots]
        return [View(j, every, [*names, " blank"])]
    views = {}
    for parts in (p for p in (2, 4, 8, 16, 32) if p == 2 or n >= 40 * p):
        wanted = np.arange(1, parts)[:, None] / parts
        tops = np.unique(abs(column.shares[:-1] - wanted).argmin(axis=1))
        edges = [f"{knot:.12g}" for knot in column.knots[tops]]
        middle = (f" in ({low}, {high}]" for low, high in pairwise(edges))
        names = [f"<={edges[0]}", *middle, f">{edges[-1]}", " blank"]
        views[len(names)] = View(j, np.r_[np.searchsorted(tops, every[:-1]), len(names) - 1], names)
    return list(views.values())


def _merged(counted: Counted) -> View:
    """Join the named values that all but always have one label."""
    (view,), counts = counted.views, counted.counts
    pure = counts.max(axis=1) > 0.95 * counts.sum(axis=1)
    pure &= [name.startswith("=") for name in view.names]
    keys = np.where(pure, -1 - counts.argmax(axis=1), np.arange(len(counts)))
    distinct, states = np.unique(keys, return_inverse=True)
    groups = [[view.names[s] for s in np.flatnonzero(keys == key)] for key in distinct]
    names = [
        g[0] if len(g) == 1 else f" in {{{', '.join(name[1:] for name in g)}}}" for g in groups
    ]
    return View(view.column, states[view.states], names)


def count_support(
    binned: np.ndarray, labels: np.ndarray, n_classes: int, columns: list[Column], delta: float
) -> list[Counted]:
    """The tables of single columns, of the best pairs, and the chosen one. Rows come in random order."""

    def table(views: list[View], level: float, rows: slice = _ALL) -> Counted:
        size = int(np.prod([len(view.names) for view in views]))
        places = _cells(views, binned[rows]) * n_classes + labels[rows]
        counts = np.bincount(places, minlength=size * n_classes).reshape(size, n_classes)
        return Counted(views, counts.astype(np.int32), least_shares(counts, level), rows != _ALL)

    groups = [views for j, c in enumerate(columns) if (views := _views(j, c, labels.size))]
    if not groups:
        return [table([], delta)]
    weighted = [(view, 1 / len(groups) / len(views)) for views in groups for view in views]
    if len(weighted) == 1:
        return [table(groups[0], delta)]
    alone = _SINGLE_SHARE + _PAIR_SHARE * (len(groups) == 1)
    first, rest = slice(labels.size // 4), slice(labels.size // 4, None)
    trials = [table([_merged(table([view], delta, first))], delta, first) for view, _ in weighted]
    chosen = max(trials, key=lambda trial: (trial.counts * trial.lower**16).sum())
    singles = [table([view], delta * alone * weight) for view, weight in weighted]
    # Labels choose the pairs that are counted, but every pair is paid for.
    strength = [t.counts.max(axis=1).sum() + (t.counts * t.lower).sum() for t in singles]
    best = [weighted[i] for i in sorted(np.argsort(strength, kind="stable")[-_PAIRED_VIEWS:])]
    each = delta * _PAIR_SHARE * 2 * len(groups) / max(len(groups) - 1, 1)
    return (
        singles
        + [
            table([a, b], each * of_a * of_b)
            for (a, of_a), (b, of_b) in combinations(best, 2)
            if a.column != b.column and len(a.names) * len(b.names) <= _PAIR_CELLS
        ]
        + [table(chosen.views, delta * _CHOSEN_SHARE, rest)]
    )


def best_support(
    tables: list[Counted], binned: np.ndarray, labels: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    """Each row's label, bound, table and cell: for the given label, or for the best bounded one."""
    chosen, table, cell = np.zeros((3, len(binned)), np.int32)
    bound = np.full(len(binned), -1.0)
    for t, counted in enumerate(tables):
        cells = counted.cells(binned)
        mine = counted.counts.argmax(axis=1)[cells] if labels is None else labels
        lower = counted.lower[cells, mine]
        better = np.flatnonzero(lower > bound)
        chosen[better], bound[better] = mine[better], lower[better]
        table[better], cell[better] = t, cells[better]
    return chosen, bound, table, cell


class CountEvidence(NamedTuple):
    """The cell behind each row's bound."""

    tables: list[Counted]
    columns: list[Column]
    classes: list
    guesses: np.ndarray
    bounds: np.ndarray
    table: np.ndarray
    cell: np.ndarray

    def key(self, row: int) -> Hashable:
        """Equal for rows that have one statement."""
        return self.table.item(row), self.cell.item(row), self.guesses.item(row)

    def _look_up(self, row: int) -> tuple[dict[Hashable, str], int, int, Counted]:
        counted = self.tables[self.table[row]]
        counts = counted.counts[self.cell[row]]
        given = counted.given(self.cell[row], self.columns)
        return given, int(counts[self.guesses[row]]), int(counts.sum()), counted

    def statement(self, row: int) -> tuple[Any, str, str]:
        """The label, what it is conditioned on, and where the bound comes from."""
        given, hits, total, counted = self._look_up(row)
        conditions = ", ".join(f"{name}{state}" for name, state in given.items())
        source = f"{hits} of {total} {'held-out' if counted.held_out else 'labelled'} rows"
        return self.classes[self.guesses[row]], conditions, source

    def cells(self, row: int) -> list[Cell]:
        given, _, _, counted = self._look_up(row)
        states = {name: state[state[0] in "= " :] for name, state in given.items()}
        key = next(k for k in ("label", "the label", "(label)") if k not in states)
        shares = (counted.counts[self.cell[row]] / max(counted.counts.sum(), 1)).tolist()
        return [
            Cell(
                "labelled rows",
                states | {key: label},
                share,
                share,
                "lower",
                "raises" if mine else "lowers",
            )
            for c, (label, share) in enumerate(zip(self.classes, shares, strict=True))
            if (mine := c == self.guesses[row]) or share
        ]


def explain_bounds(tables: list[Counted], precision: float) -> tuple[dict[str, Any], str]:
    """Why no bound reaches the target, which precision would do, and how many more labels."""
    lower = np.concatenate([table.lower.max(axis=1) for table in tables])
    counts = np.concatenate([table.counts for table in tables])
    return explain_low_bounds(lower, counts, int(tables[0].counts.sum()), precision, "rows")

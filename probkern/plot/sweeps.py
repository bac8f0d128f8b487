"""Rows that run along one column of a table, while the others stay at typical values."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ..columns.cells import Cells, as_numbers
from ..columns.design.dates import DateTerm
from ..columns.design.numbers import NumberTerm
from ..columns.design.term import Term
from ..columns.design.texts import CategoryTerm

_N_NUMBERS, _MOST_DATES, _MOST_LEVELS = 300, 1_000, 30
_HOUR, _DAY, _WEEK = 3_600, 86_400, 604_800


class Sweep(NamedTuple):
    """Where one column's values stand on an axis."""

    cells: Cells  # the values to predict at
    places: np.ndarray  # of those
    row_places: np.ndarray  # of the table's own rows: NaN or NaT for one that has no place
    levels: list[str] | None = None  # the names of the places, if nothing lies between them


def typical_row(term: Term, cells: Cells) -> int:
    """A row with the median number or date, or with the commonest text."""
    if isinstance(term, NumberTerm):
        return median_row(_numbers(term, cells))
    if isinstance(term, DateTerm):
        return median_row(_seconds(term, cells))
    codes, _ = cells.coded()
    return int(np.argmax(codes == np.bincount(codes[codes >= 0], minlength=1).argmax()))


def median_row(values: np.ndarray) -> int:
    """The lower of two middle rows, since what lies between them may be no value of the column."""
    n_present = int(np.count_nonzero(~np.isnan(values)))
    return int(np.argsort(values)[max(n_present - 1, 0) // 2])


def sweep(term: Term, cells: Cells) -> Sweep:
    if isinstance(term, NumberTerm):
        return along_numbers(term.name, _numbers(term, cells))
    if isinstance(term, DateTerm):
        return _along_dates(term.name, _seconds(term, cells))
    if isinstance(term, CategoryTerm):
        return _along_categories(term.name, term.encoder.conform(cells, []))
    raise ValueError(f"Column {term.name!r} is free text, which has no order to draw along.")


def along_numbers(name: Hashable, values: np.ndarray) -> Sweep:
    distinct = _distinct(name, values)
    if distinct.size <= 2:
        row_places = np.where(np.isnan(values), np.nan, values > distinct[0])
        levels = [f"{value:.10g}" for value in distinct]
        return Sweep(Cells(distinct), np.arange(distinct.size), row_places, levels)
    grid = np.linspace(distinct[0], distinct[-1], _N_NUMBERS)
    return Sweep(Cells(grid), grid, values)


def _along_dates(name: Hashable, seconds: np.ndarray) -> Sweep:
    distinct = _distinct(name, seconds)
    step = max(math.ceil(np.ptp(distinct) / _MOST_DATES), 1)
    # Steps too long to follow a cycle keep to one phase of it, or they would draw a false one.
    if step > _DAY:
        step = _WEEK * math.ceil(step / _WEEK)
    elif step > 3 * _HOUR or not np.ptp(distinct % _DAY):
        step = _DAY
    grid = np.arange(distinct[0], distinct[-1] + 1, step).astype("M8[s]")
    cells = Cells(np.arange(grid.size), grid.astype(str).tolist())
    return Sweep(cells, grid, seconds.astype("M8[s]"))


def _along_categories(name: Hashable, cells: Cells) -> Sweep:
    codes, texts = cells.coded()
    present = _distinct(name, np.where(codes < 0, np.nan, codes)).astype(int)
    counts = np.bincount(codes[codes >= 0])
    commonest = sorted(present, key=lambda code: -counts[code])[:_MOST_LEVELS]
    shown = sorted(commonest, key=lambda code: texts[code])
    places = np.full(len(texts) + 1, np.nan)  # the last is that of a missing cell
    places[shown] = range(len(shown))
    rows = np.array([np.argmax(codes == code) for code in shown])
    return Sweep(cells.take(rows), places[shown], places[codes], [texts[code] for code in shown])


def _distinct(name: Hashable, values: np.ndarray) -> np.ndarray:
    if np.isnan(values).all():
        raise ValueError(f"Column {name!r} of X has no values to draw along.")
    return np.unique(values[~np.isnan(values)])


def _numbers(term: NumberTerm, cells: Cells) -> np.ndarray:
    return as_numbers(term.name, cells, [], term.decimal).data


def _seconds(term: DateTerm, cells: Cells) -> np.ndarray:
    """Since 1970, from the term's trend and its indicator of a gap."""
    trend, *_, is_missing = term.features(cells, []).T
    return np.where(is_missing, np.nan, np.round((term.centre + term.spread * trend) * _DAY))

"""How far the cells of a published table may have been rounded."""

import math
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._run.checks import check_integer
from .named_table import NamedTable
from .units import sums_to

_COUNT_STEPS = (1000, 500, 100, 50, 10, 5)
_ENOUGH_MULTIPLES = 8  # so many counts are not all round by chance


class RoundedCounts(NamedTuple):
    """A note: counts were taken to be rounded to more than a unit."""

    table: str
    step: int

    def __str__(self) -> str:
        return f"{self.table}: took the counts as rounded to the nearest {self.step}."


def last_digit(cells: np.ndarray) -> float:
    """The coarsest power of ten, up to 1, of which every cell is a multiple; 0 if none is."""
    if cells.dtype.kind in "iu":
        return 1.0
    error = 4 * np.finfo(np.result_type(cells.dtype, np.float32)).eps
    values = cells.astype(float).ravel()
    allowed = error * abs(values) + 1e-15
    for decimals in range(13):
        if (abs(values.round(decimals) - values) <= allowed).all():
            return 10.0**-decimals
    return 0.0


def common_step(counts: np.ndarray) -> int:
    """The coarsest step that offices round counts to, of which all are multiples; or else 1."""
    if (counts % 5).any():
        return 1
    return next(step for step in _COUNT_STEPS if not (counts % step).any())


def count_step(table: NamedTable, all_are_counts: bool) -> int:
    """The step to which counts were rounded, given that some of the tables were.

    A few exact counts may well be round. They are taken as rounded if their totals show it, or if
    all tables are counts, so that nothing else can have been.
    """
    step = common_step(table.low) if table.counts else 1
    if step == 1 or table.totals_are_off:
        return step
    n_counts = np.count_nonzero(table.low)
    if n_counts < 2 or sums_to(100, table.low.sum(), table.low.size, 1):
        return 1  # one count shows nothing, and those that sum to 100 may be whole percentages
    if n_counts >= _ENOUGH_MULTIPLES:
        return step
    # Counts that are all multiples of 40 are far rounder than rounding to 10 would leave them.
    is_too_round = (step / math.gcd(*map(int, table.low[table.low > 0]))) ** n_counts < 0.01
    return step if all_are_counts and not is_too_round else 1


def rounding_steps(cells: np.ndarray, step: float, digits: int) -> np.ndarray:
    """The step to which each cell may have been rounded: by decimals, or by significant digits."""
    with np.errstate(divide="ignore"):
        return np.maximum(step, 10.0 ** (np.floor(np.log10(cells) + 1e-7) + 1 - digits))


def _apparent_steps(cells: np.ndarray) -> np.ndarray:
    """`rounding_steps`, for the fewest decimals and digits that spell every cell."""
    step = last_digit(cells)
    if step in (0, 1):
        return np.full(cells.shape, step)
    digits = max(len(f"{value / step:.0f}".rstrip("0")) for value in np.unique(cells).tolist())
    return rounding_steps(cells.astype(float), step, digits)


def widened(cells: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every value that rounds to each cell."""
    return (np.maximum(cells - steps / 2, 0), cells + steps / 2) if steps.any() else (cells, cells)


def with_rounding(tables: list[NamedTable], rounded: bool | int) -> list[NamedTable]:
    """Widen each cell of the exact tables to the values that round to it."""
    if isinstance(rounded, bool | np.bool_):
        if not rounded:
            return tables
        decimals = None
    else:
        decimals = check_integer(rounded, "rounded", 0)
    all_are_counts = all(table.counts for table in tables)

    def widen(table: NamedTable) -> NamedTable:
        cells = table.low
        if table.high is not cells or not (cells >= 0).all() or np.isinf(cells).any():
            return table  # `align` names a bad cell
        step = count_step(table, all_are_counts)
        if step > 1:
            warnings.warn(str(RoundedCounts(table.name, step)), stacklevel=5)
            steps = np.full(cells.shape, float(step))
        elif decimals is None or table.counts:
            steps = _apparent_steps(cells)
        else:
            steps = np.full(cells.shape, 10.0**-decimals)
        low, high = widened(cells, steps)
        return replace(table, low=low, high=high)

    return list(map(widen, tables))

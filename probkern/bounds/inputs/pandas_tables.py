"""A table with labels: a pandas crosstab or series, or a frame with one row for each cell."""

import math
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from ..._run.checks import is_missing, listing
from ...columns.totals import may_name_total
from ...columns.values import named_columns
from .named_table import Blank, NamedTable, check_size, number_labels
from .rounding import last_digit
from .totals import Body, Listing, Policy, percentages_within, without_totals
from .units import unit_named

if TYPE_CHECKING:
    import pandas as pd

Keys = list[tuple[Hashable, ...]]  # the labels along one side of a frame, a tuple for each place


@dataclass(frozen=True)
class Declared:
    """What the caller has said about the tables."""

    counts: bool = False
    rounded: bool = False
    states: Mapping[Hashable, Sequence[Hashable]] = field(default_factory=dict)
    only_margins: bool = False  # the cells are the ends of intervals, or the labels are any words


def is_pandas(table: object) -> TypeGuard["pd.DataFrame | pd.Series"]:
    return hasattr(table, "axes") and hasattr(table, "to_numpy")


def axis_names(table: "pd.DataFrame | pd.Series") -> tuple[Hashable, ...]:
    return tuple(name for axis in table.axes for name in axis.names)


def long_form(table: object, over: tuple, name: str) -> tuple[Keys, Iterable] | None:
    """The states and numbers of a frame with one row for each cell; None for any other table.

    A frame that only resembles one is refused, as its rows would otherwise be taken for states.
    """
    if not hasattr(table, "columns"):
        return None
    if is_pandas(table):
        has_row_numbers = table.index.names == [None] and table.index.dtype.kind in "iu"
        if not has_row_numbers or table.columns.nlevels > 1 or not table.columns.is_unique:
            return None
    columns = named_columns(table)
    if columns is None or not any(isinstance(column, str) for column in columns):
        return None
    others = [column for column in columns if column not in over]
    if all(variable in columns for variable in over):
        if len(others) != 1:
            raise ValueError(
                f"The {name} has its variables as columns, so it needs just one more, with each "
                f"cell's count or share; it has {listing(columns)}. To count rows of data, use "
                "Marginals.from_data."
            )
        keys = zip(*(columns[variable].to_list() for variable in over), strict=True)
        return list(keys), columns[others[0]].to_list()
    if len(columns) > len(over):
        holds_states = any(isinstance(v, str) and v in columns for v in over[:-1])
        if holds_states or _lists_cells(columns, len(over)):
            raise ValueError(
                f"The {name} has the columns {listing(columns)}, and some seem to hold states, not "
                f"numbers. Give it the columns {listing(over)} and one of counts, or move its "
                "states into the index with set_index. If it is a grid as it stands, name its axes "
                "with rename_axis."
            )
    return None


def _lists_cells(columns: dict, n_variables: int) -> bool:
    """Whether the first columns of a frame look like the states of one cell after another."""
    states = [column.to_list() for column in list(columns.values())[:n_variables]]
    sizes = [len(set(column)) for column in states]
    n_rows = len(states[0])
    if len(set(zip(*states, strict=True))) < n_rows or max(sizes) == n_rows:
        return False
    return math.prod(sizes) == n_rows or unit_named(list(columns)[-1]) is not None


def sides_of(table: "pd.DataFrame | pd.Series") -> list[Keys]:
    return [axis.tolist() if axis.nlevels > 1 else list(zip(axis.tolist())) for axis in table.axes]


def read_labelled(
    over: tuple, sides: list[Keys], cells: np.ndarray, name: str, declared: Declared
) -> NamedTable:
    """A table from the labels of its rows, and of its columns if it has any."""
    if cells.ndim == 2 and _has_named_margins(sides, cells):
        sides, cells = [side[:-1] for side in sides], cells[:-1, :-1]
    labels, codes = [], []
    for axis, side in enumerate(sides):
        places = np.indices(cells.shape)[axis].ravel()
        for level in _levels(side):
            distinct, level_codes = number_labels(level)
            labels.append(distinct)
            codes.append(level_codes[places])
    check_size(list(map(len, labels)), name)
    values = cells.ravel()
    # `align` names a bad cell, once it is known not to be in a total.
    usable = np.where(np.isfinite(values) & (values >= 0), values, 0)
    per_row = cells.size // len(cells)
    table = Listing(
        name,
        over,
        labels,
        codes,
        values=np.where(usable == values, usable, np.nan).astype(float),
        step=last_digit(usable),
        place_of=lambda entry: f"row {entry // per_row}",
    )
    policy = Policy(
        is_published=False,
        is_rounded=declared.rounded,
        kept=[set(declared.states.get(variable, ())) for variable in over],
        keep_argument="states",
        only_margins=declared.only_margins,
    )
    # pandas keeps counts as integers, so only floats can be percentages.
    may_be_percent = cells.dtype.kind == "f" and not declared.only_margins
    if may_be_percent and not declared.counts:
        _refuse_percentages(table, None)
    body = without_totals(table, policy)
    if may_be_percent and not declared.counts:
        _refuse_percentages(table, body)
    elif may_be_percent and table.step < 1 and percentages_within(table, body):
        warnings.warn(
            f"The {name} looks like shares of each row or column, but was taken as counts: as if "
            "all groups were equally large.",
            stacklevel=2,
        )
    for note in body.notes:
        warnings.warn(str(note), stacklevel=2)
    cells = body.cells(values)
    return NamedTable(
        tuple(over[axis] for axis in body.axes),
        body.labels,
        low=cells,
        high=cells,
        name=name,
        counts=bool((cells == np.round(cells)).all() and cells.sum() > 1),
        totals_are_off=body.totals_are_off,
    )


def _levels(side: Keys) -> list[list[Hashable]]:
    """Each level's labels, with None for a missing one, and a blank for the "" in ("All", "")."""
    first, *later = (
        [None if is_missing(label) else label for label in level]
        for level in zip(*side, strict=True)
    )
    for level in later:
        for place, label in enumerate(level):
            if label == "" and may_name_total(first[place]):
                level[place] = Blank.STATE
    return [first, *later]


def _has_named_margins(sides: list[Keys], cells: np.ndarray) -> bool:
    """`margins_name` can be anything, but it ends both sides, and both add up."""
    last_row, last_column = (side[-1][0] for side in sides)
    if not isinstance(last_row, str) or last_row != last_column or min(cells.shape) < 3:
        return False
    if may_name_total(last_row):
        return False
    step = last_digit(cells)
    return all(
        np.allclose(side[:-1].sum(axis=0), side[-1], rtol=1e-6, atol=(len(side) - 1) * step / 2)
        for side in (cells, cells.T)
    )


def _refuse_percentages(table: Listing, body: Body | None) -> None:
    found = percentages_within(table, body)
    if found is not None:
        variable, whole = found
        raise ValueError(
            f"The {table.name} sums to {whole:g} across {variable!r}, within each group. Such "
            "percentages do not say how large the groups are: give counts, or shares of the whole. "
            "If these are counts, give them as integers."
        )

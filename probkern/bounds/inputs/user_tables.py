"""One table as a user gives it: an array, a pair of arrays, or a pandas crosstab."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from ..._run.checks import is_missing, listing
from ..sources import Source
from ..tables import Bounds
from .rounding import last_is_sum, may_be_total

if TYPE_CHECKING:
    import pandas as pd

MAX_TABLE_CELLS = 20_000_000


class AxesError(ValueError):
    """A table has the wrong number of axes."""


@dataclass(frozen=True)
class NamedTable:
    """Cells with named axes. `labels` has each axis's states, or is None for a bare array."""

    over: tuple[Hashable, ...]
    labels: tuple[tuple[Hashable, ...], ...] | None
    low: np.ndarray
    high: np.ndarray
    name: str
    counts: bool = False
    source: Source | None = None


def as_scope(key: Any) -> tuple:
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


def gather(
    keys: Sequence[tuple], values: np.ndarray, name: str
) -> tuple[tuple[tuple[Hashable, ...], ...], np.ndarray]:
    """An array from one value for each tuple of states. Cells that are not listed are 0."""
    labels = tuple(tuple(dict.fromkeys(axis)) for axis in zip(*keys, strict=True))
    shape = tuple(map(len, labels))
    check_size(shape, name)
    codes = [{label: s for s, label in enumerate(axis)} for axis in labels]
    cells = np.zeros(shape, values.dtype)
    cells[tuple([code[key[i]] for key in keys] for i, code in enumerate(codes))] = values
    return labels, cells


def read_tables(tables: Any, *, counts: bool = False) -> list[NamedTable]:
    """From a dict, a list of (variables, table) pairs, or a list of crosstabs."""
    if hasattr(tables, "shape") or not isinstance(tables, Iterable) or hasattr(tables, "edges"):
        raise TypeError(
            "tables must be a dict such as {('a', 'y'): table}, or a list of crosstabs; got a "
            f"{type(tables).__name__}. For a networkx graph, use Marginals.from_graph."
        )
    found = []
    for item in tables.items() if isinstance(tables, Mapping) else tables:
        if isinstance(item, NamedTable):
            found.append(item)
        elif isinstance(item, tuple | list) and len(item) == 2 and not isinstance(item, Bounds):
            key, table = item
            found.append(read_named_table(as_scope(key), table, counts=counts))
        else:
            found.append(read_named_table(None, item, counts=counts))
    return found


def _refuse_percentages(table: NamedTable) -> None:
    """Whole percentages of each row or column would pass for counts. pandas keeps counts as integers."""
    cells = table.low
    if table.counts and table.labels is not None and cells.dtype.kind == "f":
        for axis, variable in enumerate(table.over):
            sums = cells.sum(axis)[cells.any(axis)]
            if sums.size > 1 and (abs(sums - 100) <= min(cells.shape[axis] / 2, 10)).all():
                raise ValueError(
                    f"The {table.name} sums to 100 across {variable!r}, within each group. Such percentages "
                    "do not say how large the groups are: give counts, or shares of the whole. If these are "
                    "counts, give them as integers."
                )


def read_named_table(over: tuple | None, table: Any, *, counts: bool = False) -> NamedTable:
    """`counts` says that the user has called these counts."""
    if not isinstance(table, Bounds):
        found = _read_cells(over, table)
        if not counts:
            _refuse_percentages(found)
        return found
    low, high = _read_cells(over, table.low), _read_cells(over, table.high)
    if (low.low.shape, low.labels) != (high.low.shape, high.labels):
        raise ValueError(
            f"The low and high cells of {low.name} must have the same states, but they have "
            f"shapes {low.low.shape} and {high.low.shape}, or different labels."
        )
    return replace(low, high=high.low.copy(), counts=False)


def is_pandas(table: object) -> TypeGuard["pd.DataFrame | pd.Series"]:
    return hasattr(table, "axes") and hasattr(table, "to_numpy")


def _read_cells(over: tuple | None, table: Any) -> NamedTable:
    names = tuple(name for axis in table.axes for name in axis.names) if is_pandas(table) else None
    if over is None:
        if names is None or None in names:
            raise ValueError("A table with unnamed axes needs its variables: {('a', 'y'): table}.")
        over = names
    name = table_name(over)
    check_size(getattr(table, "shape", ()), name)
    try:
        cells = np.array(table.toarray() if hasattr(table, "toarray") else table)
        cells = cells if cells.dtype.kind in "iuf" else np.array(cells.tolist(), float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The {name} is not an array of numbers: {error}") from error
    if (cells.ndim if names is None else len(names)) != len(over) or not cells.size:
        raise AxesError(
            f"The {name} needs {len(over)} axes, one for each variable and none of them empty, "
            f"but has shape {cells.shape}."
        )
    if names is None:
        return NamedTable(over, None, cells, cells, name)

    if set(names) == set(over):
        over = names
    elif any(axis != wanted and axis in over for axis, wanted in zip(names, over, strict=True)):
        raise ValueError(f"The {name} has axes named {listing(names)}, which do not match it.")
    axes = [[key if axis.nlevels > 1 else (key,) for key in axis.tolist()] for axis in table.axes]
    axes = [[tuple(None if is_missing(s) else s for s in key) for key in axis] for axis in axes]
    if cells.ndim == 2:
        axes, cells = _without_margins(axes, cells, name)
    keys = axes[0] if len(axes) == 1 else [row + column for row in axes[0] for column in axes[1]]
    if len(set(keys)) < len(keys):
        raise ValueError(f"The {name} lists a state twice.")
    labels, cells = gather(keys, cells.ravel(), name)
    if len(axes) == 1:  # a series has its totals on each level
        levels, cells = _without_margins([[(s,) for s in axis] for axis in labels], cells, name)
        labels = tuple(tuple(s for (s,) in level) for level in levels)
    whole = bool((cells == np.round(cells)).all() and cells.sum() > 1)
    return NamedTable(over, labels, cells, cells, name, counts=whole)


def _without_margins(
    axes: list[list], cells: np.ndarray, name: str
) -> tuple[list[list], np.ndarray]:
    """Drop each axis's last entry if it is a total, such as `margins=True` adds."""
    last = [axis[-1][0] for axis in axes]
    # `margins_name` can be anything, but then ends both axes of a frame.
    custom = (
        cells.ndim == 2 and min(cells.shape) > 2 and isinstance(last[0], str) and last[0] == last[1]
    )
    custom = custom and last_is_sum(cells, 0) and last_is_sum(cells, 1)
    for axis, label in enumerate(last):
        stated = str(label).lower() in ("total", "grand total")
        plain = custom or stated or label == "All"
        doubtful = not plain and may_be_total(label) and cells.shape[axis] > 2
        if (plain or doubtful) and last_is_sum(cells, axis):
            if doubtful:
                warnings.warn(
                    f"In {name}, {label!r} sums the other cells and was dropped as a total. "
                    "If it is a state, rename it.",
                    stacklevel=2,
                )
            axes = [keys[:-1] if i == axis else keys for i, keys in enumerate(axes)]
            cells = np.delete(cells, -1, axis)
        elif stated:
            raise ValueError(
                f"In {name}, {label!r} does not sum the other cells. Correct or drop it."
            )
    return axes, cells

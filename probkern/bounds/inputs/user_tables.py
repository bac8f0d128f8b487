"""Tables as a user gives them: arrays, pairs of arrays, or frames."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from ..._run.checks import listing
from ..tables import Bounds
from .named_table import NamedTable, as_scope, check_size, table_name
from .pandas_tables import Declared, axis_names, is_pandas, long_form, read_labelled, sides_of

_FOR_FILES = "For tables in files, use read_marginals."


class AxesError(ValueError):
    """A table has the wrong number of axes."""


def read_tables(tables: object, declared: Declared) -> list[NamedTable]:
    """From a dict, a list of (variables, table) pairs, or a list of crosstabs."""
    if isinstance(tables, str | os.PathLike):
        raise TypeError(f"tables must be a dict or a list, not a path. {_FOR_FILES}")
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
            found.append(read_named_table(as_scope(key), table, declared))
        else:
            found.append(read_named_table(None, item, declared))
    return found


def read_named_table(over: tuple | None, table: object, declared: Declared) -> NamedTable:
    """One table. Without `over`, its axes must name their variables."""
    if not isinstance(table, Bounds):
        return _read_exact(over, table, declared)
    low, high = (_read_exact(over, end, replace(declared, only_margins=True)) for end in table)
    if (low.over, low.low.shape, low.labels) != (high.over, high.low.shape, high.labels):
        raise ValueError(
            f"The low and high cells of {low.name} must have the same states, but they have "
            f"shapes {low.low.shape} and {high.low.shape}, or different labels."
        )
    return replace(low, high=high.low.copy(), counts=False)


def _read_exact(over: tuple | None, table: object, declared: Declared) -> NamedTable:
    if isinstance(table, str | os.PathLike):
        raise ValueError(f"The table {table!r} is not an array of numbers. {_FOR_FILES}")
    if is_pandas(table) and table.ndim == 2 and table.shape[1] == 1:
        is_column_of_numbers = table.columns.names == [None] and table.index.names != [None]
        if is_column_of_numbers and (over is None or len(over) == table.index.nlevels):
            table = table.iloc[:, 0]
    if over is None:
        if not is_pandas(table) or None in axis_names(table):
            raise ValueError("A table with unnamed axes needs its variables: {('a', 'y'): table}.")
        over = axis_names(table)
    name = table_name(over)
    check_size(getattr(table, "shape", ()), name)
    listed = long_form(table, over, name)
    if listed is not None:
        keys, numbers = listed
        return read_labelled(over, [keys], _numbers(numbers, name, over), name, declared)
    cells = _numbers(table, name, over)
    if (len(axis_names(table)) if is_pandas(table) else cells.ndim) != len(over):
        raise _axes_error(name, over, cells)
    if not is_pandas(table):
        return NamedTable(over, None, cells, cells, name)

    names = axis_names(table)
    if set(names) == set(over):
        over = names
    elif any(axis != wanted and axis in over for axis, wanted in zip(names, over, strict=True)):
        raise ValueError(f"The {name} has axes named {listing(names)}, which do not match it.")
    is_column = names == (None,) and table.name == over[0] and table.index.dtype.kind in "iu"
    if is_column and cells.dtype.kind in "iu" and cells.size > 4 * (np.unique(cells).size + 1):
        raise ValueError(
            f"The {name} seems to be a column of data, not its counts. Give its value_counts(), or "
            "use Marginals.from_data. If these are counts, name the index with rename_axis."
        )
    return read_labelled(over, sides_of(table), cells, name, declared)


def _numbers(table: object, name: str, over: tuple) -> np.ndarray:
    if np.ma.is_masked(table):
        raise ValueError(f"The {name} has masked cells. Fill them, or give their limits as Bounds.")
    if isinstance(table, Mapping):
        raise ValueError(f"The {name} is not an array of numbers. Give a dict as a pandas Series.")
    try:
        cells = np.array(sparse.coo_array(table).toarray() if sparse.issparse(table) else table)
        if cells.dtype.kind not in "iuf":
            cells = np.array(cells.tolist(), float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The {name} is not an array of numbers: {error}") from error
    if not cells.size:
        raise _axes_error(name, over, cells)
    return cells


def _axes_error(name: str, over: tuple, cells: np.ndarray) -> AxesError:
    return AxesError(
        f"The {name} needs {len(over)} axes, one for each variable and none of them empty, "
        f"but has shape {cells.shape}."
    )

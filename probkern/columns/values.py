"""The columns of any kind of frame, and the distinct values of each."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence, Set, Sized
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from .._run.checks import is_missing


def _is_column(value: object) -> bool:
    """A dict would give its keys, and a set would give its values in no order."""
    return isinstance(value, Sized) and not isinstance(value, str | bytes | Mapping | Set)


def named_columns(rows: Any) -> dict[Hashable, Any] | None:
    """The columns of a frame, a dict of columns or a list of dicts; None for anything else."""
    if isinstance(rows, Mapping):
        are_lists = all(_is_column(column) for column in rows.values())
        if not are_lists or len({len(column) for column in rows.values()}) != 1:
            raise ValueError(
                "A dict of rows needs a list of one length for each variable. "
                "For a single row, pass a list that holds its dict."
            )
        return dict(rows)
    if isinstance(rows, Sequence) and rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        return {name: rows[name] for name in rows.dtype.names}
    if hasattr(rows, "to_struct_array") and not hasattr(rows, "to_batches"):  # Arrow's record batch
        return dict(zip(rows.schema.names, rows.columns, strict=True))
    try:
        frame = nw.from_native(rows, pass_through=True)
    except DuplicateError:
        ((twice, _),) = Counter(rows.columns).most_common(1)
        raise ValueError(f"There are several columns called {twice!r}.") from None
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"A {type(rows).__name__} holds no rows yet: collect or compute it first.")
    if isinstance(frame, nw.DataFrame):
        return {name: frame.get_column(name) for name in frame.columns}
    return None


def factorise(column: Any, name: Hashable) -> tuple[list, np.ndarray]:
    """The distinct values of a column, and each row's index into them: −1 where it is missing."""
    if hasattr(column, "to_pylist"):  # Arrow's own scalars hide that they are null
        column = column.to_pylist()
    if isinstance(column, nw.Series):
        numeric = column.dtype.is_numeric() and not column.null_count()
        column = column.to_numpy() if numeric else column.to_list()
    if isinstance(column, np.ndarray) and column.dtype.kind in "biufU":
        distinct, codes = np.unique(column, return_inverse=True)
        values = distinct.tolist()
    else:
        index: dict[Any, int] = {}
        try:
            codes = np.array([index.setdefault(value, len(index)) for value in column], np.int64)
        except TypeError as error:
            raise ValueError(
                f"Column {name!r} must hold one state in each row ({error}). "
                "For sets of states, use bounds()."
            ) from error
        values = [value.item() if isinstance(value, np.generic) else value for value in index]
    present = np.array([not is_missing(value) for value in values], bool)
    renumbered = np.where(present, np.cumsum(present) - 1, -1)
    return [v for v, keep in zip(values, present, strict=True) if keep], renumbered[codes]


def spell(value: object) -> str:
    """A value as text, so that 1, 1.0 and "1" are one."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)

"""Rows of observations, from arrays, frames or dicts, as columns of state numbers."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence, Sized
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from .._run.checks import is_missing, listing
from .domain import Domain


def named_columns(rows: Any) -> dict[Hashable, Any] | None:
    """The columns of a frame, a dict of columns or a list of dicts; None for anything else."""
    if isinstance(rows, Mapping):
        lengths = {
            len(c) if isinstance(c, Sized) and not isinstance(c, str) else -1 for c in rows.values()
        }
        if len(lengths) != 1 or -1 in lengths:
            raise ValueError("A dict of rows needs a list of one length for each variable.")
        return dict(rows)
    if isinstance(rows, Sequence) and rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}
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


def coded(values: list, codes: np.ndarray, domain: Domain, v: int) -> np.ndarray:
    """Turn the result of `factorise` into the state numbers of variable v."""
    known = set(domain.states[v])
    states = [
        domain.code(v, value, "" if value in known else f" in row {(codes == i).argmax()}")
        for i, value in enumerate(values)
    ]
    return np.array([*states, -1])[codes]


def encode_rows(
    rows: Any, columns: Sequence[Hashable] | None, domain: Domain, target: int
) -> tuple[list[int], np.ndarray]:
    """The variables of the columns, and a matrix of their states with −1 for a missing one."""
    everything = [name for v, name in enumerate(domain.names) if v != target]
    names = everything if columns is None else list(columns)
    features = [domain.variable(name) for name in names]
    if target in features or len(set(features)) < len(features) or not features:
        raise ValueError(
            f"columns must name variables other than the target, once each; got {listing(names)}."
        )
    found = named_columns(rows)
    if found is None:
        matrix = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
        if matrix.size and (matrix.ndim != 2 or matrix.shape[1] != len(names)):
            raise ValueError(
                f"rows must have shape (n, {len(names)}), with columns {listing(names)}; got shape "
                f"{matrix.shape}. Name other columns with columns=."
            )
        if matrix.size and _holds_codes(matrix, domain, features):
            return features, np.ascontiguousarray(matrix, np.int64)
        found = dict(zip(names, matrix.reshape(-1, len(names)).T, strict=True))
    if absent := [name for name in names if name not in found]:
        raise ValueError(
            f"rows has no column for {listing(absent)}; it has {listing(found)}. "
            "To leave variables out, name the others with columns=."
        )
    if not len(found[names[0]]):
        raise ValueError("There are no rows to bound.")
    codes = np.empty((len(found[names[0]]), len(names)), np.int64)
    for i, (name, v) in enumerate(zip(names, features, strict=True)):
        codes[:, i] = coded(*factorise(found[name], name), domain, v)
    return features, codes


def _holds_codes(matrix: np.ndarray, domain: Domain, features: list[int]) -> bool:
    """Whether the states are 0, 1, … and the matrix has nothing else, so that it serves as it is."""
    sizes = [domain.sizes[v] for v in features]
    return bool(
        matrix.dtype.kind in "iu"
        and all(domain.states[v] == tuple(range(domain.sizes[v])) for v in features)
        # Seen as unsigned, a negative number is large, so one pass checks both ends.
        and (matrix.astype(np.int64, copy=False).view(np.uint64).max(axis=0) < sizes).all()
    )

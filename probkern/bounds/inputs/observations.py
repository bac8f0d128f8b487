"""Rows of observations, from arrays, frames or dicts, as columns of state numbers."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..._run.checks import listing
from ..._run.types import TableLike
from ...columns.values import factorise, named_columns
from ..domain import Domain


def coded(values: list, codes: np.ndarray, domain: Domain, v: int) -> np.ndarray:
    """Turn the result of `factorise` into the state numbers of variable v."""
    known = set(domain.states[v])
    states = [
        domain.code(v, value, "" if value in known else f" in row {(codes == i).argmax()}")
        for i, value in enumerate(values)
    ]
    return np.array([*states, -1])[codes]


def as_matrix(rows: TableLike) -> np.ndarray:
    """Rows without names, as a plain array. A masked value is a missing one."""
    if isinstance(rows, np.ma.MaskedArray):
        return np.array(rows.tolist(), dtype=object)
    return np.asarray(rows) if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)


def encode_rows(
    rows: TableLike, columns: Sequence[Hashable] | None, domain: Domain, target: int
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
    if isinstance(rows, list) and rows and set(names) <= set(getattr(rows[0], "_fields", ())):
        found = {name: [getattr(row, str(name)) for row in rows] for name in names}  # named tuples
    if found is None:
        if isinstance(columns, set | frozenset) and len(columns) > 1:
            raise ValueError("`columns` is a set, which has no order. For an array, give a list.")
        matrix = as_matrix(rows)
        if matrix.size and (matrix.ndim != 2 or matrix.shape[1] != len(names)):
            raise ValueError(
                f"rows must have shape (n, {len(names)}), with columns {listing(names)}; got shape "
                f"{matrix.shape}. Name other columns with `columns`."
            )
        if matrix.size and _holds_codes(matrix, domain, features):
            return features, np.ascontiguousarray(matrix, np.int64)
        found = dict(zip(names, matrix.reshape(-1, len(names)).T, strict=True))
    if absent := [name for name in names if name not in found]:
        raise ValueError(
            f"rows has no column for {listing(absent)}; it has {listing(found)}. "
            "To leave variables out, name the others with `columns`."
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

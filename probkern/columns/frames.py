"""Users' rows, from arrays, frames or dicts, as columns of cells."""

import datetime
from collections.abc import Hashable, Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from .._run.checks import listing
from .._run.types import TableLike
from .cells import Cells, Rows
from .values import factorise, named_columns, spell

MAX_COLUMNS = 2_000

Frame = dict[Hashable, Cells]


def n_rows(frame: Frame) -> int:
    return len(next(iter(frame.values())).data)


def take(frame: Frame, rows: Rows) -> Frame:
    return {name: cells.take(rows) for name, cells in frame.items()}


def _finite(numbers: np.ndarray, name: Hashable) -> Cells:
    if np.isinf(numbers).any():
        raise ValueError(f"Column {name!r} contains infinity at row {np.isinf(numbers).argmax()}.")
    return Cells(numbers)


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _as_floats(series: nw.Series) -> np.ndarray:
    if series.dtype not in (nw.Int64, nw.UInt64):
        return series.cast(nw.Float64).to_numpy()
    # Arrow refuses to round a large integer to a float, so numpy does it.
    return np.where(series.is_null().to_numpy(), np.nan, series.fill_null(0).to_numpy())


def read_cells(column: object, name: Hashable) -> Cells:
    """The values of a list, an array or a series, with text still as it was written."""
    if isinstance(column, Cells):
        return column
    column = nw.from_native(column, series_only=True, pass_through=True)
    is_categorical = isinstance(column, nw.Series) and column.dtype in (nw.Categorical, nw.Enum)
    if isinstance(column, nw.Series) and column.dtype.is_numeric():
        column = _as_floats(column)
    if isinstance(column, np.ma.MaskedArray):
        column = column.tolist()
    if isinstance(column, np.ndarray):
        if column.dtype.kind in "iuf":
            return _finite(column.astype(float, copy=False), name)
        if column.dtype.kind == "c":
            raise ValueError(f"Complex data not supported, in column {name!r}.")
        if column.dtype.kind in "Mm":
            column = np.where(np.isnat(column), "", column.astype("M8[s]").astype(str))
    try:
        values, codes = factorise(column, name)
    except ValueError:
        raise TypeError(
            f"Column {name!r} holds a list or the like. Each argument must be a string or a number."
        ) from None
    if not is_categorical and all(map(_is_number, values)):
        return _finite(np.array([*values, np.nan], float)[codes], name)
    texts = [v.isoformat() if isinstance(v, datetime.date) else spell(v) for v in values]
    cells = text_cells(texts, codes)
    # The user has said what the categories are, so AA and Aa stay two.
    return replace(cells, stays_text=True, spelling=None) if is_categorical else cells


def text_cells(texts: list[str], codes: np.ndarray) -> Cells:
    """Cells from what `factorise` gave. Blank text is missing, and texts that are equal are one."""
    index: dict[str, int] = {}
    places = [index.setdefault(text, len(index)) if text.strip() else -1 for text in texts]
    return Cells(np.array([*places, -1], np.int32)[codes], list(index))


def raw_columns(X: TableLike, what: str) -> tuple[dict[Hashable, object], bool]:
    """The columns as they were given, and whether they have names."""
    if sparse.issparse(X):
        raise TypeError(f"{what} is a sparse matrix, but dense data is required: use toarray().")
    if isinstance(X, dict) and X and all(isinstance(cells, Cells) for cells in X.values()):
        return dict(X), True
    if (columns := named_columns(X)) is not None:
        return columns, True
    if hasattr(X, "header_line"):
        raise TypeError(f"{what} is a Sheet: pass the columns that its to_dict() gives.")
    if isinstance(X, np.ma.MaskedArray):
        matrix: np.ndarray = X
    else:
        matrix = np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object)
    if matrix.ndim == 1 and any(isinstance(value, str) for value in matrix):
        raise ValueError(
            f"{what} must be a table, but is a list or a column. "
            'To pass one column, give it a name: {"text": texts}.'
        )
    if matrix.ndim != 2:
        raise ValueError(
            f"{what} must be a frame or have shape (rows, columns), got shape {matrix.shape}. "
            "Reshape your data: reshape(-1, 1) gives one column and reshape(1, -1) one row."
        )
    if not matrix.shape[1]:
        raise ValueError(
            f"{what} has 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required."
        )
    return dict(enumerate(matrix.T)), False


def all_columns(X: TableLike, what: str) -> tuple[dict[Hashable, object], bool]:
    """Those of `raw_columns`, unless they are too many."""
    columns, named = raw_columns(X, what)
    if not 0 < len(columns) <= MAX_COLUMNS:
        raise ValueError(
            f"{what} has {len(columns):,} columns. The limits are 1 and {MAX_COLUMNS:,}."
        )
    return columns, named


def read_frame(X: TableLike, what: str) -> tuple[Frame, bool]:
    """All columns of X, and whether they have names."""
    columns, named = all_columns(X, what)
    return {name: read_cells(column, name) for name, column in columns.items()}, named


def columns_like(
    X: TableLike,
    what: str,
    names: Sequence[Hashable],
    by_name: bool,
    needed: Sequence[Hashable],
    reader: str,
) -> dict[Hashable, object]:
    """The needed columns of new rows: by name if both sides have names, and otherwise by place."""
    columns, named = raw_columns(X, what)
    if not (named and by_name):
        if len(columns) != len(names):
            raise ValueError(
                f"{what} has {len(columns)} features, but {reader} is expecting {len(names)} "
                "features as input."
            )
        columns = dict(zip(names, columns.values(), strict=True))
    if absent := [name for name in needed if name not in columns]:
        raise ValueError(f"{what} has no column {listing(absent)}. It has {listing(columns, 30)}.")
    return {name: columns[name] for name in needed}


def read_like(
    X: TableLike,
    what: str,
    names: Sequence[Hashable],
    by_name: bool,
    needed: Sequence[Hashable],
) -> Frame:
    """The cells of `columns_like`, for a labeller."""
    columns = columns_like(X, what, names, by_name, needed, "Labeller")
    return {name: read_cells(column, name) for name, column in columns.items()}

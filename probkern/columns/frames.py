"""Users' rows and labels, from arrays, frames or dicts, as plain columns."""

import datetime
from collections.abc import Hashable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from .._run.checks import is_missing, listing
from .values import factorise, named_columns

MAX_COLUMNS = 2_000
MAX_CLASSES = 200


class Cells(NamedTuple):
    """One column. If `texts` is None, `data` holds numbers and NaN; otherwise indices and −1."""

    data: np.ndarray
    texts: list[str] | None = None

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.data) if self.texts is None else self.data >= 0

    def take(self, rows: Any) -> "Cells":
        return Cells(self.data[rows], self.texts)

    def as_text(self) -> "Cells":
        if self.texts is not None:
            return self
        values, codes = factorise(self.data, "")
        return Cells(codes, [spell(value) for value in values])

    def as_numbers(self, name: Hashable) -> "Cells":
        if self.texts is None:
            return self
        numbers = np.full(len(self.texts) + 1, np.nan)
        for code in np.unique(self.data[self.present]):
            try:
                numbers[code] = float(self.texts[code])
            except ValueError:
                raise ValueError(
                    f"Column {name!r} holds {self.texts[code]!r} at row "
                    f"{(self.data == code).argmax()}, but it held numbers when the model was fitted."
                ) from None
        return _finite(numbers[self.data], name)


Frame = dict[Hashable, Cells]


def spell(value: Any) -> str:
    """A category as text, so that 1, 1.0 and "1" are one."""
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else value)


def n_rows(frame: Frame) -> int:
    return len(next(iter(frame.values())).data)


def take(frame: Frame, rows: Any) -> Frame:
    return {name: cells.take(rows) for name, cells in frame.items()}


def joined(parts: Sequence[Cells]) -> Cells:
    """One column from its parts. It is text if any part has text."""
    if not any(part.texts for part in parts):
        return Cells(np.concatenate([part.as_numbers("").data for part in parts]))
    index: dict[str, int] = {}
    codes = []
    for part in map(Cells.as_text, parts):
        renumbered = [index.setdefault(text, len(index)) for text in part.texts or ()]
        codes.append(np.array([*renumbered, -1])[part.data])
    return Cells(np.concatenate(codes), list(index))


def _finite(numbers: np.ndarray, name: Hashable) -> Cells:
    if np.isinf(numbers).any():
        raise ValueError(f"Column {name!r} contains infinity at row {np.isinf(numbers).argmax()}.")
    return Cells(numbers)


def _read_column(column: Any, name: Hashable) -> Cells:
    if isinstance(column, Cells):
        return column
    named_states = isinstance(column, nw.Series) and column.dtype in (nw.Categorical, nw.Enum)
    if isinstance(column, nw.Series) and column.dtype.is_numeric():
        column = column.cast(nw.Float64).to_numpy()
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        return _finite(column.astype(float, copy=False), name)
    if isinstance(column, np.ndarray) and column.dtype.kind in "Mm":
        column = np.where(np.isnat(column), "", column.astype("M8[s]").astype(str))
    if isinstance(column, np.ndarray) and column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, in column {name!r}.")
    try:
        values, codes = factorise(column, name)
    except ValueError:
        raise TypeError(
            f"Column {name!r} holds a list or the like. Each argument must be a string or a number."
        ) from None
    if not named_states and all(
        isinstance(v, Real | Decimal) and type(v) is not bool for v in values
    ):
        return _finite(np.array([*values, np.nan], float)[codes], name)
    texts = [v.isoformat() if isinstance(v, datetime.date) else spell(v) for v in values]
    blank = np.array([*(not text.strip() for text in texts), True])
    return Cells(np.where(blank[codes], -1, codes).astype(np.int32), texts)


def raw_columns(X: Any, what: str) -> tuple[dict[Hashable, Any], bool]:
    """The columns as they were given, and whether they have names."""
    if sparse.issparse(X):
        raise TypeError(f"{what} is a sparse matrix, but dense data is required: use toarray().")
    if isinstance(X, dict) and X and all(isinstance(cells, Cells) for cells in X.values()):
        return X, True
    if (columns := named_columns(X)) is not None:
        return columns, True
    if hasattr(X, "header_line"):
        raise TypeError(f"{what} is a Sheet: pass the columns that its to_dict() gives.")
    matrix = np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object)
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


def read_frame(X: Any, what: str) -> tuple[Frame, bool]:
    """All columns of X, and whether they have names."""
    columns, named = raw_columns(X, what)
    if not 0 < len(columns) <= MAX_COLUMNS:
        raise ValueError(
            f"{what} has {len(columns):,} columns. The limits are 1 and {MAX_COLUMNS:,}."
        )
    return {name: _read_column(column, name) for name, column in columns.items()}, named


def read_like(
    X: Any, what: str, names: Sequence[Hashable], by_name: bool, needed: Sequence
) -> Frame:
    """The needed columns of new rows: by name if both sides have names, and otherwise by place."""
    columns, named = raw_columns(X, what)
    if not (named and by_name):
        if len(columns) != len(names):
            raise ValueError(
                f"{what} has {len(columns)} features, but Labeller is expecting {len(names)} "
                "features as input."
            )
        columns = dict(zip(names, columns.values(), strict=True))
    if absent := [name for name in needed if name not in columns]:
        raise ValueError(f"{what} has no column {listing(absent)}. It has {listing(columns, 30)}.")
    return {name: _read_column(columns[name], name) for name in needed}


def have_labels(y: np.ndarray) -> np.ndarray:
    """Which rows have a label. None, NaN and the empty string are none."""
    return np.array([not is_missing(label) and label != "" for label in y.tolist()], bool)


def read_labels(y: Any, n: int, what: str) -> tuple[np.ndarray, np.ndarray]:
    """The labels that are given, and which rows have one."""
    if y is None:
        raise ValueError("Labeller requires y to be passed, but the target y is None.")
    series = nw.from_native(y, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        y = series.to_list() if series.null_count() else series.to_numpy()
    y = column_or_1d(np.array(y, dtype=object) if isinstance(y, list | tuple) else y, warn=True)
    if len(y) != n:
        raise ValueError(f"{what} has {len(y):,} labels for {n:,} rows.")
    given = have_labels(y)
    y = y[given]
    if y.dtype == object and y.size:
        text = [isinstance(label, str) for label in y]
        if any(text) != all(text):
            first, second = y[text.index(True)], y[text.index(False)]
            raise ValueError(
                f"{what} mixes text and other labels, such as {first!r} and {second!r}."
            )
        y = y if all(text) else np.array(y.tolist())
    if y.dtype.kind == "f" and (odd := y[~np.isfinite(y) | (y != np.floor(y))]).size:
        raise ValueError(f"Unknown label type: continuous. {what} must hold classes, not {odd[0]}.")
    return y, given


def find_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each label's index into them."""
    classes, codes = np.unique(y, return_inverse=True)
    if classes.size < 2:
        found = (
            f"all are of one class, {classes.tolist()[0]!r}" if classes.size else "there are none"
        )
        raise ValueError(
            f"The labelled rows must show two classes or more, but {found}. Label rows picked at "
            "random, not the top of a sorted table."
        )
    if classes.size > MAX_CLASSES:
        raise ValueError(
            f"The labels have {classes.size:,} classes, past the limit of {MAX_CLASSES}."
        )
    return classes, codes

"""Checks of arguments, with errors that name the cause and the place."""

import math
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from .arrays import as_array, has_only_numbers
from .arrays import is_missing as is_missing
from .types import Matrix


def check_number(value: object, name: str, wanted: str, holds: Callable[[float], bool]) -> float:
    """A finite number for which `holds` is true; `wanted` says so in words."""
    if isinstance(value, Real) and not isinstance(value, bool):
        too_large = isinstance(value, int) and value.bit_length() > 1023
        number = math.inf if too_large else float(value)
        if math.isfinite(number) and holds(number):
            return number
    raise ValueError(f"{name} must be {wanted}, got {value!r}.")


def check_positive(value: object, name: str) -> float:
    return check_number(value, name, "a positive, finite number", lambda v: v > 0)


def check_confidence(value: object) -> float:
    return check_number(value, "confidence", "between 0 and 1, such as 0.95", lambda v: 0 < v < 1)


def check_integer(value: object, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}.")
    return int(value)


def check_flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def check_choice(value: object, name: str, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(
            f"{name} must be {listing(choices[:-1])} or {choices[-1]!r}, got {value!r}."
        )
    return value


def name_of(function: object) -> str:
    return getattr(function, "__qualname__", None) or repr(function)


def check_output(
    result: object,
    function: object,
    shape: tuple[int, ...],
    meaning: str,
    X: np.ndarray,
    allowed: float = np.nan,
) -> np.ndarray:
    """What a user's function returned for X: numbers in the given shape, finite or `allowed`."""
    values = np.asarray(result)
    name = name_of(function)
    if isinstance(result, np.ma.MaskedArray) and np.ma.is_masked(result):
        raise ValueError(f"{name} returned masked values. Fill them.")
    if values.dtype.kind not in "biuf":
        kind = values.dtype if isinstance(result, np.ndarray) else type(result).__name__
        raise ValueError(f"{name} must return real numbers, but returned {kind}.")
    if values.shape != shape:
        raise ValueError(
            f"{name} must return shape {meaning}, here {shape}, but returned {values.shape}."
        )
    if np.isfinite(values).all():
        return values
    bad = ~np.isfinite(values) & (values != allowed)
    if bad.any():
        place = tuple(np.argwhere(bad)[0])
        row = np.array2string(X[place[0]], threshold=8, precision=4)
        value = "NaN" if np.isnan(values[place]) else values[place]
        raise ValueError(f"{name} returned {value} for the row {row}.")
    return values


def listing(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short if there are many."""
    items = list(items)
    rest = f", … ({len(items):,} in all)" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + rest


def check_finite(
    X: Matrix, name: str, *, missing: bool = False, rows: Sequence[int] | np.ndarray | None = None
) -> None:
    """Name the first infinity of a dense or sparse matrix, or NaN unless it may be `missing`.

    If X is part of a larger matrix, `rows` holds its rows' numbers there.
    """
    values = np.asarray(X.data if sparse.issparse(X) else X)
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(values.sum()) or np.isfinite(values).all():
            return
    cells = sparse.coo_array(X if sparse.issparse(X) else np.where(np.isfinite(X), 0, X))
    for at in np.flatnonzero(np.isinf(cells.data) if missing else ~np.isfinite(cells.data)):
        kind = "NaN" if np.isnan(cells.data[at]) else "infinity"
        row = cells.row[at] if rows is None else rows[cells.row[at]]
        raise ValueError(f"{name} contains {kind} at row {row}, column {cells.col[at]}.")


def check_matrix(X: Any, name: str, *, missing: bool = False) -> Matrix:
    """Finite float32 or float64 rows: a C-ordered array, or a CSR array in canonical form."""
    from sklearn.utils import check_array

    if not missing and isinstance(X, np.ma.MaskedArray) and X.ndim == 2 and np.ma.is_masked(X):
        row, column = np.argwhere(X.mask)[0]
        raise ValueError(f"{name} has a masked value at row {row}, column {column}.")
    # scikit-learn knows pandas's own types of numbers, and keeps a sparse frame sparse.
    is_pandas = hasattr(X, "iloc") and X.ndim == 2
    if not (sparse.issparse(X) or (is_pandas and has_only_numbers(X))):
        X = as_array(X, name)
    if len(X.shape) != 2:
        raise ValueError(
            f"{name} must have shape (rows, columns), got shape {X.shape}. Reshape your data: "
            "reshape(-1, 1) gives one column and reshape(1, -1) one row."
        )
    if 0 in X.shape:
        raise ValueError(f"{name} has no {'columns' if X.shape[0] else 'rows'}: shape {X.shape}.")
    laid_out = type(X) is sparse.csr_array or (type(X) is np.ndarray and X.flags.c_contiguous)
    if not (laid_out and X.dtype in (np.float64, np.float32)):  # check_array takes 0.3 ms
        options = {"order": "C", "ensure_all_finite": False, "input_name": name}
        X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], **options)
    if sparse.issparse(X) and not (laid_out and X.has_canonical_format):
        X = sparse.csr_array(X, copy=not X.has_canonical_format)
        X.sum_duplicates()
    check_finite(X, name, missing=missing)
    return X

"""Users' arrays and frames as plain numbers, without losing which values are missing."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_NUMBERS = "biufc"  # as kinds of dtype


def is_missing(value: object) -> bool:
    try:
        return value is None or value is np.ma.masked or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def as_array(values: Any, name: str, *, masked: float = np.nan) -> np.ndarray:
    """Numbers of any shape. A null, NA or NaT becomes NaN, and a masked value becomes `masked`.

    `np.asarray` would give what lies under a mask, a huge number for NaT, and some other category for
    a null in an Arrow dictionary.
    """
    if type(values) is np.ndarray and values.dtype.kind in _NUMBERS:
        return values
    if isinstance(values, list | tuple) and np.ma.MaskedArray in set(map(type, values)):
        values = np.ma.stack(values)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.where(values.mask, masked, as_array(values.filled(0), name))
    if hasattr(values, "collect") and not hasattr(values, "shape"):
        raise TypeError(f"{name} is a {type(values).__name__}: collect its rows first.")
    if hasattr(values, "columns") and not hasattr(values, "compute") and all(values.shape):
        if hasattr(values, "column_names") or not has_only_numbers(values):
            columns = [
                as_array(cells, f"{name}, column {key!r},") for key, cells in _columns(values, name)
            ]
            return np.column_stack(columns)
    elif hasattr(getattr(values, "type", None), "index_type"):  # an Arrow dictionary
        values = values.cast(values.type.value_type)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths.") from error
    if array.dtype.kind in _NUMBERS:
        return array
    if array.dtype.kind in "mM":
        return np.where(np.isnat(array), np.nan, array.astype(float))
    if array.dtype.names:
        raise TypeError(
            f"{name} has named fields. Pass a data frame, or an array of plain numbers."
        )
    try:
        return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        return _cell_by_cell(array, name)


def has_only_numbers(frame: Any) -> bool:
    """Whether the types of a pandas or polars frame are all numeric."""
    return all(
        dtype.is_numeric() if hasattr(dtype, "is_numeric") else dtype.kind in "biuf"
        for dtype in frame.dtypes
    )


def _columns(frame: Any, name: str) -> Iterable[tuple[object, ArrayLike]]:
    if hasattr(frame, "iloc"):
        return frame.items()
    if not hasattr(frame, "column_names"):
        return ((key, frame[key]) for key in frame.columns)
    if "__index_level_0__" in frame.column_names:
        raise ValueError(
            f"{name} has pandas's index as its column '__index_level_0__'. Drop that column."
        )
    return zip(frame.column_names, frame.columns, strict=True)


def _cell_by_cell(array: np.ndarray, name: str) -> np.ndarray:
    numbers = np.empty(array.shape)
    for place, cell in np.ndenumerate(array.astype(object)):
        try:
            numbers[place] = np.nan if np.ndim(cell) == 0 and is_missing(cell) else float(cell)
        except (TypeError, ValueError, OverflowError):
            if not place:
                raise TypeError(
                    f"{name} must be an array of numbers, got a {type(cell).__name__}."
                ) from None
            where = ", column ".join(map(str, place)) if len(place) <= 2 else place
            raise ValueError(
                f"{name} has {cell!r:.40} at row {where}, and could not convert it to a float."
            ) from None
    return numbers

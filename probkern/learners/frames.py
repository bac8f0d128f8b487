"""What scikit-learn's checks of X would let pass in silence, or refuse without naming the cause."""

from collections.abc import Mapping

import narwhals.stable.v2 as nw
import numpy as np

from .._run.types import MatrixLike


def gaps_as_nan(X: MatrixLike) -> MatrixLike:
    """Masked entries and missing times as NaN. They would be read as the numbers beneath them."""
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.nan, X.data) if np.ma.is_masked(X) else X.data
    types = X.dtypes if nw.dependencies.is_pandas_dataframe(X) else [getattr(X, "dtype", None)]
    if all(getattr(dtype, "kind", None) in ("m", "M") for dtype in types):
        times = np.asarray(X)
        if times.dtype.kind in "mM" and np.isnat(times).any():
            return np.where(np.isnat(times), np.nan, times.astype(float))
    return X


def refuse_unread(X: object) -> None:
    """Refuse what holds a table, but is not yet one."""
    if isinstance(X, Mapping) and not hasattr(X, "shape"):  # a sparse DOK matrix is a dict too
        raise TypeError("X must be a matrix or a data frame, got a dict. Make a frame of it.")
    if nw.dependencies.is_polars_lazyframe(X):
        raise TypeError("X must be in memory, got a LazyFrame. Call its collect().")


def unusable_column(X: object) -> str | None:
    """The first column of a frame that does not hold numbers, for a message."""
    if not nw.dependencies.is_into_dataframe(X):
        return None
    frame = nw.from_native(X, eager_only=True)
    for name, dtype in frame.schema.items():
        if not (dtype.is_numeric() or dtype == nw.Boolean):
            return f"{name!r}, of type {dtype}"
    return None


def unchecked_labels(X: object) -> np.ndarray | None:
    """A frame's column labels, where scikit-learn may not compare them with those of `fit`.

    It ignores labels that are integers, and its version 1.6 cannot read those of a recent polars.
    """
    if nw.dependencies.is_polars_dataframe(X):
        return np.array(X.columns)
    if nw.dependencies.is_pandas_dataframe(X) and X.columns.dtype.kind in "iu":
        return np.array(X.columns)
    return None


def check_order(labels: np.ndarray | None, fitted: np.ndarray | None) -> None:
    if labels is None or fitted is None or np.array_equal(labels, fitted):
        return
    if np.array_equal(np.sort(labels), np.sort(fitted)):
        place = np.argmax(labels != fitted)
        raise ValueError(
            f"The columns of X must be in the same order as in fit, but {labels[place]} stands "
            f"where {fitted[place]} did."
        )

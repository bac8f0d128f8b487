"""The checks of y and its weights: a regressor's numbers, and a classifier's labels."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._run.blocks import spans
from .._run.checks import check_finite, is_missing


def as_column(y: ArrayLike | None, learner: str) -> np.ndarray:
    """y as an array of one dimension. An array on disk is not read."""
    if y is None:
        raise ValueError(f"{learner} requires y to be passed, but the target y is None.")
    return column_or_1d(as_array(y, "y"), warn=True)


def target_columns(y: ArrayLike | None, learner: str) -> dict[Hashable, np.ndarray]:
    """Each column of y, by its name or number."""
    array = None if y is None else as_array(y, "y")
    if array is None or array.ndim != 2 or array.shape[1] < 2:
        return {0: as_column(array, learner)}
    names = getattr(y, "column_names", getattr(y, "columns", range(array.shape[1])))
    if len(set(names)) < array.shape[1]:
        names = range(array.shape[1])
    return dict(zip(names, array.T, strict=True))


def as_array(values: ArrayLike, name: str) -> np.ndarray:
    """A value for each row, with none of them changed in kind or uncovered on the way."""
    if isinstance(values, Mapping | set | frozenset):
        raise TypeError(
            f"{name} must hold a value for each row, in their order, got a {type(values).__name__}."
        )
    if sparse.issparse(values):
        raise TypeError(f"{name} must be dense, got a sparse matrix. Call its toarray().")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} is masked at row {np.argwhere(values.mask)[0, 0]}.")
    if hasattr(values, "iloc") and np.shape(values)[1:] == (1,):
        return np.asarray(values.iloc[:, 0])[:, None]  # a frame makes objects of nullable types
    array = np.asarray(values)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        # Beside text, numpy makes text of numbers and of NaN too.
        objects = np.array(values, object)
        if not all(isinstance(value, str) for value in objects.flat):
            return objects
    return array


def as_numbers(y: np.ndarray, rows: Sequence[int] | np.ndarray | None = None) -> np.ndarray:
    """A copy of y as finite floats. `rows` numbers its rows for a message."""
    if y.dtype.kind == "c" or y.size != len(y):
        raise ValueError(
            f"y must be one real number for each row, got {y.dtype} of shape {y.shape}."
        )
    if y.dtype.kind in "OmM":
        _refuse_missing(y.ravel(), range(len(y)) if rows is None else rows, "value")
    try:
        values = y.astype(float).ravel()
    except ValueError as error:
        raise ValueError(
            f"A regressor's y must be numbers: {error}. For labels, use a classifier."
        ) from None
    check_finite(values[:, None], "y", rows=rows)
    return values


def _refuse_missing(y: np.ndarray, rows: Sequence[int] | np.ndarray, what: str) -> None:
    for place, value in enumerate(y.tolist()):
        if is_missing(value):
            raise ValueError(f"y has no {what} at row {rows[place]}: it is {y[place]}.")


def classes_in(y: np.ndarray) -> np.ndarray:
    """The distinct labels, read in blocks, since y may be on disk."""
    found = y[:0].ravel()
    for span in spans(len(y), 2**16):
        labels = y[span].ravel()
        if labels.dtype.kind in "OfmM":
            _refuse_missing(labels, range(span.start, span.stop), "label")
        if labels.dtype.kind == "O" and len({isinstance(label, str) for label in labels}) > 1:
            raise ValueError("y mixes text with other labels. Make them all of one kind.")
        if labels.dtype.kind == "f":
            check_finite(labels[:, None], "y", rows=range(span.start, span.stop))
        check_classification_targets(labels)
        found = np.union1d(found, labels)
    return found


def check_classes(classes: np.ndarray) -> np.ndarray:
    if classes.size < 2:
        raise ValueError(
            f"y must hold two classes or more, got one class: {classes.tolist()[0]!r}."
        )
    return classes


def encode_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's index into them."""
    classes, codes = np.unique(y, return_inverse=True)
    return check_classes(classes), codes


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = as_array(sample_weight, "sample_weight")
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have shape ({n_rows},), got {weights.shape}.")
    weights = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
    check_consistent_length(weights, range(n_rows))
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative at row {(weights < 0).argmax()}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for all rows.")
    return weights

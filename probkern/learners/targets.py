"""The checks of y: a regressor's numbers, and a classifier's labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._run.blocks import spans
from .._run.checks import check_finite, is_missing


def as_column(y: ArrayLike | None, learner: str) -> np.ndarray:
    """y as an array of one dimension. An array on disk is not read."""
    if y is None:
        raise ValueError(f"{learner} requires y to be passed, but the target y is None.")
    return column_or_1d(y, warn=True)


def as_numbers(y: np.ndarray, rows: Sequence[int] | np.ndarray | None = None) -> np.ndarray:
    """A copy of y as finite floats. `rows` numbers its rows for a message."""
    if y.dtype.kind == "c" or y.size != len(y):
        raise ValueError(
            f"y must be one real number for each row, got {y.dtype} of shape {y.shape}."
        )
    values = y.astype(float).ravel()
    check_finite(values[:, None], "y", rows=rows)
    return values


def classes_in(y: np.ndarray) -> np.ndarray:
    """The distinct labels, read in blocks, since y may be on disk."""
    found = y[:0].ravel()
    for span in spans(len(y), 2**16):
        labels = y[span].ravel()
        if labels.dtype.kind in "Of":
            for row, label in enumerate(labels.tolist(), span.start):
                if is_missing(label):
                    raise ValueError(f"y has no label at row {row}: it is {label}.")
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

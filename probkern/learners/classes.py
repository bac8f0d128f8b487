"""A classifier's labels: their checks, their numbers and their pairs."""

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from .._run.blocks import spans
from .._run.checks import check_finite, is_missing


def classes_in(y: np.ndarray) -> np.ndarray:
    """The distinct labels, read in blocks, since y may be on disk."""
    found = y[:0].ravel()
    for span in spans(len(y), 2**16):
        labels = y[span].ravel()
        if labels.dtype.kind in "Of" and (
            gaps := [i for i, v in enumerate(labels.tolist()) if is_missing(v)]
        ):
            raise ValueError(
                f"y has no label at row {span.start + gaps[0]}: it is {labels[gaps[0]]}."
            )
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


def by_pair(n_rows: int, pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """A column of coefficients for each pair of classes, from its rows and their own; or one vector."""
    gamma = np.zeros((n_rows, len(pairs)))
    for column, (rows, coefficients) in zip(gamma.T, pairs, strict=True):
        column[rows] = coefficients
    return gamma[:, 0] if len(pairs) == 1 else gamma

"""The user's labels: which rows have one, and their classes."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import column_or_1d

from .._run.checks import is_missing
from .._run.types import TableLike
from ..columns.spelling import fold
from ..columns.values import spell

LabelsLike = ArrayLike | Collection[object]  # with None for no label
MAX_CLASSES = 200
_MARKS_OF_NO_LABEL = {"?", "??", "???", "n/a", "na", "nan", "null", "tbd", "todo"}


@dataclass(frozen=True)
class MayMeanNoLabel:
    """The warning that a class looks like a mark for an unlabelled row."""

    label: Hashable

    def __str__(self) -> str:
        return f"{self.label!r} is taken as a class. If it means no label, give None in its place."


@dataclass(frozen=True)
class SimilarClasses:
    """The warning that two classes differ only in case or spaces."""

    first: Hashable
    second: Hashable

    def __str__(self) -> str:
        return (
            f"{self.first!r} and {self.second!r} are taken as two classes. If they are one, spell "
            "them alike."
        )


def marks_of_no_label(counts: Mapping[Hashable, int], n_unlabelled: int) -> list[Hashable]:
    """The classes that may be meant as no label. `counts` has the rows of each."""
    by_text = {fold(spell(label)): label for label in counts}
    marks = [label for text, label in by_text.items() if text in _MARKS_OF_NO_LABEL]
    # scikit-learn's semi-supervised learners take −1 for no label. Beside 1 alone, it is a class.
    if "-1" in by_text and by_text.keys() != {"-1", "1"}:
        is_only_negative = sum(bool(re.match(r"-\d", text)) for text in by_text) == 1
        is_majority = 2 * counts[by_text["-1"]] > sum(counts.values())
        if is_only_negative and (is_majority or not n_unlabelled):
            marks.append(by_text["-1"])
    return marks


def doubtful_classes(y: np.ndarray, n_unlabelled: int) -> list[MayMeanNoLabel | SimilarClasses]:
    counts = Counter(y.tolist())
    doubts: list[MayMeanNoLabel | SimilarClasses] = []
    doubts += map(MayMeanNoLabel, marks_of_no_label(counts, n_unlabelled))
    by_key: dict[str, Hashable] = {}
    for label in counts:
        first = by_key.setdefault(fold(spell(label)), label)
        if first is not label:
            doubts.append(SimilarClasses(first, label))
    return doubts


def as_labels(y: LabelsLike, what: str) -> np.ndarray:
    """One label or gap for each row, from a list, an array, a series or a frame of one column."""
    if isinstance(y, Mapping | set | frozenset | str):
        raise TypeError(
            f"{what} must have a label for each row, in order; got a {type(y).__name__}."
        )
    found = nw.from_native(y, allow_series=True, eager_only=True, pass_through=True)
    if isinstance(found, nw.DataFrame) and len(found.columns) == 1:
        found = found.get_column(found.columns[0])
    if isinstance(found, nw.Series):
        y = found.to_list() if found.null_count() else found.to_numpy()
    elif isinstance(y, np.ma.MaskedArray):
        y = y.tolist()
    elif hasattr(y, "to_pylist"):
        y = y.to_pylist()
    return column_or_1d(np.array(y, dtype=object) if isinstance(y, list | tuple) else y, warn=True)


def warn_if_out_of_order(X: TableLike, y: LabelsLike | None) -> None:
    """pandas pairs rows by their index, but here, as in scikit-learn, they are paired by position."""
    if not (hasattr(X, "iloc") and hasattr(y, "iloc")):
        return
    rows, labels = (nw.maybe_get_index(nw.from_native(part, allow_series=True)) for part in (X, y))
    if (
        rows is not None
        and labels is not None
        and not rows.equals(labels)
        and set(rows) == set(labels)
    ):
        warnings.warn(
            "X and y have the same index in different orders, but rows are paired by position. To pair "
            "them by index, pass y.loc[X.index].",
            stacklevel=3,
        )


def comparable(labels: np.ndarray) -> np.ndarray:
    """As Python's own values. numpy would turn a time in nanoseconds into an integer."""
    return (labels.astype("M8[us]") if labels.dtype.kind == "M" else labels).astype(object)


def have_labels(y: np.ndarray) -> np.ndarray:
    """Which rows have a label. None, NaN and blank text are none."""

    def is_label(value: object) -> bool:
        return bool(value.strip()) if isinstance(value, str | bytes) else not is_missing(value)

    return np.array([is_label(value) for value in y.tolist()], bool)


def read_labels(y: LabelsLike | None, n: int, what: str) -> tuple[np.ndarray, np.ndarray]:
    """The labels that are given, and which rows have one."""
    if y is None:
        raise ValueError("Labeller requires y to be passed, but the target y is None.")
    y = as_labels(y, what)
    if len(y) != n:
        raise ValueError(f"{what} has {len(y):,} labels for {n:,} rows.")
    given = have_labels(y)
    y = y[given]
    if y.dtype == object and y.size:
        is_text = [isinstance(label, str) for label in y]
        if not any(is_text):
            y = np.array(y.tolist())
        elif not all(is_text):
            text, other = y[is_text.index(True)], y[is_text.index(False)]
            raise ValueError(
                f"{what} mixes text and other labels, such as {text!r} and {other!r}. A row with no "
                "label takes None."
            )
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

"""Gather the arguments of `Labeller.fit` into one encoded sample."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from .._run.checks import listing
from ..columns.column import DATES, Column, choose_column
from ..columns.encoders import Encoded, encode, raw_fingerprints, widths
from ..columns.frames import (
    Frame,
    find_classes,
    joined,
    n_rows,
    read_frame,
    read_labels,
    read_like,
    take,
)
from .guards.shift import dates_differ

MAX_FEATURES = 10_000


class Sample(NamedTuple):
    """The labelled rows of X, then the calibration set, then all unlabelled rows."""

    names: list[Hashable]
    named: bool
    columns: list[Column]  # every one
    used: list[Column]
    rows: Encoded
    raw_keys: np.ndarray  # fingerprints of all columns as given, for the labelled rows
    classes: np.ndarray
    labels: np.ndarray
    places: np.ndarray  # of the labelled rows in X
    suggested: np.ndarray  # of the labelled rows in X, whether each was
    other_dates: list[Hashable]  # the date columns in which the random sample differs from the rest

    @property
    def n_training(self) -> int:
        return self.places.size


def check_mask(suggested: Any, n: int, what: str) -> np.ndarray:
    mask = np.zeros(n, bool) if suggested is None else np.asarray(suggested)
    if mask.dtype != bool or mask.shape != (n,):
        raise ValueError(
            f"suggested must hold True or False for each of the {n:,} {what}, got {mask.dtype} "
            f"of shape {mask.shape}."
        )
    return mask


def gather(X: Any, y: Any, unlabelled: Any, calibration: Any, suggested: Any) -> Sample:
    frame, named = read_frame(X, "X")
    names, n = list(frame), n_rows(frame)
    y, given = read_labels(y, n, "y")
    mask = check_mask(suggested, n, "rows of X")[given]
    labelled: list[Frame] = [take(frame, given)]
    others: list[Frame] = []
    if calibration is not None:
        if not isinstance(calibration, tuple | list) or len(calibration) != 2:
            raise ValueError("calibration must be a pair: (rows, their labels).")
        extra = read_like(calibration[0], "calibration", names, named, names)
        more, has_label = read_labels(calibration[1], n_rows(extra), "calibration")
        if not (more.size and has_label.all()):
            raise ValueError("calibration must have rows, and a label for every one.")
        labelled.append(extra)
        find_classes(y)
        y = read_labels([*y.tolist(), *more.tolist()], y.size + more.size, "y with calibration")[0]
    if unlabelled is not None and not (isinstance(unlabelled, list) and not unlabelled):
        others.append(read_like(unlabelled, "unlabelled", names, named, names))
    classes, labels = find_classes(y)
    raw_keys = np.concatenate([raw_fingerprints(part) for part in labelled])
    total = labels.size + n - given.sum() + sum(map(n_rows, others))
    distinct = np.r_[np.unique(raw_keys, return_index=True)[1], labels.size : total]

    def whole(name: Hashable) -> Any:
        first, last = ([part[name] for part in parts] for parts in (labelled, others))
        return joined([*first, frame[name].take(~given), *last])

    n_distinct, alone = distinct.size - (total - labels.size), len(names) == 1
    columns = [choose_column(name, whole(name).take(distinct), n_distinct, alone) for name in names]
    used = [column for column in columns if column.kind != "unused"]
    if sum(widths(used)) > MAX_FEATURES:
        widest = sorted(used, key=lambda column: -len(column.values))
        raise ValueError(
            f"The columns give {sum(widths(used)):,} features, one for each number, category and "
            f"word, past the limit of {MAX_FEATURES:,}. The widest are "
            f"{listing((column.name for column in widest), 5)}."
        )
    rows = encode(whole, used, total)
    drawn = distinct[:n_distinct]
    drawn = drawn[drawn >= mask.size] if calibration is not None else drawn[~mask[drawn]]
    rest = np.r_[np.flatnonzero(mask), labels.size : total] if total > labels.size else drawn[:0]
    dates = {column.name: whole(column.name) for column in columns if column.use == DATES}
    apart = [
        k
        for k, cells in dates.items()
        if dates_differ(cells.take(drawn), cells.take(rest), len(names))
    ]
    places = np.flatnonzero(given)
    return Sample(names, named, columns, used, rows, raw_keys, classes, labels, places, mask, apart)

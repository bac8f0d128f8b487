"""Gather the arguments of `Labeller.fit` into one encoded sample."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._run.checks import listing
from .._run.types import TableLike
from ..columns.cells import joined, typed
from ..columns.column_types import ColumnType
from ..columns.encoders import Encoder
from ..columns.fingerprints import cell_fingerprints
from ..columns.frames import Frame, n_rows, read_frame, read_like
from ..columns.notices import ColumnNotice
from ..columns.table import EncodedRows, encode, n_features
from ..columns.texts.embedding import Embedder
from ..selective.held_out import check_suggested
from .column_uses import ColumnUse, Override, choose_use, use_as_text
from .guards.shift import dates_differ
from .links.node_column import NodeColumn
from .named_uses import check_guess_column, phrases_to_embed, use_as_guess
from .targets import (
    LabelsLike,
    MayMeanNoLabel,
    SimilarClasses,
    doubtful_classes,
    find_classes,
    read_labels,
)

MAX_FEATURES = 10_000


class Arguments(NamedTuple):
    """The rows as the user passed them, which their own estimator may take."""

    X: TableLike
    calibration: TableLike | None
    unlabelled: TableLike | None


class Sample(NamedTuple):
    """The labelled rows of X, then the calibration set, then all unlabelled rows."""

    uses: dict[Hashable, ColumnUse]  # of every column, by its name or its number
    named: bool
    encoders: list[Encoder]  # of the columns in use
    rows: EncodedRows
    classes: np.ndarray
    labels: np.ndarray
    places: np.ndarray  # of the labelled rows in X
    suggested: np.ndarray  # for each labelled row of X, whether it was not picked at random
    shifted_dates: list[Hashable]  # date columns in which the random sample differs from the rest
    column_notices: list[ColumnNotice]
    doubtful_classes: list[MayMeanNoLabel | SimilarClasses]
    nodes: np.ndarray | None  # each row's place in the graph, if there is one

    @property
    def n_training(self) -> int:
        return self.places.size

    @property
    def has_calibration_set(self) -> bool:
        return self.labels.size > self.places.size


def gather(
    given: Arguments,
    y: LabelsLike | None,
    calibration_labels: LabelsLike | None,
    suggested: ArrayLike | None,
    node_column: NodeColumn | None,
    *,
    guess: Hashable | None,
    embedder: Embedder | None,
) -> Sample:
    frame, named = read_frame(given.X, "X")
    names = list(frame)
    y, has_label = read_labels(y, n_rows(frame), "y")
    is_suggested = check_suggested(suggested, n_rows(frame), "rows of X")[has_label]
    calibration, unlabelled = [], []
    if given.calibration is not None:
        calibration.append(read_like(given.calibration, "calibration", names, named, names))
        y = _with_calibration_labels(y, calibration_labels, n_rows(calibration[0]))
    if given.unlabelled is not None:
        unlabelled.append(read_like(given.unlabelled, "unlabelled", names, named, names))
    classes, labels = find_classes(y)
    nodes = None if node_column is None else _nodes(node_column, given, names, named, has_label)
    columns = [name for name in names if node_column is None or name != node_column.name]
    if guess is not None:
        check_guess_column(guess, columns)

    notices: list[ColumnNotice] = []
    whole: Frame = {}
    for name in columns:
        own = frame.pop(name)
        parts = [own.take(has_label), *(part[name] for part in calibration)]
        parts += [own.take(~has_label), *(part[name] for part in unlabelled)]
        # A file's columns come typed already, and pass through unchanged.
        whole[name] = joined(parts) if name == guess else typed(name, joined(parts), notices)
    n_labelled, total = labels.size, (n_rows(whole) if nodes is None else nodes.size)

    # Columns are judged with each labelled row once, so that copies of it change nothing.
    if nodes is None:
        keys = cell_fingerprints(cells.take(slice(n_labelled)) for cells in whole.values())
    else:
        keys = nodes[:n_labelled]
    distinct = np.unique(keys, return_index=True)[1]
    judged = np.r_[distinct, n_labelled:total]
    uses = dict.fromkeys(names, ColumnUse(Override.NODE))
    chosen: dict[Hashable, Encoder | None] = {}
    for name in columns:
        if name == guess:
            uses[name], chosen[name] = use_as_guess(name, whole[name], labels, classes)
        else:
            uses[name], chosen[name] = choose_use(
                name, whole[name].take(judged), distinct.size, len(names) == 1, embedder
            )
    if embedder is not None:
        for name in phrases_to_embed(uses, whole):
            uses[name], chosen[name] = use_as_text(name, whole[name], embedder)
    encoders = [encoder for encoder in chosen.values() if encoder is not None]
    _check_width(encoders)

    if calibration:
        random_sample = distinct[distinct >= is_suggested.size]
    else:
        random_sample = distinct[~is_suggested[distinct]]
    rest = np.r_[np.flatnonzero(is_suggested), n_labelled:total]
    dates = [name for name in names if uses[name].kind is ColumnType.DATE and total > n_labelled]
    shifted_dates = [
        name
        for name in dates
        if dates_differ(whole[name].take(random_sample), whole[name].take(rest), len(names))
    ]
    return Sample(
        uses=uses,
        named=named,
        encoders=encoders,
        rows=encode((whole.pop(encoder.name) for encoder in encoders), encoders, total),
        classes=classes,
        labels=labels,
        places=np.flatnonzero(has_label),
        suggested=is_suggested,
        shifted_dates=shifted_dates,
        column_notices=notices,
        doubtful_classes=doubtful_classes(y, total - n_labelled),
        nodes=nodes,
    )


def _nodes(
    column: NodeColumn, given: Arguments, names: list[Hashable], named: bool, has_label: np.ndarray
) -> np.ndarray:
    """Each row's node, in the sample's order of rows."""
    places = {
        what: np.empty(0, np.int64) if rows is None else column.read(rows, what, names, named)
        for what, rows in given._asdict().items()
    }
    column.check_distinct(places)
    own, calibration, unlabelled = places.values()
    return np.concatenate([own[has_label], calibration, own[~has_label], unlabelled])


def _with_calibration_labels(y: np.ndarray, more: LabelsLike | None, n: int) -> np.ndarray:
    more, has_label = read_labels(more, n, "calibration")
    if not (more.size and has_label.all()):
        raise ValueError("calibration must have rows, and a label for every one.")
    find_classes(y)  # the training rows need two classes of their own
    return read_labels([*y.tolist(), *more.tolist()], y.size + more.size, "y with calibration")[0]


def _check_width(encoders: list[Encoder]) -> None:
    if n_features(encoders) > MAX_FEATURES:
        widest = sorted(encoders, key=lambda encoder: -encoder.width)
        raise ValueError(
            f"The columns give {n_features(encoders):,} features, one for each number and category and "
            f"some hundreds for each text, past the limit of {MAX_FEATURES:,}. The widest are "
            f"{listing((encoder.name for encoder in widest), 5)}."
        )

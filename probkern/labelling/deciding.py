"""Apply a labeller to rows: by its fitted rule or counts, or by the tables that it was given."""

from collections.abc import Hashable

import numpy as np

from .._run.types import TableLike
from ..bounds.marginals import Marginals
from ..columns.cells import Cells
from ..columns.encoders import Encoder, NumberEncoder
from ..columns.fingerprints import cell_fingerprints, fingerprints
from ..columns.frames import n_rows, read_like
from ..columns.notices import ColumnNotice
from ..columns.table import bins, encode
from ..selective.report import Report, shift_in, with_notices
from ..selective.shares import ProbabilitySums, Share, by_class, population_shares
from .batch_summary import BatchSummary
from .fitting import Fitted, all_histograms
from .guards.shift import strangely_empty
from .labels import Labels, make_labels
from .lower_bounds.from_counts import CountSupport, best_cells
from .lower_bounds.from_tables import bound_from_tables, judge_by_tables
from .rule import Batch, Decisions, Reason


def read_batch(fitted: Fitted, X: TableLike, notices: list[ColumnNotice]) -> Batch:
    """New rows, read and encoded as the fitted ones were."""
    needed = fitted.names if fitted.passes_raw else [encoder.name for encoder in fitted.encoders]
    frame = read_like(X, "X", fitted.names, fitted.named, needed)
    links = fitted.links
    nodes = None if links is None else links.column.read(X, "X", fitted.names, fitted.named)
    size = n_rows(frame) if nodes is None else nodes.size
    if not size:
        raise ValueError("X has no rows.")

    def conformed(encoder: Encoder) -> Cells:
        cells = frame[encoder.name]
        if isinstance(encoder, NumberEncoder):
            return _checked_numbers(encoder, cells, notices)
        return encoder.conform(cells, notices) if fitted.merges_spellings else cells

    rows = encode(map(conformed, fitted.encoders), fitted.encoders, size)
    if links is not None and nodes is not None:
        raw = links.column.dropped_from(X, fitted.names) if fitted.passes_raw else None
        return Batch(rows, nodes.astype(np.uint64), raw)
    if fitted.key_columns is None:
        keys = cell_fingerprints(frame.values())
    else:
        keys = fingerprints(rows, fitted.key_columns)
    return Batch(rows, keys, X if fitted.passes_raw else None)


def _checked_numbers(encoder: NumberEncoder, cells: Cells, notices: list[ColumnNotice]) -> Cells:
    """Some text among numbers is missing values. Text alone, where none was missing, is a mistake."""
    numbers = encoder.conform(cells, notices)
    if cells.texts and cells.present.any() and not (numbers.present.any() or encoder.has_gaps):
        row = int(cells.present.argmax())
        raise ValueError(
            f"Column {encoder.name!r} holds {cells.texts[cells.data[row]]!r} at row {row}, but it "
            "held numbers when the model was fitted."
        )
    return numbers


def _by_bounds(guesses: np.ndarray, bounds: np.ndarray, precision: float) -> Decisions:
    # Tables give a bound such as 19/20 to within rounding.
    scores = np.where(abs(bounds - precision) < 1e-12, precision, bounds)
    reasons = np.full(bounds.size, Reason.BOUND, np.int8)
    return Decisions(guesses, guesses, scores, np.full(bounds.size, precision), reasons)


def judge_by_fit(fitted: Fitted, report: Report, rows: BatchSummary) -> Report:
    """The report, with what these rows add to it."""
    if not fitted.passes_raw:
        report = with_notices(report, rows.notices)
    return fitted.judge(report, list(rows.histograms), rows.n_rows)


def shares_by_fit(
    fitted: Fitted, classes: np.ndarray, judged: Report, rows: BatchSummary
) -> dict[Hashable, Share] | None:
    """None if the labelled rows are plainly no random sample of these."""
    if fitted.random_sums is None or rows.sums is None or shift_in(judged) is not None:
        return None
    sums = rows.sums
    if fitted.suggested_sums is not None:
        sums = sums.plus(fitted.suggested_sums, fitted.share_of_unlabelled(rows.n_rows))
    return by_class(classes.tolist(), population_shares(fitted.random_sums, sums))


def label_by_fit(
    fitted: Fitted, classes: np.ndarray, report: Report, X: TableLike, n_suggestions: int
) -> Labels:
    notices: list[ColumnNotice] = []
    batch = read_batch(fitted, X, notices)
    binned = bins(batch.rows, fitted.encoders)
    if fitted.rule is None:
        best = best_cells(fitted.tables, binned)
        decisions = _by_bounds(best.guesses, best.bounds, report.precision)
        sums = ProbabilitySums.without_model(batch.keys.size, classes.size)
    else:
        decisions, sums = fitted.rule.decide_and_sum(batch)
        if not fitted.passes_raw:
            # A heading in a sheet, say, on which a model can be very sure.
            of_columns = fitted.random_histograms[: len(fitted.encoders)]
            decisions.thresholds[strangely_empty(batch.rows, of_columns)] = np.inf
        if fitted.rule.links is not None:
            unseen = np.isin(batch.keys.astype(np.int64), fitted.rule.links.without_row)
            decisions.thresholds[unseen], decisions.reasons[unseen] = np.inf, Reason.ROW_NOT_SEEN
        best = best_cells(fitted.tables, binned, decisions.guesses)
    summary = BatchSummary(
        n_rows=batch.keys.size,
        any_accepted=bool(decisions.accepted.any()),
        best_bound=float(best.bounds.max()),
        histograms=tuple(all_histograms(batch, binned, fitted.encoders, fitted.links)),
        notices=tuple(notices),
        sums=sums,
    )
    report = judge_by_fit(fitted, report, summary)
    return make_labels(
        classes,
        decisions,
        batch.keys,
        n_suggestions,
        support=CountSupport(fitted.tables, fitted.encoders, classes.tolist(), best),
        confidence=fitted.goal.confidence,
        summary=summary,
        report=report,
        shares=shares_by_fit(fitted, classes, report, summary),
    )


def label_by_tables(
    marginals: Marginals,
    classes: np.ndarray,
    report: Report,
    X: TableLike,
    n_suggestions: int,
) -> Labels:
    support = bound_from_tables(marginals, X)
    decisions = _by_bounds(support.guesses, support.bounds, report.precision)
    summary = support.summary(bool(decisions.accepted.any()))
    return make_labels(
        classes,
        decisions,
        np.unique(support.codes, axis=0, return_inverse=True)[1].ravel(),
        n_suggestions,
        support=support,
        confidence=marginals.confidence,
        summary=summary,
        report=judge_by_tables(marginals, report, summary),
        shares=None,
    )

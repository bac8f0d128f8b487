"""Set a fitted labeller's thresholds and bounds anew, on the rows of an audit. Its scorer stays."""

import copy
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ..columns.frames import Frame, n_rows
from ..columns.table import bins
from ..selective.advice import LowBounds, NoThreshold, explain_no_threshold
from ..selective.audit import audit_thresholds, audited_report
from ..selective.guarantee import Guarantee, Source
from ..selective.held_out import HeldOut
from ..selective.report import make_report
from ..selective.shares import LabelledSums, ProbabilitySums
from ..selective.wording import Unit
from .calibration import held_out_probabilities
from .deciding import read_batch
from .fitting import Fitted, all_histograms, in_random_order
from .guards.duplicates import CopiedRows, not_trained_on
from .labeller import Labeller
from .lower_bounds.from_counts import bounds_too_low, count_tables, held_out_bounds
from .rule import Batch, DuplicatePolicy, Rule


class Audit(NamedTuple):
    """Rows drawn at random from a table's unlabelled rows, and what has become of the others."""

    rows: Frame
    labels: Sequence[Hashable]
    n_unlabelled: int  # the rows that still have no label
    some_unlabelled: Frame  # a random part of those
    labelled_since: Frame  # by a person's own choice, after the draw


def audited(labeller: Labeller, audit: Audit) -> Labeller:
    """A copy whose guarantee rests on the audit alone. Classes that are new to it come last."""
    fitted = labeller._fitted
    assert fitted is not None
    classes = list(dict.fromkeys([*labeller.classes_.tolist(), *audit.labels]))
    index = {label: c for c, label in enumerate(classes)}
    batch = read_batch(fitted, audit.rows, [])
    labels = np.array([index[label] for label in audit.labels])
    tested = _rows_that_count(fitted, batch, labels, audit)
    batch, labels = batch.take(tested), labels[tested]

    goal, encoders, binned = fitted.goal, fitted.encoders, bins(batch.rows, fitted.encoders)
    tables = count_tables(binned, labels, len(classes), encoders, goal.delta)
    outcome: Guarantee | NoThreshold | LowBounds = Guarantee.of(goal, Source.AUDIT_ROWS)
    rule = fitted.rule
    if rule is None:
        held = held_out_bounds(binned, labels, tested, len(classes), encoders, goal)
        outcome = bounds_too_low(tables, goal.precision) or outcome
    else:
        rule = _reset(rule, len(classes))
        found = rule.decide(batch)
        held = HeldOut.of(tested, labels, found.guesses, found.scores)
        rule = rule._replace(thresholds=audit_thresholds(held, len(classes), goal))
        held = held.under(rule.thresholds)
        if not rule.accepts_any:
            outcome = explain_no_threshold(held, goal, Unit.ROWS)

    # The audit stands for the rows that were labelled since, too. They are put back as suggested ones are.
    since = batch.take(tested[:0])
    if n_rows(audit.labelled_since):
        since = read_batch(fitted, audit.labelled_since, [])
    result = copy.copy(labeller)
    result._fitted = fitted._replace(
        rule=rule,
        tables=tables,
        guarantee=outcome if isinstance(outcome, Guarantee) else None,
        random_histograms=all_histograms(batch, binned, encoders, fitted.links),
        suggested_histograms=all_histograms(
            since, bins(since.rows, encoders), encoders, fitted.links
        ),
        random_sums=LabelledSums.of(labels, held_out_probabilities(rule, batch, len(classes))),
        suggested_sums=ProbabilitySums.of(held_out_probabilities(rule, since, len(classes))),
        n_unlabelled=audit.n_unlabelled,
        shifted_dates=[],
    )
    n_copies = len(audit.labels) - tested.size
    notices = [CopiedRows(n_copies)] if n_copies else []
    result.report_ = audited_report(
        labeller.report_, make_report(held, classes, Unit.ROWS, outcome, notices)
    )
    if len(classes) > labeller.classes_.size:
        result.classes_ = np.fromiter(classes, object)
    return result


def _rows_that_count(fitted: Fitted, batch: Batch, labels: np.ndarray, audit: Audit) -> np.ndarray:
    """In random order. Duplicates all count, unless their labels were copied onto training rows."""
    rows = np.arange(labels.size)
    if fitted.rule is not None and n_rows(audit.some_unlabelled):
        other_keys = read_batch(fitted, audit.some_unlabelled, []).keys
        try:
            rows = rows[not_trained_on(batch.keys, fitted.rule.labelled.keys, other_keys)]
        except ValueError:
            raise ValueError(
                "Every audit row is a duplicate of a row that trained the model, and few other rows "
                "are. Do not copy the audit's labels onto other rows."
            ) from None
    return in_random_order(rows, batch.keys, labels, fitted.goal.seed)


def _reset(rule: Rule, n_classes: int) -> Rule:
    """The rule with room for so many classes, and accepting nothing."""
    counts = rule.labelled.counts
    counts = np.pad(counts, [(0, 0), (0, n_classes - counts.shape[1])])
    unreachable = np.full(n_classes, np.inf)
    links = rule.links
    if links is not None:  # the audit speaks for the nodes whose rows came later, too
        links = links._replace(without_row=links.without_row[:0])
    return rule._replace(
        labelled=rule.labelled._replace(counts=counts),
        thresholds=unreachable,
        policy=DuplicatePolicy.BLEND,
        vote_thresholds=unreachable,
        links=links,
    )


def share_sums(labeller: Labeller, rows: Frame) -> tuple[LabelledSums | None, ProbabilitySums]:
    """The sums of the labeller's random sample, and those of these rows."""
    fitted, n_classes = labeller._fitted, labeller.classes_.size
    assert fitted is not None
    if not n_rows(rows):
        return fitted.random_sums, ProbabilitySums.without_model(0, n_classes)
    probabilities = held_out_probabilities(fitted.rule, read_batch(fitted, rows, []), n_classes)
    return fitted.random_sums, ProbabilitySums.of(probabilities)

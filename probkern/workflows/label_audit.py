"""An audit of a sheet: draw its rows, use them once they are labelled, and say where it stands."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from .._run.listed import Listed
from ..columns.frames import Frame, take
from ..labelling.auditing import Audit, audited, share_sums
from ..labelling.guards.leaks import is_leak
from ..labelling.labeller import Labeller
from ..labelling.labels import Labels, report_of, summary_of
from ..selective.audit import advised_size, draw, draw_at_rate
from ..selective.guarantee import Goal
from ..selective.report import Report, shift_in, with_notices, withdrawn, without_notices
from ..selective.shares import Share, by_class, whole_shares
from ..selective.shift import Shift
from ..selective.threshold import fewest_items
from .label_sheet import LabelSheet
from .rounds import Status

_ROWS_TO_JUDGE_DUPLICATES = 5_000


@dataclass(frozen=True)
class UnfinishedAudit:
    n_answered: int
    blank_lines: Listed

    def __str__(self) -> str:
        n_blank = self.blank_lines.total
        return (
            f"The audit is not finished: {n_blank:,} of its {n_blank + self.n_answered:,} rows are "
            f"still blank (status '{Status.AUDIT}'; lines {self.blank_lines}). None of it is used "
            "until all have a label, since those that get answered first are no random sample. Give "
            "a row that nobody can label a class of its own, such as 'unclear'."
        )


@dataclass(frozen=True)
class AddedRows:
    n_added: int
    n_drawn: int

    def __str__(self) -> str:
        return (
            f"{self.n_added:,} blank rows were added after the audit was drawn. To keep it a random "
            f"sample, {self.n_drawn:,} of them were drawn for it."
        )


@dataclass(frozen=True)
class SmallAudit:
    size: int
    minimum: int

    def __str__(self) -> str:
        return (
            f"An audit of {self.size:,} rows is too small: at this precision, even one with no error "
            f"takes {self.minimum:,}. Raise `audit`."
        )


@dataclass(frozen=True)
class UnlearntClasses:
    labels: Listed

    def __str__(self) -> str:
        return (
            f"The model has not learnt {self.labels}, which only the audit shows. It gives no row "
            "such a label, and those audit rows count as its errors."
        )


class Remedy(Enum):
    DRAW = auto()
    FINISH = auto()
    REDRAW = auto()


@dataclass(frozen=True)
class ShiftAndRemedy(Shift):
    """A labeller's warning of a shift, with what to do about it in a file."""

    shift: Shift
    remedy: Remedy
    size: int

    def __str__(self) -> str:
        if self.remedy is Remedy.DRAW:
            return (
                f"{self.shift} To get the guarantee back, add `audit={self.size}`, label the rows "
                "that it draws, and run again."
            )
        if self.remedy is Remedy.FINISH:
            return f"{self.shift} The audit does that: label its rows, and run again."
        return (
            f"{self.shift} That was found in the audit's rows, so rows were changed or removed after "
            f"the draw, or it is a false alarm (1 in 100). Set their status to '{Status.CHOSEN}', and "
            "draw a new `audit`."
        )


def draw_rows(table: LabelSheet, size: int, goal: Goal) -> bool:
    """Bring the audit up to `size` rows. Return whether the labels that it had can be used."""
    last = table.round
    is_usable = last.audit.any() and not last.awaited.any()
    n_before = np.count_nonzero(last.undecided & ~last.added)
    if last.audit.any() and last.added.any() and n_before:
        rate = last.audit.sum() / (last.audit.sum() + last.after_audit.sum() + n_before)
        drawn = draw_at_rate(last.added, rate, goal.seed)
        if drawn.any():
            table.notes.append(AddedRows(int(last.added.sum()), int(drawn.sum())))
            table.round, is_usable = last.with_drawn(drawn), False

    last = table.round
    n_drawn, n_left = int(last.audit.sum()), int(last.undecided.sum())
    if size > n_drawn + n_left:
        raise ValueError(
            f"`audit` asks for {size:,} rows, but {table.sheet.name} has only {n_drawn + n_left:,} "
            "to draw from. Rows with a given label are never drawn."
        )
    if size > n_drawn:
        table.round = last.with_drawn(draw(last.undecided, size - n_drawn, goal.seed))
        if size < (minimum := fewest_items(goal.precision, goal.delta)):
            table.notes.append(SmallAudit(size, minimum))
    return bool(is_usable)


def without_leaks(table: LabelSheet, predictors: Frame) -> Frame:
    """Empty the audit's cells in any column that people fill only as they label.

    The audit's rows stand for unlabelled ones. Such cells would give their labels away.
    """
    last = table.round
    if not (last.audit & last.by_person).any():
        return predictors
    emptied = {}
    for name, cells in predictors.items():
        present = cells.present
        if is_leak(present[last.by_person], present[~last.by_person]):
            missing = np.nan if cells.texts is None else -1
            emptied[name] = replace(cells, data=np.where(last.audit, missing, cells.data))
    return predictors | emptied


def apply_audit(labeller: Labeller, table: LabelSheet, predictors: Frame) -> Labeller:
    """The labeller with its thresholds set on the audit's labelled rows."""
    last = table.round
    rows = np.flatnonzero(last.audit & last.by_person)
    labels = table.as_classes(table.labels[rows], labeller.classes_)
    unlabelled = ~last.by_person
    some = draw(unlabelled, _ROWS_TO_JUDGE_DUPLICATES, 0)
    result = audited(
        labeller,
        Audit(
            rows=take(predictors, rows),
            labels=labels,
            n_unlabelled=int(last.undecided.sum()),
            some_unlabelled=take(predictors, np.flatnonzero(some)),
            labelled_since=take(predictors, np.flatnonzero(last.after_audit)),
        ),
    )
    if unlearnt := result.classes_.tolist()[labeller.classes_.size :]:
        table.notes.append(UnlearntClasses(Listed.of(unlearnt)))
    return result


def with_audit_advice(
    report: Report, table: LabelSheet, goal: Goal, *, was_used: bool, n_drawn_now: int
) -> Report:
    """The report with a word on an unfinished audit, and on what an audit does for a shift."""
    last = table.round
    if (shift := shift_in(report)) is not None:
        if was_used:
            remedy = Remedy.REDRAW
        elif last.audit.any():
            remedy = Remedy.FINISH
        else:
            remedy = Remedy.DRAW
        size = min(advised_size(goal), int(last.undecided.sum()))
        report = withdrawn(without_notices(report, Shift), ShiftAndRemedy(shift, remedy, size))
    if last.awaited.sum() > n_drawn_now:
        lines = Listed.of(table.lines[last.awaited].tolist())
        n_answered = np.count_nonzero(last.audit & last.by_person)
        report = with_notices(report, [UnfinishedAudit(int(n_answered), lines)])
    return report


def rows_besides(table: LabelSheet, *, audit_is_used: bool) -> np.ndarray:
    """The rows that the random sample stands for, besides those that the run decides."""
    last = table.round
    if audit_is_used:
        return last.after_audit | last.awaited
    return last.chosen | last.audit


def shares_of_sheet(
    table: LabelSheet, labeller: Labeller, result: Labels | None, besides: np.ndarray, rows: Frame
) -> dict[Hashable, Share] | None:
    """Each class's share of all rows. `besides` marks the `rows_besides`, and `rows` has them."""
    last = table.round
    labels = table.as_classes(table.labels[last.by_person], labeller.classes_)
    classes = list(dict.fromkeys([*labeller.classes_.tolist(), *labels]))

    def counts(among: np.ndarray) -> np.ndarray:
        found = Counter(label for label, counted in zip(labels, among, strict=True) if counted)
        return np.array([found[label] for label in classes])

    known = counts(np.ones(len(labels), bool))
    if last.by_person.all():
        return by_class(classes, np.repeat(known[:, None] / known.sum(), 3, axis=1))
    sample, sums = share_sums(labeller, rows)
    report = labeller.report_ if result is None else report_of(result)
    if sample is None or shift_in(report) is not None:
        return None
    if result is not None and (decided := summary_of(result).sums) is not None:
        sums = sums.plus(decided)
    outside = counts(~besides[last.by_person])
    return by_class(classes, whole_shares(sample, sums, outside, known))

"""What `Labeller.label` returns."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._run.state import cached_property
from ..bounds.results import Cell
from ..selective.report import Report, shift_in, verdict
from ..selective.shares import Share
from ..selective.wording import floored, percent
from .batch_summary import BatchSummary
from .rule import Decisions, Reason


class Support(Protocol):
    """What stands behind each row's lower bound."""

    @property
    def bounds(self) -> np.ndarray: ...

    def key(self, row: int) -> Hashable: ...

    def statement(self, row: int) -> tuple[Hashable, str, str]: ...

    def cells(self, row: int) -> list[Cell]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """A label or none for each row, and why.

    Two kinds of statement are kept apart. `accepted` and `reason` tell whether a row passed the
    method's test. `bounds`, `support` and `cells` tell what counts or tables alone establish.

    Attributes
    ----------
    labels : ndarray of objects
        None where a row is not accepted.
    accepted : ndarray of bool
    guesses : ndarray
        The best label of every row, as `Labeller.predict` gives it.
    scores : ndarray
        From 0 to 1. A score ranks rows, and is no probability. Under "bounds" it is the bound.
    bounds : ndarray
        A lower bound on the probability of the guess, given the columns that `support` names. It
        holds for each row, not for all at once, at the labeller's confidence.
    suggestions : ndarray of int
        The rows most worth labelling next, the best first.
    shares : dict or None
        For each class, ``(estimate, lower, upper)`` of its share of the whole table: the population
        that these rows and the labelled ones are drawn from. Each interval holds with about 95%
        confidence. None if these rows show a distribution shift, or with `marginals`.
    promise : str or None
        As in `Report`, but None too if these rows show a distribution shift.
    warnings : list of str

    Examples
    --------
    >>> import probkern as pk
    >>> X = {"valve": ["open", "shut"] * 60}
    >>> result = pk.Labeller().fit(X, ["wet", "dry"] * 60).label({"valve": ["shut", "ajar"]})
    >>> result.labels.tolist()
    ['dry', None]
    >>> result.support(0)
    'p(dry | valve=shut) >= 0.9617 at 90% confidence: 60 of 60 labelled rows'
    """

    guesses: np.ndarray
    accepted: np.ndarray
    scores: np.ndarray
    bounds: np.ndarray
    suggestions: np.ndarray
    shares: dict[Hashable, Share] | None
    _decisions: Decisions
    _support: Support
    _confidence: float | None
    _summary: BatchSummary
    _report: Report

    def __len__(self) -> int:
        return len(self.accepted)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.where(self.accepted, self.guesses.astype(object), np.array(None))

    @cached_property
    def promise(self) -> str | None:
        return self._report.promise

    @cached_property
    def warnings(self) -> list[str]:
        return self._report.warnings

    def reason(self, row: int) -> str:
        """Say why a row was accepted or not."""
        accepted = self.accepted[row]
        reason = self._decisions.reasons.item(row)
        threshold = self._decisions.thresholds.item(row)
        outcome = "accepted" if accepted else "left open"
        if reason == Reason.BOUND:
            side = "reaches" if accepted else "is under"
            text = f"{outcome} by its bound, which {side} {percent(threshold)}"
        elif reason == Reason.DUPLICATES_DISAGREE:
            text = "left open: identical labelled rows disagree with the model or with each other"
        elif reason == Reason.ROW_NOT_SEEN:
            text = "left open: its node had no row when the labeller was fitted"
        elif threshold == math.inf:
            text = "left open: no calibrated cut passed for such rows"
        else:
            by_score = reason == Reason.SCORE
            measure = "score" if by_score else "agreement of identical labelled rows"
            side = "at least" if accepted else "under"
            text = f"{outcome} by the calibrated cut: {measure} {side} {floored(threshold):g}"
        return f"{text} (no promise)" if accepted and self.promise is None else text

    def support(self, row: int) -> str:
        """State a row's bound, the columns that it is given, and the counts behind it."""
        row = range(len(self))[row]  # which checks it, and counts a negative one from the end
        key = self._support.key(row)
        if key not in self._statements:
            self._statements[key] = self._state_bound(row)
        return self._statements[key]

    @cached_property
    def _statements(self) -> dict[Hashable, str]:
        """Those made so far, by the support's key, which many rows share."""
        return {}

    def _state_bound(self, row: int) -> str:
        label, given, source = self._support.statement(row)
        event = f"{label} | {given}" if given else label
        text = f"p({event}) >= {floored(self.bounds[row]):g}"
        if self._confidence is not None:
            text += f" at {percent(self._confidence)} confidence"
        if shift_in(self._report) is not None:
            text += " only if the labelled rows were a random sample"
        return f"{text}: {source}"

    def cells(self, row: int) -> list[Cell]:
        """Give the cells that decide a row's bound, as `Interval.cells` does."""
        return self._support.cells(range(len(self))[row])

    def __repr__(self) -> str:
        shown = "guesses", "accepted", "promise", "warnings"
        return f"Labels({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def __str__(self) -> str:
        n, n_accepted = len(self), int(self.accepted.sum())
        first = f"Accepted {n_accepted:,} of {n:,} rows, and left {n - n_accepted:,} open."
        return "\n".join([first, *verdict(self._report)])


def make_labels(
    classes: np.ndarray,
    decisions: Decisions,
    keys: np.ndarray,
    n_suggestions: int,
    *,
    support: Support,
    confidence: float | None,
    summary: BatchSummary,
    report: Report,
    shares: dict[Hashable, Share] | None,
) -> Labels:
    return Labels(
        guesses=classes[decisions.guesses],
        accepted=decisions.accepted,
        scores=decisions.scores,
        bounds=support.bounds,
        suggestions=_suggest(decisions, keys, classes.size, n_suggestions),
        shares=shares,
        _decisions=decisions,
        _support=support,
        _confidence=confidence,
        _summary=summary,
        _report=report,
    )


def report_of(labels: Labels) -> Report:
    """The labeller's report as it stands for these rows."""
    return labels._report


def summary_of(labels: Labels) -> BatchSummary:
    return labels._summary


def _suggest(decisions: Decisions, keys: np.ndarray, n_classes: int, most: int) -> np.ndarray:
    """Abstentions with low scores and many duplicates, taking the confused pairs of classes in turn."""
    rows = np.flatnonzero(~decisions.accepted)
    _, first, n_duplicates = np.unique(keys[rows], return_index=True, return_counts=True)
    rows = rows[first]
    doubt = n_duplicates * (1.001 - decisions.scores[rows])
    rows = rows[np.argsort(-doubt, kind="stable")[: 5 * most]]
    low, high = np.sort([decisions.guesses[rows], decisions.runners_up[rows]], axis=0)
    pairs = low * n_classes + high
    order = np.argsort(pairs, kind="stable")
    rank_in_pair = np.empty(rows.size, int)
    rank_in_pair[order] = np.arange(rows.size) - np.searchsorted(pairs[order], pairs[order])
    return rows[np.argsort(rank_in_pair, kind="stable")[:most]]

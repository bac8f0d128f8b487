"""What `Labeller.label` returns."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._run.state import cached_property
from ..bounds.results import Cell
from ..selective.report import percent, verdict
from .batch_summary import Seen
from .calibrated import Ruling


def floored(value: float) -> float:
    """Rounded down, so that a lower bound stays one."""
    return math.floor(float(value) * 1e4 + 1e-7) / 1e4


@dataclass(frozen=True, eq=False)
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
    promise : str or None
        As in `Report`, but None too if these rows are plainly unlike the labelled ones.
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
    scores: np.ndarray = field(repr=False)
    bounds: np.ndarray = field(repr=False)
    suggestions: np.ndarray = field(repr=False)
    promise: str | None
    warnings: list[str]
    _decision: Ruling = field(repr=False)
    _evidence: Any = field(repr=False)
    _by_bound: bool = field(repr=False)
    _confidence: float | None = field(repr=False)
    _random: bool = field(repr=False)
    _seen: Seen = field(repr=False)

    def __len__(self) -> int:
        return len(self.accepted)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.where(self.accepted, self.guesses.astype(object), np.array(None))

    def reason(self, row: int) -> str:
        """Say why a row was accepted or left open."""
        found, accepted = self._decision, self.accepted[row]
        start, cut = "accepted by" if accepted else "left open by", float(found.cuts[row])
        if self._by_bound:
            text = (
                f"{start} its bound, which {'reaches' if accepted else 'is under'} {percent(cut)}"
            )
        elif found.disputed[row]:
            text = "left open: identical labelled rows disagree with the model or with each other"
        elif cut == math.inf:
            text = "left open: no calibrated cut passed for such rows"
        else:
            kind = "agreement of identical labelled rows" if found.by_copies[row] else "score"
            side = "at least" if accepted else "under"
            text = f"{start} the calibrated cut: {kind} {side} {floored(cut):g}"
        return text + " (no promise)" * bool(accepted and self.promise is None)

    def support(self, row: int) -> str:
        """State a row's bound, the columns that it is given, and the counts behind it."""
        row = range(len(self))[row]
        if (key := self._evidence.key(row)) not in self._supports:
            self._supports[key] = self._support(row)
        return self._supports[key]

    @cached_property
    def _supports(self) -> dict[Any, str]:
        """Many rows share one."""
        return {}

    def _support(self, row: int) -> str:
        label, given, source = self._evidence.statement(row)
        level = "" if self._confidence is None else f" at {percent(self._confidence)} confidence"
        level += "" if self._random else " only if the labelled rows were a random sample"
        return f"p({label}{' | ' * bool(given)}{given}) >= {floored(self.bounds[row]):g}{level}: {source}"

    def cells(self, row: int) -> list[Cell]:
        """Give the cells that decide a row's bound, as `Interval.cells` does."""
        return self._evidence.cells(range(len(self))[row])

    def __str__(self) -> str:
        n, taken = len(self), int(self.accepted.sum())
        first = f"Accepted {taken:,} of {n:,} rows, and left {n - taken:,} open."
        return "\n".join([first, *verdict(self.promise, self.warnings)])


def suggest(found: Ruling, keys: np.ndarray, n_classes: int, most: int) -> np.ndarray:
    """Open rows with low scores and many twins, taking the confused pairs of classes in turn."""
    rows = np.flatnonzero(~found.accepted)
    _, first, twins = np.unique(keys[rows], return_index=True, return_counts=True)
    rows = rows[first]
    rows = rows[np.argsort(-twins * (1.001 - found.scores[rows]), kind="stable")[: 5 * most]]
    pair = np.sort([found.guesses[rows], found.rivals[rows]], axis=0).T @ [n_classes, 1]
    order = np.argsort(pair, kind="stable")
    turn = np.empty(rows.size, int)
    turn[order] = np.arange(rows.size) - np.searchsorted(pair[order], pair[order])
    return rows[np.argsort(turn, kind="stable")[:most]]

"""What held-out labels say about a labeller or a tagger."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .held_out import HeldOut


class Figures(NamedTuple):
    """Held-out results for one class or group."""

    size: int
    accepted: int
    precision: float
    coverage: float


@dataclass(frozen=True, eq=False)
class Report:
    """What a fitted `Labeller` or `Tagger` promises, and how it did on held-out labels.

    ``print`` it for a summary. The figures are estimates: only `promise` is promised.

    Attributes
    ----------
    promise : str or None
        The promise with its assumption. None if nothing can be accepted, or if the labelled items
        are plainly no random sample.
    warnings : list of str
    overall : named tuple
        ``size``, ``accepted``, ``precision`` and ``coverage`` of the held-out items.
    by_class : dict
        The same for each class. ``size`` counts the items of that class, and ``coverage`` is the
        share of them that got it. ``accepted`` counts the items that were given the class, and
        ``precision`` is the share of them that is right, or NaN.
    by_group : dict
        The same as `overall` for a tagger's "seen words" and "unseen words".
    columns : dict
        How a labeller uses each column.
    suspects : list
        The given labels most likely wrong, the likeliest first, as (place, given label, other
        label). A place is a row of `X`, or a (sentence, word) pair.
    curve : ndarray of shape (2, n)
        Coverage and precision at each possible cut.
    precision : float
        The target.
    reachable : float or None
        If nothing can be accepted: the highest precision that these labels would have passed.
    labels_needed : int or None
        If nothing can be accepted: roughly how many more random labels would do.

    Examples
    --------
    >>> import probkern as pk
    >>> from sklearn.datasets import load_iris
    >>> report = pk.Labeller(precision=0.99).fit(*load_iris(return_X_y=True)).report_
    >>> report.promise is None, report.reachable >= 0.95, report.by_class[0].size
    (True, True, 50)
    """

    precision: float
    promise: str | None
    warnings: list[str] = field(default_factory=list)
    overall: Figures = field(default=Figures(0, 0, math.nan, math.nan))
    by_class: dict[Any, Figures] = field(default_factory=dict, repr=False)
    by_group: dict[str, Figures] = field(default_factory=dict, repr=False)
    columns: dict[Any, str] = field(default_factory=dict, repr=False)
    suspects: list[tuple] = field(default_factory=list, repr=False)
    curve: np.ndarray = field(default_factory=lambda: np.empty((2, 0)), repr=False)
    reachable: float | None = None
    labels_needed: int | None = None

    def __str__(self) -> str:
        return "\n".join([*verdict(self.promise, self.warnings), *self._details()])

    def _details(self) -> list[str]:
        lines = ["Columns:"] * bool(self.columns)
        lines += [f"  {name}: {use}" for name, use in self.columns.items()]
        if self.overall.accepted:
            rows = [*self.by_class.items(), *self.by_group.items(), ("all", self.overall)]
            lines += ["On held-out labels (estimates):", *figures_table(rows)]
        return lines


def verdict(promise: str | None, warnings: list[str]) -> list[str]:
    return [f"Promise: {promise or 'none.'}", *(f"Warning: {warning}" for warning in warnings)]


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def figures_table(rows: list[tuple[Any, Figures]]) -> list[str]:
    def share(value: float) -> str:
        return "-" if math.isnan(value) else f"{value:.1%}"

    width = max(len(str(name)) for name, _ in rows)
    return [f"  {'':{width}} {'size':>9} {'accepted':>9} {'precision':>9} {'coverage':>9}"] + [
        f"  {name!s:{width}} {f.size:9,} {f.accepted:9,} {share(f.precision):>9} {share(f.coverage):>9}"
        for name, f in rows
    ]


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def group_figures(size: int, accepted: int, right: int) -> Figures:
    return Figures(int(size), int(accepted), _ratio(right, accepted), _ratio(accepted, size))


def class_figures(size: int, accepted: int, right: int) -> Figures:
    return Figures(int(size), int(accepted), _ratio(right, accepted), _ratio(right, size))


def figures_of(held: HeldOut, among: Any = slice(None)) -> Figures:
    accepted = held.accepted[among]
    return group_figures(accepted.size, accepted.sum(), (accepted & held.right[among]).sum())


def measure(held: HeldOut, classes: list, unit: str) -> tuple[dict[str, Any], list[str]]:
    """The report's figures, and a warning for each class that is often given another's label."""

    def tally(labels: np.ndarray) -> np.ndarray:
        return np.bincount(labels, minlength=len(classes))

    wrong = held.accepted & ~held.right
    sizes, taken = tally(held.truths), tally(held.guesses[held.accepted])
    right, lost = tally(held.truths[held.accepted & held.right]), tally(held.truths[wrong])
    warnings = [
        f"Class {classes[c]!r} is often accepted as another: {lost[c]:,} of its {sizes[c]:,} held-out "
        f"{unit} were. Label more of it{', unless it is a slip or stands for no label' * bool(sizes[c] < 3)}."
        for c in np.flatnonzero((lost > 0) & (5 * lost >= sizes))
    ]
    order = np.argsort(-held.scores, kind="stable")
    ends = np.flatnonzero(np.diff(held.scores[order], append=-np.inf) < 0)
    ends = ends[:: -max(1, ends.size // 1000)][::-1]
    # A confident error is suspect if nine in ten of the predictions down to it are right.
    so_far = np.cumsum(held.right[order]) / np.arange(1, order.size + 1)
    depth = np.flatnonzero(so_far >= 0.9).max(initial=0) + 1
    errors = order[: depth * (depth >= 20)]
    errors = errors[(~held.right & (held.accepted | (held.scores >= 0.5)))[errors]][:20]
    return {
        "overall": figures_of(held),
        "by_class": {
            name: class_figures(*f) for name, *f in zip(classes, sizes, taken, right, strict=True)
        },
        "curve": np.array([(ends + 1) / max(order.size, 1), so_far[ends]]),
        "suspects": [
            (held.items[i].tolist(), classes[held.truths[i]], classes[held.guesses[i]])
            for i in errors
        ],
    }, warnings

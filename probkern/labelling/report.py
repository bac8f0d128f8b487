"""What held-out labels say about a labeller or a tagger."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .cut import fewest_rows, find_cut, more_needed, within_reach


class Figures(NamedTuple):
    """Held-out results for one class or group."""

    size: int
    accepted: int
    precision: float
    coverage: float


class HeldOut(NamedTuple):
    """Predictions for labelled items, by models that did not learn from them."""

    items: np.ndarray
    truths: np.ndarray
    guesses: np.ndarray
    scores: np.ndarray
    accepted: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.truths == self.guesses

    def under(self, cuts: np.ndarray) -> "HeldOut":
        """With those accepted that reach the cut of their predicted class."""
        return self._replace(accepted=self.scores >= cuts[self.guesses])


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
        f"{unit} were. Label more of it."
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


def class_cuts(
    held: HeldOut, n_classes: int, precision: float, delta: float, per_class: bool
) -> np.ndarray:
    """The least score to accept for each predicted class: one cut for all, or one for each."""
    groups = [held.guesses == c for c in range(n_classes)] if per_class else [slice(None)]
    cuts = [find_cut(held.scores[g], held.right[g], precision, delta) for g in groups]
    return np.resize(cuts, n_classes)


def explain_nothing(
    held: HeldOut, precision: float, delta: float, per_class: bool, unit: str
) -> tuple[dict[str, Any], str]:
    """Why no cut passed, which precision would, and how many more labels would do."""
    n, least = held.scores.size, fewest_rows(precision, delta)
    groups: list[Any] = [held.guesses == c for c in np.unique(held.guesses)] if per_class else []
    groups = groups or [slice(None)]
    reach = max(within_reach(held.scores[g], held.right[g], precision, delta) or 0 for g in groups)
    needs = [
        math.ceil(more * n / held.scores[g].size)
        for g in groups
        if n and (more := more_needed(held.scores[g], held.right[g], precision, delta))
    ]
    if n < least:
        why = f"it takes at least {least:,} independent labelled {unit}, and there are {n:,}"
    elif needs:
        why = f"{n:,} held-out {unit} are too few to show it"
    else:
        why = f"even the surest predictions are less precise (of all, {held.right.mean():.0%} are right)"
    needed = min(needs) if needs else None
    text = f"Nothing can be accepted at {percent(precision)}{' for any class' * per_class}: {why}. "
    text += (
        f"A precision of {percent(reach)} is within reach. "
        if reach
        else "Not even 50% is within reach. "
    )
    if needed is None:
        needed = max(least, 2 * n) if n < least or reach else None
        text += (
            f"Try {needed:,} more {unit}, picked at random: that helps only if the ranking improves."
            if needed
            else "More labels are unlikely to help unless the labels can be told from the input."
        )
    else:
        text += f"About {needed:,} more labelled {unit}, picked at random, may do."
    return {"reachable": reach or None, "labels_needed": needed}, text


def explain_low_bounds(
    lower: np.ndarray, counts: np.ndarray, n: int, precision: float, unit: str
) -> tuple[dict[str, Any], str]:
    """The same for cells of counts, none of whose bounds reaches the target."""
    reach, sizes = math.floor(100 * lower.max(initial=0)) / 100, counts.sum(axis=1)
    shares = counts.max(axis=1) / np.maximum(sizes, 1)
    hopeful = (shares > precision) & (lower > 0.5)
    # The gap between a share and its bound closes as 1/n with no errors, and as 1/√n with many.
    gaps = (shares - lower)[hopeful] / (shares - precision)[hopeful]
    growth = (gaps ** np.where(shares[hopeful] == 1, 1, 2)).min(initial=math.inf)
    needed = 10 * math.ceil(n * (1.1 * growth - 1) / 10) if hopeful.any() else None
    text = f"Nothing can be accepted at {percent(precision)}: no bound reaches it. "
    text += f"A precision of {percent(reach)} is within reach. " * bool(reach)
    text += f"About {needed:,} more labelled {unit}, picked at random, may do. " if needed else ""
    return {
        "reachable": reach or None,
        "labels_needed": needed,
    }, text + "The calibrated method needs fewer."

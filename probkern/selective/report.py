"""What held-out labels say about a labeller or a tagger."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from .advice import LowBounds, NoThreshold
from .figures import (
    Figures,
    figures_by_class,
    figures_of,
    figures_table,
    precision_curve,
    suspect_items,
)
from .guarantee import Guarantee
from .held_out import HeldOut
from .shift import Shift
from .wording import Unit


class Notice(Protocol):
    """A small record of something that the user should know. Its `str` says it in words."""

    def __str__(self) -> str: ...


@dataclass(frozen=True)
class ConfusedClass:
    """The warning that a fifth or more of a class's held-out items were accepted as another."""

    label: Hashable
    n_lost: int
    size: int
    unit: Unit

    def __str__(self) -> str:
        doubt = ", unless it is a slip or stands for no label" if self.size < 3 else ""
        return (
            f"Class {self.label!r} is often accepted as another: {self.n_lost:,} of its "
            f"{self.size:,} held-out {self.unit} were. Label more of it{doubt}."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What a fitted `Labeller` or `Tagger` guarantees, and how it did on held-out labels.

    ``print`` it for a summary. The figures are estimates: only `promise` is a guarantee.

    Attributes
    ----------
    promise : str or None
        The precision guarantee with its assumption. None if nothing can be accepted, or if the
        labelled items are plainly no random sample.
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
        Coverage and precision at each possible acceptance threshold.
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
    _guarantee: Guarantee | None
    _notices: Sequence[Notice] = ()
    overall: Figures = field(default=Figures(0, 0, math.nan, math.nan))
    by_class: Mapping[Hashable, Figures] = field(default_factory=dict)
    by_group: Mapping[str, Figures] = field(default_factory=dict)
    _column_uses: Mapping[Hashable, Notice] = field(default_factory=dict)
    suspects: Sequence[tuple] = field(default_factory=list)
    curve: np.ndarray = field(default_factory=lambda: np.empty((2, 0)))
    reachable: float | None = None
    labels_needed: int | None = None

    @property
    def promise(self) -> str | None:
        return None if self._guarantee is None else str(self._guarantee)

    @property
    def warnings(self) -> list[str]:
        return [str(notice) for notice in self._notices]

    @property
    def columns(self) -> dict[Hashable, str]:
        return {name: str(use) for name, use in self._column_uses.items()}

    def __repr__(self) -> str:
        shown = "precision", "promise", "warnings", "overall", "reachable", "labels_needed"
        return f"Report({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def __str__(self) -> str:
        lines = verdict(self)
        if self._column_uses:
            lines += ["Columns:", *(f"  {name}: {use}" for name, use in self.columns.items())]
        if self.overall.accepted:
            rows = [*self.by_class.items(), *self.by_group.items(), ("all", self.overall)]
            lines += ["On held-out labels (estimates):", *figures_table(rows)]
        return "\n".join(lines)


def verdict(report: Report) -> list[str]:
    """The lines that give the guarantee and the warnings."""
    return [f"Promise: {report.promise or 'none.'}", *(f"Warning: {w}" for w in report.warnings)]


def make_report(
    held: HeldOut,
    classes: Sequence[Hashable],
    unit: Unit,
    outcome: Guarantee | NoThreshold | LowBounds,
    notices: Sequence[Notice],
) -> Report:
    """The report on held-out items. The `outcome` is the guarantee, or why there is none."""
    lost = np.bincount(held.truths[held.accepted & ~held.right], minlength=len(classes))
    sizes = np.bincount(held.truths, minlength=len(classes))
    confused = [
        ConfusedClass(classes[c], int(lost[c]), int(sizes[c]), unit)
        for c in np.flatnonzero((lost > 0) & (5 * lost >= sizes)).tolist()
    ]
    suspects = held.take(suspect_items(held))
    report = Report(
        precision=outcome.precision,
        _guarantee=None,
        _notices=[*notices, *confused],
        overall=figures_of(held),
        by_class=figures_by_class(held, classes),
        suspects=[
            (tuple(item) if isinstance(item, list) else item, classes[truth], classes[guess])
            for item, truth, guess in zip(
                suspects.items.tolist(), suspects.truths, suspects.guesses, strict=True
            )
        ],
        curve=precision_curve(held),
    )
    if isinstance(outcome, Guarantee):
        return replace(report, _guarantee=outcome)
    return replace(
        report,
        _notices=[outcome, *report._notices],
        reachable=outcome.reachable,
        labels_needed=outcome.labels_needed,
    )


def withdrawn(report: Report, cause: Notice) -> Report:
    """The report with no guarantee, and with the cause as its first warning."""
    return replace(report, _guarantee=None, _notices=[cause, *report._notices])


def restored(report: Report, guarantee: Guarantee | None) -> Report:
    """The report as it stands for items that show no shift."""
    return replace(without_notices(report, Shift), _guarantee=guarantee)


def shift_in(report: Report) -> Shift | None:
    return next((notice for notice in report._notices if isinstance(notice, Shift)), None)


def with_notices(report: Report, notices: Sequence[Notice]) -> Report:
    """The report with these warnings too, if it does not have them yet."""
    new = [notice for notice in notices if notice not in report._notices]
    return replace(report, _notices=[*report._notices, *new])


def without_notices(report: Report, kind: type) -> Report:
    return replace(report, _notices=[n for n in report._notices if not isinstance(n, kind)])


def with_column_uses(report: Report, uses: Mapping[Hashable, Notice]) -> Report:
    return replace(report, _column_uses={**report._column_uses, **uses})

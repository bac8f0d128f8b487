"""Precision and coverage on items whose labels are known. These are estimates."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .held_out import HeldOut

_MOST_SUSPECTS = 20


class Figures(NamedTuple):
    """Held-out results for one class or group."""

    size: int
    accepted: int
    precision: float
    coverage: float


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def group_figures(size: int, accepted: int, right: int) -> Figures:
    return Figures(int(size), int(accepted), _ratio(right, accepted), _ratio(accepted, size))


def class_figures(size: int, accepted: int, right: int) -> Figures:
    return Figures(int(size), int(accepted), _ratio(right, accepted), _ratio(right, size))


def figures_of(held: HeldOut) -> Figures:
    return group_figures(
        held.accepted.size, held.accepted.sum(), (held.accepted & held.right).sum()
    )


def figures_by_class(held: HeldOut, classes: Sequence[Hashable]) -> dict[Hashable, Figures]:
    sizes = np.bincount(held.truths, minlength=len(classes))
    accepted = np.bincount(held.guesses[held.accepted], minlength=len(classes))
    right = np.bincount(held.truths[held.accepted & held.right], minlength=len(classes))
    return {name: class_figures(sizes[c], accepted[c], right[c]) for c, name in enumerate(classes)}


def _ranked(held: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """The items from the highest score down, and the precision down to each."""
    order = np.argsort(-held.scores, kind="stable")
    return order, np.cumsum(held.right[order]) / np.arange(1, order.size + 1)


def precision_curve(held: HeldOut) -> np.ndarray:
    """Coverage and precision at each possible threshold, thinned to about a thousand."""
    order, precision = _ranked(held)
    ends = np.flatnonzero(np.diff(held.scores[order], append=-np.inf) < 0)
    ends = ends[:: -max(1, ends.size // 1000)][::-1]
    return np.array([(ends + 1) / max(order.size, 1), precision[ends]])


def suspect_items(held: HeldOut) -> np.ndarray:
    """The confident errors, down to where nine in ten of the predictions are still right."""
    order, precision = _ranked(held)
    depth = np.flatnonzero(precision >= 0.9).max(initial=0) + 1
    if depth < 20:
        return order[:0]
    is_confident_error = ~held.right & (held.accepted | (held.scores >= 0.5))
    top = order[:depth]
    return top[is_confident_error[top]][:_MOST_SUSPECTS]


def figures_table(rows: Sequence[tuple[Hashable, Figures]]) -> list[str]:
    def share(value: float) -> str:
        return "-" if math.isnan(value) else f"{value:.1%}"

    width = max(len(str(name)) for name, _ in rows)
    header = f"  {'':{width}} {'size':>9} {'accepted':>9} {'precision':>9} {'coverage':>9}"
    return [header] + [
        f"  {name!s:{width}} {f.size:9,} {f.accepted:9,} {share(f.precision):>9} {share(f.coverage):>9}"
        for name, f in rows
    ]

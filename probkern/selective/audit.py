"""Audits: items drawn at random from those to be labelled, and then labelled by a person.

No model learns from them. So they are a calibration set for these very items, however the labels
that trained the model were chosen.
"""

import math
from dataclasses import replace

import numpy as np

from ..priors import uniform
from .advice import LowBounds, NoThreshold
from .guarantee import Goal
from .held_out import HeldOut, class_thresholds
from .report import ConfusedClass, Report, with_notices
from .shift import Shift
from .threshold import fewest_items, find_threshold

_DRAW_STREAM, _ROUNDING_STREAM = 101, 102  # apart from those that deal the folds
_SHARE_BY_CLASS = 0.2  # of δ


def draw(eligible: np.ndarray, n: int, seed: int) -> np.ndarray:
    """Mark n of the eligible items, each as likely as any other."""
    places = np.flatnonzero(eligible)
    # The number of eligible items picks the stream, so that a further draw owes nothing to this one.
    keys = uniform(range(places.size), (), seed, _DRAW_STREAM + 2 * places.size)
    drawn = np.zeros(eligible.size, bool)
    drawn[places[np.argsort(keys, kind="stable")[:n]]] = True
    return drawn


def draw_at_rate(eligible: np.ndarray, rate: float, seed: int) -> np.ndarray:
    """Mark each eligible item with this probability, and as near that share of them as can be.

    Items that join after an audit was drawn must have the chance that the others had.
    """
    n = int(eligible.sum())
    (rounding,) = uniform(range(1), (), seed, _ROUNDING_STREAM + 2 * n)
    return draw(eligible, int(rate * n + rounding), seed)


def audit_thresholds(held: HeldOut, n_classes: int, goal: Goal) -> np.ndarray:
    """The least score to accept for each predicted class.

    Under a shift, a model may be sure and wrong about one class and still right about another. So a
    part of δ goes to testing the large classes each on its own. If each is precise enough, so are all
    together. Both ways hold at once, by the union bound, and the one that accepts more is taken.
    """
    precision, delta = goal.precision, goal.delta
    # Which classes are tested, and at what level, depends on the guesses and never on the labels.
    sizes = np.bincount(held.guesses, minlength=n_classes)
    spare = _SHARE_BY_CLASS * delta
    large = np.flatnonzero(sizes >= fewest_items(precision, spare / 2))
    if goal.per_class or not large.size or sizes.max() == sizes.sum():
        return class_thresholds(held, n_classes, precision, delta, goal.per_class)
    together = class_thresholds(held, n_classes, precision, delta - spare, per_class=False)
    apart = np.full(n_classes, np.inf)
    for c in large:
        own = held.take(held.guesses == c)
        apart[c] = find_threshold(own.scores, own.right, precision, spare / large.size)
    return max(together, apart, key=lambda thresholds: held.under(thresholds).accepted.sum())


def advised_size(goal: Goal) -> int:
    """Enough to pass with a few errors, in hundreds."""
    return 100 * max(2, math.ceil(4 * fewest_items(goal.precision, goal.delta) / 100))


def audited_report(before: Report, on_audit: Report) -> Report:
    """The audit's guarantee and figures, with what the report before it says of the training data.

    The audit's own errors are not listed as suspects: to check those alone would bias it.
    """
    replaced = Shift | NoThreshold | LowBounds | ConfusedClass
    lasting = [notice for notice in before._notices if not isinstance(notice, replaced)]
    report = replace(on_audit, suspects=before.suspects, _column_uses=before._column_uses)
    return with_notices(report, lasting)

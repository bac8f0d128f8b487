"""Why nothing can be accepted, and what would help."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from .guarantee import Goal
from .held_out import HeldOut
from .threshold import fewest_items, more_needed, within_reach
from .wording import Unit, percent


class Obstacle(Enum):
    BELOW_MINIMUM = auto()  # so few items could not pass even with no error
    TOO_FEW = auto()  # the best predictions are precise enough, but too few to show it
    IMPRECISE = auto()


@dataclass(frozen=True)
class NoThreshold:
    """The warning that no acceptance threshold passed its test."""

    precision: float
    per_class: bool
    unit: Unit
    obstacle: Obstacle
    reachable: float | None  # the highest precision that would have passed
    labels_needed: int | None
    needed_is_estimated: bool  # from the held-out errors; otherwise it is only worth a try
    n_held_out: int = 0  # this and the rest are set where the obstacle is about them
    minimum: int = 0
    accuracy: float = 0.0

    def __str__(self) -> str:
        scope = " for any class" if self.per_class else ""
        reach = "Not even 50%" if self.reachable is None else _precision_of(self.reachable)
        return (
            f"Nothing can be accepted at {percent(self.precision)}{scope}: {self._cause()}. "
            f"{reach} is within reach. {self._remedy()}"
        )

    def _cause(self) -> str:
        if self.obstacle is Obstacle.BELOW_MINIMUM:
            return (
                f"it takes at least {self.minimum:,} independent labelled {self.unit}, and there "
                f"are {self.n_held_out:,}"
            )
        if self.obstacle is Obstacle.TOO_FEW:
            return f"{self.n_held_out:,} held-out {self.unit} are too few to show it"
        return (
            f"even the surest predictions are less precise (of all, {self.accuracy:.0%} are right)"
        )

    def _remedy(self) -> str:
        if self.labels_needed is None:
            return "More labels are unlikely to help unless the labels can be told from the input."
        if self.needed_is_estimated:
            return _more_may_do(self.labels_needed, self.unit)
        return (
            f"Try {self.labels_needed:,} more {self.unit}, picked at random: that helps only if the "
            "ranking improves."
        )


@dataclass(frozen=True)
class LowBounds:
    """The warning that no lower bound from counts reaches the precision."""

    precision: float
    unit: Unit
    reachable: float | None
    labels_needed: int | None

    def __str__(self) -> str:
        sentences = [f"Nothing can be accepted at {percent(self.precision)}: no bound reaches it."]
        if self.reachable:
            sentences.append(f"{_precision_of(self.reachable)} is within reach.")
        if self.labels_needed:
            sentences.append(_more_may_do(self.labels_needed, self.unit))
        return " ".join([*sentences, "The calibrated method needs fewer."])


def _precision_of(share: float) -> str:
    return f"A precision of {percent(share)}"


def _more_may_do(n: int, unit: Unit) -> str:
    return f"About {n:,} more labelled {unit}, picked at random, may do."


def explain_no_threshold(held: HeldOut, goal: Goal, unit: Unit) -> NoThreshold:
    n, minimum = held.scores.size, fewest_items(goal.precision, goal.delta)
    groups = [held]
    if goal.per_class and n:
        groups = [held.take(held.guesses == c) for c in np.unique(held.guesses)]
    reach, needs = 0.0, []
    for group in groups:
        test = group.scores, group.right, goal.precision, goal.delta
        reach = max(reach, within_reach(*test) or 0)
        more = more_needed(*test) if n else None
        if more:
            needs.append(math.ceil(more * n / group.scores.size))

    if n < minimum:
        obstacle = Obstacle.BELOW_MINIMUM
    elif needs:
        obstacle = Obstacle.TOO_FEW
    else:
        obstacle = Obstacle.IMPRECISE
    needed = min(needs, default=None)
    if needed is None and (n < minimum or reach):
        needed = max(minimum, 2 * n)
    return NoThreshold(
        precision=goal.precision,
        per_class=goal.per_class,
        unit=unit,
        obstacle=obstacle,
        reachable=reach or None,
        labels_needed=needed,
        needed_is_estimated=bool(needs),
        n_held_out=n,
        minimum=minimum,
        accuracy=float(held.right.mean()) if n else 0.0,
    )


def explain_low_bounds(
    lower: np.ndarray, counts: np.ndarray, n: int, precision: float, unit: Unit
) -> LowBounds:
    """`counts` has a row for each cell, and `lower` the bound on its commonest class."""
    reach = math.floor(100 * lower.max(initial=0)) / 100
    shares = counts.max(axis=1) / np.maximum(counts.sum(axis=1), 1)
    hopeful = (shares > precision) & (lower > 0.5)
    # The gap between a share and its bound closes as 1/n with no errors, and as 1/√n with many.
    gaps = (shares - lower)[hopeful] / (shares - precision)[hopeful]
    growth = (gaps ** np.where(shares[hopeful] == 1, 1, 2)).min(initial=math.inf)
    needed = 10 * math.ceil(n * (1.1 * growth - 1) / 10) if hopeful.any() else None
    return LowBounds(precision, unit, reach or None, needed)

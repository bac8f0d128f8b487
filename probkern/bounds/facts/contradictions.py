"""Whether facts and tables can hold together, and the fewest of them that cannot."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

from ..agreement import Slack
from ..domain import Domain
from ..solvers.program import RESOLUTION
from ..tables import Table
from .branching import least_value
from .linear_program import Fraction, Infeasible, scaled
from .masses import TooWide, arrange
from .quantities import Fact, Quantity, events_of
from .relaxation import Relaxation

T = TypeVar("T")

ROOMS = (0.0, 1e-9, 1e-6)  # how far facts may be off, tried in turn: the last is float32's rounding
MAX_SUBSETS = 500  # tried in search of a set smaller than the first that is found
_WORK = 300_000  # subsets × cells


def can_hold(tables: list[Table], facts: Sequence[Fact], domain: Domain, slack: Slack) -> bool:
    """False only if that is proved. Facts may not get by through making their evidence impossible."""
    sides = [fact.left - fact.right for fact in facts]
    try:
        masses = arrange(tables, domain.sizes, list(events_of(sides, domain)))
        relaxation = Relaxation(masses, domain, slack, facts, ROOMS[-1])
        if empties_a_group(relaxation, sides, domain, slack):
            return False
        if relaxation.ratios:
            least_value(relaxation, Fraction({}, relaxation.one))
    except Infeasible:
        return False
    except TooWide:
        pass
    return True


def empties_a_group(
    relaxation: Relaxation, sides: Sequence[Quantity], domain: Domain, slack: Slack
) -> bool:
    """Whether the facts leave no probability to evidence of theirs that the tables allow."""
    evidence = relaxation.evidence(*sides)
    if relaxation.most_positive(evidence)[0] > RESOLUTION:
        return False
    plain = Relaxation(relaxation.masses, domain, slack, (), 0.0)
    return any(
        relaxation.program.minimise(scaled(-1, after)).value >= -RESOLUTION
        and plain.program.minimise(scaled(-1, before)).value < -10 * RESOLUTION
        for after, before in zip(evidence, plain.evidence(*sides), strict=True)
    )


def smallest_conflict(
    tables: list[Table], facts: Sequence[Fact], domain: Domain, slack: Slack
) -> tuple[list[Table], list[Fact]]:
    """The fewest facts that fail with the tables, and then the fewest tables that they need."""
    cells = sum(table.low.size for table in tables)
    tries = min(_WORK // (cells + 1), MAX_SUBSETS)
    conflicting = _smallest(facts, lambda some: not can_hold(tables, some, domain, slack), tries)
    return _smallest(
        tables, lambda some: not can_hold(some, conflicting, domain, slack), tries
    ), conflicting


def _smallest(items: Sequence[T], fails: Callable[[list[T]], bool], tries: int) -> list[T]:
    """A failing subset with no item to spare. It is the smallest, if `tries` covers the smaller."""

    def fails_at(places: Sequence[int]) -> bool:
        return fails([items[i] for i in sorted(places)])

    # Each round bisects for the shortest start of the rest that still fails: its last is needed.
    needed: list[int] = []
    rest = len(items)
    while rest and not fails_at(needed):
        low, high = 0, rest
        while high - low > 1:
            middle = (low + high) // 2
            if fails_at([*needed, *range(middle)]):
                high = middle
            else:
                low = middle
        needed.append(low)
        rest = low
    for size in range(1, len(needed)):
        tries -= math.comb(len(items), size)
        if tries < 0:
            break
        if smaller := next(filter(fails_at, combinations(range(len(items)), size)), None):
            return [items[i] for i in smaller]
    return [items[i] for i in sorted(needed)]

"""Check that tables agree on the variables that they share."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .domain import Domain, spell
from .errors import ContradictionError
from .solvers.structure import peel
from .tables import Table


class Slack(NamedTuple):
    """The largest disagreement that was let pass as floating-point error."""

    absolute: float = 0.0
    relative: float = 0.0


def _shared_margins(tables: list[Table]) -> list[tuple[tuple[int, ...], list[Table]]]:
    """Sets of variables that several tables have, smallest first.

    This covers every overlap of tables that form no cycle. In a cycle, overlaps of four variables
    or more are left to the linear program.
    """
    holders = defaultdict(list)
    for table in tables:
        for size in (1, 2, 3):
            for variables in combinations(table.over, size):
                holders[variables].append(table)
    shared = [item for item in holders.items() if len(item[1]) > 1]
    for ear, parent in peel([table.over for table in tables])[0]:
        overlap = tuple(v for v in tables[ear].over if v in tables[parent].over)
        if len(overlap) > 3:
            shared.append((overlap, [tables[ear], tables[parent]]))
    return sorted(shared, key=lambda item: len(item[0]))


def check_agreement(tables: list[Table], domain: Domain, advice: Sequence[object]) -> Slack:
    """Raise ContradictionError if two tables differ on a margin by more than float32's rounding.

    The message ends with each piece of `advice`.
    """
    slack = Slack()
    for variables, holders in _shared_margins(tables):
        lows = np.array([t.low.sum(t.axes_outside(variables)) for t in holders])
        highs = lows
        if not all(t.exact for t in holders):
            highs = np.array([t.high.sum(t.axes_outside(variables)) for t in holders])
        most = lows.max(axis=0)
        gaps = most - highs.min(axis=0)
        excess = gaps - np.maximum(1e-6 * most, 1e-9)
        if excess.max() > 0:
            index = np.unravel_index(excess.argmax(), gaps.shape)
            low, high = lows[:, *index], highs[:, *index]
            first, second = sorted((low.argmax(), high.argmin()))
            says = [
                f"{low[t]:.8g}" if low[t] == high[t] else f"{low[t]:.6g} to {high[t]:.6g}"
                for t in (first, second)
            ]
            name = holders[first].name
            raise ContradictionError(
                f"{name[0].upper()}{name[1:]} and {holders[second].name} contradict each other on "
                f"{', '.join(repr(domain.names[v]) for v in variables)}: for "
                f"{spell(domain.cell(variables, index))}, one gives {says[0]} and the other "
                f"{says[1]}, a gap of {gaps[index]:.3g}. {' '.join(map(str, advice))}"
            )
        relative = (gaps / np.maximum(most, 1e-300)).max()
        slack = Slack(max(slack.absolute, gaps.max()), max(slack.relative, relative))
    return slack

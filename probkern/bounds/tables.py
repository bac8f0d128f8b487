"""Tables and events as the solvers see them: variables and states are numbers."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# An event allows a set of states for each of some variables, and leaves the rest free.
Event = dict[int, np.ndarray]
Numbers = float | np.ndarray  # one for a single query, or an array for many rows


class Bounds(NamedTuple):
    """A table whose cells are known only to lie in intervals.

    Parameters
    ----------
    low, high : array-like or pandas crosstab
        The least and greatest value of each cell.

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals({("y",): pk.Bounds([0.2, 0.5], [0.6, 0.7])})
    >>> print(m.bounds({"y": 0}))
    [0.3, 0.5] (linear program)
    """

    low: ArrayLike
    high: ArrayLike


@dataclass(frozen=True, eq=False)
class Table:
    """Probabilities over variables in increasing order. An exact table has `high is low`."""

    over: tuple[int, ...]
    low: np.ndarray
    high: np.ndarray
    name: str
    total: float | None = None  # the sample's size, if the cells were counts
    # The low and the high counts, if their total is unknown. All cells share that total, which
    # `low` and `high` cannot say: they are valid, but allow more.
    counts: np.ndarray | None = None

    @property
    def exact(self) -> bool:
        return self.high is self.low

    def axes_outside(self, variables: Container[int]) -> tuple[int, ...]:
        return tuple(axis for axis, v in enumerate(self.over) if v not in variables)

    def holds(self, event: Event, among: Container[int] | None = None) -> np.ndarray:
        """Which cells the event allows, judged on all variables or on those of `among`."""
        return allowed(self.over, self.low.shape, event, among)


def allowed(
    over: tuple[int, ...], shape: tuple[int, ...], event: Event, among: Container[int] | None = None
) -> np.ndarray:
    mask = np.ones(shape, bool)
    for axis, v in enumerate(over):
        if v in event and (among is None or v in among):
            mask &= event[v].reshape((-1,) + (1,) * (len(over) - axis - 1))
    return mask


def both(first: Event, second: Event) -> Event:
    return first | second | {v: first[v] & second[v] for v in first.keys() & second.keys()}


def is_pinned(event: Event, v: int) -> bool:
    return v in event and int(np.count_nonzero(event[v])) <= 1


class Term(NamedTuple):
    """Cells that a result rests on. It rises with them if `sign` is 1, and falls if it is −1."""

    table: Table
    mask: np.ndarray
    sign: int


class Mass(NamedTuple):
    """A bound on a probability, and the cells that give it."""

    value: float
    terms: list[Term]


def negated(terms: Iterable[Term]) -> list[Term]:
    return [Term(table, mask, -sign) for table, mask, sign in terms]


def summed(masses: Iterable[Mass]) -> Mass:
    masses = list(masses)
    return Mass(sum(m.value for m in masses), [term for m in masses for term in m.terms])


def difference(first: Mass, second: Mass) -> Mass:
    """first − second, or 0 if that is negative."""
    return Mass(max(first.value - second.value, 0.0), first.terms + negated(second.terms))


def least_in(table: Table, mask: np.ndarray) -> Mass:
    """The least mass that one table allows on these cells."""
    inside = float(table.low[mask].sum())
    if not table.exact:
        left_over = 1 - float(table.high[~mask].sum())
        if left_over > inside:
            return Mass(left_over, [Term(table, ~mask, -1)])
    return Mass(inside, [Term(table, mask, 1)])


def most_in(table: Table, mask: np.ndarray) -> Mass:
    """The greatest mass that one table allows on these cells."""
    inside = float(table.high[mask].sum())
    if not table.exact:
        left_over = 1 - float(table.low[~mask].sum())
        if left_over < inside:
            return Mass(max(left_over, 0.0), [Term(table, ~mask, -1)])
    return Mass(inside, [Term(table, mask, 1)])


def smallest(masses: Iterable[Mass]) -> Mass:
    return min(masses, key=lambda mass: mass.value)

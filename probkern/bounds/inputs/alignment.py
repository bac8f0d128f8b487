"""Put labelled tables on one set of variables and states, and check each one's cells."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from ..._run.checks import listing
from ..domain import Domain, spell
from ..errors import Advice
from ..tables import Table
from .named_table import NamedTable, check_size

SUM_TOLERANCE = 1e-6  # wide enough for tables held in float32


def find_domain(tables: list[NamedTable], declared: Mapping, first: Iterable = ()) -> Domain:
    """Variables in the order of `first` and then of appearance; numbered ones by their number."""
    names = dict.fromkeys([*first, *(name for table in tables for name in table.over)])
    for name, labels in declared.items():
        if name not in names and not labels:
            raise ValueError(f"states gives {name!r} no states.")
        names.setdefault(name)
        if len(set(labels)) < len(labels):
            raise ValueError(f"states lists a state of {name!r} twice: {listing(labels)}.")
    seen = _states_in(tables, declared)
    order = list(names)
    numbered = [name for name in order if isinstance(name, Integral)]
    if len(numbered) >= max(len(order) - 1, 2):
        order = [*sorted(numbered), *(name for name in order if not isinstance(name, Integral))]
    return Domain({name: declared.get(name) or seen[name] for name in order})


def _states_in(tables: list[NamedTable], declared: Mapping) -> dict[Hashable, dict]:
    """Each variable's labels, as an ordered set; 0, 1, … if only bare arrays have it."""
    seen: dict[Hashable, dict] = {}
    for table in tables:
        for name, labels in zip(table.over, table.labels or (), strict=False):
            if name in seen and name not in declared and seen[name].keys().isdisjoint(labels):
                raise ValueError(
                    f"The {table.name} gives {name!r} the states {listing(labels)}, but an earlier "
                    f"table gives it {listing(seen[name])}. Spell them alike."
                )
            seen.setdefault(name, {}).update(dict.fromkeys(labels))
    for table in tables:
        for name, size in zip(table.over, table.low.shape, strict=True):
            is_set = table.labels is None and isinstance(declared.get(name), _Unordered)
            if is_set and not all(isinstance(state, Real) for state in declared[name]):
                raise ValueError(
                    f"The states of {name!r} are a set, which has no order. Give a list, in the "
                    f"order of the {table.name}."
                )
            seen.setdefault(name, dict.fromkeys(range(size)))
    return seen


def declared_states(states: Mapping | None) -> dict[Hashable, tuple]:
    """Each variable's states, in the order that was meant."""
    if states is None:
        return {}
    if not hasattr(states, "items"):
        raise TypeError(f"`states` must be a dict from variables to their states, got {states!r}.")
    return {name: _in_order(name, labels) for name, labels in states.items()}


def _in_order(name: Hashable, labels: Iterable[Hashable]) -> tuple:
    if not isinstance(labels, Iterable):
        raise TypeError(f"The states of {name!r} must be a list, got {labels!r}.")
    if isinstance(labels, Mapping):
        numbers = [place for place in labels.values() if isinstance(place, Integral)]
        if sorted(numbers) == list(range(len(labels))):  # from each state to its place
            return tuple(sorted(labels, key=labels.__getitem__))
    if isinstance(labels, set | frozenset):
        return _Unordered(sorted(labels, key=_numbers_first))
    return tuple(labels.tolist() if hasattr(labels, "tolist") else labels)


def _numbers_first(state: Hashable) -> tuple[int, Real | str]:
    return (0, state) if isinstance(state, Real) else (1, str(state))


class _Unordered(tuple):
    """States that came as a set, and so cannot say which place in an array is whose."""


class BorrowedOrder(NamedTuple):
    """A note: a table without labels takes its states from another, and may mean another order."""

    table: str
    variable: Hashable
    states: Sequence[Hashable]
    argument: str = "states"

    def __str__(self) -> str:
        return (
            f"The {self.table} has no labels, so its states of {self.variable!r} were taken in the "
            f"order of another table: {listing(self.states)}. If it has them in another order, "
            f"give it labels, or give that order in `{self.argument}`."
        )


def is_sorted(states: Sequence) -> bool:
    try:
        return all(first < second for first, second in pairwise(states))
    except TypeError:
        return False


def borrowed_orders(
    given: list[NamedTable], declared: Mapping, domain: Domain
) -> list[BorrowedOrder]:
    """Where an array's states may be taken in an order that its author did not mean.

    Ascending numbers leave no doubt. Other sorted states leave none if their shares all differ,
    because a wrong order then shows as a contradiction.
    """
    labelled = {name for table in given if table.labels is not None for name in table.over}
    found: dict[Hashable, BorrowedOrder] = {}
    for table in given:
        for axis, name in enumerate(table.over if table.labels is None else ()):
            if name not in labelled or name in declared or name in found:
                continue
            states = domain.states[domain.variable(name)]
            shares = np.sort(np.moveaxis(table.low, axis, 0).reshape(len(states), -1).sum(axis=1))
            have_ties = (np.diff(shares) < 0.05 * shares[1:]).any()
            if not is_sorted(states) or (have_ties and not isinstance(states[0], Real)):
                found[name] = BorrowedOrder(table.name, name, states)
    return list(found.values())


def align(table: NamedTable, domain: Domain) -> Table:
    """Check a table's cells, and turn them into probabilities over the whole domain."""
    over = [domain.variable(name) for name in table.over]
    shape = tuple(domain.sizes[v] for v in over)
    check_size(shape, table.name)
    if table.labels is None and table.low.shape != shape:
        axes = zip(table.over, table.low.shape, shape, strict=True)
        name, size, wanted = next((name, n, m) for name, n, m in axes if n != m)
        raise ValueError(
            f"The {table.name} has shape {table.low.shape}, which gives {name!r} {size} states, "
            f"but it has {wanted} elsewhere."
        )

    def placed(cells: np.ndarray) -> np.ndarray:
        if table.labels is not None:
            given = cells
            cells = np.zeros(shape)
            axes = zip(over, table.labels, strict=True)
            place = f" in {table.name}"
            cells[np.ix_(*([domain.code(v, s, place) for s in axis] for v, axis in axes))] = given
        _refuse(~np.isfinite(cells), cells, "is not a finite number", table, domain)
        _refuse(cells < 0, cells, "is negative", table, domain)
        return cells.astype(float)

    low = placed(table.low)
    high = low if table.high is table.low else placed(table.high)
    _refuse(low > high, low, "is above its high end", table, domain)
    exact = high is low
    total = float(low.sum()) if table.counts and exact else None
    counts = None
    if table.margins and (known_total := table.total):
        low, high = low / known_total, np.minimum(high / known_total, 1)
    else:
        if table.keeps_counts and not exact:
            counts = np.array([cells.transpose(np.argsort(over)) for cells in (low, high)])
        to_shares = _from_counts if table.counts else _normalised
        low, high = to_shares(low, high, table.name)
    low, high = (np.ascontiguousarray(cells.transpose(np.argsort(over))) for cells in (low, high))
    return Table(tuple(sorted(over)), low, low if exact else high, table.name, total, counts)


def _refuse(
    bad: np.ndarray, cells: np.ndarray, why: str, table: NamedTable, domain: Domain
) -> None:
    if bad.any():
        index = np.argwhere(bad)[0]
        cell = spell(domain.cell(map(domain.variable, table.over), index))
        value = f"{cells[tuple(index)]:g}".replace("nan", "NaN").replace("inf", "infinity")
        raise ValueError(f"In {table.name}, the cell {cell} {why}: {value}.")


def _from_counts(low: np.ndarray, high: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    if not low.any():
        raise ValueError(f"The {name} has no counts: every cell is 0.")
    # A share is least when its count is low and all the others are high.
    return low / (high.sum() - (high - low)), high / (low.sum() + (high - low))


def _normalised(low: np.ndarray, high: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    least, most = low.sum(), high.sum()
    if least - SUM_TOLERANCE <= 1 <= most + SUM_TOLERANCE:
        scale = np.clip(1, least, most)
        return low / scale, np.minimum(high / scale, 1)
    if high is low:
        advice = (
            Advice.ROUNDING
            if abs(least - 1) < 0.2
            else "For counts, use Marginals.from_counts. Shares must be of the whole, not of a row."
        )
        raise ValueError(f"The {name} sums to {least:.8g}, not to 1. {advice}")
    message = f"The {name} cannot sum to 1: its cells sum to between {least:.8g} and {most:.8g}."
    if least <= 100 <= most:
        message += " Divide percentages by 100."
    raise ValueError(message)

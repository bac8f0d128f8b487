"""The unknowns of the linear program, on a tree decomposition.

Each cell of each bag has a mass for each status, whose bits say which of some events are broken in
its subtree. Children are merged one at a time, by a stage of masses w(cell, status so far, child's
status) whose new status is the union of the two. Only combinations that can occur get an unknown.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..tables import Event, Table, allowed
from .structure import Scope, children_of, first_covering, holders_of, junction_tree

BOTH_HOLD, ONLY_EVIDENCE = 0, 1  # statuses, if the events are (query and evidence, evidence)


class TooManyUnknowns(Exception):
    """The stages would pass their limit."""


class Stage(NamedTuple):
    """Unknowns start, start + 1, …: each is a cell of the bag with a status."""

    bag: Scope
    start: int
    cell: np.ndarray
    status: np.ndarray

    @property
    def unknowns(self) -> np.ndarray:
        return np.arange(self.start, self.start + self.cell.size)


class Join(NamedTuple):
    """Two stages have equal mass for each key. `upper` is nearer the root."""

    upper: Stage
    upper_keys: np.ndarray
    lower: Stage
    lower_keys: np.ndarray


class StageTree(NamedTuple):
    """All the unknowns of one program, and how they are tied together."""

    size: int
    root: Stage
    joins: list[Join]  # from the leaves to the root
    cells: sparse.csr_array  # from the unknowns to the cells of the tables, one after another
    first: dict[Scope, Stage]  # a stage of each bag

    @property
    def starts(self) -> list[int]:
        """Where each stage begins. All but the root are the lower side of one join."""
        return sorted([self.root.start, *(join.lower.start for join in self.joins)])

    def balance(self) -> sparse.csr_array:
        """The matrix that is 0 on unknowns that satisfy every join."""
        entries = []
        top = 0
        for upper, upper_keys, lower, lower_keys in self.joins:
            keys, rows = np.unique(np.r_[upper_keys, lower_keys], return_inverse=True)
            signs = np.repeat([1.0, -1.0], [upper_keys.size, lower_keys.size])
            entries.append((top + rows, np.r_[upper.unknowns, lower.unknowns], signs))
            top += keys.size
        return _matrix(entries, (top, self.size))


def _matrix(entries: list, shape: tuple[int, int]) -> sparse.csr_array:
    if not entries:
        return sparse.csr_array(shape)
    rows, columns, values = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((values, (rows, columns)), shape=shape)


def stage_tree(
    tables: list[Table],
    bags: list[Scope],
    sizes: list[int],
    events: list[Event],
    most_unknowns: float = math.inf,
) -> StageTree:
    """Lay out the stages of these bags. Bit i of a status says that `events[i]` is broken."""
    width = 1 << len(events)  # a key is width · cell + status
    links = junction_tree(bags)
    assert links is not None
    children = children_of(links)

    size = 0
    joins = []
    first: dict[Scope, Stage] = {}
    last: dict[int, Stage] = {}
    for place in reversed(range(len(links))):
        bag = bags[links[place].scope]
        shape = tuple(sizes[v] for v in bag)
        status = np.zeros(shape, np.int64)
        for bit, event in enumerate(events):
            status[~allowed(bag, shape, event)] += 1 << bit
        stage = Stage(bag, size, np.arange(status.size), status.ravel())
        if not children[place]:
            first[bag] = stage
            size += status.size
        for child in children[place]:
            below = last[child]
            separator = links[child].separator
            below_keys = width * _margin_cells(below, separator, sizes) + below.status
            own_keys = width * stage.cell + stage.status
            states = np.unique(own_keys)
            cells, statuses = np.divmod(states, width)
            options = np.arange(width) if width <= 4 else np.unique(below.status)
            if size + states.size * options.size > most_unknowns:
                raise TooManyUnknowns
            shared = _margin_cells(stage._replace(cell=cells), separator, sizes)
            keys = width * shared[:, None] + options
            which, theirs = np.nonzero(np.isin(keys, below_keys))
            merged = Stage(bag, size, cells[which], statuses[which] | options[theirs])
            joins.append(Join(merged, keys[which, theirs], below, below_keys))
            if first.setdefault(bag, merged) is not merged:
                joins.append(Join(merged, states[which], stage, own_keys))
            stage = merged
            size += which.size
        last[place] = stage
    return StageTree(size, last[0], joins, _to_cells(tables, bags, first, sizes, size), first)


def _margin_cells(stage: Stage, variables: Scope, sizes: list[int]) -> np.ndarray:
    """The cell in which each unknown falls, in its bag's margin on these variables."""
    kept = [sizes[v] if v in variables else 1 for v in stage.bag]
    index = np.empty([sizes[v] for v in stage.bag], np.int64)
    index[...] = np.arange(math.prod(kept)).reshape(kept)
    return index.ravel()[stage.cell]


def _to_cells(
    tables: list[Table], bags: list[Scope], stages: dict[Scope, Stage], sizes: list[int], size: int
) -> sparse.csr_array:
    """The matrix that sums the `size` unknowns to the cells of the tables."""
    holders = holders_of(bags)
    entries = []
    top = 0
    for table in tables:
        place = first_covering(table.over, bags, holders)
        assert place is not None
        stage = stages[bags[place]]
        rows = top + _margin_cells(stage, table.over, sizes)
        entries.append((rows, stage.unknowns, np.ones(stage.cell.size)))
        top += table.low.size
    return _matrix(entries, (top, size))

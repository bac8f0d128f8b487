"""Bounds for many rows: compiled where a formula serves them all, and one by one elsewhere."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._core.bounds.closed_form import best_tree_masses, junction_masses, sum_of_others
from .._run.blocks import map_blocks, spans
from .._run.memory import require_memory
from .._run.progress import progress
from .._run.types import TableLike
from . import confidence_limits
from .errors import ImpossibleEvidenceError
from .facts.knowledge import Knowledge
from .inputs.observations import encode_rows
from .results import Interval, costliest
from .solvers import structure
from .solvers.extremes import ratio_bounds, shared_variables
from .solvers.solver import Solver
from .tables import Table

# From rows of states to the least and the greatest p(x, y), with a column for each y.
Masses = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Request(NamedTuple):
    """What is asked about each row."""

    knowledge: Knowledge
    target: int
    columns: Sequence[Hashable] | None
    joint: bool
    method: str


def bound_block(request: Request, rows: TableLike) -> Interval:
    """`bound_rows` for a user's rows, or for one partition of them."""
    knowledge, target, columns, joint, method = request
    features, codes = encode_rows(rows, columns, knowledge.domain, target)
    result = bound_rows(knowledge, features, codes, target, joint, method)
    impossible = np.flatnonzero(np.isnan(result.lower[:, 0]))
    if impossible.size:
        warnings.warn(
            f"{impossible.size:,} of {len(codes):,} rows are impossible under the tables, and their bounds "
            f"are NaN. The first is row {impossible[0]}.",
            stacklevel=4,
        )
    return result


def bound_rows(
    knowledge: Knowledge,
    features: list[int],
    codes: np.ndarray,
    target: int,
    joint: bool,
    method: str,
) -> Interval:
    """Bound p(x, y) or p(y | x) for each row x and each state y of the target."""
    n = codes.shape[0]
    solver = knowledge.solver
    labels = solver.domain.sizes[target]
    require_memory(16 * n * labels, f"The bounds of {n:,} rows", "Pass fewer rows at a time.")
    lower, upper = np.empty((n, labels)), np.empty((n, labels))
    used = set()
    rest = np.arange(n)
    is_plain = knowledge.is_plain([*features, target])
    formula = _formula(solver, features, codes, target, method) if is_plain else None
    if formula is not None:
        name, masses, rest = formula

        def fill(span: slice) -> None:
            lower[span], upper[span] = _finish(solver, *masses(codes[span]), joint)

        map_blocks(fill, spans(n, max(256, 65_536 // labels)))
        if rest.size < n:
            used.add(name)
    if rest.size:
        distinct, where = np.unique(codes[rest], axis=0, return_inverse=True)
        ends = np.full((2, len(distinct), labels), np.nan)
        for i in progress(range(len(distinct)), "Bounding rows"):
            results = _one_row(knowledge, features, distinct[i], target, joint, method)
            if results:
                ends[:, i] = np.transpose(results)
                used |= {result.method for result in results}
        lower[rest], upper[rest] = ends[:, where.ravel()]
    return Interval(lower, upper, costliest(*used), solver.confidence)


def _one_row(
    knowledge: Knowledge,
    features: list[int],
    row: np.ndarray,
    target: int,
    joint: bool,
    method: str,
) -> list[Interval]:
    """A result for each label, or none if the row is impossible."""
    sizes, bounds = knowledge.domain.sizes, knowledge.probability_bounds
    x = {v: np.arange(sizes[v]) == s for v, s in zip(features, row, strict=True) if s >= 0}
    labels = [{target: np.arange(sizes[target]) == y} for y in range(sizes[target])]
    if joint:
        return [bounds(x | y, {}, method) for y in labels]
    try:
        if len(labels) == 2:  # p(second | x) = 1 − p(first | x)
            first = bounds(labels[0], x, method)
            return [first, Interval(1 - first.upper, 1 - first.lower, first.method)]
        return [bounds(y, x, method) for y in labels]
    except ImpossibleEvidenceError:
        return []


def _finish(solver: Solver, least: np.ndarray, most: np.ndarray, joint: bool) -> tuple:
    """The lower and the upper ends, from the least and the greatest p(x, y)."""
    if joint and solver.confidence is None:
        return least, most
    others = (1 - most, 1 - least) if joint else (sum_of_others(least), sum_of_others(most))
    if solver.confidence is None:
        return ratio_bounds(least, most, *others)
    n = solver.tables[0].total
    assert n is not None
    return confidence_limits.one_sample_bounds((least, most, *others), n, solver.confidence)


def _formula(
    solver: Solver, features: list[int], codes: np.ndarray, target: int, method: str
) -> tuple[str, Masses, np.ndarray] | None:
    """A compiled method that applies, with the rows that it cannot serve."""
    if method == "lp" or solver.separate_samples or not solver.exact:
        return None
    tables = solver.relevant({*features, target})
    scopes = [table.over for table in tables]
    if not all(target in scope for scope in scopes):
        return None
    gaps = np.zeros(len(features), bool)
    if codes.min() < 0:
        gaps[:] = (codes < 0).any(axis=0)
    links = structure.junction_tree(scopes)
    if method == "auto" and links is not None:
        inner = shared_variables(tables).keys() - {target}
        if not inner <= set(features):
            return None
        lacking = [i for i, v in enumerate(features) if gaps[i] and v in inner]
        masses = _junction_formula(tables, links, features, gaps, target)
        return "closed_form", masses, np.flatnonzero((codes[:, lacking] < 0).any(axis=1))
    if max(map(len, scopes)) > 3:
        return None
    sizes = solver.domain.sizes
    if method == "best_tree" or structure.decompose(scopes, sizes) is None:
        return "best_tree", _best_tree_formula(tables, features, sizes, target), np.empty(0, int)
    return None


def _by_label(table: Table, kept: list[int], target: int) -> np.ndarray:
    """The margin over `kept`, in that order, with the target as the last axis."""
    order = [*kept, target]
    cells = table.low.sum(table.axes_outside(order))
    return cells.transpose([sorted(order).index(v) for v in order])


def _junction_formula(
    tables: list[Table],
    links: list[structure.Link],
    features: list[int],
    gaps: np.ndarray,
    target: int,
) -> Masses:
    """The closed form on a junction tree. `gaps` marks the features that some row lacks."""
    column = {v: i for i, v in enumerate(features)}
    arity = max(len(table.over) for table in tables) - 1
    columns, strides = np.zeros((2, len(links), arity), np.int64)
    starts = np.zeros(len(links), np.int64)
    gains, cells = [], []
    last_state = np.zeros(len(features), np.int64)
    top = 0
    for t, (i, parent, separator) in enumerate(links):
        kept = [v for v in tables[i].over if v in column]
        cell = _by_label(tables[i], kept, target)
        private = tuple(axis for axis, v in enumerate(kept) if v not in separator)
        above = cell.sum(private, keepdims=True) if parent >= 0 else np.zeros((1,) * cell.ndim)
        above = np.broadcast_to(above, cell.shape)
        for axis, v in enumerate(kept):
            if gaps[column[v]]:  # one more state stands for "any"
                last_state[column[v]] = cell.shape[axis]
                cell = np.concatenate([cell, cell.sum(axis, keepdims=True)], axis)
                above = np.concatenate([above, above.take([0], axis)], axis)
        columns[t, : len(kept)] = [column[v] for v in kept]
        strides[t, : len(kept)] = [np.prod(cell.shape[a + 1 : -1]) for a in range(len(kept))]
        gains.append((cell - above).reshape(-1, cell.shape[-1]))
        cells.append(cell.reshape(-1, cell.shape[-1]))
        starts[t] = top
        top += len(cells[-1])
    all_gains = np.ascontiguousarray(np.concatenate(gains))
    all_cells = np.ascontiguousarray(np.concatenate(cells))
    arrays = columns, strides, starts, all_gains, all_cells
    if gaps.any():
        return lambda codes: junction_masses(np.where(codes < 0, last_state, codes), *arrays)
    return lambda codes: junction_masses(codes, *arrays)


def _best_tree_formula(
    tables: list[Table], features: list[int], sizes: list[int], target: int
) -> Masses:
    column = {v: i for i, v in enumerate(features)}
    starts = np.full((len(features), len(features)), -1)
    cells = [_by_label(tables[0], [], target)[None]]
    top = 1
    for table in tables:
        present = sorted((v for v in table.over if v in column), key=column.__getitem__)
        margins = [[v] for v in present]
        if len(present) == 2:
            margins.append(present)
        for kept in margins:
            place = column[kept[0]], column[kept[-1]]
            if starts[place] < 0:
                cells.append(_by_label(table, kept, target).reshape(-1, sizes[target]))
                starts[place] = top
                top += len(cells[-1])
    return partial(
        best_tree_masses,
        sizes=np.array([sizes[v] for v in features]),
        single_starts=starts.diagonal().copy(),
        pair_starts=starts,
        cell=np.ascontiguousarray(np.concatenate(cells)),
    )

"""Count tables from rows of data, and choose which to count."""

import math
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations, groupby
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy.special import entr

from ..._run.checks import listing
from ..._run.partitions import Partitions, is_lazy
from ..._run.progress import progress
from ..._run.types import TableLike
from ...columns.values import factorise, named_columns
from ..domain import Domain
from .graphs import graph_scopes
from .named_table import NamedTable, as_scope, check_size, table_name
from .observations import as_matrix, coded
from .units import unit_named

_MOST_CELLS = 2**24  # counted in one pass over the rows


class ColumnSummary(NamedTuple):
    """What a column holds."""

    values: list  # in order of appearance
    n_rows: int
    n_gaps: int
    first_gap: int

    def plus(self, later: "ColumnSummary") -> "ColumnSummary":
        first = self.first_gap if self.n_gaps else self.n_rows + later.first_gap
        values = list(dict.fromkeys(self.values + later.values))
        return ColumnSummary(values, self.n_rows + later.n_rows, self.n_gaps + later.n_gaps, first)


def _columns(frame: TableLike) -> dict[Hashable, Iterable]:
    if (columns := named_columns(frame)) is not None:
        return columns
    matrix = as_matrix(frame)
    if matrix.ndim != 2:
        raise ValueError(f"frame must have rows and columns, got shape {matrix.shape}.")
    return dict(enumerate(matrix.T))


def _factorised(names: list[Hashable], frame: TableLike) -> list[tuple[list, np.ndarray]]:
    columns = _columns(frame)
    return [factorise(columns[name], name) for name in names]


def _summaries(_: None, found: list[tuple[list, np.ndarray]]) -> list[ColumnSummary]:
    summaries = []
    for values, codes in found:
        gaps = np.flatnonzero(codes < 0)
        first_gap = int(gaps[0]) if gaps.size else 0
        summaries.append(ColumnSummary(values, codes.size, gaps.size, first_gap))
    return summaries


def _coded(domain: Domain, found: list[tuple[list, np.ndarray]]) -> list[np.ndarray]:
    return [coded(values, codes, domain, v) for v, (values, codes) in enumerate(found)]


def _counts(tables: list[tuple[list[int], list[int]]], codes: list[np.ndarray]) -> list[np.ndarray]:
    def count(variables: list[int], shape: list[int]) -> np.ndarray:
        cells = np.ravel_multi_index([codes[v] for v in variables], shape)
        return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)

    return [count(*table) for table in tables]


class Sample:
    """Columns of complete, categorical rows, local or in a Dask collection."""

    def __init__(self, frame: TableLike, names: list[Hashable], states: Mapping) -> None:
        found = Partitions.of(frame).map(_factorised, names)
        summaries = found.map(_summaries).reduce(lambda a, b: list(map(ColumnSummary.plus, a, b)))
        if summaries is None or any(not summary.n_rows for summary in summaries):
            raise ValueError("There are no rows to count.")
        columns = dict(zip(names, summaries, strict=True))
        for name, summary in columns.items():
            if summary.n_gaps:
                raise ValueError(
                    f"Column {name!r} has {summary.n_gaps:,} missing values (NaN or None), the first in "
                    f"row {summary.first_gap}. Drop those rows, or fill them with a state such as 'missing'."
                )
        self.domain = Domain(
            {name: states.get(name, _ordered(s.values)) for name, s in columns.items()}
        )
        self._codes = found.map(_coded, self.domain)

    def count(self, scopes: list[tuple[Hashable, ...]]) -> Iterator[NamedTable]:
        tables = []
        for over in scopes:
            variables = [self.domain.variable(name) for name in over]
            shape = [self.domain.sizes[v] for v in variables]
            check_size(shape, table_name(over))
            tables.append((variables, shape))
        passes = np.cumsum([math.prod(shape) for _, shape in tables]) // _MOST_CELLS
        for _, group in groupby(range(len(tables)), passes.__getitem__):
            some = list(group)
            parts = self._codes.map(_counts, [tables[i] for i in some])
            totals = parts.reduce(lambda a, b: list(map(np.add, a, b)))
            for i, counts in zip(some, totals, strict=True):
                over = scopes[i]
                yield NamedTable(over, None, counts, counts, table_name(over), counts=True)

    def chow_liu_tree(self, target: Hashable | None) -> nx.Graph:
        """The spanning tree of greatest mutual information between columns, given the target."""
        label = () if target is None else (target,)
        features = [name for name in self.domain.names if name not in label]
        scopes = [*combinations(features, 1), *combinations(features, 2)]
        tables = progress(
            self.count([(*over, *label) for over in scopes]), "Choosing a tree", len(scopes)
        )
        entropy = {
            over: float(entr(t.low / t.low.sum()).sum())
            for over, t in zip(scopes, tables, strict=True)
        }
        graph = nx.empty_graph(features)
        for a, b in combinations(features, 2):
            graph.add_edge(a, b, weight=entropy[(a,)] + entropy[(b,)] - entropy[(a, b)])
        return nx.maximum_spanning_tree(graph)


def _ordered(values: list) -> list:
    with suppress(TypeError):
        return sorted(values)
    return values


def _column_names(frame: Any) -> list[Hashable]:
    """The names in a dict of columns, a Dask frame or a Dask array."""
    if isinstance(frame, dict):
        return list(frame)
    if frame.ndim != 2:
        raise ValueError(f"frame must have rows and columns, got {frame.ndim} dimensions.")
    return list(frame.columns if hasattr(frame, "columns") else range(frame.shape[1]))


def _warn_if_counted(columns: dict[Hashable, Iterable], used: set[Hashable]) -> None:
    """A frame with one row for each cell, and its count, is a table already."""
    numbers = [name for name in columns if isinstance(name, str) and unit_named(name)]
    variables = [name for name in columns if name not in numbers]
    if len(numbers) != 1 or not variables or not used.issuperset(variables):
        return
    seen = set()
    for row in zip(*(columns[name] for name in variables), strict=True):
        if repr(row) in seen:
            return
        seen.add(repr(row))
    warnings.warn(
        f"Each row was counted once, though {numbers[0]!r} seems to hold its count. If so, use "
        f"Marginals.from_counts({{{tuple(variables)!r}: frame}}).",
        stacklevel=4,
    )


def count_tables(
    frame: Any,
    tables: Iterable | None,
    graph: nx.Graph | None,
    target: Hashable | None,
    states: Mapping,
) -> tuple[list[NamedTable], dict, Hashable | None]:
    """The counted tables, the states of their variables, and the target."""
    if not is_lazy(frame):
        frame = _columns(frame)
    columns = dict.fromkeys(_column_names(frame))
    if tables is not None and graph is not None:
        raise ValueError("Give tables or graph, not both.")
    scopes = None
    if tables is not None:
        scopes = [as_scope(over) for over in ([tables] if isinstance(tables, str) else tables)]
    elif graph is not None:
        others = [name for name in columns if name not in graph]
        if target is None and len(others) == 1:
            target = others[0]
        scopes = graph_scopes(graph, target)
    used = set(columns) if scopes is None else {name for over in scopes for name in over}
    for name in [*used, *states, *([] if target is None else [target])]:
        if name not in columns:
            raise ValueError(f"Unknown variable {name!r}. The columns are {listing(columns, 30)}.")
    names = [name for name in columns if name in used]
    if isinstance(frame, dict):
        _warn_if_counted(frame, used)
    sample = Sample(frame[names] if hasattr(frame, "columns") else frame, names, states)
    if scopes is None:
        scopes = graph_scopes(sample.chow_liu_tree(target), target)
    domain = sample.domain
    return (
        list(sample.count(scopes)),
        dict(zip(domain.names, domain.states, strict=True)),
        target,
    )

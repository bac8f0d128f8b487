"""Count tables from rows of data, and choose which to count."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np
from scipy.special import entr

from .._run.checks import listing
from .._run.progress import progress
from .domain import Domain
from .frames import coded, factorise, named_columns
from .graphs import graph_scopes
from .labelled import Labelled, as_scope, check_size, table_name


class Sample:
    """Columns of complete, categorical rows."""

    def __init__(self, columns: Mapping[Hashable, Any], states: Mapping) -> None:
        found = {name: factorise(column, name) for name, column in columns.items()}
        for name, (_, codes) in found.items():
            if not codes.size:
                raise ValueError("There are no rows to count.")
            if (gaps := np.flatnonzero(codes < 0)).size:
                raise ValueError(
                    f"Column {name!r} has {gaps.size:,} missing values (NaN or None), the first in "
                    f"row {gaps[0]}. Drop those rows, or fill them with a state such as 'missing'."
                )
        self.domain = Domain(
            {name: states.get(name, _ordered(values)) for name, (values, _) in found.items()}
        )
        self._codes = [coded(*found[name], self.domain, v) for v, name in enumerate(found)]

    def count(self, over: tuple[Hashable, ...]) -> Labelled:
        variables = [self.domain.variable(name) for name in over]
        shape = [self.domain.sizes[v] for v in variables]
        name = table_name(over)
        check_size(shape, name)
        cells = np.ravel_multi_index([self._codes[v] for v in variables], shape)
        counts = np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)
        return Labelled(over, None, counts, counts, name, counts=True)

    def chow_liu_tree(self, target: Hashable | None) -> nx.Graph:
        """The spanning tree of greatest mutual information between columns, given the target."""
        label = () if target is None else (target,)
        features = [name for name in self.domain.names if name not in label]

        def entropy(*over: Hashable) -> float:
            counts = self.count((*over, *label)).low
            return float(entr(counts / counts.sum()).sum())

        alone = {name: entropy(name) for name in features}
        graph = nx.empty_graph(features)
        for a, b in progress(list(combinations(features, 2)), "Choosing a tree"):
            graph.add_edge(a, b, weight=alone[a] + alone[b] - entropy(a, b))
        return nx.maximum_spanning_tree(graph)


def _ordered(values: list) -> list:
    with suppress(TypeError):
        return sorted(values)
    return values


def count_tables(
    frame: Any,
    tables: Iterable | None,
    graph: nx.Graph | None,
    target: Hashable | None,
    states: Mapping | None,
) -> tuple[list[Labelled], dict, Hashable | None]:
    """The counted tables, the states of their variables, and the target."""
    columns = named_columns(frame)
    if columns is None:
        matrix = frame if isinstance(frame, np.ndarray) else np.array(frame, dtype=object)
        if matrix.ndim != 2:
            raise ValueError(f"frame must have rows and columns, got shape {matrix.shape}.")
        columns = dict(enumerate(matrix.T))
    if tables is not None and graph is not None:
        raise ValueError("Give tables or graph, not both.")
    scopes = None
    if tables is not None:
        scopes = [as_scope(over) for over in tables]
    elif graph is not None:
        others = [name for name in columns if name not in graph]
        target = others[0] if target is None and len(others) == 1 else target
        scopes = graph_scopes(graph, target)
    used = set(columns) if scopes is None else {name for over in scopes for name in over}
    for name in [*used, *(states or ()), *([] if target is None else [target])]:
        if name not in columns:
            raise ValueError(f"Unknown variable {name!r}. The columns are {listing(columns, 30)}.")
    sample = Sample({name: c for name, c in columns.items() if name in used}, states or {})
    if scopes is None:
        scopes = graph_scopes(sample.chow_liu_tree(target), target)
    domain = sample.domain
    return (
        [sample.count(over) for over in scopes],
        dict(zip(domain.names, domain.states, strict=True)),
        target,
    )

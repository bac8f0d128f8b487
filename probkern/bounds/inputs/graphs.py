"""Tables on the edges of a networkx graph."""

from collections.abc import Hashable
from dataclasses import replace

import networkx as nx
import numpy as np

from .named_table import NamedTable, table_name
from .pandas_tables import Declared
from .rounding import with_rounding
from .user_tables import AxesError, read_named_table

_NO_TARGET = "If each table is over its edge's two ends alone, pass target=None."


def graph_scopes(graph: nx.Graph, target: Hashable | None) -> list[tuple]:
    """The variables of each edge, and then of each node without one, followed by the target."""
    if not isinstance(graph, nx.Graph):
        raise TypeError(f"Expected a networkx graph, got a {type(graph).__name__}.")
    if not len(graph):
        raise ValueError("The graph has no nodes: it needs at least one feature.")
    if target is not None and target in graph:
        raise ValueError(
            f"The target {target!r} is in every table, so it cannot also be a node. {_NO_TARGET}"
        )
    label = () if target is None else (target,)
    return [(u, v, *label) for u, v in graph.edges()] + [(v, *label) for v in nx.isolates(graph)]


def graph_tables(
    graph: nx.Graph,
    target: Hashable | None,
    attribute: str,
    rounded: bool | int,
    declared: Declared,
) -> list[NamedTable]:
    scopes = graph_scopes(graph, target)
    n_edges = graph.number_of_edges()
    places = [(f"Edge {(u, v)!r}", data) for u, v, data in graph.edges(data=True)]
    places += [(f"Node {v!r} has no edge, and", graph.nodes[v]) for v in nx.isolates(graph)]
    tables = []
    for over, (place, data) in zip(scopes, places, strict=True):
        if attribute not in data:
            raise ValueError(
                f"{place} has no attribute {attribute!r}; it has {list(data)}. "
                "Store its table there, or name another attribute with `attribute`."
            )
        try:
            tables.append(read_named_table(over, data[attribute], declared))
        except AxesError as error:
            raise ValueError(str(error) if target is None else f"{error} {_NO_TARGET}") from None
    for v, data in graph.nodes(data=True):
        if attribute in data and graph.degree(v):
            tables.append(
                read_named_table((v,) if target is None else (v, target), data[attribute], declared)
            )
    tables = with_rounding(tables, rounded)
    if not graph.is_directed():
        tables[:n_edges] = _oriented(tables[:n_edges])
    return tables


def _oriented(tables: list[NamedTable]) -> list[NamedTable]:
    """Swap the first two axes of bare arrays where only that makes neighbours agree.

    An undirected graph forgets which way round an edge was added. Where both ways fit, or neither
    does, the order in which the graph lists the edge stands.
    """
    touching: dict[Hashable, list[int]] = {}
    for i, table in enumerate(tables):
        if table.labels is None:
            for node in table.over[:2]:
                touching.setdefault(node, []).append(i)

    def ways(i: int) -> list[NamedTable]:
        u, v, *label = tables[i].over
        return [tables[i], replace(tables[i], over=(v, u, *label), name=table_name((v, u, *label)))]

    def margins(table: NamedTable) -> dict[Hashable, np.ndarray]:
        ends = np.array([table.low, table.high])
        return {table.over[0]: ends.sum(axis=2), table.over[1]: ends.sum(axis=1)}

    def fits(mine: np.ndarray, known: np.ndarray) -> bool:
        return mine.shape == known.shape and bool(
            (np.maximum(mine[0], known[0]) <= np.minimum(mine[1], known[1]) + 1e-6).all()
        )

    def propagate(seed: int, first: NamedTable) -> tuple[dict[int, NamedTable], bool]:
        """Orient the tables that can be reached from one, and say whether all of them fit."""
        chosen = {seed: first}
        known = margins(first)
        agreed = True
        queue = list(known)
        for node in queue:
            for i in touching[node]:
                if i not in chosen:
                    fitting = [
                        way
                        for way in ways(i)
                        if all(fits(m, known.get(v, m)) for v, m in margins(way).items())
                    ]
                    chosen[i] = fitting[0] if fitting else tables[i]
                    if not fitting:
                        agreed = False
                    new = {v: m for v, m in margins(chosen[i]).items() if v not in known}
                    known |= new
                    queue += new
        return chosen, agreed

    done: dict[int, NamedTable] = {}
    for seed, table in enumerate(tables):
        if table.labels is None and seed not in done:
            tries = (propagate(seed, way) for way in ways(seed))
            agreeing = next((chosen for chosen, agreed in tries if agreed), None)
            done |= agreeing or {i: tables[i] for i in propagate(seed, table)[0]}
    return [done.get(i, table) for i, table in enumerate(tables)]

"""Where the nodes of a graph are drawn, how large, and with which names."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from .._run.arrays import as_array
from ..kernels.graph.arcs import Graph
from .canvas import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LAID_OUT = 2_000


def arcs_of(graph: Graph) -> np.ndarray:
    """A row for each arc, with the places of its source and its target."""
    return np.c_[graph.sources(), graph.targets].astype(np.int64)


def edges_of(graph: Graph) -> np.ndarray:
    """Likewise, with one row for two arcs that run opposite ways."""
    return np.unique(np.sort(arcs_of(graph), axis=1), axis=0)


def node_places(graph: Graph, pos: Mapping | None) -> np.ndarray:
    """Each node's coordinates: the user's, or else those of a spring layout."""
    if pos is not None:
        return _given_places(pos, graph.nodes)
    if graph.n_nodes > _MOST_LAID_OUT:
        raise ValueError(
            f"A layout is made for up to {_MOST_LAID_OUT:,} nodes, not {graph.n_nodes:,}: give pos."
        )
    drawn = nx.empty_graph(graph.n_nodes)
    drawn.add_edges_from(edges_of(graph).tolist())
    return np.array(list(nx.spring_layout(drawn, seed=0).values()))


def node_area(n_nodes: int) -> float:
    """Of each node's marker, in square points."""
    return float(np.clip(9000 / n_nodes, 4, 300))


def write_name(ax: "Axes", node: Hashable, place: np.ndarray, colour: str | None = None) -> None:
    x, y = place
    ax.text(x, y, literal(node), ha="center", va="center", fontsize=7, color=colour)


def _given_places(pos: Mapping, nodes: Sequence[Hashable]) -> np.ndarray:
    if not hasattr(pos, "keys") or hasattr(pos, "columns"):
        raise TypeError(f"pos must be a dict of each node's place, got {type(pos).__name__}.")
    for node in nodes:
        if node not in pos:
            raise ValueError(f"pos has no place for node {node!r}.")
    places = [as_array(pos[node], f"The place of node {node!r}") for node in nodes]
    for node, place in zip(nodes, places, strict=True):
        if place.shape != (2,) or not np.isfinite(place).all():
            raise ValueError(f"pos must give node {node!r} two coordinates, got {pos[node]!r}.")
    return np.array(places, float)

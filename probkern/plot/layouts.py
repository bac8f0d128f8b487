"""Where the nodes of a graph are drawn."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from .._run.arrays import as_array

if TYPE_CHECKING:
    pass


def layout_of(n_nodes: int, edges: np.ndarray) -> np.ndarray:
    if n_nodes > 2000:
        raise ValueError(f"A layout is made for up to 2,000 nodes, not {n_nodes:,}: give pos.")
    drawn = nx.empty_graph(n_nodes)
    drawn.add_edges_from(edges.tolist())
    return np.array(list(nx.spring_layout(drawn, seed=0).values()))


def places_of(pos: Mapping, nodes: Sequence[Hashable]) -> np.ndarray:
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

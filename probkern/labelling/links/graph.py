"""A labeller's graph: as `fit` reads it, and what is kept of it."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ...kernels.graph.arcs import Graph, GraphLike, read_graph
from ...kernels.nodes.smoothing import Smoother, adjacency_of, unit_free
from .node_column import NodeColumn


class Links(NamedTuple):
    column: NodeColumn
    smoother: Smoother


class FittedLinks(NamedTuple):
    column: NodeColumn
    traits: np.ndarray  # see `binned_traits`


def weighted(graph: GraphLike) -> Graph:
    return read_graph(graph, "weight", weights=True)


def prepare_links(graph: GraphLike, node: Hashable) -> Links:
    """The weights get a median of 1, so that their unit does not matter."""
    arcs = weighted(graph)
    adjacency = adjacency_of(arcs)
    if not adjacency.nnz:
        raise ValueError("The graph has no links between different nodes.")
    return Links(NodeColumn(node, arcs.labels), Smoother(unit_free(adjacency)))

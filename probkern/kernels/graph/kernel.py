"""The base of the kernels that are built on a graph."""

import copy
from collections.abc import Hashable
from typing import NamedTuple, Self

from ..base import PriorKernel
from ..hooks import RowsT, WeightsT
from .arcs import Graph, GraphLike, read_graph


class _Reading(NamedTuple):
    given: GraphLike
    attribute: str | None
    graph: Graph


class GraphKernel(PriorKernel[RowsT, WeightsT]):
    """The graph is read once, and clones share what was read."""

    graph: GraphLike
    _read: _Reading | None = None

    def _attribute(self) -> str | None:
        """The edge attribute that the kernel needs."""
        return None

    @property
    def _network(self) -> Graph:
        attribute = self._attribute()
        before = self._read
        if before is not None and before.given is not self.graph:
            before = None
        if before is not None and attribute in (None, before.attribute):
            return before.graph
        graph = read_graph(self.graph, attribute)
        if before is not None and graph.without_values() != before.graph.without_values():
            raise ValueError("The graph has changed since the kernel read it. Build a new kernel.")
        self._read = _Reading(self.graph, attribute, graph)
        return graph

    def _arguments(self) -> dict[str, object]:
        graph = self._network
        if graph.attribute != self._attribute():
            graph = graph.without_values()
        return super()._arguments() | {"graph": graph}

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)  # scikit-learn would copy the graph

    @property
    def nodes(self) -> tuple[Hashable, ...]:
        """The graph's nodes: numbers, strings and tuples sorted, then others as they were added."""
        return self._network.nodes


def graph_of(kernel: GraphKernel) -> Graph:
    """The graph as the kernel read it."""
    return kernel._network

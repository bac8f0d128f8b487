"""The base of the kernels that are built on a graph."""

import copy
import dataclasses
from collections.abc import Hashable
from typing import Self

from ..base import PriorKernel
from ..hooks import RowsT, WeightsT
from .arcs import Graph, GraphLike, read_graph


class GraphKernel(PriorKernel[RowsT, WeightsT]):
    """The graph is read once, and clones share what was read."""

    graph: GraphLike
    _read: tuple[GraphLike, str | None, Graph] | None = None

    def _attribute(self) -> str | None:
        """The edge attribute that the kernel needs."""
        return None

    @property
    def _network(self) -> Graph:
        read, attribute = self._read, self._attribute()
        known = read is not None and read[0] is self.graph
        if read is None or not known or attribute not in (None, read[1]):
            network = read_graph(self.graph, attribute)
            if read is not None and known and _bare(network) != _bare(read[2]):
                raise ValueError(
                    "The graph has changed since the kernel read it. Build a new kernel."
                )
            read = self._read = self.graph, attribute, network
        return read[2]

    def _arguments(self) -> dict[str, object]:
        network = self._network
        spare = network.attribute != self._attribute()
        return super()._arguments() | {"graph": _bare(network) if spare else network}

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)  # scikit-learn would copy the graph

    @property
    def nodes(self) -> tuple[Hashable, ...]:
        """The graph's nodes: numbers, strings and tuples sorted, then others as they were added."""
        return self._network.nodes


def graph_of(kernel: GraphKernel) -> Graph:
    """The graph as the kernel read it."""
    return kernel._network


def _bare(graph: Graph) -> Graph:
    return dataclasses.replace(graph, attribute=None, values=None)

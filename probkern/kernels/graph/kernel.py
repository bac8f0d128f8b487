"""The base of the kernels that are built on a graph."""

import copy
from collections.abc import Hashable
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np

from ..._run.types import Matrix, MatrixLike
from ..base import PriorKernel
from ..hooks import RowsT, WeightsT
from .arcs import Graph, GraphLike, read_graph


class _Reading(NamedTuple):
    given: GraphLike
    attribute: str | None
    graph: Graph


class GraphKernel(PriorKernel[RowsT, WeightsT]):
    """The graph is read whenever it is given, and at no other time. Clones share what was read."""

    graph: GraphLike
    _read: _Reading | None = None

    def _attribute(self) -> str | None:
        """The edge attribute that the kernel needs."""
        return None

    def _read_graph(self, attribute: str | None) -> Graph:
        return read_graph(self.graph, attribute)

    @property
    def _network(self) -> Graph:
        attribute = self._attribute()
        before = self._read
        if before is not None and before.given is not self.graph:
            before = None
        if before is not None and attribute in (None, before.attribute):
            return before.graph
        graph = self._read_graph(attribute)
        if before is not None and graph.without_values() != before.graph.without_values():
            raise ValueError(
                "The graph has changed since the kernel read it. Give it again, as `graph`."
            )
        self._read = _Reading(self.graph, attribute, graph)
        return graph

    def __setattr__(self, name: str, value: object) -> None:
        if name == "graph":  # even the same object may have changed
            self._read = None
        super().__setattr__(name, value)

    def set_params(self, **params: object) -> Self:
        """Set parameters. A graph, or an edge attribute, is read again, so changes to it are seen."""
        super().set_params(**params)
        names = [value for value in params.values() if isinstance(value, str)]
        if self._read is not None and self._attribute() in names:
            self._read = self._read._replace(attribute=None)
        with suppress(TypeError, ValueError):  # another call may mend it, or else its use will fail
            graph_of(self)
        return self

    @property
    def theta(self) -> np.ndarray:
        """The logarithms of the hyperparameters that are not fixed."""
        return super().theta

    @theta.setter
    def theta(self, theta: np.ndarray) -> None:
        # scikit-learn sets every parameter again here. It gets the graph as it was read.
        graph = self._network
        given, read = self.graph, self._read
        self.graph = graph
        try:
            PriorKernel.theta.fset(self, theta)
        finally:
            self.graph = given
            self._read = read

    def _check_encoded(self, X: MatrixLike, name: str, advice: str) -> Matrix:
        """X as a matrix. The advice replaces the usual one, to reshape X, which would mislead."""
        try:
            return super()._check_rows(X, name)
        except (ValueError, TypeError) as error:
            cause = str(error).split(" Reshape")[0].rstrip(".")
            raise ValueError(f"{cause}. {advice}") from None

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

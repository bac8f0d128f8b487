"""A user's graph as sorted arrays, which do not depend on the order in which it was built."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Number, Real
from typing import TypeAlias

import networkx as nx
import numpy as np
from scipy import sparse

from ..._run.state import cached_property

GraphLike: TypeAlias = "nx.Graph | np.ndarray | sparse.sparray | sparse.spmatrix | Graph"
Labels: TypeAlias = range | np.ndarray | list[Hashable]  # an array holds integers
# The nodes, a key u · n + v for each arc, and each arc's value.
_Arcs: TypeAlias = tuple[Labels, np.ndarray, np.ndarray | None]
MAX_SIZE = 2**31 - 1000  # of nodes, and of arcs
MAX_WEIGHT = 1e100


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Arcs by source, then target, then value. Parallel arcs are kept, and self-loops are not."""

    labels: Labels
    starts: np.ndarray
    targets: np.ndarray
    attribute: str | None
    values: np.ndarray | None

    def __post_init__(self) -> None:
        # Compiled code trusts these, and they may have come from a file.
        n, m = len(self.labels), self.targets.size
        ordered = self.starts.shape == (n + 1,) and (np.diff(self.starts) >= 0).all()
        if not (
            (self.starts.dtype, self.targets.dtype) == (np.int64, np.uint32)
            and ordered
            and (self.starts[0], self.starts[-1]) == (0, m)
            and self.targets.max(initial=0) < n
            and (self.values is None or self.values.shape == (m,))
        ):
            raise ValueError("the arcs of its graph do not fit the nodes")

    @property
    def n_nodes(self) -> int:
        return len(self.labels)

    @cached_property
    def nodes(self) -> tuple[Hashable, ...]:
        return tuple(self.labels.tolist() if isinstance(self.labels, np.ndarray) else self.labels)

    @cached_property
    def columns(self) -> dict[Hashable, int]:
        return {node: i for i, node in enumerate(self.nodes)}

    def without_values(self) -> "Graph":
        return replace(self, attribute=None, values=None)

    def sources(self) -> np.ndarray:
        return np.repeat(np.arange(self.n_nodes, dtype=np.uint32), np.diff(self.starts))

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """The sum of the values on the arcs from each node to each other. `values` is used up."""
        arrays = values, self.targets.astype(np.int32), self.starts.astype(np.int32)
        matrix = sparse.csr_array(arrays, shape=(self.n_nodes, self.n_nodes))
        matrix.sum_duplicates()
        return matrix

    def with_arcs_of(self, matrix: sparse.csr_array) -> "Graph":
        """The same nodes, with an arc for each entry that the matrix stores, and no values."""
        starts, targets = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
        return Graph(self.labels, starts, targets, attribute=None, values=None)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Graph)
            and (self.attribute, self.nodes) == (other.attribute, other.nodes)
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.targets, other.targets)
            and np.array_equal(self.values, other.values)  # type: ignore[arg-type]
        )

    def __repr__(self) -> str:
        return f"<{self.n_nodes:,} nodes, {self.targets.size:,} arcs>"


def read_graph(graph: GraphLike, attribute: str | None, *, weights: bool = False) -> Graph:
    """The graph's arcs, each with its probability if an attribute is named.

    With `weights` the values may pass 1 and, as in networkx, an edge with no "weight" has 1.
    """
    if isinstance(graph, Graph):
        if attribute not in (None, graph.attribute):
            raise ValueError(
                f"A saved kernel keeps only the edge attribute that it used, so {attribute!r} is "
                "gone. Give it the graph again."
            )
        if not weights and graph.values is not None and graph.values.max(initial=0) > 1:
            raise ValueError("an arc of the network has a weight above 1, which is no probability")
        return graph
    if isinstance(graph, nx.Graph):
        default = 1.0 if weights and attribute == "weight" else None
        labels, keys, values = _from_networkx(graph, attribute, default)
    elif sparse.issparse(graph) or isinstance(graph, np.ndarray):
        if attribute not in (None, "weight"):
            raise ValueError(
                f"A matrix has no edge attribute {attribute!r}. For its entries, use "
                f"{'weight' if weights else 'prior'}='weight'."
            )
        labels, keys, values = _from_matrix(graph, attribute)
    else:
        raise TypeError(
            f"graph must be a networkx graph or a square matrix, got {type(graph).__name__}. "
            "networkx.to_networkx_graph takes edge lists, dicts and data frames."
        )
    n = len(labels)
    arcs = keys % (n + 1) != 0  # the key of a self-loop is u · (n + 1)
    if values is not None:
        most, rule = (MAX_WEIGHT, "a weight") if weights else (1, "a probability")
        bad = np.flatnonzero(arcs & ~((values >= 0) & (values <= most)))
        if bad.size:
            edge = tuple(_plain(labels[int(i)]) for i in divmod(keys[bad[0]], n))
            raise ValueError(
                f"Edge {edge!r} has {attribute}={values[bad[0]]}, but {rule} must be from 0 "
                f"to {most:g}."
            )
    order = np.flatnonzero(arcs)
    if not (np.diff(keys) > 0).all():
        sort_keys = [keys[order]] if values is None else [values[order], keys[order]]
        order = order[np.lexsort(sort_keys)]
    keys = keys[order]
    starts = np.searchsorted(keys, np.arange(n + 1) * n).astype(np.int64)
    targets = (keys % n).astype(np.uint32)
    if values is not None:
        values = values[order]
    return Graph(labels, starts, targets, attribute=attribute, values=values)


def _check_size(n_nodes: int, n_arcs: int) -> None:
    if not n_nodes:
        raise ValueError("The graph has no nodes.")
    if max(n_nodes, n_arcs) > MAX_SIZE:
        raise ValueError(f"A graph may have up to {MAX_SIZE:,} nodes, and as many arcs.")


def _from_matrix(graph: np.ndarray | sparse.sparray, attribute: str | None) -> _Arcs:
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1] or graph.dtype.kind not in "biuf":
        raise ValueError(
            f"An adjacency matrix must be square and real, got {graph.dtype} of shape {graph.shape}."
        )
    if np.ma.is_masked(graph):
        raise ValueError("The adjacency matrix has masked values. For no arc, use graph.filled(0).")
    n = graph.shape[0]
    _check_size(n, 0 if isinstance(graph, np.ndarray) else graph.nnz)
    matrix = sparse.csr_array(graph, dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    keys = np.repeat(np.arange(n) * n, np.diff(matrix.indptr))
    keys += matrix.indices
    missing = np.flatnonzero(~np.isfinite(matrix.data))
    if missing.size:
        value = "NaN" if np.isnan(matrix.data[missing[0]]) else "infinity"
        edge = divmod(int(keys[missing[0]]), n)
        raise ValueError(f"The adjacency matrix has {value} at edge {edge}. For no arc, use 0.")
    return range(n), keys, matrix.data if attribute else None


def _from_networkx(graph: nx.Graph, attribute: str | None, default: float | None) -> _Arcs:
    n = len(graph)
    _check_size(n, 2 * graph.number_of_edges())
    nodes = _in_order([_plain(node) for node in graph])
    columns = {node: i for i, node in enumerate(nodes)}
    multiple = graph.is_multigraph()

    def keys() -> Iterator[int]:
        for u, neighbours in graph.adjacency():
            row = columns[u] * n
            for v, edges in neighbours.items():
                if multiple:
                    yield from [row + columns[v]] * len(edges)
                else:
                    yield row + columns[v]

    def values() -> Iterator[float]:
        for u, neighbours in graph.adjacency():
            for v, edges in neighbours.items():
                for data in edges.values() if multiple else (edges,):
                    value = 0.0 if columns[u] == columns[v] else data.get(attribute, default)
                    yield value if type(value) is float else _number(value, (u, v), attribute)

    whole = all(type(node) is int and abs(node) < 2**63 for node in nodes)
    return (
        np.array(nodes, np.int64) if whole else nodes,
        np.fromiter(keys(), np.int64),
        None if attribute is None else np.fromiter(values(), float),
    )


def _number(value: object, edge: tuple, attribute: str | None) -> float:
    if value is None:
        hint = " The weighted cascade is '1/in-degree'." if "degree" in str(attribute) else ""
        raise ValueError(f"Edge {edge!r} has no attribute {attribute!r}.{hint}")
    if not isinstance(value, Number | np.bool_) or isinstance(value, complex):
        raise ValueError(f"Edge {edge!r} has {attribute}={value!r}, which is not a number.")
    return float(value)  # type: ignore[arg-type]


def _plain(node: Hashable) -> Hashable:
    """An equal node made of Python's own numbers, strings and tuples, where there is one."""
    if isinstance(node, np.generic) and node.dtype.kind in "biufcU":
        return node.item()
    return tuple(map(_plain, node)) if type(node) is tuple else node


def _in_order(nodes: list) -> list[Hashable]:
    """Numbers, strings and tuples, each kind sorted, and then all others as they were added."""

    def key(node: Hashable) -> tuple:
        if isinstance(node, Real | Decimal | complex):
            is_nan = node != node
            return (3,) if is_nan else (0, node.real, node.imag)
        if isinstance(node, str):
            return (1, node)
        return (2, tuple(map(key, node))) if isinstance(node, tuple) else (3,)

    one_kind = set(map(type, nodes)) in ({int}, {str})
    return sorted(nodes) if one_kind else sorted(nodes, key=key)

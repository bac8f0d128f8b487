"""A user's node features, as rows of unit length in the order of the graph that was read."""

import warnings
from collections.abc import Hashable, Mapping
from typing import TypeAlias

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from ..._run.checks import check_matrix, listing
from ..._run.types import Matrix, MatrixLike
from ..graph.arcs import Graph, GraphLike
from ..graph.nodes import are_row_numbers, places_among, places_by_name
from ..products import dense, row_products

FeaturesLike: TypeAlias = MatrixLike | Mapping[Hashable, ArrayLike]


def check_weight_name(weight: object) -> None:
    if not isinstance(weight, str | None):
        raise ValueError(f"weight must be the name of an edge attribute, or None, got {weight!r}.")


def read_features(features: FeaturesLike | None, given: GraphLike, graph: Graph) -> Matrix | None:
    """`given` is the graph as the user has it, whose order the rows follow unless they are named."""
    if features is None:
        return None
    if isinstance(features, Mapping):
        if absent := [node for node in graph.nodes if node not in features]:
            raise ValueError(
                f"features is a dict by node, but has no row for {listing(absent, 5)}."
            )
        return _unit_rows(check_matrix([features[node] for node in graph.nodes], "features"))
    rows = check_matrix(features, "features")
    index = features.index.tolist() if hasattr(features, "iloc") else None  # type: ignore[union-attr]
    if rows.shape[0] != graph.n_nodes:
        if index is not None and (named := places_among(index, graph.nodes)):
            return _unit_rows(rows[named])
        raise ValueError(
            f"features has {rows.shape[0]:,} rows for {graph.n_nodes:,} nodes. It needs one for each "
            "node, in the graph's order."
        )
    if not isinstance(rows, np.ndarray):
        rows.check_format(full_check=True)
    places = _places_in_given_order(given, graph)
    if index is not None:
        places = _places_by_index(index, graph, places)
    return _unit_rows(rows if places is None else rows[places])


def warn_if_order_is_lost(features: object, given: GraphLike) -> None:
    """For new features. A model file keeps the nodes sorted, and not in the user's order."""
    is_stored = isinstance(given, Graph) and not isinstance(given.labels, range)
    is_named = isinstance(features, Mapping) or (
        hasattr(features, "iloc") and features.index.tolist() != list(range(len(features)))  # type: ignore[attr-defined, arg-type]
    )
    if is_stored and features is not None and not is_named:
        warnings.warn(
            "A loaded model has its nodes sorted, and takes the rows of features in that order. To "
            "keep your own, give the graph again too, or give features as a dict by node.",
            stacklevel=3,
        )


def _places_in_given_order(given: GraphLike, graph: Graph) -> np.ndarray | None:
    """Each node's row. None if the two orders are one."""
    if not isinstance(given, nx.Graph):
        return None
    if len(given) != graph.n_nodes or any(node not in graph.columns for node in given):
        raise ValueError("The graph has changed since it was read. Give it again, as `graph`.")
    positions = np.array([graph.columns[node] for node in given])
    return np.argsort(positions) if (np.diff(positions) < 0).any() else None


def _places_by_index(index: list, graph: Graph, in_order: np.ndarray | None) -> np.ndarray | None:
    """A pandas frame's index names the rows, unless it only numbers them."""
    named = places_by_name(graph, index, "features")
    if named is None:
        if not isinstance(index[0], int) and not are_row_numbers(graph.nodes):
            warnings.warn(
                f"The index of features has labels like {index[0]!r}, but the graph's nodes are like "
                f"{graph.nodes[0]!r}. So its rows are taken by position, in the order of list(graph).",
                stacklevel=2,
            )
        return in_order
    if index != list(range(len(index))):
        return np.array(named)
    if in_order is not None:
        warnings.warn(
            "The graph's nodes are 0, 1, 2, … in another order, and the rows of features are taken "
            "in that order, list(graph). If row i is node i, pass features.loc[list(graph)].",
            stacklevel=2,
        )
    return in_order


def _unit_rows(rows: Matrix) -> Matrix:
    """A copy in float64. A row of zeros stays, and a second pass changes nothing."""
    rows = rows.astype(float)

    def divide(divisors: np.ndarray) -> None:
        if isinstance(rows, np.ndarray):
            np.divide(rows, divisors[:, None], out=rows)
        else:
            rows.data /= np.repeat(divisors, np.diff(rows.indptr))

    largest = np.maximum(dense(rows.max(axis=1)), -dense(rows.min(axis=1))).ravel()
    is_extreme = (largest > 1e100) | ((largest > 0) & (largest < 1e-100))
    if is_extreme.any():  # their squares would be out of range
        divide(np.where(is_extreme, largest, 1))
    lengths = np.sqrt(row_products(rows, rows))
    divide(np.where((lengths == 0) | (abs(lengths - 1) < 1e-12), 1, lengths))
    return rows

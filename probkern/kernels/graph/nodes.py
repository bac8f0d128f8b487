"""Find a user's nodes among a graph's: in a collection, in flags by node, or in a table's labels."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..._run.checks import is_missing, listing
from .arcs import Graph

if TYPE_CHECKING:
    from pandas import Series


def is_indicator(value: object) -> bool:
    return isinstance(value, Real | np.bool_) and value in (0, 1)


def _is_bool(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_mask(graph: Graph, values: list) -> bool:
    """True equals 1, so a mask of any length would pass for the nodes 0 and 1."""
    return bool(values) and all(map(_is_bool, values)) and not any(map(_is_bool, graph.nodes))


def as_list(items: Iterable) -> list:
    """With Python's own values in place of numpy's, pandas's, polars's and Arrow's."""
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(items, method):
            return getattr(items, method)()
    return list(items)


def columns_of(graph: Graph, nodes: object, name: str) -> list[int]:
    """The sorted columns of a collection of nodes, without repeats."""
    listed = list(nodes) if isinstance(nodes, set | list) else _listed(graph, nodes, name)
    whole_row = len(listed) == graph.n_nodes > 2 and all(map(is_indicator, listed))
    if whole_row or _is_mask(graph, listed):
        raise _mask_error(name)
    try:
        return sorted(set(map(graph.columns.__getitem__, listed)))
    except (KeyError, TypeError):
        _check_known(graph, listed, name)
        raise


def positions_of(graph: Graph, nodes: Iterable[Hashable], name: str) -> np.ndarray:
    """Where each node of a sequence stands in the graph, in the sequence's order."""
    if isinstance(nodes, str | bytes) or not np.iterable(nodes):
        raise TypeError(
            f"{name} is {nodes!r}, and not a list of nodes. For one node, write [{nodes!r}]."
        )
    if isinstance(nodes, set | frozenset):
        raise TypeError(f"{name} is a set, which has no order. Give a list of nodes.")
    if hasattr(type(nodes), "columns") or getattr(nodes, "ndim", 1) != 1:
        raise TypeError(f"{name} has rows and columns, but must be a flat list of nodes.")
    are_numbers = isinstance(nodes, np.ndarray) and nodes.dtype.kind in "iu"
    if are_numbers and isinstance(graph.labels, range):
        numbers = np.asarray(nodes)
        if numbers.size and numbers.min() >= 0 and numbers.max() < graph.n_nodes:
            return numbers.astype(np.int64)  # with no dict of a million nodes
    listed = as_list(nodes)
    if _is_mask(graph, listed):
        raise _mask_error(name)
    _check_known(graph, listed, name)
    return np.array([graph.columns[node] for node in listed], np.int64)


def _listed(graph: Graph, nodes: object, name: str) -> list:
    if isinstance(nodes, str | bytes) or not np.iterable(nodes):
        raise TypeError(
            f"{name} is {nodes!r}, and not a collection of nodes. For one node, write {{{nodes!r}}}."
        )
    if hasattr(type(nodes), "columns"):
        raise TypeError(f"{name} is a data frame, and not a collection of nodes. Give one column.")
    if sparse.issparse(nodes):
        raise _mask_error(name)
    if hasattr(nodes, "iloc"):
        nodes = _read_series(graph, nodes, name)
    if isinstance(nodes, Mapping) and not isinstance(nodes, Set):
        _check_known(graph, nodes, name)
        return list(_flagged(graph, nodes, name))
    return as_list(nodes)


def _mask_error(name: str) -> ValueError:
    return ValueError(
        f"{name} looks like a row of indicators or a mask. Give the nodes themselves."
    )


def _check_known(graph: Graph, nodes: Iterable, name: str) -> None:
    for node in nodes:
        try:
            graph.columns[node]
        except (KeyError, TypeError):
            raise ValueError(
                f"{name} holds {node!r}, which is not a node of the graph. "
                f"Its nodes are like {graph.nodes[0]!r}."
            ) from None


def _flagged(graph: Graph, values: Mapping, name: str) -> Iterable[Hashable]:
    """The nodes that a dict means: those whose flag is set, or all its keys if it has no flags."""
    if all(value is None or isinstance(value, Mapping | Set | list) for value in values.values()):
        return values  # such as dict.fromkeys(nodes), or networkx's neighbours or paths of a node
    complete = len(values) == graph.n_nodes
    if all(map(_is_bool, values.values())) or (
        complete and all(map(is_indicator, values.values()))
    ):
        return [node for node, flag in values.items() if flag]
    unset = [value for value in values.values() if _is_blank(value) or _is_zero(value)]
    could_be_flags = all(_is_blank(value) or is_indicator(value) for value in values.values())
    if complete or (unset and could_be_flags):
        raise ValueError(
            f"{name} gives its nodes the values {listing(values.values(), 5)}, so it is unclear which "
            "of them are meant. Give a set of nodes, or True or False for each."
        )
    if unset:  # it could be a time or a distance, or else a count
        warnings.warn(
            f"{name} is a dict, so all its keys are taken, even one whose value is {unset[0]!r}. "
            "Give a set of nodes, or True or False for each.",
            stacklevel=6,
        )
    return values


def _is_blank(value: object) -> bool:
    return not np.iterable(value) and is_missing(value)


def _is_zero(value: object) -> bool:
    return is_indicator(value) and not value


def _read_series(graph: Graph, series: "Series", name: str) -> Iterable:
    """A pandas Series holds nodes, or else flags for the nodes of its index."""
    values, labels = series.tolist(), series.index.tolist()
    if not values or not all(map(is_indicator, values)):
        return values
    could_be_nodes = all(value in graph.columns and not _is_bool(value) for value in values)
    if could_be_nodes and labels in ([0], [0, 1]):
        return values
    flags = by_label(graph, series)
    if flags is not None:
        return flags
    if not series.index.is_unique or not all(label in graph.columns for label in labels):
        return values
    if not could_be_nodes:
        return dict(zip(labels, values, strict=True))
    warnings.warn(
        f"{name} is a Series of {listing(values, 5)}, which are taken as nodes, and not as flags for "
        "the nodes of its index. Give a set of nodes, or True or False for each.",
        stacklevel=6,
    )
    return values


def by_label(graph: Graph, series: "Series") -> dict[Hashable, object] | None:
    """A pandas Series's value for each node, if its index names them all."""
    places = places_by_name(graph, series.index.tolist(), "A Series")
    if places is None:
        return None
    return dict(zip(graph.nodes, series.iloc[places].tolist(), strict=True))


def places_among(index: Sequence[Hashable], nodes: Sequence[Hashable]) -> list[int] | None:
    """Where each node stands in a pandas index, which may name others too.

    None if it lacks one of them, has a label twice, or could be just the numbers of its rows.
    """
    places = {label: place for place, label in enumerate(index)}
    if len(places) < len(index) or are_row_numbers(index) or any(n not in places for n in nodes):
        return None
    return [places[node] for node in nodes]


def are_row_numbers(labels: Sequence[Hashable]) -> bool:
    """Whether they are 0, 1, 2, … in any order."""
    return set(labels) == set(range(len(labels)))


def places_by_name(graph: Graph, labels: Sequence[Hashable], name: str) -> list[int] | None:
    """Where each node stands among a table's labels. None if they are not the nodes' names."""
    if len(labels) != graph.n_nodes:
        return None
    nodes: Sequence[Hashable] = graph.nodes
    names = labels
    if not all(label in graph.columns for label in labels):
        # A CSV file, or polars, turns a numbered node's name into text.
        nodes, names = list(map(str, nodes)), list(map(str, labels))
    places = {label: place for place, label in enumerate(names)}
    absent = [node for node, key in zip(graph.nodes, nodes, strict=True) if key not in places]
    if not absent:
        if len(set(nodes)) < len(nodes):
            raise ValueError(f"{name} has labels in text, which cannot tell all the nodes apart.")
        return [places[key] for key in nodes]
    if list(labels) == list(range(len(labels))):
        return None
    numbered = list(names) == list(map(str, range(len(names))))
    misplaced = any(places.get(key, place) != place for place, key in enumerate(nodes))
    if 2 * len(absent) < len(labels) or (misplaced and not numbered):
        raise ValueError(
            f"{name} has labels that are named after the nodes, but none for {listing(absent, 5)}."
        )
    return None

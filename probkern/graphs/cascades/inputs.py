"""Read a user's cascades and their times."""

import datetime
from collections import Counter
from collections.abc import KeysView, Mapping, Set
from decimal import Decimal
from numbers import Real

import numpy as np
from scipy import sparse

from ..._run.arrays import is_missing
from ...kernels.graph.arcs import Graph
from ...kernels.graph.nodes import as_list
from .observed import Cascades

_LATEST = 1e100
_DATES = datetime.date | datetime.timedelta | np.datetime64 | np.timedelta64


def read_cascades(graph: Graph, cascades: object, times: object, *, steps: bool) -> Cascades:
    """The cascades to learn from."""
    listed = _one_for_each_cascade(cascades, "cascades", "node")
    if not listed:
        raise ValueError("`cascades` is empty. Give at least one list of nodes.")
    if any(isinstance(cascade, tuple) and _is_node(graph, cascade) for cascade in listed):
        raise TypeError("`cascades` holds nodes, and not lists of them. For one, write [cascade].")
    columns = [_columns(graph, cascade, f"Cascade {i}") for i, cascade in enumerate(listed)]
    sizes = np.array([len(cascade) for cascade in columns], np.int64)
    if times is None:
        if steps:
            raise ValueError("With `steps=True`, give `times`: the step of each adoption.")
        return Cascades(graph.n_nodes, sizes, np.concatenate(columns), None)

    clocks = _one_for_each_cascade(times, "times", "time")
    if len(clocks) != len(listed):
        raise ValueError(f"There are {len(listed):,} cascades, but `times` has {len(clocks):,}.")
    _check_same_index(cascades, times)
    elapsed = [
        _elapsed(clock, size, f"`times[{i}]`", steps=steps)
        for i, (clock, size) in enumerate(zip(clocks, sizes, strict=True))
    ]
    return Cascades(graph.n_nodes, sizes, np.concatenate(columns), np.concatenate(elapsed))


def read_prefix(graph: Graph, adopters: object, times: object, *, steps: bool) -> Cascades:
    """One cascade, as far as it has come."""
    columns = _columns(graph, adopters, "`adopters`")
    elapsed = None if times is None else _elapsed(times, columns.size, "`times`", steps=steps)
    return Cascades(graph.n_nodes, np.array([columns.size]), columns, elapsed)


def _one_for_each_cascade(items: object, name: str, column: str) -> list:
    if hasattr(type(items), "columns"):
        raise TypeError(
            f"`{name}` is a data frame, but must hold a list for each cascade. In pandas, that is "
            f"frame.sort_values('time').groupby('cascade')['{column}'].agg(list)."
        )
    if hasattr(items, "ngroups"):
        raise TypeError(f"`{name}` is a pandas groupby. Give its agg(list).")
    if isinstance(items, Mapping):
        raise TypeError(f"`{name}` is a dict, but must be a list. Give its values().")
    if isinstance(items, str | bytes | Set) or sparse.issparse(items) or not np.iterable(items):
        raise TypeError(f"`{name}` must hold a list for each cascade, got {type(items).__name__}.")
    return list(items) if isinstance(items, np.ndarray) else as_list(items)


def _check_same_index(cascades: object, times: object) -> None:
    indexes = [items.index for items in (cascades, times) if hasattr(items, "index")]
    indexes = [index for index in indexes if hasattr(index, "equals")]  # a list's is a method
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise ValueError("`cascades` and `times` are Series whose indexes differ. Align them.")


def in_order(items: object, name: str, what: str) -> list:
    """As a list. What has no order, or could be read in two ways, is refused."""
    if isinstance(items, Mapping):
        raise TypeError(
            f"{name} is a dict. Give the nodes in order of adoption, and their times apart."
        )
    if isinstance(items, Set) and not isinstance(items, KeysView):
        raise TypeError(f"{name} is a set, which has no order. Give a list, in order of adoption.")
    if hasattr(type(items), "columns"):
        raise TypeError(f"{name} is a data frame, and not a list of {what}. Give one column.")
    if isinstance(items, str | bytes) or not np.iterable(items):
        raise TypeError(f"{name} is {items!r}, and not a list of {what}.")
    if isinstance(items, np.ndarray) and items.dtype.kind in "mM":
        return list(items)  # `tolist` would turn nanoseconds into plain integers
    # numpy's own numbers could wrap round or overflow.
    return [
        item.item() if isinstance(item, np.generic) and item.dtype.kind in "biuf" else item
        for item in as_list(items)
    ]


def _is_node(graph: Graph, node: object) -> bool:
    try:
        return node in graph.columns
    except TypeError:
        return False


def _columns(graph: Graph, cascade: object, name: str) -> np.ndarray:
    nodes = in_order(cascade, name, "nodes")
    if not nodes:
        raise ValueError(f"{name} is empty. It needs at least its first adopter.")
    # True equals 1, so flags would pass for the nodes 0 and 1.
    if all(type(node) is bool for node in nodes) and bool not in map(type, graph.nodes):
        raise ValueError(f"{name} looks like a mask. Give the nodes, in order of adoption.")
    try:
        columns = [graph.columns[node] for node in nodes]
    except (KeyError, TypeError):
        unknown = next(node for node in nodes if not _is_node(graph, node))
        if isinstance(unknown, tuple) and len(unknown) == 2 and _is_node(graph, unknown[0]):
            raise ValueError(
                f"{name} holds pairs, such as {unknown!r}. Give the nodes alone, and `times` apart."
            ) from None
        raise ValueError(
            f"{name} holds {unknown!r}, which is not a node of the graph. Its nodes are like "
            f"{graph.nodes[0]!r}. An adopter with no links must be in it too, before `fit`: see "
            "networkx's add_nodes_from."
        ) from None
    if len(set(columns)) < len(columns):
        repeated = graph.nodes[Counter(columns).most_common(1)[0][0]]
        raise ValueError(f"{name} holds {repeated!r} more than once. Keep its first adoption only.")
    return np.array(columns, np.int64)


def _since(first: object, time: object) -> float:
    """Dates and durations give seconds."""
    if isinstance(first, _DATES) != isinstance(time, _DATES):
        raise TypeError  # numpy would take the number for a duration
    if isinstance(first, np.datetime64):  # in days or finer, since months differ in length
        first = first + np.timedelta64(0, "D")
    gap = time - first  # type: ignore[operator]
    if isinstance(gap, datetime.timedelta):
        return gap.total_seconds()
    return float(gap / np.timedelta64(1, "s") if isinstance(gap, np.timedelta64) else gap)


def _elapsed(clock: object, size: int, name: str, *, steps: bool) -> np.ndarray:
    """The time of each adoption since the first."""
    times = in_order(clock, name, "times")
    if len(times) != size:
        raise ValueError(f"{name} has {len(times):,} times for {size:,} adopters.")
    elapsed = np.empty(size)
    times = [float(time) if isinstance(time, Decimal) else time for time in times]
    for i, time in enumerate(times):
        is_date = isinstance(time, _DATES)
        is_number = isinstance(time, Real) and not isinstance(time, bool) and not is_date
        if steps and not (is_number and abs(time) < _LATEST and time % 1 == 0):
            raise ValueError(
                f"{name} has {time!r} at position {i}, but with `steps=True` a time is a whole number."
            )
        if is_missing(time) or not (is_date or (is_number and abs(time) < _LATEST)):
            raise ValueError(
                f"{name} has {time!r} at position {i}: not a finite number, or a date."
            )
        try:
            elapsed[i] = _since(times[0], time)
        except TypeError:
            raise ValueError(f"{name} mixes {times[0]!r} with {time!r}.") from None
    falls = np.flatnonzero(np.diff(elapsed) < 0)
    if falls.size:
        i = falls[0] + 1
        raise ValueError(
            f"{name} falls from {times[i - 1]!r} to {times[i]!r} at position {i}. Sort the "
            "adopters by time."
        )
    return elapsed

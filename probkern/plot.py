"""Pictures of bounds, cascades, labellers and attention. These need matplotlib (the ``plot`` extra)."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import networkx as nx
import numpy as np

from ._run.arrays import as_array
from .bounds.marginals import Marginals
from .bounds.results import Interval
from .kernels.cascades.kernel import CascadeKernel
from .kernels.graph.kernel import graph_of
from .linking.decisions import Decision
from .selective.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["attention", "graph", "intervals", "precision_coverage", "reach"]

Name = TypeVar("Name", bound=Hashable)

_INK = "#1f5f8b"
_QUERY = "#f4b266"
_GIVEN = "#a8d0e6"
_FREE = "#e8e8e8"
_MOST_NAMES = 60  # more nodes than this are drawn without their names


def _axes(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    if ax is not None:
        if not hasattr(ax, "plot"):
            raise TypeError(f"ax must be one matplotlib Axes, got {type(ax).__name__}.")
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib: install it, or the 'plot' extra.") from error
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def _literal(name: object) -> str:
    """A name as text: matplotlib would read a pair of dollar signs as a formula."""
    return str(name).replace("$", r"\$")


def _event(states: Mapping | None, name: str) -> dict:
    if states is None:
        return {}
    if not hasattr(states, "keys"):
        raise TypeError(f"{name} must be a dict of variables and their states, got {states!r:.60}.")
    return dict(states)


def graph(
    marginals: Marginals,
    query: Mapping | None = None,
    given: Mapping | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw which variables share a table.

    Parameters
    ----------
    marginals : Marginals
    query, given : dict, optional
        As for `Marginals.bounds`. Their variables are orange and blue, and show their states.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals({("a", "y"): [[0.4, 0.1], [0.1, 0.4]], ("b", "y"): [[0.4, 0.1], [0.1, 0.4]]})
    >>> ax = pk.plot.graph(m, {"y": 1}, given={"a": 1})
    >>> [text.get_text() for text in ax.texts]
    ['a\\n= 1', 'y\\n= 1', 'b']
    """
    if not isinstance(marginals, Marginals):
        raise TypeError(f"graph takes a Marginals, got {type(marginals).__name__}.")
    query, given = _event(query, "query"), _event(given, "given")
    drawn = marginals.graph
    marked = {**given, **query}
    marginals._solver.domain.event(query, "query")
    marginals._solver.domain.event(given, "given")
    ax = _axes(ax, (5, 4))
    places = nx.spring_layout(drawn, seed=0, iterations=200 if len(drawn) < 100 else 30)
    shades = dict.fromkeys(given, _GIVEN) | dict.fromkeys(query, _QUERY)
    colours = [shades.get(variable, _FREE) for variable in drawn]
    size = min(2200, 20_000 / max(len(drawn), 1))
    nx.draw_networkx_edges(drawn, places, ax=ax, edge_color="#777777")
    nx.draw_networkx_nodes(drawn, places, ax=ax, node_color=colours, node_size=size)
    if len(drawn) <= _MOST_NAMES:
        labels = {v: _literal(f"{v}\n= {marked[v]}" if v in marked else v) for v in drawn}
        nx.draw_networkx_labels(drawn, places, labels, ax=ax, font_size=9)
    if marginals.target is not None:
        ax.set_title(_literal(f"Target: {marginals.target}"))
    ax.margins(0.15)
    ax.set_axis_off()
    return ax


def intervals(
    results: Interval | Sequence[Interval] | Mapping[Name, Interval],
    *,
    labels: Sequence | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw intervals as bars, on an axis from 0 to 1 if they fit on it. An outer bound is dashed.

    Parameters
    ----------
    results : Interval, or a list or dict of them
        A dict's keys label the bars. A result for many rows has a bar for each row and state.
    labels : sequence, optional
        One for each bar.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals({("a", "y"): [[0.4, 0.1], [0.1, 0.4]], ("b", "y"): [[0.4, 0.1], [0.1, 0.4]]})
    >>> ax = pk.plot.intervals({f"b={b}": m.bounds({"y": 1}, {"a": 1, "b": b}) for b in (0, 1)})
    >>> ax.lines[1].get_xdata().round(2)
    array([0.75, 1.  ])
    """
    named: Iterable[tuple[Hashable, Interval]]
    if isinstance(results, Interval):
        named = [("", results)]
    elif hasattr(results, "columns") or isinstance(results, str) or not np.iterable(results):
        raise TypeError(
            f"Pass an Interval, or a list or dict of them, got {type(results).__name__}."
        )
    elif hasattr(results, "items"):
        named = results.items()
    else:
        named = enumerate(results)
    bars = []
    for name, result in named:
        lower, upper = _ends(result, name)
        outer = getattr(result, "method", None) == "best_tree"
        for index in np.ndindex(lower.shape):
            place = ", ".join(
                f"{axis} {i}" for axis, i in zip(("row", "state"), index, strict=False)
            )
            bars.append((f"{name} {place}".strip(), lower[index], upper[index], outer))
    if not 0 < len(bars) <= 200:
        raise ValueError(f"A plot takes from 1 to 200 intervals, got {len(bars):,}.")
    if isinstance(labels, str | Mapping | set):
        raise TypeError(
            f"labels must be a list with one for each bar, got {type(labels).__name__}."
        )
    names = [bar[0] for bar in bars] if labels is None else list(labels)
    if len(names) != len(bars):
        raise ValueError(f"There are {len(names)} labels for {len(bars)} intervals.")
    ax = _axes(ax, (6, 1 + 0.35 * len(bars)))
    for row, (_, lower, upper, outer) in enumerate(bars):
        ax.plot(
            np.array([lower, upper]),
            [row, row],
            color=_INK,
            linewidth=2.5,
            markeredgewidth=2,
            linestyle="--" if outer else "-",
            marker="|",
            markersize=10,
        )
    ax.set_yticks(range(len(bars)), [_literal(name) for name in names])
    ax.set_ylim(len(bars) - 0.5, -0.5)
    if not any(lower < -1e-9 or upper > 1 + 1e-9 for _, lower, upper, _ in bars):
        ax.set(xlim=(-0.02, 1.02), xlabel="probability")
    ax.grid(axis="x", color=_FREE)
    return ax


def _ends(result: Interval, name: Hashable) -> tuple[np.ndarray, np.ndarray]:
    try:
        lower, upper = (as_array(end, "An end") for end in result)
        is_pair = not isinstance(result, str) and lower.shape == upper.shape and lower.ndim <= 2
    except (TypeError, ValueError):
        is_pair = False
    if not is_pair:
        raise TypeError(
            f"Result {name!r} is {result!r:.60}, not an Interval or a pair (lower, upper). "
            "A single pair goes in a list."
        )
    if (lower > upper + 1e-9).any():
        raise ValueError(f"Result {name!r} has its lower end above its upper one.")
    return lower, upper


def precision_coverage(report: Report, *, ax: "Axes | None" = None) -> "Axes":
    """Draw held-out precision against the share accepted, with the target and the threshold.

    Parameters
    ----------
    report : Report
        The ``report_`` of a fitted `Labeller` or `Tagger`.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import probkern as pk
    >>> from sklearn.datasets import load_iris
    >>> ax = pk.plot.precision_coverage(pk.Labeller().fit(*load_iris(return_X_y=True)).report_)
    >>> [line.get_label() for line in ax.lines]
    ['held-out estimate', 'target', 'accepted']
    """
    if not isinstance(report, Report) or not report.curve.size:
        raise ValueError("Pass the report_ of a labeller or tagger that was fitted on labels.")
    ax = _axes(ax, (6, 3.6))
    ax.plot(
        *report.curve,
        color=_INK,
        marker="." if report.curve.shape[1] < 20 else "",
        label="held-out estimate",
    )
    ax.axhline(report.precision, color="#777777", linestyle="--", label="target")
    if report.overall.accepted:
        ax.plot(
            report.overall.coverage, report.overall.precision, "o", color=_QUERY, label="accepted"
        )
    least = min(report.curve[1, -1], report.precision)
    ax.set(xlim=(0, 1.02), ylim=(least - 0.03, 1.005), xlabel="coverage", ylabel="precision")
    ax.legend(frameon=False, loc="lower left")
    return ax


def reach(
    kernel: CascadeKernel,
    seeds: Iterable[Hashable],
    *,
    pos: Mapping | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the graph, with each node shaded by its chance of being reached from the seeds.

    Parameters
    ----------
    kernel : CascadeKernel
    seeds : iterable of nodes
        One seed set. Its nodes are ringed in orange.
    pos : dict, optional
        A place for each node, as networkx's layouts give. A graph of over 2,000 nodes needs it.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import networkx as nx, probkern as pk
    >>> c = pk.CascadeKernel(nx.path_graph(3), prior=0.5, max_steps=1)
    >>> pk.plot.reach(c, {0}).get_title()
    'Expected spread: 1.5'
    """
    if not isinstance(kernel, CascadeKernel):
        raise TypeError(f"reach takes a CascadeKernel, got {type(kernel).__name__}.")
    row = kernel.encode([seeds])
    nodes = kernel.nodes
    network = graph_of(kernel)
    arcs = np.c_[network.sources(), network.targets].astype(np.int64)
    edges = np.unique(np.sort(arcs, axis=1), axis=0)
    places = _layout(len(nodes), edges) if pos is None else _places(pos, nodes)
    chances = kernel.reach(row)[0]
    ax = _axes(ax, (6, 4.4))
    from matplotlib.collections import LineCollection

    ax.add_collection(
        LineCollection(list(places[edges]), colors="#bbbbbb", linewidths=0.6, zorder=1)
    )
    size = float(np.clip(9000 / len(nodes), 4, 300))
    shaded = ax.scatter(
        places[:, 0],
        places[:, 1],
        s=size,
        c=chances,
        cmap="Blues",
        vmin=0,
        vmax=1,
        edgecolors="#777777",
    )
    ringed = places[row[0] > 0]
    ax.scatter(
        ringed[:, 0], ringed[:, 1], s=1.3 * size + 30, c="none", edgecolors=_QUERY, linewidths=2.5
    )
    if len(nodes) <= _MOST_NAMES:
        for node, (x, y), chance in zip(nodes, places, chances, strict=True):
            colour = "white" if chance > 0.6 else "black"
            ax.text(x, y, _literal(node), ha="center", va="center", fontsize=7, color=colour)
    ax.figure.colorbar(shaded, ax=ax, label="chance of being reached", shrink=0.8)
    ax.set_title(f"Expected spread: {chances.sum():,.1f}")
    ax.set_axis_off()
    return ax


def _layout(n_nodes: int, edges: np.ndarray) -> np.ndarray:
    if n_nodes > 2000:
        raise ValueError(f"A layout is made for up to 2,000 nodes, not {n_nodes:,}: give pos.")
    drawn = nx.empty_graph(n_nodes)
    drawn.add_edges_from(edges.tolist())
    return np.array(list(nx.spring_layout(drawn, seed=0).values()))


def _places(pos: Mapping, nodes: Sequence[Hashable]) -> np.ndarray:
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


def attention(decisions: Iterable[Decision], *, ax: "Axes | None" = None) -> "Axes":
    """Draw how much each decision attended to each mention that supports it.

    Parameters
    ----------
    decisions : list of Decision
        What ``EntityLinker.explain`` returned. Repeated mentions are drawn once, and up to 60 fit.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import probkern as pk
    >>> document = {"mentions": [{"text": "Bo", "gold": 7, "candidates": [{"id": 7}]}]}
    >>> ax = pk.plot.attention(pk.EntityLinker().fit([document]).explain(document))
    >>> ax.get_yticklabels()[0].get_text()
    'Bo → 7'
    """
    decisions = list(decisions) if np.iterable(decisions) else [decisions]
    if not all(isinstance(decision, Decision) for decision in decisions):
        raise TypeError("Pass the list that EntityLinker.explain returns.")
    foci: dict[int, str] = {}
    for decision in decisions:
        for focus in decision.attended:
            if foci.setdefault(focus.mention, focus.text) != focus.text:
                raise ValueError("These decisions are of several documents. Draw one at a time.")
    rows = list(dict.fromkeys(decisions))
    columns = sorted(foci)
    if not 0 < len(rows) <= 60:
        raise ValueError(f"A plot takes from 1 to 60 decisions, got {len(rows):,}. Pass a slice.")
    weights = np.zeros((len(rows), max(len(columns), 1)))
    for row, decision in zip(weights, rows, strict=True):
        for focus in decision.attended:
            row[columns.index(focus.mention)] = focus.weight
    ax = _axes(ax, (5 + 0.35 * len(columns), 1.8 + 0.35 * len(rows)))
    shaded = ax.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks(
        range(len(columns)), [_literal(foci[j] or j) for j in columns], rotation=45, ha="right"
    )
    ax.set_yticks(range(len(rows)), [_literal(f"{d.text} → {d.title or d.entity}") for d in rows])
    ax.figure.colorbar(shaded, ax=ax, label="attention")
    return ax

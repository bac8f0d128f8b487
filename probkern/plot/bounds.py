"""Pictures of marginal tables and their bounds."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import networkx as nx
import numpy as np

from .._run.arrays import as_array
from ..bounds.marginals import Marginals, domain_of
from ..bounds.results import OUTER_METHODS, Interval
from ..selective.shares import Share
from .canvas import DARK_GREY, GREY, INK, LIGHT_BLUE, MOST_NAMES, ORANGE, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Name = TypeVar("Name", bound=Hashable)
_MOST_BARS = 200


class _Bar(NamedTuple):
    name: str
    lower: float
    upper: float
    is_outer: bool = False
    estimate: float | None = None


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
    domain_of(marginals).event(query, "query")  # raises on an unknown name or state
    domain_of(marginals).event(given, "given")
    ax = axes(ax, (5, 4))
    places = nx.spring_layout(drawn, seed=0, iterations=200 if len(drawn) < 100 else 30)
    shades = dict.fromkeys(given, LIGHT_BLUE) | dict.fromkeys(query, ORANGE)
    colours = [shades.get(variable, GREY) for variable in drawn]
    size = min(2200, 20_000 / max(len(drawn), 1))
    nx.draw_networkx_edges(drawn, places, ax=ax, edge_color=DARK_GREY)
    nx.draw_networkx_nodes(drawn, places, ax=ax, node_color=colours, node_size=size)
    if len(drawn) <= MOST_NAMES:
        labels = {v: literal(f"{v}\n= {marked[v]}" if v in marked else v) for v in drawn}
        nx.draw_networkx_labels(drawn, places, labels, ax=ax, font_size=9)
    if marginals.target is not None:
        ax.set_title(literal(f"Target: {marginals.target}"))
    ax.margins(0.15)
    ax.set_axis_off()
    return ax


def intervals(
    results: Interval | Sequence[Interval] | Mapping[Name, Interval] | Mapping[Name, Share],
    *,
    labels: Sequence | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw intervals as bars, on an axis from 0 to 1 if they fit on it. An outer bound is dashed.

    Parameters
    ----------
    results : Interval, or a list or dict of them
        A dict's keys label the bars. A result for many rows has a bar for each row and state.
        A labeller's ``shares`` may be passed too. Each then has a dot at its estimate.
        An end that is infinite runs to the edge.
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
    bars = [bar for name, result in _named(results) for bar in _bars(name, result)]
    if not 0 < len(bars) <= _MOST_BARS:
        raise ValueError(f"A plot takes from 1 to {_MOST_BARS} intervals, got {len(bars):,}.")
    if isinstance(labels, str | Mapping | set):
        raise TypeError(
            f"labels must be a list with one for each bar, got {type(labels).__name__}."
        )
    names = [bar.name for bar in bars] if labels is None else list(labels)
    if len(names) != len(bars):
        raise ValueError(f"There are {len(names)} labels for {len(bars)} intervals.")
    ax = axes(ax, (6, 1 + 0.35 * len(bars)))
    ends = np.array([(bar.lower, bar.upper) for bar in bars], float)
    left, right = _edges(ends)
    for row, (bar, own) in enumerate(zip(bars, ends, strict=True)):
        ax.plot(
            own.clip(left, right),
            [row, row],
            color=INK,
            linewidth=2.5,
            markeredgewidth=2,
            linestyle="--" if bar.is_outer else "-",
            solid_capstyle="butt",
            marker="|",
            markersize=10,
            markevery=np.isfinite(own).tolist(),
        )
    estimates = {row: bar.estimate for row, bar in enumerate(bars) if bar.estimate is not None}
    if estimates:
        ax.plot(list(estimates.values()), list(estimates), "o", color=INK, label="estimate")
    ax.set_yticks(range(len(bars)), [literal(name) for name in names])
    ax.set_ylim(len(bars) - 0.5, -0.5)
    if np.isinf(ends).any():
        ax.set_xlim(left, right)
    if not ((ends < -1e-9) | (ends > 1 + 1e-9)).any():
        ax.set(xlim=(-0.02, 1.02), xlabel="share" if estimates else "probability")
    elif ax.get_xlim()[0] < 0 < ax.get_xlim()[1]:
        ax.axvline(0, color=DARK_GREY, linewidth=1, zorder=1.8)  # a difference's sign matters most
    ax.grid(axis="x", color=GREY)
    return ax


def _named(results: Iterable) -> Iterable[tuple[Hashable, Interval | Share]]:
    if isinstance(results, Interval):
        return [("", results)]
    if hasattr(results, "columns") or isinstance(results, str) or not np.iterable(results):
        raise TypeError(
            f"Pass an Interval, or a list or dict of them, got {type(results).__name__}."
        )
    return results.items() if hasattr(results, "items") else enumerate(results)


def _bars(name: Hashable, result: Interval | Share) -> list[_Bar]:
    """One bar, or one for each row and state."""
    if isinstance(result, Share):
        return [_Bar(str(name), result.lower, result.upper, estimate=result.estimate)]
    lower, upper = _ends(result, name)
    is_outer = getattr(result, "method", None) in OUTER_METHODS
    bars = []
    for index in np.ndindex(lower.shape):
        place = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "state"), index, strict=False))
        bars.append(
            _Bar(f"{name} {place}".strip(), float(lower[index]), float(upper[index]), is_outer)
        )
    return bars


def _edges(ends: np.ndarray) -> tuple[float, float]:
    """Where infinite ends are cut off: clear of 0, 1 and every finite end."""
    finite = ends[np.isfinite(ends)]
    least, most = finite.min(initial=0), finite.max(initial=1)
    margin = 0.1 * (most - least)
    return least - margin, most + margin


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

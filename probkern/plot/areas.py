"""A picture of the bounds of each area or group."""

from typing import TYPE_CHECKING

import numpy as np

from ..bounds.groups.results import GroupBounds
from .canvas import GREY, INK, MOST_NAMES, ORANGE, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def figure_size(n_groups: int) -> tuple[float, float]:
    height = 2 + 0.15 * n_groups if n_groups <= MOST_NAMES else 5
    return 6.5, height


def groups(result: GroupBounds, *, ax: "Axes | None" = None) -> "Axes":
    """Draw each group's interval, in the order of their middles, over a band for all together.

    Parameters
    ----------
    result : GroupBounds
        Groups with no value are left out. An end that is infinite runs to the edge.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "wards.csv")
    ...     _ = path.write_text("ward,population,young,voted\\nEast,100,80,60\\nWest,300,150,240\\n")
    ...     result = pk.bound_groups(path, "ward", "P(voted=yes | young=yes)")
    >>> [label.get_text() for label in pk.plot.groups(result).get_yticklabels()]
    ['East', 'West']
    """
    if not isinstance(result, GroupBounds):
        raise TypeError(f"groups takes the result of bound_groups, got {type(result).__name__}.")
    names = [name for name, ends in result.groups.items() if not np.isnan(ends.lower)]
    ends = np.array([*(result.groups[name] for name in names), result.overall], float)
    finite = ends[np.isfinite(ends)]
    least, most = finite.min(initial=0), finite.max(initial=1)
    edges = least - 0.02 * (most - least), most + 0.02 * (most - least)
    ends = ends.clip(*edges)
    order = np.argsort(ends[:-1].sum(axis=1), kind="stable")
    names, rows = [names[i] for i in order], np.arange(len(names))
    are_few = len(result.groups) <= MOST_NAMES

    ax = axes(ax, figure_size(len(result.groups)))
    ax.axvspan(*ends[-1], facecolor=(ORANGE, 0.35), edgecolor=ORANGE, label="all together")
    width = 2.5 if are_few else max(200 / len(result.groups), 0.3)
    ax.hlines(rows, *ends[order].T, color=INK, linewidth=width, label=literal(f"each {result.by}"))
    ax.plot(ends[order], np.c_[rows, rows], "|", color=INK, markersize=2.5 * width)
    if result.estimates is not None:
        guesses = [result.estimates[name] for name in names]
        label = "maximum-entropy estimate"
        ax.plot(guesses, rows, "o", color="#b3541e", markersize=4 if are_few else 1, label=label)
    if are_few:
        ax.set_yticks(rows, [literal(name) for name in names], fontsize=8)
    else:
        ax.set_yticks([])
    ax.set(xlim=edges, ylim=(max(len(names), 1), -1), xlabel=literal(result.question))
    ax.set_ylabel(literal(result.by))
    ax.set_axisbelow(True)
    ax.grid(axis="x", color=GREY)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize=8)
    return ax

"""Pictures of cascades."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..kernels.cascades.kernel import CascadeKernel
from ..kernels.graph.kernel import graph_of
from .canvas import DARK_GREY, MOST_NAMES, ORANGE, axes, literal
from .layouts import edges_of, node_area, node_places, write_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SEEDS_NAMED = 10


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
        One seed set. Its nodes are ringed in orange. Past 60 nodes, only the seeds are named, if
        there are up to 10.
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
    edges, places = edges_of(network), node_places(network, pos)
    chances = kernel.reach(row)[0]
    ax = axes(ax, (6, 4.4))
    from matplotlib.collections import LineCollection

    ax.add_collection(
        LineCollection(list(places[edges]), colors="#bbbbbb", linewidths=0.6, zorder=1)
    )
    size = node_area(len(nodes))
    shaded = ax.scatter(
        places[:, 0],
        places[:, 1],
        s=size,
        c=chances,
        cmap="Blues",
        vmin=0,
        vmax=1,
        edgecolors=DARK_GREY,
    )
    ringed = places[row[0] > 0]
    ax.scatter(
        ringed[:, 0], ringed[:, 1], s=1.3 * size + 30, c="none", edgecolors=ORANGE, linewidths=2.5
    )
    if len(nodes) <= MOST_NAMES:
        for node, place, chance in zip(nodes, places, chances, strict=True):
            write_name(ax, node, place, "white" if chance > 0.6 else "black")
    elif len(ringed) <= _MOST_SEEDS_NAMED:
        _name_seeds(ax, [nodes[seed] for seed in np.flatnonzero(row[0])], ringed)
    ax.figure.colorbar(shaded, ax=ax, label="chance of being reached", shrink=0.8)
    ax.set_title(f"Expected spread: {chances.sum():,.1f}")
    ax.set_axis_off()
    return ax


def _name_seeds(ax: "Axes", seeds: list[Hashable], places: np.ndarray) -> None:
    """Each name is on the side away from the nearest other seed, so that the two do not meet."""
    for seed, place in zip(seeds, places, strict=True):
        offsets = place - places
        by_distance = np.argsort(np.hypot(*offsets.T))  # the seed itself comes first
        nearest = by_distance[1] if len(seeds) > 1 else 0
        ax.annotate(
            literal(seed),
            place,
            xytext=(0, 15 if offsets[nearest, 1] >= 0 else -15),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=8,
            bbox={"boxstyle": "round,pad=0.15", "facecolor": ORANGE, "edgecolor": "none"},
        )

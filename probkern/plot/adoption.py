"""A picture of a model that was fitted to observed cascades."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..graphs.cascades.inputs import in_order
from ..graphs.cascades.model import CascadeModel
from ..kernels.graph.kernel import graph_of
from .canvas import DARK_GREY, GREY, INK, LIGHT_BLUE, MOST_NAMES, ORANGE, axes
from .layouts import arcs_of, node_area, node_places, write_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def cascade(
    model: CascadeModel,
    adopters: Iterable[Hashable],
    times: ArrayLike | None = None,
    *,
    k: int = 5,
    pos: Mapping | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a cascade so far, its likeliest next adopters, and the arcs' fitted probabilities.

    Each arc is the half of its line that is nearer its target, and is wider if it is likelier.

    Parameters
    ----------
    model : CascadeModel
        Fitted.
    adopters : list of nodes
    times : list, optional
        These two are as for `CascadeModel.final_size`, whose answer is the title.
    k : int, default=5
        How many next adopters to mark.
    pos : dict, optional
        A place for each node, as networkx's layouts give. A graph of over 2,000 nodes needs it.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import networkx as nx, probkern as pk
    >>> model = pk.CascadeModel(nx.path_graph(5)).fit(20 * [[0, 1]] + 20 * [[0, 1, 2, 3]])
    >>> pk.plot.cascade(model, [0]).get_title()
    'Final size: about 3 (90% interval: 2 to 5)'
    """
    if not isinstance(model, CascadeModel):
        raise TypeError(f"cascade takes a CascadeModel, got {type(model).__name__}.")
    adopters = in_order(adopters, "`adopters`", "nodes")
    likeliest = model.next_adopters(adopters, k)
    size = model.final_size(adopters, times)
    network = graph_of(model.kernel_)
    nodes = network.nodes
    places = node_places(network, pos)
    ax = axes(ax, (6, 4.4))
    from matplotlib.collections import LineCollection

    lines = places[arcs_of(network)]
    halves = np.stack([lines.mean(axis=1), lines[:, 1]], axis=1)
    widths = 5 * np.asarray(network.values)
    ax.add_collection(LineCollection(list(lines), colors="#cccccc", linewidths=0.4, zorder=0))
    ax.add_collection(LineCollection(list(halves), colors=INK, linewidths=widths, zorder=1))
    area = node_area(len(nodes))
    ax.scatter(places[:, 0], places[:, 1], s=area, c=GREY, edgecolors=DARK_GREY)
    for group, colour, label in (
        (adopters, ORANGE, "adopted"),
        (likeliest, LIGHT_BLUE, "likeliest next"),
    ):
        x, y = places[[network.columns[node] for node in group]].T
        ax.scatter(x, y, s=max(area, 30), c=colour, edgecolors=DARK_GREY, label=label)
    if len(nodes) <= MOST_NAMES:
        for node, place in zip(nodes, places, strict=True):
            write_name(ax, node, place)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False, markerscale=0.7)
    ax.set_title(
        f"Final size: about {size.estimate:,.0f} (90% interval: {size.lower:,} to {size.upper:,})"
    )
    ax.set_axis_off()
    return ax

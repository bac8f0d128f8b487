"""A picture of a graph whose nodes were classified."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..graphs.nodes.classifier import NodeClassifier, whole_graph
from .canvas import MOST_NAMES, axes, literal
from .layouts import edges_of, node_area, node_places, write_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 20
_LEAST_STRENGTH = 0.12  # of the colour of a node whose classes are all as likely


def node_classes(
    model: NodeClassifier, *, pos: Mapping | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw the graph, with each node in the colour of its likeliest class, and paler where in doubt.

    The labelled nodes are squares, in the colour of their label. A node that no label reaches is white.

    Parameters
    ----------
    model : NodeClassifier
        Fitted, on up to 20 classes.
    pos : dict, optional
        A place for each node, as networkx's layouts give. A graph of over 2,000 nodes needs it.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import networkx as nx, probkern as pk
    >>> model = pk.NodeClassifier(nx.karate_club_graph()).fit([0, 33], ["Mr. Hi", "Officer"])
    >>> pk.plot.node_classes(model).get_title()
    '34 nodes, from the labels of 2 (squares)'
    """
    if not isinstance(model, NodeClassifier):
        raise TypeError(f"node_classes takes a NodeClassifier, got {type(model).__name__}.")
    graph, probabilities, is_labelled = whole_graph(model)
    n_nodes, n_classes = probabilities.shape
    if n_classes > _MOST_CLASSES:
        raise ValueError(
            f"There are colours for {_MOST_CLASSES} classes, and not for {n_classes:,}."
        )
    edges, places = edges_of(graph), node_places(graph, pos)
    ax = axes(ax, (6, 4.4))
    from matplotlib import colormaps
    from matplotlib.collections import LineCollection
    from matplotlib.patches import Patch

    palette = colormaps["tab10" if n_classes <= 10 else "tab20"](np.arange(n_classes))[:, :3]
    best = probabilities.max(axis=1, keepdims=True)
    strengths = np.interp(best, [0, 1 / n_classes, 1], [0, _LEAST_STRENGTH, 1])
    colours = 1 - strengths * (1 - palette[probabilities.argmax(axis=1)])
    width = float(np.clip(300 / max(len(edges), 1), 0.15, 0.5))  # many edges would hide the nodes
    ax.add_collection(
        LineCollection(list(places[edges]), colors="#bbbbbb", linewidths=width, zorder=1)
    )
    area = node_area(n_nodes)
    for group, marker, outline in ((~is_labelled, "o", "#999999"), (is_labelled, "s", "black")):
        x, y = places[group].T
        ax.scatter(x, y, area, colours[group], marker=marker, edgecolors=outline, linewidths=0.7)
    if n_nodes <= MOST_NAMES:
        for node, place in zip(graph.nodes, places, strict=True):
            write_name(ax, node, place)
    patches, names = [Patch(color=colour) for colour in palette], map(literal, model.classes_)
    ax.legend(patches, list(names), loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    ax.set_title(f"{n_nodes:,} nodes, from the labels of {is_labelled.sum():,} (squares)")
    ax.set_axis_off()
    return ax

"""Score every node so that no labelled node's score has seen its own label.

Each fold has a model of the labels outside it, with hyperparameters of its own. A labelled node is
scored by its fold's model, and any other node by the mean of all of them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from ..._run.progress import progress
from ...kernels.nodes.smoothing import Smoother, View
from ...kernels.nodes.views import Views
from .fitting import fit_nodes
from .labelled_views import LabelledViews

_FLOOR = 1e-3  # no one model can veto a class
_MOST_FOR_FEATURES, _MOST_FOR_SELECTION = 2_000, 300


class NodeFolds(NamedTuple):
    """Distinct labelled nodes, in random order."""

    nodes: np.ndarray
    Y: np.ndarray  # one-hot
    folds: np.ndarray


def _log_probabilities(
    model: Callable[[np.ndarray], np.ndarray], labelled: NodeFolds, n_nodes: int
) -> np.ndarray:
    """`model` learns from the labelled nodes of a mask, and gives all nodes their probabilities."""
    n_folds = labelled.folds.max() + 1
    mean = np.zeros((n_nodes, labelled.Y.shape[1]), np.float32)
    held_out = np.empty(labelled.Y.shape)
    for fold in progress(range(n_folds), "Following links"):
        own = labelled.folds == fold
        logs = np.log(model(~own) + _FLOOR)
        mean += logs / n_folds
        held_out[own] = logs[labelled.nodes[own]]
    mean[labelled.nodes] = held_out
    return mean


def _by_votes(
    carry: Callable[[np.ndarray], np.ndarray], prior: float, labelled: NodeFolds, n_nodes: int
) -> np.ndarray:
    """The shares of the labels that reach a node. The classes' own shares vote too, with `prior`
    times the weight that reaches the average node, and so decide where no label does.
    """

    def model(known: np.ndarray) -> np.ndarray:
        labels = np.zeros((n_nodes, labelled.Y.shape[1]))
        labels[labelled.nodes[known]] = labelled.Y[known]
        votes = carry(labels)
        votes += prior * (votes.sum() / n_nodes or 1) * labelled.Y[known].mean(axis=0)
        return votes / votes.sum(axis=1, keepdims=True)

    return _log_probabilities(model, labelled, n_nodes)


def by_propagation(smoother: Smoother, labelled: NodeFolds) -> np.ndarray:
    """Label propagation (Zhou et al., 2004), for neighbours that tend to agree."""
    return _by_votes(lambda Y: smoother.apply(View.PROPAGATED, Y), 0.05, labelled, smoother.n_nodes)


def by_common_neighbours(smoother: Smoother, labelled: NodeFolds) -> np.ndarray:
    """The labels two steps away, which tend to agree even where neighbours differ."""
    mean = smoother.neighbour_mean
    return _by_votes(lambda Y: mean @ (mean @ Y), 0.5, labelled, smoother.n_nodes)


def by_features(views: Views, labelled: NodeFolds) -> np.ndarray:
    """The Gaussian process of `NodeClassifier`, on the features of a node and of those around it."""
    first = LabelledViews.of(views, labelled.nodes[:_MOST_FOR_FEATURES])

    def model(known: np.ndarray) -> np.ndarray:
        which = np.flatnonzero(known[:_MOST_FOR_FEATURES])
        found = fit_nodes(first.take(which), labelled.Y[which], _MOST_FOR_SELECTION)
        return special.softmax(found.sharpness * found.scores, axis=1)

    return _log_probabilities(model, labelled, views.n_nodes)

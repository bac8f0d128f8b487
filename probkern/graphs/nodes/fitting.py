"""Fit the Gaussian process on one-hot labels, and score every node."""

from typing import NamedTuple

import numpy as np

from ...kernels.nodes.smoothing import View
from .labelled_views import MOST_FOR_SELECTION, LabelledViews
from .selection import Choice, are_too_few, choose, sharpness, untested_sharpness


class NodeFit(NamedTuple):
    choice: Choice
    weights: dict[View, np.ndarray]
    scores: np.ndarray  # of shape (nodes, classes)
    sharpness: float


def fit_nodes(
    labelled: LabelledViews, Y: np.ndarray, n_selecting: int = MOST_FOR_SELECTION
) -> NodeFit:
    """The nodes come in random order, and the first `n_selecting` choose the hyperparameters."""
    views = labelled.views
    first = labelled if len(Y) <= n_selecting else labelled.take(np.arange(n_selecting))
    choice = choose(first, Y[:n_selecting])
    weights = labelled.posterior_weights(choice.variances, choice.noise, Y)
    scores = np.zeros((views.n_nodes, Y.shape[1]))
    for view, own in weights.items():
        scores += views.times(view, own)
    if views.has_features:
        scores += (Y - scores[labelled.nodes]).mean(axis=0)
    if are_too_few(Y[:n_selecting]):
        return NodeFit(choice, weights, scores, untested_sharpness(scores))
    return NodeFit(choice, weights, scores, sharpness(choice.left_out, Y[:n_selecting]))

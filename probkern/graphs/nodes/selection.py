"""Choose the views' weights, the noise and the probabilities' sharpness, by leaving one node out."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ...kernels.nodes.smoothing import View
from .labelled_views import LabelledViews

_NOISES = 10 ** np.linspace(-3, 2, 11)
_QUARTERS = [np.array(parts) / 4 for parts in product(range(5), repeat=3) if sum(parts) == 4]
_PROPAGATED_ALONE, _NEIGHBOURS_ALONE = np.array([0.0, 0, 1]), np.array([0.0, 1, 0])
_CLEAR_LEAD = 0.1  # in the cosine


class Choice(NamedTuple):
    view_weights: np.ndarray  # which sum to 1
    variances: dict[View, float]  # the same on the views' own scales, without the zeros
    noise: float
    left_out: np.ndarray  # each node's scores from the other nodes' labels
    cosine: float  # between those and the labels


def choose(labelled: LabelledViews, Y: np.ndarray) -> Choice:
    """The choice whose leave-one-out scores have the greatest cosine with the one-hot labels."""
    factors = labelled.unit_factors()

    def best_with(weights: np.ndarray) -> Choice:
        variances = {v: weights[v] * factor for v, factor in factors.items() if weights[v] * factor}
        return Choice(weights, variances, *_best_noise(labelled, variances, Y))

    if labelled.views.has_features:
        return max(map(best_with, _QUARTERS), key=lambda choice: round(choice.cosine, 9))
    # P Pᵀ says that neighbours agree. M Mᵀ says only that nodes with a neighbour in common do, which
    # holds where neighbours differ too, but it reaches fewer nodes.
    usual, other = best_with(_PROPAGATED_ALONE), best_with(_NEIGHBOURS_ALONE)
    is_better = _agreement(other, Y) > max(_agreement(usual, Y), 0) + _CLEAR_LEAD
    return other if is_better else usual


def _cosines(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Between the targets and each matrix of their shape in `scores`."""
    flat = scores.reshape(-1, targets.size)
    lengths = np.sqrt(np.einsum("ij,ij->i", flat, flat)) * np.linalg.norm(targets)
    return flat @ targets.ravel() / np.maximum(lengths, 1e-9)


def _agreement(choice: Choice, Y: np.ndarray) -> float:
    """The cosine, with no credit for a score that all classes share."""
    scores = choice.left_out
    return _cosines(scores - scores.mean(axis=1, keepdims=True), Y - Y.mean(axis=0)).item()


def _spectrum(
    labelled: LabelledViews, variances: dict[View, float]
) -> tuple[np.ndarray, np.ndarray]:
    """K's eigenvalues, and its eigenvectors times their square roots."""
    if (Z := labelled.narrow_factor(variances)) is not None:
        values, vectors = np.linalg.eigh(Z.T @ Z)
        return np.maximum(values, 0), Z @ vectors
    values, vectors = np.linalg.eigh(labelled.gram(variances))
    values = np.maximum(values, 0)
    return values, vectors * np.sqrt(values)


def _best_noise(
    labelled: LabelledViews, variances: dict[View, float], Y: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """The noise, with its leave-one-out scores and their cosine.

    The fit is H Y with H = K (K + noise)⁻¹, plus 1/n for an intercept. Leaving node i out divides
    its residual by 1 − H_ii.
    """
    values, roots = _spectrum(labelled, variances)
    targets = labelled.centred(Y)
    projected = roots.T @ targets
    inverses = 1 / (values + _NOISES[:, None])
    leverages = inverses @ np.square(roots).T
    if labelled.views.has_features:
        leverages += 1 / len(Y)
    residuals = targets - roots @ (inverses[:, :, None] * projected)
    left_out = targets - residuals / np.maximum(1 - leverages, 1e-12)[:, :, None]
    cosines = _cosines(left_out, targets)
    best = int(np.argmax(np.round(cosines, 9)))
    return float(_NOISES[best]), left_out[best] + (Y - targets), float(cosines[best])


def sharpness(scores: np.ndarray, Y: np.ndarray) -> float:
    """The factor under which a softmax of held-out scores has the least log loss.

    The labels are smoothed by Laplace's rule, so that a few nodes that are all right do not give
    certainty (Platt, 1999).
    """
    n, n_classes = Y.shape
    targets = (n * Y + 1) / (n + n_classes)
    unit = max(float(np.ptp(scores, axis=1).mean()), 1e-6)

    def loss(logarithm: float) -> float:
        return -np.vdot(targets, special.log_softmax(np.exp(logarithm) / unit * scores, axis=1))

    return float(np.exp(optimize.minimize_scalar(loss, bounds=(-4, 5)).x) / unit)

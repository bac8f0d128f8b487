"""Choose the views' weights, the noise and the probabilities' sharpness, by leaving one node out."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..._run.blocks import map_blocks
from ...kernels.nodes.smoothing import View
from .labelled_views import LabelledViews

_NOISES = 10 ** np.linspace(-3, 2, 11)
_QUARTERS = [np.array(parts) / 4 for parts in product(range(5), repeat=3) if sum(parts) == 4]
_PROPAGATED_ALONE, _NEIGHBOURS_ALONE = np.array([0.0, 0, 1]), np.array([0.0, 1, 0])
_EQUAL = np.full(3, 1 / 3)
_CLEAR_LEAD = 0.1  # in the cosine
_FEWEST_FOR_THREADS = 200  # labelled nodes


class Choice(NamedTuple):
    view_weights: np.ndarray  # which sum to 1
    variances: dict[View, float]  # the same on the views' own scales, without the zeros
    noise: float
    left_out: np.ndarray  # each node's scores from the other nodes' labels
    cosine: float  # between those and the labels


def are_too_few(Y: np.ndarray) -> bool:
    """Whether most nodes are alone in their class, so that leaving them out tells nothing."""
    return bool(2 * np.sum(Y.sum(axis=0) == 1) > len(Y))


def choose(labelled: LabelledViews, Y: np.ndarray) -> Choice:
    """The choice whose leave-one-out scores have the greatest cosine with the one-hot labels."""
    factors = labelled.unit_factors()

    def best_with(weights: np.ndarray, noises: np.ndarray = _NOISES) -> Choice:
        variances = {v: weights[v] * factor for v, factor in factors.items() if weights[v] * factor}
        return Choice(weights, variances, *_best_noise(labelled, variances, Y, noises))

    has_features = labelled.views.has_features
    if are_too_few(Y):  # so the prior stays that of `NodeKernel`
        return best_with(_EQUAL if has_features else _PROPAGATED_ALONE, np.array([0.01]))
    if has_features:
        choices = map_blocks(best_with, _QUARTERS, brief=len(Y) < _FEWEST_FOR_THREADS)
        return max(choices, key=lambda choice: round(choice.cosine, 9))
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
    labelled: LabelledViews, variances: dict[View, float], Y: np.ndarray, noises: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """The noise, with its leave-one-out scores and their cosine.

    The fit is H Y with H = K (K + noise)⁻¹, plus 1/n for an intercept. Leaving node i out divides
    its residual by 1 − H_ii.
    """
    values, roots = _spectrum(labelled, variances)
    targets = labelled.centred(Y)
    projected = roots.T @ targets
    inverses = 1 / (values + noises[:, None])
    leverages = inverses @ np.square(roots).T
    if labelled.views.has_features:
        leverages += 1 / len(Y)
    fits = np.tensordot(inverses[:, None] * projected.T, roots, (2, 1))  # (noises, classes, nodes)
    left_out = targets.T - (targets.T - fits) / np.maximum(1 - leverages, 1e-12)[:, None]
    cosines = _cosines(left_out, targets.T)
    best = int(np.argmax(np.round(cosines, 9)))
    return float(noises[best]), left_out[best].T + (Y - targets), float(cosines[best])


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


def untested_sharpness(scores: np.ndarray) -> float:
    """With too few labels to fit one. A typical node's first class is n_classes + 1 times as likely
    as its last, which is as far as Laplace's rule would go with one label of each.
    """
    ranges = np.ptp(scores, axis=1)
    ranges = ranges[ranges > 1e-9]
    return float(np.log1p(scores.shape[1]) / np.median(ranges)) if ranges.size else 1.0

"""One pass of stochastic dual ascent on a chain (Shalev-Shwartz, "SDCA without duality", 2016).

At the optimum, the weights are Σ features · dual / penalty, where a word's dual is its given tags less
its marginals. The weights are kept equal to that sum, and each dual steps towards its target.
"""

from typing import NamedTuple

import numpy as np

from ..jit import jit_sum
from .chain import forward_backward

_NEGLIGIBLE = np.float32(1e-3)  # a step in a dual, which waits until it has grown
_REFRESH = 4  # sentences that share the potentials of the pairs of tags
_PAIR_RATE = np.float32(0.25)


class Features(NamedTuple):
    """A word has some indicators, and the vectors of the forms around it."""

    starts: np.ndarray  # this and the next two are a sparse matrix of words by indicators
    columns: np.ndarray
    values: np.ndarray
    forms: np.ndarray  # of each word's window
    vectors: np.ndarray  # for each form, those of all places in the window end to end
    edges: np.ndarray  # of each place's part of those
    norms: np.ndarray  # the sum of the squares of each word's features


class Weights(NamedTuple):
    """In the first two, the number of tags is rounded up to a multiple of six."""

    indicators: np.ndarray  # (features, tags)
    vectors: np.ndarray  # (tags, features)
    pairs: np.ndarray  # (tags, tags), as scores
    pair_squares: np.ndarray  # of their slopes so far, for AdaGrad


@jit_sum
def _potentials(
    X: Features, weights: Weights, first: int, dense: np.ndarray, out: np.ndarray
) -> None:
    """Fill in the vectors and the potentials of the words from `first` on."""
    starts, columns, values, forms, vectors, edges, _ = X
    U, W, n_tags = weights.indicators, weights.vectors, out.shape[1]
    scores = np.empty(len(W), np.float32)
    for i in range(len(out)):
        for k in range(forms.shape[1]):
            form = forms[first + i, k]
            for j in range(edges[k], edges[k + 1]):
                dense[i, j] = vectors[form, j]
        for t in range(0, len(W), 6):  # six sums at a time stay in registers
            a = b = c = d = e = f = np.float32(0)
            for j in range(dense.shape[1]):
                x = dense[i, j]
                a, b, c = a + x * W[t, j], b + x * W[t + 1, j], c + x * W[t + 2, j]
                d, e, f = d + x * W[t + 3, j], e + x * W[t + 4, j], f + x * W[t + 5, j]
            for entry in range(starts[first + i], starts[first + i + 1]):
                x, u = values[entry], columns[entry]
                a, b, c = a + x * U[u, t], b + x * U[u, t + 1], c + x * U[u, t + 2]
                d, e, f = d + x * U[u, t + 3], e + x * U[u, t + 4], f + x * U[u, t + 5]
            scores[t], scores[t + 1], scores[t + 2] = a, b, c
            scores[t + 3], scores[t + 4], scores[t + 5] = d, e, f
        top = scores[0]
        for t in range(n_tags):
            top = max(top, scores[t])
        for t in range(n_tags):
            out[i, t] = np.exp(max(scores[t] - top, np.float32(-30)))


@jit_sum
def _step_words(
    X: Features,
    weights: Weights,
    first: int,
    dense: np.ndarray,
    duals: np.ndarray,
    targets: np.ndarray,
    penalty: float,
) -> None:
    """Move the duals of the words from `first` on towards their targets, and the weights with them."""
    starts, columns, values, norms = X.starts, X.columns, X.values, X.norms
    U, W = weights.indicators, weights.vectors
    n, n_tags = targets.shape
    # The words of a sentence move at once, and share features: so many of them take shorter steps.
    distance = np.float32(0)
    for i in range(n):
        for t in range(n_tags):
            distance += abs(targets[i, t] - duals[i, t])
    crowding = max(distance / 16, 1)
    for i in range(n):
        curvature = np.float32(0)  # about the most of p (1 − p) on the way
        for t in range(n_tags):
            curvature = max(curvature, abs(targets[i, t]), abs(duals[i, t]))
        rate = np.float32(1 / (1 + crowding * norms[first + i] * min(curvature, 0.5) / penalty))
        for t in range(n_tags):
            step = rate * (targets[i, t] - duals[i, t])
            if abs(step) > _NEGLIGIBLE:
                duals[i, t] += step
                by = step / np.float32(penalty)
                for j in range(dense.shape[1]):
                    W[t, j] += by * dense[i, j]
                for entry in range(starts[first + i], starts[first + i + 1]):
                    U[columns[entry], t] += by * values[entry]


@jit_sum
def _add_pairs(before: np.ndarray, after: np.ndarray, sign: np.float32, out: np.ndarray) -> None:
    for i in range(1, len(before)):
        for r in range(len(out)):
            share = sign * before[i, r]
            for t in range(len(out)):
                out[r, t] += share * after[i, t]


@jit_sum
def _targets(
    p: np.ndarray, tags: np.ndarray, steps: np.ndarray, pair_targets: np.ndarray
) -> np.ndarray:
    """Each word's marginals given the known tags, less those without. Likewise for pairs, in place."""
    whole = np.array([0, len(p)])
    before, after, given = np.empty_like(p), np.empty_like(p), p.copy()
    for i in range(len(p)):
        if tags[i] >= 0:
            given[i] = 0
            given[i, tags[i]] = 1
    pair_targets[:] = 0
    forward_backward(p, steps, whole, before, after)
    _add_pairs(before, after, np.float32(-1), pair_targets)
    if tags.min() < 0:
        forward_backward(given, steps, whole, before, after)
        _add_pairs(before, after, np.float32(1), pair_targets)
    pair_targets *= steps
    if tags.min() >= 0:
        for i in range(1, len(p)):
            pair_targets[tags[i - 1], tags[i]] += 1
    given -= p
    return given


@jit_sum
def ascend(
    X: Features,
    tags: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    weights: Weights,
    duals: np.ndarray,
    penalty: float,
    pair_penalty: float,
) -> None:
    """Visit the sentences in `order`. A tag of −1 is unknown. `pair_penalty` is for one sentence."""
    n_tags = duals.shape[1]
    longest = (starts[1:] - starts[:-1]).max()
    dense = np.empty((longest, X.vectors.shape[1]), np.float32)
    p = np.empty((longest, n_tags), np.float32)
    pairs, squares = weights.pairs.ravel(), weights.pair_squares.ravel()
    steps, pair_targets = np.empty_like(weights.pairs), np.empty_like(weights.pairs)
    flat_steps, slopes = steps.ravel(), pair_targets.ravel()
    for visit, s in enumerate(order):
        if visit % _REFRESH == 0:
            top = pairs.max()
            for j in range(pairs.size):
                flat_steps[j] = np.exp(max(pairs[j] - top, np.float32(-30)))
        first, stop = starts[s], starts[s + 1]
        _potentials(X, weights, first, dense, p[: stop - first])
        targets = _targets(p[: stop - first], tags[first:stop], steps, pair_targets)
        _step_words(X, weights, first, dense, duals[first:stop], targets, penalty)
        # Pairs of tags take plain gradient steps, since their duals would need too much memory.
        for j in range(pairs.size):
            slope = slopes[j] - np.float32(pair_penalty) * pairs[j]
            squares[j] += slope * slope
            pairs[j] += _PAIR_RATE * slope / np.sqrt(squares[j])

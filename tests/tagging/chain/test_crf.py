from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from probkern._core.learners.chain import all_folds, forward_backward
from probkern.tagging.chain import crf
from probkern.tagging.chain.descent import minimise
from probkern.tagging.chain.features import design
from probkern.tagging.chain.score_map import score_map
from probkern.tagging.lexicon import build_lexicon
from probkern.tagging.sentences import as_text
from tests.tagging.language import corpus


def enumerate_paths(potentials, steps):
    """Z, the marginals, and the expected count of each pair of tags."""
    (n, k), z = potentials.shape, 0.0
    marginals, pairs = np.zeros((n, k)), np.zeros((k, k))
    for path in product(range(k), repeat=n):
        mass = np.prod([potentials[i, t] for i, t in enumerate(path)], dtype=float)
        mass *= np.prod([steps[pair] for pair in pairwise(path)], dtype=float)
        z += mass
        marginals[range(n), path] += mass
        for pair in pairwise(path):
            pairs[pair] += mass
    return z, marginals / z, pairs / z


@given(
    st.integers(0, 2**32),
    st.integers(2, 4),
    st.integers(1, 3),
    st.lists(st.integers(0, 4), max_size=3),
)
def test_both_passes_agree_with_enumeration(seed, k, folds, lengths):
    rng, starts = np.random.default_rng(seed), np.cumsum([0, *lengths])
    potentials, steps = (
        np.exp(-8 * rng.random((n, k, folds), np.float32)) for n in (starts[-1], k)
    )
    all_folds(together := potentials.copy(), steps, starts)
    for f in range(folds):
        exact = [
            enumerate_paths(potentials[a:b, :, f], steps[:, :, f]) for a, b in pairwise(starts)
        ]
        alone, (before, after) = (
            potentials[:, :, f].copy(),
            np.empty((2, starts[-1], k), np.float32),
        )
        log_z = forward_backward(alone, steps[:, :, f].copy(), starts, before, after)
        marginals = np.concatenate([np.empty((0, k)), *(m for _, m, _ in exact)])
        assert log_z == pytest.approx(sum(np.log(z) for z, _, _ in exact), abs=1e-4)
        np.testing.assert_allclose(alone, marginals, atol=1e-5)
        np.testing.assert_allclose(together[:, :, f], marginals, atol=1e-5)
        np.testing.assert_allclose(
            before.T @ after * steps[:, :, f], sum(p for *_, p in exact), atol=1e-4
        )


def log_z(scores, pairs, starts):
    total = 0.0
    for a, b in pairwise(starts):
        alpha = scores[a]
        for row in scores[a + 1 : b]:
            alpha = special.logsumexp(alpha[:, None] + pairs, axis=0) + row
        total += special.logsumexp(alpha)
    return total


@pytest.mark.parametrize("hidden", [0.0, 0.4])
def test_training_reaches_a_minimum_of_the_penalised_likelihood(hidden, monkeypatch):
    rng, (sentences, tags) = np.random.default_rng(0), corpus(12, 0)
    text, codes = as_text(sentences), np.unique(np.concatenate(tags), return_inverse=True)[1]
    X = design(text, build_lexicon(text), {})
    given = np.where(rng.random(codes.size) < hidden, -1, codes)
    layout = score_map(X, 5)
    monkeypatch.setattr(crf, "_DIMENSIONS", [None] * 5)
    features = crf._features_of(layout, X.places)
    found = crf._train(layout, features, given, text.starts, np.arange(12), 5).astype(float)
    barred = np.where((given[:, None] < 0) | (given[:, None] == np.arange(5)), 0, -1e9)

    def loss(weights):
        scores, pairs = layout.table(weights)[X.places].sum(axis=1), crf._TRANSITION * weights[:5]
        fit = log_z(scores, pairs, text.starts) - log_z(scores + barred, pairs, text.starts)
        return fit + crf._PENALTY / 2 * (weights**2).sum()

    least = loss(found)
    assert least < 0.2 * loss(0 * found)
    for rows in (slice(5), slice(5, None)):  # the pairs of tags, and all else
        for direction in (found, *rng.standard_normal((2, *found.shape)) * (found != 0) / 10):
            move = np.zeros_like(found)
            move[rows] = 0.1 * direction[rows]
            assert min(loss(found + move), loss(found - move)) > 0.999 * least


def test_descent_finds_what_scipy_finds():
    A = np.random.default_rng(0).standard_normal((200, 30), np.float32) * np.linspace(
        0.2, 3, 30, dtype="f"
    )

    def loss(x):
        return float(np.logaddexp(0, 1 + A @ x).sum() + x @ x), A.T @ (
            1 / (1 + np.exp(-1 - A @ x))
        ) + 2 * x

    best = optimize.minimize(loss, np.zeros(30), jac=True).fun
    assert loss(minimise(loss, np.zeros(30, np.float32), 40))[0] == pytest.approx(best, rel=1e-2)

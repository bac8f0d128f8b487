import numpy as np
import pytest
from scipy import special, stats

from probkern.selective.shares import (
    LabelledSums,
    ProbabilitySums,
    batch_shares,
    population_shares,
    whole_shares,
)

PRIOR = np.array([0.6, 0.3, 0.09, 0.01])


def draw(rng, n, skill):
    """Labels, and the probabilities of a model that favours the last classes."""
    labels = rng.choice(4, n, p=PRIOR)
    logits = skill * np.eye(4)[labels] + rng.normal(size=(n, 4)) + np.arange(4) / 2
    return labels, special.softmax(logits, axis=1)


def holds(shares, truth):
    return (shares[:, 1] <= truth) & (truth <= shares[:, 2])


@pytest.mark.parametrize("skill", [0, 3, 8])
@pytest.mark.parametrize("n_others", [40, 2000])
def test_intervals_hold_whatever_the_model(skill, n_others):
    rng, held = np.random.default_rng(skill), []
    for _ in range(400):
        sample = LabelledSums.of(*draw(rng, 200, skill))
        labels, p = draw(rng, n_others, skill)
        others, realised = ProbabilitySums.of(p), np.bincount(labels, minlength=4) / n_others
        found = population_shares(sample, others), batch_shares(sample, others)
        held.append([holds(found[0], PRIOR), holds(found[1], realised)])
    assert np.mean(held, axis=0).min() > 0.92


def test_the_estimate_is_that_of_the_paper():
    rng = np.random.default_rng(0)
    y = rng.random(9000) < 0.3
    f = special.expit(4 * y - 1 + rng.normal(size=y.size))
    p, n = np.c_[1 - f, f], 3000
    weight = np.cov(y[:n], f[:n], ddof=0)[0, 1] / ((1 + n / 6000) * f[:n].var())
    estimate = y[:n].mean() + weight * (f[n:].mean() - f[:n].mean())
    error = np.sqrt((y - weight * f)[:n].var() / n + weight**2 * f[n:].var() / 6000)
    found = population_shares(LabelledSums.of(y[:n] * 1, p[:n]), ProbabilitySums.of(p[n:]))[1]
    assert found[0] == pytest.approx(estimate)
    assert found[2] - found[1] == pytest.approx(2 * 1.96 * error, rel=0.01)


def test_a_rare_class_and_no_model_get_the_exact_binomial_interval():
    labels = np.repeat([0, 1, 2], [120, 77, 3])
    for p, exact in ((np.eye(4)[labels], [2, 3]), (np.zeros((200, 4)), range(4))):
        found = population_shares(LabelledSums.of(labels, p), ProbabilitySums.of(p))
        for c in exact:
            expected = stats.binomtest(int((labels == c).sum()), 200).proportion_ci()
            assert found[c, 1:] == pytest.approx(expected, abs=1e-9)


def test_the_whole_stays_within_what_its_labels_allow():
    rng = np.random.default_rng(0)
    sample, others = LabelledSums.of(*draw(rng, 50, 1)), ProbabilitySums.of(draw(rng, 30, 1)[1])
    outside, known = np.array([5, 5, 5, 5, 10]), np.array([5, 5, 5, 25, 10])
    counts = 60 * whole_shares(sample, others, outside, known)
    assert counts[:, 0].sum() == pytest.approx(60)
    assert (counts[:, 1] >= known - 1e-9).all()
    assert (counts[:, 2] <= known + 10 + 1e-9).all()
    assert holds(counts, counts[:, 0]).all()

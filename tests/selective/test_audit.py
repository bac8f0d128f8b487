import numpy as np
from scipy import stats

from probkern.selective.audit import audit_thresholds, draw, draw_at_rate
from probkern.selective.guarantee import Goal
from probkern.selective.held_out import HeldOut

GOAL = Goal(0.9, 0.9, "calibrated", per_class=False, seed=0)


def audit_of(precisions, rng):
    """Each predicted class has its own precision, whatever the score."""
    guesses = rng.integers(len(precisions), size=200)
    right = rng.random(200) < np.array(precisions)[guesses]
    return HeldOut.of(np.arange(200), np.where(right, guesses, -1), guesses, rng.random(200))


def test_a_class_that_is_right_is_accepted_beside_one_that_is_not():
    thresholds = audit_thresholds(audit_of([1, 0.4], np.random.default_rng(0)), 2, GOAL)
    assert thresholds[0] < 0.1
    assert thresholds[1] == np.inf


def test_both_tests_together_keep_the_confidence():
    rng = np.random.default_rng(0)
    found = [audit_thresholds(audit_of([0.899] * 3, rng), 3, GOAL) for _ in range(600)]
    assert 0 < np.isfinite(found).any(axis=1).mean() < GOAL.delta


def test_two_draws_together_are_one_uniform_sample():
    eligible, counts = np.arange(40) % 4 > 0, np.zeros(40)
    for seed in range(1000):
        first = draw(eligible, 5, seed)
        both = first | draw(eligible & ~first, 4, seed)
        assert both.sum() == 9
        counts += both
    assert not counts[~eligible].any()
    assert stats.chisquare(counts[eligible]).pvalue > 0.01


def test_a_rate_is_kept_on_average():
    sizes = [draw_at_rate(np.ones(13, bool), 0.1, seed).sum() for seed in range(1000)]
    assert set(sizes) == {1, 2}
    assert abs(np.mean(sizes) - 1.3) < 0.05

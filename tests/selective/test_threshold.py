import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from probkern.selective.lower_bounds import least_shares
from probkern.selective.threshold import find_threshold, more_needed, within_reach


def ranked(n, wrong=()):
    return -np.arange(n, dtype=float), ~np.isin(np.arange(n), wrong)


def test_the_fewest_rows_that_pass():
    assert find_threshold(*ranked(44), 0.95, 0.1) == math.inf
    assert find_threshold(*ranked(45), 0.95, 0.1) == -44
    assert find_threshold(*ranked(0), 0.95, 0.1) == math.inf


def test_wrong_labels_at_the_top_do_not_end_the_search():
    assert find_threshold(*ranked(300, [0, 5]), 0.95, 0.1) == -299


def test_the_search_does_not_resume_after_the_last_start():
    # All 1,000 rows would pass, but 30 errors in a row come first.
    assert stats.binom.cdf(30, 1000, 0.05) < 0.01
    assert find_threshold(*ranked(1000, range(400, 430)), 0.95, 0.1) > -430


@given(st.integers(0, 2**32), st.integers(1, 400), st.sampled_from([0.8, 0.95]), st.integers(1, 50))
def test_what_is_accepted_passes_the_binomial_test(seed, n, precision, levels):
    rng = np.random.default_rng(seed)
    scores = rng.integers(levels, size=n) / levels
    right = rng.random(n) > 0.3 * (1 - scores) ** 4
    cut = find_threshold(scores, right, precision, 0.1)
    taken = scores >= cut
    if taken.any():
        assert stats.binom.cdf((~right[taken]).sum(), taken.sum(), 1 - precision) <= 0.1 + 1e-12
    order = rng.permutation(n)
    assert find_threshold(scores[order], right[order], precision, 0.1) == cut


@pytest.mark.parametrize("power", [0, 1, 4, 20])
@pytest.mark.parametrize("n", [100, 300, 2000])
def test_the_promise_holds_by_simulation(n, power):
    # A row at depth u errs with chance a·u^power, so those down to u err at a·u^power / (power + 1).
    rng, a = np.random.default_rng(n), 0.0501 if power == 0 else min(0.1 * (power + 1), 1.0)
    a = 1.1 if power == 20 else a
    missed = []
    for _ in range(300):
        depth = rng.random(n)
        cut = find_threshold(-depth, rng.random(n) > a * depth**power, 0.95, 0.1)
        missed.append(cut < math.inf and a * (-cut) ** power / (power + 1) > 0.05)
    assert np.mean(missed) < 0.13


def test_the_advice_can_be_followed():
    scores, right = ranked(100, range(10, 100, 33))
    assert find_threshold(scores, right, 0.97, 0.1) == math.inf
    reach = within_reach(scores, right, 0.97, 0.1)
    assert find_threshold(scores, right, reach, 0.1) < math.inf
    assert find_threshold(scores, right, reach + 0.01, 0.1) == math.inf
    more = more_needed(*ranked(20), 0.95, 0.1)
    assert 25 <= more <= 60
    assert more_needed(*ranked(100, range(0, 100, 2)), 0.95, 0.1) is None


@pytest.mark.parametrize("p", [(0.5, 0.5), (0.96, 0.04), (0.34, 0.33, 0.33), (0.7, 0.2, 0.1)])
def test_bounds_hold_for_all_classes_at_once_by_enumeration(p):
    n, free = 40, np.indices((41,) * (len(p) - 1)).reshape(len(p) - 1, -1).T
    counts = np.c_[free, n - free.sum(axis=1)][free.sum(axis=1) <= n]
    fails = (least_shares(counts, 0.1) > p).any(axis=1)
    assert stats.multinomial.pmf(counts, n, p) @ fails <= 0.1
    assert least_shares(np.array([n, 0]), 0.1)[0] == pytest.approx(0.1 ** (1 / (n - 1)))

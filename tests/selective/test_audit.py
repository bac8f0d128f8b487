import numpy as np
from scipy import stats

from probkern.selective.audit import draw, draw_at_rate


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

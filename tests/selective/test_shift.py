import numpy as np
import pytest
from scipy import stats

from probkern.selective import shift


def test_p_values_match_scipy():
    a, b = np.array([30, 50, 20]), np.array([80, 70, 50])
    assert shift.chi_squared(a, b) == pytest.approx(stats.chi2_contingency([a, b]).pvalue)
    samples = (np.repeat([0, 1, 2], counts) for counts in (a, b))
    gap = stats.ks_2samp(*samples).statistic
    assert shift.kolmogorov_smirnov(a, b) == pytest.approx(
        stats.kstwobign.sf(gap * (200 / 3) ** 0.5)
    )
    one_sided = stats.fisher_exact([[9, 11], [4, 36]], alternative="greater").pvalue
    assert shift.fisher_on_each(np.array([9, 20]), np.array([4, 40])) == pytest.approx(
        2 * one_sided
    )


def test_z_scores_allow_for_clusters():
    rng = np.random.default_rng(0)

    def sums():  # in 500 trials, each of 200 clusters of ten has a rate of its own
        counts = rng.binomial(10, rng.beta(1, 2, size=(200, 500))).astype(float)
        return shift.cluster_sums(counts, np.full(200, 10.0))

    assert np.mean(shift.clustered_z_scores(sums(), sums()) > 1.96) == pytest.approx(0.05, abs=0.03)


def test_the_level_is_split_between_the_tests():
    assert shift.significant([0.004, 0.5, 0.0001, 0.002], 4).tolist() == [2, 3]

"""Weights and leave-one-out, against scikit-learn's process and against fitting again."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

import probkern as pk

rng = np.random.default_rng(0)
X = rng.uniform(0, 6, (30, 1))
y = np.sin(X[:, 0]) + 0.2 * rng.normal(size=30)


def fixed():
    return pk.GPRegressor(RBF(1.3), noise=0.2, scale=1.5, tune_kernel=False, center=False)


def oracle(X, y, weights):
    return GaussianProcessRegressor(1.5**2 * RBF(1.3), alpha=0.04 / weights, optimizer=None).fit(
        X, y
    )


@pytest.mark.parametrize("weights", [rng.uniform(0.1, 9, 30), rng.integers(1, 4, 30)])
def test_a_weight_divides_the_noise(weights):
    ours, theirs = fixed().fit(X, y, sample_weight=weights), oracle(X, y, weights)
    assert ours.log_marginal_likelihood_ == pytest.approx(theirs.log_marginal_likelihood_value_)
    answer = ours.predict(X, return_std=True, include_noise=False)
    np.testing.assert_allclose(answer, theirs.predict(X, return_std=True), atol=1e-7)


def test_repeated_rows_have_the_likelihood_of_all():
    rows = np.arange(70) % 30
    theirs = oracle(X[rows], y[rows], 1).log_marginal_likelihood_value_
    assert fixed().fit(X[rows], y[rows]).log_marginal_likelihood_ == pytest.approx(theirs)


@pytest.mark.parametrize("wrap", [lambda kernel: kernel, pk.ScaledKernel])
def test_white_noise_is_independent_between_equal_rows(wrap):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 6, (100, 1)).astype(float)
    y = (rng.random(100) < X[:, 0] / 5).astype(float)
    kernel = 0.8 * RBF(2.0) + WhiteKernel(0.2)
    ours = fixed().set_params(kernel=wrap(kernel)).fit(X, y)
    theirs = GaussianProcessRegressor(1.5**2 * kernel, alpha=0.04, optimizer=None).fit(X, y)
    np.testing.assert_allclose(ours.predict(X[:9]), theirs.predict(X[:9]), atol=1e-7)
    assert ours.log_marginal_likelihood_ == pytest.approx(theirs.log_marginal_likelihood_value_)


@pytest.mark.parametrize("kernel", [None, "auto"])
@pytest.mark.parametrize("sizes", [(1, 25), (1e-7, 25e-7), (1e6, 25e6)])
def test_the_noise_is_fitted_for_a_weight_of_one(kernel, sizes):
    rng = np.random.default_rng(1)
    X, weights = rng.uniform(0, 6, (150, 1)), rng.choice(sizes, 150)
    noise = 0.5 * sizes[0] ** 0.5
    y = np.sin(X[:, 0]) + noise / np.sqrt(weights) * rng.normal(size=150)
    gp = pk.GPRegressor(kernel).fit(X, y, sample_weight=weights)
    assert gp.noise_ == pytest.approx(noise, rel=0.2)


@pytest.mark.parametrize("likelihood", ["gaussian", "student"])
def test_a_huge_weight_pins_its_row_and_leaves_the_noise(likelihood):
    gp = pk.GPRegressor(RBF(), likelihood=likelihood)
    gp.fit(X, y, sample_weight=np.r_[1e12, np.ones(29)])
    assert gp.predict(X[:1]) == pytest.approx(y[0], abs=1e-3)
    assert gp.noise_ == pytest.approx(0.2, rel=0.4)


def test_leave_one_out_equals_fitting_again():
    # Some rows have no weight, and some are measured again, with the same y or another.
    rows, weights = np.r_[:30, 0, 0, 1, 2], np.r_[1, rng.uniform(0.5, 2, 27), 0, 0, 1, 1, 1, 1]
    Z, z = X[rows], y[rows] + np.r_[np.zeros(31), 0.1, 0.2, 0.3]
    mean, std = fixed().fit(Z, z, sample_weight=weights).leave_one_out()
    for i in range(z.size):
        others = (np.arange(z.size) != i) & (weights > 0)
        (m,), (s,) = oracle(Z[others], z[others], weights[others]).predict(Z[[i]], return_std=True)
        assert (mean[i], std[i] ** 2) == pytest.approx(
            (m, s**2 + 0.04 / (weights[i] or 1)), abs=1e-6
        )


def test_the_classifiers_leave_one_out_is_near_fitting_again():
    labels = np.digitize(y, [-0.4, 0.4])
    gp = pk.GPClassifier(RBF(1.3), scale=2, tune_kernel=False)
    left_out = gp.fit(X, labels).leave_one_out()
    for i in range(0, 30, 5):
        again = gp.fit(np.delete(X, i, 0), np.delete(labels, i)).predict_proba(X[[i]])[0]
        assert left_out[i] == pytest.approx(again, abs=0.02)


def test_a_given_kernel_gets_a_scale_for_each_column():
    Z = np.c_[X, rng.uniform(0, 6, 30)]
    scales = pk.GPRegressor(pk.ScaledKernel(pk.MondrianKernel())).fit(Z, y).kernel_.scales
    assert scales[0] > 3 * scales[1]

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

import probkern as pk
from probkern.learners.gp.pairs import couple


def sine(n, noise, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 6, (n, 1))
    return X, np.sin(X[:, 0]) + noise * rng.normal(size=n)


@pytest.mark.parametrize("seed", range(3))
def test_defaults_fit_a_sine(seed):
    assert pk.GPRegressor().fit(*sine(100, 0, seed)).score(*sine(500, 0, 99)) > 0.99


def test_fixed_parameters_agree_with_scikit_learn():
    (X, y), Z = sine(40, 0.2, 0), sine(15, 0, 1)[0]
    ours = pk.GPRegressor(RBF(1.3), noise=0.2, scale=1.5, tune_kernel=False, center=False).fit(X, y)
    kernel = ConstantKernel(1.5**2) * RBF(1.3) + WhiteKernel(0.2**2)
    theirs = GaussianProcessRegressor(kernel, optimizer=None).fit(X, y)
    assert ours.log_marginal_likelihood_ == pytest.approx(theirs.log_marginal_likelihood_value_)
    for option in ("return_std", "return_cov"):
        for mine, other in zip(
            *(gp.predict(Z, **{option: True}) for gp in (ours, theirs)), strict=True
        ):
            np.testing.assert_allclose(mine, other, atol=1e-7)
    latent = ours.predict(Z, return_std=True, include_noise=False)[1]
    np.testing.assert_allclose(latent**2 + 0.04, ours.predict(Z, return_std=True)[1] ** 2)


def test_fitted_parameters_agree_with_scikit_learn():
    X, y = sine(80, 0.2, 0)
    ours = pk.GPRegressor(RBF(), center=False).fit(X, y)
    theirs = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel()).fit(X, y)
    found = [ours.scale_**2, ours.kernel_.length_scale, ours.noise_**2]
    np.testing.assert_allclose(found, np.exp(theirs.kernel_.theta), rtol=0.02)


def test_the_fit_is_a_maximum_when_the_diagonal_moves():
    X, y = sine(60, 0.2, 0)
    kernel = pk.DeepKernel((np.inf,) * 2, activation="relu", bias=1.0)
    gp = pk.GPRegressor(kernel).fit(X, y)
    assert kernel.bias == 1
    for change in np.r_[np.eye(3), -np.eye(3)]:
        bias, noise, size = np.exp(0.1 * change) * [gp.kernel_.bias, gp.noise_, gp.scale_]
        moved = pk.GPRegressor(
            kernel.set_params(bias=bias), noise=noise, scale=size, tune_kernel=False
        )
        assert moved.fit(X, y).log_marginal_likelihood_ < gp.log_marginal_likelihood_ + 1e-4


def test_error_bars_cover_new_observations():
    gp, (Z, z) = pk.GPRegressor().fit(*sine(300, 0.3, 0)), sine(3000, 0.3, 1)
    mean, std = gp.predict(Z, return_std=True)
    assert gp.noise_ == pytest.approx(0.3, rel=0.12)
    assert np.mean(abs(z - mean) < 1.96 * std) == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize("include_noise", [True, False])
def test_samples_follow_the_posterior(include_noise):
    gp, Z = pk.GPRegressor().fit(*sine(20, 0.3, 0)), [[1.0], [1.0], [1.2], [9.0]]
    mean, covariance = gp.predict(Z, return_cov=True, include_noise=include_noise)
    draws = gp.sample_y(Z, 40_000, include_noise=include_noise)
    np.testing.assert_allclose(draws.mean(axis=1), mean, atol=0.015)
    np.testing.assert_allclose(np.cov(draws), covariance, atol=0.03 * covariance.max())


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_the_unit_of_y_does_not_matter(unit):
    X, y = sine(40, 0.2, 0)
    plain, scaled = (pk.GPRegressor().fit(X, y * u).predict(X, return_std=True) for u in (1, unit))
    np.testing.assert_allclose(np.array(scaled) / unit, plain, atol=1e-4)


def test_constant_targets_and_no_noise():
    X, y = sine(30, 0, 0)
    assert pk.GPRegressor().fit(X, np.full(30, 0.1)).predict(X) == pytest.approx(0.1)
    repeated = pk.GPRegressor(noise=0).fit(np.r_[X, X], np.r_[y, y])
    np.testing.assert_allclose(repeated.predict(X), y, atol=1e-6)


def test_classifier_matches_the_exact_posterior():
    # With a probit likelihood, p(y) is the chance that a Gaussian vector is positive.
    X, y = np.array([[-2.0], [-1.0], [-0.2], [0.3], [1.0], [0.8]]), np.array([-1, -1, 1, -1, 1, 1])

    def evidence(n):
        covariance = np.outer(y[:n], y[:n]) * (4 * RBF()(X[:n]) + np.eye(n))
        draws = np.random.default_rng(0).multivariate_normal(np.zeros(n), covariance, 2_000_000)
        return (draws > 0).all(axis=1).mean()

    gp = pk.GPClassifier(RBF(), scale=2, tune_kernel=False).fit(X[:5], y[:5])
    assert gp.log_marginal_likelihood_ == pytest.approx(np.log(evidence(5)), abs=0.03)
    assert gp.predict_proba(X[5:])[0, 1] == pytest.approx(evidence(6) / evidence(5), abs=0.015)


def test_classifier_finds_a_maximum_and_the_true_probabilities():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 6, (400, 1))
    truth = stats.norm.cdf(2 * np.sin(X[:, 0]))
    y = rng.random(400) < truth
    gp = pk.GPClassifier(RBF(5.0)).fit(X, y)
    assert abs(gp.predict_proba(X)[:, 1] - truth).mean() < 0.04
    for a, b in ((1.3, 1), (0.7, 1), (1, 1.3), (1, 0.7)):
        moved = pk.GPClassifier(
            RBF(a * gp.kernel_.length_scale), scale=b * gp.scale_, tune_kernel=False
        )
        assert moved.fit(X, y).log_marginal_likelihood_ < gp.log_marginal_likelihood_


def test_coupling_recovers_consistent_probabilities():
    p = np.random.default_rng(0).dirichlet(np.ones(4), 10)
    beats = p[:, :, None] / (p[:, :, None] + p[:, None, :]) * (1 - np.eye(4))
    np.testing.assert_allclose(couple(beats), p)


def test_three_classes():
    X, y = load_wine(return_X_y=True)
    assert (
        log_loss(y, cross_val_predict(pk.GPClassifier(), scale(X), y, method="predict_proba"))
        < 0.15
    )


@pytest.mark.parametrize(
    ("unit", "kernel"),
    [(1, pk.DeepKernel(bias=0.1, n_draws=1024)), (1e-12, pk.DeepKernel(bias=3e-12))],
)
def test_a_sampled_or_tiny_bias_is_tuned(unit, kernel):
    (X, y), (Z, z) = sine(100, 0, 0), sine(200, 0, 1)
    gp = pk.GPRegressor(kernel).fit(unit * X, y)
    assert gp.kernel_.bias > 1.5 * kernel.bias
    assert gp.score(unit * Z, z) > 0.95

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import root_mean_squared_error as rmse

import probkern as pk

X = np.array([[0.0], [0.5], [1.0], [1.5], [2.5]])


def by_importance(log_likelihood):
    """Draws of f at X from the prior, their posterior shares, and the log marginal likelihood."""
    f = np.random.default_rng(0).multivariate_normal(np.zeros(5), RBF()(X), 200_000)
    likelihoods = np.exp(log_likelihood(f).sum(axis=1))
    return f, likelihoods / likelihoods.sum(), np.log(likelihoods.mean())


def fixed(likelihood, noise):
    options = {"scale": 1.0, "tune_kernel": False, "center": False}
    return pk.GPRegressor(RBF(), noise=noise, likelihood=likelihood, **options)


@pytest.mark.parametrize("exposures", [np.ones(5), np.array([0.5, 2, 1.5, 4, 1])])
@pytest.mark.parametrize("noise", [0, 0.7])
def test_poisson_matches_the_exact_posterior(exposures, noise):
    counts = np.array([0, 1, 4, 6, 0])

    def log_likelihood(f):
        means = exposures * np.exp(f)
        if noise:
            return stats.nbinom.logpmf(counts, noise**-2, 1 / (1 + noise**2 * means))
        return stats.poisson.logpmf(counts, means)

    f, shares, evidence = by_importance(log_likelihood)
    gp = fixed("poisson", noise).fit(X, counts / exposures, sample_weight=exposures)
    mean, std = gp.predict(X, return_std=True, include_noise=False)
    assert gp.log_marginal_likelihood_ == pytest.approx(evidence, abs=0.05)
    np.testing.assert_allclose(mean, shares @ np.exp(f), rtol=0.03)
    np.testing.assert_allclose(std, np.sqrt(shares @ (np.exp(f) - mean) ** 2), rtol=0.15)


def test_student_is_near_the_exact_posterior():
    y = np.array([0.2, 0.6, 9.0, 0.7, -0.5])
    f, shares, evidence = by_importance(lambda f: stats.t.logpdf(y, 4, f, 0.4 / 2**0.5))
    gp = fixed("student", 0.4).fit(X, y)
    np.testing.assert_allclose(gp.predict(X), shares @ f, atol=0.03)
    assert gp.log_marginal_likelihood_ == pytest.approx(evidence, abs=0.3)


@pytest.mark.parametrize("likelihood", ["student", "poisson"])
@pytest.mark.parametrize("include_noise", [True, False])
def test_samples_have_the_stated_moments(likelihood, include_noise):
    gp = fixed(likelihood, 0.3).fit(X, [2, 3, 4, 6, 3])
    mean, covariance = gp.predict(X, return_cov=True, include_noise=include_noise)
    std = gp.predict(X, return_std=True, include_noise=include_noise)[1]
    draws = gp.sample_y(X, 20_000, include_noise=include_noise)
    np.testing.assert_allclose(std**2, covariance.diagonal())
    np.testing.assert_allclose(draws.mean(axis=1), mean, rtol=0.03)
    np.testing.assert_allclose(np.cov(draws), covariance, atol=0.1 * covariance.max())


@pytest.mark.parametrize(("kernel", "size"), [("auto", 5), ("auto", 1e12), (None, 20)])
def test_student_passes_outliers_by(kernel, size):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (650, 2))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=650)
    dirty = y[:150] + size * (np.arange(150) % 20 == 0)
    clean = pk.GPRegressor(kernel).fit(X[:150], y[:150])
    student = pk.GPRegressor(kernel, likelihood="student").fit(X[:150], dirty)
    mean, std = student.predict(X[150:], return_std=True)
    assert rmse(y[150:], mean) < 1.2 * rmse(y[150:], clean.predict(X[150:]))
    assert np.mean(abs(y[150:] - mean) < 1.96 * std) > 0.9


@pytest.mark.parametrize("size", [5, 12])
def test_a_flexible_kernel_does_not_fit_the_outliers(size):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (400, 6))
    y = np.sin(2 * X[:, 0]) * X[:, 2] + X[:, 1] + 0.05 * rng.normal(size=400)
    dirty = y[:200] + size * (np.arange(200) % 20 == 0) * rng.choice([-1, 1], 200)
    kernel = RBF(np.ones(6)) + 1.0 * pk.MondrianKernel()
    student = pk.GPRegressor(kernel, likelihood="student").fit(X[:200], dirty)
    assert rmse(y[200:], student.predict(X[200:])) < 0.1


@pytest.mark.parametrize(("level", "spread"), [(0.5, 0), (20, 0), (20, 0.5), (1e6, 0.1)])
def test_poisson_finds_the_rate_and_its_overdispersion(level, spread):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (200, 2))
    rates = level * np.exp(np.sin(X[:, 0]))
    y = rng.poisson(rates * (rng.gamma(spread**-2, spread**2, 200) if spread else 1))
    gp = pk.GPRegressor("auto", likelihood="poisson").fit(X, y)
    assert np.median(abs(gp.predict(X) / rates - 1)) < (0.25 if level < 1 else 0.1)
    mean, std = gp.leave_one_out()
    assert np.std((y - mean) / std) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("kernel", ["auto", None])
@pytest.mark.parametrize("zeros", ["at random", "in a region"])
def test_many_zeros_leave_the_rates_in_range(kernel, zeros):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (200, 2))
    y = rng.poisson(300, 200) * (rng.random(200) < 0.3 if zeros == "at random" else X[:, 0] > 0)
    mean = pk.GPRegressor(kernel, likelihood="poisson").fit(X[:120], y[:120]).predict(X[120:])
    assert mean.mean() == pytest.approx(y.mean(), rel=0.3)
    assert mean.max() < 2 * y.max()


@pytest.mark.parametrize("unit", [1, 1e5])
def test_overdispersion_does_not_depend_on_the_exposure(unit):
    rng = np.random.default_rng(0)
    X, exposures = rng.uniform(-2, 2, (150, 1)), unit * rng.integers(1, 10, 150)
    y = rng.poisson(exposures / unit * 5 * rng.gamma(4, 1 / 4, 150)) / exposures
    gp = pk.GPRegressor(RBF(), likelihood="poisson").fit(X, y, sample_weight=exposures)
    assert gp.noise_ == pytest.approx(0.5, rel=0.2)


def test_huge_counts_are_sampled():
    gp = pk.GPRegressor(RBF(), noise=0.1, likelihood="poisson").fit(X, np.full(5, 1e13))
    draws = gp.sample_y(X, 2000)
    np.testing.assert_allclose([draws.mean(), draws.std()], [1e13, 1e12], rtol=0.05)


def test_bad_arguments():
    with pytest.raises(ValueError, match=r"counts.*-1.0 at row 3"):
        pk.GPRegressor(likelihood="poisson").fit(X, [1, 2, 0, -1, 1])
    with pytest.raises(ValueError, match=r"likelihood.*student"):
        pk.GPRegressor(likelihood="t").fit(X, np.arange(5))
    with pytest.raises(TypeError, match='"auto"'):
        pk.GPRegressor("rbf").fit(X, np.arange(5))

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import probkern as pk

NAN = np.nan
COLUMNS = [  # prior, its density, the likelihood, some values
    (pk.Beta(2, 3), stats.beta(2, 3), stats.bernoulli.pmf, [0, 1, NAN]),
    (pk.Gamma(2.5, 0.1), stats.gamma(2.5, scale=10), stats.poisson.pmf, [0, 3, 70, NAN]),
    (pk.Normal(1, 2), stats.norm(1, 2), lambda x, w: stats.norm.pdf(x, w, 0.7), [-1.5, 0.3, NAN]),
    (pk.Dirichlet((3, 2)), stats.beta(2, 3), stats.bernoulli.pmf, [0, 1, NAN]),
]


@pytest.mark.parametrize(("prior", "density", "likelihood", "values"), COLUMNS)
def test_a_column_is_its_integral(prior, density, likelihood, values):
    w = np.linspace(*density.ppf([1e-15, 1 - 1e-15]), 40_001)
    f = np.array([np.ones_like(w) if np.isnan(x) else likelihood(x, w) for x in values])
    expected = integrate.simpson(f[:, None] * f * density.pdf(w), x=w)
    np.testing.assert_allclose(
        pk.LikelihoodKernel(prior, noise=0.7)(np.c_[values]), expected, rtol=1e-6
    )


def test_multinomials_and_categories_follow_the_chain_rule():
    alpha, counts = np.array([0.5, 2, 1]), np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1], [2, 150, 3]])

    def log_p(x, alpha):
        return stats.dirichlet_multinomial.logpmf(x, alpha, x.sum()) if x.any() else 0.0

    expected = np.array([[log_p(x, alpha) + log_p(y, alpha + x) for y in counts] for x in counts])
    k = pk.LikelihoodKernel({range(3): pk.Dirichlet(alpha)})
    np.testing.assert_allclose(k.log(counts), expected, atol=1e-10)
    np.testing.assert_allclose(k(counts), np.exp(expected), rtol=1e-10)
    np.testing.assert_allclose(k.log([[NAN] * 3], counts), expected[:1], atol=1e-10)
    categories = pk.LikelihoodKernel(pk.Dirichlet(alpha)).log([[NAN], [0], [2]])
    np.testing.assert_allclose(categories, expected[:3, :3], atol=1e-12)


def test_columns_multiply_and_sampling_agrees():
    rng, priors = np.random.default_rng(0), [column[0] for column in COLUMNS]
    priors[1] = pk.Gamma(2, 1)
    X = np.c_[rng.random(20) < 0.4, rng.poisson(2, 20), rng.normal(size=20), rng.random(20) < 0.5]
    X[rng.random(X.shape) < 0.2] = NAN
    X, priors = np.c_[X, X[:, ::-1]], [*priors, *priors[::-1]]
    expected = np.sum([pk.LikelihoodKernel(p).log(X[:, [j]]) for j, p in enumerate(priors)], axis=0)
    np.testing.assert_allclose(pk.LikelihoodKernel(priors).log(X), expected, atol=1e-11)
    exact, sampled = (
        pk.LikelihoodKernel(priors[:4], normalize=True, n_draws=n) for n in (None, 20_000)
    )
    assert (
        abs(sampled(X[:, :4]) - exact(X[:, :4])) <= 5 * sampled.standard_error(X[:, :4]) + 1e-9
    ).all()
    np.testing.assert_allclose(
        np.exp(sampled.log(X[:5, :4], X[:, :4])), sampled(X[:5, :4], X[:, :4])
    )


def test_underflow_is_reported_and_logs_and_normalising_avoid_it():
    X = np.tril(np.ones((900, 900)))[[0, 1, 899]]
    k = pk.LikelihoodKernel(pk.Beta(1, 1))
    with pytest.warns(RuntimeWarning, match=r"underflows: K\(x, x\) is e\^-989 at row 0"):
        assert not k(X).any()
    with pytest.warns(RuntimeWarning, match="underflows: K is e.* at row 0, column 2"):
        k(X[:, :600])
    assert k.log(X)[0, 1] == pytest.approx(900 * np.log(1 / 3) + np.log(1 / 2))
    assert k.set_params(normalize=True)(X)[0, 1] == pytest.approx(1 / 2)


def test_a_narrow_noise_keeps_its_digits():
    k = pk.LikelihoodKernel(pk.Normal(0, 1e3), noise=1e-3, normalize=True)
    assert k([[500.0]], [[500.002]])[0, 0] == pytest.approx(np.exp(-1), rel=1e-6)


def test_a_users_density_may_be_zero_or_tiny():
    def uniform(X, W):
        return np.where(abs(X - W) < 0.5, 0.0, -np.inf)

    k = pk.LikelihoodKernel(stats.uniform(-2, 4), log_density=uniform, n_draws=20_000)
    np.testing.assert_allclose(
        k([[0.0]], [[0.0], [0.5], [1.2], [9]]), [[0.25, 0.125, 0, 0]], atol=0.01
    )
    assert k.set_params(normalize=True).diag([[0.0], [9.0]]).tolist() == [1, 0]
    assert k.log([[0.0], [9.0]])[0, 1] == -np.inf

    k = pk.LikelihoodKernel(
        pk.Bernoulli(), log_density=lambda X, W: -2000 * (X - W) ** 2, n_draws=50
    )
    assert k.log([[0.0], [1.0]])[0, 1] == pytest.approx(-2000)


def test_learners_take_missing_values_and_tune_the_noise():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=150), rng.integers(3, size=150)]
    y = np.sin(3 * X[:, 0]) + X[:, 1]
    X[rng.random(150) < 0.1, 1] = NAN
    k = pk.LikelihoodKernel([pk.Normal(), pk.Dirichlet((1, 1, 1))], tune="noise", normalize=True)
    gp = pk.GPRegressor(1.0 * k).fit(X[:110], y[:110])
    assert gp.score(X[110:], y[110:]) > 0.75
    assert gp.kernel_.k2.noise < 0.8


@pytest.mark.parametrize(
    ("prior", "row", "message"),
    [
        (
            pk.Beta(),
            [0, 2],
            "2 at row 0, column 1, where its Beta prior needs a whole number from 0 to 1",
        ),
        (pk.Gamma(), [0.5, 1], "0.5 at row 0, column 0, where its Gamma prior needs a count"),
        ({(0, 1): pk.Dirichlet()}, [1, NAN], "all present or all missing"),
        ({(0, 1): pk.Beta()}, [1, 1], "need a Dirichlet with 2 entries"),
        ([pk.Beta()], [0, 1], "each of the 2 columns once"),
        ({"age": pk.Normal(), 1: pk.Beta()}, [0, 0], "column numbers"),
        (pk.Bernoulli(), [0], "needs log_density"),
    ],
)
def test_bad_input(prior, row, message):
    with pytest.raises(ValueError, match=message):
        pk.LikelihoodKernel(prior)([row])


def test_sampling_in_many_dimensions_warns():
    with pytest.warns(UserWarning, match="One draw gives over half"):
        pk.RandomFeatures(pk.LikelihoodKernel(pk.Beta(), normalize=True)).fit(np.eye(200))


def test_columns_by_name():
    frame = pd.DataFrame({"smoker": [True, False], "heads": [3, 1], "tails": [0, 2]})
    k = pk.LikelihoodKernel({"smoker": pk.Beta(), ("heads", "tails"): pk.Dirichlet()})
    numbered = pk.LikelihoodKernel({0: pk.Beta(), (1, 2): pk.Dirichlet()})
    assert np.array_equal(k(frame), numbered(frame.to_numpy(float)))
    with pytest.raises(ValueError, match="in that order"):
        pk.GPRegressor(k).fit(frame.iloc[:, ::-1], [0, 1])
    with pytest.raises(ValueError, match="'smoker' of X holds text"):
        k(frame.assign(smoker=pd.Categorical(["yes", None])))

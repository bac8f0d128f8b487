"""ModelKernel, and what all sampled kernels share: convergence, errors and tuning."""

import copy
import math
import tracemalloc

import networkx as nx
import numba
import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import probkern as pk

rng = np.random.default_rng(0)
X = rng.normal(size=(30, 3))
BITS = (X > 0) * 1.0


def linear(X, W):
    return X @ W.T


def fourier(X, W):
    return np.stack([np.cos(X @ W.T), np.sin(X @ W.T)], axis=2)


def with_closed_form(kernel, rows):
    return kernel, rows, kernel(rows)


def finite_relu():
    # After one hidden unit h = relu(w·x), the next layer is linear in h: E relu(v)² = 1 at variance 2.
    return pk.DeepKernel((1, 1), activation="relu"), X, pk.DeepKernel((1,), activation="relu")(X)


def convolution():
    # Average pooling is linear, so the kernel is the mean arc-cosine kernel of all pairs of patches.
    patches, arc = [X[:, :2], X[:, 1:]], pk.DeepKernel((math.inf,), activation="relu")
    exact = np.mean([arc(a, b) for a in patches for b in patches], axis=0)
    return pk.ConvKernel((3,), pk.ConvLayer((2,), channels=2)), X, exact


CASES = {
    "linear": lambda: (pk.ModelKernel(linear, pk.Normal(shape=3)), X, X @ X.T),
    "fourier": lambda: (
        pk.ModelKernel(fourier, stats.cauchy(np.zeros(3)), normalize=True),
        X,
        np.exp(-abs(X[:, None] - X).sum(axis=2)),
    ),
    "deep": lambda: with_closed_form(pk.DeepKernel((3, 3), bias=1.0, normalize=True), X),
    "relu": finite_relu,
    "convolution": convolution,
    "likelihood": lambda: with_closed_form(pk.LikelihoodKernel(pk.Gamma(2, 2)), BITS),
    "cascade": lambda: with_closed_form(pk.CascadeKernel(nx.path_graph(3), max_steps=1), BITS),
}


@pytest.mark.parametrize("case", CASES)
def test_errors_fall_as_the_root_of_the_draws_and_are_reported(case):
    kernel, rows, exact = CASES[case]()
    errors = {}
    for n in (100, 1600):
        copies = [clone(kernel).set_params(n_draws=n, random_state=seed) for seed in range(40)]
        errors[n] = np.sqrt(np.mean([(k(rows) - exact) ** 2 for k in copies]))
    assert errors[100] / errors[1600] == pytest.approx(4, rel=0.35)
    reported = np.sqrt(np.mean([k.standard_error(rows) ** 2 for k in copies[:3]]))
    assert reported == pytest.approx(errors[1600], rel=0.25)


def test_a_linear_model_is_bayesian_linear_regression():
    y, new = X @ [1.0, -2.0, 0.5] + 0.3 * rng.normal(size=30), rng.normal(size=(5, 3))
    kernel = pk.ModelKernel(linear, pk.Normal(std=2.0, shape=3), n_draws=20_000)
    scale, W = math.sqrt(kernel.diag(X).mean()), kernel.sample()
    gp = pk.GPRegressor(kernel, noise=0.3, scale=scale, center=False).fit(X, y)
    # It is exact for the draws' own second moment, and near for the prior's.
    for prior, tolerance in ((W.T @ W / len(W), 1e-6), (4 * np.eye(3), 1e-3)):
        covariance = np.linalg.inv(X.T @ X / 0.09 + np.linalg.inv(prior))
        mean, std = gp.predict(new, return_std=True, include_noise=False)
        np.testing.assert_allclose(mean, new @ covariance @ X.T @ y / 0.09, atol=tolerance)
        np.testing.assert_allclose(std**2, np.diag(new @ covariance @ new.T), atol=tolerance)
        evidence = stats.multivariate_normal(cov=X @ prior @ X.T + 0.09 * np.eye(30)).logpdf(y)
        assert gp.log_marginal_likelihood_ == pytest.approx(evidence, abs=30 * tolerance)


@pytest.mark.parametrize(
    ("prior", "second_moment"),
    [
        (stats.laplace(np.zeros(3), [1, 2, 3]), np.diag([2, 8, 18])),
        (stats.poisson(np.ones(3)), 1 + np.eye(3)),
        (stats.multivariate_normal([1, 0, 0], 1 + np.eye(3)), 1 + np.diag([2, 1, 1])),
        (stats.dirichlet([1, 1, 1]), (1 + np.eye(3)) / 12),
    ],
)
def test_scipy_priors(prior, second_moment):
    k = pk.ModelKernel(linear, prior, n_draws=20_000)
    assert (abs(k(np.eye(3)) - second_moment) < 4 * k.standard_error(np.eye(3))).all()
    assert np.array_equal(k.draw_weights(range(60, 130), 3), k.sample(130)[60:])


def test_a_dict_of_priors_is_independent_and_ignores_its_order():
    parts = {"a": pk.Normal(), "b": pk.Normal(), "c": stats.norm()}
    W, other = (
        pk.ModelKernel(linear, p).sample(5000) for p in (parts, dict(reversed(parts.items())))
    )
    assert abs(np.corrcoef(list(W.values())) - np.eye(3)).max() < 0.05
    assert all(np.array_equal(W[key], other[key]) for key in parts)


def test_a_numba_function_that_overwrites_its_input():
    @numba.njit("float64[:, :](float64[:, ::1], float64[:, ::1])", nogil=True)
    def doubled(X, W):
        X *= 2
        W *= 0.5
        return X @ W.T

    rows = rng.normal(size=(600, 3))
    ours, plain = (pk.ModelKernel(f, pk.Normal(shape=3), n_draws=50) for f in (doubled, linear))
    np.testing.assert_allclose(ours(rows), plain(rows), atol=1e-12)


def test_memory_does_not_grow_with_the_draws():
    def peak(n_draws):
        tracemalloc.start()
        pk.ModelKernel(fourier, pk.Normal(shape=3), n_draws=n_draws)(X)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(2000) * 1.2 > peak(60_000)


@pytest.mark.parametrize(
    ("prior", "tune", "found"),
    [
        (pk.Normal(std=0.3, shape=3), "std", lambda p: p.std),
        ({"w": stats.norm(np.zeros(3), 0.3)}, ["w.scale"], lambda p: p["w"].std()[0]),
    ],
)
def test_a_gaussian_process_recovers_the_prior(prior, tune, found):
    def f(X, W):
        return fourier(X, W["w"] if isinstance(W, dict) else W)

    rows = np.random.default_rng(1).uniform(-1, 1, (150, 3))
    covariance = np.exp(-(1.5**2) * ((rows[:, None] - rows) ** 2).sum(axis=2) / 2) + 0.01 * np.eye(
        150
    )
    y = np.linalg.cholesky(covariance) @ np.random.default_rng(2).normal(size=150)
    tuned, fixed = (
        pk.GPRegressor(pk.ModelKernel(f, prior, tune=t, n_draws=300)).fit(rows, y)
        for t in (tune, ())
    )
    assert found(tuned.kernel_.prior) == pytest.approx(1.5, rel=0.3)
    assert found(tuned.kernel.prior) == pytest.approx(0.3)
    assert tuned.log_marginal_likelihood_ > fixed.log_marginal_likelihood_ + 5


def test_the_gradient_in_a_location_and_in_scales():
    k = pk.ModelKernel(linear, stats.norm(-1.0, [1.0, 2.0, 3.0]), tune=["loc", "scale"], n_draws=99)
    np.testing.assert_allclose(k.theta, [-1, 0, np.log(2), np.log(3)])
    W, gradient = k.sample(), (2 * k)(X, eval_gradient=True)[1][:, :, 1:] / 2
    for i, change in enumerate([np.ones_like(W), *((W + 1) * np.eye(3)[:, None])]):
        half = (X @ change.T) @ (X @ W.T).T / 99
        np.testing.assert_allclose(gradient[:, :, i], half + half.T, atol=1e-6)


def test_a_grid_search_reaches_into_the_prior():
    model = pk.SVMClassifier(pk.ModelKernel(fourier, pk.Normal(shape=3), n_draws=50))
    search = GridSearchCV(model, {"kernel__prior__std": [30.0, 0.5]}, cv=2).fit(X, X[:, 0] > 0)
    assert search.best_estimator_.kernel_.prior == pk.Normal(std=0.5, shape=3)


@pytest.mark.parametrize("normalize", [False, True])
def test_alpha_gives_each_learners_function(normalize):
    k = pk.ModelKernel(
        lambda X, W: 2 * fourier(X, W), pk.Normal(shape=3), n_draws=70, normalize=normalize
    )
    W, y = k.sample(), X[:, 0] + 3

    def g(model):
        f = fourier(X, W) * (1 if normalize else 2)
        return np.tensordot(f, model.alpha(W), 2) / 70

    for model in (pk.GPRegressor(k).fit(X, y), pk.ShrinkingGradientRegressor(k).fit(X, y)):
        np.testing.assert_allclose(g(model) + model.intercept_, model.predict(X), atol=1e-5)
    svm, gp = pk.SVMClassifier(k).fit(X, y > 3), pk.GPClassifier(k).fit(X, y > 3)
    np.testing.assert_allclose(g(svm) + svm.intercept_, svm.decision_function(X), atol=1e-9)
    assert np.mean(svm.alpha(W) ** 2) * 2 * svm.kernel_mean_ == pytest.approx(svm.alpha_norm_**2)
    assert np.array_equal(g(gp) > 0, gp.predict(X))
    assert pk.SVMClassifier(k).fit(X, np.arange(30) % 4).alpha(W[:5]).shape == (5, 2, 6)
    with pytest.raises(ValueError, match=r"one row of shape \(3,\)"):
        svm.alpha(W[0])
    with pytest.raises(TypeError, match="needs a ModelKernel"):
        pk.SVMClassifier().fit(X, y > 3).alpha(W)


def swapped(X, W):
    return W @ X.T


def root(X, W):
    return np.where(X[:, :1] > 1, np.nan, X @ W.T)


@pytest.mark.parametrize(
    ("f", "options", "message"),
    [
        (swapped, {"n_draws": 30}, r"swapped must return shape \(rows, draws\)"),
        (root, {}, r"root returned NaN for the row \[ ?1\.3"),
        (lambda X, W: None, {}, "lambda.* must return real numbers, but returned NoneType"),
        (lambda X, W: 1j * X @ W.T, {}, "returned complex128"),
        (linear, {"tune": "sd"}, "no parameter 'sd' .* 'mean', 'std'"),
        (linear, {"n_draws": None}, "n_draws must be an integer"),
        (linear, {"prior": stats.norm(np.zeros(3), -1)}, "check its parameters"),
        (linear, {"prior": {"w": pk.Normal}}, r"prior\['w'\] must be a prior"),
    ],
)
def test_bad_models(f, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pk.ModelKernel(f, **{"prior": pk.Normal(shape=3)} | options)(X)


def test_an_error_inside_f_says_what_f_was_given():
    with pytest.raises(ValueError, match=r"(?s)matmul.*linear was called .* \(1, 3\).* \(3, 2\)"):
        pk.ModelKernel(linear, pk.Normal(shape=2))(X)


@pytest.mark.skipif(not hasattr(stats, "Uniform"), reason="scipy 1.15 added these classes")
def test_scipys_newer_distributions_work_unless_copies_damage_them():
    k = pk.ModelKernel(linear, stats.Uniform(a=np.zeros(3), b=1))
    assert k == pk.ModelKernel(linear, stats.uniform(np.zeros(3)))
    with pytest.raises(TypeError, match=r"Use stats\.norm"):
        pk.ModelKernel(linear, copy.deepcopy(stats.Normal()))


def test_parts_of_a_prior_are_set_by_name_and_not_shared_with_clones():
    prior = {"a": pk.Normal(), "b": stats.gamma(2.0)}
    k = clone(pk.ModelKernel(linear, prior, tune={"b.a": (1, 5)}))
    prior["a"] = pk.Beta()
    k.set_params(prior__a__std=2.0, prior__b__scale=3.0)
    assert k.prior["a"] == pk.Normal(std=2.0)
    assert "'b': gamma(a=2.0, loc=0.0, scale=3.0)" in repr(k)
    np.testing.assert_allclose(np.exp(k.bounds), [[1, 5]])
    assert type(pk.ModelKernel(linear, (pk.Normal(), pk.Beta())).sample()) is tuple


def test_rounding_does_not_strand_tuning_on_a_low_bump():
    def wave(X, W):
        return np.cos(X @ W["frequency"].T + W["phase"])

    prior = {"frequency": pk.Normal(shape=(1,)), "phase": stats.uniform(0, 2 * np.pi)}
    kernel = pk.ModelKernel(wave, prior, tune="frequency.std", n_draws=512)
    rng = np.random.default_rng(0)
    rows = rng.uniform(0, 4, (60, 1))
    y = np.sin(5 * rows[:, 0]) + 0.1 * rng.normal(size=60)
    on_grid = max(
        pk.GPRegressor(kernel.clone_with_theta([theta]), tune_kernel=False)
        .fit(rows, y)
        .log_marginal_likelihood_
        for theta in np.log(np.geomspace(1.5, 30, 12))
    )
    for _ in range(6):
        tuned = pk.GPRegressor(kernel).fit(rows, y + 1e-13 * rng.normal(size=60))
        assert tuned.log_marginal_likelihood_ > on_grid - 4


def test_tuning_never_ends_under_the_untuned_likelihood():
    def damped(X, W):
        return W["a"] * np.exp(-X * W["r"]) * np.cos(X * W["w"] + W["ph"])

    prior = {"a": pk.Normal(), "r": pk.Gamma(2, 8), "w": pk.Normal(std=2.0)}
    prior["ph"], rng = stats.uniform(0, 2 * np.pi), np.random.default_rng(0)
    rows = rng.uniform(0, 8, (80, 1))
    y = 10 * np.exp(-0.2 * rows[:, 0]) * np.cos(3 * rows[:, 0]) + 0.7 * rng.normal(size=80)
    for learner, target in ((pk.GPRegressor, y), (pk.GPClassifier, y > 0)):
        tuned, fixed = (
            learner(pk.ModelKernel(damped, prior, tune=t)).fit(rows, target) for t in ("w.std", ())
        )
        assert tuned.log_marginal_likelihood_ >= fixed.log_marginal_likelihood_ - 0.01

"""RandomFeatures and the shrinking gradient."""

import networkx as nx
import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import probkern as pk
from probkern.learners.shrinking.estimates import Sample
from probkern.learners.shrinking.regressor import _averaged

rng = np.random.default_rng(0)
X = rng.uniform(-3, 3, (700, 2))
y = 10 + np.sin(X[:, 0]) * np.cos(X[:, 1])


def waves(X, W):
    return np.sqrt(2) * np.cos(X @ W.T - np.pi / 4)


KERNEL = pk.ModelKernel(waves, pk.Normal(shape=2), n_draws=128)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [pk.RandomFeatures(n_draws=50), pk.ShrinkingGradientRegressor()])
def test_check_estimator(model):
    assert {result["status"] for result in check_estimator(model)} <= {"passed", "skipped"}


def test_ridge_on_features_is_kernel_ridge():
    model = make_pipeline(pk.RandomFeatures(KERNEL), Ridge(0.1, fit_intercept=False)).fit(
        X[:99], y[:99]
    )
    expected = KERNEL(X, X[:99]) @ np.linalg.solve(KERNEL(X[:99]) + 0.1 * np.eye(99), y[:99])
    np.testing.assert_allclose(model.predict(X), expected)
    assert len(model[0].get_feature_names_out()) == 128


def test_an_exact_kernel_is_sampled_and_a_foreign_one_refused():
    assert pk.RandomFeatures(pk.DeepKernel()).fit_transform(X[:3]).shape == (3, 1024)
    for model in (pk.RandomFeatures(RBF()), pk.ShrinkingGradientRegressor(KERNEL + KERNEL)):
        with pytest.raises(TypeError, match="can be sampled"):
            model.fit(X, y)


def test_both_estimates_are_unbiased():
    gamma, factors = np.array([3.0, -0.2, 0.0, 1.5, -2.0]), np.array([1, 2, 1, 0.5, 1, 3.0])
    rows = X[:6] / 3
    truth = 3 * (gamma * factors[:5]) @ RBF()(rows)[:5, 5]
    sample = Sample(pk.ModelKernel(waves, pk.Normal(shape=2), n_draws=100), rows, factors)
    double = [sample.doubly_sampled(gamma, 5, 100 * i) for i in range(1000)]
    summed = [sample.summed(gamma, slice(5, 6), 100 * i)[0][0] for i in range(300)]
    for estimates in (double, summed):
        error = np.std(estimates) / np.sqrt(len(estimates))
        assert abs(np.mean(estimates) - truth) < 3.5 * error < 0.1 * abs(truth)


@pytest.mark.parametrize("first", [0, 3, 5])
def test_the_average_is_that_of_the_iterates(first):
    steps = np.array([[2, 0], [3, 0], [5, 1], [6, 0], [7, 1], [9, 0]])
    gamma, now, iterates = np.array([1, -2, 3, 0, 0, 4, 0, 5, 6.0]), np.zeros(9), []
    for start, (stop, shrink) in zip([0, *steps[:, 0]], steps, strict=False):
        now[start:stop] = gamma[start:stop]
        now /= 4 if shrink else 1
        iterates.append(now.copy())
    np.testing.assert_allclose(_averaged(gamma, steps, first), np.mean(iterates[first:], axis=0))


@pytest.mark.parametrize(("method", "least"), [("summed", 0.95), ("double", 0.6)])
def test_it_learns_from_sorted_rows_at_any_scale(method, least):
    order = np.argsort(y[:600])
    model = pk.ShrinkingGradientRegressor(KERNEL, method=method)
    predictions = model.fit(X[order], y[order]).predict(X[600:])
    assert model.score(X[600:], y[600:]) > least
    np.testing.assert_allclose(
        model.fit(X[order], 1e9 * y[order]).predict(X[600:]), 1e9 * predictions
    )


def test_shrinking_holds_back_too_large_a_rate():
    model = pk.ShrinkingGradientRegressor(KERNEL, method="double", learning_rate=30.0)
    assert abs(model.fit(X[:200], y[:200]).predict(X) - 10).max() < 1e3
    assert model.n_shrinks_ > 0


def test_partial_fit_improves_and_survives_a_bad_call():
    def fragile(X, W):
        return np.where(X[:, :1] > 5, np.nan, waves(X, W))

    model, scores = (
        pk.ShrinkingGradientRegressor(pk.ModelKernel(fragile, KERNEL.prior, n_draws=128)),
        [],
    )
    for start in range(0, 600, 50):
        scores.append(model.partial_fit(X[start : start + 50], y[start : start + 50]).score(X, y))
    assert scores[0] < scores[3] < scores[-1] > 0.98
    with pytest.raises(ValueError, match="fragile returned NaN"):
        model.partial_fit([[9.0, 0.0]], [1.0])
    assert model.score(X, y) == scores[-1]


def test_single_rows_with_an_unlucky_first_one():
    kernel = pk.ModelKernel(lambda X, W: X @ W.T, pk.Normal(shape=1), n_draws=64)
    model, rows = pk.ShrinkingGradientRegressor(kernel), np.r_[0.01, X[:40, 0], -X[:40, 0]][:, None]
    for row in rows:
        model.partial_fit([row], 2 * row + 5)
    assert model.score(rows, 2 * rows[:, 0] + 5) > 0.95


G = nx.path_graph(5)


@pytest.mark.parametrize("method", ["summed", "double"])
@pytest.mark.parametrize(
    "kernel",
    [
        pk.DeepKernel((8,), bias=1.0, normalize=True),
        pk.ConvKernel((5,), pk.ConvLayer((2,), pool=1, channels=8)),
        pk.LikelihoodKernel(pk.Beta(), normalize=True),
        pk.CascadeKernel(G, output="nodes", n_draws=4),
    ],
    ids=lambda k: type(k).__name__,
)
def test_any_kernel(kernel, method):
    bits = (np.random.default_rng(0).random((120, 5)) < 0.5) * 1.0
    target = bits @ [2, 1, 0, 0, -2]
    model = pk.ShrinkingGradientRegressor(kernel, method=method).fit(bits, target)
    assert model.score(bits, target) > (0.6 if method == "summed" else 0.3)

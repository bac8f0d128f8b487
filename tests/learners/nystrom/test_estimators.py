import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.utils.estimator_checks import check_estimator

import probkern as pk
from probkern.learners.nystrom.cross import cross

rng = np.random.default_rng(0)
X = rng.normal(size=(900, 3))
y = 50 + np.sin(2 * X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=900)
LABELS = np.array(["a", "b", "c"])[np.digitize(y, [49.5, 50.5])]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("learner", [pk.NystromClassifier, pk.NystromRegressor])
def test_check_estimator(learner):
    assert {result["status"] for result in check_estimator(learner())} <= {"passed", "skipped"}


def test_it_is_ridge_on_scikit_learns_features():
    features = Nystroem(gamma=0.5, n_components=100, random_state=0).fit(X)
    Z, options = features.transform(X), {"centers": features.components_, "ridge": 0.3}
    ours = pk.NystromRegressor(RBF(), **options).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), Ridge(0.3).fit(Z, y).predict(Z), atol=1e-3)
    for labels in (LABELS, y > 50):
        ours, theirs = pk.NystromClassifier(RBF(), **options), RidgeClassifier(0.3).fit(Z, labels)
        np.testing.assert_allclose(
            ours.fit(X, labels).decision_function(X), theirs.decision_function(Z), atol=1e-3
        )


def test_with_every_row_as_a_centre_it_is_a_gaussian_process():
    kernel, new = pk.DeepKernel(bias=1.0), 3 * X[100:140]
    model = pk.NystromRegressor(kernel, ridge=0.02).fit(X[:100], y[:100])
    # The intercept is a constant in the kernel, of a very large variance.
    K = kernel(np.r_[X[:100], new]) / model.kernel_mean_ + 1e5
    gain = np.linalg.solve(K[:100, :100] + 0.02 * np.eye(100), K[:100, 100:]).T
    variance = np.diag(K[100:, 100:] - gain @ K[:100, 100:]) * model.noise_**2 / 0.02
    mean, std = model.predict(new, return_std=True, include_noise=False)
    np.testing.assert_allclose(mean, 50 + gain @ (y[:100] - 50), atol=1e-5)
    np.testing.assert_allclose(std**2, variance, rtol=1e-3)


@pytest.mark.parametrize("kernel", [None, RBF(1.5)])
def test_the_fitted_ridge_gives_deviations_that_cover(kernel):
    model = pk.NystromRegressor(kernel, n_centers=120).fit(X[:600], y[:600])
    mean, std = model.predict(X[600:], return_std=True)
    assert model.score(X[600:], y[600:]) > 0.85
    assert 0.9 < np.mean(abs(y[600:] - mean) < 2 * std) < 0.995
    assert model.predict([[9, 9, -9]], return_std=True)[1] > 1.3 * np.median(std)


@pytest.mark.parametrize("kernel", [RBF(np.arange(1, 13)), 2 * RBF(3) + Matern() + WhiteKernel()])
def test_the_fast_product_is_the_kernel(kernel):
    rows = 1e6 + rng.normal(size=(300, 12))
    np.testing.assert_allclose(cross(kernel, rows, rows[:9]), kernel(rows, rows[:9]), atol=1e-9)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, sparse.coo_array, np.ndarray.tolist])
def test_rows_of_every_kind(form):
    plain, model = (pk.NystromClassifier(n_centers=50).fit(rows, LABELS) for rows in (X, form(X)))
    scores, std = model.decision_function(form(X), return_std=True)
    np.testing.assert_allclose(scores, plain.decision_function(X), atol=1e-7)
    assert std.shape == scores.shape == (900, 3)


def test_kernels_with_their_own_kind_of_input():
    sets = [set(np.flatnonzero(row > 0)) for row in X]
    model = pk.NystromRegressor(pk.CascadeKernel(nx.path_graph(3), output="nodes"), n_centers=40)
    assert model.fit(sets, list(map(len, sets))).score(sets, list(map(len, sets))) > 0.99
    gappy = np.where(rng.random(X.shape) < 0.05, np.nan, X)
    model = pk.NystromRegressor(
        pk.LikelihoodKernel(pk.Normal(), noise=0.6, normalize=True), n_centers=150
    )
    assert model.fit(gappy, y).score(gappy, y) > 0.75


def test_alpha_gives_the_prediction():
    k = pk.ModelKernel(lambda X, W: np.tanh(X @ W.T), pk.Normal(shape=3), n_draws=40)
    model, W = pk.NystromRegressor(k, n_centers=20).fit(X, y), k.sample()
    found = model.intercept_ + k.f(X, W) @ model.alpha(W) / 40
    np.testing.assert_allclose(found, model.predict(X), atol=1e-6)


def test_partial_fit_is_fit_and_a_bad_batch_changes_nothing():
    whole, parts = (pk.NystromClassifier(centers=X[:60]) for _ in range(2))
    for some in np.array_split(np.argsort(y), 7):
        parts.partial_fit(X[some], LABELS[some], classes=["a", "b", "c"]).predict(X[:1])
    with pytest.raises(ValueError, match="'z' at row 1, but the classes are"):
        parts.partial_fit(X[:2], ["a", "z"])
    expected = whole.fit(X, LABELS).decision_function(X, return_std=True)
    np.testing.assert_allclose(parts.decision_function(X, return_std=True), expected, atol=1e-6)


def test_small_first_batches_still_fill_the_centres():
    model, frame = pk.NystromRegressor(n_centers=100), pd.DataFrame(X, columns=list("abc"))
    for some in np.array_split(np.arange(900), 30):
        model.partial_fit(frame.iloc[some], y[some])
    assert model.centers_.shape == (100, 3)
    assert model.feature_names_in_.tolist() == list("abc")
    assert model.score(frame, y) > 0.85
    with pytest.raises(ValueError, match="same order"):
        pk.NystromRegressor(centers=frame[list("cba")][:9]).fit(frame, y)


def test_a_file_on_disk_is_read_a_tile_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("probkern.learners.nystrom.base._TILE_VALUES", 2**15)
    rows = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (40_000, 30))
    rows[:], model = rng.random(rows.shape), pk.NystromRegressor(RBF(3.0), n_centers=30)
    model.fit(rows[:99], rows[:99, 0])
    tracemalloc.start()
    model.fit(rows, rows[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 2
    rows[33_333, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 33333, column 2"):
        model.fit(rows, rows[:, 0])


def test_limits_are_met_at_once():
    many = np.broadcast_to(1.0, (2_000_000, 1))
    with pytest.raises(MemoryError, match="NystromRegressor take"):
        pk.GPRegressor().fit(many, many[:, 0])
    with pytest.raises(MemoryError, match="1,000,000 centres"):
        pk.NystromRegressor(n_centers=10**6).fit(many, many[:, 0])


def test_centres_come_back_in_the_units_of_the_rows():
    rows = 1000 + np.random.default_rng(0).normal(size=(50, 2))
    model = pk.NystromRegressor(centers=rows[:9]).fit(rows, rows[:, 0])
    assert model.offset_.any()
    np.testing.assert_allclose(model.centers_, rows[:9])

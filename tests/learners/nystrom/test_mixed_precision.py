import joblib
import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF

import probkern as pk
from probkern.learners.nystrom import mixed_precision

rng = np.random.default_rng(0)
X = (rng.normal(size=(1500, 40)) / np.arange(1, 41) ** 0.5).astype(np.float32)
y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.1 * rng.normal(size=1500)


@pytest.fixture
def few_centres_are_enough(monkeypatch):
    return lambda: monkeypatch.setattr(mixed_precision, "FEWEST_CENTRES", 100)


def test_deflated_sums_keep_the_weak_directions():
    directions = np.linalg.qr(rng.normal(size=(60, 3)))[0].T
    k = rng.normal(size=(900, 3)) @ directions + 1e-4 * rng.normal(size=(900, 60))
    Z = np.column_stack([k, np.ones(900), rng.normal(size=900)])
    sums = np.zeros((62, 62))
    deflated = mixed_precision.DeflatedSums(sums, directions, Z.dtype)
    for part in np.split(Z.copy(), [600]):
        deflated.add(part)
    deflated.finish()
    np.testing.assert_allclose(sums, np.triu(Z.T @ Z), rtol=0, atol=1e-10)


@pytest.mark.parametrize("kernel", [None, RBF(3.0)])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 3e-4), (np.float32, 2e-3)])
@pytest.mark.parametrize("gap", [1e-5, 0.1])
def test_it_agrees_with_float64(few_centres_are_enough, kernel, dtype, tolerance, gap, tmp_path):
    rows = X.astype(dtype)
    centres = np.vstack([rows[:400], rows[:2] + gap * rows[-2:]])  # two near duplicates
    model = pk.NystromRegressor(kernel, centers=centres, ridge=0.01)
    exact = model.fit(rows, y).predict(rows, return_std=True)
    few_centres_are_enough()
    mixed = model.fit(rows, y).predict(rows, return_std=True)
    assert model.centers_.dtype == (dtype if gap > 0.01 else np.float64)
    assert np.array_equal(mixed, exact) == (gap < 0.01)
    np.testing.assert_allclose(mixed, exact, atol=tolerance)
    np.testing.assert_allclose(model.predict(X.astype(float)), exact[0], atol=tolerance)

    pk.save(model.partial_fit(rows[:9], y[:9]), tmp_path / "model")
    np.testing.assert_allclose(pk.load(tmp_path / "model").predict(rows), model.predict(rows))


def test_a_smooth_kernel_on_few_columns_keeps_every_digit(few_centres_are_enough):
    model = pk.NystromRegressor(RBF(0.5), n_centers=300)
    exact = model.fit(X[:, :2].astype(float), y).predict(X[:, :2])
    few_centres_are_enough()
    np.testing.assert_array_equal(model.fit(X[:, :2], y).predict(X[:, :2]), exact)


def test_threads_do_not_change_the_rounding(few_centres_are_enough):
    few_centres_are_enough()
    scores = []
    for threads in (1, 8):
        with joblib.parallel_config(n_jobs=threads):
            model = pk.NystromClassifier(n_centers=400).fit(X, y > 0)
        scores.append(model.decision_function(X))
    np.testing.assert_allclose(*scores, atol=1e-9)

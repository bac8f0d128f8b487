import joblib
import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF

import probkern as pk
from probkern.learners.nystrom import mixed_precision
from probkern.learners.streamed import pick

rng = np.random.default_rng(0)
X = (rng.normal(size=(1500, 40)) / np.arange(1, 41) ** 0.5).astype(np.float32)
y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.1 * rng.normal(size=1500)


@pytest.fixture
def few_centres_are_enough(monkeypatch):
    return lambda: monkeypatch.setattr(mixed_precision, "FEWEST_CENTRES", 100)


@pytest.mark.parametrize("n_outliers", [0, 3, 550])
def test_deflated_sums_keep_the_weak_directions(n_outliers):
    directions = np.linalg.qr(rng.normal(size=(60, 3)))[0].T
    k = rng.normal(size=(900, 3)) @ directions + 1e-4 * rng.normal(size=(900, 60))
    k[:n_outliers] += rng.normal(size=(n_outliers, 60))
    Z = np.column_stack([k, np.ones(900), rng.normal(size=900)])
    sums = np.zeros((62, 62))
    deflated = mixed_precision.DeflatedSums(
        sums, mixed_precision.Deflation(directions, 1e-5), Z.dtype
    )
    for part in np.split(Z.copy(), [600]):
        deflated.add(part)
    deflated.finish()
    np.testing.assert_allclose(sums, np.triu(Z.T @ Z), rtol=0, atol=1e-10)


@pytest.mark.parametrize("kernel", [None, RBF(3.0)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("gap", [1e-5, 0.1])
def test_it_agrees_with_float64(few_centres_are_enough, kernel, dtype, gap, tmp_path):
    rows = X.astype(dtype)
    picked = pick(len(rows), 400, 0)
    rows[picked[:2]] = rows[picked[2:4]] + gap * rows[-2:]  # two centres nearly repeat others
    model = pk.NystromClassifier(kernel, n_centers=400, ridge=0.01)
    exact = model.fit(rows, y > 0).decision_function(rows, return_std=True)
    few_centres_are_enough()
    mixed = model.fit(rows, y > 0).decision_function(rows, return_std=True)
    assert model.centers_.dtype == (dtype if gap > 0.01 else np.float64)
    assert np.array_equal(mixed, exact) == (gap < 0.01)
    np.testing.assert_allclose(mixed, exact, atol=2e-3)
    wide = model.decision_function(rows.astype(float))
    np.testing.assert_allclose(wide, exact[0], atol=2e-3)

    pk.save(model.partial_fit(rows[:9], y[:9] > 0), tmp_path / "model")
    loaded = pk.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.decision_function(rows), model.decision_function(rows))


FLAT = X * (np.arange(40) < 3)  # rows that leave most directions of the centres X unused
REPEATS = np.minimum(np.arange(1500), 700)
EXACT = {
    "regression": lambda: pk.NystromRegressor(n_centers=300).fit(X, y).predict(X),
    "a smooth kernel on few columns": lambda: scores(FLAT, y, RBF(0.5), n_centers=300),
    "given centres": lambda: scores(FLAT, y, centers=X[:300], ridge=1e-8),
    "repeated rows": lambda: scores(X[REPEATS], y[REPEATS], n_centers=300),
    "a later batch": lambda: (
        pk.NystromClassifier(n_centers=300)
        .fit(X[:500], y[:500] > 0)
        .partial_fit(3 * X[500:], y[500:] > 0)
        .decision_function(X)
    ),
}


def scores(rows, targets, kernel=None, **settings):
    return pk.NystromClassifier(kernel, **settings).fit(rows, targets > 0).decision_function(rows)


@pytest.mark.parametrize("case", EXACT)
def test_every_digit_is_kept_where_rounding_may_matter(few_centres_are_enough, case):
    exact = EXACT[case]()
    few_centres_are_enough()
    np.testing.assert_array_equal(EXACT[case](), exact)


def test_threads_do_not_change_the_rounding(few_centres_are_enough):
    few_centres_are_enough()
    results = []
    for threads in (1, 8):
        with joblib.parallel_config(n_jobs=threads):
            results.append(scores(X, y, n_centers=400))
    np.testing.assert_allclose(*results, atol=1e-9)

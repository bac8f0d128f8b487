"""On awkward data, a learner either learns or says that it has not."""

import warnings
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel
from sklearn.preprocessing import scale

import probkern as pk
from probkern.learners.duplicates import row_keys

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

rng = np.random.default_rng(0)
X = rng.uniform(0, 6, (80, 1))
y = np.sin(X[:, 0]) + 0.1 * rng.normal(size=80)
NEW = np.linspace(0.2, 5.8, 100)[:, None]
TRUTH = np.sin(NEW[:, 0])

REGRESSORS = [pk.GPRegressor, pk.NystromRegressor, pk.ShrinkingGradientRegressor]
LEARNERS = [*REGRESSORS, pk.GPClassifier, pk.NystromClassifier, pk.SVMClassifier]
UNTUNED = [pk.NystromRegressor, pk.NystromClassifier, pk.SVMClassifier]
RELU = pk.DeepKernel((np.inf, np.inf), activation="relu", bias=2.0)


def fitted(model, rows, targets):
    return model.fit(rows, targets > 0 if is_classifier(model) else targets)


def score(model, rows=NEW):
    return model.score(rows, TRUTH > 0 if is_classifier(model) else TRUTH)


@pytest.mark.parametrize("unit", [1e-8, 3e4, 1e10])
@pytest.mark.parametrize(
    "model",
    [
        pk.GPRegressor(RBF()),
        pk.GPRegressor(1.0 * Matern() + WhiteKernel()),
        pk.GPRegressor(1.0 * DotProduct() + RBF()),
        pk.GPRegressor(pk.DeepKernel(bias=1.0)),
        pk.GPClassifier(RBF()),
    ],
    ids=str,
)
def test_the_search_starts_from_the_unit_of_the_rows(model, unit):
    assert score(fitted(model, unit * X, y), unit * NEW) > 0.95


def test_length_scales_of_one_are_too_short_for_ten_standardised_columns():
    rows, targets = load_diabetes(return_X_y=True)
    rows = scale(rows)
    train, test = np.split(np.random.default_rng(0).permutation(targets.size), [80])
    gp = pk.GPRegressor(RBF(np.ones(10))).fit(rows[train], targets[train])
    assert gp.score(rows[test], targets[test]) > 0.35


def test_each_column_starts_from_its_own_unit():
    rows = np.random.default_rng(1).uniform(0, 6, (80, 2))
    targets = np.sin(rows[:, 0]) + np.cos(rows[:, 1]) + y - np.sin(X[:, 0])
    units = np.array([1e-6, 1e7])
    plain, scaled = (pk.GPRegressor(RBF([1, 1])).fit(rows * u, targets) for u in (1, units))
    np.testing.assert_allclose(
        scaled.kernel_.length_scale / units, plain.kernel_.length_scale, 0.01
    )


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(("offset", "code"), [(0, 999_999), (0, -1e12), (2000, 0)])
def test_outlying_rows_do_not_set_the_scale(learner, offset, code):
    clean = fitted(learner(), X + offset, y)
    model = fitted(learner(), np.r_[X + offset, [[code]] * 2], np.r_[y, 0.3, 0.2])
    assert score(model, NEW + offset) > score(clean, NEW + offset) - 0.05 > 0.7


@pytest.mark.parametrize(
    "model",
    [pk.GPRegressor(RELU), pk.NystromRegressor(RELU), pk.NystromRegressor(RELU, centers=X[:30])],
)
def test_an_outlier_does_not_swamp_a_kernel_that_grows(model):
    assert score(model.fit(np.r_[X, [[1e9]]], np.r_[y, 0])) > 0.98


def test_an_outlier_does_not_move_the_random_features():
    clean, dirty = (pk.RandomFeatures(n_draws=20).fit(rows) for rows in (X, np.r_[X, [[1e7]]]))
    assert np.array_equal(dirty.transform(NEW), clean.transform(NEW))


@pytest.mark.parametrize("learner", REGRESSORS)
def test_an_outlying_target_is_named(learner):
    with pytest.warns(ConvergenceWarning, match="one value, 9999,"):
        learner().fit(X, np.r_[y[:-1], 9999])


def test_a_dominant_target_that_harms_no_other_row_is_not_reported():
    assert score(pk.GPRegressor(RBF()).fit(np.r_[X, [[30]]], np.r_[y, 10])) > 0.95


@pytest.mark.parametrize("learner", UNTUNED)
@pytest.mark.parametrize(("unit", "cause"), [(1e5, "resemble no other"), (1e-8, "hardly better")])
def test_a_kernel_of_the_wrong_scale_is_reported(learner, unit, cause):
    with pytest.warns(ConvergenceWarning, match=cause):
        fitted(learner(RBF()), unit * X, y)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_column_that_drowns_the_others_is_reported(learner):
    draws = np.random.default_rng(0).normal(size=(200, 2))
    with pytest.warns(ConvergenceWarning, match="standardise its columns"):
        fitted(learner(), draws * [1, 1e6], draws[:, 0])


@pytest.mark.parametrize("learner", [pk.GPRegressor, pk.GPClassifier])
def test_the_users_bound_is_kept_and_reported(learner):
    with pytest.warns(ConvergenceWarning, match="a bound of `length_scale`"):
        model = fitted(learner(RBF(0.02, (0.01, 0.05))), X, y)
    assert model.kernel_.length_scale == pytest.approx(0.05)


@pytest.mark.parametrize("learner", LEARNERS)
def test_ordinary_fits_are_quiet(learner):
    rows, targets = (load_diabetes if learner in REGRESSORS else load_iris)(return_X_y=True)
    with warnings.catch_warnings(action="error"):
        assert learner().fit(scale(rows)[:150], targets[:150]).score(scale(rows), targets) > 0.35


def test_a_bound_that_does_no_harm_is_not_reported():
    rows = np.random.default_rng(0).normal(size=(40, 3))
    gp = pk.GPRegressor(RBF(np.ones(3), (0.1, 100))).fit(rows, rows[:, 0])
    assert gp.kernel_.length_scale[1] == pytest.approx(100)


CLOUD = rng.normal(size=(150, 3))
NOISY = CLOUD[:, 0] + 0.5 * rng.normal(size=150)


@pytest.mark.parametrize(
    "learner", [pk.GPRegressor, pk.NystromRegressor, partial(pk.NystromRegressor, n_centers=160)]
)
@pytest.mark.parametrize("n_rows", [190, 300])
def test_rows_entered_twice_leave_the_noise_as_it_is(learner, n_rows):
    again = np.arange(n_rows) % 150
    once = learner().fit(CLOUD, NOISY).noise_
    assert 0.3 < once < 0.6
    assert learner().fit(CLOUD[again], NOISY[again]).noise_ == pytest.approx(once, rel=0.1)


@pytest.mark.parametrize("learner", [pk.GPRegressor, pk.NystromRegressor])
def test_rows_measured_again_tell_the_noise(learner):
    rows = np.repeat(np.arange(12.0), 20)[:, None]
    chance = (rows[:, 0] + 1) / 13
    hits = np.random.default_rng(0).random(240) < chance
    expected = np.sqrt(np.mean((hits - chance) ** 2))
    assert learner().fit(rows, hits).noise_ == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("learner", [pk.GPRegressor, pk.NystromRegressor])
def test_a_table_that_only_its_duplicates_confirm_is_recalled(learner):
    bits = np.repeat(np.arange(16)[:, None] >> np.arange(4) & 1, 6, axis=0)
    parity = bits.sum(axis=1) % 2
    with pytest.warns(ConvergenceWarning, match="duplicates"):
        assert learner().fit(bits, parity).score(bits, parity) > 0.99


def test_keys_tell_rows_apart_in_any_form():
    rows = (np.arange(3**9)[:, None] // 3 ** np.arange(9) % 3 - 1.0) * 2.0 ** np.arange(9)
    keys = row_keys(rows)
    assert np.unique(keys).size == len(rows)
    for same in (sparse.csr_array(rows), np.float32(rows), np.where(rows == 0, -0.0, rows)):
        assert np.array_equal(row_keys(same), keys)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("learner", [pk.NystromRegressor, pk.NystromClassifier])
@pytest.mark.parametrize("n_centers", [20, 100])
def test_centres_are_distinct_rows(form, learner, n_centers):
    rows = form(np.r_[np.zeros((6000, 1)), X])
    model = fitted(learner(RBF(), n_centers=n_centers), rows, np.r_[np.zeros(6000), y])
    assert np.unique(model.centers_).size == len(model.centers_) == min(n_centers, 81)
    assert score(model) > 0.9


@pytest.mark.parametrize("learner", [pk.NystromRegressor, pk.NystromClassifier])
def test_first_batches_of_one_row_do_not_fix_the_centres(learner):
    rows = np.r_[np.ones((300, 1)), X]
    targets = np.r_[np.sin(1) + np.random.default_rng(0).normal(size=300), y]
    whole = fitted(learner(RBF(), n_centers=100, ridge=0.1), rows, targets)
    model = learner(RBF(), n_centers=100, ridge=0.1)
    for some in np.array_split(np.arange(380), 9):
        model.partial_fit(rows[some], targets[some] > 0 if is_classifier(model) else targets[some])
    assert len(model.centers_) == 81
    method = "decision_function" if is_classifier(model) else "predict"
    found, expected = (getattr(m, method)(NEW, return_std=True) for m in (model, whole))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_shrinking_gradient_starts_again_after_a_batch_of_one_row():
    model = pk.ShrinkingGradientRegressor().partial_fit(np.zeros((256, 1)), np.zeros(256))
    model.partial_fit(1e4 * np.tile(X, (4, 1)), np.tile(y, 4))
    assert score(model, 1e4 * NEW) > 0.85


def test_sorted_batches_are_reported_and_shuffled_ones_are_not():
    rows = np.linspace(0, 6, 600)[:, None]
    first, *rest = np.array_split(np.random.default_rng(0).permutation(rows), 10)
    model = pk.NystromRegressor(n_centers=30).partial_fit(first, np.sin(first[:, 0]))
    for batch in rest:
        model.partial_fit(batch, np.sin(batch[:, 0]))
    assert score(model) > 0.99
    model.fit(rows[:100], np.sin(rows[:100, 0]))
    with pytest.warns(ConvergenceWarning, match="far from all of its centres"):
        model.partial_fit(rows[100:200], np.sin(rows[100:200, 0]))


@pytest.mark.parametrize("trend", [0, 0.1])
@pytest.mark.parametrize("n_centers", [120, 1000])
def test_nystrom_finds_fine_detail_in_a_clean_target(trend, n_centers):
    rows = np.linspace(-25, 25, 500)[:, None]
    wave = np.cos(1.7 * rows[:, 0]) + trend * rows[:, 0]
    model = pk.NystromRegressor(n_centers=n_centers).fit(rows[::2], wave[::2])
    assert model.score(rows[1::2], wave[1::2]) > 0.98


@pytest.mark.parametrize(
    ("learner", "row"), [(pk.NystromRegressor, 0.5), (pk.NystromClassifier, 3)]
)
def test_given_centres_that_repeat_are_reported_if_the_fit_is_poor(learner, row):
    with pytest.warns(ConvergenceWarning, match="centres repeat"):
        fitted(learner(RBF(), centers=np.full((20, 1), row)), X, y)
    assert score(fitted(learner(RBF(), centers=np.repeat(X[:20], 3, axis=0)), X, y)) > 0.9

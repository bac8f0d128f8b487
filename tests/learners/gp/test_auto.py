import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import probkern as pk


def shops(n, seed):
    rng = np.random.default_rng(seed)
    size, town, day = rng.uniform(1, 5, n), rng.integers(3, size=n), rng.integers(700, size=n)
    y = size * np.array([1, 2, 0.5])[town] + 2 * (day % 7 < 2) + 0.3 * rng.normal(size=n)
    columns = {
        "size": [None if rng.random() < 0.05 else value for value in size],
        "town": [("Ely", "Bath", "Hull")[i] for i in town],
        "day": [dt.date(2022, 1, 1) + dt.timedelta(int(i)) for i in day],
        "junk": rng.normal(size=n).tolist(),
        "empty": [None] * n,
        "code": [f"X{seed}-{i}" for i in range(n)],
    }
    return columns, y


@pytest.fixture(scope="module")
def fitted():
    columns, y = shops(200, 0)
    return pk.GPRegressor("auto").fit(pd.DataFrame(columns), y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "learner",
    [
        pk.GPRegressor("auto"),
        pk.GPRegressor("auto", likelihood="student", tune_kernel=False),
        pk.GPRegressor("auto", likelihood="poisson"),
        pk.GPClassifier("auto", tune_kernel=False),
    ],
    ids=repr,
)
def test_check_estimator(learner):
    assert {result["status"] for result in check_estimator(learner)} <= {"passed", "skipped"}


def test_it_beats_boosting_with_error_bars_that_hold(fitted):
    def for_boosting(columns):
        frame = pd.DataFrame(columns)[["size", "town", "junk"]].astype({"town": "category"})
        return frame.assign(weekday=[day.weekday() for day in columns["day"]])

    (train, y), (test, z) = shops(200, 0), shops(1000, 1)
    mean, std = fitted.predict(test, return_std=True)
    boosting = HistGradientBoostingRegressor().fit(for_boosting(train), y)
    assert rmse(z, mean) < rmse(z, boosting.predict(for_boosting(test)))
    held, gap = abs(z - mean) < 1.96 * std, np.array([size is None for size in test["size"]])
    assert 0.91 < held.mean() < 0.985
    assert held[gap].mean() > 0.7  # from the ten gaps of the training rows
    assert std[gap].mean() > 2 * std[~gap].mean()


def test_relevances_are_by_column(fitted):
    shares = fitted.relevances_
    assert list(shares) == ["size", "town", "day", "junk", "empty", "code"]
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["town"] > shares["size"] > shares["day"] > 0.01 > shares["junk"]
    assert shares["empty"] == shares["code"] == 0
    with pytest.raises(NotFittedError):
        _ = pk.GPRegressor("auto").relevances_


def test_relevances_of_a_sum_are_its_shares_of_variance():
    X = np.random.default_rng(0).normal(size=(250, 3))
    gp = pk.GPRegressor("auto").fit(X, 2 * X[:, 0] + X[:, 1])
    assert gp.relevances_ == pytest.approx({0: 0.8, 1: 0.2, 2: 0}, abs=0.04)
    assert gp.fit(X[:60], X[:60, 2]).relevances_[2] > 0.99


def test_every_kind_of_frame_gives_the_same_fit():
    columns, y = shops(40, 0)
    tables = columns, pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns)
    answers = [pk.GPRegressor("auto").fit(X, y).predict(X) for X in tables]
    np.testing.assert_array_equal(answers, answers[:1] * 4)


def test_new_rows_may_be_odd(fitted):
    rows = pd.DataFrame(shops(3, 2)[0]).assign(size=3.0, town="Ely")
    mean, std = fitted.predict(rows, return_std=True)
    np.testing.assert_array_equal(fitted.predict(rows.iloc[:, ::-1].assign(more=1)), mean)
    np.testing.assert_array_equal(fitted.predict(rows.assign(town=" ely")), mean)
    for town in ("Leeds", None):
        assert (fitted.predict(rows.assign(town=town), return_std=True)[1] > 2 * std).all()
    with pytest.raises(ValueError, match="no column 'town'"):
        fitted.predict(rows.drop(columns="town"))
    with pytest.warns(UserWarning, match="'large' in column 'size'"):
        fitted.predict(rows.assign(size="large"))


def test_a_table_with_nothing_in_it_gives_the_mean():
    y = np.random.default_rng(0).normal(5, 1, 30)
    with pytest.warns(ConvergenceWarning, match="no pattern"):
        gp = pk.GPRegressor("auto").fit({"a": [None] * 30, "b": [1] * 30}, y)
    mean, std = gp.predict({"a": [3], "b": [2]}, return_std=True)
    assert (mean[0], std[0]) == pytest.approx((y.mean(), y.std()), rel=0.1)


def test_copies_do_not_drive_the_noise_to_zero():
    columns, y = shops(80, 0)
    frame, rows = (
        pd.DataFrame(columns).drop(columns="code").fillna({"size": 3}),
        np.arange(240) % 80,
    )
    once, thrice = (pk.GPRegressor("auto").fit(frame.iloc[r], y[r]) for r in (rows[:80], rows))
    assert thrice.noise_ == pytest.approx(once.noise_, rel=0.02)
    assert rmse(y[rows], thrice.leave_one_out()[0]) > 0.3


def test_several_targets_equal_separate_fits(tmp_path):
    columns, y = shops(40, 0)
    Y = pd.DataFrame({"sales": y, "other": 1000 * np.sin(columns["junk"])})
    both, second = (pk.GPRegressor("auto").fit(columns, target) for target in (Y, Y["other"]))
    pk.save(both, tmp_path / "model.zip")
    both = pk.load(tmp_path / "model.zip")
    for ask in (lambda gp: gp.predict(columns, return_std=True), pk.GPRegressor.leave_one_out):
        np.testing.assert_array_equal(np.array(ask(both))[..., 1], ask(second))
    assert both.predict(columns, return_cov=True)[1].shape == (40, 40, 2)
    assert both.sample_y(columns, 3).shape == (40, 2, 3)
    assert both.noise_[1] == second.noise_
    assert both.relevances_["junk"] == pytest.approx(0.5, abs=0.05)
    assert both.fit(columns, y).predict(columns).shape == (40,)
    with pytest.raises(ValueError, match=r"target 'other'.*row 0"):
        both.fit(columns, Y.assign(other=np.nan))


def test_in_a_pipeline_and_a_grid_search():
    columns, y = shops(60, 0)
    pipeline = make_pipeline(FunctionTransformer(), pk.GPRegressor("auto"))
    search = GridSearchCV(pipeline, {"gpregressor__noise": [None, 100.0]}, cv=2)
    assert search.fit(pd.DataFrame(columns), y).best_params_ == {"gpregressor__noise": None}
    with pytest.raises(ValueError, match="kernel__bias cannot be set"):
        pk.GPRegressor("auto").set_params(kernel__bias=1)


def test_the_classifier_gives_calibrated_probabilities():
    (train, y), (test, z) = shops(200, 0), shops(600, 1)
    names = np.array(["low", "middle", "high"])
    y, z = (names[np.digitize(values, [2.5, 5])] for values in (y, z))
    gp = pk.GPClassifier("auto").fit(train, y)
    probabilities = gp.predict_proba(test)
    accuracy = np.mean(gp.predict(test) == z)
    assert accuracy > 0.8
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)
    assert log_loss(y, gp.leave_one_out()) == pytest.approx(log_loss(z, probabilities), abs=0.15)
    assert gp.relevances_["junk"] < 0.02


def test_fresh_measurements_of_one_row_give_its_frequencies():
    X = {"dose": ["low"] * 200 + ["high"] * 200}
    y = np.repeat([0, 1, 0, 1], [180, 20, 60, 140])
    gp = pk.GPClassifier("auto").fit(X, y)
    assert gp.predict_proba({"dose": ["low", "high"]})[:, 1] == pytest.approx([0.1, 0.7], abs=0.04)


@pytest.mark.parametrize(
    "learner",
    [
        *(pk.GPRegressor("auto", likelihood=name) for name in ("gaussian", "student", "poisson")),
        pk.GPClassifier("auto"),
    ],
    ids=repr,
)
def test_a_saved_model_answers_the_same(learner, tmp_path):
    columns, y = shops(40, 0)
    gp = clone(learner).fit(columns, (y > 3) + 2 * (y > 5))
    pk.save(gp, tmp_path / "model.zip")
    loaded, new = pk.load(tmp_path / "model.zip"), shops(10, 1)[0]
    np.testing.assert_array_equal(loaded.predict(new), gp.predict(new))
    np.testing.assert_array_equal(loaded.leave_one_out(), gp.leave_one_out())
    assert loaded.relevances_ == gp.relevances_


def test_alpha_has_an_axis_for_the_targets():
    kernel = pk.ModelKernel(lambda X, W: X @ W.T, pk.Normal(shape=1), n_draws=10_000)
    gp = pk.GPRegressor(kernel).fit([[-1.0], [0.0], [1.0]], [[-2.0, 1], [0.0, 0], [2.0, -1]])
    np.testing.assert_allclose(gp.alpha([[1.0]]), [[2, -1]], atol=0.1)


@pytest.mark.parametrize("field", ["kept_factor", "coefficients", "variances"])
def test_a_file_whose_solver_has_a_short_array_is_refused(field, tmp_path):
    gp = pk.GPRegressor().fit([[0.0], [1.0], [2.0]], [0.0, 1.0, 4.0])
    setattr(gp._solver, field, getattr(gp._solver, field)[..., :-1])
    pk.save(gp, tmp_path / "gp.zip")
    with pytest.raises(ValueError, match="damaged"):
        pk.load(tmp_path / "gp.zip")

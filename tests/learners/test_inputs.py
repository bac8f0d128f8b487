"""Whatever a user may reasonably pass is read rightly, or refused with the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.gaussian_process.kernels import RBF

import probkern as pk

X = np.random.default_rng(0).normal(size=(30, 2))
y = np.where(X[:, 0] > 0, 1, -1)
COLUMNS = {"a": X[:, 0], "b": X[:, 1]}
MASK = np.arange(60).reshape(30, 2) == 7
CLASSIFIERS = [pk.SVMClassifier, pk.GPClassifier, pk.NystromClassifier]
SUPERVISED = [*CLASSIFIERS, pk.GPRegressor, pk.NystromRegressor, pk.ShrinkingGradientRegressor]
LEARNERS = [*SUPERVISED, pk.RandomFeatures]


def answers(model, rows):
    return model.transform(rows) if hasattr(model, "transform") else model.predict(rows)


@pytest.mark.parametrize("learner", LEARNERS)
def test_an_arrow_table_with_large_integers(learner):
    pa = pytest.importorskip("pyarrow")
    stamps = 2**60 + 1 + (X[:, 0] * 2**40).astype(np.int64)
    table, plain = pa.table({"time": stamps}), stamps[:, None].astype(float)
    found = answers(learner().fit(table, pa.array(y)), table)
    np.testing.assert_allclose(found, answers(learner().fit(plain, y), plain))


@pytest.mark.parametrize("learner", LEARNERS)
def test_reordered_columns_are_refused(learner, tmp_path):
    for frame in (pl.DataFrame(COLUMNS), pd.DataFrame(X)):
        pk.save(learner().fit(frame, y), tmp_path / "model.zip")
        with pytest.raises(ValueError, match="same order"):
            answers(pk.load(tmp_path / "model.zip"), frame[list(frame.columns)[::-1]])


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    ("rows", "error", "cause"),
    [
        (np.ma.array(X, mask=MASK), ValueError, "NaN at row 3, column 1"),
        (np.where(MASK, np.datetime64("NaT"), np.datetime64("2020")), ValueError, "NaN at row 3"),
        (pd.DataFrame(COLUMNS).assign(b="text"), ValueError, "column 'b'.*kernel=.auto."),
        (pd.Series(X[:, 0]), ValueError, "2-dimensional"),
        (pl.LazyFrame(COLUMNS), TypeError, "collect"),
        (COLUMNS, TypeError, "got a dict"),
    ],
)
def test_rows_that_are_refused(learner, rows, error, cause):
    with pytest.raises(error, match=cause):
        learner().fit(rows, y)


def test_a_masked_entry_is_missing_to_a_kernel_that_takes_gaps():
    gp = pk.GPRegressor(pk.LikelihoodKernel(pk.Normal(), noise=0.6, normalize=True)).fit(X, y)
    assert np.array_equal(
        gp.predict(np.ma.array(X, mask=MASK)), gp.predict(np.where(MASK, np.nan, X))
    )


@pytest.mark.parametrize("learner", SUPERVISED)
@pytest.mark.parametrize(
    ("targets", "error", "cause"),
    [
        (np.ma.array(y, mask=MASK[:, 1]), ValueError, "masked at row 3"),
        (np.where(MASK[:, 1], np.timedelta64("NaT"), y.astype("m8[D]")), ValueError, "row 3"),
        (["up", "down", "up", np.nan, *["down"] * 26], ValueError, "row 3"),
        (dict(enumerate(y)), TypeError, "got a dict"),
    ],
)
def test_targets_that_are_refused(learner, targets, error, cause):
    with pytest.raises(error, match=cause):
        learner().fit(X, targets)


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_labels_stay_what_they_are(learner):
    large = pd.Series(2**60 + y, dtype="Int64")
    for labels in (y, large, large.to_frame(), pl.DataFrame({"y": y})):
        found = learner(RBF()).fit(X, labels).predict([[-2, 0], [2, 0]])
        assert found.tolist() == np.unique(np.asarray(labels)).tolist()
    with pytest.raises(ValueError, match="mixes text"):
        learner().fit(X, [1, "one"] * 15)


def test_weights_classes_and_centres():
    with pytest.raises(TypeError, match="sample_weight must hold a value for each row"):
        pk.SVMClassifier().fit(X, y, sample_weight={-1: 1.0, 1: 2.0})
    with pytest.raises(ValueError, match="sample_weight is masked at row 3"):
        pk.SVMClassifier().fit(X, y, sample_weight=np.ma.array(np.ones(30), mask=MASK[:, 1]))
    with pytest.raises(ValueError, match="class_weight must be a dict"):
        pk.SVMClassifier(class_weight=pd.Series({-1: 1.0, 1: 2.0})).fit(X, y)
    with pytest.raises(TypeError, match="n_centers"):
        pk.NystromClassifier(centers=5).fit(X, y)
    assert pk.NystromClassifier().partial_fit(X, y, {1, 0, -1}).classes_.tolist() == [-1, 0, 1]

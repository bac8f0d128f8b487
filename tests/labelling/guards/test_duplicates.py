"""Rows that repeat by nature, where the common rows and the single ones are not equally hard."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import probkern as pk


class ReadsFirstColumn(ClassifierMixin, BaseEstimator):
    """Its confidence, from the second column, says nothing of whether it is right."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        p = 0.5 + (X[:, 0] - 0.5) * X[:, 1]
        return np.c_[1 - p, p]


def population(rng, share, n_common, right_if_common, right_if_single):
    def fresh(n):
        return np.c_[rng.integers(2, size=n), rng.uniform(0.1, 0.9, n)]

    common_rows = fresh(n_common)

    def draw(n):
        is_common = rng.random(n) < share
        X = np.where(is_common[:, None], common_rows[rng.integers(n_common, size=n)], fresh(n))
        p = np.where(is_common, right_if_common, right_if_single)
        return X, np.where(rng.random(n) < p, X[:, 0], 1 - X[:, 0]).astype(int), p

    return draw


@pytest.mark.parametrize(
    "world", [(0.45, 100, 0.7, 0.97), (0.85, 200, 1.0, 0.8)], ids=["common", "single"]
)
def test_the_guarantee_holds_whichever_rows_are_hard(world):
    missed = 0
    for seed in range(10):
        draw = population(np.random.default_rng(seed), *world)
        (X, y, _), (new, _, p) = draw(1000), draw(1000)
        model = pk.Labeller(0.9, estimator=ReadsFirstColumn()).fit(X, y, unlabelled=new)
        assert model.report_.overall.size == 1000
        result = model.label(new)
        chance_right = np.where(result.guesses == new[:, 0], p, 1 - p)
        by_model = [i for i in np.flatnonzero(result.accepted) if "score" in result.reason(i)]
        missed += bool(by_model) and chance_right[by_model].mean() < 0.9
    assert missed <= 1


def test_labels_copied_onto_duplicates_gain_nothing():
    draw = population(np.random.default_rng(0), 1.0, 400, 1.0, 1.0)
    X, y, _ = draw(3000)
    copied = np.isin(X[:, 1], X[:15, 1])  # fifteen labels, filled down onto every equal row
    model = pk.Labeller(0.9, estimator=ReadsFirstColumn())
    report = model.fit(X[copied], y[copied], unlabelled=X[~copied]).report_
    assert copied.sum() > 100
    assert (report.overall.size, report.promise) == (np.unique(X[:15, 1]).size, None)

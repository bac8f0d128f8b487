"""The classes' shares that come with a labeller's result."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import probkern as pk

SHARES = {"common": 0.7, "hard": 0.3}


def world(n, seed):
    rng = np.random.default_rng(seed)
    is_hard = rng.random(n) < SHARES["hard"]
    return rng.normal(size=(n, 1)) + 2.5 * is_hard[:, None], np.where(is_hard, "hard", "common")


X, y = world(400, 0)
NEW, TRUTH = world(4000, 1)


def labeller():
    return pk.Labeller(estimator=LogisticRegression())


def test_shares_hold_and_are_narrower_than_those_of_the_labels_alone():
    shares = labeller().fit(X, y, unlabelled=NEW).label(NEW).shares
    alone = pk.Labeller(method="bounds").fit(X, y).label(NEW).shares
    for label, (_, lower, upper) in shares.items():
        assert lower < SHARES[label] < upper
        assert upper - lower < 0.75 * (alone[label].upper - alone[label].lower)
        assert alone[label].estimate == pytest.approx(np.mean(y == label))


def test_suggested_rows_are_put_back_among_the_others():
    taken = abs(NEW[:, 0] - 1.8) < 0.3
    rows, labels = np.r_[X, NEW[taken]], np.r_[y, TRUTH[taken]]
    model = labeller().fit(
        rows, labels, unlabelled=NEW[~taken], suggested=np.arange(labels.size) >= y.size
    )
    plain = labeller().fit(X, y, unlabelled=NEW).label(NEW).shares
    assert model.label(NEW[~taken]).shares["hard"] == pytest.approx(plain["hard"], abs=0.005)


def test_under_a_shift_only_a_calibration_set_gives_shares():
    low = X[:, 0] < 1.5
    with pytest.warns(UserWarning, match="audit"):
        assert labeller().fit(X[low], y[low]).label(NEW).shares is None
    model = labeller().fit(X[low], y[low], calibration=(NEW[:300], TRUTH[:300]))
    _, lower, upper = model.label(NEW[300:]).shares["hard"]
    assert lower < SHARES["hard"] < upper

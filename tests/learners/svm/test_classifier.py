import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.gaussian_process.kernels import RBF, DotProduct, ExpSineSquared
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

import probkern as pk
from probkern.learners.svm.margin_bound import surprise


def test_digits_within_a_point_of_svc():
    X, y = load_digits(return_X_y=True)
    assert (
        cross_val_score(pk.SVMClassifier(), X, y).mean()
        > cross_val_score(SVC(), X, y).mean() - 0.01
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3.0}])
def test_agrees_with_svc(classes, class_weight):
    X, y = load_iris(return_X_y=True)
    X, y = X[20:], y[20:] % classes
    ours = pk.SVMClassifier(RBF(), C=2, class_weight=class_weight).fit(X, y)
    theirs = SVC(gamma=0.5, C=2, class_weight=class_weight, tol=1e-9).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-5)


def test_norm_and_margin_are_those_of_the_geometry():
    # Three points on a line, whose mean squared length is 1 once divided by 26/3.
    X = np.array([[-1.0], [3.0], [4.0]])
    svm = pk.SVMClassifier(DotProduct(0, "fixed"), C=1e6).fit(X, [0, 1, 2])
    half_gaps = np.array([2, 2.5, 0.5]) / np.sqrt(26 / 3)
    np.testing.assert_allclose(svm.margin_, half_gaps, rtol=1e-4)
    np.testing.assert_allclose(svm.alpha_norm_, 1 / half_gaps, rtol=1e-4)
    assert isinstance(svm.fit(X, [0, 1, 1]).margin_, float)


@pytest.mark.parametrize("centers", [[(-2, 0), (2, 0)], [(-9, 0), (9, 0), (0, 14)]])
def test_the_bound_holds_and_tightens(centers):
    X, y = make_blobs(24_000, centers=centers, random_state=0)
    few, many = (pk.SVMClassifier(C=0.1).fit(X[:n], y[:n]) for n in (200, 4000))
    error = 1 - many.score(X[4000:], y[4000:])
    assert error < many.generalization_bound() < min(few.generalization_bound(), 0.7)
    assert many.generalization_bound(0.5) < many.generalization_bound(0.999)


def test_the_bound_promises_nothing_on_memorised_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 20)), rng.integers(2, size=1500)
    svm = pk.SVMClassifier(C=1e4).fit(X, y)
    assert svm.score(X, y) == 1
    assert svm.generalization_bound() == 1


def test_the_union_bound_spends_no_more_than_it_has():
    assert 0.7 < sum(np.exp(-surprise(k)) for k in range(-10_000, 10_001)) < 1


def test_bad_parameters():
    X, y = [[0.0], [1.0]], [0, 1]
    with pytest.raises(ValueError, match="C must be"):
        pk.SVMClassifier(C=0).fit(X, y)
    with pytest.raises(ValueError, match="tol must be above 0 and at most 2"):
        pk.SVMClassifier(tol=5).fit(X, y)
    assert pk.SVMClassifier(tol=2).fit(X, y).predict(X).tolist() == y
    with pytest.raises(ValueError, match="rounds to 0 for a whole class"):
        pk.SVMClassifier(C=1e-200, class_weight={1: 1e-200}).fit(X, y)
    with pytest.raises(ValueError, match="negative at row 1"):
        pk.SVMClassifier().fit(X, y, sample_weight=[1, -1])
    with pytest.raises(ValueError, match="confidence"):
        pk.SVMClassifier().fit(X, y).generalization_bound(95)


def test_the_bound_needs_a_positive_kernel_and_counts_dropped_rows():
    X, y = make_blobs(4000, centers=[(-9, 0), (9, 0)], random_state=0)
    with pytest.raises(ValueError, match="positive semi-definite"):
        pk.SVMClassifier(ExpSineSquared()).fit(X[:50], y[:50]).generalization_bound()
    flipped = np.arange(4000) % 5 < 2
    svm = pk.SVMClassifier().fit(X, y ^ flipped, sample_weight=~flipped)
    assert svm.generalization_bound() > 0.4

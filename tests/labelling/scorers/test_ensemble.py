"""The ranking models, against direct computation."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier

from probkern._core.learners.nearest import nearest
from probkern.columns.cells import Cells
from probkern.columns.encoders import CategoryEncoder, NumberEncoder
from probkern.labelling.scorers.ensemble import Ensemble, fit_ensemble
from probkern.learners.cross_fitted.folds import Training, stratified
from probkern.learners.cross_fitted.forest import fit_forests

X, y = make_classification(1200, 10, n_informative=5, n_classes=3, random_state=0)
X = X.astype(np.float32)
DATA = Training(X, y[:200], stratified(y[:200], 5), 5, 3, 0)


def test_nearest_agrees_with_a_full_sort():
    A, B = X[:50].astype(float), X[50:].astype(float)
    where, _ = nearest(A @ B.T, (B * B).sum(axis=1) / 2, 8)
    assert np.array_equal(where, np.argsort(cdist(A, B), axis=1)[:, :8])


def test_trees_fit_their_rows_and_agree_with_scikit_learns():
    p, rows = fit_forests(DATA).probabilities(X)[0], DATA.outside(0)
    assert np.array_equal(p[rows], DATA.indicators(rows))
    peer = ExtraTreesClassifier(200, max_features=0.5, random_state=0).fit(X[rows], y[rows])
    assert abs(p[200:] - peer.predict_proba(X[200:])).mean() < 0.07


def test_no_model_sees_the_labels_of_its_own_fold():
    columns = [NumberEncoder.fit(j, Cells(X[:, j])) for j in range(9)] + [CategoryEncoder(9, ["v"])]
    data = DATA._replace(features=np.c_[X[:, :9], X[:, 9:] > 0].astype(np.float32))
    other = data._replace(labels=np.where(data.folds == 0, (data.labels + 1) % 3, data.labels))
    first, second = (fit_ensemble(d, columns).members for d in (data, other))
    assert len(first) == 6
    own, another = np.zeros(300, int), np.ones(300, int)
    for a, b in zip(first, second, strict=True):
        p, q = (Ensemble([member], np.ones(1)).probabilities for member in (a, b))
        rows = data.features[:300]
        assert p(rows, own) == pytest.approx(q(rows, own), abs=1e-9)
        assert abs(p(rows, another) - q(rows, another)).max() > 0.001

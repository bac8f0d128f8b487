"""The labeller's Gaussian processes, against direct computation."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from probkern.learners.cross_fitted import metric
from probkern.learners.cross_fitted.folds import Training, stratified
from probkern.learners.cross_fitted.principal_axes import principal_axes
from probkern.learners.cross_fitted.processes import fit_processes

X = np.random.default_rng(0).normal(size=(400, 6)).astype(np.float32)
NEW = np.full(300, -1)


def fitted(features, labels):
    n_folds = min(10, labels.size)
    data = Training(features, labels, stratified(labels, n_folds), n_folds, labels.max() + 1, 0)
    return data, fit_processes(data, [1] * features.shape[1], principal_axes(data))


def test_the_gradient_outer_product_agrees_with_differences():
    Z, coefficients = X[:30].astype(float), X[30:60, :2].astype(float)

    def means(rows):  # a central difference passes over the kink at a row's own centre
        return np.exp(-1e-4 * cdist(rows, Z)) @ coefficients

    slopes = np.array([(means(Z + step) - means(Z - step)) / 2e-4 for step in 1e-4 * np.eye(6)])
    expected = np.einsum("aic,bic->ab", slopes, slopes)
    found = metric.gradient_outer_product(Z, np.exp(-1e-4 * cdist(Z, Z)), coefficients)
    assert found / found.trace() == pytest.approx(expected / expected.trace(), abs=1e-3)


def test_the_learnt_prior_finds_the_column_that_matters():
    y = (abs(X[:, 2]) > 0.7).astype(int)
    _, (learnt, _) = fitted(X, y[:100])
    assert np.mean(learnt.probabilities(X[100:], NEW).argmax(axis=1) == y[100:]) > 0.95


def test_the_metric_finds_an_oblique_direction_and_each_fold_is_a_ridge_regression():
    direction = np.array([1, -1, 1, 0, 0, 0]) / 3**0.5
    data, (_, turned) = fitted(X, (X[:100] @ direction > 0).astype(int))
    assert abs(np.linalg.svd(turned.priors[-1].metric)[0][:, 0] @ direction) > 0.95
    for fold in (3, -1):
        rows, prior = data.outside(fold), turned.priors[turned.prior_of[fold]]
        K = prior.gram(turned.centres[rows])
        ridge = KernelRidge(
            np.exp(2 * metric.LOG_SCALE_AND_NOISE[1]) * K[0, 0], kernel="precomputed"
        )
        ridge.fit(K, data.indicators(rows) - 0.5)
        means = ridge.predict(prior.gram(turned.inputs.of(X[100:]), turned.centres[rows]))
        p = turned.probabilities(X[100:], np.full(300, fold))
        assert np.log(p[:, 1] / p[:, 0]) == pytest.approx(16 * means[:, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        (X[:2], np.arange(2)),
        (np.zeros((40, 3), np.float32), np.arange(40) % 2),
        (X[:40], (np.arange(40) == 0).astype(int)),
        (np.tile(X[:60], 60), np.arange(30) % 3),
    ],
    ids=["two rows", "constant features", "a class of one row", "wide"],
)
def test_awkward_rows_get_probabilities(features, labels):
    for process in fitted(features, labels)[1]:
        for fold in (0, -1):
            p = process.probabilities(features, np.full(len(features), fold))
            assert p.sum(axis=1) == pytest.approx(1)

"""The solver for many rows, with its sizes cut down, against the exact one."""

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error as rmse

import probkern as pk
from probkern.learners.gp import conditioning
from probkern.learners.gp.solvers import neighbours
from probkern.learners.gp.tuning import blocks

rng = np.random.default_rng(0)
X = rng.uniform(-2, 2, (700, 3))
f = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
y = f + 0.3 * rng.normal(size=700)


@pytest.fixture
def approximate(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_ROWS_IN_A_BLOCK", 100)
    monkeypatch.setattr(blocks, "_BLOCK_SIZE", 80)
    monkeypatch.setattr(conditioning, "MOST_ROWS_IN_A_BLOCK", 100)
    monkeypatch.setattr(neighbours, "N_INDUCING", 60)
    monkeypatch.setattr(neighbours, "N_NEIGHBOURS", 50)
    return lambda: monkeypatch.setattr(conditioning, "MOST_ROWS_SOLVED_EXACTLY", 200)


def test_it_is_near_the_exact_posterior(approximate, tmp_path):
    exact = pk.GPRegressor("auto").fit(X[:500], y[:500])
    approximate()
    near = pk.GPRegressor("auto").fit(X[:500], y[:500])
    assert isinstance(near._solver, neighbours.Neighbours)

    def latent(gp):
        return gp.predict(X[500:], return_std=True, include_noise=False)

    for ask in (latent, pk.GPRegressor.leave_one_out):
        (mean, std), (exact_mean, exact_std) = ask(near), ask(exact)
        assert rmse(mean, exact_mean) < 0.7 * exact_std.mean()
        assert np.median(std / exact_std) == pytest.approx(1.1, abs=0.12)  # it knows less
    covariance, exact_covariance = (
        gp.predict(X[500:], return_cov=True, include_noise=False)[1] for gp in (near, exact)
    )
    np.testing.assert_allclose(covariance.diagonal(), latent(near)[1] ** 2)
    assert np.linalg.eigvalsh(covariance).min() > -1e-9
    pairs = np.triu_indices(200, 1)
    assert np.corrcoef(covariance[pairs], exact_covariance[pairs])[0, 1] > 0.85
    pk.save(near, tmp_path / "model.zip")
    np.testing.assert_array_equal(latent(pk.load(tmp_path / "model.zip")), latent(near))


def test_other_likelihoods_take_many_rows(approximate):
    approximate()
    dirty = y[:500] + 30 * (np.arange(500) % 20 == 0)
    student = pk.GPRegressor("auto", likelihood="student").fit(X[:500], dirty)
    assert rmse(student.predict(X[500:]), f[500:]) < 0.22
    assert pk.GPClassifier("auto").fit(X[:500], y[:500] > 0).score(X[500:], y[500:] > 0) > 0.85

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics.pairwise import laplacian_kernel

import probkern as pk


@pytest.mark.parametrize("n_columns", [1, 4, 7])
def test_it_is_the_laplacian_kernel(n_columns):
    rng = np.random.default_rng(0)
    X, rates = rng.normal(size=(50, n_columns)), rng.random(n_columns) + 0.1
    np.testing.assert_allclose(pk.MondrianKernel(0.7)(X), laplacian_kernel(X, gamma=0.7), 1e-14)
    np.testing.assert_allclose(pk.MondrianKernel(rates)(X), laplacian_kernel(X * rates, gamma=1))


def test_every_distance_keeps_its_digits():
    x = np.r_[0, np.geomspace(1e-20, 699, 5000)]
    np.testing.assert_allclose(pk.MondrianKernel()([[0.0]], x[:, None])[0], np.exp(-x), 1e-15)
    np.testing.assert_array_equal(pk.MondrianKernel(9.0)([[-1e308], [1e308], [0]]), np.eye(3))


def test_it_is_the_chance_of_sharing_a_leaf():
    rng, rates = np.random.default_rng(0), np.array([1.5, 0.4])
    X = np.array([[0.1, 0.2], [0.4, 0.9], [0.8, 0.1]])

    def grow(low, high, rows, time, shared):
        lengths = rates * (high - low)
        time += rng.exponential(1 / lengths.sum())
        if time > 1:
            shared[np.ix_(rows, rows)] += 1
            return
        d = int(rng.random() * lengths.sum() > lengths[0])
        cut = np.where(np.arange(2) == d, rng.uniform(low[d], high[d]), np.nan)
        grow(low, np.fmin(high, cut), rows[X[rows, d] < cut[d]], time, shared)
        grow(np.fmax(low, cut), high, rows[X[rows, d] >= cut[d]], time, shared)

    shared = np.zeros((3, 3))
    for _ in range(2000):
        grow(np.zeros(2), np.ones(2), np.arange(3), 0.0, shared)
    np.testing.assert_allclose(pk.MondrianKernel(rates)(X), shared / 2000, atol=0.04)


def test_grids_are_unbiased():
    X = 1000 + np.random.default_rng(0).normal(size=(12, 3))
    sampled = pk.MondrianKernel([1, 0.1, 0.5], n_draws=40_000)
    gap = abs(sampled(X) - pk.MondrianKernel([1, 0.1, 0.5])(X))
    assert (gap <= 4 * sampled.standard_error(X) + 1e-12).all()


def test_functions_are_steps_of_normal_height():
    F = pk.MondrianKernel().sample_functions(np.linspace(0, 3, 300)[:, None], 2000)
    assert np.count_nonzero(np.diff(F, axis=0)) / 2000 == pytest.approx(3, abs=0.25)
    assert stats.kstest(F[0], "norm").pvalue > 0.001


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"rate": 0}, "rate must be a positive"),
        ({"rate": "1"}, "rate must be a positive"),
        ({"rate": [1, np.nan]}, r"rate\[1\]"),
        ({"rate": [1, 2, 3]}, "rate has 3 entries, but X has 2 columns"),
        ({"rate_bounds": (0, 1)}, "rate_bounds"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        pk.MondrianKernel(**parameters)(np.eye(2))

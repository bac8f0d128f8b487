"""Functions from the prior. The contract tests compare every kernel with their second moments."""

import math

import numpy as np
import pytest
from scipy import stats

import probkern as pk

X = np.random.default_rng(0).normal(size=(6, 2))


def test_they_are_the_model_at_the_kernels_own_draws():
    kernel = pk.ModelKernel(lambda X, W: np.tanh(X @ W.T), pk.Normal(shape=2), n_draws=3)
    np.testing.assert_allclose(kernel.sample_functions(X), np.tanh(X @ kernel.sample(5).T))


@pytest.mark.parametrize(
    "kernel",
    [pk.DeepKernel((5, 3), activation="erf"), pk.ScaledKernel(pk.MondrianKernel(), [1, 2])],
    ids=repr,
)
def test_a_function_is_the_same_on_any_rows(kernel):
    F = kernel.sample_functions(X, 7)
    np.testing.assert_allclose(kernel.sample_functions(X[3:], 2), F[3:, :2])
    np.testing.assert_array_equal(kernel.sample_functions(X, 7, random_state=0), F)
    assert not np.allclose(kernel.sample_functions(X, 7, random_state=1), F)


def test_a_narrow_network_is_not_gaussian_and_an_infinite_one_is():
    narrow, wide = (
        pk.DeepKernel((width, width), activation="relu").sample_functions(X[:1], 5000)[0]
        for width in (2, math.inf)
    )
    assert stats.kurtosis(narrow) > 5
    assert abs(stats.kurtosis(wide)) < 0.3


def test_equal_rows_get_equal_values_from_a_gaussian_process():
    kernel = pk.DeepKernel((math.inf,) * 2, activation="relu")
    F = kernel.sample_functions(np.r_[X, X, [[0, 0]]])
    np.testing.assert_allclose(F[:6], F[6:12], atol=1e-10)
    assert not F[12].any()


@pytest.mark.parametrize("n_samples", [0, 2.5, None])
def test_a_bad_count(n_samples):
    with pytest.raises(ValueError, match="n_samples"):
        pk.DeepKernel().sample_functions(X, n_samples)

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

import probkern as pk
from probkern.kernels.scaled.kernel import with_a_scale_for_each_column

X, SCALES = np.random.default_rng(0).normal(size=(30, 3)), np.array([2.0, 0.5, 1.0])
RELU = pk.DeepKernel((math.inf,), activation="relu", bias=1.0)


@pytest.mark.parametrize(
    "kernel", [RELU, pk.DeepKernel(n_draws=50), RBF() * RELU + WhiteKernel()], ids=repr
)
def test_it_multiplies_the_columns(kernel):
    scaled, Z = pk.ScaledKernel(kernel, SCALES), X * SCALES
    np.testing.assert_allclose(scaled(X), kernel(Z))
    np.testing.assert_allclose(scaled(X, X), kernel(Z, Z))
    np.testing.assert_allclose(scaled(X[:4], X), kernel(Z[:4], Z))
    np.testing.assert_allclose(scaled.diag(X), kernel.diag(Z))


def test_scales_are_inverse_length_scales():
    K, gradient = pk.ScaledKernel(RBF(1.0, "fixed"), SCALES)(X, eval_gradient=True)
    expected, against_lengths = RBF(1 / SCALES)(X, eval_gradient=True)
    np.testing.assert_allclose(K, expected)
    np.testing.assert_allclose(gradient, -against_lengths, atol=1e-8)


def test_parameters_are_nested():
    kernel = pk.ScaledKernel(2 * clone(RELU), SCALES, scales_bounds=(0.1, 10))
    names = [h.name for h in kernel.hyperparameters]
    assert names == ["kernel__k1__constant_value", "kernel__k2__bias", "scales"]
    assert set(names) < set(kernel.get_params())
    np.testing.assert_allclose(np.exp(kernel.theta), [2, 1, *SCALES])
    np.testing.assert_allclose(np.exp(kernel.bounds), [[1e-5, 1e5], [1e-4, 1e4], *[[0.1, 10]] * 3])
    moved = kernel.clone_with_theta(np.log([3, 4, 5, 6, 7]))
    assert moved.kernel.k2.bias == pytest.approx(4)
    np.testing.assert_allclose(moved.scales, [5, 6, 7])
    assert kernel.kernel.k2.bias == 1
    assert kernel.set_params(kernel__k2__bias=9.0, scales_bounds="fixed").theta[1:] == [np.log(9)]
    with pytest.raises(ValueError, match="theta must have 2 entries"):
        kernel.theta = np.zeros(3)


def test_one_number_becomes_a_scale_for_each_column():
    inner = pk.ScaledKernel(RELU, 0.5) ** 2
    kernel = pk.ScaledKernel(RBF(), SCALES) + 2 * pk.ScaledKernel(inner + RBF(), 3.0)
    expanded = with_a_scale_for_each_column(kernel, 3)
    assert (kernel.n_dims, expanded.n_dims) == (9, 13)
    np.testing.assert_allclose(expanded(X), kernel(X))
    with pytest.raises(ValueError, match="scales has 3 entries, but X has 2 columns"):
        with_a_scale_for_each_column(kernel, 2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_finds_the_column_that_matters():
    kernel = pk.ScaledKernel(pk.MondrianKernel(rate_bounds="fixed"), [1, 1, 1])
    scales = GaussianProcessRegressor(kernel, alpha=1e-3).fit(X, np.sign(X[:, 1])).kernel_.scales
    assert scales[1] > 10 * max(scales[0], scales[2])


def test_sampling_it_leaves_the_original_exact():
    kernel = pk.ScaledKernel(pk.MondrianKernel(), SCALES)
    Z = pk.RandomFeatures(kernel, n_draws=64).fit_transform(X)
    np.testing.assert_allclose(Z @ Z.T, pk.MondrianKernel(n_draws=64)(X * SCALES))
    assert kernel.n_draws is None
    with pytest.raises(TypeError, match="can be sampled"):
        pk.RandomFeatures(pk.ScaledKernel(RBF())).fit(X)


def test_it_takes_what_the_inner_kernel_takes():
    conv, images = pk.ConvKernel((2, 3), pk.ConvLayer((2, 2)), n_draws=2), X.reshape(-1, 2, 3)
    np.testing.assert_allclose(pk.ScaledKernel(conv, 2)(images), conv(2 * images))
    gaps, likelihood = np.where(X > 1, np.nan, X), pk.LikelihoodKernel(pk.Normal(), normalize=True)
    np.testing.assert_allclose(pk.ScaledKernel(likelihood, 2)(gaps), likelihood(2 * gaps))


def test_scales_may_be_any_sequence():
    expected = pk.ScaledKernel(RELU, SCALES)
    for scales in ((2, 0.5, 1), pd.Series(SCALES), SCALES.astype("f4")):
        np.testing.assert_array_equal(pk.ScaledKernel(RELU, scales)(X), expected(X))
        assert clone(pk.ScaledKernel(RELU, scales)) == expected


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("rbf",), TypeError, "kernel must be"),
        ((2 * pk.DegreeKernel(nx.path_graph(3)),), TypeError, "DegreeKernel takes nodes"),
        ((RELU, -1), ValueError, "scales must be a positive"),
        ((RELU, np.array([1, 0.0, 1])), ValueError, r"scales\[1\]"),
        ((RELU, {"a": 1}), ValueError, "one for each column"),
        ((RELU, np.eye(3)), ValueError, "one for each column"),
        ((RELU, []), ValueError, "one for each column"),
        ((RELU, [1, 2]), ValueError, "scales has 2 entries, but X has 3 columns"),
        ((RELU, 1e308), ValueError, "X times the scales contains infinity"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        pk.ScaledKernel(*arguments)(X)

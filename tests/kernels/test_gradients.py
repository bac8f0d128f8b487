"""Pullbacks, against finite differences of the kernels' own values."""

import math
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.gaussian_process import kernels as sk

import probkern as pk
from probkern.kernels import gradients
from probkern.kernels.gradients import gram_and_pullback
from tests.kernels.outside import AffineKernel, WaveKernel

INF, SCALES = math.inf, [0.5, 1.0, 2.0, 0.3, 1.2]
RELU = pk.DeepKernel((INF, INF), activation="relu", bias=0.8)
ANALYTIC = [
    RELU,
    pk.DeepKernel((INF,), activation="relu"),
    pk.DeepKernel((INF,) * 3, activation="relu", bias=1.0, normalize=True),
    pk.DeepKernel(),
    pk.DeepKernel((3, 2, 1), bias=0.7, normalize=True),
    pk.DeepKernel((INF, 5, INF, 3), bias=2.0),
    pk.DeepKernel((INF,) * 6, bias=1.0, bias_bounds="fixed"),
    pk.DeepKernel(
        (INF, INF), activation="relu", weight_variance=1.5, weight_variance_bounds=(1, 2)
    ),
    pk.DeepKernel((INF, 1), activation="relu", tangent=True, weight_variance_bounds=(1, 2)),
    pk.DeepKernel((INF,) * 3, activation="relu", bias=0.5, bias_variance=0.3, tangent=True),
    pk.DeepKernel((INF,) * 2, activation="relu", bias_variance=0.3, normalize=True),
    pk.DeepKernel((INF,) * 5, bias=0.5, weight_variance=2.0, bias_variance=0.3),
    pk.DeepKernel((INF,) * 2, activation="erf", weight_variance=0.7),
    pk.DeepKernel((INF,) * 2, activation="erf", tangent=True, normalize=True),
    pk.DeepKernel((INF,) * 3, activation="erf", bias=0.4, bias_variance=0.2, tangent=True),
    pk.MondrianKernel(0.4),
    pk.MondrianKernel(SCALES),
    sk.RBF(2.0),
    sk.RBF(SCALES),
    *(sk.Matern(SCALES, nu=nu) for nu in (0.5, 1.5, 2.5, INF)),
    sk.RationalQuadratic(1.5, 0.7),
    sk.DotProduct(0.6) ** 2,
    RELU**1.5 * 0.3 + sk.WhiteKernel(0.2) + 1.5,
    pk.DeepKernel() ** 0.5,
    pk.ScaledKernel(RELU, SCALES) + 0.3 * pk.ScaledKernel(pk.MondrianKernel(), SCALES[::-1]),
    pk.ScaledKernel(RELU, 0.7) * pk.ScaledKernel(sk.RBF(), SCALES, scales_bounds="fixed"),
]
OTHERS = [
    WaveKernel(0.5),
    AffineKernel(normalize=True),
    sk.Matern(1.5, nu=1.0),
    pk.ModelKernel(lambda X, W: np.tanh(X @ W.T), pk.Normal(shape=5), tune="std", n_draws=50),
]


def rows(n=24):
    X = np.random.default_rng(0).normal(size=(n, 5))
    X[3], X[4], X[5], X[6], X[7, :3] = 0, X[0], 3 * X[1], -X[2], 0
    X[8], X[9], X[10] = 0, X[11] + 1e-4 * X[12], 1e-4 * X[12] - X[13]
    return X


def symmetric(n):
    W = np.random.default_rng(1).normal(size=(n, n))
    return W + W.T


def by_differences(kernel, X, W, step=1e-4):
    def loss(move):
        return np.vdot(W, kernel.clone_with_theta(kernel.theta + move)(X))

    return np.array([loss(move) - loss(-move) for move in step * np.eye(kernel.n_dims)]) / (
        2 * step
    )


def check(kernel, X):
    W = symmetric(X.shape[0])
    K, pullback = gram_and_pullback(kernel, X)
    np.testing.assert_allclose(K, kernel(X), rtol=1e-12, atol=1e-14)
    K[:] = np.nan  # it is the caller's
    expected = by_differences(kernel, X, W)
    atol = 1e-6 * max(1, abs(expected).max(initial=0))
    np.testing.assert_allclose(pullback(W), expected, atol=atol, strict=True)


@pytest.mark.parametrize("kernel", ANALYTIC, ids=repr)
def test_analytic_pullbacks(kernel, monkeypatch):
    monkeypatch.delattr(gradients, "_by_differences")
    check(kernel, rows())
    check(pk.ScaledKernel(kernel, SCALES), rows())


@pytest.mark.parametrize("kernel", OTHERS, ids=lambda k: type(k).__name__)
def test_any_other_kernel_has_one(kernel):
    check(kernel, rows())
    check(pk.ScaledKernel(kernel, SCALES), rows())


@pytest.mark.parametrize(
    "kernel", [RELU, pk.DeepKernel(bias=1.0), ANALYTIC[9], pk.MondrianKernel()], ids=repr
)
def test_many_blocks_and_sparse_rows(kernel):
    check(pk.ScaledKernel(kernel, 0.7), rows(300))
    X = sparse.csr_array(np.hstack([rows(), np.zeros((24, 200))]))
    check(kernel, X)
    check(pk.ScaledKernel(kernel, 0.7), X)


MIXED = {0: pk.Beta(2, 3), (1, 2): pk.Dirichlet((2, 3)), 3: pk.Gamma(2, 3), 4: pk.Normal(0.3, 2)}


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(
    ("prior", "tune"),
    [
        (MIXED, ["noise", "4.std", "4.mean", "0.a", "0.b", "(1, 2).alpha", "3.rate", "3.a"]),
        (pk.Dirichlet((1, 2, 0.5)), "alpha"),
        ([pk.Normal()] * 5, ["2.std", "noise"]),
    ],
)
def test_conjugate_priors(prior, tune, normalize, monkeypatch):
    monkeypatch.delattr(gradients, "_by_differences")
    X = np.random.default_rng(0).integers([2, 3, 3, 3, 3], size=(24, 5)).astype(float)
    X[1, 0] = X[2, 1:3] = X[3:6, 3] = X[5:8, 4] = np.nan
    kernel = pk.LikelihoodKernel(prior, noise=0.7, tune=tune, normalize=normalize)
    W = symmetric(24) / np.sqrt(np.outer(kernel.diag(X), kernel.diag(X)))
    expected = by_differences(kernel, X, W)
    np.testing.assert_allclose(gram_and_pullback(kernel, X)[1](W), expected, atol=1e-5)


def test_an_authors_gradient_is_summed_over_tiles(monkeypatch):
    monkeypatch.setattr(gradients, "_TILE_VALUES", 49)
    check(WaveKernel(0.5), rows())


def test_a_subclass_does_not_inherit_a_wrong_gradient():
    class Squared(pk.MondrianKernel):
        def closed_form(self, rows, others):
            return super().closed_form(rows, others) ** 2

    check(pk.ScaledKernel(Squared(0.3), SCALES), rows())


def test_sampled_grids_follow_the_exact_gradient():
    X, W = rows(), np.ones((24, 24))
    exact, sampled = (
        gram_and_pullback(pk.ScaledKernel(pk.MondrianKernel(0.3, n_draws=n), SCALES), X)[1](W)
        for n in (None, 4000)
    )
    np.testing.assert_allclose(sampled, exact, atol=0.08 * abs(exact).max())


def test_seed_sets():
    kernel, X = 2 * pk.DegreeKernel(nx.lollipop_graph(3, 2)), (rows() > 0) * 1.0
    check(kernel, X)


def test_memory_does_not_grow_with_the_number_of_scales():
    X, W = np.random.default_rng(0).normal(size=(300, 100)), symmetric(300)
    kernel = sum(
        pk.ScaledKernel(k, np.full(100, 0.1)) for k in (RELU, pk.MondrianKernel(), sk.RBF())
    )
    gram_and_pullback(kernel, X)[1](W)
    tracemalloc.start()
    gram_and_pullback(kernel, X)[1](W)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * W.nbytes


def test_a_wrong_shape_is_refused():
    with pytest.raises(ValueError, match=r"shape \(24, 24\), got \(3, 3\)"):
        gram_and_pullback(RELU, rows())[1](np.eye(3))

"""What every kernel promises."""

import inspect
import math
import pickle

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC

import probkern as pk
from probkern.kernels.gradients import gram_and_pullback
from tests.kernels.outside import AffineKernel, WaveKernel


def network(X, W):
    return np.tanh(np.einsum("ij,djk->idk", X, W["w"]) + W["b"])


def laplace(X, W):
    return -abs(X[:, None] - W).sum(axis=2) / 4


INF, G = math.inf, nx.lollipop_graph(3, 2)
LAYERS = pk.ConvLayer((2,), channels=3, both_signs=True), pk.ConvLayer((2,), activation="step")
MIXED = {0: pk.Beta(2, 3), (1, 2): pk.Dirichlet((2, 2)), 3: pk.Gamma(2, 2), 4: pk.Normal()}
SCALES = [0.5, 1.0, 0.125, 0.25, 0.5]
KERNELS = [
    pk.DeepKernel(),
    pk.DeepKernel((1,)),
    pk.DeepKernel((3, 2, 1), bias=0.7, normalize=True),
    pk.DeepKernel((1024,) * 3, bias=2.0),
    pk.DeepKernel((INF, 5, INF, 3)),
    pk.DeepKernel((INF,) * 8, bias=1.0),
    pk.DeepKernel((INF,), activation="relu", bias=0.5),
    pk.DeepKernel((INF,) * 3, activation="relu", normalize=True),
    pk.DeepKernel((3, 3), n_draws=600),
    pk.DeepKernel((6, 6), activation="relu", bias=1.0, n_draws=600, normalize=True),
    pk.DeepKernel((INF, INF), activation="erf", weight_variance=0.5, bias_variance=0.2),
    pk.DeepKernel((INF, 1), activation="relu", tangent=True, normalize=True),
    pk.DeepKernel((3, 1), activation="erf", bias_variance=0.2, tangent=True, n_draws=100),
    pk.ModelKernel(
        network, {"w": pk.Normal(shape=(5, 2)), "b": stats.laplace([0, 0])}, n_draws=600
    ),
    pk.ConvKernel((5,), LAYERS, n_draws=5, normalize=True),
    pk.ConvKernel((5,), pk.ConvLayer((3,), pooling="max"), n_draws=2).with_patches(np.eye(5)),
    pk.LikelihoodKernel(MIXED, normalize=True),
    pk.LikelihoodKernel(MIXED, n_draws=600),
    pk.LikelihoodKernel(pk.Normal(shape=5), log_density=laplace, n_draws=100, normalize=True),
    pk.CascadeKernel(G, prior=pk.Beta(1, 2), log1p=True),
    pk.CascadeKernel(G, "lt", output="nodes", normalize=True, n_draws=20),
    pk.CascadeKernel(G, prior=pk.Beta(1, 2), output="nodes", shared="parameters", n_draws=40),
    pk.CascadeKernel(G, prior=0.4, max_steps=1),
    pk.DegreeKernel(G),
    pk.MondrianKernel(0.3),
    pk.MondrianKernel(SCALES, n_draws=600),
    pk.ScaledKernel(pk.DeepKernel((INF,), activation="relu", bias=0.5, normalize=True), SCALES),
    pk.ScaledKernel(pk.DeepKernel((3, 3), bias=1.0, n_draws=600, normalize=True), np.array(SCALES)),
    pk.ScaledKernel(pk.ConvKernel((5,), LAYERS, n_draws=5), 2.0),
    pk.ScaledKernel(RBF() + 2 * pk.MondrianKernel(), SCALES),
    WaveKernel(0.5),
    AffineKernel(normalize=True, n_draws=600),
]
pytestmark = pytest.mark.parametrize("kernel", KERNELS, ids=lambda k: type(k).__name__)


def suited(kernel, X):
    """Real rows, or zeros and ones for the kernels that need them."""
    discrete = hasattr(kernel, "graph") or getattr(kernel, "prior", None) is MIXED
    return (X > 0) * 1.0 if discrete else X


@pytest.fixture
def X(kernel):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 5)) * (rng.random((40, 5)) < 0.8)
    X[3], X[4], X[5], X[6] = 0, X[0], 3 * X[1], -X[2]
    return suited(kernel, X)


def test_symmetric_and_positive_semi_definite(kernel, X):
    K = kernel(X)
    assert np.array_equal(K, K.T)
    assert np.linalg.eigvalsh(K).min() > -1e-12 * K.max()


def test_diag_agrees(kernel, X):
    np.testing.assert_allclose(kernel.diag(X), kernel(X).diagonal(), rtol=1e-13)


def test_a_subset_is_a_slice(kernel, X):
    K = kernel(X)
    np.testing.assert_allclose(kernel(X[:7], X[4:]), K[:7, 4:], atol=1e-12)
    np.testing.assert_allclose(kernel(X[2:9]), K[2:9, 2:9], atol=1e-12)


def test_tiles_and_threads_change_nothing(kernel):
    X = suited(kernel, np.random.default_rng(1).normal(size=(1100, 5)))
    K = kernel(X)
    np.testing.assert_allclose(kernel(X[::37], X.copy()), K[::37], atol=1e-11)
    with joblib.parallel_config(n_jobs=1):
        assert np.array_equal(kernel(X), K)


def test_closed_form_matches_sampling(kernel, X):
    if pk.KernelView(kernel).n_draws is not None:
        pytest.skip("it has no closed form to compare")
    if isinstance(kernel, pk.ScaledKernel) and not isinstance(kernel.kernel, pk.PriorKernel):
        pytest.skip("a sum cannot be sampled")
    sampled, exact = pk.KernelView(kernel).with_draws(6000), kernel(X)
    if isinstance(kernel, pk.DeepKernel):
        # Wide layers stand in for infinite ones, which cannot be drawn. Their gap is about 0.2 / width.
        sampled.set_params(widths=[min(width, 24) for width in kernel.widths])
    assert abs(sampled(X) - exact).max() < 0.08 * exact.max()


def test_functions_from_the_prior_have_the_kernel_as_second_moments(kernel, X):
    X, n = X[:8], 2000
    if pk.KernelView(kernel).n_draws is not None:
        kernel = pk.KernelView(kernel).with_draws(n)
    K, F = kernel(X), kernel.sample_functions(X, n)
    products = F[:, None] * F
    error = np.hypot(products.std(axis=2), K.diagonal().max() / 4) / math.sqrt(n)
    assert (abs(products.mean(axis=2) - K) <= 6 * error).all()
    assert kernel.sample_functions(X).shape == (8, 5)


def test_the_pullback_agrees_with_the_gradient(kernel, X):
    W = np.add.outer(X[:12, 0], X[:12, 0]) + np.eye(12)
    K, gradient = kernel(X[:12], eval_gradient=True)
    gram, pullback = gram_and_pullback(kernel, X[:12])
    np.testing.assert_allclose(gram, K, atol=1e-13)
    np.testing.assert_allclose(pullback(W), np.tensordot(W, gradient), rtol=1e-5, atol=1e-6)


def test_random_features_give_the_kernel(kernel, X):
    if pk.KernelView(kernel).n_draws is None:
        pytest.skip("it is exact")
    Z = pk.RandomFeatures(kernel).fit_transform(X)
    np.testing.assert_allclose(sparse.csr_array(Z @ Z.T).toarray(), kernel(X), atol=1e-12)


def test_the_view_gives_the_kernel(kernel, X):
    view, K = pk.KernelView(kernel), kernel(X)
    rows, factors = view.prepare(X)
    some = np.array([9, 3, 0])
    tile = factors[some, None] * view.tile(rows[some], rows[4:]) * factors[4:]
    np.testing.assert_allclose(tile, K[some, 4:], atol=1e-12)
    np.testing.assert_allclose(view.diag(rows) * factors**2, K.diagonal(), atol=1e-12)
    if view.n_draws is not None:
        blocks = [view.features(rows, view.draw(rows, block)) for block in view.draw_blocks(rows)]
        assert sparse.issparse(blocks[0]) == view.sparse_features
        Z = factors[:, None] * sparse.hstack(list(map(sparse.csr_array, blocks))).toarray()
        assert Z.shape[1] == view.n_features(X[:1])
        np.testing.assert_allclose(Z @ Z.T, K, atol=1e-12)


def test_survives_clone_and_pickle(kernel, X):
    for copy in (clone(kernel), pickle.loads(pickle.dumps(kernel))):
        assert copy == kernel
        assert np.array_equal(copy(X), kernel(X))


def test_float32_stays_float32(kernel, X):
    X = X.astype(np.float32)
    K = kernel(X)
    assert K.dtype == kernel.diag(X).dtype == kernel(X, X[:3]).dtype == np.float32
    assert kernel(pl.DataFrame(X)).dtype == kernel(pd.DataFrame(X)).dtype == np.float32
    assert kernel(X, X.astype(float)).dtype == np.float64
    np.testing.assert_allclose(K, kernel(X.astype(float)), atol=3e-6 * K.max())


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_equals_dense(kernel, X, form):
    if isinstance(kernel, pk.DeepKernel) and form is not sparse.csc_array:
        X = np.hstack([X, np.zeros((len(X), 200))])  # too sparse to be made dense
    K = kernel(X)
    for pair in ((form(X), None), (form(X), X), (X, form(X))):
        np.testing.assert_allclose(kernel(*pair), K, atol=1e-12)
    np.testing.assert_allclose(kernel.diag(form(X)), K.diagonal(), atol=1e-12)


def test_input_is_left_alone(kernel, X):
    X[7] = suited(kernel, X[7] * 1e-60)
    frozen = X.copy()
    frozen.flags.writeable = False
    assert np.array_equal(kernel(frozen), kernel(np.asfortranarray(X)))
    assert np.array_equal(frozen, X)


def test_drops_into_scikit_learn(kernel, X):
    y = np.sin(X[:, 0])
    np.testing.assert_allclose((2 * kernel + RBF())(X), 2 * kernel(X) + RBF()(X))
    np.testing.assert_allclose((RBF() * kernel)(X), kernel(X) * RBF()(X))
    direct = SVC(kernel=kernel).fit(X, y > 0).decision_function(X[:9])
    given = SVC(kernel="precomputed").fit(kernel(X), y > 0).decision_function(kernel(X[:9], X))
    np.testing.assert_allclose(direct, given, atol=1e-9)
    ridge = KernelRidge(kernel="precomputed", alpha=0.1).fit(kernel(X), y).predict(kernel(X))
    gp = GaussianProcessRegressor(kernel + WhiteKernel(0.1), optimizer=None).fit(X, y)
    np.testing.assert_allclose(gp.predict(X), ridge, atol=1e-7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0.0] * 5, [1, np.inf, 0, 0, 0]],), "X contains infinity at row 1, column 1"),
        (
            (np.eye(5), sparse.csr_array([[0.0], [-np.inf]])),
            "Y contains infinity at row 1, column 0",
        ),
        (([1.0, 2.0],), r"shape \(2,\)"),
        ((np.empty((0, 3)),), "no rows"),
        ((np.empty((3, 0)),), "no columns"),
        (([[1.0] * 5, [1.0] * 4],), "different lengths|differ in shape"),
        ((np.ones((2, 5)), np.ones((2, 4))), r"\(2, 4\)|4 columns"),
    ],
)
def test_bad_input(kernel, arguments, message):
    with pytest.raises(ValueError, match=message):
        kernel(*arguments)


def test_nan_is_refused_unless_it_means_missing(kernel, X):
    X[1, 3] = np.nan
    if isinstance(kernel, pk.LikelihoodKernel) and kernel.log_density is None:
        assert np.isfinite(kernel(X)).all()
    else:
        with pytest.raises(ValueError, match=r"NaN at row 1, column 3|laplace returned NaN"):
            kernel(X)


def test_a_huge_gram_matrix_is_refused_with_its_size(kernel):
    with pytest.raises(MemoryError, match=r"1,000,000 × 1,000,000 .* 8,000\.0 GB"):
        kernel(np.ones((1_000_000, 5)))


def test_survives_a_model_file(kernel, X, tmp_path):
    if isinstance(kernel, WaveKernel | AffineKernel):
        with pytest.raises(TypeError, match=type(kernel).__name__):
            pk.save(kernel, tmp_path / "kernel.zip")
        return
    if any(map(inspect.isfunction, kernel.get_params().values())):
        with pytest.raises(TypeError, match=r"(network|laplace), which cannot be saved"):
            pk.save(kernel, tmp_path / "kernel.zip")
        return
    pk.save(kernel, tmp_path / "kernel.zip")
    loaded = pk.load(tmp_path / "kernel.zip")
    assert loaded == kernel
    assert np.array_equal(loaded(X), kernel(X))

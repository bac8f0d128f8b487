"""What every kernel promises."""

import math
import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC

import probkern as pk

INF = math.inf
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
]
pytestmark = pytest.mark.parametrize("kernel", KERNELS, ids=repr)


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 5)) * (rng.random((40, 5)) < 0.8)
    X[3], X[4], X[5], X[6] = 0, X[0], 3 * X[1], -X[2]
    return X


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
    X = np.random.default_rng(1).normal(size=(1100, 3))
    K = kernel(X)
    np.testing.assert_allclose(kernel(X[::37], X.copy()), K[::37], atol=1e-11)
    with joblib.parallel_config(n_jobs=1):
        assert np.array_equal(kernel(X), K)


def test_closed_form_matches_sampling(kernel, X):
    if kernel.n_draws is not None:
        pytest.skip("it has no closed form to compare")
    # Wide layers stand in for infinite ones, which cannot be drawn. Their gap is about 0.2 / width.
    widths = [min(width, 24) for width in kernel.widths]
    sampled = clone(kernel).set_params(widths=widths, n_draws=6000)(X)
    exact = kernel(X)
    assert abs(sampled - exact).max() < 0.08 * exact.max()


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
@pytest.mark.parametrize("padding", [0, 200])
def test_sparse_equals_dense(kernel, X, form, padding):
    X = np.hstack([X, np.zeros((len(X), padding))])
    K = kernel(X)
    for pair in ((form(X), None), (form(X), X), (X, form(X))):
        np.testing.assert_allclose(kernel(*pair), K, atol=1e-12)
    np.testing.assert_allclose(kernel.diag(form(X)), K.diagonal(), atol=1e-12)


def test_input_is_left_alone(kernel, X):
    X[7] *= 1e-60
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
        (([[1.0, 2.0], [3.0, np.nan]],), "X contains NaN at row 1, column 1"),
        (([[1.0]], sparse.csr_array([[0.0], [-np.inf]])), "Y contains infinity at row 1, column 0"),
        (([1.0, 2.0],), r"shape \(2,\)"),
        ((np.empty((0, 3)),), "no rows"),
        ((np.empty((3, 0)),), "no columns"),
        (([[1.0], [1.0, 2.0]],), "different lengths"),
        ((np.ones((2, 3)), np.ones((2, 4))), r"\(2, 3\) and \(2, 4\)"),
    ],
)
def test_bad_input(kernel, arguments, message):
    with pytest.raises(ValueError, match=message):
        kernel(*arguments)


def test_a_huge_gram_matrix_is_refused_with_its_size(kernel):
    with pytest.raises(MemoryError, match=r"3,000,000 × 3,000,000 .* 72,000\.0 GB"):
        kernel(np.ones((3_000_000, 1)))


def test_survives_a_model_file(kernel, X, tmp_path):
    pk.save(kernel, tmp_path / "kernel.zip")
    loaded = pk.load(tmp_path / "kernel.zip")
    assert loaded == kernel
    assert np.array_equal(loaded(X), kernel(X))

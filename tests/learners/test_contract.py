"""What every learner promises."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.utils.estimator_checks import check_estimator

import probkern as pk

pytestmark = pytest.mark.parametrize("learner", [pk.SVMClassifier, pk.GPRegressor, pk.GPClassifier])

X = np.random.default_rng(0).normal(size=(60, 3))
y = (X[:, 0] + X[:, 1] ** 2 > 0.5).astype(int)


def scores(model, X):
    names = ("decision_function", "predict_proba", "predict")
    return next(getattr(model, name)(X) for name in names if hasattr(model, name))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator(learner):
    assert {result["status"] for result in check_estimator(learner())} <= {"passed", "skipped"}


@pytest.mark.parametrize(
    "kernel",
    [
        None,
        RBF(),
        pk.DeepKernel(bias=1.0) + RBF() + WhiteKernel(0.01),
        pk.DeepKernel(bias=1.0, n_draws=300),
    ],
)
def test_any_kernel_dense_or_sparse(learner, kernel):
    model = learner(kernel).fit(X, y)
    assert model.score(X, y) > 0.7
    np.testing.assert_allclose(scores(model, sparse.csr_array(X)), scores(model, X), atol=1e-9)
    on_sparse = learner(kernel).fit(sparse.csr_array(X), y)
    np.testing.assert_allclose(scores(on_sparse, X), scores(model, X), atol=0.02)


@pytest.mark.parametrize("exponent", [664, -664])
def test_values_near_1e200(learner, exponent):
    scaled = learner().fit(X * 2.0**exponent, y)
    expected = scores(learner().fit(X, y), X)
    np.testing.assert_allclose(scores(scaled, X * 2.0**exponent), expected, atol=0.02)


def test_the_size_of_the_kernel_does_not_matter(learner):
    kernel = pk.DeepKernel(bias=1.0, bias_bounds="fixed")
    small, large = (
        learner(ConstantKernel(c, "fixed") * kernel).fit(X, y) for c in (2.0**-20, 2.0**20)
    )
    np.testing.assert_allclose(scores(small, X), scores(large, X), atol=1e-9)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("offset", [50, 1.7e9])
def test_rows_far_from_the_origin(learner, form, offset):
    moved, near = form(X + np.array([offset, 0, 0])), learner().fit(X[:40], y[:40])
    score = learner().fit(moved[:40], y[:40]).score(moved[40:], y[40:])
    assert score > near.score(X[40:], y[40:]) - 0.11
    assert not near.offset_.any()


def test_duplicates_and_zero_rows(learner):
    rows, labels = np.r_[X, X, np.zeros((3, 3))], np.r_[y, y, 0, 0, 0]
    assert learner().fit(rows, labels).score(rows, labels) > 0.9


def test_bad_input(learner):
    broken = X.copy()
    broken[4, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 4, column 2"):
        learner().fit(broken, y)
    with pytest.raises(ValueError, match=r"y .* row 0"):
        learner().fit(X, [None, *y[1:]])
    with pytest.raises(TypeError, match="kernel must be"):
        learner(pk.DeepKernel).fit(X, y)
    with pytest.raises(ValueError, match="mean diagonal 0"):
        learner(pk.DeepKernel()).fit(0 * X, y)
    with pytest.raises(MemoryError, match=r"2,000,000 rows.*32,000\.0 GB"):
        learner().fit(np.ones((2_000_000, 1)), np.arange(2_000_000) % 2)


@pytest.mark.parametrize("kernel", [None, pk.DeepKernel(bias=1.0, n_draws=50) + RBF()])
def test_survives_a_model_file(learner, kernel, tmp_path):
    pk.save(model := learner(kernel).fit(X, y), tmp_path / "model.zip")
    loaded = pk.load(tmp_path / "model.zip")
    assert vars(loaded).keys() == vars(model).keys()
    assert np.array_equal(scores(loaded, X), scores(model, X))


def test_the_default_kernel_has_no_parameters_to_set(learner):
    with pytest.raises(ValueError, match="kernel__bias cannot be set on the default kernel"):
        learner().set_params(kernel__bias=2.0)
    assert learner().set_params(kernel=pk.DeepKernel(), kernel__bias=2.0).kernel.bias == 2

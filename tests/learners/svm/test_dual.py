import numpy as np
import pytest
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.svm import SVC

from probkern.learners.one_versus_one import pairs_of
from probkern.learners.svm.dual import solve_pair


def problem(n, kernel, C):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 3)).round(1)
    X[-2:] = X[:2]  # duplicate rows, which may differ in class
    codes = (X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=n) > 0).astype(int)
    return kernel(X), next(pairs_of(codes, 2)), C * rng.uniform(0.5, 2, n)


@pytest.mark.parametrize("kernel", [linear_kernel, rbf_kernel])
@pytest.mark.parametrize(("n", "C"), [(6, 1.0), (80, 1e-4), (80, 100.0), (1500, 1.0)])
def test_the_duality_gap_closes(kernel, n, C):
    K, pair, prices = problem(n, kernel, C)
    gamma, b, fitted = solve_pair(K, pair, prices, 1e-9)
    alpha = pair.signs * gamma
    assert np.all((alpha >= 0) & (alpha <= prices))
    assert gamma.sum() == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(fitted, K @ gamma, atol=1e-9)
    square = gamma @ K @ gamma
    primal = square / 2 + prices @ np.maximum(1 - pair.signs * (K @ gamma + b), 0)
    assert primal == pytest.approx(alpha.sum() - square / 2, rel=1e-8)


@pytest.mark.parametrize("C", [1e-4, 1.0])
def test_the_intercept_is_libsvms_even_with_no_row_on_the_margin(C):
    K, pair, _ = problem(80, rbf_kernel, C)
    signs = np.resize([1.0, -1.0], 80)
    peer = SVC(kernel="precomputed", C=C, tol=1e-9).fit(K, signs)
    machine = solve_pair(K, pair._replace(signs=signs), np.full(80, C), 1e-9)
    assert machine.intercept == pytest.approx(peer.intercept_[0], rel=1e-4)


def test_it_ends_on_an_indefinite_kernel_and_a_tolerance_below_rounding():
    K, pair, prices = problem(80, rbf_kernel, 10.0)
    gamma, b, fitted = solve_pair(np.cos(5 * K), pair, prices, 1e-300)
    margins = pair.signs * (fitted + b)
    assert np.all(margins[gamma == 0] > 1 - 1e-9)
    assert np.all(margins[gamma != 0] < 1 + 1e-9)

import itertools
import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import WhiteKernel

import probkern as pk

INF = math.inf


def at_angle(kernel, t):
    """The kernel of two unit rows at the angle π t."""
    angle = np.pi * np.atleast_1d(t)
    return kernel([[1.0, 0.0]], np.c_[np.cos(angle), np.sin(angle)])[0]


def by_enumeration(widths, t):
    """Carry the distribution of the angle forward, over all counts of the four kinds of unit."""
    angles = {t: 1.0}
    for width in widths[:-1]:
        following = defaultdict(float)
        for t, weight in angles.items():
            if width == INF:
                following[math.acos(1 - t) / math.pi] += weight
                continue
            for k, a, b in itertools.product(range(width + 1), repeat=3):
                if k + a + b <= width and k + a and k + b:
                    ways = (
                        math.comb(width, k) * math.comb(width - k, a) * math.comb(width - k - a, b)
                    )
                    cosine = math.sqrt(Fraction(k * k, (k + a) * (k + b)))
                    chance = ways * (t / 2) ** (a + b) * ((1 - t) / 2) ** (width - a - b)
                    following[math.acos(cosine) / math.pi] += weight * chance
        angles = following
    return sum(weight * (1 - t) / 2 for t, weight in angles.items())


def test_reference_values(reference):
    for case in reference("deep_kernel"):
        value = pk.DeepKernel(case["widths"])([case["x"]], [case["y"]])[0, 0]
        assert value == pytest.approx(case["k"], abs=1e-11, rel=0)


@given(st.lists(st.sampled_from([1, 2, 3, 5, 7, INF]), min_size=1, max_size=5), st.floats(1e-4, 1))
def test_matches_enumeration(widths, t):
    assert at_angle(pk.DeepKernel(widths), t)[0] == pytest.approx(
        by_enumeration(widths, t), abs=1e-12
    )


@pytest.mark.parametrize("widths", [(63, 1), (64, 1), (70, INF, INF, 1)])
def test_matches_enumeration_where_quadrature_begins(widths):
    for t in (0.002, 0.4, 0.999):
        assert at_angle(pk.DeepKernel(widths), t)[0] == pytest.approx(
            by_enumeration(widths, t), abs=1e-12
        )


@pytest.mark.parametrize(
    ("width", "t"), [(256, 0.3), (1024, 0.01), (1024, 0.97), (10**6, 3e-7), (10**6, 1e-4)]
)
def test_wide_layers_match_plain_sums(width, t):
    def window(n, p):
        values = np.arange(stats.binom.ppf(1e-15, n, p), stats.binom.isf(1e-15, n, p) + 1)
        return values, stats.binom.pmf(values, n, p)

    expected = 0
    for q, weight in zip(*window(width, t), strict=True):
        (a, a_weights), (k, k_weights) = window(q, 0.5), window(width - q, 0.5)
        angle = np.arctan2(np.sqrt(k * q + (a * (q - a))[:, None]), k) / np.pi
        expected += weight * a_weights @ ((1 - angle) / 2) @ k_weights
    assert at_angle(pk.DeepKernel((width, 1)), t)[0] == pytest.approx(expected, abs=1e-12)


def test_a_million_units_are_nearly_infinite():
    t = np.linspace(0.05, 1, 20)
    gap = at_angle(pk.DeepKernel((10**6,) * 3), t) - at_angle(pk.DeepKernel((INF,) * 3), t)
    assert 1e-8 < abs(gap).max() < 1e-6


def test_matches_simulated_networks():
    rng = np.random.default_rng(0)
    X, widths, n = rng.normal(size=(4, 3)), (3, 4, 2), 200_000
    z = np.broadcast_to(np.c_[X, np.full(4, 1.5)], (n, 4, 4))
    for width in widths:
        z = (z @ rng.normal(size=(n, z.shape[2], width)) > 0).astype(float)
    f = (z @ rng.normal(size=(n, 2, 1)) / np.sqrt(2))[:, :, 0]
    np.testing.assert_allclose(pk.DeepKernel(widths, bias=1.5)(X), f.T @ f / n, atol=0.01)
    sampled = pk.DeepKernel(widths, bias=1.5, n_draws=n)(X)
    np.testing.assert_allclose(sampled, pk.DeepKernel(widths, bias=1.5)(X), atol=0.005)


@pytest.mark.parametrize("depth", [1, 2, 5])
@pytest.mark.parametrize("activation", ["step", "relu"])
def test_infinite_layers_give_half_of_cho_and_saul(depth, activation):
    X, Y = np.random.default_rng(0).normal(size=(2, 30, 3))
    lengths = np.outer(np.linalg.norm(X, axis=1), np.linalg.norm(Y, axis=1))
    cosine = X @ Y.T / lengths
    for _ in range(depth):
        angle = np.arccos(cosine)
        cosine = (
            1 - angle / np.pi
            if activation == "step"
            else (np.sin(angle) + (np.pi - angle) * cosine) / np.pi
        )
    expected = cosine / 2 * (lengths if activation == "relu" else 1)
    K = pk.DeepKernel((INF,) * depth, activation=activation)(X, Y)
    np.testing.assert_allclose(K, expected, atol=1e-12, rtol=0)


@pytest.mark.parametrize("angle", [1e-3, 1e-6, 1e-9, 1e-30, 1e-200])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_tiny_angles_keep_their_digits(angle, form):
    t = math.atan(angle) / math.pi
    for _ in range(7):
        t = 2 * math.asin(math.sqrt(t / 2)) / math.pi
    X = form(np.pad([[1.0, 0.0], [1.0, angle]], ((0, 0), (0, 99))))
    assert pk.DeepKernel((INF,) * 8)(X)[0, 1] == pytest.approx((1 - t) / 2, abs=1e-12)


def test_zero_rows_duplicates_and_extreme_values():
    kernel, X = pk.DeepKernel((INF, 3, INF, INF, 2)), np.random.default_rng(0).normal(size=(6, 4))
    K = kernel(X)
    assert K.diagonal() == pytest.approx((1 - 2**-3) / 2)
    for scale in (1, 0.1, 1e200, 1e-200, 1e-300, 1e307):
        np.testing.assert_allclose(kernel(X * scale, X), K, atol=1e-13)
        np.testing.assert_allclose(kernel(sparse.csr_array(X * scale)), K, atol=1e-13)
    np.testing.assert_allclose(kernel((X * 1e30).astype("f4")), K, atol=1e-6)
    for normalize in (False, True):
        assert not pk.DeepKernel(normalize=normalize)(np.zeros((2, 4)), np.r_[X, [[0] * 4]]).any()


def test_relu_at_extreme_values():
    kernel, X = pk.DeepKernel((INF, INF), activation="relu"), np.array([[1.0, 2.0], [-3.0, 1.0]])
    np.testing.assert_allclose(kernel(X * 1e200, X * 1e-200), kernel(X))
    with pytest.raises(ValueError, match="overflows float64"):
        kernel(X * 1e200)
    kernel.set_params(normalize=True)
    np.testing.assert_allclose(kernel(X * 1e200), kernel(X))


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_bias_appends_a_constant(scale):
    X = np.r_[np.random.default_rng(0).normal(size=(20, 3)), np.zeros((1, 3))]
    expected = pk.DeepKernel()(np.c_[X, np.full(21, 0.3)])
    np.testing.assert_allclose(pk.DeepKernel(bias=0.3 * scale)(X * scale), expected, atol=1e-13)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-7), ("float64", 1e-12)])
@pytest.mark.parametrize("factor", [1, -1, np.arange(8)], ids=["one crowd", "opposite", "two"])
def test_crowded_rows(dtype, tolerance, factor):
    X = (3000 + np.random.default_rng(0).normal(size=(200, 8))).astype(dtype)
    X[:100] *= factor
    X[150], X[151] = X[152], 0
    unit = X / np.maximum(np.linalg.norm(X.astype(float), axis=1, keepdims=True), 1)
    chords = (np.linalg.norm(unit[:, None] + sign * unit, axis=2) for sign in (-1, 1))
    t = 2 * np.arctan2(*chords) / np.pi
    expected = (1 - np.arccos(1 - t) / np.pi) / 2
    expected[151] = expected[:, 151] = 0
    kernel = pk.DeepKernel((INF, INF))
    np.testing.assert_allclose(kernel(X), expected, atol=tolerance, rtol=0)
    np.testing.assert_allclose(kernel(X[90:], X[:110]), expected[90:, :110], atol=tolerance, rtol=0)


def test_gradient_in_the_bias():
    # With one layer, K = (1 − θ/π)/2 and θ = atan(x/b) − atan(x′/b) on a line.
    x, b = np.array([0.5, 3.0]), 2.0
    _, gradient = pk.DeepKernel((1,), bias=b)(x[:, None], eval_gradient=True)
    slope = np.diff(x * b / (x**2 + b**2))[0] / (2 * np.pi)
    np.testing.assert_allclose(gradient[:, :, 0], [[0, slope], [slope, 0]], atol=1e-9)
    assert pk.DeepKernel()(x[:, None], eval_gradient=True)[1].shape == (2, 2, 0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_tunes_the_bias():
    X = np.linspace(0, 6, 40)[:, None]
    gp = GaussianProcessRegressor(1.0 * pk.DeepKernel(bias=0.1) + WhiteKernel(0.01))
    assert gp.fit(X, np.sin(X[:, 0])).kernel_.k1.k2.bias > 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"widths": (4, 0)}, r"widths\[1\] .* got 0"),
        ({"widths": (2.5,)}, r"widths\[0\]"),
        ({"widths": (10**6 + 1,)}, "1,000,000"),
        ({"widths": ()}, "widths"),
        ({"widths": 4}, "widths"),
        ({"activation": "tanh"}, "tanh"),
        ({"activation": "relu"}, "n_draws"),
        ({"widths": (INF, 1), "n_draws": 9}, "infinite layer"),
        ({"bias": float("nan")}, "bias"),
        ({"bias_bounds": (2, 1)}, "bias_bounds"),
        ({"n_draws": 0}, "n_draws"),
        ({"random_state": None}, "random_state"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        pk.DeepKernel(**parameters)([[1.0]])
    with pytest.raises(ValueError, match=message):
        pk.DeepKernel().set_params(**parameters)([[1.0]])

"""Networks with erf units, variances of their own, or the tangent kernel."""

import math

import numpy as np
import pytest
from scipy import sparse, special

import probkern as pk

INF = math.inf
NETWORKS = [
    {"activation": activation, "weight_variance": v, "bias_variance": b, "tangent": tangent}
    for activation in ("step", "relu", "erf")
    for v, b in ((1.0, 0.0), (1.7, 0.0), (0.8, 0.4))
    for tangent in (False, True)
    if not (tangent and activation == "step")
]
each = pytest.mark.parametrize("network", NETWORKS, ids=lambda n: "-".join(map(str, n.values())))


def textbook(X, depth, activation, weight_variance, bias_variance, tangent):
    """The published recursion, in the entries of the covariance."""
    S = ntk = weight_variance * X @ X.T + bias_variance
    gain = weight_variance * (1 if activation == "erf" else 2)
    for _ in range(depth):
        p = S.diagonal()
        if activation == "erf":
            spread = np.outer(1 + 2 * p, 1 + 2 * p)
            T = 2 / np.pi * np.arcsin(2 * S / np.sqrt(spread))
            slope = 4 / np.pi / np.sqrt(spread - 4 * S**2)
        else:
            norms = np.sqrt(np.outer(p, p))
            angle = np.arccos(np.clip(S / norms, -1, 1)) * (1 - np.eye(len(X)))
            T = slope = (np.pi - angle) / (2 * np.pi)
            if activation == "relu":
                T = norms * (np.sin(angle) / (2 * np.pi) + slope * np.cos(angle))
        K = T + slope * ntk if tangent else T
        S = gain * T + bias_variance
        ntk = S + gain * slope * ntk
    return K


@each
@pytest.mark.parametrize("depth", [1, 2, 4])
def test_matches_the_published_recursion(network, depth):
    X = np.random.default_rng(0).normal(size=(12, 3))
    for bias in (0.0, 0.6):
        expected = textbook(np.c_[X, np.full(12, bias)], depth, **network)
        K = pk.DeepKernel((INF,) * (depth - 1) + (7,), bias=bias, **network)(X)
        np.testing.assert_allclose(K, expected, atol=1e-11 * expected.max())


@pytest.mark.parametrize("activation", ["relu", "erf"])
def test_matches_the_gradients_of_wide_networks(activation):
    rng, X = np.random.default_rng(0), np.array([[1.0, 0.2], [0.3, -0.8], [-0.7, 0.5]])
    v, b, width, n = 1.4, 0.3, 200, 100
    gain = v * (2 if activation == "relu" else 1) / width

    def h(z):
        if activation == "relu":
            return np.maximum(z, 0), z > 0
        return special.erf(z), 2 / math.sqrt(math.pi) * np.exp(-z * z)

    nngp, ntk = np.zeros((2, 3, 3))
    for _ in range(n):
        W1, W2 = rng.normal(size=(2, width)), rng.normal(size=(width, width))
        b1, b2, w = rng.normal(size=(3, width))
        z1, slope1 = h(v**0.5 * X @ W1 + b**0.5 * b1)
        z2, slope2 = h(gain**0.5 * z1 @ W2 + b**0.5 * b2)
        back2 = slope2 * w / width**0.5
        back1 = slope1 * (gain**0.5 * back2 @ W2.T)
        nngp += z2 @ z2.T / width / n
        ntk += (back2 @ back2.T * (gain * z1 @ z1.T + b) + back1 @ back1.T * (v * X @ X.T + b)) / n
    kernel = pk.DeepKernel((INF, INF), activation=activation, weight_variance=v, bias_variance=b)
    np.testing.assert_allclose(kernel(X), nngp, atol=0.05 * nngp.max())
    kernel.set_params(tangent=True)
    np.testing.assert_allclose(kernel(X), nngp + ntk, atol=0.05 * ntk.max())


@each
def test_sampled_networks_approach_it(network):
    X = np.array([[1.0, 0.2], [0.3, -0.8], [-0.7, 0.5], [0.0, 0.0]])
    exact = pk.DeepKernel((INF, 1), **network)(X)
    sampled = pk.DeepKernel((48, 1), n_draws=8000, **network)
    assert (abs(sampled(X) - exact) <= 4 * sampled.standard_error(X) + 0.02 * exact.max()).all()


@each
def test_duplicate_opposite_and_zero_rows(network):
    X = np.random.default_rng(0).normal(size=(8, 30))
    kernel = pk.DeepKernel((INF,) * 6, **network)
    np.testing.assert_allclose(
        kernel(X, np.asfortranarray(X)).diagonal(), kernel.diag(X), rtol=1e-13
    )
    zero = kernel(np.zeros((1, 30)), X)
    assert (zero > 0).all() if network["bias_variance"] else not zero.any()
    wide = sparse.csr_array(np.pad(np.r_[X, -X], ((0, 0), (0, 900))))
    np.testing.assert_allclose(kernel(wide), kernel(np.r_[X, -X]), rtol=1e-12, atol=1e-13)


def test_opposite_rows_share_no_relu_unit():
    X = np.random.default_rng(0).normal(size=(20, 5))
    K = pk.DeepKernel((1,), activation="relu", tangent=True)(X, -X)
    assert abs(K.diagonal()).max() < 1e-14


def test_extreme_values():
    X = np.array([[1.0, 2.0], [-3.0, 1.0]])
    erf = pk.DeepKernel((INF,), activation="erf")
    np.testing.assert_allclose(erf(X * 1e300), 4 * pk.DeepKernel((INF,))(X) - 1, atol=1e-12)
    np.testing.assert_allclose(erf(X * 1e-100), 4 / np.pi * X @ X.T * 1e-200)
    tangent = pk.DeepKernel((INF, INF), activation="relu", tangent=True)
    np.testing.assert_allclose(tangent(X * 1e200, X * 1e-200), tangent(X))
    for kernel in (tangent, erf.set_params(tangent=True)):
        with pytest.raises(ValueError, match="overflows"):
            kernel(X * 1e200)


def test_which_variances_are_tuned():
    def tuned(**parameters):
        return [h.name for h in pk.DeepKernel(**parameters).hyperparameters if not h.fixed]

    assert tuned(bias=1.0) == tuned(bias=1.0, activation="relu", weight_variance=2) == ["bias"]
    assert tuned(activation="relu", weight_variance_bounds=(0.1, 9)) == ["weight_variance"]
    assert tuned(activation="erf") == ["weight_variance"]
    assert tuned(bias_variance=0.1) == ["bias_variance", "weight_variance"]
    assert tuned(bias_variance=0.1, weight_variance_bounds="fixed") == ["bias_variance"]


def test_a_subclass_with_its_own_constructor_needs_no_variances():
    class Shallow(pk.DeepKernel):
        def __init__(self, bias=1.0):
            self.widths, self.activation, self.bias, self.bias_bounds = (4,), "step", bias, None

    np.testing.assert_array_equal(Shallow()(np.eye(2)), pk.DeepKernel((4,), bias=1)(np.eye(2)))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"tangent": True}, "no tangent kernel"),
        ({"tangent": 1, "activation": "relu"}, "tangent must be True or False"),
        ({"activation": "erf"}, "Finite erf layers have no closed form"),
        ({"bias_variance": 0.1}, "Finite step layers with a bias_variance have no closed form"),
        ({"bias_variance": -1}, "bias_variance"),
        ({"weight_variance": 0}, "weight_variance"),
        ({"weight_variance_bounds": (2, 1)}, "weight_variance_bounds"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        pk.DeepKernel(**parameters)([[1.0]])

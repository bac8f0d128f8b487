import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.gaussian_process.kernels import WhiteKernel
from sklearn.svm import SVC

import probkern as pk
from probkern.kernels.nodes import smoothing
from tests.kernels.nodes.oracle import blocks, grams, random_weights

RNG = np.random.default_rng(0)
A = random_weights(45, RNG)
X = RNG.normal(size=(45, 40)) * (RNG.random((45, 40)) < 0.3)
X[3] = 0


def whole(kernel, nodes=range(45)):
    return kernel(kernel.encode(nodes))


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.coo_array])
def test_it_is_the_sum_of_the_three_views(form):
    k = pk.NodeKernel(form(A), form(X), own_variance=0.5, neighbour_variance=2)
    expected = np.tensordot([0.5, 2, 1 / 3], grams(A, X), 1)
    np.testing.assert_allclose(whole(k), expected, atol=1e-12)
    few, others = k.encode([7, 44, 7]), k.encode([3, 9])  # these propagate the nodes instead
    np.testing.assert_allclose(k(few, others), expected[[7, 44, 7]][:, [3, 9]], atol=1e-12)
    np.testing.assert_allclose(k.diag(few), expected.diagonal()[[7, 44, 7]], atol=1e-12)


def test_without_features_and_in_blocks_of_rows(monkeypatch):
    monkeypatch.setattr(smoothing, "_ARCS_IN_A_BLOCK", 100)
    k = pk.NodeKernel(A)
    np.testing.assert_allclose(whole(k), grams(A, None)[0], atol=1e-12)
    assert k.theta.size == 0


def test_a_large_graphs_scale_is_estimated_closely(monkeypatch):
    monkeypatch.setattr(smoothing, "_PRODUCTS_FOR_PROBES", 0)
    weights, _ = blocks(600, np.random.default_rng(1), 4, 1)
    k = pk.NodeKernel(weights)
    assert k.diag(k.encode(range(600))).mean() == pytest.approx(1, abs=0.03)


def test_features_follow_the_graphs_own_order_unless_they_are_named():
    names = [f"n{i}" for i in np.random.default_rng(2).permutation(45)]
    G = nx.relabel_nodes(nx.from_numpy_array(A), dict(enumerate(names)))
    frame = pd.DataFrame(X, index=names)
    larger = frame.reindex(["other", *sorted(names)], fill_value=1)
    by_node = dict(zip(names, X, strict=True))
    for features in (X, sparse.csr_array(X), frame.sort_index(), larger, by_node):
        found = whole(pk.NodeKernel(G, features), names)
        np.testing.assert_allclose(found, sum(grams(A, X)) / 3, atol=1e-12)
    with pytest.warns(UserWarning, match=r"features.loc\[list\(graph\)\]"):
        pk.NodeKernel(nx.path_graph([2, 0, 1]), pd.DataFrame(np.eye(3)))
    with pytest.warns(UserWarning, match="labels like 'N.*taken by position"):
        pk.NodeKernel(G, frame.rename(index=str.upper))


def test_directions_weights_parallel_edges_and_loops():
    arcs = np.triu(A) + np.tril(A) * (np.arange(45) % 2)
    expected = grams(arcs + arcs.T, None)[0]
    for graph in (arcs + np.eye(45), nx.from_numpy_array(arcs, create_using=nx.DiGraph)):
        np.testing.assert_allclose(whole(pk.NodeKernel(graph)), expected, atol=1e-12)
    plain = grams((A > 0) * 1.0, None)[0]
    np.testing.assert_allclose(whole(pk.NodeKernel(A, weight=None)), plain, atol=1e-12)
    np.testing.assert_allclose(whole(pk.NodeKernel(A).set_params(weight=None)), plain, atol=1e-12)
    twice = nx.MultiGraph([(0, 1), (0, 1), (1, 2, {"weight": 3}), (2, 2)])
    expected = grams(np.array([[0.0, 2, 0], [2, 0, 3], [0, 3, 0]]), None)[0]
    np.testing.assert_allclose(whole(pk.NodeKernel(twice), range(3)), expected, atol=1e-12)


def test_constant_and_extreme_features():
    assert not whole(pk.NodeKernel(nx.cycle_graph(45), np.full((45, 3), 0.1))).any()
    sizes = 10.0 ** np.linspace(-250, 250, 45)[:, None]
    np.testing.assert_allclose(whole(pk.NodeKernel(A, X * sizes)), sum(grams(A, X)) / 3, atol=1e-12)


@pytest.mark.parametrize("normalize", [False, True])
def test_the_gradient_and_the_sampled_networks(normalize):
    k = pk.NodeKernel(A, X, own_variance=0, neighbour_variance=2, normalize=normalize)
    rows = k.encode(range(12))
    K, gradient = k(rows, eval_gradient=True)
    assert gradient.shape == (12, 12, 2)
    for i, step in enumerate(1e-6 * np.eye(2)):
        change = k.clone_with_theta(k.theta + step)(rows) - k.clone_with_theta(k.theta - step)(rows)
        np.testing.assert_allclose(gradient[..., i], change / 2e-6, atol=1e-7)
    assert abs(clone(k).set_params(n_draws=6000)(rows) - K).max() < 0.08 * K.max()


def test_the_learners_take_it():
    rng = np.random.default_rng(3)
    weights, y = blocks(160, rng, 8, 1)
    k = pk.NodeKernel(weights, rng.normal(size=(160, 4)) + 0.6 * y[:, None])
    known, others = k.encode(range(50)), k.encode(range(50, 160))
    learners = pk.GPClassifier(k), pk.SVMClassifier(k), pk.NystromClassifier(k), SVC(kernel=k)
    for learner in learners:
        assert learner.fit(known, y[:50]).score(others, y[50:]) > 0.85
    assert pk.GPRegressor(k + WhiteKernel(0.1)).fit(known, y[:50]).score(others, y[50:]) > 0.5


@pytest.mark.parametrize("features", [None, X, sparse.csr_array(X)])
def test_copies_are_equal_and_later_changes_are_not_seen(features, tmp_path):
    G = nx.relabel_nodes(nx.from_numpy_array(A), lambda node: 44 - node)
    k = pk.NodeKernel(G, features)
    before = whole(k)
    G.add_edge(0, "new")
    pk.save(k, tmp_path / "k.zip")
    for copy in (k, clone(k), pickle.loads(pickle.dumps(k)), pk.load(tmp_path / "k.zip")):
        assert copy == k
        assert np.array_equal(whole(copy), before)
    assert k != pk.NodeKernel(A, X[:, :5])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: pk.NodeKernel(A, X[:9]), "9 rows for 45 nodes"),
        (lambda: pk.NodeKernel(A, X * np.nan), "features contains NaN at row 0"),
        (lambda: pk.NodeKernel(A, {0: [1]}), "no row for 1, 2"),
        (lambda: pk.NodeKernel(np.array([[0, -2], [1, 0]])), r"\(0, 1\) has weight=-2"),
        (lambda: pk.NodeKernel(nx.path_graph(2), weight="km"), "no attribute 'km'"),
        (lambda: pk.NodeKernel(A, weight="km"), "use weight='weight'"),
        (lambda: pk.NodeKernel(A, X, own_variance=-1), "own_variance must be"),
        (lambda: pk.NodeKernel(A).encode(np.array([1, 45])), "holds 45, which is not a node"),
        (lambda: pk.NodeKernel(A).encode(np.arange(45) > 3), "mask"),
        (lambda: pk.NodeKernel(A).encode({1, 2}), "no order"),
        (lambda: pk.NodeKernel(A)([1, 2]), "`encode`"),
        (lambda: pk.NodeKernel(A)([[1.5]]), "1.5 at row 0"),
        (lambda: pk.NodeKernel(A)(X), "40 columns"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()

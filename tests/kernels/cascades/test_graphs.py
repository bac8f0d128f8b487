"""Graphs and seed sets as users have them, and cascade kernels under the learners."""

import pickle
import random
from collections import namedtuple
from fractions import Fraction

import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import GridSearchCV

import probkern as pk

KARATE = nx.karate_club_graph()
Place = namedtuple("Place", "x y")
NODES = [
    3,
    -1.5,
    2j,
    1j,
    Fraction(1, 3),
    2**70,
    "a",
    "10",
    "9",
    (1, "b"),
    ("b", 1),
    (),
    ((0, 1), 2),
    np.int64(7),
    Place(0, 0),
]


def shuffled(kind, seed):
    rng = random.Random(0)
    pairs = [(u, v) for i, u in enumerate(NODES[1:], 1) for v in NODES[i:] if rng.random() < 0.4]
    pairs += pairs[:5] if kind().is_multigraph() else []
    edges = [(u, v, {"p": rng.random() / 8}) for u, v in pairs]
    G, rng = kind(), random.Random(seed)
    G.add_nodes_from(rng.sample(NODES, len(NODES)))
    G.add_edges_from(rng.sample(edges, len(edges)))
    return G


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize(
    "options", [{"prior": "p"}, {"model": "lt", "prior": "p"}, {"prior": pk.Beta()}]
)
def test_order_changes_nothing_and_a_file_keeps_all(kind, options, tmp_path):
    one, other = (pk.CascadeKernel(shuffled(kind, seed), **options) for seed in (1, 2))
    pk.save(one, tmp_path / "c.zip")
    sets = [set(NODES[i : i + 3]) for i in range(10)]
    for c in (other, pk.load(tmp_path / "c.zip"), pickle.loads(pickle.dumps(one))):
        assert c == one
        assert np.array_equal(c(sets), one(sets))


def test_any_hashable_is_a_node(tmp_path):
    a, b = frozenset("x"), object()
    c = pk.CascadeKernel(nx.DiGraph([(a, b), (b, 0)]), prior=1.0)
    assert c.spread([{a}, {b}]).tolist() == [3, 2]
    with pytest.raises(
        TypeError, match="A node of the graph is a frozenset, which cannot be saved"
    ):
        pk.save(c, tmp_path / "c.zip")


def test_directions_parallel_edges_and_loops():
    G = nx.MultiDiGraph()
    G.add_weighted_edges_from([(0, 1, 0.5), (0, 1, 0.2), (1, 0, 0.1), (1, 1, 9), (2, 1, 0.1)], "p")
    G.add_node(3)

    def spread(model, prior):
        return pk.CascadeKernel(G, model, prior=prior, max_steps=1).spread(np.eye(4))

    np.testing.assert_allclose(spread("ic", "p"), [1.6, 1.1, 1.1, 1])
    np.testing.assert_allclose(spread("lt", "p"), [1.7, 1.1, 1.1, 1])
    np.testing.assert_allclose(spread("ic", "1/in-degree"), [2 - 4 / 9, 2, 4 / 3, 1])


@pytest.mark.parametrize("options", [{}, {"model": "lt"}, {"max_steps": 1}, {"output": "nodes"}])
def test_no_edges_and_the_empty_set(options):
    c = pk.CascadeKernel(nx.empty_graph(3), **options)
    assert c([set(), {0}] * 4)[:2, :2].tolist() == [[0, 0], [0, 1]]
    assert c.set_params(normalize=True)([set()]).tolist() == [[0]]


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array, np.array])
def test_a_matrix_is_a_graph(form):
    A = np.random.default_rng(0).random((9, 9)) * (np.random.default_rng(1).random((9, 9)) < 0.3)
    G = nx.from_numpy_array(A, create_using=nx.DiGraph)
    for prior in ("weight", 0.3):
        assert pk.CascadeKernel(form(A), prior=prior) == pk.CascadeKernel(G, prior=prior)


def test_seed_sets_of_every_kind():
    c = pk.CascadeKernel(KARATE)
    kinds = [
        [6, 5, 5],
        np.array([5, 6]),
        KARATE[16],
        KARATE.neighbors(16),
        KARATE.subgraph([5, 6]).nodes,
    ]
    X = c.encode(iter(kinds))
    assert (c.encode([{np.int32(5), 6}], sparse=True).toarray() == X).all()
    assert c(X.astype(np.float32)).dtype == np.float32
    assert np.array_equal(c(X), c(X.astype(bool)))


def test_clone_shares_the_graph_as_it_was_read():
    G = nx.path_graph(3)
    c = pk.CascadeKernel(G, prior=1.0)
    G.add_edge(2, 3)
    copy = clone(pk.GPRegressor(2 * c)).kernel.k2
    assert copy.graph is G
    assert copy.spread([{0}]) == 3
    assert copy.set_params(prior=0.0).spread([{0}]) == 1
    assert c.spread([{0}]) == 3
    nx.set_edge_attributes(G, 0.5, "p")
    with pytest.raises(ValueError, match="has changed"):
        clone(c).set_params(prior="p").spread([{0}])
    assert c.set_params(graph=G.copy()).spread([{0}]) == 4


def edge(**data):
    return nx.DiGraph([("a", "b", {"p": 0.6}), ("c", "b", data)])


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (edge(p=1.5), {"prior": "p"}, r"Edge \('c', 'b'\) has p=1.5"),
        (edge(p=np.nan), {"prior": "p"}, r"Edge \('c', 'b'\) has p=nan"),
        (edge(p="0.5"), {"prior": "p"}, r"Edge \('c', 'b'\) has p='0.5'"),
        (edge(), {"prior": "p"}, r"Edge \('c', 'b'\) has no attribute 'p'"),
        (edge(p=0.6), {"prior": "p", "model": "lt"}, "into node 'b' sum to 1.2"),
        (KARATE, {"prior": 0.1, "model": "lt"}, "into node 33 sum to 1.7"),
        (np.array([[0, -1], [0, 0]]), {"prior": "weight"}, r"Edge \(0, 1\) has weight=-1"),
        (np.ones((2, 3)), {}, "square"),
        (np.ones((2, 2)), {"prior": "p"}, "prior='weight'"),
        (nx.Graph(), {}, "no nodes"),
        (KARATE, {"prior": 2}, "prior must be"),
        (KARATE, {"prior": pk.Normal()}, "prior must be"),
        (KARATE, {"model": "sis"}, "model must be 'ic', 'lt' or 'sir'"),
        (KARATE, {"n_draws": None}, "closed form"),
        (KARATE, {"log1p": True, "output": "nodes"}, "log1p applies to counts"),
    ],
)
def test_bad_graphs_and_options(graph, options, message):
    with pytest.raises(ValueError, match=message):
        pk.CascadeKernel(graph, **options)


def test_bad_seeds():
    c = pk.CascadeKernel(edge())
    with pytest.raises(ValueError, match="Seed set 1 holds 'z', which is not a node"):
        c.encode([{"a"}, {"z"}])
    with pytest.raises(TypeError, match="Seed set 0 is 'a'"):
        c.encode(["a", "b"])
    with pytest.raises(ValueError, match="2 at row 0, column 1"):
        c([[0, 2, 1]])
    for rows in ([["a", "b", "c"]], [[0, 1, 0, 0]], {"a"}):
        with pytest.raises(ValueError, match="encode"):
            c.spread(rows)
    for row in (c.encode([{"a"}]), c.encode([{"a"}], sparse=True), [[True, False, True]]):
        with pytest.raises(ValueError, match="row of indicators"):
            c.encode(row)
    with pytest.raises(ValueError, match="only 3 candidates"):
        c.best_seeds(4)
    with pytest.raises(ValueError, match=r"lambda.* must return shape"):
        c.best_seeds(1, score=lambda X: 0.0)


def test_degree_features_count_neighbours():
    k, sets = pk.DegreeKernel(KARATE), [set(), {0, 1, 33}, {11}]
    for seeds, row in zip(sets, np.expm1(k.log_counts(sets)), strict=True):
        exposures = [len(seeds & set(KARATE[v])) for v in set(KARATE) - seeds]
        degrees = [KARATE.degree(u) for u in seeds]
        expected = len(seeds), sum(degrees), max(degrees, default=0)
        np.testing.assert_allclose(
            row, [*expected, *(sum(e >= n for e in exposures) for n in (1, 2))]
        )
    K, gradient = RBF(2.0)(k.log_counts(sets), eval_gradient=True)
    np.testing.assert_allclose(k(sets), K)
    np.testing.assert_allclose(k(sets, eval_gradient=True)[1], gradient, rtol=1e-13)


def test_with_every_learner(tmp_path):
    rng, c = np.random.default_rng(0), pk.CascadeKernel(KARATE, prior=pk.Beta(1, 5), log1p=True)
    X = c.encode([rng.choice(34, rng.integers(1, 5)) for _ in range(120)])
    y = np.log(pk.CascadeKernel(KARATE, "lt").spread(X))
    nodes = pk.CascadeKernel(KARATE, output="nodes", normalize=True)
    gp = pk.GPRegressor(0.1 * c + 1.0 * nodes + 1.0 * RBF(2.0) + pk.DegreeKernel(KARATE))
    assert gp.fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.95
    assert set(c.best_seeds(2, score=gp.predict)) == {0, 33}
    assert gp.predict([{0, 5}]) == gp.predict(c.encode([[5, 0]]))
    pk.save(gp, tmp_path / "gp.zip")
    assert np.array_equal(pk.load(tmp_path / "gp.zip").predict(X), gp.predict(X))
    X, large = sparse.csr_array(X), y > np.median(y)
    search = GridSearchCV(pk.SVMClassifier(nodes), {"kernel__prior": [0.05, 0.2]}, cv=2)
    for model in (search, pk.GPClassifier(1.0 * c + nodes)):
        assert model.fit(X[:80], large[:80]).score(X[80:], large[80:]) > 0.75


def test_the_plot_shades_each_node_by_its_reach():
    c = pk.CascadeKernel(nx.relabel_nodes(KARATE, lambda v: f"${v}$"))
    ax = pk.plot.reach(c, ["$0$"])
    ax.figure.canvas.draw()
    assert np.array_equal(ax.collections[1].get_array(), c.reach([{"$0$"}])[0])
    with pytest.raises(ValueError, match="no place for node"):
        pk.plot.reach(c, [], pos={})


def test_the_chosen_seeds_can_be_passed_back():
    c = pk.CascadeKernel(nx.karate_club_graph())
    seeds = c.best_seeds(2)
    assert c.spread([seeds, [0, 1]]).tolist() == c.spread([set(seeds), {0, 1}]).tolist()
    with pytest.raises(ValueError, match="3 columns for 34 nodes"):
        c.spread([[1, 0, 0]])
    with pytest.raises(ValueError, match=r"write \[seeds\]"):
        c.spread({0})


@pytest.mark.parametrize("nodes", [("zoe", "al", "bo"), (3, 1, 2), ((1, 0), (0, 0), (0, 1))])
def test_a_frame_is_matched_to_the_nodes_by_name(nodes):
    c = pk.CascadeKernel(nx.DiGraph([nodes[:2], nodes[::2]]), prior=1.0)
    frame = pd.DataFrame([[1, 0, 0], [0, 1, 0]], columns=list(nodes))
    as_text = pl.DataFrame({str(node): frame[node].tolist() for node in nodes})
    assert c.spread(frame).tolist() == c.spread(as_text).tolist() == [3, 1]
    assert c.diag(dd.from_pandas(frame, 2)).compute().tolist() == [9, 1]
    assert c.spread(pd.DataFrame(c.encode([{nodes[0]}]))).tolist() == [3]
    gp = pk.GPRegressor(c, noise=0.01, center=False).fit(frame, [3, 1])
    assert gp.predict([{nodes[0]}]) == pytest.approx(3, abs=0.01)
    with pytest.raises(ValueError, match="named after the nodes, but none for"):
        c(as_text.rename({str(nodes[0]): "other"}))

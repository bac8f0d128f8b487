"""Other things that users pass as seed sets and graphs: each is read rightly, or refused."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.gaussian_process.kernels import RBF

import probkern as pk

pytestmark = pytest.mark.filterwarnings("error")
CHAIN = pk.CascadeKernel(nx.path_graph(6, nx.DiGraph), prior=1.0)  # node v reaches 6 − v nodes
BACKWARDS = range(5, -1, -1)


@pytest.mark.parametrize(
    "seeds",
    [
        {v: int(v == 4) for v in BACKWARDS},
        {v: np.float64(v == 4) for v in BACKWARDS},
        {0: False, 4: True},
        {4: 1},
        {4: 0.7},
        dict.fromkeys([4]),
        CHAIN.graph[3],
        pd.Series({v: int(v == 4) for v in BACKWARDS}),
        pd.Series({str(v): v == 4 for v in BACKWARDS}),
        pd.Series({0: False, 4: True}),
        pd.Series([4], index=[2]),
        pl.Series([4]),
    ],
)
def test_one_seed_in_many_forms(seeds):
    assert CHAIN.encode([seeds]).tolist() == [[0, 0, 0, 0, 1, 0]]
    assert CHAIN.best_seeds(1, candidates=seeds) == [4]
    if isinstance(seeds, dict) or len(seeds) == 6:
        assert CHAIN.spread([seeds]).tolist() == [2]


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        ({0: 0, 4: 1}, "unclear which"),
        ({0: np.nan, 4: True}, "unclear which"),
        ({v: "infected" if v == 4 else "well" for v in range(6)}, "unclear which"),
        ({v: v / 10 for v in range(6)}, "unclear which"),
        ({9: False, 4: True}, "9, which is not a node"),
        ([False, True], "a mask"),
        (np.arange(4) == 3, "a mask"),
        (pd.DataFrame({0: [4]}), "data frame"),
    ],
)
def test_an_unclear_seed_set_is_refused(seeds, message):
    with pytest.raises((ValueError, TypeError), match=f"Seed set 1 .*{message}"):
        CHAIN.encode([{0}, seeds])


@pytest.mark.parametrize(
    ("seeds", "spread"), [({3: 0, 4: 1, 5: 2}, 3), (pd.Series([1], index=[4]), 5)]
)
def test_a_doubtful_seed_set_says_how_it_was_read(seeds, spread):
    with pytest.warns(UserWarning, match="Seed set 0 .* taken"):
        assert CHAIN.spread(CHAIN.encode([seeds])).tolist() == [spread]


def test_a_dict_of_paths_means_its_keys_even_if_it_has_every_node():
    paths = nx.single_source_shortest_path(CHAIN.graph, 0)
    assert CHAIN.encode([paths]).tolist() == [[1] * 6]


def test_many_containers_of_seed_sets():
    sets = [[3], [4, 5]]
    for X in (iter(sets), dict(enumerate(sets)).values(), pl.Series(sets), pd.Series(sets, [7, 2])):
        assert CHAIN.spread(X).tolist() == [3, 2]
    with pytest.raises(TypeError, match="list of seed sets, got DataFrame"):
        CHAIN.encode(pl.DataFrame({"first": [3, 4], "second": [5, 5]}))


def test_arrow_nodes_keep_all_their_digits():
    arrow = pytest.importorskip("pyarrow")
    large = 2**60
    c = pk.CascadeKernel(nx.DiGraph([(large + 1, large)]), prior=1.0)
    sets = arrow.array([[large + 1], [large]])
    assert c.spread(sets).tolist() == c.spread(c.encode(sets)).tolist() == [2, 1]
    assert c.best_seeds(1, candidates=arrow.array([large])) == [large]


def test_frames_by_name_may_differ_in_order_but_not_in_part():
    c = pk.CascadeKernel(nx.DiGraph(["ab", "bc"]), prior=1.0)
    frame = pd.DataFrame({"c": [0], "b": [1], "a": [0]})
    assert c(frame, frame[["b", "a", "c"]]).tolist() == [[4]]
    with pytest.raises(ValueError, match="none for 'a', 'b'"):
        c.spread(pd.DataFrame({"c": [1], "x": [0], "y": [0]}))


def test_a_graph_that_is_given_again_is_read_again():
    G = nx.DiGraph([(0, 1), (2, 3)])
    c = pk.CascadeKernel(G, prior=1.0)
    model = pk.GPRegressor(2 * c + pk.DegreeKernel(G))
    G.add_edge(1, 2)
    assert c.spread([{0}]) == 2
    model.set_params(kernel__k1__k2__graph=G, kernel__k2__graph=G)
    G.add_edge(3, 4)  # too late to be seen
    assert c.spread([{0}]) == 4
    assert np.expm1(model.kernel.k2.log_counts([{1}]))[0, 1] == pytest.approx(1)
    c.graph = G
    assert c.spread([{0}]) == 5


def test_changed_probabilities_are_read_when_they_are_named_again():
    A = np.array([[0, 0.25], [0, 0]])
    c = pk.CascadeKernel(A, prior="weight", max_steps=1)
    A[0, 1] = 0.5
    assert c.spread([{0}]) == pytest.approx(1.25)
    assert c.set_params(prior="weight").spread([{0}]) == pytest.approx(1.5)


def test_fitting_hyperparameters_does_not_read_the_graph_again():
    G = nx.path_graph(4)
    k = pk.DegreeKernel(G)
    counts = k.log_counts(np.eye(4))
    G.add_edge(0, 2)
    fitted = k.clone_with_theta(np.log([3.0]))
    assert fitted.graph is G
    np.testing.assert_allclose(fitted(np.eye(4)), RBF(3.0)(counts))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (np.ma.masked_equal([[0, 9], [1, 0]], 9), "masked"),
        (np.array([[0, np.inf], [1, 0]]), r"infinity at edge \(0, 1\)"),
    ],
)
def test_only_zero_means_no_arc(graph, message):
    with pytest.raises(ValueError, match=message):
        pk.CascadeKernel(graph)


def test_one_bare_list_of_seeds_is_refused_with_advice_that_works():
    seeds = CHAIN.best_seeds(1)
    with pytest.raises(ValueError, match=r"such as \[set\(seeds\)\]"):
        CHAIN.spread(seeds)
    assert CHAIN.spread([set(seeds)]).tolist() == [6]

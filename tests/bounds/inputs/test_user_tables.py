import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import probkern as pk
from tests.bounds.oracle import margin, peaked_joint, probability

JOINT = peaked_joint(np.random.default_rng(1), (3, 3, 3, 2))
AB, BC = margin(JOINT, (0, 1, 3)), margin(JOINT, (1, 2, 3))
CHAIN = pk.Marginals({("a", "b", "y"): AB, ("b", "c", "y"): BC})
QUESTION = {"y": 0}, {"a": 0, "b": 0, "c": 0}
HALF = np.full((2, 2), 0.25)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    cells = rng.choice(JOINT.size, 500, p=JOINT.ravel())
    codes = np.transpose(np.unravel_index(cells, JOINT.shape))
    return pd.DataFrame(np.array(["low", "mid", "high"])[codes], columns=list("abcy"))


@pytest.mark.parametrize("nodes", ["abc", "cba", "bca"])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_graph_gives_the_same_in_any_node_order(nodes, kind):
    graph = kind()
    graph.add_nodes_from(nodes)
    graph.add_edge("a", "b", table=AB)
    graph.add_edge("b", "c", table=BC)
    m = pk.Marginals.from_graph(graph, target="y")
    assert tuple(m.bounds(*QUESTION)) == pytest.approx(tuple(CHAIN.bounds(*QUESTION)))
    assert m.variables == (*nodes, "y")
    assert nx.utils.graphs_equal(m.graph, nx.path_graph("abc"))


def test_a_graph_names_the_place_of_a_missing_table():
    graph = nx.Graph([("a", "b", {"table": AB})])
    graph.add_node("c")
    with pytest.raises(ValueError, match="Node 'c' has no edge"):
        pk.Marginals.from_graph(graph)
    graph.nodes["c"]["table"] = BC.sum(axis=0)
    assert pk.Marginals.from_graph(graph).bounds(*QUESTION).method == "closed_form"
    with pytest.raises(ValueError, match=r"Edge \('a', 'b'\) has no attribute 'p'"):
        pk.Marginals.from_graph(graph, attribute="p")


@pytest.mark.parametrize(
    "options", [{}, {"normalize": True}, {"margins": True}, {"margins": True, "normalize": True}]
)
def test_crosstabs_series_and_frames_agree(frame, options):
    question = {"y": "low"}, {"a": "low", "b": "low", "c": ["low", "high"]}
    scopes = [("a", "b", "y"), ("b", "c", "y")]
    expected = pytest.approx(tuple(pk.Marginals.from_data(frame, scopes).bounds(*question)))
    first = pd.crosstab([frame.a, frame.b], frame.y, **options)
    second = frame.value_counts(["y", "c", "b"])
    assert tuple(pk.Marginals([first, second]).bounds(*question)) == expected
    assert (
        tuple(pk.Marginals(dict(zip(scopes, [first, second], strict=True))).bounds(*question))
        == expected
    )
    for rows in (
        pl.DataFrame(frame.to_dict("list")),
        frame.astype("category"),
        frame.to_dict("records"),
    ):
        assert tuple(pk.Marginals.from_data(rows, scopes).bounds(*question)) == expected
    assert (
        tuple(pk.Marginals.from_data(frame, graph=nx.path_graph("abc")).bounds(*question))
        == expected
    )


def test_from_data_finds_the_tree():
    rng = np.random.default_rng(0)
    rows = {"y": rng.integers(2, size=3000), "c": rng.integers(2, size=3000)}
    for child, parent in ("ac", "da", "ba"):
        rows[child] = rows[parent] ^ rows["y"] ^ (rng.random(3000) < 0.1)
    graph = pk.Marginals.from_data(rows, target="y").graph
    assert set(map(frozenset, graph.edges)) == set(map(frozenset, ("ac", "da", "ba")))


@pytest.mark.parametrize("rounded", [True, 2])
def test_rounded_tables_hold_the_truth(rounded):
    for seed in range(8):
        joint = peaked_joint(np.random.default_rng(seed), (3, 3, 3, 2))
        tables = {over: margin(joint, over).round(2) for over in [(0, 1, 3), (1, 2, 3)]}
        lower, upper = pk.Marginals(tables, rounded=rounded).bounds({3: 0}, {0: 0, 1: 0, 2: 0})
        assert lower <= probability(joint, {3: 0}, {0: 0, 1: 0, 2: 0}) <= upper


@pytest.mark.parametrize("blur", [lambda p: p.astype(np.float32), lambda p: p.round(11)])
def test_tables_that_differ_in_their_last_digits_are_taken(blur):
    m = pk.Marginals({("a", "b", "y"): blur(AB), ("b", "c", "y"): blur(BC)})
    for method in ("auto", "lp"):
        assert tuple(m.bounds(*QUESTION, method=method)) == pytest.approx(
            tuple(CHAIN.bounds(*QUESTION)), abs=1e-5
        )


def test_a_contradiction_names_tables_variable_gap_and_option():
    message = r"\('a', 'y'\) and table \('b', 'y'\) .* on 'y'.* gap of 0.02\. .*rounded=True"
    with pytest.raises(pk.ContradictionError, match=message):
        pk.Marginals({("a", "y"): HALF, ("b", "y"): [[0.26, 0.24], [0.26, 0.24]]})


def test_a_contradiction_around_a_cycle():
    same, differ = np.eye(2) / 2, (1 - np.eye(2)) / 2
    m = pk.Marginals({("a", "b"): same, ("b", "c"): same, ("a", "c"): differ, ("c", "d"): HALF})
    with pytest.raises(pk.ContradictionError, match=r"\('a', 'c'\): .* gap of 0.167") as caught:
        m.bounds({"d": 0}, {"a": 0})
    assert "'d'" not in str(caught.value)


@pytest.mark.parametrize("method", ["auto", "lp", "best_tree"])
def test_zero_cells(method):
    m = pk.Marginals({("a", "y"): [[0.5, 0], [0, 0.5]], ("b", "y"): [[0.2, 0], [0.3, 0.5]]})
    assert tuple(m.bounds({"y": 0}, {"a": 0, "b": 0}, method=method)) == (1, 1)
    assert tuple(m.bounds({"y": 1}, {"a": 0, "b": 0}, method=method)) == (0, 0)
    with pytest.raises(pk.ImpossibleEvidenceError, match="a=1, b=0 is impossible"):
        m.bounds({"y": 0}, {"a": 1, "b": 0}, method=method)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({}, "empty"),
        ({("a", "y"): [[0.6, -0.1], [0.25, 0.25]]}, r"\('a', 'y'\), the cell a=0, y=1 is negative"),
        ({("a",): [np.nan, 1]}, "a=0 is not a finite number: NaN"),
        ({("a",): [0.5, 0.6]}, "sums to 1.1, not to 1"),
        ({("a",): [5, 6]}, "from_counts"),
        ({("a", "b"): [0.5, 0.5]}, r"needs 2 axes.*shape \(2,\)"),
        ({("a", "a"): HALF}, "once"),
        ({("a",): ["x", "y"]}, "not an array of numbers"),
        ({("a",): [0.2, 0.3, 0.5], ("a", "b"): HALF}, "gives 'a' 2 states, but it has 3"),
        ({("a",): pk.Bounds([0.6, 0.3], [0.5, 0.6])}, "a=0 is above its high end"),
        ({("a",): pk.Bounds([0.1, 0.1], [0.2, 0.2])}, "cannot sum to 1"),
        (
            [("a", pd.Series({"0": 0.5, "1": 0.5})), ("a", pd.Series([0.5, 0.5]))],
            "Spell them alike",
        ),
    ],
)
def test_bad_tables(tables, message):
    with pytest.raises(ValueError, match=message):
        pk.Marginals(tables)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"z": 0}, "Unknown variable 'z'. The variables are 'a', 'b', 'y', 'c'"),
        ({"y": 2}, "Unknown state 2 of variable 'y'. Its states are 0, 1"),
        ({"y": -1}, "Unknown state -1"),
        ({"y": []}, "empty set"),
        ({}, "query is empty"),
    ],
)
def test_bad_queries(query, message):
    with pytest.raises(ValueError, match=message):
        CHAIN.bounds(query)


def test_bad_data(frame):
    with pytest.raises(ValueError, match=r"Unknown variable 'z'\. The columns are 'a'"):
        pk.Marginals.from_data(frame, [("a", "z")])
    with pytest.raises(ValueError, match="no rows"):
        pk.Marginals.from_data(frame[:0], [("a", "y")])
    with pytest.raises(ValueError, match="past the limit"):
        pk.Marginals.from_data(np.random.default_rng(0).random((500, 3)), [(0, 1, 2)])
    frame.loc[7, "a"] = None
    with pytest.raises(ValueError, match=r"'a' has 1 missing .* row 7"):
        pk.Marginals.from_data(frame, [("a", "y")])


def test_totals_in_pandas_tables_are_dropped(frame):
    plain = pd.crosstab(frame.a, frame.y)
    truth = np.mean((frame.a == "low") & (frame.y == "low"))
    shares = pd.crosstab(frame.a, frame.y, margins=True, normalize=True)
    one_sided = pd.concat([plain, plain.sum().to_frame("Total").T]).rename_axis("a")
    for table in (shares.stack(), one_sided, one_sided.assign(All=one_sided.sum(axis=1))):
        assert pk.Marginals([table]).bounds({"a": "low", "y": "low"}).lower == pytest.approx(truth)
    for table in (shares.round(2), (100 * shares).round()):
        lower, upper = pk.Marginals([table], rounded=True).bounds({"a": "low", "y": "low"})
        assert truth - 0.03 < lower <= truth <= upper
    one_sided.iloc[-1, 0] += 50
    with pytest.raises(ValueError, match="'Total' does not sum"):
        pk.Marginals([one_sided])


def test_a_missing_label_is_one_state(frame):
    frame["a"] = np.where(frame.index < 50, np.nan, frame.a == "low")
    m = pk.Marginals([pd.crosstab(frame.a, frame[v], dropna=False) for v in "by"])
    assert m.bounds({"a": None}).lower == pytest.approx(0.1)


def test_a_rounded_graph_with_an_edge_listed_backwards():
    graph = nx.Graph()
    graph.add_edge("a", "b", table=AB.round(3))
    graph.add_edge("c", "b", table=BC.transpose(1, 0, 2).round(3))
    expected = pk.Marginals({("a", "b", "y"): AB.round(3), ("b", "c", "y"): BC.round(3)}, rounded=3)
    result = pk.Marginals.from_graph(graph, rounded=3).bounds(*QUESTION)
    assert tuple(result) == pytest.approx(tuple(expected.bounds(*QUESTION)))


def test_rounding_to_significant_digits():
    lower, upper = pk.Marginals({("a", "y"): [[0.72, 0.0041], [0.086, 0.19]]}, rounded=True).bounds(
        {"y": 1}
    )
    assert (lower, upper) == pytest.approx((0.18905, 0.19915))


def test_a_state_is_never_dropped_as_a_total_in_silence():
    assert len(pk.Marginals({"a": pd.Series({"some": 5, "all": 5})}).states["a"]) == 2
    with pytest.warns(UserWarning, match="'both' sums the other cells"):
        pk.Marginals({"a": pd.Series({"left": 5, "right": 5, "both": 10})})


def test_a_probability_is_in_an_interval():
    result = pk.Marginals({("a",): [0.3, 0.7], ("b",): [0.5, 0.5]}).bounds({"a": 1, "b": 1})
    assert [p in result for p in (0.1, 0.3, 0.5, 0.6)] == [False, True, True, False]


def test_whole_percentages_of_each_column_are_refused():
    table = pd.DataFrame([[70.0, 33.0], [30.0, 66.0]]).rename_axis(index="a", columns="y")
    with pytest.raises(ValueError, match="sums to 100 across 'a'"):
        pk.Marginals([table])
    graph = nx.Graph()
    graph.add_node("a", table=table.assign(never=0.0))
    with pytest.raises(ValueError, match="sums to 100 across 'a'"):
        pk.Marginals.from_graph(graph)
    for counts in (pk.Marginals([table.astype(int)]), pk.Marginals.from_counts([table])):
        assert counts.bounds({"y": 0}).lower == pytest.approx(100 / 199)


def test_frames_that_cannot_be_read_say_why():
    with pytest.raises(ValueError, match="several columns called 'a'"):
        pk.Marginals.from_data(pd.DataFrame([[0, 1, 0]], columns=["y", "a", "a"]))
    with pytest.raises(TypeError, match="collect"):
        pk.Marginals.from_data(pl.LazyFrame({"a": [0], "y": [1]}))


def test_edges_without_a_target_are_told_how_to_say_so():
    graph = nx.Graph([("a", "b", {"table": HALF})])
    for target in ("y", "b"):
        with pytest.raises(ValueError, match="pass target=None"):
            pk.Marginals.from_graph(graph, target=target)
    assert pk.Marginals.from_graph(graph, target=None).variables == ("a", "b")

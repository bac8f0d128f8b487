import itertools

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import probkern as pk
from tests.bounds.oracle import margin, peaked_joint, random_scopes

SHAPE = (2, 3, 2, 3, 3)
PAIRS = [(*pair, 4) for pair in itertools.combinations(range(4), 2)]


def sample(seed, n=400):
    rng = np.random.default_rng(seed)
    joint = peaked_joint(rng, SHAPE)
    return np.transpose(np.unravel_index(rng.choice(joint.size, n, p=joint.ravel()), SHAPE))


def one_by_one(m, rows, joint, method):
    found = np.full((2, len(rows), 3), np.nan)
    for (i, row), y in itertools.product(enumerate(rows), range(3)):
        x = {v: int(state) for v, state in enumerate(row) if not np.isnan(state)}
        try:
            found[:, i, y] = m.bounds(*(({4: y} | x,) if joint else ({4: y}, x)), method=method)
        except pk.ImpossibleEvidenceError:
            continue
    return found


@pytest.mark.filterwarnings("ignore:.*impossible")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize("confidence", [None, 0.9])
@pytest.mark.parametrize("kind", ["labelled", "wide", "pairs"])
def test_many_rows_equal_single_queries(seed, joint, confidence, kind):
    rng, data = np.random.default_rng(seed), sample(seed)
    scopes = {"wide": [(2, 0, 1, 4), (4, 3, 2, 1)], "pairs": PAIRS}.get(kind) or random_scopes(
        rng, 5, kind
    )
    m = pk.Marginals.from_data(data, scopes, target=4, confidence=confidence)
    rows = np.where(rng.random((25, 4)) < 0.15, np.nan, data[:25, :4])
    method = "best_tree" if kind == "pairs" else "auto"
    result = (m.joint_bounds if joint else m.conditional_bounds)(rows, method=method)
    np.testing.assert_allclose(result, one_by_one(m, rows, joint, method), atol=1e-7)


def test_rows_on_a_cycle_use_the_program():
    data = sample(0) % [2, 3, 2, 3, 2]
    m = pk.Marginals.from_data(data, PAIRS, target=4)
    result = m.conditional_bounds(data[:2, :4])
    assert result.method == "lp"
    expected = m.bounds({4: 1}, dict(enumerate(data[1, :4])))
    assert (result.lower[1, 1], result.upper[1, 1]) == pytest.approx(tuple(expected), abs=1e-8)


def test_the_best_tree_is_the_best_of_all_trees():
    joint = peaked_joint(np.random.default_rng(0), SHAPE)
    rows = np.array(list(np.ndindex(SHAPE[:4])))
    trees = [
        edges
        for edges in itertools.combinations(PAIRS, 3)
        if nx.is_tree(nx.Graph(e[:2] for e in edges))
    ]
    lowers = [
        pk.Marginals({e: margin(joint, e) for e in tree}).joint_bounds(rows, 4).lower
        for tree in trees
    ]
    best = pk.Marginals({e: margin(joint, e) for e in PAIRS}).joint_bounds(
        rows, 4, method="best_tree"
    )
    assert len(trees) == 16
    assert best.lower.max() > 0
    np.testing.assert_allclose(best.lower, np.max(lowers, axis=0), atol=1e-14)


@pytest.fixture
def named():
    tables = {("a", "y"): [[0.5, 0], [0, 0.5]], ("b", "y"): [[0.2, 0], [0.3, 0.5]]}
    return pk.Marginals(tables, states={"a": ["n", "p"], "b": [10, 20]}, target="y")


def test_every_form_of_rows(named):
    columns = {"id": [7, 8, 9], "b": [10, None, 20], "a": ["n", "p", None]}
    records = [{"a": "n", "b": 10}, {"a": "p"}, {"b": 20}]
    frames = pd.DataFrame(columns), pd.DataFrame(columns).convert_dtypes(), pl.DataFrame(columns)
    for rows in (columns, records, [["n", 10], ["p", None], [None, 20]], *frames):
        np.testing.assert_allclose(named.conditional_bounds(rows).lower[:, 1], [0, 1, 0.625])
    assert named.conditional_bounds(np.array([[20]]), columns=["b"]).upper[0, 1] == pytest.approx(
        0.625
    )


def test_an_impossible_row_is_said_to_be(named):
    with pytest.warns(UserWarning, match="1 of 2 rows are impossible.*row 1"):
        lower, upper = named.conditional_bounds([["n", 10], ["p", 10]])
    assert np.isnan([lower[1], upper[1]]).all()
    assert lower[0].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["n", 10], ["q", 10]], "Unknown state 'q' of variable 'a' in row 1"),
        ([["n"]], r"shape \(n, 2\), with columns 'a', 'b'"),
        ({"a": ["n"]}, "no column for 'b'"),
        ([], "no rows"),
    ],
)
def test_bad_rows(named, rows, message):
    with pytest.raises(ValueError, match=message):
        named.conditional_bounds(rows)


@pytest.mark.parametrize("state", [-1, 2])
def test_integer_rows_are_checked(state):
    m = pk.Marginals({("a", "y"): np.eye(2) / 2})
    with pytest.raises(ValueError, match=f"Unknown state {state} of variable 'a' in row 1"):
        m.conditional_bounds(np.array([[0], [state]]), "y")

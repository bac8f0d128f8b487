"""Every method against a linear program over the whole joint distribution."""

import itertools
import pickle

import cvxpy
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import probkern as pk
from probkern._core.bounds.flow import minimum_cut
from probkern.bounds.facts.notation import query_as_events
from probkern.bounds.solvers import program, solver
from tests.bounds.oracle import (
    KINDS,
    full_program,
    margin,
    peaked_joint,
    probability,
    random_problem,
)

problems = st.builds(
    random_problem,
    st.integers(0, 10**6),
    st.sampled_from(KINDS),
    st.sampled_from([False] * 3 + [True]),
)


def ends(table):
    return table if isinstance(table, pk.Bounds) else (table, table)


def answer(tables, problem, method="auto"):
    try:
        return pk.Marginals(tables).bounds(problem.query, problem.given, method=method)
    except pk.ImpossibleEvidenceError:
        return None


@pytest.mark.parametrize("method", ["auto", "lp"])
def test_reference_values(reference, method):
    for case in reference("bounds"):
        tables = {
            tuple(t["over"]): t.get("p") or pk.Bounds(t["low"], t["high"]) for t in case["tables"]
        }
        result = pk.Marginals(tables).bounds(case["query"], case["given"], method=method)
        assert tuple(result) == pytest.approx((case["lower"], case["upper"]), abs=1e-6), case[
            "kind"
        ]
        if method == "auto" and case["kind"].startswith(("tree", "forest", "word pairs")):
            assert result.method == "closed_form"


@settings(max_examples=100)
@given(problems)
def test_agrees_with_the_full_program_and_holds_the_truth(problem):
    expected = problem.answer()
    results = [answer(problem.tables, problem, method) for method in ("auto", "lp", "best_tree")]
    if expected is None:
        assert results[:2] == [None, None]
        return
    for result in results[:2]:
        assert result.exact
        assert tuple(result) == pytest.approx(expected, abs=1e-6)
    outer = results[2]
    assert not outer.exact
    assert outer.lower - 1e-7 <= expected[0] <= expected[1] + 1e-7 <= outer.upper + 2e-7
    with np.errstate(invalid="ignore"):
        truth = probability(problem.joint, problem.query, problem.given)
    assert np.isnan(truth) or results[0].lower - 1e-9 <= truth <= results[0].upper + 1e-9


def test_flows_agree_with_the_full_program():
    checked = 0
    for seed, kind in itertools.product(range(250), KINDS[:3]):
        problem = random_problem(seed, kind)
        m = pk.Marginals(problem.tables)
        query, evidence = query_as_events(problem.query, problem.given, m._solver.domain)
        tables = m._solver.relevant({*query, *evidence})
        pieces = solver.split(tables, m._solver.domain.sizes, query, evidence, not evidence)
        found = m._solver._without_program(tables, pieces)
        if found and found[0] == "max_flow" and (expected := problem.answer()):
            assert tuple(m.bounds(problem.query, problem.given)) == pytest.approx(
                expected, abs=1e-6
            )
            checked += 1
    assert checked > 50


@given(st.integers(0, 10**6))
def test_minimum_cut_agrees_with_networkx(seed):
    graph = nx.gnp_random_graph(14, 0.3, seed, directed=True)
    tails, heads = np.array(graph.edges).T.copy()
    capacities = np.random.default_rng(seed).integers(0, 1000, tails.size)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, capacities, strict=True)), "capacity")
    side = minimum_cut(tails, heads, capacities * 1e-12, 14)
    assert capacities[~side[tails] & side[heads]].sum() == nx.maximum_flow_value(graph, 0, 1)


@given(problems, st.randoms(use_true_random=False))
def test_one_more_table_never_widens(problem, random):
    over = tuple(random.sample(range(problem.joint.ndim), 2))
    before = answer(problem.tables, problem)
    after = answer(problem.tables | {over: margin(problem.joint, over)}, problem)
    assert after is None or (
        after.lower >= before.lower - 1e-7 and after.upper <= before.upper + 1e-7
    )


@given(problems, st.sampled_from(["lower", "upper"]))
def test_a_witness_agrees_with_the_tables_and_attains_its_bound(problem, end):
    if (result := answer(problem.tables, problem)) is None:
        return
    witness = pk.Marginals(problem.tables).witness(problem.query, problem.given, end=end)
    joint = witness.marginal()
    assert joint.min() >= 0
    assert probability(joint, problem.query, problem.given) == pytest.approx(
        getattr(result, end), abs=1e-6
    )
    for over, table in problem.tables.items():
        low, high = ends(table)
        np.testing.assert_allclose(
            np.clip(margin(joint, over), low, high), margin(joint, over), atol=1e-11
        )
    assert joint[tuple(witness.rows[0].values())] >= witness.probabilities[0] > 0


@settings(max_examples=80)
@given(problems, st.sampled_from(["auto", "lp"]), st.sampled_from(["lower", "upper"]))
def test_the_deciding_cells_alone_give_the_bound(problem, method, end):
    if (result := answer(problem.tables, problem, method)) is None:
        return
    kept = {
        over: np.array([np.zeros_like(ends(t)[0]), np.ones_like(ends(t)[0])])
        for over, t in problem.tables.items()
    }
    for cell in pickle.loads(pickle.dumps(result)).cells:
        over = next(over for over in kept if repr(over) == cell.table)
        if cell.end == end:
            kept[over][:, *(cell.states[v] for v in over)] = cell.low, cell.high
    tables = {over: pk.Bounds(*pair) for over, pair in kept.items()}
    alone = full_program(problem.joint.shape, tables, problem.query, problem.given)
    assert alone[end == "upper"] == pytest.approx(getattr(result, end), abs=1e-6)


@given(problems)
def test_the_interior_point_method_agrees(problem):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solver, "INTERIOR_FROM", 0)
        result = answer(problem.tables, problem, "lp")
    if (expected := answer(problem.tables, problem, "lp")) is None:
        assert result is None
    else:
        assert tuple(result) == pytest.approx(tuple(expected), abs=5e-7)
        assert result.cells == expected.cells


@pytest.mark.parametrize(
    "scopes", [[(0, 1, 3), (1, 2, 3)], [(0, 1), (1, 2), (2, 3)], [(0, 1, 3), (1, 2, 3), (0, 2, 3)]]
)
@pytest.mark.parametrize("given_states", [{0: 0, 1: 0, 2: 0}, {0: 0, 2: 0}])
@pytest.mark.parametrize("method", ["auto", "lp"])
@pytest.mark.parametrize("seed", range(3))
def test_evidence_of_probability_1e_minus_9(scopes, given_states, method, seed):
    # The rest of the mass has states of its own, so the answer is that of the small block alone.
    block = peaked_joint(np.random.default_rng(seed), (2, 2, 2, 2))
    expected = full_program(
        block.shape, {s: margin(block, s) for s in scopes}, {3: 0}, given_states
    )
    joint = np.pad(1e-9 * block, (0, 2))
    joint[2:, 2:, 2:, 2:] = (1 - 1e-9) * peaked_joint(np.random.default_rng(9), (2, 2, 2, 2))
    m = pk.Marginals({s: margin(joint, s) for s in scopes})
    assert tuple(m.bounds({3: 0}, given_states, method=method)) == pytest.approx(expected, abs=1e-6)
    witness = m.witness({3: 0}, given_states)
    assert witness.probability({3: 0}, given_states) == pytest.approx(expected[0], abs=1e-6)


def copies(n, edges, seed=0):
    """Pair tables of n noisy copies of one bit, and the rows that they count."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(2, size=(4000, 1)) ^ (rng.random((4000, n)) < 0.2 / n)
    return pk.Marginals.from_data(rows, list(edges)), rows


def test_a_long_cyclic_graph_is_solved_exactly():
    m, rows = copies(200, [(i, j) for i in range(200) for j in range(i + 1, min(i + 4, 200))])
    evidence = dict.fromkeys(range(1, 200), 1)
    result = m.bounds({0: 1}, evidence)
    assert result.method == "lp"
    assert 0.9 < result.lower <= rows[rows[:, 1:].all(axis=1), 0].mean() <= result.upper
    assert m.witness({0: 1}, evidence).probability({0: 1}, evidence) == pytest.approx(
        result.lower, abs=1e-6
    )


@pytest.mark.parametrize(
    "graph",
    [nx.complete_graph(30), nx.power(nx.path_graph(60), 11), nx.random_regular_graph(3, 600, 0)],
)
def test_past_the_width_limit_the_bound_is_outer_and_says_so(graph):
    m, rows = copies(len(graph), graph.edges)
    evidence = dict.fromkeys(range(1, len(graph)), 1)
    result = m.bounds({0: 1}, evidence)
    assert (result.method, result.exact) == ("best_tree", False)
    assert "outer" in str(result)
    assert 0.9 < result.lower <= rows[rows[:, 1:].all(axis=1), 0].mean() <= result.upper
    with pytest.raises(ValueError, match="tree width of 11"):
        m.bounds({0: 1}, evidence, method="lp")


def test_a_solver_failure_is_an_error(monkeypatch):
    m, _ = copies(9, itertools.combinations(range(9), 2))
    monkeypatch.setattr(program, "TIME_LIMIT", 1e-9)
    with pytest.raises(RuntimeError, match="HiGHS failed"):
        m.bounds({0: 1}, {1: 1, 2: 1})

    def fail(*_, **__):
        raise cvxpy.SolverError("broken")

    monkeypatch.setattr(cvxpy.Problem, "get_problem_data", fail)
    with pytest.raises(RuntimeError, match="broken"):
        m.bounds({0: 1}, {1: 1, 2: 1})

"""Facts and questions against a linear program over the whole joint distribution."""

import itertools
import math
import operator
from functools import partial

import numpy as np
import pytest
from scipy.optimize import linprog

import probkern as pk
from probkern import E, P
from probkern.bounds.facts import branching
from tests.bounds.oracle import KINDS, holds, margin, peaked_joint, probability, random_problem

RELATIONS = {"<=": operator.le, ">=": operator.ge, "==": operator.eq}
NOISY = [[0.4, 0.1], [0.1, 0.4]]


def total(terms):
    return sum(weight * P(event, given) for weight, event, given in terms)


def test_reference_cases(reference):
    for case in reference("facts"):
        tables = {tuple(table["over"]): table["p"] for table in case["tables"]}
        facts = [RELATIONS[f["op"]](total(f["terms"]), f["value"]) for f in case["facts"]]
        states = {name: range(size) for name, size in case["sizes"].items()}
        m = pk.Marginals(tables, states=states).assuming(*facts)
        query, ends = case["query"], (case["lower"], case["upper"])
        if "mean" in query:
            question = E(query["mean"], query["given"], query["values"])
        elif "ratio" in query:
            question = P(*query["ratio"][0]) / P(*query["ratio"][1])
        else:
            question = total(query["terms"])
        if case["kind"] == "maximum entropy":
            assert m.max_entropy().evaluate(question) == pytest.approx(ends[0], abs=1e-6)
            continue
        result = m.bounds(question)
        assert result.exact
        if "widest" in case:
            assert case["widest"][0] - 1e-6 <= result.lower <= ends[0] + 1e-6
            assert ends[1] - 1e-6 <= result.upper <= case["widest"][1] + 1e-6
        else:
            assert result == pytest.approx(ends, abs=1e-6)


def cells(shape, *events):
    return np.all([holds(shape, event) for event in events], axis=0).ravel().astype(float)


def table_rows(shape, tables):
    rows = []
    for over, table in tables.items():
        low, high = table if isinstance(table, pk.Bounds) else (table, table)
        for index in np.ndindex(low.shape):
            inside = cells(shape, dict(zip(over, index, strict=True)))
            rows += [inside - high[index], low[index] - inside]
    return rows


def full_range(shape, tables, rows, above, below):
    """The range of above · p / below · p over joint distributions with rows · p ≤ 0, or None."""
    rows = [*rows, *table_rows(shape, tables)]
    found = [linprog(sign * above, rows, np.zeros(len(rows)), [below], [1]) for sign in (1, -1)]
    if found[0].status == 2:
        return None
    return found[0].fun, math.inf if found[1].status == 3 else -found[1].fun


def random_event(rng, shape, size):
    chosen = rng.permutation(len(shape))[:size].tolist()
    return {v: [0, 2] if shape[v] > 2 and rng.random() < 0.3 else 0 for v in chosen}


def problem_with_facts(seed, kind, intervals):
    """Tables, and facts that are true of their source, each also as rows of the full program."""
    rng = np.random.default_rng(seed)
    joint, tables, query, given = random_problem(seed, kind, intervals)
    shape = joint.shape
    if seed % 3 == 0:
        tables.popitem()  # which may leave a variable in no table
    facts, rows = [], []
    for _ in range(rng.integers(4)):
        event, evidence = random_event(rng, shape, 1), random_event(rng, shape, rng.integers(3))
        if joint.ravel() @ cells(shape, evidence) > 0:
            relation = rng.choice(list(RELATIONS))
            signs = {"<=": [1], ">=": [-1], "==": [1, -1]}[relation]
            value = probability(joint, event, evidence) + sum(signs) * rng.uniform(0, 0.02)
            facts.append(RELATIONS[relation](P(event, evidence), value))
            row = cells(shape, event, evidence) - value * cells(shape, evidence)
            rows += [sign * row for sign in signs]
    m = pk.Marginals(tables, states=dict(enumerate(map(range, shape)))).assuming(*facts)
    return m, joint, tables, query, given, partial(full_range, shape, tables, rows)


def check_witnesses(m, tables, question, result):
    for end, value in zip(("lower", "upper"), result, strict=True):
        w = m.witness(question, end=end)
        assert w.evaluate(question) == pytest.approx(value, abs=1e-6, rel=1e-6)
        for over, table in tables.items():
            low, high = table if isinstance(table, pk.Bounds) else (table, table)
            assert (low - 1e-7 <= w.marginal(*over)).all()
            assert (w.marginal(*over) <= high + 1e-7).all()
        for fact in m.facts:
            gap = w.evaluate(fact.left - fact.right)
            assert {"<=": gap, ">=": -gap, "==": abs(gap)}[fact.relation] < 1e-5


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", KINDS)
def test_probabilities_means_and_ratios(kind, seed):
    m, joint, tables, query, given, oracle = problem_with_facts(seed, kind, intervals=seed % 2)
    shape = joint.shape
    evidence, hits = cells(shape, given), cells(shape, query, given)
    expected = oracle(hits, evidence)
    if expected is None:
        with pytest.raises(pk.ImpossibleEvidenceError):
            m.bounds(query, given)
        return
    assert m.bounds(query, given) == pytest.approx(expected, abs=1e-6)
    outer = m.bounds(query, given, method="best_tree")
    assert outer.lower - 1e-6 <= min(expected) <= max(expected) <= outer.upper + 1e-6

    values = [3.0, -1.0, 10.0][: shape[0]]
    weighted = sum(value * cells(shape, {0: s}, given) for s, value in enumerate(values))
    other = cells(shape, {1: 0}, given)
    questions = [
        (E(0, given, values), weighted, evidence),
        (2 * P(query, given) - P({1: 0}, given) + 1, 2 * hits - other + evidence, evidence),
        (P(query, given) / P({1: 0}, given), hits, other),
    ]
    for question, above, below in questions:
        if (expected := oracle(above, below)) is not None:
            result = m.bounds(question)
            assert result.exact
            assert result == pytest.approx(expected, abs=1e-6, rel=1e-6)
            if math.isfinite(result.upper) and below is evidence:
                check_witnesses(m, tables, question, result)


def three_tables(seed):
    joint = peaked_joint(np.random.default_rng(seed), (2, 2, 2)) * 0.8 + 0.2 / 8
    return joint, {over: margin(joint, over) for over in [(0, 2), (1, 2)]}


def every_joint(joint, steps=301):
    """A grid over all that share its tables: for each state of variable 2, one cell is free."""
    swap = np.array([[1, -1], [-1, 1]])
    ranges = [
        np.linspace(-joint[..., y][swap > 0].min(), joint[..., y][swap < 0].min(), steps)
        for y in (0, 1)
    ]
    moves = np.stack(np.meshgrid(*ranges), axis=-1).reshape(-1, 1, 1, 2)
    joints = (joint + moves * swap[..., None]).clip(1e-15)
    return joints[..., 1] / joints.sum(axis=-1)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "formula",
    [
        lambda p: p[0, 0] - p[1, 0],
        lambda p: p[0, 0] - p[1, 0] - p[0, 1] + p[1, 1],
        lambda p: 1 - p[0, 0] / (1 + p[0, 1]),
    ],
)
def test_open_evidence_against_a_grid(formula, seed):
    joint, tables = three_tables(seed)
    pairs = list(itertools.product((0, 1), repeat=2))
    grid = every_joint(joint)
    on_grid = {(a, b): grid[:, a, b] for a, b in pairs}
    asked = {(a, b): P({2: 1}, {0: a, 1: b}) for a, b in pairs}
    m, values = pk.Marginals(tables), formula(on_grid)
    if seed:  # a comparison that is not convex
        gap = float(np.median(on_grid[0, 1] - on_grid[1, 0]))
        m = m.assuming(asked[0, 1] <= asked[1, 0] + gap)
        values = values[on_grid[0, 1] <= on_grid[1, 0] + gap]
    result = m.bounds(formula(asked))
    assert result.method == "branch_and_bound"
    assert result.lower - 1e-6 <= values.min() <= values.max() <= result.upper + 1e-6
    check_witnesses(m, tables, formula(asked), result)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    m = pk.Marginals(three_tables(0)[1])
    first, second = (P({2: 1}, {0: a, 1: a}) for a in (0, 1))
    sharp = m.bounds(first - second)
    monkeypatch.setattr(branching, "MAX_SPLITS", 0)
    outer = m.bounds(first - second)
    assert (outer.method, outer.exact) == ("relaxation", False)
    assert m.bounds(first).lower - m.bounds(second).upper - 1e-8 <= outer.lower <= sharp.lower
    assert sharp.upper - 1e-12 <= outer.upper
    assert outer.upper <= m.bounds(first).upper - m.bounds(second).lower + 1e-8
    with pytest.raises(ValueError, match="outer bound"):
        [m.witness(first - second, end=end) for end in ("lower", "upper")]


def test_ratios_with_no_limit_or_no_value():
    m = pk.Marginals({("a",): [0.5, 0.5], ("y",): [0.8, 0.2]})
    treated, untreated = (P({"y": 1}, {"a": a}) for a in (1, 0))
    assert m.bounds(treated / untreated) == (0, math.inf)
    assert m.bounds(1 - treated / untreated) == (-math.inf, 1)
    assert m.bounds(treated / (treated - untreated)) == (-math.inf, math.inf)
    odds_ratio = (treated / (1 - treated)) / (untreated / (1 - untreated))
    assert m.assuming(untreated >= 0.1).bounds(odds_ratio) == pytest.approx((0, 27 / 7), abs=1e-5)
    assert m.assuming(treated / untreated <= 3).bounds(treated) == pytest.approx((0, 0.3))
    with pytest.raises(ValueError, match="has no value"):
        m.assuming(untreated == 0).bounds(treated / untreated)
    with pytest.raises(pk.ContradictionError):
        m.assuming(untreated == 0, treated / untreated <= 3)


def chain(n):
    return pk.Marginals({(v, v + 1): [[0.499, 0.001], [0.001, 0.499]] for v in range(n - 1)})


def test_long_events_do_not_raise_the_tree_width():
    m = chain(60)
    given = dict.fromkeys(range(1, 60), 1)
    plain = m.bounds({0: 1}, given)
    assert m.bounds(E(0, given)) == pytest.approx(plain, abs=1e-7)
    stated = m.assuming(P({0: 1}, given) <= 0.999).bounds({0: 1}, given)
    assert stated.exact
    assert stated == pytest.approx((plain.lower, 0.999), abs=1e-7)


def test_tables_too_dense_for_the_program_still_use_the_facts():
    m = pk.Marginals(dict.fromkeys(itertools.combinations(range(16), 2), NOISY))
    question = P({0: 1}, {1: 1, 2: 1})
    result = m.assuming(question <= 0.9).bounds(question)
    assert not result.exact
    assert result == pytest.approx((0.75, 0.9))
    with pytest.raises(pk.ContradictionError):
        m.assuming(question <= 0.5)
    with pytest.raises(ValueError, match="out of reach"):
        m.max_entropy()


def test_many_rows_obey_the_facts():
    m = pk.Marginals({("a", "y"): NOISY, ("b", "y"): NOISY}, target="y")
    m = m.assuming(P({"y": 1}, {"a": 1, "b": 1}) <= 0.9)
    assert m.conditional_bounds([[1, 1], [1, None]]).upper[:, 1] == pytest.approx([0.9, 0.8])
    assert m.joint_bounds([[1, 1]]).lower[0, 0] == pytest.approx(0.3 / 9)


def conflict(m, *facts):
    with pytest.raises(pk.ContradictionError) as caught:
        m.assuming(*facts)
    lead, *lines = str(caught.value).split("\n  ")
    return lead, [i for i, fact in enumerate(facts) if str(fact) in lines]


def test_a_smallest_contradicting_set_is_named():
    m = pk.Marginals({("a", "y"): NOISY, ("b", "y"): NOISY}, states={"c": [0, 1, 2], "d": [0, 1]})
    triple = [P({"c": state}) >= 0.4 for state in range(3)]
    assert conflict(m, P({"d": 1}) <= 0.5, *triple)[1] == [1, 2, 3]
    lead, named = conflict(m, *triple, P({"d": 1}) <= 0.2, P({"d": 0}) <= 0.2)
    assert named == [3, 4]
    assert "table" not in lead
    lead, named = conflict(m, triple[0], P({"y": 1}, {"b": 1}) <= 0.7)
    assert named == [1]
    assert "('b', 'y')" in lead
    assert "('a', 'y')" not in lead
    # These two could be met only by making their evidence impossible.
    assert conflict(m, P({"y": 1}, {"d": 1}) <= 0.3, P({"y": 1}, {"d": 1}) >= 0.6)[1] == [0, 1]
    first, second = P({"y": 1}, {"d": 1}), P({"y": 1}, {"d": 0})
    assert conflict(m, first >= second + 0.1, triple[0], first <= second)[1] == [0, 2]


def test_rounding_and_empty_groups_are_no_contradiction():
    m = pk.Marginals({("a", "y"): np.float32([[0.0, 0.0], [0.3, 0.7]])})
    m = m.assuming(P({"y": 1}) == 0.7, P({"y": 1}, {"a": 0}) >= P({"y": 1}, {"a": 1}))
    assert m.bounds({"y": 0}) == pytest.approx((0.3, 0.3))


def test_confidence_widens_the_tables_and_not_the_facts():
    rng = np.random.default_rng(0)
    joint, tables = three_tables(1)
    question = P({2: 1}, {0: 0, 1: 0})
    truth = probability(joint, {2: 1}, {0: 0, 1: 0})
    for _ in range(10):
        counts = {o: rng.multinomial(300, p.ravel()).reshape(p.shape) for o, p in tables.items()}
        m = pk.Marginals.from_counts(counts, confidence=0.95).assuming(question <= truth)
        result = m.bounds(question)
        assert (result.confidence, result.exact) == (0.95, False)
        assert result.upper == pytest.approx(truth)
        assert probability(joint, {2: 1}, {0: 0}) - joint[..., 1].sum() in m.bounds(
            P({2: 1}, {0: 0}) - P({2: 1})
        )


def test_a_tree_chosen_on_the_sample_pays_for_the_choice():
    data = np.random.default_rng(0).integers(2, size=(500, 6))
    chosen = pk.Marginals.from_data(data, confidence=0.9)
    fixed = pk.Marginals.from_data(data, list(chosen.graph.edges), confidence=0.9)
    assert chosen.bounds(E(0)).lower < fixed.bounds(E(0)).lower


def test_facts_are_stored_and_leave_the_original_alone(tmp_path):
    plain = pk.Marginals({("a", "y"): NOISY}, states={"b": ["low", "high"]})
    question = P({"y": np.int64(1)}, {"b": {"high"}})
    m = plain.assuming(question / P({"y": 1}) <= 1.2).assuming(E("y", {"b": "high"}, [0, 2]) >= 1)
    pk.save(m, tmp_path / "m.zip")
    loaded = pk.load(tmp_path / "m.zip")
    assert repr(loaded.facts) == repr(m.facts)
    assert loaded.bounds(question) == pytest.approx((0.5, 0.6))
    assert plain.assuming().bounds(question) == (0, 1)
    pk.save(m.max_entropy(), tmp_path / "e.zip")
    assert pk.load(tmp_path / "e.zip").evaluate(question) == m.max_entropy().evaluate(question)


@pytest.mark.parametrize(
    ("slip", "error", "words"),
    [
        (lambda m, p: m.assuming(0.1 <= p <= 0.2), TypeError, "of its own"),
        (lambda m, p: p < 0.2, TypeError, "<="),
        (lambda m, p: p * p, TypeError, "Only a number"),
        (lambda m, p: p <= math.nan, ValueError, "finite"),
        (lambda m, p: m.assuming(p), TypeError, "comparison"),
        (lambda m, p: m.assuming(p == "0.2"), TypeError, "comparison"),
        (lambda m, p: m.assuming(P({"z": 1}) <= 1), ValueError, "Unknown variable 'z'"),
        (lambda m, p: m.bounds(p <= 1), TypeError, "is a fact"),
        (lambda m, p: m.bounds(p, {"a": "no"}), TypeError, "inside P"),
        (lambda m, p: m.bounds(E("a")), ValueError, "needs values"),
        (lambda m, p: m.bounds(E("a", values={"no": 1})), ValueError, "no value to 'yes'"),
        (lambda m, p: pk.Marginals({}), ValueError, "empty"),
    ],
)
def test_slips(slip, error, words):
    with pytest.raises(error, match=words):
        slip(pk.Marginals({("a", "y"): NOISY}, states={"a": ["no", "yes"]}), P({"y": 1}))


@pytest.mark.parametrize("same_rows", [False, True])
def test_a_weak_fact_costs_a_sample_little_or_nothing(same_rows):
    counts = {("a", "y"): [[720, 20], [80, 180]], ("b", "y"): [[780, 40], [20, 160]]}
    m, stricter = (
        pk.Marginals.from_counts(counts, confidence=c, same_rows=same_rows) for c in (0.95, 0.96)
    )
    question, rival = P({"y": 1}, {"a": 1}), P({"y": 1}, {"a": 1, "b": 0})
    plain = m.bounds(question)
    assert m.assuming("P(y=1 | a=1) <= 0.99").bounds(question) == pytest.approx(plain)
    assert m.assuming(question <= 0.7).bounds(question) == pytest.approx((plain.lower, 0.7))
    weak = m.assuming(rival <= 0.99).bounds(question)
    assert weak == pytest.approx(stricter.bounds(question))
    assert weak.confidence == 0.95
    assert m.assuming(rival <= question / 4).bounds(rival).upper < m.bounds(rival).upper - 0.1
    # A fact that misses the narrow interval, and not the widened tables, still holds in the result.
    most = plain.lower - 0.005
    assert m.assuming(question <= most).bounds(question).upper == pytest.approx(most)


def test_rounding_in_a_fact_rules_nothing_out():
    m = pk.Marginals({}, states={"d": [0, 1], "y": [0, 1]})
    share = P({"d": 1})
    assert m.assuming(0.1 * share + 0.2 * share <= 0.3 * share).bounds(share) == (0, 1)
    thirds = P({"y": 1}, {"d": 1}) == 1 / 3, P({"y": 0}, {"d": 1}) == 0.6666667
    assert m.assuming(thirds).bounds(share) == (0, 1)


def test_a_witness_gives_a_ratio_in_a_fact_a_value():
    ratio = P({"a": 1}) / P({"b": 1})
    m = pk.Marginals({}, states={"a": [0, 1], "b": [0, 1]}).assuming(ratio <= 2)
    assert m.witness(P({"b": 1})).evaluate(ratio) <= 2 + 1e-6


def test_a_witness_meets_facts_whose_evidence_vanishes():
    m = pk.Marginals({}, states=dict.fromkeys("abc", (0, 1, 2))).assuming(
        E("b", {"c": 2}, [-3, -3, 4]) == 1 / 58,
        "2 * P(c=2 or 1, a=0 | a=2, b=1) + P(b=1 or 0 | a=2 or 0) <= 0.7499551682",
    )
    question = P({"c": 1, "b": 1}, {"a": 0})
    check_witnesses(m, {}, question, m.bounds(question))


def test_a_variable_that_nothing_names_does_not_cost_a_witness():
    m = pk.Marginals({}, states={"a": [0, 1], **dict.fromkeys("bcd", (0, 1, 2))})
    m = m.assuming("P(b=1) - P(d=2 | b=0) >= 0.1848619865")
    question = "P(c=1 | b=0) - P(d=2 | c=0)"
    check_witnesses(m, {}, question, m.bounds(question))
    assert m.witness(question).marginal("a") == pytest.approx([1, 0])

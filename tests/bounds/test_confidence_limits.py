"""Coverage by simulation, on populations where the truth sits at an end of the exact interval."""

import itertools

import numpy as np
import pytest
from scipy import stats

import probkern as pk
from tests.bounds.oracle import margin, peaked_joint, probability

CHAIN = [(0, 1, 4), (1, 2, 4), (2, 3, 4)]
QUERY, GIVEN = {4: 0}, dict.fromkeys(range(4), 0)
STATES = dict.fromkeys(range(5), (0, 1))


def tight_population(scopes, given, end):
    rng = np.random.default_rng(3)
    joint = 0.5 * peaked_joint(rng, (2,) * 5) + 0.1 / 32
    joint[0, 0, 0, 0] += [0.25, 0.15]
    m = pk.Marginals({over: margin(joint, over) for over in scopes})
    return m.witness(QUERY, given, end=end).marginal()


def draw(rng, joint, n):
    return rng.multinomial(n, joint.ravel()).reshape(joint.shape)


def coverage(results, truth):
    lower, upper = np.array(results).T
    assert np.mean(upper - lower) < 0.75
    return np.mean((lower <= truth) & (truth <= upper))


@pytest.mark.parametrize("end", ["lower", "upper"])
@pytest.mark.parametrize("given", [GIVEN, {0: 0, 3: 0}])
def test_one_sample(end, given):
    rng, joint = np.random.default_rng(0), tight_population(CHAIN, given, end)
    counts = [draw(rng, joint, 1000) for _ in range(300)]
    tables = [{over: margin(sample, over) for over in CHAIN} for sample in counts]
    truth = probability(joint, QUERY, given)
    results = [
        pk.Marginals.from_counts(t, confidence=0.95, same_rows=True).bounds(QUERY, given)
        for t in tables
    ]
    assert coverage(results, truth) >= 0.95
    assert coverage([pk.Marginals.from_counts(t).bounds(QUERY, given) for t in tables], truth) < 0.8


@pytest.mark.parametrize("end", ["lower", "upper"])
@pytest.mark.parametrize("sizes", [(2000, 2000, 2000), (800, 5000, 2000)])
@pytest.mark.parametrize(("given", "runs"), [(GIVEN, 300), ({0: 0, 3: 0}, 20)])
def test_separate_samples(end, sizes, given, runs):
    rng, joint = np.random.default_rng(0), tight_population(CHAIN, given, end)
    results = []
    for _ in range(runs):
        tables = {
            over: margin(draw(rng, joint, n), over) for over, n in zip(CHAIN, sizes, strict=True)
        }
        results.append(pk.Marginals.from_counts(tables, confidence=0.95).bounds(QUERY, given))
    assert results[0].method == ("closed_form" if given is GIVEN else "lp")
    assert coverage(results, probability(joint, QUERY, given)) >= 0.95


@pytest.mark.parametrize("seed", range(12))
def test_any_choice_of_tree_contains_the_interval_of_the_rows_themselves(seed):
    rng = np.random.default_rng(seed)
    joint = peaked_joint(rng, (2,) * 5)
    rows = np.transpose(np.unravel_index(rng.choice(32, 300, p=joint.ravel()), joint.shape))
    labels = rows[~rows[:, :4].any(axis=1), 4]
    direct = stats.binomtest(int((labels == 0).sum()), labels.size).proportion_ci(0.95)
    pairs = [(*pair, 4) for pair in itertools.combinations(range(4), 2)]
    for tables, method in (
        (None, "auto"),
        (pairs, "best_tree"),
        (pairs, "auto"),
        ([tuple(range(5))], "auto"),
    ):
        m = pk.Marginals.from_data(rows, tables, target=4, confidence=0.95, states=STATES)
        lower, upper = m.bounds(QUERY, GIVEN, method=method)
        assert lower <= direct.low + 1e-9
        assert upper >= direct.high - 1e-9
    assert (lower, upper) == pytest.approx(tuple(direct))


def test_unseen_evidence_is_unknown_and_not_impossible():
    m = pk.Marginals.from_counts({("a", "y"): [[0, 0], [30, 20]]}, confidence=0.9)
    assert tuple(m.bounds({"y": 0}, {"a": 0})) == (0, 1)
    assert m.bounds({"a": 0}).upper == pytest.approx(1 - 0.05 ** (1 / 50))


def test_bad_counts():
    tables = {("a", "y"): [[400, 100], [400, 100]], ("b", "y"): [[50, 200], [50, 200]]}
    with pytest.raises(pk.ContradictionError, match="more than sampling explains"):
        pk.Marginals.from_counts(tables, confidence=0.95)
    with pytest.raises(pk.ContradictionError, match="give a confidence"):
        pk.Marginals.from_counts(tables)
    with pytest.raises(ValueError, match="not of the same rows"):
        pk.Marginals.from_counts(tables, confidence=0.95, same_rows=True)
    with pytest.raises(ValueError, match="'y' has only one state"):
        pk.Marginals.from_counts(
            {("a", "y"): [[8], [12]], ("b", "y"): [[9], [14]]}, confidence=0.95
        )
    with pytest.raises(ValueError, match="whole counts"):
        pk.Marginals.from_counts({("a",): [0.5, 0.5]}, confidence=0.95)
    with pytest.raises(ValueError, match="confidence must be"):
        pk.Marginals.from_counts(tables, confidence=95)
    with pytest.raises(ValueError, match="leave confidence out"):
        pk.Marginals.from_counts({("a",): [5, 5]}, confidence=0.95).witness({"a": 0})

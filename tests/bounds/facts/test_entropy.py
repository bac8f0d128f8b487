"""Maximum entropy against its dual over the whole joint distribution."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special

import probkern as pk
from probkern import P
from tests.bounds.facts.test_knowledge import (
    NOISY,
    chain,
    problem_with_facts,
    table_rows,
    three_tables,
)
from tests.bounds.oracle import KINDS, probability


def by_the_dual(shape, tables, rows):
    rows = np.array([*rows, *table_rows(shape, tables)])

    def dual(prices):
        return special.logsumexp(-prices @ rows), -rows @ special.softmax(-prices @ rows)

    options = {"ftol": 0, "gtol": 1e-10, "maxcor": 30}
    limits = [(0, None)] * len(rows)
    found = optimize.minimize(dual, np.zeros(len(rows)), jac=True, bounds=limits, options=options)
    return special.softmax(-found.x @ rows).reshape(shape)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "has_facts"), [(0, True), (1, True), (2, False)])
def test_against_the_dual(kind, seed, has_facts):
    m, joint, tables, query, given, oracle = problem_with_facts(seed, kind, intervals=seed % 2)
    expected = by_the_dual(joint.shape, tables, oracle.args[2] if has_facts else [])
    estimate = (m if has_facts else pk.Marginals(tables)).max_entropy()
    order = range(joint.ndim)[::-1]
    np.testing.assert_allclose(estimate.marginal(*order), expected.T, atol=1e-6)
    wanted = probability(expected, query, given)
    assert estimate.probability(query, given) == pytest.approx(wanted, abs=1e-4)


def test_a_comparison_that_is_not_convex():
    m = pk.Marginals(three_tables(0)[1])
    gap = P({2: 1}, {0: 0, 1: 1}) - P({2: 1}, {0: 1, 1: 0})
    target = (m.max_entropy().evaluate(gap) + m.bounds(gap).lower) / 2
    assert m.assuming(gap <= target).max_entropy().evaluate(gap) == pytest.approx(target, abs=1e-6)


def test_zeros_that_only_a_cycle_forces():
    differ = np.array([[1, 2], [2, 1]]) / 6
    estimate = pk.Marginals(dict.fromkeys([(0, 1), (1, 2), (0, 2)], differ)).max_entropy()
    np.testing.assert_allclose(estimate.marginal().ravel(), [0, *[1 / 6] * 6, 0], atol=1e-6)


def test_a_cycle_that_contradicts_itself():
    m = pk.Marginals(dict.fromkeys([(0, 1), (1, 2), (0, 2)], np.fliplr(NOISY)))
    with pytest.raises(pk.ContradictionError):
        m.max_entropy()


def test_evidence_too_rare_for_a_float():
    alternating = {v: v % 2 for v in range(1, 200)}
    assert chain(200).max_entropy().probability({0: 1}, alternating) == pytest.approx(0.998)


def test_counts_are_widened_only_if_they_disagree():
    counts = {("a", "y"): [[40, 10], [10, 40]], ("b", "y"): [[40, 10], [10, 40]]}
    m = pk.Marginals.from_counts(counts, confidence=0.95)
    assert m.max_entropy().probability({"y": 1}, {"a": 1}) == pytest.approx(0.8)
    m = pk.Marginals.from_counts(counts | {("b", "y"): [[44, 10], [10, 36]]}, confidence=0.95)
    assert 0.5 < m.max_entropy().probability({"y": 1}, {"a": 1}) < 0.8


def test_the_examples_give_the_published_figures():
    folder = Path(__file__).parents[3] / "examples"
    trial = runpy.run_path(str(folder / "vitamin_a.py"))["results"]
    assert trial["on all children"] == pytest.approx((-0.1946, 0.0054), abs=5e-5)
    titanic = runpy.run_path(str(folder / "titanic.py"))
    alone, assumed, _ = titanic["results"].values()
    assert alone == pytest.approx((0.255, 1), abs=5e-4)
    assert assumed.lower == pytest.approx(0.6246, abs=5e-5)
    assert titanic["estimate"] == pytest.approx(0.888, abs=5e-4)

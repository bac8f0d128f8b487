"""SIR against its Markov chain and against enumeration, and its methods against each other."""

import math
from itertools import product

import joblib
import networkx as nx
import numpy as np
import pytest
from scipy import special

import probkern as pk
from tests.kernels.cascades.oracle import epidemic, graph_of, random_arcs

SETS = [set(), {0}, {1}, {0, 1}, {1, 2, 3}, {4}]
ARCS = [(u, v, p / 2) for u, v, p in random_arcs(2, 5, 9, "ic")] + [(0, 4, 0.0), (4, 1, 1.0)]


@pytest.mark.parametrize("recovery", [0.15, 0.6])
@pytest.mark.parametrize("steps", [None, 1, 2, 6])  # a cascade can outlast its five nodes
def test_the_reach_is_that_of_the_markov_chain(recovery, steps):
    options = {"prior": "p", "recovery": recovery, "max_steps": steps, "n_draws": 30_000}
    c = pk.CascadeKernel(graph_of(5, ARCS), "sir", **options)
    truth = epidemic(5, ARCS, recovery, SETS, steps)
    np.testing.assert_allclose(c.reach(SETS), truth, atol=0.012)
    spread, error = c.spread(SETS, return_error=True)
    assert (abs(spread - truth.sum(axis=1)) <= 4 * error + 1e-12).all()
    if steps == 1:
        np.testing.assert_allclose(c.set_params(n_draws=None).reach(SETS), truth, atol=1e-12)


@pytest.mark.parametrize("steps", [None, 2])
def test_a_beta_prior_is_integrated(steps):
    x, w = special.roots_jacobi(6, 2, 1)
    reaches = [epidemic(5, [(u, v, p) for u, v, _ in ARCS], 0.4, SETS, steps) for p in (x + 1) / 2]
    options = {"prior": pk.Beta(2, 3), "recovery": 0.4, "max_steps": steps, "n_draws": 20_000}
    c = pk.CascadeKernel(graph_of(5, ARCS), "sir", output="nodes", shared="parameters", **options)
    np.testing.assert_allclose(c.reach(SETS), np.average(reaches, 0, w), atol=0.015)
    truth = np.average([q @ q.T for q in reaches], 0, w)
    np.testing.assert_allclose(c(SETS), truth, atol=0.04)


@pytest.mark.parametrize("steps", [None, 2])
def test_both_kernels_match_an_enumeration_of_periods_and_delays(steps):
    arcs, recovery = [(0, 1, 0.3), (0, 2, 0.2), (1, 2, 0.4), (1, 3, 0.25), (2, 0, 0.3)], 0.3
    sets = [{0}, {1}, {2}, {0, 3}]

    def chance_of_delay(delay, p, period):
        if delay == math.inf:
            return (1 - p) ** min(period, steps or period)
        if steps is None:  # any delay within the period will do
            return 1 - (1 - p) ** period
        return p * (1 - p) ** (delay - 1) * (delay <= period)

    def chance_at(node, delays):
        own = [(delay, p) for (u, _, p), delay in zip(arcs, delays, strict=True) if u == node]
        return sum(
            recovery
            * (1 - recovery) ** (period - 1)
            * math.prod(chance_of_delay(*arc, period) for arc in own)
            for period in range(1, 50)
        )

    truth = {"count": 0, "nodes": 0}
    for delays in product([*range(1, (steps or 1) + 1), math.inf], repeat=len(arcs)):
        G = graph_of(4, [(u, v, d) for (u, v, _), d in zip(arcs, delays, strict=True)])
        times = [nx.multi_source_dijkstra_path_length(G, seeds, steps or 4, "p") for seeds in sets]
        R = np.array([[v in reached for v in G] for reached in times], float)
        chance = math.prod(chance_at(node, delays) for node in G)
        truth["count"] += chance * np.outer(R.sum(axis=1), R.sum(axis=1))
        truth["nodes"] += chance * R @ R.T
    options = {"prior": "p", "recovery": recovery, "max_steps": steps, "n_draws": 40_000}
    for output, K in truth.items():
        c = pk.CascadeKernel(graph_of(4, arcs), "sir", output=output, **options)
        np.testing.assert_allclose(c(sets), K, rtol=0.015, atol=0.01)


@pytest.mark.parametrize("steps", [None, 3])
def test_sure_recovery_is_independent_cascade(steps):
    G, sets = nx.karate_club_graph(), [{v} for v in range(34)]
    sir = pk.CascadeKernel(G, "sir", prior=0.3, recovery=1, max_steps=steps)
    assert np.array_equal(sir(sets), pk.CascadeKernel(G, prior=0.3, max_steps=steps)(sets))


@pytest.mark.parametrize("prior", [0.02, "1/in-degree", pk.Beta(1, 4)])
def test_a_distant_time_limit_changes_no_sample(prior):
    G, rng = nx.gnm_random_graph(120, 500, seed=0), np.random.default_rng(0)
    c = pk.CascadeKernel(G, "sir", prior=prior, recovery=0.3, output="nodes", n_draws=8)
    X = c.encode(rng.integers(120, size=(150, 2)))
    K, spread = c(X), c.spread(X)
    assert np.array_equal(K.diagonal(), spread)
    assert np.array_equal(c.spread(X[:3]), spread[:3])  # which are searched one by one
    for steps in (10**6, 10**30):
        assert np.array_equal(c.set_params(max_steps=steps)(X), K)
    with joblib.parallel_config(n_jobs=1):
        assert np.array_equal(c.set_params(max_steps=10**6).spread(X), spread)


def test_it_chooses_seeds_and_is_saved(tmp_path):
    c = pk.CascadeKernel(nx.karate_club_graph(), "sir", prior=0.02, recovery=0.2, n_draws=2000)
    assert set(c.best_seeds(2)) == {0, 33}
    pk.save(c, tmp_path / "sir.zip")
    loaded = pk.load(tmp_path / "sir.zip")
    assert np.array_equal(loaded(SETS), c(SETS))
    assert loaded.set_params(recovery=0.9).spread([{0}]) < c.spread([{0}])


@pytest.mark.parametrize("recovery", [0, -0.1, 1.5, np.nan, True, "p", pk.Beta(1, 1)])
def test_recovery_must_be_a_chance(recovery):
    with pytest.raises(ValueError, match="recovery must be above 0 and at most 1"):
        pk.CascadeKernel(nx.path_graph(3), "sir", recovery=recovery)


def test_recovery_is_not_ignored_by_another_model():
    with pytest.raises(ValueError, match="recovery applies to model='sir'"):
        pk.CascadeKernel(nx.path_graph(3), recovery=0.5)

"""Cascade kernels against enumeration, and their methods against each other."""

from itertools import combinations

import joblib
import networkx as nx
import numpy as np
import pytest
from scipy import integrate, sparse, special, stats

import probkern as pk
from probkern.kernels.cascades.one_step import beta_rule
from tests.kernels.cascades.oracle import exact, graph_of, random_arcs

SETS = [set(), {0}, {1}, {0, 1}, {1, 2, 3}, {0, 1, 2}, {4}]


def kernels(arcs, model, beta, **options):
    prior = pk.Beta(*beta) if beta else "p"
    for output in ("count",) if options.get("log1p") else ("count", "nodes"):
        yield (
            output,
            pk.CascadeKernel(graph_of(5, arcs), model, prior=prior, output=output, **options),
        )


@pytest.mark.parametrize("model", ["ic", "lt"])
@pytest.mark.parametrize("beta", [None, (0.7, 2.0)])
@pytest.mark.parametrize(
    ("shared", "log1p"), [("worlds", False), ("parameters", False), ("parameters", True)]
)
def test_one_step_is_exact(model, beta, shared, log1p):
    arcs = [*random_arcs(1, 5, 6, model), (0, 1, 0.0)]
    arcs += [(1, 4, 1.0)] if model == "ic" else []
    truth = exact(5, arcs, model, SETS, beta=beta, steps=1, shared=shared, log1p=log1p)
    for output, c in kernels(arcs, model, beta, max_steps=1, shared=shared, log1p=log1p):
        np.testing.assert_allclose(c(SETS), truth[output], atol=1e-10, rtol=0)
        np.testing.assert_allclose(c(SETS[:3], SETS[2:]), truth[output][:3, 2:], atol=1e-10, rtol=0)
        np.testing.assert_allclose(c.diag(SETS), truth[output].diagonal(), atol=1e-10, rtol=0)
        np.testing.assert_allclose(c.reach(SETS), truth["reach"], atol=1e-12)
        spread, error = c.spread(SETS, return_error=True)
        np.testing.assert_allclose(spread, truth["reach"].sum(axis=1), atol=1e-12)
        assert not error.any()


def test_one_step_with_hundreds_of_arcs_into_a_node():
    c = pk.CascadeKernel(nx.star_graph(900), prior=pk.Beta(0.5, 40), output="nodes", max_steps=1)
    missed = lambda d: np.exp(special.betaln(0.5, 40 + d) - special.betaln(0.5, 40))  # noqa: E731
    both = c([set(range(1, 601))], [set(range(301, 901))])[0, 0] - 300
    assert both == pytest.approx(1 - 2 * missed(600) + missed(900), abs=1e-10)


@pytest.mark.parametrize(("a", "b"), [(0.2, 2), (1, 9), (0.05, 0.05), (300, 700)])
def test_one_step_with_log1p_on_a_hub(a, b):
    options = {"prior": pk.Beta(a, b), "shared": "parameters", "log1p": True, "max_steps": 1}
    c, quantile = pk.CascadeKernel(nx.star_graph(5000), **options), stats.beta(a, b).ppf
    truth = integrate.quad(
        lambda u: np.log(2 + 5000 * quantile(u)) ** 2, 0, 1, epsrel=1e-12, limit=200
    )
    assert c([{0}])[0, 0] == pytest.approx(truth[0], rel=1e-10)


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (1, 1), (0.01, 3), (2000, 9000)])
def test_the_quadrature_has_the_moments_of_the_prior(a, b):
    points, weights = beta_rule(pk.Beta(a, b), 4)
    moments = np.cumprod((a + np.arange(7)) / (a + b + np.arange(7)))
    np.testing.assert_allclose([weights @ points**k for k in range(1, 8)], moments, rtol=1e-11)


@pytest.mark.parametrize("model", ["ic", "lt"])
@pytest.mark.parametrize("beta", [None, (2.0, 3.0)])
@pytest.mark.parametrize(
    ("steps", "shared", "log1p"),
    [
        (None, "worlds", False),
        (2, "worlds", False),
        (1, "worlds", True),
        (None, "parameters", False),
    ],
)
def test_sampling_matches_enumeration(model, beta, steps, shared, log1p):
    arcs = random_arcs(2, 5, 7, model)
    truth = exact(5, arcs, model, SETS, beta=beta, steps=steps, shared=shared, log1p=log1p)
    options = {"max_steps": steps, "shared": shared, "log1p": log1p, "n_draws": 20_000}
    for output, c in kernels(arcs, model, beta, **options):
        np.testing.assert_allclose(c(SETS), truth[output], rtol=0.02, atol=0.04)
    np.testing.assert_allclose(c.reach(SETS), truth["reach"], atol=0.015)


def test_reference_values(reference):
    for case in reference("cascades"):
        prior = pk.Beta(*case["beta"]) if case["beta"] else "p"
        G = graph_of(case["n_nodes"], [[*arc, None][:3] for arc in case["arcs"]])
        for output in ("count", "nodes"):
            c = pk.CascadeKernel(G, case["model"], prior=prior, output=output, n_draws=100_000)
            X = c.encode(case["seed_sets"])
            # The least entry is 0.02, whose own standard error is over 2% of it.
            np.testing.assert_allclose(c(X), case[output], rtol=0.015, atol=0.002)
        np.testing.assert_allclose(c.spread(X), case["spread"], rtol=0.015)


def test_the_standard_error_is_the_scatter_between_seeds():
    c = pk.CascadeKernel(nx.karate_club_graph(), prior=pk.Beta(1, 5), n_draws=200)
    runs = np.array(
        [c.set_params(random_state=s).spread([{3}], return_error=True) for s in range(300)]
    )
    assert runs[:, 0].std() == pytest.approx(runs[:, 1].mean(), rel=0.12)


def test_arcs_are_independent_within_and_across_samples():
    c = pk.CascadeKernel(nx.star_graph(300), prior=0.3, output="nodes", n_draws=1)
    live = c.evaluate_model(c.encode([{0}], sparse=True), c.draw_weights(range(400), 0)).toarray()
    z = (live.reshape(400, 301)[:, 1:] - 0.3) / np.sqrt(0.21)
    for side in (z, z.T):
        scores = (side @ side.T)[np.triu_indices(len(side), 1)] / np.sqrt(side.shape[1])
        assert abs(scores).max() < 5.5
        assert scores.std() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("model", "prior"),
    [("ic", 0.02), ("ic", 0.45), ("ic", pk.Beta(1, 2)), ("lt", None), ("lt", pk.Beta(5, 1))],
)
@pytest.mark.parametrize("steps", [None, 3])
def test_results_do_not_depend_on_the_other_sets_or_the_threads(model, prior, steps):
    # A few sets are searched one by one. Many share samples: by events, components or intervals.
    G, rng = (
        nx.gnm_random_graph(300, 1200, seed=0, directed=model == "ic"),
        np.random.default_rng(0),
    )
    c = pk.CascadeKernel(G, model, prior=prior, max_steps=steps, n_draws=12)
    X = c.encode([rng.choice(300, rng.choice([0, 1, 2, 5, 40])) for _ in range(1100)], sparse=True)
    K, spread, some = c(X), c.spread(X), np.arange(0, 1100, 23)
    assert np.array_equal(np.concatenate([c.spread(X[[i]]) for i in some]), spread[some])
    assert np.array_equal(c.spread(X[:9]), spread[:9])
    np.testing.assert_allclose(c.reach(X).sum(axis=1), spread)
    np.testing.assert_allclose(c(X[some[:3]], X), K[some[:3]])

    K = c.set_params(output="nodes")(X)
    reached = c.evaluate_model(X[some], c.draw_weights(range(12), 0))
    assert np.array_equal(K[np.ix_(some, some)], (reached @ reached.T).toarray() / 12)
    assert np.array_equal(K.diagonal(), spread)
    with joblib.parallel_config(n_jobs=1):
        assert np.array_equal(c(X[some], X), K[some])


@pytest.mark.parametrize("prior", [0, 0.01, 0.05, 0.08, 0.5, 1, "1/in-degree"])
@pytest.mark.parametrize("steps", [None, 2])
def test_blocks_of_samples_count_as_single_samples_do(prior, steps):
    # Small cascades are followed in blocks of 64 samples or more, until one outgrows them.
    G, rng = nx.MultiGraph(nx.barabasi_albert_graph(400, 4, seed=0)), np.random.default_rng(0)
    G.add_edges_from([*list(G.edges())[::3], (400, 400)])
    c = pk.CascadeKernel(G, prior=prior, max_steps=steps, n_draws=600)
    X = c.encode([[], [400], [0, 1], *rng.integers(400, size=(9, 3))], sparse=True)
    draws = [range(start, start + 50) for start in range(0, 600, 50)]
    few = np.hstack([c.evaluate_model(X, c.draw_weights(some, 0)) for some in draws])
    assert np.array_equal(c.evaluate_model(X, c.draw_weights(range(600), 0)), few)


def test_a_seed_with_more_arcs_than_a_block_has_room_for():
    c = pk.CascadeKernel(nx.star_graph(9000), prior=0.001, n_draws=64)
    assert c.spread([{0}]) == c.reach([{0}]).sum()


def test_sure_arcs_reach_the_descendants():
    G = nx.gnm_random_graph(80, 110, seed=3, directed=True)
    c, sets = pk.CascadeKernel(G, prior=1, output="nodes", n_draws=2), [{v} for v in G]
    reached = [nx.descendants(G, v) | {v} for v in G]
    assert c(sets).tolist() == [[len(a & b) for b in reached] for a in reached]
    assert c.set_params(prior=0).spread(sets).tolist() == [1] * 80


def test_a_long_path_needs_no_recursion():
    path = sparse.eye_array(200_000, k=1)
    c = pk.CascadeKernel(path, prior=1.0, output="nodes", n_draws=1)
    assert c([{0}], [{150_000}])[0, 0] == 50_000


@pytest.mark.parametrize("options", [{"prior": 0.15}, {"model": "lt"}, {"max_steps": 1}])
def test_lazy_greedy_is_plain_greedy(options):
    c = pk.CascadeKernel(nx.powerlaw_cluster_graph(150, 2, 0.3, seed=1), **options)
    chosen, plain = c.best_seeds(6), c.best_seeds(6, score=c.spread)
    assert c.spread([set(chosen)]) == pytest.approx(c.spread([set(plain)]))
    assert len(set(chosen)) == 6


def test_greedy_is_near_the_best_of_its_candidates():
    c, candidates = pk.CascadeKernel(nx.karate_club_graph(), prior=0.2), range(4, 16)
    chosen = c.best_seeds(3, candidates=candidates)
    best = c.spread([set(seeds) for seeds in combinations(candidates, 3)]).max()
    assert set(chosen) <= set(candidates)
    assert c.spread([set(chosen)])[0] >= 0.95 * best
    assert c.best_seeds(2, score=lambda X: -abs(X @ np.arange(34) - 40)) == [33, 7]

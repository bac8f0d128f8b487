"""The arcs' probabilities, against the truth and against the likelihood's definition."""

import networkx as nx
import numpy as np
import pytest

import probkern as pk
from probkern.graphs.cascades import em
from tests.graphs.cascades.simulated import log_posterior, random_graph, simulate


def test_steps_recover_the_probabilities():
    G = random_graph(10, 0)
    model = pk.CascadeModel(G, steps=True).fit(*simulate(G, 5000, 0))
    fitted = model.probabilities_
    errors = np.array([fitted[u, v] - p for u, v, p in G.edges(data="p")])
    assert abs(errors).max() < 0.06
    assert abs(errors.mean()) < 0.01
    assert model.explained_ == 1
    truth = pk.CascadeKernel(G, prior="p", n_draws=4000).spread([{0}, {3, 4}])
    found = model.kernel_.set_params(n_draws=4000).spread([{0}, {3, 4}])
    np.testing.assert_allclose(found, truth, rtol=0.05)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("given", ["steps", "times", "order"])
def test_the_objective_climbs_to_a_mode_of_the_posterior(given, seed):
    G, prior, steps = random_graph(7, seed), pk.Beta(1.5, 3), given == "steps"
    cascades, times = simulate(G, 30, seed)
    model = pk.CascadeModel(G, steps, prior=prior).fit(
        cascades, None if given == "order" else times
    )
    if given == "order":
        times = [range(len(cascade)) for cascade in cascades]
    p = model.probabilities_
    peak = log_posterior(p, prior, cascades, times, steps)
    assert model.objective_[-1] == pytest.approx(peak)
    assert (np.diff(model.objective_) >= 0).all()
    for arc in p:
        for change in (0.98, 1.02):
            assert log_posterior(p | {arc: p[arc] * change}, prior, cascades, times, steps) < peak


def test_a_flat_prior_gives_frequencies_and_the_pooled_value_for_an_untried_arc():
    G = nx.DiGraph(["ab", "ac", "ad", "ef"])
    cascades = [["a", "b", "c"], ["a", "b"], ["a", "b"], ["a", "b"]]
    p = pk.CascadeModel(G, prior=pk.Beta(1, 1)).fit(cascades).probabilities_
    expected = {("a", "b"): 1, ("a", "c"): 0.25, ("a", "d"): 0, ("e", "f"): 5.5 / 13}
    assert p == pytest.approx(expected, abs=1e-4)


def test_the_default_prior_is_stronger_where_arcs_are_alike():
    def strength(G):
        prior = pk.CascadeModel(G, steps=True).fit(*simulate(G, 200, 0)).prior_
        return prior.a + prior.b

    alike = random_graph(20, 0)
    nx.set_edge_attributes(alike, 0.3, "p")
    assert strength(alike) > 4 * strength(random_graph(20, 0, most=0.9))


def test_blocks_of_any_size_give_the_same_fit(monkeypatch):
    G = random_graph(10, 1)
    data = simulate(G, 30, 1)
    expected = pk.CascadeModel(G, steps=True).fit(*data).probabilities_
    monkeypatch.setattr(em, "_ARCS_AT_ONCE", 7)
    assert pk.CascadeModel(G, steps=True).fit(*data).probabilities_ == expected


def test_steps_that_the_graph_cannot_explain_give_a_warning():
    with pytest.warns(UserWarning, match="Only 0% of the adoptions") as caught:
        pk.CascadeModel(nx.DiGraph([(1, 0)]), steps=True).fit([[0, 1]], [[0, 1]])
    assert caught[0].filename == __file__

"""Seeds from reverse-reachable sets, and their certificate, against brute force."""

from itertools import combinations

import joblib
import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import probkern as pk
from probkern.kernels.cascades import reverse
from tests.kernels.cascades.oracle import epidemic, exact, graph_of, random_arcs

PAIRS = list(combinations(range(6), 2))
CASES = [
    ("ic", None, None),
    ("ic", None, 1),
    ("ic", (0.5, 1.0), 2),
    ("lt", None, None),
    ("lt", (2.0, 1.0), 2),
    ("sir", None, None),
    ("sir", None, 2),
]


def kernel_and_spreads(model, beta, steps):
    """A kernel on six nodes, and the exact spread of each pair."""
    arcs = random_arcs(5, 6, 7, model)
    options = {"prior": pk.Beta(*beta) if beta else "p", "max_steps": steps}
    if model == "sir":
        arcs = [(u, v, p / 3) for u, v, p in arcs]
        options["recovery"] = 0.25
        reach = epidemic(6, arcs, 0.25, PAIRS, steps)
    else:
        reach = exact(6, arcs, model, PAIRS, beta=beta, steps=steps)["reach"]
    c = pk.CascadeKernel(graph_of(6, arcs), model, **options)
    return c, dict(zip(PAIRS, reach.sum(axis=1), strict=True))


@pytest.mark.parametrize(("model", "beta", "steps"), CASES)
def test_the_certificate_holds_against_brute_force(model, beta, steps):
    c, spreads = kernel_and_spreads(model, beta, steps)

    def slack(**options):
        seeds, ratio = c.best_seeds(2, return_ratio=True, **options)
        return spreads[tuple(sorted(seeds))] / max(spreads.values()) - ratio

    assert 0 <= slack(method="reverse") < 0.3
    c.set_params(n_draws=1)  # so that the default method chooses badly
    for state in range(4):
        c.set_params(random_state=state)
        assert slack(method="reverse", n_sets=30) >= 0
        assert slack(n_sets=3000) >= 0


@pytest.mark.parametrize(("model", "beta", "steps"), CASES)
def test_the_sets_estimate_every_spread(model, beta, steps):
    c, spreads = kernel_and_spreads(model, beta, steps)
    search = reverse.ReverseSearch(c._diffusion(), 0, steps, 2, np.arange(6), 10)
    sizes, members, _ = search._draw(0, slice(0, 50_000))
    rows = sparse.csr_array((np.ones(members.size), members, np.r_[0, sizes.cumsum()])).toarray()
    estimates = [6 * rows[:, pair].any(axis=1).mean() for pair in PAIRS]
    np.testing.assert_allclose(estimates, list(spreads.values()), atol=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_no_candidates_cover_more_than_the_ceiling(seed):
    rng = np.random.default_rng(seed)
    rows, candidates = rng.random((40, 10)) < 0.15, np.sort(rng.choice(10, 8, replace=False))
    sets = reverse.Sets(rows.sum(axis=1), rows.nonzero()[1], 0)
    seeds, covered, ceiling = reverse.cover_greedily(sets, 3, candidates, 10)
    best = max(rows[:, some].any(axis=1).sum() for some in combinations(candidates, 3))
    assert len(set(seeds) & set(candidates)) == 3
    assert covered == rows[:, seeds].any(axis=1).sum()
    assert (1 - 1 / np.e) * ceiling <= covered <= best <= ceiling


@pytest.mark.parametrize("p", [0.002, 0.05, 0.5, 0.95])
@pytest.mark.parametrize("risk", [0.005, 0.25])
def test_each_limit_fails_no_more_often_than_its_risk(p, risk):
    counts = range(501)
    chances = stats.binom.pmf(counts, 500, p)
    assert chances @ [reverse.lower_limit(count, risk) > 500 * p for count in counts] <= risk
    assert chances @ [reverse.upper_limit(count, risk) < 500 * p for count in counts] <= risk


def test_the_certificate_is_counted_on_fresh_sets():
    # In the sets that chose them, 20 of these nodes would seem to reach 400.
    c = pk.CascadeKernel(nx.empty_graph(400))
    _, ratio = c.best_seeds(20, method="reverse", return_ratio=True, n_sets=20)
    assert ratio < 0.2


def test_candidates_and_names():
    G = nx.DiGraph([("hub", leaf) for leaf in "abcdef"] + [("x", "y"), ("y", "z")])
    c = pk.CascadeKernel(G, prior=1)
    options = {"method": "reverse", "return_ratio": True, "n_sets": 5000}
    assert c.best_seeds(4, **options)[0] == ["hub", "x", "a", "b"]
    seeds, ratio = c.best_seeds(1, candidates=iter("ayx"), **options)
    assert seeds == ["x"]
    assert ratio > 0.8  # of the best candidate, and not of the hub
    assert c.best_seeds(0, **options) == ([], 1.0)
    assert c.best_seeds(2, candidates={"a", "y"}, **options) == (["y", "a"], 1.0)


@pytest.mark.parametrize("options", [{}, {"model": "sir", "max_steps": 30}])
def test_results_do_not_depend_on_threads_blocks_or_pauses(monkeypatch, options):
    c = pk.CascadeKernel(nx.gnm_random_graph(300, 1500, seed=0), prior=0.2, **options)
    asked = {"method": "reverse", "return_ratio": True, "n_sets": 800 if options else 4000}
    monkeypatch.setattr(reverse, "_PILOT_SETS", 16)
    with joblib.parallel_config(n_jobs=1):
        alone = c.best_seeds(3, **asked)
    monkeypatch.setattr(reverse, "_BLOCK_WORK", 2**15)
    with joblib.parallel_config(n_jobs=2):
        assert c.best_seeds(3, **asked) == alone


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "rr"}, "method must be 'greedy' or 'reverse'"),
        ({"method": "reverse", "score": np.sum}, "every node counts 1"),
        ({"return_ratio": True, "score": np.sum}, "every node counts 1"),
        ({"return_ratio": "yes"}, "True or False"),
        ({"return_ratio": True, "confidence": 95}, "between 0 and 1"),
        ({"method": "reverse", "n_sets": 0}, "n_sets must be an integer"),
        ({"method": "reverse", "n_sets": 2**31}, "n_sets may be up to"),
        ({"n_sets": 100}, "n_sets applies only"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        pk.CascadeKernel(nx.path_graph(3)).best_seeds(1, **options)

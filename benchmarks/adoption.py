"""`CascadeModel`: the arcs' probabilities, the next adopter, and the final size."""

from collections.abc import Iterator

import networkx as nx
import numpy as np
import pandas as pd
from common import Figure, Heading, Options
from prediction import FIRST_TEST, N_SEEDS, QuickRBF
from scipy import sparse
from sklearn.metrics import r2_score

import probkern as pk

N_PREFIXES = 50
LENGTHS = (1, 2, 5, 10, 20)  # at which the intervals are checked


def simulate(G, n_cascades, rng):
    """Independent cascades from one to three seeds, with the step of each adoption."""
    cascades, steps = [], []
    for _ in range(n_cascades):
        newest = rng.choice(len(G), rng.integers(1, 4), replace=False).tolist()
        step_of = dict.fromkeys(newest, 0)
        while newest:
            step = step_of[newest[0]] + 1
            reached = {v for u in newest for v, arc in G[u].items() if rng.random() < arc["p"]}
            newest = rng.permutation(sorted(reached - step_of.keys())).tolist()
            step_of |= dict.fromkeys(newest, step)
        cascades.append(list(step_of))
        steps.append(list(step_of.values()))
    return cascades, steps


def held(model, cascades, times, lengths, **options):
    """The share of prefixes whose interval holds the final size. `lengths` gives each cascade's."""
    found = []
    for cascade, clock in zip(cascades, times or [None] * len(cascades), strict=True):
        for k in (k for k in lengths(clock) if k <= len(cascade)):
            _, lower, upper = model.final_size(cascade[:k], clock and clock[:k], **options)
            found.append(lower <= len(cascade) <= upper)
    return np.mean(found)


def simulated(seed: int) -> Iterator[Figure]:
    rng = np.random.default_rng(seed)
    G = nx.powerlaw_cluster_graph(200, 2, 0.3, seed=seed).to_directed()
    truth = dict(zip(G.edges, rng.beta(2, 6, len(G.edges)), strict=True))
    nx.set_edge_attributes(G, truth, "p")

    def error(model):
        fitted = model.probabilities_
        return np.mean([abs(fitted[arc] - p) for arc, p in truth.items()])

    for n in (1000, 10_000):
        cascades, steps = simulate(G, n, rng)
        model = pk.CascadeModel(G, steps=True).fit(cascades, steps)
        from_order = pk.CascadeModel(G).fit(cascades)
        case, peer = f"{n:,} cascades, with their steps", "their order alone"
        yield Figure(case, "mean error", error(model), peer, error(from_order), rival=False)
    falls = np.mean(np.diff(model.objective_) < 0)
    yield Figure(case, "% of steps that fell", falls, peer, None)

    def whole_steps(clock):
        return np.searchsorted(clock, [0, 1, 2], "right")[: clock[-1] + 1]

    share = held(model, *simulate(G, 500, rng), whole_steps, whole_steps=True)
    yield Figure(case, "% held", share, peer, None)


def counting(cascades, n_nodes):
    """Ranks by who followed the last ten adopters, weighted by 1/lag and 0.7 for each step back."""
    pairs = [np.triu_indices(len(cascade), 1) for cascade in cascades]
    first, second, lags = np.hstack(
        [[np.take(c, i), np.take(c, j), j - i] for c, (i, j) in zip(cascades, pairs, strict=True)]
    )
    followers = sparse.csr_array((1 / lags, (first, second)), shape=(n_nodes, n_nodes))
    popularity = np.bincount(np.concatenate(cascades), minlength=n_nodes)

    def rank(adopters):
        latest = adopters[::-1][:10]
        scores = 0.7 ** np.arange(len(latest)) @ followers[latest]
        scores += 0.1 * popularity / popularity.max()
        scores[adopters] = -1
        return np.argsort(-scores, kind="stable")[:10].tolist()

    return rank


def reciprocal_rank(rank, cascades):
    found = []
    for cascade in cascades:
        for k in range(1, min(len(cascade), N_PREFIXES + 1)):
            ranked = rank(cascade[:k])
            found.append(1 / (1 + ranked.index(cascade[k])) if cascade[k] in ranked else 0)
    return np.mean(found)


def read(folder):
    """The graph, with its nodes numbered from 0, and each cascade's nodes and times."""
    edges, rows = (pd.read_csv(folder / f"{name}.csv.gz") for name in ("edges", "cascades"))
    ids = np.unique(np.r_[edges.source, edges.target, rows.node])
    G = nx.empty_graph(ids.size, nx.DiGraph)
    G.add_edges_from(np.searchsorted(ids, edges[["target", "source"]].to_numpy()).tolist())
    groups = rows.assign(node=np.searchsorted(ids, rows.node)).groupby("cascade")
    return G, groups.node.agg(list).tolist(), groups.time.agg(list).tolist()


def observed(name: str, options: Options) -> Iterator[Figure]:
    G, cascades, times = read(options.data / name)
    split, end = FIRST_TEST[name], len(cascades)
    if options.dev:
        split, end = split * 3 // 4, split
    train, test, test_times = cascades[:split], cascades[split:end], times[split:end]
    model = pk.CascadeModel(G).fit(train, times[:split])

    ours = reciprocal_rank(model.next_adopters, test)
    theirs = reciprocal_rank(counting(train, len(G)), test)
    yield Figure(f"{name}: next adopter", "reciprocal rank", ours, "counting", theirs)

    def seeds_and_growth(some):
        long = [cascade for cascade in some if len(cascade) >= N_SEEDS]
        X = pk.CascadeKernel(G).encode([cascade[:N_SEEDS] for cascade in long])
        return X, np.log1p([len(cascade) - N_SEEDS for cascade in long])

    X, y = seeds_and_growth(test)
    rbf = r2_score(y, pk.GPRegressor(QuickRBF(3.0)).fit(*seeds_and_growth(train)).predict(X))
    for source, clocks in (("order", None), ("times", test_times)):
        sizes = [
            model.final_size(cascade[:N_SEEDS], clocks and clocks[i][:N_SEEDS]).estimate
            for i, cascade in enumerate(test)
            if len(cascade) >= N_SEEDS
        ]
        score = r2_score(y, np.log1p(np.array(sizes) - N_SEEDS))
        case, peer = f"{name}: final size from {source}", "RBF on the seeds"
        yield Figure(case, "R²", score, peer, rbf)
        share = held(model, test, clocks, lambda _: LENGTHS)
        yield Figure(case, "% held", share, peer, None)


def figures(options: Options) -> Iterator[Figure | Heading]:
    yield Heading("Simulated cascades")
    yield from simulated(100 if options.dev else 0)
    yield Heading("Real cascades")
    for name in FIRST_TEST:
        yield from observed(name, options)

"""Predict log(1 + later adopters) from the first adopters."""

from collections.abc import Iterator

import networkx as nx
import numpy as np
import pandas as pd
from common import Figure, Options
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import probkern as pk

FIRST_TEST = {"android": 543, "christianity": 470, "twitter": 456}
N_SEEDS = 5


class QuickRBF(RBF):
    """The same values, without the columns of nodes that are never seeds."""

    def __call__(self, X, Y=None, eval_gradient=False):
        if Y is None:
            X = X[:, X.any(axis=0)]
        return super().__call__(X, Y, eval_gradient)


def generative(G, X, y, X_new):
    """Independent cascade with the best one p, and a straight line fitted on top."""

    def expected(p, rows):
        c = pk.CascadeKernel(G, prior=p)
        counts = pk.RandomFeatures(c).fit_transform(rows) * np.sqrt(256)
        return np.log1p(counts - rows.sum(axis=1, keepdims=True)).mean(axis=1, keepdims=True)

    fits = {p: expected(p, X) for p in np.geomspace(0.002, 0.5, 17)}
    p = max(fits, key=lambda p: LinearRegression().fit(fits[p], y).score(fits[p], y))
    return LinearRegression().fit(fits[p], y).predict(expected(p, X_new))


def predictions(G, sets, y, n_train):
    count = pk.CascadeKernel(G, prior=pk.Beta(1, 9), log1p=True)
    nodes = pk.CascadeKernel(G, prior=pk.Beta(1, 9), output="nodes", normalize=True)
    X = count.encode(sets)
    X, X_new, y = X[:n_train], X[n_train:], y[:n_train]
    total = 0.1 * count + 1.0 * nodes + 1.0 * QuickRBF(3.0) + pk.DegreeKernel(G)
    kernels = pk.DegreeKernel(G), QuickRBF(3.0), count, nodes, total
    return [
        generative(G, X, y, X_new),
        *(pk.GPRegressor(k).fit(X, y).predict(X_new) for k in kernels),
    ]


def simulated(exposures, seed):
    """Each arc fires with its own hidden probability, and a node adopts at that many exposures."""
    G, rng = nx.powerlaw_cluster_graph(500, 3, 0.3, seed=seed), np.random.default_rng(seed)
    tails, heads = np.array(G.to_directed().edges).T
    chances = rng.beta(2, 20, tails.size) if exposures == 1 else rng.beta(8, 8, tails.size)
    sets, later = [rng.choice(500, rng.integers(1, 21), replace=False) for _ in range(800)], []
    for seeds in sets:
        live, active = rng.random(tails.size) < chances, np.isin(np.arange(500), seeds)
        while (
            new := (np.bincount(heads[live & active[tails]], minlength=500) >= exposures) & ~active
        ).any():
            active |= new
        later.append(active.sum() - seeds.size)
    return G, sets, np.log1p(later), 400


def observed(folder, dev):
    edges, rows = (pd.read_csv(folder / f"{name}.csv.gz") for name in ("edges", "cascades"))
    G = nx.from_pandas_edgelist(edges, "target", "source", create_using=nx.DiGraph)
    G.add_nodes_from(rows.node)
    cascades, first_test = rows.groupby("cascade").node.agg(list), FIRST_TEST[folder.name]
    cascades = cascades[cascades.map(len) >= N_SEEDS]
    n_train = int((cascades.index < first_test).sum())
    if dev:
        cascades, n_train = cascades.iloc[:n_train], n_train * 2 // 3
    sets = [users[:N_SEEDS] for users in cascades]
    return G, sets, np.log1p(cascades.map(len).to_numpy() - N_SEEDS), n_train


def compare(name: str, problems: list[tuple]) -> Iterator[Figure]:
    scores = [
        [r2_score(y[n_train:], guess) for guess in predictions(G, sets, y, n_train)]
        for G, sets, y, n_train in problems
    ]
    fitted, degrees, rbf, count, nodes, total = np.mean(scores, axis=0)
    case = f"{name}: the sum"
    yield Figure(case, "R²", total, "RBF on the seeds", rbf)
    yield Figure(case, "R²", total, "a fitted cascade model", fitted)
    yield Figure(case, "R²", total, "`DegreeKernel` alone", degrees, rival=False)
    yield Figure(
        f"{name}: the better cascade kernel", "R²", max(count, nodes), "RBF on the seeds", rbf
    )


def figures(options: Options) -> Iterator[Figure]:
    seeds = [100] if options.dev else [0, 1, 2]
    for name, exposures in (("simulated", 1), ("simulated with two exposures", 2)):
        yield from compare(name, [simulated(exposures, seed) for seed in seeds])
    for name in FIRST_TEST:
        yield from compare(name, [observed(options.data / name, options.dev)])

"""Cascades beside CyNetDiff, and their memory on a large graph."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Iterator

import joblib
import networkx as nx
import numpy as np
from common import Figure, Heading, Options, best_times, growth
from cynetdiff.models import IndependentCascadeModel, LinearThresholdModel
from scipy import sparse

import probkern as pk

GRAPHS = {
    "Facebook": ("facebook_combined", nx.Graph),
    "wiki-Vote": ("wiki-Vote", nx.DiGraph),
    "NetHEPT": ("nethept", nx.MultiGraph),
}
MODELS = {"IC, p = 0.01": ("ic", 0.01), "IC, p = 0.1": ("ic", 0.1), "LT": ("lt", None)}


def peer_of(G, nodes, model, p):
    """CyNetDiff on the same model, with parallel arcs merged, as probkern merges them."""
    A = nx.to_scipy_sparse_array(G, nodes, weight=None)
    A.setdiag(0)
    A.eliminate_zeros()
    arcs = A.indptr[:-1].astype(np.uint32), A.indices.astype(np.uint32)
    if model == "lt":
        weights = A.data / A.sum(axis=0)[A.indices]
        return LinearThresholdModel(*arcs, influence=weights.astype(np.float32), rng=0)
    if A.data.max() == 1:
        return IndependentCascadeModel(*arcs, activation_prob=p, rng=0)
    chances = (1 - (1 - p) ** A.data).astype(np.float32)
    return IndependentCascadeModel(*arcs, activation_probs=chances, rng=0)


def compare(case: str, G: nx.Graph, model: str, p: float | None) -> Iterator[Figure]:
    few, many = (pk.CascadeKernel(G, model, prior=p, n_draws=n) for n in (10_000, 256))
    peer, rng = peer_of(G, few.nodes, model, p), np.random.default_rng(0)
    sets = [rng.choice(len(G), 10, replace=False).tolist() for _ in range(1000)]
    X = few.encode([[few.nodes[i] for i in seeds] for seeds in sets], sparse=True)
    singles = [X[[i]] for i in range(3)]

    def theirs(some, n_worlds):
        return np.mean([peer.compute_marginal_gains(seeds, [], n_worlds)[0] for seeds in some])

    # The peer's time is in proportion to the samples, so it runs as many as take about a second.
    start = time.perf_counter()
    theirs(sets, 1)
    n_worlds = int(np.clip(1 / (time.perf_counter() - start), 1, 256))
    with joblib.parallel_config(n_jobs=1):
        alone = min(100 * n_worlds, 10_000)
        one = best_times(
            lambda: theirs(sets[:3], alone), lambda: [few.spread(x) for x in singles], repeats=2
        )
        shared = best_times(lambda: theirs(sets, n_worlds), lambda: many.spread(X), repeats=4)
    whole, expected = shared[0] * 256 / n_worlds, theirs(sets, n_worlds)
    np.testing.assert_allclose(many.spread(X).mean(), expected, rtol=0.15)
    yield Figure(case, "time for one set", one[1] / 3, "CyNetDiff", one[0] / 3 * 10_000 / alone)
    yield Figure(case, "time for 1,000 sets", shared[1], "CyNetDiff", whole)
    with joblib.parallel_config(n_jobs=2):
        (threaded,) = best_times(lambda: many.spread(X), repeats=4)
    yield Figure(case, "time for 1,000 sets, on two threads", threaded, "CyNetDiff", whole)


def large(prior: float, output: str, n_worlds: int) -> tuple[float, int]:
    """Seconds and added bytes. It runs in a process of its own, whose peak is then this run's."""
    n, rng = 10**6, np.random.default_rng(0)
    arrays = (
        np.ones(10 * n),
        rng.integers(n, size=10 * n, dtype=np.int32),
        np.arange(n + 1, dtype=np.int32) * 10,
    )
    A = sparse.csr_array(arrays, shape=(n, n))
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    c = pk.CascadeKernel(A, prior=prior, output=output, n_draws=n_worlds)
    c(c.encode(rng.integers(n, size=(1000, 10)), sparse=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024)


def figures(options: Options) -> Iterator[Figure | Heading]:
    yield Heading("Spread")
    for name, (file, kind) in GRAPHS.items():
        G = nx.read_edgelist(options.data / f"{file}.txt.gz", create_using=kind, nodetype=int)
        for title, (model, p) in MODELS.items():
            yield from compare(f"{name}, {title}", G, model, p)
    yield Heading("A million nodes")
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for prior, output, few, many in [(0.01, "count", 256, 16_384), (0.2, "nodes", 8, 32)]:
            small, big = (pool.apply(large, (prior, output, n)) for n in (few, many))
            case = f'p = {prior}, `"{output}"`, {many:,} samples'
            yield from growth(f"{few} samples", small, case, big)

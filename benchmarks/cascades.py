"""Cascades beside CyNetDiff, and their memory on a large graph.

Usage: python benchmarks/cascades.py FOLDER, where FOLDER holds the three gzipped edge lists below.
"""

import multiprocessing
import resource
import sys
import time
from pathlib import Path

import joblib
import networkx as nx
import numpy as np
from common import best_times, print_machine, print_table
from cynetdiff.models import IndependentCascadeModel, LinearThresholdModel
from scipy import sparse

import probkern as pk

GRAPHS = {"facebook_combined": nx.Graph, "wiki-Vote": nx.DiGraph, "nethept": nx.MultiGraph}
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


def compare(G, model, p):
    few, many = (pk.CascadeKernel(G, model, prior=p, n_draws=n) for n in (10_000, 256))
    peer, rng = peer_of(G, few.nodes, model, p), np.random.default_rng(0)
    sets = [rng.choice(len(G), 10, replace=False).tolist() for _ in range(1000)]
    X = few.encode([[few.nodes[i] for i in seeds] for seeds in sets], sparse=True)
    singles = [X[[i]] for i in range(3)]

    def theirs(some, n_worlds):
        return np.mean([peer.compute_marginal_gains(seeds, [], n_worlds)[0] for seeds in some])

    # The peer's time is in proportion to the worlds, so it runs as many as take about a second.
    start = time.perf_counter()
    theirs(sets, 1)
    n_worlds = int(np.clip(1 / (time.perf_counter() - start), 1, 256))
    with joblib.parallel_config(n_jobs=1):
        alone = min(100 * n_worlds, 10_000)
        one = best_times(
            lambda: theirs(sets[:3], alone), lambda: [few.spread(x) for x in singles], repeats=2
        )
        shared = best_times(lambda: theirs(sets, n_worlds), lambda: many.spread(X), repeats=4)
    with joblib.parallel_config(n_jobs=2):
        (threaded,) = best_times(lambda: many.spread(X), repeats=4)
    whole = shared[0] * 256 / n_worlds
    return (
        f"{many.spread(X).mean():,.1f} / {theirs(sets, n_worlds):,.1f}",
        f"{one[0] * 10_000 / alone / one[1]:.1f}",
        f"{shared[1]:.3f} s",
        f"{whole / shared[1]:,.0f}",
        f"{whole / threaded:,.0f}",
    )


def large(model, prior, output, n_worlds):
    """In a process of its own, whose peak is then this run's."""
    n, rng = 10**6, np.random.default_rng(0)
    arrays = (
        np.ones(10 * n),
        rng.integers(n, size=10 * n, dtype=np.int32),
        np.arange(n + 1, dtype=np.int32) * 10,
    )
    A = sparse.csr_array(arrays, shape=(n, n))
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    c = pk.CascadeKernel(A, model, prior=prior, output=output, n_draws=n_worlds)
    c(c.encode(rng.integers(n, size=(1000, 10)), sparse=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return f"{time.perf_counter() - start:.0f} s", f"{peak * 1024 / 1e9:.2f} GB"


def large_runs():
    for run in [
        ("ic", 0.01, "count", 256),
        ("ic", 0.01, "count", 16_384),
        ("ic", 0.2, "count", 16),
        ("ic", 0.2, "count", 64),
        ("ic", 0.2, "nodes", 16),
        ("lt", "1/in-degree", "count", 64),
    ]:
        with multiprocessing.get_context("forkserver").Pool(1) as pool:
            yield *run, *pool.apply(large, run)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print_machine()
    header = "model", "prior", "output", "worlds", "time", "memory"
    print_table("1,000 sets on a million nodes", header, large_runs())
    graphs = {
        name: nx.read_edgelist(Path(sys.argv[1], f"{name}.txt.gz"), create_using=kind, nodetype=int)
        for name, kind in GRAPHS.items()
    }
    print_table(
        "Speed, as a multiple of CyNetDiff's",
        [
            "graph",
            "model",
            "spread / peer's",
            "one set",
            "time of 1,000",
            "1,000 sets",
            "two threads",
        ],
        (
            (name, title, *compare(G, *m))
            for name, G in graphs.items()
            for title, m in MODELS.items()
        ),
    )

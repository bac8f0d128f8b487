"""Fifty seeds on NetHEPT: reverse-reachable sets beside the default greedy search."""

from collections.abc import Iterator

import joblib
import networkx as nx
from common import Figure, Options, best_times

import probkern as pk

N_SEEDS = 50
MODELS = {"weighted cascade": "ic", "LT": "lt"}
PEER = '`method="greedy"`'


def compare(case: str, G: nx.Graph, model: str) -> Iterator[Figure]:
    c = pk.CascadeKernel(G, model, prior="1/in-degree")
    chosen = {}

    def choose(method: str, **options: bool) -> None:
        chosen[method] = c.best_seeds(N_SEEDS, method=method, **options)

    with joblib.parallel_config(n_jobs=1):
        ours, theirs = best_times(
            lambda: choose("reverse", return_ratio=True), lambda: choose("greedy"), repeats=2
        )
    seeds, ratio = chosen["reverse"]
    judge = pk.CascadeKernel(G, model, prior="1/in-degree", n_draws=50_000, random_state=1)
    spread, greedy_spread = judge.spread([set(seeds), set(chosen["greedy"])])
    _, greedy_ratio = c.best_seeds(N_SEEDS, return_ratio=True)
    yield Figure(case, "time", ours, PEER, theirs)
    yield Figure(case, "spread", spread, PEER, greedy_spread)
    yield Figure(case, "certified ratio", ratio, PEER, greedy_ratio)


def figures(options: Options) -> Iterator[Figure]:
    G = nx.read_edgelist(options.data / "nethept.txt.gz", nodetype=int)  # merges parallel edges
    for title, model in MODELS.items():
        yield from compare(f"NetHEPT, {title}", G, model)

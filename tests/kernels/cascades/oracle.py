"""Cascades by enumerating every live-edge sample, on arcs (u, v, p) between the nodes 0 … n − 1."""

import math
from functools import cache
from itertools import product

import networkx as nx
import numpy as np
from scipy import special


def graph_of(n, arcs):
    G = nx.MultiDiGraph()
    G.add_nodes_from(range(n))
    G.add_weighted_edges_from(arcs, weight="p")
    return G


def random_arcs(seed, n, m, model):
    rng = np.random.default_rng(seed)
    pairs = [rng.choice(n, 2, replace=False).tolist() for _ in range(m)]
    most = max(sum(v == w for _, v in pairs) for w in range(n)) if model == "lt" else 1
    return [(u, v, rng.uniform(0.2, 1) / most) for u, v in pairs]


def live_edge_samples(n, arcs, model):
    if model == "ic":
        options = [[(p, (u, v)), (1 - p, None)] for u, v, p in arcs]
    else:
        options = [[(p, (u, v)) for u, v, p in arcs if v == w] for w in range(n)]
        options = [[*some, (1 - sum(p for p, _ in some), None)] for some in options]
    for choice in product(*options):
        yield math.prod(p for p, _ in choice), [arc for _, arc in choice if arc]


def moments(n, arcs, model, sets, steps, log1p):
    total = {"reach": 0, "count": 0, "nodes": 0}
    for chance, live in live_edge_samples(n, arcs, model):
        R = np.zeros((len(sets), n))
        for row, seeds in zip(R, sets, strict=True):
            reached = set(seeds)
            for _ in range(steps or n):
                reached |= {v for u, v in live if u in reached}
            row[list(reached)] = 1
        f = np.log1p(R.sum(axis=1)) if log1p else R.sum(axis=1)
        for name, value in (("reach", R), ("count", np.outer(f, f)), ("nodes", R @ R.T)):
            total[name] = total[name] + chance * value
    return total


def exact(n, arcs, model, sets, *, beta=None, steps=None, shared="worlds", log1p=False):
    """The reach, and both kernels."""
    rule = [(1.0, arcs)]
    if beta:
        x, w = special.roots_jacobi(16, beta[1] - 1, beta[0] - 1)
        into = [sum(v == t for _, v, _ in arcs) if model == "lt" else 1 for t in range(n)]
        rule = [
            (weight, [(u, v, p / into[v]) for u, v, _ in arcs])
            for p, weight in zip((x + 1) / 2, w / w.sum(), strict=True)
        ]
    total = {"reach": 0, "count": 0, "nodes": 0}
    for weight, given in rule:
        found = moments(n, given, model, sets, steps, log1p)
        if shared == "parameters":
            q = found["reach"]
            f = np.log1p(q.sum(axis=1)) if log1p else q.sum(axis=1)
            found |= {"count": np.outer(f, f), "nodes": q @ q.T}
        total = {name: total[name] + weight * found[name] for name in total}
    return total


def epidemic(n, arcs, recovery, sets, steps):
    """SIR as a Markov chain on who is susceptible, infectious and recovered: each set's reach."""

    def outcomes(chances):
        for happened in product((False, True), repeat=len(chances)):
            pairs = list(zip(chances.items(), happened, strict=True))
            chance = math.prod(p if yes else 1 - p for (_, p), yes in pairs)
            yield chance, frozenset(node for (node, _), yes in pairs if yes)

    @cache
    def reach(infectious, infected, left):
        if not infectious or left == 0:
            return np.isin(np.arange(n), list(infected)).astype(float)
        exposure = {
            w: 1 - math.prod(1 - p for u, v, p in arcs if v == w and u in infectious)
            for w in set(range(n)) - infected
        }
        total, unchanged = 0, 0
        for a, caught in outcomes(exposure):
            for b, cured in outcomes(dict.fromkeys(infectious, recovery)):
                if left is None and not caught and not cured:
                    unchanged = a * b
                else:
                    after = reach(infectious - cured | caught, infected | caught, left and left - 1)
                    total = total + a * b * after
        return total / (1 - unchanged)

    return np.array([reach(frozenset(seeds), frozenset(seeds), steps) for seeds in sets])

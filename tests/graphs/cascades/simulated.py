"""Independent cascades with known probabilities, and their likelihood from its definition."""

import math

import networkx as nx
import numpy as np


def random_graph(n_nodes, seed, most=0.6):
    G = nx.gnm_random_graph(n_nodes, 3 * n_nodes, seed=seed, directed=True)
    chances = np.random.default_rng(seed).uniform(0.05, most, len(G.edges))
    nx.set_edge_attributes(G, dict(zip(G.edges, chances, strict=True)), "p")
    return G


def simulate(G, n_cascades, seed):
    """Each from one or two seeds. Returns the adopters and their steps."""
    rng, cascades, steps = np.random.default_rng(seed), [], []
    for _ in range(n_cascades):
        newest = rng.choice(len(G), rng.integers(1, 3), replace=False).tolist()
        step_of = dict.fromkeys(newest, 0)
        while newest:
            step = step_of[newest[0]] + 1
            reached = {v for u in newest for v, arc in G[u].items() if rng.random() < arc["p"]}
            newest = rng.permutation(sorted(reached - step_of.keys())).tolist()
            step_of |= dict.fromkeys(newest, step)
        cascades.append(list(step_of))
        steps.append(list(step_of.values()))
    return cascades, steps


def log_posterior(p, prior, cascades, times, steps):
    total = sum((prior.a - 1) * math.log(q) + (prior.b - 1) * math.log1p(-q) for q in p.values())
    for cascade, clock in zip(cascades, times, strict=True):
        time, missed = dict(zip(cascade, clock, strict=True)), {}
        for (u, v), q in p.items():
            if u not in time:
                continue
            if v not in time or (steps and time[v] > time[u] + 1):
                total += math.log1p(-q)
            elif time[v] > time[u]:
                missed[v] = missed.get(v, 1) * (1 - q)
        total += sum(math.log1p(-miss) for miss in missed.values())
    return total

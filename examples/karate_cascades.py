"""Learn from observed cascades in Zachary's karate club, then choose whom to tell first.

The cascades are simulated, by a rule that no kernel here knows: a member joins once two friends
have each passed the word on.
"""

import networkx as nx
import numpy as np
from sklearn.gaussian_process.kernels import RBF

import probkern as pk

G, rng = nx.karate_club_graph(), np.random.default_rng(0)
friends = nx.to_numpy_array(G, weight=None)


def observe(seeds):
    told, active = friends * (rng.random(friends.shape) < 0.6), np.isin(list(G), list(seeds))
    while (new := (active @ told >= 2) & ~active).any():
        active |= new
    return active.sum()


seed_sets = [rng.choice(34, rng.integers(1, 7), replace=False) for _ in range(300)]
y = np.log([observe(seeds) for seeds in seed_sets])

count = pk.CascadeKernel(G, prior=pk.Beta(1, 4), log1p=True)
nodes = pk.CascadeKernel(G, prior=pk.Beta(1, 4), output="nodes", normalize=True)
X = count.encode(seed_sets)
kernels = {"RBF": RBF(3.0), "sum": 0.1 * count + 1.0 * nodes + 1.0 * RBF(3.0) + pk.DegreeKernel(G)}
for name, kernel in kernels.items():
    gp = pk.GPRegressor(kernel).fit(X[:200], y[:200])
    print(f"R² of log spread, {name}: {gp.score(X[200:], y[200:]):.2f}")

choices = {"the prior": count.best_seeds(3), "the data": count.best_seeds(3, score=gp.predict)}
for name, seeds in choices.items():
    print(
        f"Chosen by {name}: {seeds}, reaching {np.mean([observe(seeds) for _ in range(500)]):.1f}"
    )

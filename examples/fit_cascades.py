"""Learn how rumours travel in Zachary's karate club, and then follow a new one.

The rumours are simulated: the more often two members meet, the likelier one is to tell the other.
"""

import networkx as nx
import numpy as np

import probkern as pk

G, rng = nx.karate_club_graph(), np.random.default_rng(0)
truth = {(u, v): (meetings / 8) ** 1.5 for u, v, meetings in G.to_directed().edges(data="weight")}


def rumour():
    """Who heard it, in order, and on which day."""
    newest = [int(rng.integers(len(G)))]
    day_of = {newest[0]: 0}
    while newest:
        day = day_of[newest[0]] + 1
        told = {v for u in newest for v in G[u] if rng.random() < truth[u, v]}
        newest = rng.permutation(sorted(told - day_of.keys())).tolist()
        day_of |= dict.fromkeys(newest, day)
    return list(day_of), list(day_of.values())


cascades, days = zip(*(rumour() for _ in range(400)), strict=True)
model = pk.CascadeModel(G, steps=True).fit(cascades, days)
fitted = model.probabilities_
error = np.mean([abs(fitted[arc] - p) for arc, p in truth.items()])
print(f"Mean error of the {len(truth)} probabilities: {error:.2f}")

adopters, times = [5, 6, 0], [0, 1, 1]
print(f"After {adopters}, the likeliest to hear it next: {model.next_adopters(adopters, k=3)}")
estimate, lower, upper = model.final_size(adopters, times, whole_steps=True)
print(f"About {estimate:.0f} will hear it in the end (90% interval: {lower} to {upper})")
print(f"The two best to tell first: {model.kernel_.best_seeds(2)}")

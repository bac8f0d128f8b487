"""Find the topics of papers from who cites whom: for every paper, and then only where that is safe.

The citations are simulated. Most stay within a topic, and a paper's length is a weak hint of its own.
"""

import networkx as nx
import numpy as np

import probkern as pk

TOPICS, rng = np.array(["biology", "physics", "economics"]), np.random.default_rng(0)


def citations(n, within, between):
    """3n papers with about so many links within a topic and to each other one; their topics and lengths."""
    G = nx.planted_partition_graph(3, n, p_in=within / n, p_out=between / n, seed=0)
    kinds = np.repeat(np.arange(3), n)
    return G, TOPICS[kinds], rng.normal(12 + 3 * kinds, 4)


G, topics, _ = citations(50, within=6.5, between=0.45)
known, others = np.split(rng.permutation(150), [15])
classifier = pk.NodeClassifier(G).fit(known, topics[known])
print(f"From 15 labels, {classifier.score(others, topics[others]):.0%} of the guesses are right.\n")

G, topics, pages = citations(500, within=4.5, between=0.6)
known, others = np.split(rng.permutation(1500), [300])
labelled, blank = ({"paper": rows, "pages": pages[rows]} for rows in (known, others))
labeller = pk.Labeller(precision=0.9, graph=G, node="paper")
result = labeller.fit(labelled, topics[known], unlabelled=blank).label(blank)
right = (result.labels == topics[others])[result.accepted]
print(f"{result}\nIn fact {right.mean():.1%} of them are right.")

"""The support that each mention gives each entity of a document."""

import numpy as np

from .jit import jit


@jit
def supports(
    starts: np.ndarray,
    entities: np.ndarray,
    local: np.ndarray,
    pair_starts: np.ndarray,
    partners: np.ndarray,
    pair_scores: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """q[e, j] = max over j's candidates of their local score plus their pair score with entity e.

    Also the candidate that attains it, and its pair, which is −1 if it has none and so scores 0.
    """
    n_entities, n_mentions = pair_starts.size - 1, starts.size - 1
    q = np.empty((n_entities, n_mentions))
    best, pairs = np.empty(q.shape, np.int32), np.empty(q.shape, np.int32)
    bonus = np.zeros(n_entities)  # each entity's pair score with e
    pair_of = np.full(n_entities, -1, np.int32)
    for e in range(n_entities):
        for p in range(pair_starts[e], pair_starts[e + 1]):
            bonus[partners[p]] = pair_scores[p]
            pair_of[partners[p]] = p
        for j in range(n_mentions):
            top = -np.inf
            chosen = starts[j]
            for c in range(starts[j], starts[j + 1]):
                score = local[np.uint64(c)] + bonus[entities[np.uint64(c)]]
                # Written as selections, which compile to no branch.
                chosen = c if score > top else chosen
                top = score if score > top else top
            q[e, j] = top
            best[e, j] = chosen
            pairs[e, j] = pair_of[entities[chosen]]
        for p in range(pair_starts[e], pair_starts[e + 1]):
            bonus[partners[p]] = 0
            pair_of[partners[p]] = -1
    return q, best, pairs

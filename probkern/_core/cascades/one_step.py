"""What two seed sets gain from the arcs that they share, after one step."""

import numpy as np

from ..jit import jit


@jit
def shared_arcs(
    arcs: tuple, sets: tuple, misses: tuple, pairs: tuple, factor: float, threshold: bool
) -> np.ndarray:
    """For each pair of sets that meet, a sum over the nodes that are seeds of neither.

    Each argument is the (data, indices, indptr) of a sparse matrix, and `sets` and `misses` hold one
    for each side. `factor` multiplies the arcs' loads. Under independent cascade the terms are
    j − ab = ab · (the odds that a common seed reaches the node), and `misses` holds a and b. Under
    linear threshold they are the load from the common seeds, and `misses` holds ones. At a seed it is 0.
    """
    weights, targets, starts = arcs
    (_, left_seeds, left_starts), (_, right_seeds, right_starts) = sets
    (left, left_nodes, left_at), (right, right_nodes, right_at) = misses
    _, partners, rows = pairs
    own, common = np.zeros(starts.size - 1), np.zeros(starts.size - 1)
    is_seed, sums = np.zeros(starts.size - 1, np.bool_), np.zeros(partners.size)
    odds = np.empty(weights.size)
    for i in range(rows.size - 1):
        for at in range(left_at[i], left_at[i + 1]):
            own[left_nodes[at]] = left[at]
        for u in left_seeds[left_starts[i] : left_starts[i + 1]]:
            is_seed[u] = True
            for arc in range(starts[u], starts[u + 1]):
                odds[arc] = factor * weights[arc] if threshold else np.expm1(factor * weights[arc])
        for pair in range(rows[i], rows[i + 1]):
            j = partners[pair]
            for u in right_seeds[right_starts[j] : right_starts[j + 1]]:
                for arc in range(starts[u], starts[u + 1] if is_seed[u] else 0):
                    v = np.uint32(targets[arc])
                    common[v] += odds[arc] * (1 if threshold else 1 + common[v])
            for at in range(right_at[j], right_at[j + 1]):
                v = np.uint32(right_nodes[at])
                both = own[v] * right[at]  # it is 0 wherever the odds overflow
                sums[pair] += both * common[v] if both > 0 else 0
                common[v] = 0
        for at in range(left_at[i], left_at[i + 1]):
            own[left_nodes[at]] = 0
        for u in left_seeds[left_starts[i] : left_starts[i + 1]]:
            is_seed[u] = False
    return sums

"""What two seed sets gain from the arcs that they share, after one step."""

import numpy as np

from ..jit import jit


@jit
def shared_arcs(
    arcs: tuple, sets: tuple, loads: tuple, pairs: tuple, factor: float, threshold: bool
) -> np.ndarray:
    """For each pair of sets that meet, a sum over the nodes that are seeds of neither.

    Each argument is the (data, indices, indptr) of a sparse matrix, and `sets` and `loads` hold one
    for each side. A load is the sum of a set's arcs into a node, and is infinite at its seeds. Under
    linear threshold arcs are probabilities, and the terms are the load c of the common seeds. Under
    independent cascade they are −log(1 − p), and the terms are j − ab = e^(c − a − b) − e^(−a − b).
    `factor` multiplies every load.
    """
    weights, targets, starts = arcs
    (_, left_seeds, left_starts), (_, right_seeds, right_starts) = sets
    (left, left_nodes, left_at), (right, right_nodes, right_at) = loads
    _, partners, rows = pairs
    own, common = np.zeros(starts.size - 1), np.zeros(starts.size - 1)
    is_seed, sums = np.zeros(starts.size - 1, np.bool_), np.zeros(partners.size)
    for i in range(rows.size - 1):
        for at in range(left_at[i], left_at[i + 1]):
            own[left_nodes[at]] = left[at]
        for u in left_seeds[left_starts[i] : left_starts[i + 1]]:
            is_seed[u] = True
        for pair in range(rows[i], rows[i + 1]):
            j = partners[pair]
            for u in right_seeds[right_starts[j] : right_starts[j + 1]]:
                for arc in range(starts[u], starts[u + 1] if is_seed[u] else 0):
                    common[targets[arc]] += weights[arc]
            for at in range(right_at[j], right_at[j + 1]):
                v = right_nodes[at]
                c, both = factor * common[v], factor * (own[v] + right[at])
                if c > 0 and both < np.inf:
                    sums[pair] += c if threshold else -np.exp(c - both) * np.expm1(-c)
                common[v] = 0
        for at in range(left_at[i], left_at[i + 1]):
            own[left_nodes[at]] = 0
        for u in left_seeds[left_starts[i] : left_starts[i + 1]]:
            is_seed[u] = False
    return sums

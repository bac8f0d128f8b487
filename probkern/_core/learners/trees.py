"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), as plain arrays.

A labeller grows hundreds of small trees. scikit-learn's take longer to set up than to grow, and
draw from a stream that may change between its releases.
"""

import numpy as np

from ..jit import jit
from ..random import uniforms

_BLOCK = 128  # rows that descend a tree together


@jit
def _purity(counts: np.ndarray, total: np.ndarray) -> float:
    """Gini's criterion for a split with these counts on the left, up to a constant. More is better."""
    n_left = n_right = left = right = 0.0
    for c in range(total.size):
        rest = total[c] - counts[c]
        n_left += counts[c]
        left += counts[c] * counts[c]
        n_right += rest
        right += rest * rest
    return left / n_left + right / n_right


@jit
def _best_split(
    columns: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    total: np.ndarray,
    order: np.ndarray,
    tries: int,
    u: np.ndarray,
) -> tuple[int, float]:
    """The best of random splits on `tries` features that vary; feature −1 if none does."""
    counts = np.empty(total.size)
    values = np.empty(rows.size, np.float32)
    best_purity = -1.0
    feature, threshold = -1, 0.0
    tried = 0
    for i in range(order.size):
        j = i + int(u[i % u.size] * (order.size - i))
        order[i], order[j] = order[j], order[i]
        for k in range(rows.size):
            values[k] = columns[order[i], rows[k]]
        low, high = values.min(), values.max()
        cut = np.float32(low + u[-1 - tried] * (high - low))
        if cut >= high:
            continue
        counts[:] = 0
        for k in range(rows.size):
            counts[labels[rows[k]]] += values[k] <= cut
        purity = _purity(counts, total)
        if purity > best_purity:
            best_purity = purity
            feature, threshold = order[i], float(cut)
        tried += 1
        if tried == tries:
            break
    return feature, threshold


@jit
def grow(
    columns: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    n_classes: int,
    tries: int,
    seed: np.uint64,
    stream: np.uint64,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split until each leaf is pure.

    Node i sends a row to node child[i], or to the next if its feature exceeds the threshold. A leaf
    has feature −1, and its class in place of a child.
    """
    order = np.arange(columns.shape[0])
    most = 2 * rows.size
    feature = np.full(most, -1, np.int32)
    threshold = np.zeros(most, np.float32)
    child = np.zeros(most, np.int32)
    nodes = [rows]  # the rows that reach each
    total = np.zeros(n_classes)
    for node in range(most):
        if node == len(nodes):
            break
        mine = nodes[node]
        total[:] = 0
        for row in mine:
            total[labels[row]] += 1
        child[node] = total.argmax()
        if total[child[node]] < mine.size:
            u = uniforms(seed, stream, np.uint64(4 * tries * node), 4 * tries)
            feature[node], threshold[node] = _best_split(
                columns, labels, mine, total, order, tries, u
            )
        if feature[node] >= 0:
            above = columns[feature[node]][mine] > threshold[node]
            child[node] = len(nodes)
            nodes.append(mine[~above])
            nodes.append(mine[above])
    size = len(nodes)
    return feature[:size].copy(), threshold[:size].copy(), child[:size].copy()


@jit
def votes(
    X: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    child: np.ndarray,
    n_classes: int,
) -> np.ndarray:
    """Each forest's votes for each row and class. `roots` has a row of trees for each forest."""
    out = np.zeros((roots.shape[0], X.shape[0], n_classes))
    at, waiting = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for start in range(0, X.shape[0], _BLOCK):
        block = X[start : start + _BLOCK]
        for forest in range(roots.shape[0]):
            for root in roots[forest]:
                # All rows descend a level together, so that no step waits on a guessed branch.
                n = block.shape[0] if feature[root] >= 0 else 0
                for i in range(block.shape[0]):
                    at[i] = root
                    waiting[i] = i
                while n:
                    still = 0
                    for k in range(n):
                        i = waiting[k]
                        node = at[i]
                        above = block[i, np.uint32(feature[node])] > threshold[node]
                        node = np.uint32(child[node] + above)
                        at[i] = node
                        waiting[still] = i
                        still += feature[node] >= 0
                    n = still
                for i in range(block.shape[0]):
                    out[forest, start + i, child[at[i]]] += 1
    return out

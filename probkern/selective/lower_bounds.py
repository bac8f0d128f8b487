"""Lower bounds on the shares of classes, from their counts."""

import numpy as np
from scipy import special


def least_shares(counts: np.ndarray, delta: float) -> np.ndarray:
    """Lower bounds on the share of each class, which hold all at once with probability 1 − δ.

    This is Clopper and Pearson's bound with a share p tested at level δp. Those levels sum to δ
    over the classes, and cost almost nothing where p is high.
    """
    enough = counts > 1
    others = counts.sum(axis=-1, keepdims=True) - counts
    # Each distinct pair is solved once. As complex numbers, pairs sort far faster than as rows.
    pairs, where = np.unique(counts[enough] + 1j * others[enough], return_inverse=True)
    hits, misses = pairs.real, pairs.imag
    share = delta / (hits + misses) ** 2.0  # below the root, from where every step is valid
    for _ in range(8):
        share = special.betaincinv(hits, misses + 1, delta * share)
    lower = np.zeros(counts.shape)
    lower[enough] = share[where]
    return lower

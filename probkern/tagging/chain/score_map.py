"""The linear map from a chain's weights to the table whose rows `Design.places` names."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .features import FAR, JOINT, N_JOINT, OFFSETS, Design


class ScoreMap(NamedTuple):
    """Weights have a column for each tag. The first rows, for pairs of tags, are not its concern."""

    indicators: sparse.csr_array  # the features that a form has or lacks
    vectors: list[tuple[slice, slice, np.ndarray]]  # rows of the table, rows of weights, and values

    def table(self, weights: np.ndarray) -> np.ndarray:
        table = self.indicators @ weights
        for rows, own, values in self.vectors:
            table[rows] += values @ weights[own]
        return table


def score_map(X: Design, n_tags: int) -> ScoreMap:
    """Lay out the weights: pairs of tags, each form of the window, and then the joint features."""
    window = [(X.own, X.own_vectors)]
    for offset in OFFSETS:
        if abs(offset) == 1:
            window.append((X.beside, X.beside_vectors))
        else:
            window.append((FAR * X.beside, FAR * X.beside_vectors))

    n_forms = X.own.shape[0]
    n_weights = n_tags
    blocks = []  # of indicators, each with its first row of weights
    vectors = []
    for i, (indicators, values) in enumerate(window):
        blocks.append((indicators, n_weights))
        n_weights += indicators.shape[1]
        rows = slice(i * n_forms, (i + 1) * n_forms)
        vectors.append((rows, slice(n_weights, n_weights + values.shape[1]), values))
        n_weights += values.shape[1]
    blocks.append((JOINT * sparse.eye_array(N_JOINT, dtype=np.float32, format="csr"), n_weights))
    n_weights += N_JOINT

    shifted = [
        sparse.csr_array((A.data, A.indices + first, A.indptr), (A.shape[0], n_weights))
        for A, first in blocks
    ]
    return ScoreMap(sparse.vstack(shifted, format="csr", dtype=np.float32), vectors)

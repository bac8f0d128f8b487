"""The linear map from a chain's weights to the table whose rows `Design.places` names."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .features import FAR, JOINT, N_JOINT, OFFSETS, Design


class ScoreMap(NamedTuple):
    """Weights have a column for each tag. The first rows, for pairs of tags, are not its concern."""

    names: sparse.csr_array
    vectors: list[tuple[slice, slice, np.ndarray]]  # rows of the table, rows of weights, and values

    def table(self, weights: np.ndarray) -> np.ndarray:
        table = self.names @ weights
        for rows, own, values in self.vectors:
            table[rows] += values @ weights[own]
        return table

    def transposed(self) -> "ScoreMap":
        """Its `table` takes a gradient in the table back to the weights."""
        vectors = [(own, rows, values.T) for rows, own, values in self.vectors]
        return ScoreMap(self.names.T.tocsr(), vectors)

    def masses(self, uses: np.ndarray) -> np.ndarray:
        """Each feature's sum of squares, if row i of the table is used uses[i] times."""
        squares = [(rows, own, values**2) for rows, own, values in self.vectors]
        return ScoreMap(self.names.power(2), squares).transposed().table(uses)

    def scaled(self, kept: np.ndarray, gains: np.ndarray) -> "ScoreMap":
        """The map from z, where weights[kept] = gains · z and the other weights are 0."""
        vectors = []
        for rows, own, values in self.vectors:
            new = slice(*np.searchsorted(kept, [own.start, own.stop]))
            vectors.append((rows, new, values[:, kept[new] - own.start] * gains[new]))
        return ScoreMap((self.names[:, kept] * gains).tocsr(), vectors)


def score_map(X: Design, n_tags: int) -> ScoreMap:
    """After the pairs come the names and the vector of each form of the window, then the joint features."""
    window = [(X.own, X.own_vectors)]
    for offset in OFFSETS:
        near = X.beside, X.beside_vectors
        window.append(near if abs(offset) == 1 else (FAR * near[0], FAR * near[1]))
    joint = JOINT * sparse.eye_array(N_JOINT, dtype=np.float32, format="csr")
    parts: list[Any] = [part for pair in window for part in pair] + [joint]
    ends = np.cumsum([n_tags, *(part.shape[1] for part in parts)]).tolist()
    owns, n = [slice(*pair) for pair in pairwise(ends)], X.own.shape[0]
    names = [
        sparse.csr_array((A.data, A.indices + own.start, A.indptr), (A.shape[0], ends[-1]))
        for A, own in zip(parts[::2], owns[::2], strict=True)
    ]
    vectors = [(slice(i * n, i * n + n), owns[2 * i + 1], V) for i, (_, V) in enumerate(window)]
    return ScoreMap(sparse.vstack(names, format="csr", dtype=np.float32), vectors)

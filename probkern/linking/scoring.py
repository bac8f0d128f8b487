"""Score a document's candidates, and find the gradient of the hinge loss."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from .._core.mention_support import supports
from ..attention import compiled
from .documents import Candidate, Document, id_order
from .features import local_features, pair_features


class Encoded(NamedTuple):
    starts: np.ndarray  # mention i has the candidates starts[i] … starts[i + 1] − 1
    entities: np.ndarray  # of each candidate
    local: np.ndarray
    pair_starts: np.ndarray
    partners: np.ndarray
    pairs: np.ndarray

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(self.starts.size - 1), np.diff(self.starts))

    def best(self, scores: np.ndarray) -> np.ndarray:
        """Each mention's first candidate of the highest score."""
        tops = np.flatnonzero(scores == np.maximum.reduceat(scores, self.starts[:-1])[self.owners])
        return tops[np.searchsorted(tops, self.starts[:-1])]


def encode(document: Document, memory: dict, own: Counter, n_own_pair: int) -> Encoded:
    candidates = [c for mention in document.mentions for c in mention.candidates]
    by_id: dict[object, Candidate] = {c.id: c for c in reversed(candidates)}
    number = {key: i for i, key in enumerate(sorted(by_id, key=id_order))}
    return Encoded(
        np.cumsum([0, *(len(mention.candidates) for mention in document.mentions)]),
        np.array([number[c.id] for c in candidates], np.uint32),
        np.array(list(local_features(document, memory, own)), np.float32),
        *pair_features(document, [by_id[key] for key in number], n_own_pair),
    )


class Scored:
    """score(y_i) = s_i(y_i) + smx_K(q_i·), where q_ij = max over y_j of s_ij(y_i, y_j) + s_j(y_j).

    Each s_j is measured from its mention's best, so that a mention unrelated to y_i gives it 0.
    """

    def __init__(self, doc: Encoded, weights: np.ndarray, k: float, beta: float) -> None:
        self.doc, self.k, self.beta, n_local = doc, k, beta, doc.local.shape[1]
        self.scores = local = doc.local @ weights[:n_local]
        self.favourites, owners = doc.best(local), doc.owners
        if not k:
            return
        local = local - local[self.favourites][owners]
        pair_scores = doc.pairs @ weights[n_local:]
        q, self.via, self.pairs = supports(
            doc.starts, doc.entities, local, doc.pair_starts, doc.partners, pair_scores
        )
        self.support = q[doc.entities]
        self.support[np.arange(owners.size), owners] = -np.inf
        self.scores = self.scores + self._attend(self.support, value=True)

    def _attend(self, rows: np.ndarray, *, value: bool) -> np.ndarray:
        return compiled.attend(rows, np.full(len(rows), self.k), self.beta, value)[0]

    def attention(self, candidates: np.ndarray) -> np.ndarray:
        return self._attend(self.support[candidates], value=False)

    def hinge(self, golds: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The gradient of Σ counts · (the best rival's score + 1 − the gold's score)₊."""
        doc, owners = self.doc, self.doc.owners
        gradient, rivals = np.zeros(doc.local.shape[1] + doc.pairs.shape[1]), golds.copy()
        pending = np.arange(golds.size)
        while pending.size:  # a repeated mention may have several golds, which take turns
            now = pending[np.unique(owners[golds[pending]], return_index=True)[1]]
            augmented = self.scores + 1
            augmented[golds[now]] -= 1
            rivals[now], pending = (
                doc.best(augmented)[owners[golds[now]]],
                np.setdiff1d(pending, now),
            )
        wrong = rivals != golds
        rows, signs = np.r_[rivals[wrong], golds[wrong]], np.r_[counts[wrong], -counts[wrong]]
        on_local = np.bincount(rows, signs, owners.size)
        if self.k and rows.size:
            z, entities = signs[:, None] * self.attention(rows), doc.entities[rows]
            on_local += np.bincount(self.via[entities].ravel(), z.ravel(), owners.size)
            on_local[self.favourites] -= z.sum(axis=0)
            pairs = self.pairs[entities]
            gradient[doc.local.shape[1] :] = z[pairs >= 0] @ doc.pairs[pairs[pairs >= 0]]
        gradient[: doc.local.shape[1]] = on_local @ doc.local
        return gradient

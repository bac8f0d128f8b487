"""Score a document's candidates, and find the gradient of the hinge loss."""

from collections.abc import Callable, Container, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from .._core.mention_support import supports
from .._run.interrupts import interruptible
from ..attention import compiled
from .documents import Document, id_order
from .features import Link, local_features, pair_features

_BRIEF = 10**7  # candidates times entities, below which Ctrl-C would not wait for long


class Encoded(NamedTuple):
    starts: np.ndarray  # mention i has the candidates starts[i] … starts[i + 1] − 1
    entities: np.ndarray  # of each candidate
    local: np.ndarray  # each candidate's features
    pair_starts: np.ndarray  # entity e has the pairs pair_starts[e] … pair_starts[e + 1] − 1
    partners: np.ndarray  # each pair's other entity
    pairs: np.ndarray  # each pair's features

    @property
    def owners(self) -> np.ndarray:
        """Each candidate's mention."""
        return np.repeat(np.arange(self.starts.size - 1), np.diff(self.starts))

    def best(self, scores: np.ndarray) -> np.ndarray:
        """Each mention's first candidate of the highest score."""
        tops = np.flatnonzero(scores == np.maximum.reduceat(scores, self.starts[:-1])[self.owners])
        return tops[np.searchsorted(tops, self.starts[:-1])]


def encode(
    document: Document,
    n_user_pair_features: int,
    memory: Mapping[Link, int],
    own_links: Container[Link] = (),
) -> Encoded:
    candidates = [c for mention in document.mentions for c in mention.candidates]
    by_id = {c.id: c for c in reversed(candidates)}  # each entity as it is first described
    number = {key: i for i, key in enumerate(sorted(by_id, key=id_order))}
    entities = [by_id[key] for key in number]
    pair_starts, partners, pairs = pair_features(document, entities, n_user_pair_features)
    return Encoded(
        starts=np.cumsum([0, *(len(mention.candidates) for mention in document.mentions)]),
        entities=np.array([number[c.id] for c in candidates], np.uint32),
        local=np.array(list(local_features(document, memory, own_links)), np.float32),
        pair_starts=pair_starts,
        partners=partners,
        pairs=pairs,
    )


class Scored:
    """score(y_i) = s_i(y_i) + smx_K(q_i·), where q_ij = max over y_j of s_ij(y_i, y_j) + s_j(y_j).

    Each s_j is measured from its mention's best, so that a mention unrelated to y_i gives it 0.
    """

    def __init__(self, encoded: Encoded, weights: np.ndarray, k: float, beta: float) -> None:
        self.encoded, self.k, self.beta = encoded, k, beta
        n_local = encoded.local.shape[1]
        self.scores = encoded.local @ weights[:n_local]
        self.favourites = encoded.best(self.scores)  # by local features alone
        if k == 0:
            return
        owners = encoded.owners
        local = self.scores - self.scores[self.favourites][owners]
        pair_scores = encoded.pairs @ weights[n_local:]
        find_supports: Callable = supports
        if owners.size * encoded.pair_starts.size > _BRIEF:
            find_supports = partial(interruptible, find_supports)
        q, self.supporters, self.supporting_pairs = find_supports(
            encoded.starts,
            encoded.entities,
            local,
            encoded.pair_starts,
            encoded.partners,
            pair_scores,
        )
        self.support = q[encoded.entities]
        self.support[np.arange(owners.size), owners] = -np.inf  # no mention supports itself
        self.scores = self.scores + self._attend(self.support, value=True)

    def _attend(self, rows: np.ndarray, *, value: bool) -> np.ndarray:
        return compiled.attend(rows, np.full(len(rows), self.k), self.beta, value=value)[0]

    def attention(self, candidates: np.ndarray) -> np.ndarray:
        return self._attend(self.support[candidates], value=False)

    def _rivals(self, golds: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """The best candidate of each gold's mention, once all but that gold are given 1 more."""
        rivals = golds.copy()
        pending = np.arange(golds.size)
        while pending.size:  # a repeated mention may have several golds, which take turns
            now = pending[np.unique(owners[golds[pending]], return_index=True)[1]]
            augmented = self.scores + 1
            augmented[golds[now]] -= 1
            rivals[now] = self.encoded.best(augmented)[owners[golds[now]]]
            pending = np.setdiff1d(pending, now)
        return rivals

    def hinge(self, golds: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The gradient of Σ counts · (the best rival's score + 1 − the gold's score)₊."""
        encoded = self.encoded
        owners = encoded.owners
        rivals = self._rivals(golds, owners)
        wrong = rivals != golds
        rows = np.r_[rivals[wrong], golds[wrong]]
        signs = np.r_[counts[wrong], -counts[wrong]]
        on_local = np.bincount(rows, signs, owners.size)
        on_pairs = np.zeros(encoded.pairs.shape[1])
        if self.k and rows.size:
            z = signs[:, None] * self.attention(rows)
            entities = encoded.entities[rows]
            on_local += np.bincount(self.supporters[entities].ravel(), z.ravel(), owners.size)
            on_local[self.favourites] -= z.sum(axis=0)
            pairs = self.supporting_pairs[entities]
            on_pairs = z[pairs >= 0] @ encoded.pairs[pairs[pairs >= 0]]
        return np.concatenate([on_local @ encoded.local, on_pairs])

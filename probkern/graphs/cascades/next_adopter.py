"""Rank who adopts next: a rough score makes a shortlist, and a conditional logit reorders it."""

from functools import partial

import numpy as np
from scipy import optimize, sparse, special

from ..._run.blocks import map_blocks, spans
from .history import History, strongest
from .observed import Cascades, Prefixes, evenly

N_FEATURES = 18
_SHORTLIST = 100
_MEMORY = 50  # how many of the latest adopters are looked at
# How many prefixes to learn from, in each fold. Each costs a pass over the nodes.
_FEWEST_EXAMPLES, _MOST_EXAMPLES = 200, 1600
_CELLS_AT_ONCE = 2**21  # prefixes × nodes


def _greatest(scores: np.ndarray, k: int) -> np.ndarray:
    """The places of the k greatest scores, from the top. Ties go to the first."""
    places = np.flatnonzero(scores > 0)
    if places.size < k:
        places = np.r_[places, np.flatnonzero(scores == 0)[:k], np.flatnonzero(scores < 0)[:k]]
    elif places.size > k:
        positive = scores[places]
        places = places[positive >= np.partition(positive, -k)[-k]]
    return places[np.argsort(-scores[places], kind="stable")[:k]]


class _Shortlists:
    """The likely next adopters of some prefixes, and what is known about them."""

    def __init__(self, history: History, cascades: Cascades, ends: np.ndarray) -> None:
        self._history = history
        self._latest = latest = Prefixes(cascades, ends, _MEMORY)
        recent = latest.matrix(latest.weighted(0.7))
        self._after = recent @ history.after
        self._before = recent @ history.before
        around = strongest(latest.matrix(latest.weighted(0.8)) @ history.around)
        self._two_steps = around @ history.around
        exposure = latest.matrix(latest.weighted(0.9)) @ history.probabilities

        self.rough = (self._after + 0.5 * self._before + self._two_steps + 0.3 * exposure).toarray()
        self.rough += 0.1 * history.popularity / max(history.cascades.nodes.size, 1)
        whole = Prefixes(cascades, ends)
        self.rough[whole.rows, whole.nodes] = -1
        self.nodes = np.array([_greatest(row, _SHORTLIST) for row in self.rough])

    def offsets(self) -> np.ndarray:
        """The scores when all weights are 0. On a small graph, past adopters are listed, at −∞."""
        rough = np.take_along_axis(self.rough, self.nodes, axis=1)
        return np.where(rough < 0, -np.inf, np.log(np.abs(rough) + 1e-6))

    def features(self) -> np.ndarray:
        """Of shape (prefixes, shortlist, N_FEATURES). A saved model's weights depend on these."""
        history, latest, nodes = self._history, self._latest, self.nodes

        def at(matrix: sparse.csr_array) -> np.ndarray:
            return np.take_along_axis(matrix.toarray(), nodes, axis=1)

        everyone = latest.matrix(np.ones(latest.nodes.size))
        newest = latest.matrix(0.6**latest.back)
        alike = strongest(latest.matrix(0.9**latest.back) @ history.memberships).power(2)
        joined_alike = at(alike @ history.members) / (alike.sum(axis=1)[:, None] + 1e-9)
        last_ten = latest.matrix(0.7**latest.back * (latest.back < 10))
        popularity, lateness = history.popularity[nodes], history.lateness[nodes]
        log_length = np.log1p(np.minimum(latest.lengths, _MEMORY))[:, None]
        columns = [
            # The node alone.
            np.log(popularity + 0.5),
            popularity == 0,
            lateness,
            lateness * (log_length - 2.5),
            np.log1p(np.diff(history.arcs.indptr)[nodes]),
            np.log1p(np.diff(history.reversed_arcs.indptr)[nodes]),
            # Who followed whom before.
            np.log1p(3 * at(last_ten @ history.followers)),
            np.log1p(1000 * at(self._after)),
            np.log1p(1000 * at(self._before)),
            np.log1p(30 * at(latest.matrix(latest.weighted(0.3)) @ history.just_after)),
            np.log1p(3000 * at(self._two_steps)),
            np.log1p(3000 * at(strongest(self._after.copy()) @ history.soon_after)),
            np.log1p(30 * joined_alike),
            # Exposure on the graph.
            np.log1p(30 * at(everyone @ history.probabilities)),
            np.log1p(100 * at(newest @ history.probabilities)),
            np.log1p(at(everyone @ history.arcs)),
            at(newest @ history.arcs),
            np.log1p(at(everyone @ history.reversed_arcs)),
        ]
        return np.stack(columns, axis=-1)


def rank(history: History, weights: np.ndarray, prefix: Cascades, k: int) -> np.ndarray:
    """The k likeliest next adopters, or all who are left. Past the shortlist, the order is rough."""
    lists = _Shortlists(history, prefix, prefix.sizes - 1)
    scores = lists.offsets()[0] + lists.features()[0] @ weights
    k = min(k, prefix.n_nodes - prefix.nodes.size)
    ranked = lists.nodes[0, np.argsort(-scores, kind="stable")]
    if k > _SHORTLIST:
        ranked = np.r_[ranked, _greatest(lists.rough[0], k)[_SHORTLIST:]]
    return ranked[:k]


def examples(history: History, cascades: Cascades, ends: np.ndarray) -> list[np.ndarray]:
    """Blocks of prefixes to learn from, of cascades that `history` has not seen.

    For each prefix whose next adopter is on its shortlist, there is a row for each listed node: its
    features less those of that adopter, and then its offset less that adopter's.
    """
    ends = ends[(cascades.later[ends] > 0) & (cascades.positions[ends] < _MEMORY)]
    ends = evenly(ends, int(np.clip(2**26 // cascades.n_nodes, _FEWEST_EXAMPLES, _MOST_EXAMPLES)))
    size = max(1, _CELLS_AT_ONCE // cascades.n_nodes)
    return map_blocks(
        partial(_examples, history, cascades), (ends[s] for s in spans(ends.size, size))
    )


def _examples(history: History, cascades: Cascades, ends: np.ndarray) -> np.ndarray:
    lists = _Shortlists(history, cascades, ends)
    rows, places = np.nonzero(lists.nodes == cascades.nodes[ends + 1, None])
    values = np.dstack([lists.features(), lists.offsets()])
    return values[rows] - values[rows, places, None]


def fit_weights(blocks: list[np.ndarray]) -> np.ndarray:
    """The mode of the posterior, under a standard normal prior."""
    if not sum(map(len, blocks)):
        return np.zeros(N_FEATURES)
    X = np.concatenate([block[..., :-1] for block in blocks]).reshape(-1, N_FEATURES)
    offsets = np.concatenate([block[..., -1] for block in blocks])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = offsets + (X @ weights).reshape(offsets.shape)
        gradient = special.softmax(scores, axis=1).ravel() @ X + weights
        return special.logsumexp(scores, axis=1).sum() + weights @ weights / 2, gradient

    def hessian(weights: np.ndarray) -> np.ndarray:
        chances = special.softmax(offsets + (X @ weights).reshape(offsets.shape), axis=1)
        weighted = X * chances.reshape(-1, 1)
        means = weighted.reshape(*offsets.shape, N_FEATURES).sum(axis=1)
        return X.T @ weighted - means.T @ means + np.eye(N_FEATURES)

    return optimize.minimize(
        loss, np.zeros(N_FEATURES), jac=True, hess=hessian, method="trust-exact"
    ).x

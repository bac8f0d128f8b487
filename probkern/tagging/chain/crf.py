"""A linear-chain conditional random field (Lafferty, McCallum and Pereira, 2001) for each fold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._core.learners.chain import all_folds, forward_backward, gather
from ..._core.learners.lbfgs import add_penalty
from ..._run.blocks import map_blocks, spans, thread_count
from ..._run.memory import require_memory
from ..._run.progress import progress
from ..lexicon import Lexicon
from ..sentences import Text
from .descent import minimise
from .features import Design, Vocabulary, design
from .score_map import ScoreMap, score_map

_PENALTY = 0.4
_TRANSITION = 0.7  # the value of a pair of tags as a feature
_ITERATIONS = 70
_CURVATURE = 0.001  # a typical p (1 − p) of one word and tag, near the optimum
Finish = Callable[[np.ndarray, slice], np.ndarray]


def _clamp(potentials: np.ndarray, tags: np.ndarray) -> None:
    """Allow only its own tag to each word that has one."""
    given = np.flatnonzero(tags >= 0)
    potentials[given] = 0
    potentials[given, tags[given]] = 1


def _train(
    whole: ScoreMap, places: np.ndarray, tags: np.ndarray, starts: np.ndarray, n_tags: int
) -> np.ndarray:
    """Maximise the probability of the given tags, with the others summed out."""
    n, each = places.shape
    given = np.flatnonzero(tags >= 0)
    cells = np.ones(n * each, np.float32), places.ravel(), np.arange(n + 1) * each
    uses = sparse.csr_array(cells, shape=(n, whole.indicators.shape[0])).T.tocsr()
    before, after = np.empty((2, n, n_tags), np.float32)
    inner = np.setdiff1d(np.arange(n), starts)
    seen_pairs = np.zeros((n_tags, n_tags), np.float32)  # used only if every word has its tag
    np.add.at(seen_pairs, (tags[inner - 1], tags[inner]), 1)

    # Features that never occur keep weight 0. The rest are rescaled to a like curvature.
    masses = whole.masses(uses.sum(axis=1))
    masses[:n_tags] = _TRANSITION**2 * n / n_tags
    kept = np.flatnonzero(masses)
    gains = (1 + _CURVATURE / _PENALTY * masses[kept, None]) ** -0.5
    forward = whole.scaled(kept, gains[:, 0])
    backward = forward.transposed()
    pair_gain = _TRANSITION * gains[0, 0]
    penalties = np.repeat(_PENALTY * gains**2, n_tags)

    def expect(potentials: np.ndarray, transitions: np.ndarray) -> tuple[float, np.ndarray]:
        """log Z and the expected count of each pair. The potentials become the marginals."""
        log_z = forward_backward(potentials, transitions, starts, before, after)
        return log_z, before.T @ after * transitions

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        z = flat.reshape(-1, n_tags)
        pairs = np.maximum(pair_gain * (z[:n_tags] - z[:n_tags].max()), -30)
        transitions = np.exp(pairs)
        scores = gather(forward.table(z), places)
        # The gradient is the excess of the expected counts over those with the given tags.
        excess = np.exp(scores)
        clamped = excess.copy() if given.size < n else None
        value, pair_excess = expect(excess, transitions)
        value -= float(scores[given, tags[given]].sum(dtype=float))
        if clamped is None:
            value -= float(np.vdot(pairs, seen_pairs))
            excess[given, tags] -= 1
            pair_excess -= seen_pairs
        else:
            _clamp(clamped, tags)
            log_z, expected_pairs = expect(clamped, transitions)
            value -= log_z
            excess -= clamped
            pair_excess -= expected_pairs
        slope = backward.table(uses @ excess)
        slope[:n_tags] = pair_gain * pair_excess
        return value + add_penalty(slope.ravel(), flat, penalties), slope.ravel()

    weights = np.zeros((masses.size, n_tags), np.float32)
    found = minimise(loss, np.zeros(penalties.size, np.float32), _ITERATIONS)
    weights[kept] = gains * found.reshape(-1, n_tags)
    return weights


class Chains(NamedTuple):
    vocabulary: Vocabulary
    weights: np.ndarray  # of shape (features, tags, folds)

    def marginals(self, X: Design, text: Text, tags: np.ndarray, finish: Finish) -> np.ndarray:
        """finish(p, words) for each block. p is given the known tags, and has the weights' last axes."""
        _, n_tags, n_folds = self.weights.shape
        scores = score_map(X, n_tags)
        if len(self.weights) != scores.indicators.shape[1]:
            raise ValueError("The tagger's weights do not fit its features.")
        table = scores.table(self.weights.reshape(len(self.weights), -1))
        pairs = _TRANSITION * self.weights[:n_tags]
        transitions = np.exp(np.maximum(pairs - pairs.max(axis=(0, 1)), -30))

        def one(sentences: slice) -> np.ndarray:
            starts = text.starts[sentences.start : sentences.stop + 1]
            words = slice(starts[0], starts[-1])
            p = gather(table, X.places[words]).reshape(-1, n_tags, n_folds)
            _clamp(np.exp(p, out=p), tags[words])
            all_folds(p, transitions, starts - starts[0])
            return finish(p, words)

        blocks = spans(text.starts.size - 1, 64) or [slice(0, 0)]
        return np.concatenate(map_blocks(one, blocks, brief=tags.size < 4_000))

    def consensus(self, X: Design, text: Text, tags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the folds' marginals, and the standard deviation of its best tag's."""

        def finish(p: np.ndarray, _: slice) -> np.ndarray:
            weights = np.full(p.shape[2], 1 / p.shape[2], np.float32)
            mean = (p.reshape(-1, p.shape[2]) @ weights).reshape(p.shape[:2])
            return np.c_[mean, p[np.arange(len(p)), mean.argmax(axis=1)].std(axis=1)]

        both = self.marginals(X, text, tags, finish)
        return both[:, :-1], both[:, -1]

    def held_out(self, text: Text, folds: np.ndarray, lexicon: Lexicon) -> np.ndarray:
        """Each word's marginals from the model that held out its fold."""

        def finish(p: np.ndarray, words: slice) -> np.ndarray:
            return p[np.arange(len(p)), :, folds[words]]

        X = design(text, lexicon, self.vocabulary)
        return self.marginals(X, text, np.full(folds.size, -1), finish)


def fit_chains(
    text: Text, tags: np.ndarray, folds: np.ndarray, n_tags: int, lexicon: Lexicon
) -> Chains:
    """A model for each fold of sentences, which learns from the others."""
    vocabulary: Vocabulary = {}
    X = design(text, lexicon, vocabulary)
    scores = score_map(X, n_tags)
    n_folds = folds.max() + 1
    fold_of_word = folds[text.sentence_of]
    threads = thread_count()
    size = scores.indicators.shape[1] * (2 * n_folds + 20 * threads) + 6 * threads * tags.size
    size += 10 * n_folds * len(text.forms)
    require_memory(
        4 * n_tags * size, f"Training on {tags.size:,} words with {n_tags} tags", "Use fewer."
    )

    def train_without(fold: int) -> np.ndarray:
        kept = fold_of_word != fold
        starts = np.r_[0, np.cumsum(text.lengths[folds != fold])]
        return _train(scores, X.places[kept], tags[kept], starts, n_tags)

    weights: list[np.ndarray] = []
    for span in progress(spans(n_folds, threads), "Fitting"):
        weights += map_blocks(train_without, range(span.start, span.stop), brief=tags.size < 500)
    return Chains(vocabulary, np.stack(weights, axis=2))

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
_STEP = 0.7  # the value of a pair of tags as a feature
_STEPS = 70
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
    (n, each), given = places.shape, np.flatnonzero(tags >= 0)
    cells = np.ones(n * each, np.float32), places.ravel(), np.arange(n + 1) * each
    uses = sparse.csr_array(cells, shape=(n, whole.names.shape[0])).T.tocsr()
    before, after = np.empty((2, n, n_tags), np.float32)
    inner, seen = np.setdiff1d(np.arange(n), starts), np.zeros((n_tags, n_tags), np.float32)
    np.add.at(seen, (tags[inner - 1], tags[inner]), 1)  # used only if every word has its tag

    # Features that never occur keep weight 0. The rest are rescaled to a like curvature.
    masses = whole.masses(uses.sum(axis=1))
    masses[:n_tags] = _STEP**2 * n / n_tags
    kept = np.flatnonzero(masses)
    gains = (1 + _CURVATURE / _PENALTY * masses[kept, None]) ** -0.5
    forward = whole.scaled(kept, gains[:, 0])
    backward, step = forward.transposed(), _STEP * gains[0, 0]
    penalties = np.repeat(_PENALTY * gains**2, n_tags)

    def expect(potentials: np.ndarray, steps: np.ndarray) -> tuple[float, np.ndarray]:
        log_z = forward_backward(potentials, steps, starts, before, after)
        return log_z, before.T @ after * steps

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        z = flat.reshape(-1, n_tags)
        pairs = np.maximum(step * (z[:n_tags] - z[:n_tags].max()), -30)
        scores, steps = gather(forward.table(z), places), np.exp(pairs)
        excess = np.exp(scores)
        clamped = excess.copy() if given.size < n else None
        value, pair_excess = expect(excess, steps)
        value -= float(scores[given, tags[given]].sum(dtype=float))
        if clamped is None:
            excess[given, tags] -= 1
            value, pair_excess = value - float(np.vdot(pairs, seen)), pair_excess - seen
        else:
            _clamp(clamped, tags)
            log_z, expected = expect(clamped, steps)
            value, pair_excess, excess = value - log_z, pair_excess - expected, excess - clamped
        slope = backward.table(uses @ excess)
        slope[:n_tags] = step * pair_excess
        return value + add_penalty(slope.ravel(), flat, penalties), slope.ravel()

    weights = np.zeros((masses.size, n_tags), np.float32)
    found = minimise(loss, np.zeros(penalties.size, np.float32), _STEPS)
    weights[kept] = gains * found.reshape(-1, n_tags)
    return weights


class Chains(NamedTuple):
    vocabulary: Vocabulary
    weights: np.ndarray  # of shape (features, tags, folds)

    def marginals(self, X: Design, text: Text, tags: np.ndarray, finish: Finish) -> np.ndarray:
        """finish(p, words) for each block. p is given the known tags, and has the weights' last axes."""
        _, n_tags, n_folds = self.weights.shape
        scores = score_map(X, n_tags)
        if len(self.weights) != scores.names.shape[1]:
            raise ValueError("The tagger's weights do not fit its features.")
        table = scores.table(self.weights.reshape(len(self.weights), -1))
        pairs = _STEP * self.weights[:n_tags]
        steps = np.exp(np.maximum(pairs - pairs.max(axis=(0, 1)), -30))

        def one(sentences: slice) -> np.ndarray:
            starts = text.starts[sentences.start : sentences.stop + 1]
            words = slice(starts[0], starts[-1])
            p = gather(table, X.places[words]).reshape(-1, n_tags, n_folds)
            _clamp(np.exp(p, out=p), tags[words])
            all_folds(p, steps, starts - starts[0])
            return finish(p, words)

        blocks = map_blocks(
            one, spans(text.starts.size - 1, 64) or [slice(0, 0)], brief=tags.size < 4_000
        )
        return np.concatenate(blocks)

    def consensus(self, X: Design, text: Text, tags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the folds' marginals, and the standard deviation of its best tag's."""

        def finish(p: np.ndarray, _: slice) -> np.ndarray:
            weights = np.full(p.shape[2], 1 / p.shape[2], np.float32)
            mean = (p.reshape(-1, p.shape[2]) @ weights).reshape(p.shape[:2])
            return np.c_[mean, p[np.arange(len(p)), mean.argmax(axis=1)].std(axis=1)]

        both = self.marginals(X, text, tags, finish)
        return both[:, :-1], both[:, -1]


def fit_chains(
    text: Text, tags: np.ndarray, folds: np.ndarray, n_tags: int, lexicon: Lexicon
) -> tuple[Chains, np.ndarray]:
    """The model of each fold of sentences, and each word's marginals from the one that held it out."""
    vocabulary: Vocabulary = {}
    X, n_folds, by_word = (
        design(text, lexicon, vocabulary),
        folds.max() + 1,
        folds[text.sentence_of],
    )
    scores, threads = score_map(X, n_tags), thread_count()
    size = scores.names.shape[1] * (2 * n_folds + 20 * threads) + 6 * threads * tags.size
    size += 10 * n_folds * len(text.forms)
    require_memory(
        4 * n_tags * size, f"Training on {tags.size:,} words with {n_tags} tags", "Use fewer."
    )

    def one(fold: int) -> np.ndarray:
        kept, starts = by_word != fold, np.r_[0, np.cumsum(text.lengths[folds != fold])]
        return _train(scores, X.places[kept], tags[kept], starts, n_tags)

    found: list[np.ndarray] = []
    for span in progress(spans(n_folds, threads), "Fitting"):
        found += map_blocks(one, range(span.start, span.stop), brief=tags.size < 500)
    chains = Chains(vocabulary, np.stack(found, axis=2))
    nothing = np.full(tags.size, -1)
    return chains, chains.marginals(
        X, text, nothing, lambda p, words: p[np.arange(len(p)), :, by_word[words]]
    )

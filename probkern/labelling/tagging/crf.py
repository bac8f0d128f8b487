"""A linear-chain conditional random field (Lafferty, McCallum and Pereira, 2001) for each fold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._core.chain import all_folds, forward_backward, gather
from ..._run.blocks import map_blocks, spans, thread_count
from ..._run.memory import require_memory
from ..._run.progress import progress
from .descent import minimise
from .features import FAR, JOINT, N_JOINT, OFFSETS, Design, Vocabulary, design
from .lexicon import Lexicon
from .text import Text

_PENALTY = 0.4
_STEP = 0.7  # the value of a pair of tags as a feature
_STEPS = 70
Finish = Callable[[np.ndarray, slice], np.ndarray]


def _sizes(X: Design, n_tags: int) -> list[int]:
    """The rows of weights for pairs of tags, for each form of the window, and for the joint features."""
    own, beside = (
        (X.own.shape[1], X.own_vectors.shape[1]),
        (X.beside.shape[1], X.beside_vectors.shape[1]),
    )
    return [n_tags, *own, *beside * len(OFFSETS), N_JOINT]


def _window(X: Design) -> list[tuple[sparse.csr_array, np.ndarray, float]]:
    beside = [(X.beside, X.beside_vectors, FAR if abs(offset) > 1 else 1.0) for offset in OFFSETS]
    return [(X.own, X.own_vectors, 1.0), *beside]


def _tables(X: Design, weights: np.ndarray, n_tags: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that `X.places` names, and the scores of pairs of tags, from a column for each tag."""
    steps, *parts, joint = np.split(weights, np.cumsum(_sizes(X, n_tags))[:-1])
    n = X.own.shape[0]
    table = np.empty(((1 + len(OFFSETS)) * n + N_JOINT, weights.shape[1]), np.float32)
    for i, (names, vectors, scale) in enumerate(_window(X)):
        rows = np.matmul(vectors, parts[2 * i + 1], out=table[i * n : (i + 1) * n])
        rows += names @ parts[2 * i]
        if scale != 1:
            rows *= scale
    np.multiply(joint, JOINT, out=table[-N_JOINT:])
    return table, _STEP * steps


def _clamp(potentials: np.ndarray, tags: np.ndarray) -> None:
    """Allow only its own tag to each word that has one."""
    given = np.flatnonzero(tags >= 0)
    potentials[given] = 0
    potentials[given, tags[given]] = 1


def _train(X: Design, tags: np.ndarray, starts: np.ndarray, n_tags: int) -> np.ndarray:
    """Maximise the probability of the given tags, with the others summed out."""
    n, each = X.places.shape
    n_forms, given = X.own.shape[0], np.flatnonzero(tags >= 0)
    cells = np.ones(n * each, np.float32), X.places.ravel(), np.arange(n + 1) * each
    uses = sparse.csr_array(cells, shape=(n, (1 + len(OFFSETS)) * n_forms + N_JOINT)).T
    before, after = np.empty((2, n, n_tags), np.float32)
    inner, seen = np.setdiff1d(np.arange(n), starts), np.zeros((n_tags, n_tags), np.float32)
    np.add.at(seen, (tags[inner - 1], tags[inner]), 1)  # used only if every word has its tag

    def expect(potentials: np.ndarray, steps: np.ndarray) -> tuple[float, np.ndarray]:
        log_z = forward_backward(potentials, steps, starts, before, after)
        return log_z, before.T @ after * steps

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        table, pairs = _tables(X, flat.reshape(-1, n_tags), n_tags)
        pairs = np.maximum(pairs - pairs.max(), -30)
        scores, steps = gather(table, X.places), np.exp(pairs)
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
        by_row, slopes = uses @ excess, [_STEP * pair_excess]
        for i, (names, vectors, scale) in enumerate(_window(X)):
            by_form = by_row[i * n_forms : (i + 1) * n_forms] * scale
            slopes += [names.T @ by_form, vectors.T @ by_form]
        slope = np.concatenate([*slopes, JOINT * by_row[-N_JOINT:]]).ravel()
        return value + _PENALTY / 2 * float(flat @ flat), slope + _PENALTY * flat

    start = np.zeros(sum(_sizes(X, n_tags)) * n_tags, np.float32)
    return minimise(loss, start, _STEPS).reshape(-1, n_tags)


class Chains(NamedTuple):
    vocabulary: Vocabulary
    weights: np.ndarray  # of shape (features, tags, folds)

    def marginals(self, X: Design, text: Text, tags: np.ndarray, finish: Finish) -> np.ndarray:
        """finish(p, words) for each block. p is given the known tags, and has the weights' last axes."""
        _, n_tags, n_folds = self.weights.shape
        if len(self.weights) != sum(_sizes(X, n_tags)):
            raise ValueError("The tagger's weights do not fit its features.")
        table, pairs = _tables(X, self.weights.reshape(len(self.weights), -1), n_tags)
        pairs = pairs.reshape(n_tags, n_tags, n_folds)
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
    size = (
        sum(_sizes(X, n_tags)) * (2 * n_folds + 20 * thread_count())
        + 6 * thread_count() * tags.size
    )
    size += 10 * n_folds * len(text.forms)
    require_memory(
        4 * n_tags * size, f"Training on {tags.size:,} words with {n_tags} tags", "Use fewer."
    )

    def one(fold: int) -> np.ndarray:
        kept, starts = by_word != fold, np.r_[0, np.cumsum(text.lengths[folds != fold])]
        return _train(X._replace(places=X.places[kept]), tags[kept], starts, n_tags)

    found: list[np.ndarray] = []
    for span in progress(spans(n_folds, thread_count()), "Fitting"):
        found += map_blocks(one, range(span.start, span.stop), brief=tags.size < 500)
    chains = Chains(vocabulary, np.stack(found, axis=2))
    nothing = np.full(tags.size, -1)
    return chains, chains.marginals(
        X, text, nothing, lambda p, words: p[np.arange(len(p)), :, by_word[words]]
    )

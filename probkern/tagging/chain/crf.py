"""A linear-chain conditional random field (Lafferty, McCallum and Pereira, 2001) for each fold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._core.learners.chain import all_folds, gather
from ..._core.learners.dual_ascent import Features, Weights, ascend
from ..._run.blocks import map_blocks, spans, thread_count
from ..._run.memory import require_memory
from ..._run.progress import progress
from ...learners.cross_fitted.folds import shuffled
from ..lexicon import Lexicon
from ..sentences import Text
from .features import Design, Vocabulary, design
from .score_map import ScoreMap, score_map

_PENALTY = 0.4
_TRANSITION = 0.7  # the value of a pair of tags as a feature
# How much of each vector in a word's window is learnt from. The rest keeps a weight of 0.
_DIMENSIONS = (None, 64, 64, 16, 16)
_PASSES, _AVERAGED_PASSES = 6, 2
_LEAST_VISITS = 1_200  # of sentences, since a small sample needs more passes
_SNAPSHOTS = 4  # of the weights, in each pass that is averaged
_LONGEST_STEP = 160  # words
_BRIEF_WORDS = 30_000  # up to which training is too quick to show its progress
Finish = Callable[[np.ndarray, slice], np.ndarray]


def _clamp(potentials: np.ndarray, tags: np.ndarray) -> None:
    """Allow only its own tag to each word that has one."""
    given = np.flatnonzero(tags >= 0)
    potentials[given] = 0
    potentials[given, tags[given]] = 1


def _features_of(scores: ScoreMap, places: np.ndarray) -> Features:
    n, each = places.shape
    cells = np.ones(places.size, np.float32), places.ravel(), np.arange(n + 1) * each
    indicators = sparse.csr_array(cells, shape=(n, scores.indicators.shape[0])) @ scores.indicators
    forms = places[:, : len(scores.vectors)] - [rows.start for rows, _, _ in scores.vectors]
    vectors = [
        values[:, :size] for (_, _, values), size in zip(scores.vectors, _DIMENSIONS, strict=True)
    ]
    norms = indicators.power(2).sum(axis=1)
    for values, own in zip(vectors, forms.T, strict=True):
        norms += (values**2).sum(axis=1)[own]
    return Features(
        starts=indicators.indptr.astype(np.uint64),
        columns=indicators.indices.astype(np.uint32),
        values=indicators.data,
        forms=forms.astype(np.uint32),
        vectors=np.ascontiguousarray(np.hstack(vectors), np.float32),
        edges=np.cumsum([0, *(values.shape[1] for values in vectors)]).astype(np.uint64),
        norms=norms,
    )


def _train(
    scores: ScoreMap,
    X: Features,
    tags: np.ndarray,
    starts: np.ndarray,
    sentences: np.ndarray,
    n_tags: int,
) -> np.ndarray:
    """Maximise the probability of these sentences' given tags, with the others summed out."""
    width = -(-n_tags // 6) * 6
    weights = Weights(
        indicators=np.zeros((scores.indicators.shape[1], width), np.float32),
        vectors=np.zeros((width, X.vectors.shape[1]), np.float32),
        pairs=np.zeros((n_tags, n_tags), np.float32),
        pair_squares=np.full((n_tags, n_tags), 0.1, np.float32),
    )
    duals = np.zeros((tags.size, n_tags), np.float32)
    pair_penalty = _PENALTY / _TRANSITION**2 / sentences.size
    n_passes = max(_PASSES, min(_LEAST_VISITS // sentences.size, 50))
    # Each step shakes the weights of common features, so the last passes' weights are averaged.
    sums = [np.zeros_like(part) for part in weights[:3]]
    for done in range(n_passes):
        order = sentences[shuffled(sentences.size, done)]
        is_averaged = done >= n_passes - _AVERAGED_PASSES
        for part in np.array_split(order, _SNAPSHOTS if is_averaged else 1):
            ascend(X, tags, starts, part, weights, duals, _PENALTY, pair_penalty)
            if is_averaged:
                for total, own in zip(sums, weights, strict=False):
                    total += own
    found, vectors, pairs = (total / (_AVERAGED_PASSES * _SNAPSHOTS) for total in sums)
    found = found[:, :n_tags]
    found[:n_tags] = pairs / _TRANSITION
    edges = X.edges.tolist()
    for (_, rows, _), first, stop in zip(scores.vectors, edges, edges[1:], strict=False):
        found[rows][: stop - first] = vectors[:n_tags, first:stop].T
    return found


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
    threads = thread_count()
    size = scores.indicators.shape[1] * (2 * n_folds + 3 * threads) + threads * tags.size
    size += 10 * n_folds * len(text.forms)
    require_memory(
        4 * n_tags * size, f"Training on {tags.size:,} words with {n_tags} tags", "Use fewer."
    )

    features = _features_of(scores, X.places)
    # A sentence is one step of the training, so a very long one is taken in parts.
    positions = np.arange(tags.size) - text.starts[text.sentence_of]
    firsts = np.flatnonzero(positions % _LONGEST_STEP == 0)
    starts, folds = np.r_[firsts, tags.size], folds[text.sentence_of[firsts]]

    def train_without(fold: int) -> np.ndarray:
        return _train(scores, features, tags, starts, np.flatnonzero(folds != fold), n_tags)

    weights: list[np.ndarray] = []
    at_once = threads if tags.size > _BRIEF_WORDS else n_folds
    for span in progress(spans(n_folds, at_once), "Fitting"):
        weights += map_blocks(train_without, range(span.start, span.stop), brief=tags.size < 500)
    return Chains(vocabulary, np.stack(weights, axis=2))

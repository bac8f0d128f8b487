"""Apply a fitted tagger: each word's best tags, and whether the best is accepted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import ClassVar

import numpy as np

from .._run.progress import progress
from .._run.state import cached_property
from .chain.crf import Chains
from .chain.features import design
from .fitting import Fitted
from .sentences import Text, as_text, normal
from .shift import profile

BATCH_WORDS = 100_000
_CANDIDATES = 3

_Ranked = tuple[np.ndarray, np.ndarray, np.ndarray]  # best, chances and scores, as in `Decisions`


@dataclass(frozen=True, eq=False)
class Decisions:
    """The arrays have a row for each word of the text."""

    LEAST_LISTED: ClassVar[float] = 0.01  # the chance of a second or third candidate, to be shown

    text: Text
    fitted: Fitted
    names: np.ndarray  # of the tags
    given: np.ndarray  # the tag that a word came with, or None
    best: np.ndarray  # the likeliest few tags
    chances: np.ndarray  # their probabilities, or their lower bounds
    scores: np.ndarray

    @cached_property
    def is_given(self) -> np.ndarray:
        return self.given.astype(bool)

    @cached_property
    def accepted(self) -> np.ndarray:
        return (self.scores >= self.fitted.thresholds[self.best[:, 0]]) & ~self.is_given

    @cached_property
    def guesses(self) -> np.ndarray:
        return np.where(self.is_given, self.given, self.names[self.best[:, 0]])

    @property
    def tags(self) -> list[str | None]:
        return np.where(self.accepted, self.guesses, self.given).tolist()

    @cached_property
    def worth(self) -> np.ndarray:
        """The doubt that tagging each sentence would remove, for its cost. Common forms weigh more."""
        text, lexicon = self.text, self.fitted.lexicon
        n_known = len(lexicon.words)
        ranks = np.array([lexicon.index.get(normal(form), n_known) for form in text.forms])
        doubt = np.where(self.accepted | self.is_given, 0, 1 - self.scores)
        doubt *= np.log(2 + n_known / (ranks + 50))[text.words]
        return np.bincount(text.sentence_of, doubt, text.lengths.size) / (text.lengths + 10)

    def suggestions(self, most: int) -> list[int]:
        """The distinct sentences most worth tagging next, the best first."""
        starts = self.text.starts
        chosen: dict[bytes, int] = {}
        for s in np.argsort(-self.worth, kind="stable").tolist():
            if len(chosen) == most or not self.worth[s]:
                break
            chosen.setdefault(self.text.words[starts[s] : starts[s + 1]].tobytes(), s)
        return [*chosen.values()]

    def profile(self) -> np.ndarray:
        """Of the words that came with no tag: where the easy ones have theirs, the rest are no sample."""
        sampled = set(self.fitted.sampled)
        is_unseen = np.array([normal(form) not in sampled for form in self.text.forms])
        return profile(self.text, is_unseen[self.text.words], ~self.is_given, self.fitted.lexicon)


def _best_few(order: np.ndarray, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tags that come first in `order`, which is overwritten, and their values in `p`."""
    best = np.empty((len(p), min(_CANDIDATES, p.shape[1])), np.int16)
    for column in best.T:
        column[:] = order.argmax(axis=1)
        order[np.arange(len(p)), column] = -1
    return best, np.take_along_axis(p, best, axis=1).astype(float)


def _rank_by_chains(fitted: Fitted, chains: Chains, text: Text, known: np.ndarray) -> _Ranked:
    p, deviation = chains.consensus(design(text, fitted.lexicon, chains.vocabulary), text, known)
    best, chances = _best_few(p.copy(), p)
    # The margin, less some of its deviation over the folds. They disagree most on words unlike
    # the labelled ones, which new documents have more of than held-out sentences.
    scores = chances[:, 0] - chances[:, 1] - fitted.caution * deviation
    return best, chances, np.clip(scores, 0, 1)


def _rank_by_bounds(fitted: Fitted, text: Text, known: np.ndarray) -> _Ranked:
    tables = fitted.tables
    units = tables.units_of(text, fitted.lexicon)
    order = tables.counts[units].astype(float)
    order[np.arange(known.size), np.where(known < 0, tables.guesses(units), known)] = np.inf
    best, chances = _best_few(order, tables.lower[units])
    return best, chances, chances[:, 0]


def decide(
    fitted: Fitted,
    names: np.ndarray,
    sentences: Sequence[Sequence[str]],
    tags: Sequence[Sequence[str | None]] | None,
) -> Decisions:
    """The sentences and their known tags have been checked."""
    text = as_text(sentences)
    given = np.full(text.words.size, None)
    if tags is not None:
        given[:] = [tag for own in tags for tag in own]
    index = {name: t for t, name in enumerate(names)}
    known = np.fromiter(map(index.get, given.tolist(), repeat(-1)), int, given.size)

    size = min(BATCH_WORDS, 20 * BATCH_WORDS // names.size)
    edges = np.unique(np.searchsorted(text.starts, np.arange(size, text.words.size, size)))
    batches = []
    for first, stop in progress(list(pairwise([0, *edges, len(sentences)])), "Tagging"):
        part = text.part(first, stop)
        own = known[text.starts[first] : text.starts[stop]]
        if fitted.chains is None:
            batches.append(_rank_by_bounds(fitted, part, own))
        else:
            batches.append(_rank_by_chains(fitted, fitted.chains, part, own))
    best, chances, scores = map(np.concatenate, zip(*batches, strict=True))
    return Decisions(
        text=text,
        fitted=fitted,
        names=names,
        given=given,
        best=best,
        chances=chances,
        scores=scores,
    )

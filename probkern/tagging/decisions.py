"""Apply a fitted tagger: each word's best tags, and whether the best is accepted."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import ClassVar

import numpy as np

from .._run.blocks import spans
from .._run.progress import progress
from .._run.state import cached_property
from .calibration.shift import profile
from .calibration.thresholds import joint_scores
from .chain.crf import Chains
from .chain.features import design
from .fitting import Fitted
from .sentences import Text, as_text, normal
from .tokenisation.rules import Rules
from .tokenisation.tokens import Cut, cut_of, furthest, is_cut_at_spaces, tokens_of

BATCH_WORDS = 100_000
_BATCH_SENTENCES = 1_000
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
    scores: np.ndarray  # of the tags alone
    cuts: list[Cut]  # of each sentence
    cut_chances: np.ndarray  # that each word is cut rightly

    @cached_property
    def joint_scores(self) -> np.ndarray:
        return joint_scores(self.scores, self.cut_chances, self.fitted.goal)

    @property
    def stated_scores(self) -> np.ndarray:
        """What users are shown. A bound stays the bound for the tag."""
        return self.scores if self.fitted.goal.by_bounds else self.joint_scores

    @property
    def furthest_cut(self) -> Cut:
        return furthest(self.cuts)

    @cached_property
    def is_given(self) -> np.ndarray:
        return self.given.astype(bool)

    @cached_property
    def accepted(self) -> np.ndarray:
        least = self.fitted.thresholds[self.best[:, 0]]
        for cut, calibration in self.fitted.raw.items():
            is_own = np.array([own is cut for own in self.cuts], bool)[self.text.sentence_of]
            least[is_own] = calibration.thresholds[self.best[is_own, 0]]
        return (self.joint_scores >= least) & ~self.is_given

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
        doubt = np.where(self.accepted | self.is_given, 0, 1 - self.stated_scores)
        doubt *= np.log(2 + n_known / (ranks + 50))[text.words]
        return np.bincount(text.sentence_of, doubt, text.lengths.size) / (text.lengths + 10)

    def suggestions(self, most: int, barred: Container[int] = ()) -> list[int]:
        """The distinct sentences most worth tagging next, the best first."""
        starts = self.text.starts
        chosen: dict[bytes, int] = {}
        for s in np.argsort(-self.worth, kind="stable").tolist():
            if len(chosen) == most or not self.worth[s]:
                break
            if s not in barred:
                chosen.setdefault(self.text.words[starts[s] : starts[s + 1]].tobytes(), s)
        return [*chosen.values()]

    def is_among(self, words: Iterable[str]) -> np.ndarray:
        """Whether each word of the text is one of these normal forms."""
        known = set(words)
        return np.array([normal(form) in known for form in self.text.forms])[self.text.words]

    def profile(self, among: np.ndarray | None = None) -> np.ndarray:
        """By default of the words with no tag: where the easy ones have theirs, the rest are no sample."""
        among = ~self.is_given if among is None else among
        return profile(self.text, ~self.is_among(self.fitted.sampled), among, self.fitted.lexicon)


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


def _cuts_and_chances(
    fitted: Fitted, sentences: Sequence[Sequence[str]], text: Text
) -> tuple[list[Cut], np.ndarray]:
    cuts = [*map(cut_of, sentences)]
    chances = np.ones(text.words.size)
    raw = [s for s, cut in enumerate(cuts) if cut is not Cut.GIVEN]
    if isinstance(fitted.tokeniser, Rules):
        ends_at_spaces = not any(" " in word for word in fitted.seen)
        for s in raw if ends_at_spaces else ():
            if is_cut_at_spaces(tokens_of(sentences[s])):  # the rules had nothing to do
                cuts[s] = Cut.GIVEN
        return cuts, chances
    for span in spans(len(raw), _BATCH_SENTENCES):
        found = fitted.tokeniser.chances([sentences[s] for s in raw[span]])
        for s, values in zip(raw[span], found, strict=True):
            chances[text.starts[s] : text.starts[s + 1]] = values
    return cuts, chances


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
    cuts, cut_chances = _cuts_and_chances(fitted, sentences, text)
    return Decisions(
        text=text,
        fitted=fitted,
        names=names,
        given=given,
        best=best,
        chances=chances,
        scores=scores,
        cuts=cuts,
        cut_chances=cut_chances,
    )

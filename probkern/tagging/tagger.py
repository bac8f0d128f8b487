"""Tag the words of sentences at a stated precision."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._run.checks import check_choice, check_integer, listing
from .._run.progress import progress
from ..bounds.results import Interval
from ..selective.guarantee import check_goal
from ..selective.held_out import check_suggested
from ..selective.report import withdrawn
from . import fitting
from .chain.features import design
from .sentences import Text, as_text, checked, normal, read_tags
from .shift import ShiftedText, differences, profile
from .tags import CANDIDATES, Decided, Tags
from .word_bounds import sequence_bounds, tag_bounds

BATCH_WORDS = 100_000
_REACH = {"word": 0, "neighbours": 1, "sentence": 10**9}


class Tagger(BaseEstimator):
    """Tag as many words as a stated precision allows, from a few tagged sentences and raw text.

    It takes any language and any set of tags, and uses no pretrained model. The promise assumes
    that the tagged sentences are a random sample of the text.

    Parameters
    ----------
    precision : float, default=0.97
        The share of accepted tags that is to be right.
    confidence : float, default=0.9
        The probability with which the promise holds. It is approximate, since the words of one
        sentence are not independent.
    method : {"calibrated", "bounds"}, default="calibrated"
        "calibrated" ranks the words with a chain model, and tests on held-out tags how far down to
        go. "bounds" accepts a word whose lower bound reaches `precision`, which tags far fewer.
    per_class : bool, default=False
        Promise the precision for each predicted tag, not only over all accepted words.
    random_state : int, default=0

    Attributes
    ----------
    classes_ : ndarray
        The tags.
    report_ : Report
        The promise, warnings, and held-out figures by tag and for unseen words.

    Examples
    --------
    >>> import probkern as pk
    >>> nouns, verbs = "dog cat bird fox owl bee".split(), "runs sings naps eats hides".split()
    >>> sentences = [["the", noun, verb] for noun in nouns for verb in verbs]
    >>> tagger = pk.Tagger().fit(sentences, [["DET", "NOUN", "VERB"]] * 30)
    >>> tagger.label([["the", "owl", "naps"]]).tags
    [['DET', 'NOUN', 'VERB']]
    """

    _column: str  # of CoNLL-U, if the command fitted this tagger

    def __init__(
        self,
        precision: float = 0.97,
        *,
        confidence: float = 0.9,
        method: str = "calibrated",
        per_class: bool = False,
        random_state: int = 0,
    ) -> None:
        self.precision = precision
        self.confidence = confidence
        self.method = method
        self.per_class = per_class
        self.random_state = random_state

    def fit(
        self, sentences: Iterable, tags: Iterable, *, unlabelled: Any = None, suggested: Any = None
    ) -> Self:
        """Learn to rank words, and find how many can be accepted.

        Parameters
        ----------
        sentences : lists of words
        tags : lists of tags
            None or "_" marks a word with no tag. A partly tagged sentence is learnt from too.
        unlabelled : lists of words, optional
            Raw text, best the text to be tagged. It is read once, up to three million words.
        suggested : array of bool, one for each sentence, optional
            The sentences that were not picked at random, such as those of `Tags.suggestions`. They
            are learnt from, but never used to set the cut or a bound.

        Returns
        -------
        self
        """
        goal, sentences = check_goal(self), list(checked(sentences, "sentences"))
        mask = check_suggested(suggested, len(sentences), "sentences")
        raw = checked(() if unlabelled is None else unlabelled, "unlabelled")
        self._fitted, names, self.report_ = fitting.fit(
            sentences, read_tags(tags, sentences), raw, mask, goal
        )
        self.classes_ = np.array(names, object)
        self.__dict__.pop("_column", None)
        return self

    def _decide(self, text: Text, given: np.ndarray) -> Decided:
        fitted, index = self._fitted, {name: t for t, name in enumerate(self.classes_)}
        known = np.fromiter(map(index.get, given.tolist(), repeat(-1)), int, given.size)
        if fitted.chains is not None:
            X = design(text, fitted.lexicon, fitted.chains.vocabulary)
            p, deviation = fitted.chains.consensus(X, text, known)
            order = p.copy()
        else:
            units = fitted.tables.units_of(text, fitted.lexicon)[text.words]
            p, order = fitted.tables.lower[units], fitted.tables.counts[units].astype(float)
            order[
                np.arange(known.size), np.where(known < 0, fitted.tables.guesses(units), known)
            ] = np.inf
        best = np.empty((known.size, min(CANDIDATES, p.shape[1])), np.int16)
        for column in best.T:
            column[:] = order.argmax(axis=1)
            order[np.arange(known.size), column] = -1
        chances = np.take_along_axis(p, best, axis=1).astype(float)
        scores = chances[:, 0]
        if fitted.chains is not None:
            # The margin, less some of its deviation over the folds. They disagree most on
            # words unlike the labelled ones, which new documents have more of than held-out sentences.
            scores = np.clip(scores - chances[:, 1] - fitted.caution * deviation, 0, 1)
        return Decided(
            best, chances, scores, (scores >= fitted.cuts[best[:, 0]]) & ~given.astype(bool), given
        )

    def _tag(self, sentences: Any, tags: Any, n_suggestions: int = 0) -> Tags:
        check_is_fitted(self, "report_")
        sentences = list(checked(sentences, "the text"))
        text = as_text(sentences)
        given = np.full(text.words.size, None)
        if tags is not None:
            given[:] = [tag for own in read_tags(tags, sentences) for tag in own]
        size = min(BATCH_WORDS, 20 * BATCH_WORDS // self.classes_.size)
        edges = np.unique(np.searchsorted(text.starts, np.arange(size, text.words.size, size)))
        parts = [
            self._decide(text.part(a, b), given[text.starts[a] : text.starts[b]])
            for a, b in progress(
                list(zip([0, *edges], [*edges, len(sentences)], strict=True)), "Tagging"
            )
        ]
        decided = Decided(*map(np.concatenate, zip(*parts, strict=True)))
        return Tags(
            self.report_,
            text,
            decided,
            self._fitted,
            self.classes_,
            n_suggestions,
            getattr(self, "_column", "upos"),
        )

    def _profile(self, result: Tags) -> np.ndarray:
        """Of the words that came with no tag: where the easy ones have theirs, the rest are no sample."""
        text, sampled = result._text, set(self._fitted.sampled)
        unseen = np.array([normal(form) not in sampled for form in text.forms])[text.words]
        return profile(text, unseen, ~result._decided.given.astype(bool), self._fitted.lexicon)

    def _unlike(self, other: np.ndarray) -> ShiftedText | None:
        """A warning, if a text with this profile is plainly unlike the labelled sentences."""
        if not (found := differences(self._fitted.profile, other, self._fitted.lexicon)):
            return None
        return ShiftedText(tuple(found))

    def label(
        self, sentences: Iterable, tags: Iterable | None = None, *, n_suggestions: int = 20
    ) -> Tags:
        """Tag the words that can be tagged at the precision.

        Parameters
        ----------
        sentences : lists of words
        tags : lists of tags or None, optional
            Tags that are known. They are kept, and under "calibrated" inform their neighbours.
        n_suggestions : int, default=20
            How many sentences to suggest for tagging next, at most.

        Returns
        -------
        Tags

        Warns
        -----
        UserWarning
            If the text is plainly unlike the tagged sentences. Tags are still given, with no promise.
        """
        result = self._tag(sentences, tags, check_integer(n_suggestions, "n_suggestions", 0))
        if (warning := self._unlike(self._profile(result))) is None:
            return result
        warnings.warn(str(warning), stacklevel=2)
        return replace(result, _report=withdrawn(self.report_, warning))

    def predict(self, sentences: Iterable, tags: Iterable | None = None) -> list[list[str]]:
        """Give every word its best tag, with no promise.

        Parameters
        ----------
        sentences, tags
            As for `label`.

        Returns
        -------
        list of list of str
        """
        return self._tag(sentences, tags).guesses

    def score(self, sentences: Iterable, tags: Iterable) -> float:
        """Give the share of the tagged words on which `predict` is right."""
        sentences = list(checked(sentences, "sentences"))
        pairs = zip(self.predict(sentences), read_tags(tags, sentences), strict=True)
        right = [a == b for mine, theirs in pairs for a, b in zip(mine, theirs, strict=True) if b]
        if not right:
            raise ValueError("There are no tags to score against.")
        return sum(right) / len(right)

    def split(self, sentence: str) -> list[str]:
        """Split a sentence into words, the way that the tagged sentences are split."""
        check_is_fitted(self, "report_")
        return [word for token in self._fitted.splitter.split(sentence) for word in token.words]

    def _units(self, words: Sequence[str]) -> np.ndarray:
        check_is_fitted(self, "report_")
        text = as_text(checked([words], "words"))
        return self._fitted.tables.units_of(text, self._fitted.lexicon)[text.words]

    def tag_bounds(self, words: Sequence[str], *, context: str = "word") -> Interval:
        """Bound the probability of every tag at every place, from counts alone.

        Each word's bounds hold at the tagger's confidence if the tagged words are independent, random
        draws from the text. The raw text's word pairs are taken as exact.

        Parameters
        ----------
        words : list of str
            A rare word stands for its class.
        context : {"word", "neighbours", "sentence"}, default="word"
            The evidence. The more there is, the wider the bounds.

        Returns
        -------
        Interval
            Two arrays of shape (n_words, n_tags), with columns in the order of ``classes_``.
        """
        check_choice(context, "context", tuple(_REACH))
        units = self._units(words)
        ends = tag_bounds(self._fitted.tables, units, _REACH[context])
        return Interval(*ends, "closed_form", self._fitted.goal.confidence)

    def bounds(self, words: Sequence[str], tags: Sequence[str | None]) -> Interval:
        """Bound the probability of a sentence's tags together, given all its words.

        The assumptions are those of `tag_bounds`. Unless the words nearly always come together, the
        result is from 0 to 1.

        Parameters
        ----------
        words : list of str
        tags : list
            None stands for any tag.

        Returns
        -------
        Interval
        """
        units, (own,) = self._units(words), read_tags([tags], [words])
        index = {None: -1} | {name: t for t, name in enumerate(self.classes_)}
        if not any(own) or not index.keys() >= set(own):
            raise ValueError(f"tags must hold some of {listing(self.classes_, 30)}, got {own!r}.")
        goal, codes = self._fitted.goal, np.array([index[tag] for tag in own])
        ends = sequence_bounds(self._fitted.tables, units, codes, goal.delta)
        return Interval(*ends, "closed_form", goal.confidence)

"""Tag the words of sentences at a stated precision."""

import copy
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._run.checks import check_choice, check_integer, listing
from ..bounds.results import Interval
from ..selective.guarantee import check_goal
from ..selective.held_out import check_suggested
from ..selective.report import Report, shift_in, withdrawn
from . import fitting
from .calibration.audit import audited
from .calibration.raw_text import RAW_CUTS
from .calibration.shift import find_shift
from .calibration.thresholds import Calibration
from .decisions import Decisions, decide
from .dictionary import Entries, make_dictionary
from .fitting import Fitted
from .notices import CutsNotAudited
from .sentences import Sentences, TagLists, as_text, checked, read_tags
from .tags import Tags
from .tokenisation.running_text import split_paragraphs
from .tokenisation.tokens import Cut, cut_of, furthest
from .word_bounds import sequence_bounds, tag_bounds

_REACH = {"word": 0, "neighbours": 1, "sentence": 10**9}


class Tagger(BaseEstimator):
    """Tag as many words as a stated precision allows, from a few tagged sentences and raw text.

    It takes any language and any set of tags, and uses no pretrained model. The precision
    guarantee assumes that the tagged sentences are a random sample of the text.

    If they come from CoNLL-U that shows their raw text, it learns their tokenisation too. For text
    that `split`, `split_text` or `read_corpus` has cut, the guarantee then covers the cut of each word.

    Parameters
    ----------
    precision : float, default=0.97
        The share of accepted tags that is to be right.
    confidence : float, default=0.9
        The probability with which the guarantee holds. It is approximate, since the words of one
        sentence are not independent.
    method : {"calibrated", "bounds"}, default="calibrated"
        "calibrated" ranks the words with a chain model, and tests on held-out tags how far down to
        go. "bounds" accepts a word whose lower bound reaches `precision`, which tags far fewer.
    per_class : bool, default=False
        Guarantee the precision for each predicted tag, not only over all accepted words.
    random_state : int, default=0

    Attributes
    ----------
    classes_ : ndarray
        The tags.
    report_ : Report
        The guarantee, warnings, and held-out figures by tag and for unseen words, for text that is
        already tokenised. `Tags.report` has those for the text at hand.

    Examples
    --------
    >>> import probkern as pk
    >>> nouns, verbs = "dog cat bird fox owl bee".split(), "runs sings naps eats hides".split()
    >>> sentences = [["the", noun, verb] for noun in nouns for verb in verbs]
    >>> tagger = pk.Tagger().fit(sentences, [["DET", "NOUN", "VERB"]] * 30)
    >>> tagger.label([["the", "owl", "naps"]]).tags
    [['DET', 'NOUN', 'VERB']]
    """

    _column: str  # of CoNLL-U, if `tag_file` fitted this tagger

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
        self,
        sentences: Sentences,
        tags: TagLists,
        *,
        unlabelled: Sentences | None = None,
        suggested: ArrayLike | None = None,
        lexicon: Entries | None = None,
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
            are learnt from, but never used to set the threshold or a bound.
        lexicon : dict, optional
            The possible tags of some words, such as ``{"run": ["NOUN", "VERB"]}``. They are evidence,
            and the model learns how far to trust them. It must not be made from `sentences`.

        Returns
        -------
        self
        """
        goal = check_goal(self)
        sentences = list(checked(sentences, "sentences"))
        mask = check_suggested(suggested, len(sentences), "sentences")
        raw = checked(() if unlabelled is None else unlabelled, "unlabelled")
        dictionary = None if lexicon is None else make_dictionary(lexicon)
        self._fitted, names, self.report_ = fitting.fit(
            sentences, read_tags(tags, sentences), raw, mask, dictionary, goal
        )
        self.classes_ = np.array(names, object)
        self.__dict__.pop("_column", None)
        return self

    def _decide(self, sentences: Sentences, tags: TagLists | None) -> Decisions:
        fitted = fitted_parts(self)
        sentences = list(checked(sentences, "the text"))
        known = None if tags is None else read_tags(tags, sentences)
        return decide(fitted, self.classes_, sentences, known)

    def label(
        self, sentences: Sentences, tags: TagLists | None = None, *, n_suggestions: int = 20
    ) -> Tags:
        """Tag the words that can be tagged at the precision.

        Parameters
        ----------
        sentences : lists of words
            For raw text, pass the very lists that `split`, `split_text` or `read_corpus` gave. They
            record that their cuts are guesses. Any other list counts as rightly tokenised.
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
            If the text is plainly unlike the tagged sentences. Tags are still given, with no guarantee.
        """
        n_suggestions = check_integer(n_suggestions, "n_suggestions", 0)
        sentences = list(checked(sentences, "the text"))
        decisions = self._decide(sentences, tags)
        report = report_for(self, decisions.furthest_cut, decisions.profile())
        if (shift := shift_in(report)) is not None:
            warnings.warn(str(shift), stacklevel=2)
        return Tags(
            _report=report,
            _decisions=decisions,
            _n_suggestions=n_suggestions,
            _sentences=sentences,
            _column=tag_column(self) or "upos",
        )

    def predict(self, sentences: Sentences, tags: TagLists | None = None) -> list[list[str]]:
        """Give every word its best tag, with no guarantee.

        Parameters
        ----------
        sentences, tags
            As for `label`.

        Returns
        -------
        list of list of str
        """
        decisions = self._decide(sentences, tags)
        return decisions.text.pieces(decisions.guesses.tolist())

    def score(self, sentences: Sentences, tags: TagLists) -> float:
        """Give the share of the tagged words on which `predict` is right."""
        sentences = list(checked(sentences, "sentences"))
        truths = [tag for own in read_tags(tags, sentences) for tag in own]
        pairs = zip(self._decide(sentences, None).guesses, truths, strict=True)
        right = [guess == truth for guess, truth in pairs if truth is not None]
        if not right:
            raise ValueError("There are no tags to score against.")
        return sum(right) / len(right)

    def split(self, sentence: str) -> list[str]:
        """Split a sentence into words, the way that the tagged sentences are tokenised.

        Pass the list on as it is: a copy or a slice of it counts as rightly tokenised.
        """
        if not isinstance(sentence, str):
            raise TypeError(
                f"split takes one sentence as a string, got a {type(sentence).__name__}."
            )
        return fitted_parts(self).tokeniser.split([" ".join(sentence.split())], Cut.WORDS)[0]

    def split_text(self, text: str) -> list[list[str]]:
        """Split running text into sentences, and those into words, as the tagged sentences are split.

        A blank line ends a sentence, and any other line break is a space. The words are in NFC.
        """
        if not isinstance(text, str):
            raise TypeError(f"split_text takes a text as one string, got a {type(text).__name__}.")
        lines = enumerate(unicodedata.normalize("NFC", text).splitlines(), 1)
        return [words for _, words in split_paragraphs(lines, fitted_parts(self).tokeniser)]

    def _units(self, words: Sequence[str]) -> np.ndarray:
        fitted = fitted_parts(self)
        return fitted.tables.units_of(as_text(checked([words], "words")), fitted.lexicon)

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
        units = self._units(words)
        (own,) = read_tags([tags], [words])
        index = {None: -1} | {name: t for t, name in enumerate(self.classes_)}
        if not any(own) or not index.keys() >= set(own):
            raise ValueError(f"tags must hold some of {listing(self.classes_, 30)}, got {own!r}.")
        goal = self._fitted.goal
        codes = np.array([index[tag] for tag in own])
        ends = sequence_bounds(self._fitted.tables, units, codes, goal.delta)
        return Interval(*ends, "closed_form", goal.confidence)


def fitted_parts(tagger: Tagger) -> Fitted:
    check_is_fitted(tagger, "report_")
    return tagger._fitted


def calibration_for(tagger: Tagger, cut: Cut) -> Calibration:
    fitted = fitted_parts(tagger)
    given = Calibration(
        fitted.thresholds, tagger.report_, fitted.without_punctuation, fitted.profile
    )
    return fitted.raw.get(cut, given)


def report_for(tagger: Tagger, cut: Cut, profile: np.ndarray) -> Report:
    """The tagger's report for a text with this profile. A distribution shift withdraws the guarantee."""
    tested = calibration_for(tagger, cut)
    shift = find_shift(tested.profile, profile, fitted_parts(tagger).lexicon)
    return tested.report if shift is None else withdrawn(tested.report, shift)


def with_audit(
    tagger: Tagger, sentences: Sequence[Sequence[str]], tags: Sequence[Sequence[str | None]]
) -> Tagger:
    """A copy whose thresholds are set on these sentences, which it has not learnt from."""
    fitted = fitted_parts(tagger)
    cut = furthest(map(cut_of, sentences))
    found = audited(fitted, calibration_for(tagger, cut), tagger.classes_, sentences, tags)
    result = copy.copy(tagger)
    result.report_ = found.report
    # Given words are no harder than the same text raw, but an audit of given words says nothing of cuts.
    for_raw = found
    if cut is Cut.GIVEN:
        for_raw = found._replace(report=withdrawn(found.report, CutsNotAudited()))
    result._fitted = fitted._replace(
        thresholds=found.thresholds,
        without_punctuation=found.without_punctuation,
        raw=dict.fromkeys(RAW_CUTS, for_raw),
        profile=found.profile,
    )
    return result


def tag_column(tagger: Tagger) -> str | None:
    """The column of CoNLL-U that the tagger was fitted on, if that is known."""
    return getattr(tagger, "_column", None)


def set_tag_column(tagger: Tagger, column: str) -> None:
    tagger._column = column

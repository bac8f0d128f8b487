"""What `Tagger.label` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import SupportsIndex

import numpy as np

from .._run.state import cached_property
from ..selective.report import Report, verdict
from ..selective.wording import floored, percent
from .decisions import Decisions
from .sentences import read_tags
from .tokenisation.tokens import Words
from .word_bounds import tag_bounds
from .word_units import find_unit


def _position(index: int, size: int, what: str, whole: str) -> int:
    """A negative index counts from the end."""
    if not isinstance(index, SupportsIndex):
        raise TypeError(f"{what} must be a position in {whole}, such as 0, got {index!r}.")
    if not -size <= index < size:
        raise IndexError(f"There is no {what} {index} in {whole}, which has {size:,}.")
    return int(index) % size


@dataclass(frozen=True, eq=False)
class Tags:
    """A tag or none for each word, and why. Each attribute for words has a list for each sentence.

    As in `Labels`, passing the method's test is kept apart from what counts alone establish.

    Attributes
    ----------
    sentences : list of list of str
    tags : list of list
        Given tags, accepted tags, and None where the tagger abstains.
    accepted : list of ndarray of bool
        False for a word that came with its tag.
    guesses : list of list of str
        The best tag of every word, as `Tagger.predict` gives it.
    scores : list of ndarray
        From 0 to 1. A score ranks words, and is no probability. Under "bounds" it is the bound.
        Otherwise, in raw text, it takes in the probability that the word is cut rightly.
    bounds : list of ndarray
        A lower bound on the probability of the guess, given the word or, for a rare word, its class.
    suggestions : ndarray of int
        The sentences most worth tagging next, the best first.
    promise : str or None
        As in `Report`, but None too if this text is plainly unlike the labelled sentences.
    warnings : list of str
    report : Report
        The tagger's, as it stands for this text. For raw text, it is of held-out sentences that were
        run from theirs, and counts a word that was cut wrongly as wrong.

    Examples
    --------
    >>> import probkern as pk
    >>> sentences = [["the", f"thing{i}"] for i in range(100)]
    >>> tagger = pk.Tagger(method="bounds").fit(sentences, [["DET", "NOUN"]] * 100)
    >>> result = tagger.label([["The", "end"]])
    >>> result.tags
    [['DET', None]]
    >>> result.support(0, 0)
    'p(DET | the word the) >= 0.977 at 90% confidence: 100 of 100 labelled words'
    """

    _report: Report = field(repr=False)
    _decisions: Decisions = field(repr=False)
    _n_suggestions: int = field(repr=False)
    _sentences: Sequence[Sequence[str]] = field(repr=False)  # as they were passed
    _column: str = field(repr=False)  # of CoNLL-U, that these tags belong in

    @property
    def report(self) -> Report:
        return self._report

    @property
    def promise(self) -> str | None:
        return self._report.promise

    @property
    def warnings(self) -> list[str]:
        return self._report.warnings

    def __len__(self) -> int:
        return self._decisions.text.starts.size - 1

    @cached_property
    def _units(self) -> np.ndarray:
        fitted = self._decisions.fitted
        return fitted.tables.units_of(self._decisions.text, fitted.lexicon)

    @cached_property
    def sentences(self) -> list[list[str]]:
        text = self._decisions.text
        own = text.pieces([text.forms[word] for word in text.words.tolist()])
        return [
            passed.with_words(words) if isinstance(passed, Words) else words
            for words, passed in zip(own, self._sentences, strict=True)
        ]

    @cached_property
    def tags(self) -> list[list[str | None]]:
        return self._decisions.text.pieces(self._decisions.tags)

    @cached_property
    def guesses(self) -> list[list[str]]:
        return self._decisions.text.pieces(self._decisions.guesses.tolist())

    @cached_property
    def accepted(self) -> list[np.ndarray]:
        return self._decisions.text.pieces(self._decisions.accepted)

    @cached_property
    def scores(self) -> list[np.ndarray]:
        return self._decisions.text.pieces(self._decisions.stated_scores)

    @cached_property
    def bounds(self) -> list[np.ndarray]:
        decisions = self._decisions
        best = decisions.best[:, 0]
        # A given tag may be one that the tagger never saw.
        is_known = decisions.names[best] == decisions.guesses
        lower = decisions.fitted.tables.lower[self._units, best]
        return decisions.text.pieces(np.where(is_known, lower, 0.0))

    @cached_property
    def suggestions(self) -> np.ndarray:
        return np.array(self._decisions.suggestions(self._n_suggestions), int)

    def _place(self, sentence: int, word: int) -> int:
        s = _position(sentence, len(self), "sentence", "the text")
        first, stop = self._decisions.text.starts[s : s + 2].tolist()
        return first + _position(word, stop - first, "word", f"sentence {s}")

    def candidates(self, sentence: int, word: int) -> list[tuple[str, float]]:
        """Give a word's best tags, with the model's probabilities; under "bounds", with lower bounds."""
        i = self._place(sentence, word)
        names = self._decisions.names[self._decisions.best[i]]
        best, *others = zip(names, self._decisions.chances[i].tolist(), strict=True)
        return [best, *(pair for pair in others if pair[1] >= Decisions.LEAST_LISTED)]

    def support(self, sentence: int, word: int) -> str:
        """State a word's bound and the counts behind it, and the bound given its neighbours, if any."""
        i = self._place(sentence, word)
        decisions = self._decisions
        if decisions.is_given[i]:
            return "the tag was given"
        tables = decisions.fitted.tables
        unit, tag = self._units[i], decisions.best[i, 0]
        statement = (
            f"p({decisions.names[tag]} | {find_unit(tables.units, unit)}) >= "
            f"{floored(tables.lower[unit, tag]):g} at {percent(decisions.fitted.goal.confidence)} "
            f"confidence: {tables.counts[unit, tag]} of {tables.counts[unit].sum()} labelled words"
        )
        first = max(i - 1, self._place(sentence, 0))
        last = min(i + 1, self._place(sentence, -1))
        lower, _ = tag_bounds(tables, self._units[first : last + 1], reach=1)
        in_context = floored(lower[i - first, tag])
        if in_context > 0 and first < last:
            statement += f"; given its neighbours too, >= {in_context:g}"
        return statement

    def __str__(self) -> str:
        n = np.count_nonzero(~self._decisions.is_given)
        n_tagged = np.count_nonzero(self._decisions.accepted)
        first = f"Tagged {n_tagged:,} of {n:,} words, and left {n - n_tagged:,} open."
        return "\n".join([first, *verdict(self._report)])


def decisions_of(result: Tags) -> Decisions:
    return result._decisions


def corrections_in(result: Tags) -> dict[int, str | None]:
    """The tags that the user has changed in `tags`, by the word's place in the whole text."""
    if "tags" not in vars(result):  # they were never looked at
        return {}
    current = (tag for own in read_tags(result.tags, result.sentences) for tag in own)
    pairs = enumerate(zip(current, result._decisions.tags, strict=True))
    return {i: tag for i, (tag, decided) in pairs if tag != decided}


def column_of(result: Tags) -> str:
    """The column of CoNLL-U that these tags belong in."""
    return result._column

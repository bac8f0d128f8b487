"""What `Tagger.label` returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._run.state import cached_property
from ..selective.report import Report, verdict
from ..selective.wording import floored, percent
from .fitting import Fitted
from .sentences import Text, normal
from .word_bounds import tag_bounds

CANDIDATES = 3


class Decided(NamedTuple):
    """For each word."""

    best: np.ndarray  # the likeliest few tags
    chances: np.ndarray  # their probabilities, or their lower bounds
    scores: np.ndarray
    accepted: np.ndarray
    given: np.ndarray  # the tag that it came with, or None


@dataclass(frozen=True, eq=False)
class Tags:
    """A tag or none for each word, and why. Each attribute for words has a list for each sentence.

    As in `Labels`, passing the method's test is kept apart from what counts alone establish.

    Attributes
    ----------
    sentences : list of list of str
    tags : list of list
        Given tags, accepted tags, and None for a word that is left open.
    accepted : list of ndarray of bool
        False for a word that came with its tag.
    guesses : list of list of str
        The best tag of every word, as `Tagger.predict` gives it.
    scores : list of ndarray
        From 0 to 1. A score ranks words, and is no probability. Under "bounds" it is the bound.
    bounds : list of ndarray
        A lower bound on the probability of the guess, given the word or, for a rare word, its class.
    suggestions : ndarray of int
        The sentences most worth tagging next, the best first.
    promise : str or None
        As in `Report`, but None too if this text is plainly unlike the labelled sentences.
    warnings : list of str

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
    _text: Text = field(repr=False)
    _decided: Decided = field(repr=False)
    _fitted: Fitted = field(repr=False)
    _names: np.ndarray = field(repr=False)
    _n_suggestions: int = field(repr=False)
    _column: str = field(repr=False)  # of CoNLL-U, that these tags belong in

    @property
    def promise(self) -> str | None:
        return self._report.promise

    @property
    def warnings(self) -> list[str]:
        return self._report.warnings

    def __len__(self) -> int:
        return self._text.starts.size - 1

    @cached_property
    def _guesses(self) -> np.ndarray:
        given = self._decided.given
        return np.where(given.astype(bool), given, self._names[self._decided.best[:, 0]])

    @cached_property
    def _units(self) -> np.ndarray:
        return self._fitted.tables.units_of(self._text, self._fitted.lexicon)[self._text.words]

    @cached_property
    def sentences(self) -> list[list[str]]:
        return self._text.pieces([self._text.forms[word] for word in self._text.words.tolist()])

    @cached_property
    def tags(self) -> list[list[str | None]]:
        found = self._decided
        return self._text.pieces(np.where(found.accepted, self._guesses, found.given).tolist())

    @cached_property
    def guesses(self) -> list[list[str]]:
        return self._text.pieces(self._guesses.tolist())

    @cached_property
    def accepted(self) -> list[np.ndarray]:
        return self._text.pieces(self._decided.accepted)

    @cached_property
    def scores(self) -> list[np.ndarray]:
        return self._text.pieces(self._decided.scores)

    @cached_property
    def bounds(self) -> list[np.ndarray]:
        best = self._decided.best[:, 0]
        known = (
            self._names[best] == self._guesses
        )  # a given tag may be one that the tagger never saw
        return self._text.pieces(self._fitted.tables.lower[self._units, best] * known)

    @cached_property
    def _worth(self) -> np.ndarray:
        """The doubt that tagging each sentence would remove, for its cost. Common forms weigh more."""
        text, found = self._text, self._decided
        doubt = (1 - found.scores) * ~(found.accepted | found.given.astype(bool))
        lexicon = self._fitted.lexicon
        rank = np.array(
            [lexicon.index.get(normal(form), len(lexicon.words)) for form in text.forms]
        )
        doubt *= np.log(2 + len(lexicon.words) / (rank + 50))[text.words]
        return np.bincount(text.sentence_of, doubt, len(self)) / (text.lengths + 10)

    @cached_property
    def suggestions(self) -> np.ndarray:
        chosen: dict[bytes, Any] = {}
        for s in np.argsort(-self._worth, kind="stable"):
            if len(chosen) == self._n_suggestions or not self._worth[s]:
                break
            chosen.setdefault(self._text.words[slice(*self._text.starts[s : s + 2])].tobytes(), s)
        return np.array([*chosen.values()], int)

    def _place(self, sentence: int, word: int) -> int:
        s = range(len(self))[sentence]
        return range(*self._text.starts[s : s + 2])[word]

    def candidates(self, sentence: int, word: int) -> list[tuple[str, float]]:
        """Give a word's best tags, with the model's probabilities; under "bounds", with lower bounds."""
        i, found = self._place(sentence, word), self._decided
        pairs = list(zip(self._names[found.best[i]], found.chances[i].tolist(), strict=True))
        return pairs[:1] + [pair for pair in pairs[1:] if pair[1] >= 0.01]

    def support(self, sentence: int, word: int) -> str:
        """State a word's bound and the counts behind it, and the bound given its neighbours, if any."""
        i, tables = self._place(sentence, word), self._fitted.tables
        unit, tag, bound = self._units[i], self._decided.best[i, 0], self.bounds[sentence][word]
        if self._decided.given[i]:
            return "the tag was given"
        text = (
            f"p({self._names[tag]} | {tables.name(unit)}) >= {floored(bound):g} at "
            f"{percent(self._fitted.goal.confidence)} confidence: {tables.counts[unit, tag]} of "
            f"{tables.counts[unit].sum()} labelled words"
        )
        first, last = max(i - 1, self._place(sentence, 0)), min(i + 1, self._place(sentence, -1))
        wider = floored(tag_bounds(tables, self._units[first : last + 1], 1)[0][i - first, tag])
        return text + f"; given its neighbours too, >= {wider:g}" * (wider > 0 and first < last)

    def __str__(self) -> str:
        n, taken = int((~self._decided.given.astype(bool)).sum()), int(self._decided.accepted.sum())
        first = f"Tagged {taken:,} of {n:,} words, and left {n - taken:,} open."
        return "\n".join([first, *verdict(self._report)])

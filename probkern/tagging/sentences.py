"""Sentences as arrays: each distinct form once, and a number for each word."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise, repeat
from typing import NamedTuple, TypeVar

import numpy as np

from .._run.checks import is_missing

MAX_SENTENCE_WORDS = 100_000
_RUNS = re.compile(r"(.)\1+", re.DOTALL)
_Values = TypeVar("_Values", list, np.ndarray)

Sentences = Iterable[Sequence[str]]
# A tag or None for each word of each sentence. None in place of a list leaves a sentence untagged.
TagLists = Iterable[Sequence[str | None] | None]


class _Shapes(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isupper():
            self[code] = "A"
        elif character.isalpha() or unicodedata.category(character).startswith("M"):
            self[code] = "a"
        elif character.isdigit():
            self[code] = "0"
        else:
            self[code] = character
        return self[code]


_SHAPES = _Shapes()


def shape(form: str) -> str:
    """Aa for "Paris", and 0.0 for "3.14"."""
    if form.isalpha() and form.islower():
        return "a"
    return _RUNS.sub(lambda run: run[1], form.translate(_SHAPES))[:5]


def normal(form: str) -> str:
    """In lower case, with accents composed and apostrophes straight."""
    if form.isascii():
        return form.lower()
    return unicodedata.normalize("NFC", form.lower()).replace("’", "'")


class Text(NamedTuple):
    forms: list[str]  # the first is "", which stands beyond the ends of a sentence
    words: np.ndarray  # the number of each word's form
    starts: np.ndarray  # of each sentence among the words, and then their number

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def sentence_of(self) -> np.ndarray:
        return np.repeat(np.arange(self.starts.size - 1), self.lengths)

    def beside(self, offset: int) -> np.ndarray:
        """The form at this distance from each word."""
        own = self.sentence_of
        places = np.arange(self.words.size) + offset
        inside = (self.starts[own] <= places) & (places < self.starts[own + 1])
        return np.where(inside, self.words.take(places, mode="clip"), 0)

    def ring(self) -> np.ndarray:
        """All words in a row, with form 0 before, between and after the sentences."""
        return np.insert(self.words, self.starts, 0)

    def part(self, first: int, stop: int) -> "Text":
        """Some of the sentences, with only their own forms."""
        words = self.words[self.starts[first] : self.starts[stop]]
        used = np.bincount(np.r_[0, words], minlength=len(self.forms)) > 0
        forms = [self.forms[i] for i in np.flatnonzero(used).tolist()]
        starts = self.starts[first : stop + 1] - self.starts[first]
        return Text(forms, (np.cumsum(used) - 1)[words], starts)

    def pieces(self, values: _Values) -> list[_Values]:
        """Values for each word, cut into sentences."""
        return [values[a:b] for a, b in pairwise(self.starts.tolist())]


def checked(sentences: Sentences, what: str) -> Iterator[Sequence[str]]:
    if isinstance(sentences, str) or not isinstance(sentences, Iterable):
        hint = " Pass the corpus's sentences attribute." if hasattr(sentences, "sentences") else ""
        raise TypeError(f"{what} must be a list of sentences, each a list of words.{hint}")
    for s, sentence in enumerate(sentences):
        if isinstance(sentence, str) or not hasattr(sentence, "__len__"):
            raise TypeError(
                f"Sentence {s} of {what} must be a list of words, got {sentence!r:.60}. A fitted "
                "tagger's split() turns a string into one."
            )
        if len(sentence) > MAX_SENTENCE_WORDS:
            raise ValueError(
                f"Sentence {s} of {what} has {len(sentence):,} words, past the limit of "
                f"{MAX_SENTENCE_WORDS:,}."
            )
        if not (all(map(isinstance, sentence, repeat(str))) and all(sentence)):
            i, word = next((i, w) for i, w in enumerate(sentence) if not (isinstance(w, str) and w))
            raise ValueError(f"Word {i} of sentence {s} of {what} must be some text, got {word!r}.")
        yield sentence


def as_text(sentences: Sentences) -> Text:
    index: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    words = array("q")
    starts = [0]
    for sentence in sentences:
        words.extend(map(index.__getitem__, sentence))
        starts.append(len(words))
    return Text([*map(str, index)], np.array(words, np.int64), np.array(starts))


def read_tags(tags: TagLists | None, sentences: Sequence[Sequence[str]]) -> list[list[str | None]]:
    """A tag or None for each word. None in place of a sentence's list leaves it all untagged."""
    tags = [None] * len(sentences) if tags is None else list(tags)
    if len(tags) != len(sentences):
        raise ValueError(f"There are {len(sentences):,} sentences but {len(tags):,} lists of tags.")
    found = []
    for s, (sentence, own) in enumerate(zip(sentences, tags, strict=True)):
        own = [None] * len(sentence) if own is None else own
        if isinstance(own, str) or len(own) != len(sentence):
            raise ValueError(
                f"Sentence {s} has {len(sentence)} words, but its tags are {own!r:.80}."
            )
        odd = [tag for tag in own if not (tag is None or isinstance(tag, str) or is_missing(tag))]
        if odd:
            raise ValueError(f"Sentence {s} has the tag {odd[0]!r}. A tag must be text, or None.")
        found.append(
            [str(tag) if isinstance(tag, str) and tag not in ("", "_") else None for tag in own]
        )
    return found

"""Sentences as arrays: each distinct form once, and a number for each word."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import lru_cache
from itertools import count, pairwise, repeat
from typing import NamedTuple, TypeVar

import numpy as np

from .._run.checks import is_missing

MAX_SENTENCE_WORDS = 100_000
_RUNS = re.compile(r"(.)\1+", re.DOTALL)
_T = TypeVar("_T")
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


@lru_cache(2**12)
def _shortened(pattern: str) -> str:
    return _RUNS.sub(lambda run: run[1], pattern)[:5]


def shape(form: str) -> str:
    """Aa for "Paris", and 0.0 for "3.14"."""
    if form.isalpha() and form.islower():
        return "a"
    return _shortened(form.translate(_SHAPES))


def normal(form: str) -> str:
    """In lower case, with accents composed and apostrophes straight."""
    if form.isascii():
        return form.lower()
    return unicodedata.normalize("NFC", form.lower()).replace("’", "'")


def is_punctuation(form: str) -> bool:
    return not form.isalnum() and all(unicodedata.category(sign)[0] == "P" for sign in form)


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


def _is_frame(value: object) -> bool:
    """Iterating over one gives its columns, or their names."""
    return hasattr(value, "columns")


def _is_list(value: object) -> bool:
    """Whether iterating gives the values in their order, and not letters, keys or columns."""
    if isinstance(value, list | tuple):
        return True
    is_other = isinstance(value, str | bytes | Mapping | set | frozenset) or _is_frame(value)
    return isinstance(value, Sized) and not is_other


def _plain(values: _T) -> _T:
    """An Arrow array gives Python's values only when asked."""
    return values.to_pylist() if hasattr(values, "to_pylist") else values


def _described(value: object) -> str:
    return f"a {type(value).__name__}" if _is_frame(value) else f"{value!r:.60}"


def checked(sentences: Sentences, what: str) -> Iterator[Sequence[str]]:
    wanted = f"{what} must be a list of sentences, each a list of words"
    if _is_frame(sentences):
        raise TypeError(f"{wanted}, not a table. Gather the words of each sentence in a list.")
    if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
        hint = " Pass its sentences attribute." if hasattr(sentences, "sentences") else ""
        raise TypeError(f"{wanted}, got a {type(sentences).__name__}.{hint}")
    for s, sentence in enumerate(_plain(sentences)):
        if not _is_list(sentence):
            hint = " A fitted tagger's split() turns a string into one."
            raise TypeError(
                f"Sentence {s} of {what} must be a list of words, got {_described(sentence)}."
                f"{hint if isinstance(sentence, str) else ''}"
            )
        if len(sentence) > MAX_SENTENCE_WORDS:
            raise ValueError(
                f"Sentence {s} of {what} has {len(sentence):,} words, past the limit of "
                f"{MAX_SENTENCE_WORDS:,}."
            )
        words = _plain(sentence)
        if not (all(map(isinstance, words, repeat(str))) and all(words)):
            i, word = next((i, w) for i, w in enumerate(words) if not (isinstance(w, str) and w))
            hint = " Pass the words and the tags apart." if isinstance(word, tuple) else ""
            raise ValueError(
                f"Word {i} of sentence {s} of {what} must be some text, got {word!r}.{hint}"
            )
        yield words


def as_text(sentences: Sentences) -> Text:
    index: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    words = array("q")
    starts = [0]
    for sentence in sentences:
        words.extend(map(index.__getitem__, sentence))
        starts.append(len(words))
    return Text([*map(str, index)], np.array(words, np.int64), np.array(starts))


def concatenated(texts: Sequence[Text]) -> Text:
    index: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
    words = [np.array([*map(index.__getitem__, text.forms)])[text.words] for text in texts]
    lengths = np.concatenate([text.lengths for text in texts])
    return Text([*index], np.concatenate(words), np.r_[0, np.cumsum(lengths)])


def _is_absent(value: object) -> bool:
    return not isinstance(value, Sized) and is_missing(value)


def _read_tag(tag: object, sentence: int) -> str | None:
    if isinstance(tag, str):
        text = str.__str__(tag)  # `str` would give the name of an enum's member
        return None if text.strip() in ("", "_") else text
    if tag is None or _is_absent(tag):
        return None
    raise ValueError(f"Sentence {sentence} has the tag {tag!r}. A tag must be text, or None.")


def read_tags(tags: TagLists | None, sentences: Sequence[Sequence[str]]) -> list[list[str | None]]:
    """A tag or None for each word. None in place of a sentence's list leaves it all untagged."""
    if tags is None:
        tags = [None] * len(sentences)
    if not isinstance(tags, Iterable) or (isinstance(tags, Sized) and not _is_list(tags)):
        hint = " Pass its tags attribute." if hasattr(tags, "tags") else ""
        raise TypeError(
            f"tags must hold a list of tags for each sentence, got a {type(tags).__name__}.{hint}"
        )
    tags = list(_plain(tags))
    if len(tags) != len(sentences):
        raise ValueError(f"There are {len(sentences):,} sentences but {len(tags):,} lists of tags.")
    found: list[list[str | None]] = []
    for s, (sentence, own) in enumerate(zip(sentences, tags, strict=True)):
        if own is None or _is_absent(own):
            found.append([None] * len(sentence))
        elif _is_list(own) and len(own) == len(sentence):
            found.append([_read_tag(tag, s) for tag in _plain(own)])
        else:
            raise ValueError(
                f"Sentence {s} has {len(sentence)} words, so it needs a list of as many tags, but "
                f"its tags are {_described(own)}."
            )
    return found

"""A sentence as it was written: its tokens, its spaces, and where each word stands among them."""

import copy
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ..sentences import normal


class Token(NamedTuple):
    """A stretch of the text, and the word or the several words that it stands for."""

    surface: str
    words: tuple[str, ...]
    space_after: bool = True


class Cut(Enum):
    """How much of a sentence's tokenisation is a tokeniser's guess. Each has its own threshold."""

    GIVEN = auto()  # none: it came as words
    WORDS = auto()  # it came as one string
    SENTENCES = auto()  # it was found in running text


def furthest(cuts: Iterable[Cut]) -> Cut:
    """The one with the most guesswork, which stands for a text that has them all."""
    return max(set(cuts), key=lambda cut: cut.value, default=Cut.GIVEN)


class Chances(NamedTuple):
    """The probability that each word is cut rightly, and the tokeniser that says so."""

    values: Sequence[float]
    fingerprint: int


class Words(list[str]):
    """A sentence's words, with how they were written and who cut them."""

    def __init__(
        self,
        words: Iterable[str] = (),
        tokens: Sequence[Token] = (),
        cut: Cut = Cut.GIVEN,
        *,
        shows_spaces: bool = False,
        chances: Chances | None = None,
    ) -> None:
        super().__init__(words)
        self.tokens = tokens
        self.cut = cut
        self.shows_spaces = shows_spaces  # False if the tokens' spaces are only a default
        self.chances = chances
        # False if its cuts count as given, but an earlier run may have made them.
        self.is_checked = True

    @classmethod
    def of(cls, tokens: Sequence[Token], cut: Cut, chances: Chances | None = None) -> "Words":
        return cls(words_in(tokens), tokens, cut, chances=chances)

    def with_words(self, words: Iterable[str]) -> "Words":
        result = copy.copy(self)
        result[:] = words
        return result


def words_in(tokens: Iterable[Token]) -> list[str]:
    return [word for token in tokens for word in token.words]


def whole_tokens(words: Iterable[str]) -> list[Token]:
    """Each word as a token of its own, with a space after it."""
    return [Token(word, (word,)) for word in words]


def as_written(sentence: Sequence[str]) -> Words | None:
    """The sentence, if it has tokens and its words were not edited since."""
    if isinstance(sentence, Words) and sentence.tokens and words_in(sentence.tokens) == sentence:
        return sentence
    return None


def tokens_of(sentence: Sequence[str]) -> Sequence[Token]:
    written = as_written(sentence)
    return whole_tokens(sentence) if written is None else written.tokens


def cut_of(sentence: Sequence[str]) -> Cut:
    """An edit to one word leaves the others as much a guess as they were."""
    return sentence.cut if isinstance(sentence, Words) else Cut.GIVEN


def text_of(tokens: Iterable[Token]) -> str:
    """With each run of white space as one space."""
    written = "".join(
        f"{token.surface} " if token.space_after else token.surface for token in tokens
    )
    return " ".join(written.split())


def is_cut_at_spaces(tokens: Sequence[Token]) -> bool:
    """Whether the words are just the text split at its spaces."""
    return text_of(tokens).split() == words_in(tokens)


def n_letters(text: str) -> int:
    """The characters that are not white space. Places in a sentence count only these."""
    return sum(map(len, text.split()))


def spaced_as(tokens: Sequence[Token], text: str) -> list[Token] | None:
    """The tokens with the spaces that the text gives them, or None if they do not spell it."""
    text = " ".join(text.split())
    found = []
    at = 0
    for token in tokens:
        surface = " ".join(token.surface.split())
        if not text.startswith(surface, at):
            return None
        at += len(surface)
        is_spaced = token.space_after if at == len(text) else text[at] == " "
        found.append(Token(token.surface, token.words, is_spaced))
        at += text.startswith(" ", at)
    return found if at == len(text) else None


class Piece(NamedTuple):
    """A part of a token, and its words. They need not spell it: "au" stands for "à" and "le"."""

    start: int
    stop: int
    words: tuple[str, ...]
    continues: bool  # whether it is in one token with the piece before


def _parts(surface: str, words: Sequence[str]) -> list[tuple[int, tuple[str, ...]]]:
    """Take off the words that spell either end of a token. Give each part's length and words."""
    rest, left = normal(surface), list(words)
    if len(rest) != len(surface) or len(rest) != n_letters(rest):
        return [(n_letters(surface), tuple(words))]
    leading: list[tuple[int, tuple[str, ...]]] = []
    trailing: list[tuple[int, tuple[str, ...]]] = []
    while len(left) > 1 and rest.startswith(word := normal(left[0])) and word != rest:
        leading.append((len(word), (left.pop(0),)))
        rest = rest[len(word) :]
    while len(left) > 1 and rest.endswith(word := normal(left[-1])):
        if word == rest:
            # The words between are not written, as Hebrew's article after a preposition is not.
            if leading:
                size, before = leading.pop()
                leading.append((size, (*before, *left[:-1])))
                left = left[-1:]
            break
        trailing.insert(0, (len(word), (left.pop(),)))
        rest = rest[: -len(word)]
    return [*leading, (len(rest), tuple(left)), *trailing]


def pieces_of(tokens: Iterable[Token], start: int = 0) -> list[Piece]:
    pieces = []
    for surface, words, _ in tokens:
        if len(words) == 1:
            stop = start + (len(surface) if surface.isalnum() else n_letters(surface))
            pieces.append(Piece(start, stop, words, False))
            start = stop
        else:
            for i, (size, own) in enumerate(_parts(surface, words)):
                pieces.append(Piece(start, start + size, own, i > 0))
                start += size
    return pieces


def word_keys(tokens: Iterable[Token], start: int = 0) -> list[tuple[int, int, str]]:
    """Each word's span and form. Two tokenisations of a text agree on a word if they share its key."""
    return [
        (piece.start, piece.stop, "".join(normal(word).split()))
        for piece in pieces_of(tokens, start)
        for word in piece.words
    ]

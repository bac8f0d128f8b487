"""Raw text as arrays, with the hash of any stretch of it. Stored models depend on these hashes."""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np

_BASE = 0x9E3779B97F4A7C15
_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_EDGE = "\n\n\n"  # around each text: as wide as any feature looks


class Kind(IntEnum):
    """Of a character. The letters come first, and first among them those of unspaced scripts."""

    IDEOGRAPH = 0
    HIRAGANA = 1
    KATAKANA = 2
    UNSPACED = 3  # any other letter of a script without spaces
    LOWER = 4
    UPPER = 5
    CASELESS = 6
    DIGIT = 7
    APOSTROPHE = 8
    OPENING = 9
    SIGN = 10
    SYMBOL = 11
    EDGE = 12
    ATTACHED = 13  # an accent, a joiner or a modifier, which takes the kind of its base


_SCRIPTS = (
    (0x0E00, 0x0FFF, Kind.UNSPACED),  # Thai, Lao and Tibetan
    (0x1000, 0x109F, Kind.UNSPACED),  # Burmese
    (0x1780, 0x17FF, Kind.UNSPACED),  # Khmer
    (0x3005, 0x3007, Kind.IDEOGRAPH),
    (0x3040, 0x309F, Kind.HIRAGANA),
    (0x30A0, 0x30FF, Kind.KATAKANA),
    (0x3400, 0x9FFF, Kind.IDEOGRAPH),
    (0xF900, 0xFAFF, Kind.IDEOGRAPH),
    (0xFF66, 0xFF9F, Kind.KATAKANA),
    (0x20000, 0x3FFFF, Kind.IDEOGRAPH),
)
_JOINER = 0x200D


@cache
def kind_of(character: str) -> Kind:
    code, category = ord(character), unicodedata.category(character)
    is_modifier = 0x1F3FB <= code <= 0x1F3FF or 0xE0020 <= code <= 0xE007F
    if category[0] == "M" or is_modifier or character in "\u00ad\u200c\u200d\u2060":
        return Kind.ATTACHED
    if category[0] == "L":
        for first, last, kind in _SCRIPTS:
            if first <= code <= last:
                return kind
        return {"Ll": Kind.LOWER, "Lu": Kind.UPPER}.get(category, Kind.CASELESS)
    if category[0] == "N":
        return Kind.DIGIT
    if character in "'’":
        return Kind.APOSTROPHE
    if character == "\n":
        return Kind.EDGE
    return {"Ps": Kind.OPENING, "So": Kind.SYMBOL}.get(category, Kind.SIGN)


@cache
def _folded(character: str) -> int:
    """Case, the value of a digit and the slant of an apostrophe make no difference."""
    if character.isdecimal():
        return ord("0")
    return ord("'" if character == "’" else character.lower()[0])


def mixed(*parts: np.ndarray | int) -> np.ndarray:
    """One hash for each row of several columns. The first must be an array."""
    total = np.zeros(np.shape(parts[0]), np.uint64)
    for part in parts:
        total += np.asarray(part).astype(np.uint64)
        total *= _MIXER
        total ^= total >> np.uint64(29)
    return total


def _powers(base: int, n: int) -> np.ndarray:
    return np.cumprod(np.full(n, base, np.uint64))


class Characters:
    """Some texts in a row, without their spaces. Gap i is the one before character i."""

    def __init__(self, texts: Sequence[str]) -> None:
        """In each text, white space is single spaces between other characters."""
        self.text = _EDGE + _EDGE.join(texts) + _EDGE
        codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        self.places = np.flatnonzero(codes != ord(" "))  # of each character in `text`
        self.spaced = codes[self.places - 1] == ord(" ")
        self.codes = codes[self.places]
        self.size = self.codes.size
        sizes = np.array([len(text) - text.count(" ") for text in texts], int)
        self.stops = np.cumsum(sizes + len(_EDGE))  # of each text
        self.starts = self.stops - sizes

        used = np.flatnonzero(np.bincount(self.codes))
        table = np.zeros((2, used[-1] + 1), np.uint32)
        distinct = [*map(chr, used.tolist())]
        table[:, used] = [*map(kind_of, distinct)], [*map(_folded, distinct)]
        kinds, folded = table[:, self.codes]
        self.attached = self._attached(kinds)  # no word starts here
        bases = np.maximum.accumulate(np.where(self.attached, 0, np.arange(self.size)))
        self.kinds = np.where(kinds == Kind.ATTACHED, Kind.SIGN, kinds)[bases].astype(np.int64)

        self._sums = np.zeros(self.size + 1, np.uint64)
        np.cumsum(mixed(folded) * _powers(_BASE, self.size), out=self._sums[1:])
        self._inverses = _powers(pow(_BASE, -1, 2**64), self.size + 1)

    def _attached(self, kinds: np.ndarray) -> np.ndarray:
        order = np.arange(self.size)
        is_flag = (self.codes >= 0x1F1E6) & (self.codes <= 0x1F1FF)  # two of these make one
        before_run = np.where(is_flag, np.where(self.spaced, order - 1, 0), order)
        ends_flag = is_flag & ((order - np.maximum.accumulate(before_run)) % 2 == 0)
        attached = (kinds == Kind.ATTACHED) | (np.roll(self.codes, 1) == _JOINER) | ends_flag
        return attached & ~self.spaced & (kinds != Kind.EDGE) & (np.roll(kinds, 1) != Kind.EDGE)

    def hashes(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Of the folded characters of each stretch, wherever it stands."""
        return (self._sums[stops] - self._sums[starts]) * self._inverses[starts]

    def text_at(self, places: np.ndarray) -> np.ndarray:
        """The number of the text that has each character."""
        return np.maximum(np.searchsorted(self.starts, places, "right") - 1, 0)

    def stretches(self, starts: np.ndarray, stops: np.ndarray) -> list[str]:
        """As they are written, with any spaces inside."""
        ends = zip(self.places[starts].tolist(), (self.places[stops - 1] + 1).tolist(), strict=True)
        return [self.text[start:stop] for start, stop in ends]

    @property
    def at_edge(self) -> np.ndarray:
        """The gaps at and beyond the ends of the texts."""
        is_edge = self.kinds == Kind.EDGE
        return is_edge | np.roll(is_edge, 1)

    @property
    def kind_pairs(self) -> np.ndarray:
        """A code for the kinds on the two sides of each gap, with all letters as one."""
        kinds = np.maximum(self.kinds, Kind.CASELESS)
        return np.roll(kinds, 1) * len(Kind) + kinds

    @property
    def between_letters(self) -> np.ndarray:
        return self.kind_pairs == Kind.CASELESS * len(Kind) + Kind.CASELESS

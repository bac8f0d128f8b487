"""Split plain text into words, the way that the labelled sentences are split."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from .._run.state import cached_property
from .sentences import normal

_ADDRESS = re.compile(r"(?i)(?:https?://|www\.|mailto:)\S+|(?<![\w.+-])[\w.+-]+@[\w.-]+|[#@]\w+")
_SMILEY = re.compile(r"[:;=]-?[()DP]")
# A run of stops or dashes, a flag, or one sign with its modifiers.
_SIGN = re.compile(
    r"[.!?]+|([-*=_+~/<>#$])\1*|[\U0001f1e6-\U0001f1ff]{2}"
    r"|.(?:[\ufe0f\u0300-\u036f\U0001f3fb-\U0001f3ff]|\u200d.)*"
)
_INITIALS = re.compile(r"(?:[^\W\d_]\.){2,}")
# No vowel, as in Mr. or St.
_SHORT_FORM = re.compile(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,3}\.")
_CLITIC = re.compile(r"[^\W\d_]?'[^\W\d_]{1,2}|[^\W\d_]{1,6}'")
UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LONGEST = 200  # characters between spaces that are taken apart by the rules for words


class Token(NamedTuple):
    """A stretch of the text, and the word or the several words that it stands for."""

    surface: str
    words: tuple[str, ...]
    space_after: bool = True


class Words(list[str]):
    """A sentence's words, with how they were written if its file says so."""

    _tokens: Sequence[Token] | None = None


def _kind(c: str) -> str:
    """A digit, a letter or what belongs with one, or a sign."""
    if c.isalnum() and not c.isalpha():
        return "0"
    joins = c != "\ufe0f" and (
        unicodedata.category(c)[0] == "M" or c in "\u00ad\u200c\u200d\u2060_"
    )
    return "a" if c.isalpha() or joins else "."


def _marks(text: str) -> Iterator[tuple[int, int, str]]:
    """Each run of signs inside the text, with a key: the run between the kinds of its neighbours."""
    kinds = "".join(map(_kind, text))
    for run in re.finditer(r"(?<=[a0])\.+(?=[a0])", kinds):
        a, b = run.span()
        yield a, b, f"{kinds[a - 1]}{normal(text[a:b])}{kinds[b]}"


@dataclass(frozen=True, eq=False)
class Splitter:
    known: dict[str, list[int]]  # where to cut the stretches that were seen, in normal form
    contractions: dict[str, list[str]]  # tokens of several words
    clitics: dict[str, bool]  # such as "n't" and "l'"; true if each makes one token with its host
    marks: dict[str, list[bool]]  # whether to cut before and after a sign inside a stretch

    @cached_property
    def _longest_first(self) -> list[str]:
        return sorted(self.clitics, key=len, reverse=True)

    def is_abbreviation(self, text: str) -> bool:
        """Whether the final full stop belongs to the word."""
        short = (len(text) == 2 and text[0].isupper()) or _SHORT_FORM.fullmatch(text)
        cuts = self.known.get(normal(text), [] if short else None)
        return cuts == [] or bool(_INITIALS.fullmatch(text))

    def split(self, sentence: str) -> list[Token]:
        tokens: list[Token] = []
        for chunk in sentence.split():
            *joined, last = (
                token for piece in self._pieces(chunk) for token in self._tokens(piece)
            )
            tokens += [*joined, last._replace(space_after=True)]
        return tokens

    def _pieces(self, text: str) -> list[str]:
        """Cut at signs. Clitics stay on."""
        kinds = "".join(map(_kind, text))
        if len(text) > _LONGEST and not _ADDRESS.fullmatch(text):
            runs = [text[slice(*run.span())] for run in re.finditer(r"[a0]+|\.+", kinds)]
            return [
                piece
                for run in runs
                for piece in (self._pieces(run) if len(run) <= _LONGEST else self._by_words(run))
            ]
        key = normal(text)
        if len(key) == len(text) and key in self.known:
            return _cut(text, self.known[key])
        if text.isalpha() or _SMILEY.fullmatch(text):
            return self._by_words(text)
        if not any(map(str.isalnum, text)):
            return [run[0] for run in _SIGN.finditer(text)]
        start, stop = len(kinds) - len(kinds.lstrip(".")), len(kinds.rstrip("."))
        if start and not _ADDRESS.match(text) and key not in self.clitics:
            return self._pieces(text[:start]) + self._pieces(text[start:])
        stop += text[stop : stop + 1] == "/" and bool(_ADDRESS.match(text))
        stop += (
            text[stop : stop + 2].count(".") == 1
            and text[stop] == "."
            and self.is_abbreviation(text[: stop + 1])
        )
        if stop < len(text):
            return self._pieces(text[:stop]) + self._pieces(text[stop:])
        if _ADDRESS.fullmatch(text) or _INITIALS.fullmatch(text) or text.endswith("."):
            return [text]
        cuts = []
        for a, b, mark in _marks(text):
            usual = not (b - a == 1 and (text[a] in "-'’.&" or mark[0] == mark[-1] == "0"))
            before, after = self.marks.get(mark, (usual, usual))
            cuts += [a] * before + [b] * after if "'" not in mark else []
        return (
            [p for piece in _cut(text, cuts) for p in self._pieces(piece)]
            if cuts
            else self._by_words(text)
        )

    def _by_words(self, text: str) -> list[str]:
        """In a script without spaces, take the longest known word each time."""
        if text.isascii() or not UNSPACED.search(text):
            return [text]
        pieces, at = [], 0
        while at < len(text):
            size = next(
                (n for n in range(12, 1, -1) if self.known.get(normal(text[at : at + n])) == []), 1
            )
            other = re.match(r"[A-Za-z\d]+", text[at : at + _LONGEST])
            size = max(size, other.end() if other else 1)
            while at + size < len(text) and unicodedata.category(text[at + size])[0] == "M":
                size += 1
            pieces.append(text[at : at + size])
            at += size
        return pieces

    def _tokens(self, piece: str) -> list[Token]:
        key = normal(piece)
        aligned = len(key) == len(piece)
        if words := self.contractions.get(key):
            if aligned and "".join(words) == key:
                words = _cut(piece, list(accumulate(map(len, words[:-1]))))
            elif piece[0].isupper():
                words = [words[0].capitalize(), *words[1:]]
            return [Token(piece, tuple(words), False)]
        for clitic in (
            self._longest_first if "'" in key and aligned and key not in self.known else ()
        ):
            leading = clitic.endswith("'")
            if len(key) > len(clitic) and (key.startswith if leading else key.endswith)(clitic):
                parts = _cut(piece, [len(clitic) if leading else len(key) - len(clitic)])
                if self.clitics[clitic]:
                    return [Token(piece, tuple(parts), False)]
                return [Token(part, (part,), False) for part in parts]
        return [Token(piece, (piece,), False)]


def _cut(text: str, cuts: Sequence[int]) -> list[str]:
    return [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def _chunks(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """The runs of tokens with no space between."""
    start = 0
    for i, token in enumerate(tokens, 1):
        if token.space_after or i == len(tokens):
            yield list(tokens[start:i])
            start = i


def learn_splitter(sentences: Iterable[Sequence[str]]) -> Splitter:
    """Count how each stretch, token and inner sign was split, and keep the commonest way."""
    cuts, words, marks = (defaultdict[str, Counter](Counter) for _ in range(3))
    clitics: dict[str, bool] = {}
    spaced = False
    for sentence in sentences:
        tokens = getattr(sentence, "_tokens", None) or [Token(word, (word,)) for word in sentence]
        for chunk in _chunks(tokens):
            spaced |= len(chunk) > 1
            keys = [normal(token.surface) for token in chunk]
            text, ends = "".join(keys), tuple(accumulate(map(len, keys[:-1])))
            cuts[text][ends] += 1
            for a, b, mark in () if text.isalpha() or _ADDRESS.search(text) else _marks(text):
                marks[mark][a in ends, b in ends] += 1
            for key, token in zip(keys, chunk, strict=True):
                parts = tuple(map(normal, token.words))
                words[key][parts if len(parts) > 1 else ()] += 1
                clitics |= {
                    part: len(parts) > 1
                    for part in parts
                    if "'" in part and _CLITIC.fullmatch(part)
                }
    known: dict[str, list[int]] = {key: [] for key in words}
    known |= {key: [*_usual(ways)] for key, ways in cuts.items()}
    found = {mark: [*_usual(ways)] for mark, ways in marks.items()}
    if (
        not spaced and "-" in words
    ):  # with no record of spaces, a hyphen was split off if no word has one
        found.setdefault("a-a", [True, True])
    contractions = {key: [*usual] for key, ways in words.items() if (usual := _usual(ways))}
    return Splitter(known, contractions, clitics, found)


def _usual(ways: Counter) -> tuple:
    return max(sorted(ways), key=ways.__getitem__)

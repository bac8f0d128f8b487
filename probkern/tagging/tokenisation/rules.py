"""Tokenisation by rules, for a sample that shows no raw text and for model files of format 1.

A learnt tokeniser starts from what they say with no sample, and learns where they are wrong.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TypeVar

from ..._run.state import cached_property
from ..sentences import normal
from .tokens import Cut, Token, Words, tokens_of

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
END = re.compile(r"[.!?…؟۔।॥։።៕။。！？][\"'”’»)\]」』）]*$")
_UNSPACED_END = re.compile(r"(?<![。！？])[。！？]+[”’」』）]*(?=[\w“「『（])")
_LONGEST_SENTENCE = 1_000  # stretches between spaces, at which prose is cut whatever it says
_OPENING = "\"'“‘«„([¿¡「『（"
_Way = TypeVar("_Way", bound=tuple)


def _kind(character: str) -> str:
    """Give "0" for a digit, "a" for a letter or what belongs with one, and "." for a sign."""
    if character.isalpha():
        return "a"
    if character.isalnum():
        return "0"
    is_accent = unicodedata.category(character)[0] == "M" and character != "\ufe0f"
    return "a" if is_accent or character in "\u00ad\u200c\u200d\u2060_" else "."


def _marks(text: str) -> Iterator[tuple[int, int, str]]:
    """Each run of signs inside the text, with a key: the run between the kinds of its neighbours."""
    kinds = "".join(map(_kind, text))
    for run in re.finditer(r"(?<=[a0])\.+(?=[a0])", kinds):
        start, stop = run.span()
        yield start, stop, f"{kinds[start - 1]}{normal(text[start:stop])}{kinds[stop]}"


@dataclass(frozen=True, eq=False)
class Rules:
    known: dict[str, list[int]]  # where to cut the stretches that were seen, in normal form
    contractions: dict[str, list[str]]  # tokens of several words
    clitics: dict[str, bool]  # such as "n't" and "l'"; true if each makes one token with its host
    marks: dict[str, list[bool]]  # whether to cut before and after a sign inside a stretch

    @cached_property
    def _longest_first(self) -> list[str]:
        return sorted(self.clitics, key=len, reverse=True)

    def is_abbreviation(self, text: str) -> bool:
        """Whether the final full stop belongs to the word."""
        if _INITIALS.fullmatch(text):
            return True
        cuts = self.known.get(normal(text))
        if cuts is not None:
            return not cuts
        return (len(text) == 2 and text[0].isupper()) or bool(_SHORT_FORM.fullmatch(text))

    def ends_sentence(self, chunk: str, following: str) -> bool:
        """Whether a sentence ends between two stretches with a space between them."""
        initial = following.lstrip(_OPENING)[:1]
        # Georgian's letters count as lower case, but its sentences take no capital.
        may_start = initial.isalpha() and initial.title() == initial
        if not (may_start and END.search(chunk)):
            return False
        if chunk.endswith(".") and chunk != ".":
            return not self.is_abbreviation(chunk.lstrip(_OPENING))
        return True

    def _ends_in(self, paragraph: str) -> Iterator[int]:
        unspaced = [end.end() for end in _UNSPACED_END.finditer(paragraph)]
        at = n_chunks = 0
        for part in _cut(paragraph, unspaced):
            chunks = part.split(" ")
            for chunk, following in pairwise(chunks):
                at += len(chunk)
                n_chunks += 1
                if self.ends_sentence(chunk, following) or n_chunks == _LONGEST_SENTENCE:
                    yield at
                    n_chunks = 0
                at += 1
            at += len(chunks[-1])
            n_chunks = 0
            yield at

    def sentence_ends(self, paragraphs: Sequence[str]) -> list[list[int]]:
        """Where each sentence stops, the last included. White space is single spaces."""
        return [list(self._ends_in(paragraph)) for paragraph in paragraphs]

    def holds_several(self, lines: Sequence[str]) -> list[bool]:
        """Whether each line has more than one sentence."""
        return [len(ends) > 1 for ends in self.sentence_ends(lines)]

    def split(self, sentences: Sequence[str], cut: Cut) -> list[Words]:
        return [Words.of(self.tokens(sentence), cut) for sentence in sentences]

    def tokens(self, sentence: str) -> list[Token]:
        tokens: list[Token] = []
        for chunk in sentence.split():
            for piece in self._pieces(chunk):
                tokens += self._tokens(piece)
            tokens[-1] = tokens[-1]._replace(space_after=True)
        return tokens

    def _pieces(self, text: str) -> list[str]:
        """Cut at signs. Clitics stay on."""
        if len(text) > _LONGEST and not _ADDRESS.fullmatch(text):
            return self._pieces_of_long(text)
        key = normal(text)
        if len(key) == len(text) and key in self.known:
            return _cut(text, self.known[key])
        if text.isalpha() or _SMILEY.fullmatch(text):
            return self._by_words(text)
        if not any(map(str.isalnum, text)):
            return [run[0] for run in _SIGN.finditer(text)]

        # Signs at either end come off first, and then those inside.
        kinds = "".join(map(_kind, text))
        start = len(kinds) - len(kinds.lstrip("."))
        if start and not _ADDRESS.match(text) and key not in self.clitics:
            return self._pieces(text[:start]) + self._pieces(text[start:])
        stop = len(kinds.rstrip("."))
        if text.startswith("/", stop) and _ADDRESS.match(text):
            stop += 1
        one_stop_follows = text.startswith(".", stop) and not text.startswith("..", stop)
        if one_stop_follows and self.is_abbreviation(text[: stop + 1]):
            stop += 1
        if stop < len(text):
            return self._pieces(text[:stop]) + self._pieces(text[stop:])
        if _ADDRESS.fullmatch(text) or _INITIALS.fullmatch(text) or text.endswith("."):
            return [text]
        cuts = self._inner_cuts(text)
        if not cuts:
            return self._by_words(text)
        return [piece for part in _cut(text, cuts) for piece in self._pieces(part)]

    def _pieces_of_long(self, text: str) -> list[str]:
        """Part signs from letters at once, since the rules take off one sign at a time."""
        pieces = []
        for run in re.finditer(r"[a0]+|\.+", "".join(map(_kind, text))):
            part = text[run.start() : run.end()]
            pieces += self._pieces(part) if len(part) <= _LONGEST else self._by_words(part)
        return pieces

    def _inner_cuts(self, text: str) -> list[int]:
        """Where to cut around the signs inside a stretch. Apostrophes are left to the clitics."""
        cuts = []
        for start, stop, mark in _marks(text):
            if "'" in mark:
                continue
            between_digits = mark[0] == mark[-1] == "0"
            joins = stop - start == 1 and (text[start] in "-.&" or between_digits)
            before, after = self.marks.get(mark, (not joins, not joins))
            if before:
                cuts.append(start)
            if after:
                cuts.append(stop)
        return cuts

    def _by_words(self, text: str) -> list[str]:
        """In a script without spaces, take the longest known word each time."""
        if text.isascii() or not UNSPACED.search(text):
            return [text]
        pieces = []
        at = 0
        while at < len(text):
            known = (n for n in range(12, 1, -1) if self.known.get(normal(text[at : at + n])) == [])
            size = next(known, 1)
            if latin := re.match(r"[A-Za-z\d]+", text[at : at + _LONGEST]):
                size = max(size, latin.end())
            while at + size < len(text) and unicodedata.category(text[at + size])[0] == "M":
                size += 1
            pieces.append(text[at : at + size])
            at += size
        return pieces

    def _tokens(self, piece: str) -> list[Token]:
        """Expand a contraction, or take off a clitic."""
        key = normal(piece)
        aligned = len(key) == len(piece)
        if words := self.contractions.get(key):
            if aligned and "".join(words) == key:
                words = _cut(piece, list(accumulate(map(len, words[:-1]))))
            elif piece[0].isupper():
                words = [words[0].capitalize(), *words[1:]]
            return [Token(piece, tuple(words), space_after=False)]
        if "'" in key and aligned and key not in self.known:
            for clitic in self._longest_first:
                leads = clitic.endswith("'")
                has_clitic = key.startswith(clitic) if leads else key.endswith(clitic)
                if has_clitic and len(key) > len(clitic):
                    parts = _cut(piece, [len(clitic) if leads else len(key) - len(clitic)])
                    if self.clitics[clitic]:
                        return [Token(piece, tuple(parts), space_after=False)]
                    return [Token(part, (part,), space_after=False) for part in parts]
        return [Token(piece, (piece,), space_after=False)]


def _cut(text: str, cuts: Sequence[int]) -> list[str]:
    return [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def _chunks(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """The runs of tokens with no space between."""
    start = 0
    for i, token in enumerate(tokens, 1):
        if token.space_after or i == len(tokens):
            yield list(tokens[start:i])
            start = i


def learn_rules(sentences: Iterable[Sequence[str]]) -> Rules:
    """Count how each stretch, token and inner sign was split, and keep the commonest way."""
    cuts: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    words: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    marks: dict[str, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    clitics: dict[str, bool] = {}
    spaces_are_recorded = False
    for sentence in sentences:
        for chunk in _chunks(tokens_of(sentence)):
            spaces_are_recorded |= len(chunk) > 1
            keys = [normal(token.surface) for token in chunk]
            text = "".join(keys)
            ends = tuple(accumulate(map(len, keys[:-1])))
            cuts[text][ends] += 1
            if not (text.isalpha() or _ADDRESS.search(text)):
                for start, stop, mark in _marks(text):
                    marks[mark][start in ends, stop in ends] += 1
            for key, token in zip(keys, chunk, strict=True):
                parts = tuple(map(normal, token.words))
                words[key][parts if len(parts) > 1 else ()] += 1
                for part in parts:
                    if "'" in part and _CLITIC.fullmatch(part):
                        clitics[part] = len(parts) > 1

    known: dict[str, list[int]] = {key: [] for key in words}
    known |= {key: list(_commonest(ways)) for key, ways in cuts.items()}
    usual_marks = {mark: list(_commonest(ways)) for mark, ways in marks.items()}
    # With no record of spaces, a hyphen was split off if no word has one.
    if not spaces_are_recorded and "-" in words:
        usual_marks.setdefault("a-a", [True, True])
    usual_words = {key: _commonest(ways) for key, ways in words.items()}
    contractions = {key: list(parts) for key, parts in usual_words.items() if parts}
    return Rules(known=known, contractions=contractions, clitics=clitics, marks=usual_marks)


def _commonest(ways: Counter[_Way]) -> _Way:
    """Of equally common ways, the first in sorted order."""
    return max(sorted(ways), key=ways.__getitem__)


PLAIN_RULES = Rules(known={}, contractions={}, clitics={}, marks={})

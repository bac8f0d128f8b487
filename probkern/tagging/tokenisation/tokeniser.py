"""A learnt tokeniser: it finds sentences and words, and says how sure it is of each word."""

import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..._run.state import cached_property
from ..chain.hashed import HashedChain
from ..gold import matching
from . import sentence_ends, word_ends
from .characters import Characters
from .multiword import Expansions, Joins
from .rules import END, Rules
from .sentence_ends import Endings, Gaps
from .tokens import Chances, Cut, Token, Words, as_written, text_of, tokens_of, word_keys
from .word_ends import Units, WordList, Writing


@dataclass(frozen=True, eq=False)
class LearntTokeniser:
    """In every text that it takes, white space is single spaces between other characters."""

    writing: Writing
    lists: list[WordList]  # the sample's words, and any of the user's lexicon
    word_chain: HashedChain
    expansions: Expansions
    joins: Joins
    endings: Endings
    end_chain: HashedChain

    @cached_property
    def fingerprint(self) -> int:
        return zlib.crc32(self.word_chain.weights.tobytes() + repr(self.expansions).encode())

    def sentence_ends(self, paragraphs: Sequence[str]) -> list[list[int]]:
        """Where each sentence stops, the last included."""
        gaps = Gaps(Characters(paragraphs), self.endings, self.writing.is_unspaced)
        return gaps.ends(self.end_chain.marginals(gaps.positions(), sentence_ends.STEPS))

    def holds_several(self, lines: Sequence[str]) -> list[bool]:
        """Whether each line plainly has more than one sentence."""
        found = []
        for line, ends in zip(lines, self.sentence_ends(lines), strict=True):
            if self.endings.are_unmarked:  # such ends are too often found where there is none
                is_marked = any(END.search(line[:end]) for end in ends[:-1][:10])
                found.append(is_marked or len(line) > 2 * self.endings.mean_length)
            else:
                found.append(len(ends) > 1)
        return found

    def split(self, sentences: Sequence[str], cut: Cut) -> list[Words]:
        composed = [unicodedata.normalize("NFC", sentence) for sentence in sentences]
        units = Units(Characters(composed), self.writing)
        marginals = self.word_chain.marginals(units.positions(self.lists), word_ends.STEPS)
        return self.sentences_from(units, marginals, cut, self.fingerprint)

    def sentences_from(
        self, units: Units, marginals: np.ndarray, cut: Cut, fingerprint: int = 0
    ) -> list[Words]:
        characters = units.characters
        starts, stops, span_chances = units.spans(marginals)
        pieces = zip(
            characters.text_at(starts).tolist(),
            characters.stretches(starts, stops),
            (characters.spaced | characters.at_edge)[stops].tolist(),
            span_chances.tolist(),
            strict=True,
        )
        expand, are_one_token = cache(self.expansions.expand), cache(self.joins.are_one_token)
        tokens: list[list[Token]] = [[] for _ in characters.starts]
        chances: list[list[float]] = [[] for _ in characters.starts]
        touching = ""  # the piece before, if it may be in one token with this
        for s, surface, space_after, span_chance in pieces:
            words, chance = expand(surface)
            chances[s] += [span_chance * chance] * len(words)
            is_solid = " " not in surface
            if touching and is_solid and are_one_token(touching, surface):
                before = tokens[s].pop()
                tokens[s].append(Token(before.surface + surface, before.words + words, space_after))
            else:
                tokens[s].append(Token(surface, words, space_after))
            touching = surface if is_solid and not space_after and self.joins.votes else ""
        return [
            Words.of(own, cut, Chances(values, fingerprint))
            for own, values in zip(tokens, chances, strict=True)
        ]

    def chances(self, sentences: Sequence[Sequence[str]]) -> list[Sequence[float]]:
        """The probability of each word's cut. It is 0 where this tokeniser would cut otherwise."""
        found: dict[int, Sequence[float]] = {}
        others = {}
        for s, sentence in enumerate(sentences):
            written = as_written(sentence)
            if written and written.chances and written.chances.fingerprint == self.fingerprint:
                found[s] = written.chances.values
            elif written or not isinstance(sentence, Words):
                others[s] = tokens_of(sentence)
            else:  # it was edited: the words that are as they were keep their places in the text
                found[s] = self._chances_after_edits(sentence)
        again = self.split([*map(text_of, others.values())], Cut.WORDS) if others else []
        for (s, tokens), ours in zip(others.items(), again, strict=True):
            assert ours.chances is not None
            by_key = dict(zip(word_keys(ours.tokens), ours.chances.values, strict=True))
            found[s] = [by_key.get(key, 0.0) for key in word_keys(tokens)]
        return [found[s] for s in range(len(sentences))]

    def _chances_after_edits(self, sentence: Words) -> list[float]:
        before = Words.of(sentence.tokens, sentence.cut, sentence.chances)
        found = [0.0] * len(sentence)
        if before:
            (values,) = self.chances([before])
            for i, j in matching(sentence, before):
                found[i] = values[j]
        return found


Tokeniser = LearntTokeniser | Rules


def sentences_in(paragraph: str, ends: Sequence[int]) -> list[tuple[str, bool]]:
    """The text of each sentence, and whether a space or the paragraph's end follows it."""
    return [
        (paragraph[start:stop].lstrip(" "), paragraph[stop : stop + 1] in ("", " "))
        for start, stop in zip([0, *ends], ends, strict=False)
    ]

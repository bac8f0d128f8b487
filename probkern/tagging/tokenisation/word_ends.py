"""Where words end: a conditional random field over the units that no word boundary can part.

A unit is a character in a script without spaces, and elsewhere a run of letters, a number or a
sign. Its state says whether a word starts at it and whether one ends at it (Xue, 2003).
"""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..._core.learners.chain import find_keys
from ..chain.hashed import IMPOSSIBLE, Positions
from .characters import Characters, Kind, mixed
from .rules import PLAIN_RULES, UNSPACED

PENALTY = 0.7
# State 2 · starts + ends. A word starts at a unit if and only if one ends at the unit before.
STEPS = np.array([[state % 2 == after // 2 for after in range(4)] for state in range(4)], "f")
_LONGEST_WORD = 8  # in units, that is looked for in a list
_CHUNK = re.compile(rf"[^\s{UNSPACED.pattern[1:-1]}]+")
_ADDRESS = re.compile(
    r"(?:https?://|www\.)[!#-&(-;=?-~]*[\w/]|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII
)
# What the rules say of a gap, and the log-odds of a boundary that this gives before any learning.
_JOINED, _PARTED, _IN_ADDRESS, _NO_VIEW, _IN_COMPOUND = range(5)
_LOG_ODDS = np.array([-2, 3, -10, 0, -0.7], np.float32)


class Writing(NamedTuple):
    """What a sample shows of its writing system. It settles where a boundary is possible."""

    parts_letters: bool  # whether words often meet with no space or sign between them
    is_unspaced: bool  # whether they nearly always do
    spaces_in_words: list[int]  # the `kind_pairs` of the spaces that were seen inside a word


def _before_clitic(characters: Characters) -> np.ndarray:
    """The gaps like that in "do|n't", where a word may end in any language."""
    return np.roll(characters.kinds, -1) == Kind.APOSTROPHE


def learn_writing(characters: Characters, is_boundary: np.ndarray) -> Writing:
    meetings = is_boundary & characters.between_letters & ~_before_clitic(characters)
    unspaced = (meetings & ~characters.spaced).sum() / max(int(meetings.sum()), 1)
    inner = np.unique(characters.kind_pairs[characters.spaced & ~is_boundary])
    return Writing(bool(unspaced > 0.03), bool(unspaced > 0.75), inner.tolist())


class WordList(NamedTuple):
    """Known words. One that a single sentence has is hidden from that sentence while learning."""

    keys: np.ndarray
    owners: np.ndarray  # the only sentence that has each, or −1

    @classmethod
    def of(cls, hashes: np.ndarray, sentences: np.ndarray) -> "WordList":
        keys, first, word_of = np.unique(hashes, return_index=True, return_inverse=True)
        owners = sentences[first]
        owners[word_of[owners[word_of] != sentences]] = -1
        return cls(keys, owners)

    @classmethod
    def listing(cls, words: Collection[str]) -> "WordList":
        characters = Characters([" ".join(word.split()) for word in words])
        return cls.of(
            characters.hashes(characters.starts, characters.stops), np.full(len(words), -1)
        )


@lru_cache(2**15)
def _cuts_by_rule(chunk: str) -> tuple[int, ...]:
    return tuple(accumulate(len(token.surface) for token in PLAIN_RULES.tokens(chunk)[:-1]))


def _views_of_rules(characters: Characters, is_unspaced: np.ndarray) -> np.ndarray:
    """For each gap."""
    in_text = np.full(len(characters.text), _JOINED)
    cuts = [
        chunk.start() + cut
        for chunk in _CHUNK.finditer(characters.text)
        if not chunk[0].isalpha()
        for cut in _cuts_by_rule(chunk[0])
    ]
    in_text[cuts] = _PARTED
    views = in_text[characters.places]
    is_letter = characters.kinds <= Kind.CASELESS
    views[(views == _JOINED) & (is_letter != np.roll(is_letter, 1))] = _IN_COMPOUND
    views[is_unspaced | np.roll(is_unspaced, 1)] = _PARTED
    views[(is_unspaced | np.roll(is_unspaced, 1)) & characters.between_letters] = _NO_VIEW
    views[characters.spaced] = _PARTED
    if any(sign in characters.text for sign in ("@", "://", "www.")):
        for address in _ADDRESS.finditer(characters.text):
            first, stop = np.searchsorted(characters.places, address.span())
            views[first + 1 : stop] = _IN_ADDRESS
    return views


class Units:
    """The units of some sentences, and of the edges around them."""

    def __init__(self, characters: Characters, writing: Writing) -> None:
        self.characters = characters
        kinds, spaced = characters.kinds, characters.spaced
        is_unspaced = kinds <= Kind.UNSPACED
        if writing.is_unspaced:
            # Such text is wrapped in the middle of words, so its spaces are no evidence.
            spaced = spaced & ~(characters.between_letters & is_unspaced & np.roll(is_unspaced, 1))
        in_number = (kinds == Kind.DIGIT) & (np.roll(kinds, 1) == Kind.DIGIT)
        in_word = characters.between_letters & ~is_unspaced & ~np.roll(is_unspaced, 1)
        in_word &= ~_before_clitic(characters)
        is_inner = in_number if writing.parts_letters else in_number | in_word
        self.starts = np.flatnonzero(characters.spaced | ~(characters.attached | is_inner))
        self.stops = np.r_[self.starts[1:], characters.size]

        # These are of the gap before each unit.
        self.spaced = spaced[self.starts]
        may_join = np.isin(characters.kind_pairs[self.starts], writing.spaces_in_words)
        self.is_forced = characters.at_edge[self.starts] | (self.spaced & ~may_join)
        self.views = _views_of_rules(characters, is_unspaced)[self.starts]
        self.views[characters.spaced[self.starts] & ~self.spaced] = _NO_VIEW
        if writing.is_unspaced:
            self.views[(in_word & ~spaced)[self.starts] & (self.views == _JOINED)] = _NO_VIEW
        # The chain skips the units that are words for certain.
        self.open = np.flatnonzero(~(self.is_forced & np.roll(self.is_forced, -1)))

    def states(self, is_boundary: np.ndarray) -> np.ndarray:
        """Of the open units, from whether each gap between characters is a boundary."""
        starts_word = is_boundary[self.starts] | self.is_forced
        return 2 * starts_word[self.open] + starts_word[self.open + 1]

    def _matches(self, words: WordList, owners: np.ndarray | None) -> np.ndarray:
        """For each unit, the longest known word that starts at it, ends at it, and runs through it.

        The fourth row says whether the unit is a known word itself.
        """
        found = np.zeros((4, self.starts.size), np.int64)
        firsts = self.open
        for size in range(1, _LONGEST_WORD + 1):
            hashes = self.characters.hashes(self.starts[firsts], self.stops[firsts + size - 1])
            places = find_keys(words.keys, hashes[:, None])[:, 0]
            is_known = places < words.keys.size
            known = firsts[is_known]
            if owners is not None:
                known = known[words.owners[places[is_known]] != owners[self.starts[known]]]
            if size == 1:
                found[3, known] = 1
            found[0, known] = found[1, known + size - 1] = size
            for inner in range(1, size - 1):
                found[2, known + inner] = size
            firsts = firsts[~self.is_forced[firsts + size]]
        return np.minimum(found, 5)

    def _list_features(self, words: WordList, owners: np.ndarray | None) -> list[np.ndarray]:
        starting, ending, through, alone = self._matches(words, owners)
        at = self.open
        return [
            mixed(starting[at], alone[at]),
            mixed(ending[at], alone[at]),
            mixed(starting[at], ending[at], through[at]),
            mixed(ending[at - 1], starting[at], starting[at - 1] > 1),
            mixed(ending[at], starting[at + 1], ending[at + 1] > 1),
        ]

    def _chunk_features(self) -> list[np.ndarray]:
        """The text from the last certain boundary to the unit, and from it to the next, if short."""
        at = self.open
        forced = self.starts[self.is_forced]
        following = np.searchsorted(forced, self.starts[at], "right")
        spans = (forced[following - 1], self.stops[at]), (self.starts[at], forced[following])
        sizes = [np.minimum(stops - starts, 8) for starts, stops in spans]
        texts = [
            self.characters.hashes(*span) * (size < 8)
            for span, size in zip(spans, sizes, strict=True)
        ]
        return [*texts, mixed(*sizes)]

    def positions(self, lists: list[WordList], owners: np.ndarray | None = None) -> Positions:
        """`owners` has the sample's sentence for each character, if this is the sample's own text."""
        characters, at = self.characters, self.open
        forms = characters.hashes(self.starts, self.stops)
        first_kinds, last_kinds = characters.kinds[self.starts], characters.kinds[self.stops - 1]
        sizes = np.minimum(self.stops - self.starts, 4)
        is_sign = (first_kinds > Kind.DIGIT) & (first_kinds != Kind.SYMBOL)
        shapes = mixed(first_kinds, last_kinds, sizes, self.spaced, forms * is_sign)
        kinds = mixed(first_kinds, self.spaced)
        gaps = mixed(self.spaced[at], self.spaced[at + 1])
        views = mixed(self.views[at], self.views[at + 1], gaps)

        def run(values: np.ndarray, first: int, last: int) -> np.ndarray:
            return mixed(gaps, *(values[at + offset] for offset in range(first, last + 1)))

        windows = [(-1, -1), (0, 0), (1, 1), (-1, 0), (0, 1), (-2, -1), (1, 2), (-1, 1)]
        columns = [
            views,
            mixed(views, kinds[at]),
            *(run(forms, *window) for window in [*windows, (-2, -2), (2, 2)]),
            *(run(shapes, *window) for window in [(0, 0), (-1, 0), (0, 1), (-1, 1), (0, 2)]),
            run(kinds, -2, 2),
            mixed(forms[at], kinds[at - 1], kinds[at + 1]),
            mixed(forms[at] == forms[at - 1], forms[at] == forms[at + 1], kinds[at]),
            *self._chunk_features(),
            *(column for words in lists for column in self._list_features(words, owners)),
        ]
        features = np.column_stack([mixed(column, i) for i, column in enumerate(columns)])

        joined = np.where(self.is_forced, IMPOSSIBLE, -_LOG_ODDS[self.views])
        before, after, neither = joined[at], joined[at + 1], np.zeros(at.size)
        priors = np.column_stack([before + after, before, after, neither]).astype(np.float32)
        return Positions(features, priors)

    def spans(self, marginals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The start and stop of each piece among the characters, and the probability of that span."""
        p = np.zeros((self.starts.size, 4))
        p[:, 3] = 1
        p[self.open] = marginals
        starting = p[:, 2] + p[:, 3]
        is_first = (starting > 0.5) | self.is_forced
        is_first |= self.characters.spaced[self.starts] & ~self.spaced
        states = 2 * is_first + np.roll(is_first, -1)
        # The gaps form a Markov chain: a span's probability is that of its first unit's state,
        # times that of each later one's given the gap before it.
        factors = p[np.arange(len(p)), states] / np.where(is_first, 1, 1 - starting)
        firsts = np.flatnonzero(is_first)
        chances = np.minimum(np.multiply.reduceat(factors, firsts), 1)
        starts = self.starts[firsts]
        is_text = self.characters.kinds[starts] != Kind.EDGE
        return starts[is_text], np.r_[starts[1:], 0][is_text], chances[is_text]

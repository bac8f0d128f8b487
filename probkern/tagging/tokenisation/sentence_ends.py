"""Where sentences end: a classifier of the gaps in running text, learnt from joined sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..chain.hashed import Positions
from .characters import Characters, Kind, kind_of, mixed
from .rules import END, PLAIN_RULES

PENALTY = 0.2
STEPS = np.ones((2, 2), np.float32)  # one gap says nothing about the next
_BY_RULE, _OTHERWISE = 3.0, -2.0  # the log-odds of an end, before any learning
# Above this probability a sentence ends. It is under a half, since the model misses more than it adds.
_LIKELY, _LIKELY_UNMARKED = 0.4, 0.3
_LONGEST = 3_000  # characters, at which a sentence is cut whatever the text says
_CLOSING = "\"'”’»)]」』）》"
_REACH = 30  # characters that the rules are shown on each side of a gap


class Endings(NamedTuple):
    """How a sample's sentences end."""

    are_unmarked: bool  # whether many end in no sign, so that any space may end one
    mean_length: float  # in characters


def _is_marked(sentence: str) -> bool:
    return Kind.DIGIT < kind_of(sentence[-1]) < Kind.EDGE


def learn_endings(sentences: Sequence[str]) -> Endings:
    marked = sum(map(_is_marked, sentences)) / len(sentences)
    return Endings(marked < 0.6, sum(map(len, sentences)) / len(sentences))


def joined(sentences: Sequence[str], is_unspaced: bool) -> str:
    """As running text. In a script without spaces, only some writers put one after a final mark."""
    return "".join(
        sentence if is_unspaced and _is_marked(sentence) and i % 3 else f"{sentence} "
        for i, sentence in enumerate(sentences)
    ).rstrip()


class Gaps:
    """The gaps of some paragraphs at which a sentence may end."""

    def __init__(self, characters: Characters, endings: Endings, is_unspaced: bool) -> None:
        self.characters = characters
        self._likely = _LIKELY_UNMARKED if endings.are_unmarked else _LIKELY
        before = np.roll(characters.kinds, 1)
        follows_sign = (before > Kind.DIGIT) & (before != Kind.OPENING)
        is_capital = characters.kinds == Kind.UPPER  # as after a heading
        may_end = characters.spaced & (follows_sign | is_capital | endings.are_unmarked)
        # Full stops that are not Latin serve nothing else, and often have no space after them.
        codes = np.unique(characters.codes[characters.codes > 0x500]).tolist()
        stops = [code for code in codes if END.match(chr(code)) and chr(code) != "…"]
        is_unspaced_end = np.isin(np.roll(characters.codes, 1), stops)
        if is_unspaced:
            is_unspaced_end |= follows_sign
        self.at = np.flatnonzero(
            (may_end | is_unspaced_end) & ~characters.attached & ~characters.at_edge
        )

    def _by_rule(self) -> np.ndarray:
        text, places = self.characters.text, self.characters.places
        follows_sign = self.characters.kinds[self.at - 1] > Kind.DIGIT
        at = self.at[follows_sign]
        found = []
        for stop, start in zip((places[at - 1] + 1).tolist(), places[at].tolist(), strict=True):
            chunk = text[max(stop - _REACH, 0) : stop].split()[-1]
            following = text[start : start + _REACH].split()[0]
            is_cut_short = start == stop and following[0] in _CLOSING
            found.append(not is_cut_short and PLAIN_RULES.ends_sentence(chunk, following))
        by_rule = np.zeros(self.at.size, bool)
        by_rule[follows_sign] = found
        return by_rule

    def positions(self) -> Positions:
        characters, at = self.characters, self.at
        kinds, spaced, hashes = characters.kinds, characters.spaced, characters.hashes
        by_rule = self._by_rule()
        chunks = np.flatnonzero(spaced | characters.at_edge)
        # The stretches between spaces: two before the gap, and one after it.
        earlier, first = (chunks[np.searchsorted(chunks, at) - back] for back in (2, 1))
        stop = chunks[np.searchsorted(chunks, at, "right")]
        # Beyond the ends of its own paragraph, a gap sees only the edge.
        own = characters.text_at(at)
        lowest, highest = characters.starts[own] - 1, characters.stops[own] + 1
        left = [hashes(np.maximum(at - size, lowest), at) for size in range(1, 7)]
        right = [hashes(at, np.minimum(at + size, highest)) for size in range(1, 7)]
        follows_sign = kinds[at - 1] > Kind.DIGIT
        mark = left[0] * follows_sign
        following = mixed(kinds[at], right[0] * (kinds[at] > Kind.DIGIT))
        columns = [
            mixed(by_rule),
            mixed(by_rule, mark),
            mark,
            mixed(mark, spaced[at]),
            mixed(mark, following),
            mixed(mark, following, spaced[at], kinds[at + 1]),
            mixed(mark, left[1] * (kinds[at - 2] > Kind.DIGIT), spaced[at - 1]),
            mixed(following, kinds[at - 1], kinds[at - 2]),
            mixed(mark, kinds[first], kinds[at - 2], np.minimum(at - first, 5)),
            mixed(np.log2(at - first).astype(int), mark),
            mixed(np.log2(stop - at).astype(int), mark),
            hashes(first, at),
            mixed(hashes(at, stop), kinds[at]),
            mixed(hashes(first, at), kinds[at]),
            mixed(hashes(at, stop), kinds[at], follows_sign),
            mixed(kinds[first], kinds[at - 1], kinds[at], kinds[at + 1]),
            mixed(kinds[earlier], kinds[first], kinds[at], kinds[stop], follows_sign),
            mixed(kinds[first], kinds[at], kinds[stop - 1], kinds[stop], follows_sign),
            *left[1:],
            *right,
        ]
        features = np.column_stack([mixed(column, i) for i, column in enumerate(columns)])
        priors = np.c_[np.zeros(at.size), np.where(by_rule, _BY_RULE, _OTHERWISE)]
        return Positions(features, priors.astype(np.float32))

    def ends(self, marginals: np.ndarray) -> list[list[int]]:
        """Where each sentence stops in its paragraph, the last included."""
        characters = self.characters
        chosen = self.at[marginals[:, 1] > self._likely]
        firsts = np.searchsorted(chosen, characters.starts).tolist()
        found = []
        for i, (start, stop) in enumerate(zip(characters.starts, characters.stops, strict=True)):
            own = chosen[firsts[i] : firsts[i + 1] if i + 1 < len(firsts) else None].tolist()
            stops = (
                self._shortened(start, [*own, stop]) if stop - start > _LONGEST else [*own, stop]
            )
            found.append(
                (characters.places[np.array(stops) - 1] + 1 - characters.places[start]).tolist()
            )
        return found

    def _shortened(self, start: int, stops: list[int]) -> list[int]:
        """With more ends in any sentence that is too long: at a space, if one is near."""
        found = []
        for stop in stops:
            while stop - start > _LONGEST:
                near = slice(start + _LONGEST, start + _LONGEST // 2, -1)
                ranks = 2 * self.characters.spaced[near] + ~self.characters.attached[near]
                start += _LONGEST - int(ranks.argmax())
                found.append(start)
            found.append(start := stop)
        return found

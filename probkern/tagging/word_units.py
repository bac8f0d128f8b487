"""The units in which tags are counted: common words, and classes of the rarer ones.

A word that is too rare to bound backs off to a class of words. No label takes part in that choice,
so it costs no confidence, and every word falls in exactly one unit.
"""

from collections import Counter
from enum import Enum, auto
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np

from .lexicon import CLUSTERS, Lexicon
from .sentences import normal, shape

_FEWEST = 3  # words in a unit that cannot reach the target, but still says something


class Level(Enum):
    """What the words of a unit have in common, from the narrowest to the widest."""

    WORD = auto()  # its key is the normal form
    FINE_CLUSTER = auto()  # (kind, cluster)
    COARSE_CLUSTER = auto()  # (kind, cluster)
    ENDING = auto()  # (kind, shape, last two characters)
    SHAPE = auto()  # (kind, shape)
    KIND = auto()  # the kind alone


Key = str | tuple[str | int, ...]
Keys = dict[Level, list[Key | None]]  # of each form; None where the raw text gave it no cluster
# Units are numbered from 1, and a form takes the lowest that it fits. Unit 0 is the ends of a
# sentence, and one more after the last is for whatever fits none.
UnitNumbers = dict[Level, dict[Key | None, int]]


class WordUnit(NamedTuple):
    level: Level | None  # None for the forms that fit no other unit
    key: Key | None = None

    def __str__(self) -> str:
        match self.level, self.key:
            case Level.WORD, word:
                return f"the word {word}"
            case Level.FINE_CLUSTER, (kind, cluster):
                return f"a {kind} of fine cluster {cluster}"
            case Level.COARSE_CLUSTER, (kind, cluster):
                return f"a {kind} of coarse cluster {cluster}"
            case Level.ENDING, (kind, pattern, ending):
                return f"a {kind} shaped {pattern} that ends in {ending}"
            case Level.SHAPE, (kind, pattern):
                return f"a {kind} shaped {pattern}"
            case Level.KIND, kind:
                return f"any other {kind}"
        return "any word"


def _kind(pattern: str) -> Literal["word", "number", "sign"]:
    if "a" in pattern or "A" in pattern:
        return "word"
    return "number" if "0" in pattern else "sign"


def keys_of(forms: list[str], lexicon: Lexicon) -> Keys:
    words = [*map(normal, forms)]
    patterns = [*map(shape, forms)]
    kinds = [*map(_kind, patterns)]
    coarse, fine = lexicon.clusters[lexicon.rows(words)].T.tolist()

    def by_cluster(clusters: list[int], unknown: int) -> list[Key | None]:
        return [None if key[1] == unknown else key for key in zip(kinds, clusters, strict=True)]

    return {
        Level.WORD: [*words],
        Level.FINE_CLUSTER: by_cluster(fine, CLUSTERS[1]),
        Level.COARSE_CLUSTER: by_cluster(coarse, CLUSTERS[0]),
        Level.ENDING: [*zip(kinds, patterns, (word[-2:] for word in words), strict=True)],
        Level.SHAPE: [*zip(kinds, patterns, strict=True)],
        Level.KIND: [*kinds],
    }


def choose_units(keys: Keys, uses: list[int], enough: int) -> UnitNumbers:
    """`uses` counts each form's tags. `enough` words with one tag reach the target."""
    stages = [(level, enough) for level in (Level.WORD, Level.FINE_CLUSTER, Level.COARSE_CLUSTER)]
    stages += [(level, _FEWEST) for level in (Level.WORD, Level.ENDING, Level.SHAPE, Level.KIND)]
    numbers: UnitNumbers = {level: {} for level in Level}
    n_units = 0
    waiting = [form for form, n in enumerate(uses) if n]
    for level, least in stages:
        own, chosen = keys[level], numbers[level]
        sizes: Counter[Key | None] = Counter()
        for form in waiting:
            sizes[own[form]] += uses[form]
        for key, size in sizes.items():
            if key is not None and size >= least:
                n_units += 1
                chosen[key] = n_units
        waiting = [form for form in waiting if own[form] not in chosen]
    return numbers


def count_units(numbers: UnitNumbers) -> int:
    return sum(map(len, numbers.values())) + 2


def assign_units(numbers: UnitNumbers, keys: Keys) -> np.ndarray:
    """The unit of each form."""
    last = count_units(numbers) - 1
    fitting = [
        np.fromiter(map(numbers[level].get, own, repeat(last)), np.int64, len(own))
        for level, own in keys.items()
    ]
    units = np.min(fitting, axis=0)
    units[0] = 0
    return units


def find_unit(numbers: UnitNumbers, wanted: int) -> WordUnit:
    for level, own in numbers.items():
        for key, number in own.items():
            if number == wanted:
                return WordUnit(level, key)
    return WordUnit(None)

"""The user's lexicon, a tag dictionary: words with their possible tags. It is evidence, not a rule."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import repeat
from typing import NamedTuple

import numpy as np

from .sentences import normal

Entries = Mapping[str, str | Iterable[str]]
_MOST_TAGS = 64  # the commonest of the lexicon's own; they need not be the sample's


class TagDictionary(NamedTuple):
    classes: dict[str, int]  # of each word in normal form: its row of `allowed`
    allowed: np.ndarray  # a column for each tag. Row 0 is for words that are not listed.
    tags: list[str]

    def features(self, words: list[str]) -> np.ndarray:
        """For each word: its tags, its only tag, and whether it is not listed."""
        rows = np.fromiter(map(self.classes.get, words, repeat(0)), np.int64, len(words))
        is_only = self.allowed & (self.allowed.sum(axis=1, keepdims=True) == 1)
        return np.c_[self.allowed[rows], is_only[rows], rows == 0].astype(np.float32)

    def without(self, words: Collection[str]) -> "TagDictionary":
        return self._replace(classes={w: row for w, row in self.classes.items() if w not in words})


def _tags_of(word: object, tags: object) -> list[str]:
    if not (isinstance(word, str) and word.strip()):
        raise ValueError(f"Each word of `lexicon` must be some text, got {word!r}.")
    listed = [tags] if isinstance(tags, str) or not isinstance(tags, Iterable) else list(tags)
    if not all(isinstance(tag, str) and tag.split() == [tag] for tag in listed):
        raise ValueError(
            f"`lexicon` must give {word!r} a tag or a list of tags, with no spaces, got {tags!r}."
        )
    return [*map(str, listed)]


def make_dictionary(entries: Entries) -> TagDictionary:
    if not isinstance(entries, Mapping):
        raise TypeError(
            "`lexicon` must be a dict from each word to its possible tags, got a "
            f"{type(entries).__name__}."
        )
    merged: dict[str, set[str]] = defaultdict(set)
    for word, own in entries.items():
        listed = _tags_of(word, own)
        merged[normal(" ".join(word.split()))].update(listed)
    if not merged:
        raise ValueError("`lexicon` has no words.")
    uses = Counter(tag for own in merged.values() for tag in own)
    tags = sorted(uses, key=lambda tag: (-uses[tag], tag))[:_MOST_TAGS]
    rows: dict[frozenset[str], int] = {}
    classes = {w: rows.setdefault(frozenset(merged[w]), len(rows) + 1) for w in sorted(merged)}
    allowed = np.array([[tag in own for tag in tags] for own in (frozenset(), *rows)], bool)
    return TagDictionary(classes, allowed, tags)


def lists_the_sample(
    dictionary: TagDictionary, rare: Collection[str], unseen: Counter[str]
) -> bool:
    """Whether it seems made from the sample: it has the sample's rare words, but not the text's.

    `unseen` counts the words of the unlabelled text that the sample lacks.
    """
    listed = dictionary.classes
    if sum(word in listed for word in rare) < 0.97 * max(len(rare), 1):
        return False
    return sum(n for word, n in unseen.items() if word in listed) < 0.95 * max(unseen.total(), 1)

"""Choose the sentences that train a tagger, and those that test it.

The model learns each distinct sentence once, so duplicates share a fold. The guarantee is about the
words of the text, so the test counts every duplicate that the unlabelled text shows to be natural.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...learners.cross_fitted.folds import shuffled
from ...selective.duplicates import independent_items
from ...selective.report import Notice
from ..notices import CopiedSentences, PartlyTagged
from ..sentences import Text, as_text

MAX_TAGS = 500
_FEWEST_UNLABELLED = 20  # sentences that can show how often duplicates are natural


class Draws(NamedTuple):
    """The sentences that were picked at random, duplicates included. Arrays are for their words."""

    text: Text
    learnt_as: np.ndarray  # the place of the same word in the training text
    tags: np.ndarray  # or −1
    items: np.ndarray  # (sentence, word), among those that were passed
    is_repeat: np.ndarray  # whether it is in a duplicate of the sentence that is learnt from
    is_counted: np.ndarray  # False in an accidental copy

    @property
    def is_tested(self) -> np.ndarray:
        return self.is_counted & (self.tags >= 0)

    @property
    def tested(self) -> tuple[np.ndarray, np.ndarray]:
        """The places of those words in the training text, and their tags."""
        return self.learnt_as[self.is_tested], self.tags[self.is_tested]


class Sample(NamedTuple):
    """The training text, of distinct sentences in a random order, and the draws that test it."""

    text: Text
    tags: np.ndarray  # of each word, or −1
    names: list[str]
    places: np.ndarray  # of each sentence, among those that were passed
    draws: Draws
    notices: list[Notice]


def sentence_key(sentence: Sequence[str]) -> int:
    return hash(tuple(sentence))


def _tag_names(
    tags: Sequence[Sequence[str | None]], places: np.ndarray, n_distinct: int
) -> list[str]:
    names = sorted({tag for s in np.unique(places) for tag in tags[s] if tag is not None})
    if n_distinct < 2 or len(names) < 2:
        raise ValueError(
            "A tagger needs two different tagged sentences and two tags, got "
            f"{n_distinct} and {len(names)}."
        )
    for name in names:
        if name != name.strip() and name.strip() in names:
            raise ValueError(f"The tags {name!r} and {name.strip()!r} differ only by white space.")
    if len(names) > MAX_TAGS:
        raise ValueError(f"There are {len(names):,} different tags, past the limit of {MAX_TAGS}.")
    return names


def _independent(keys: np.ndarray, is_repeat: np.ndarray, other_keys: np.ndarray) -> np.ndarray:
    """Whether each drawn sentence is evidence of its own. The first of each key comes first."""
    if other_keys.size < _FEWEST_UNLABELLED or not is_repeat.any():
        return ~is_repeat
    # A copy with one tag corrected is still a copy, so the tags take no part.
    kept = independent_items(keys, np.zeros(keys.size, int), other_keys)
    return np.isin(np.arange(keys.size), kept)


def choose_sample(
    sentences: Sequence[Sequence[str]],
    tags: Sequence[Sequence[str | None]],
    suggested: np.ndarray,
    unlabelled_keys: np.ndarray,
    seed: int,
) -> Sample:
    """`unlabelled_keys` holds the `sentence_key` of every unlabelled sentence."""
    n_tagged = np.array([len(own) - own.count(None) for own in tags], int)
    # Of equal sentences the best comes first: picked at random, and then with the most tags.
    equal: dict[tuple[str, ...], list[int]] = {}
    for s in np.lexsort((-n_tagged, suggested)).tolist():
        if n_tagged[s]:
            equal.setdefault(tuple(sentences[s]), []).append(s)
    distinct = sorted(equal)
    groups = [equal[distinct[i]] for i in shuffled(len(distinct), seed)]
    places = np.array([group[0] for group in groups], int)
    names = _tag_names(tags, np.r_[places, np.flatnonzero(~suggested)], places.size)

    is_random = ~suggested
    if not is_random[places].any():
        raise ValueError(
            "Every tagged sentence was suggested. Tag some sentences picked at random too."
        )
    # People tag words for a reason, so part of a sentence is no sample, unless little else is at hand.
    is_whole = n_tagged == [*map(len, sentences)]
    sizes = np.where(is_random[places], n_tagged[places], 0)
    is_partly_tagged = 2 * sizes[is_whole[places]].sum() < sizes.sum()
    if not is_partly_tagged:
        is_random &= is_whole

    pairs = [(g, s) for g, group in enumerate(groups) for s in group if is_random[s]]
    group_of, drawn = np.array(pairs).T
    is_repeat = drawn != places[group_of]
    keys = np.array([sentence_key(sentences[s]) for s in drawn])
    is_counted = _independent(keys, is_repeat, unlabelled_keys)
    notices: list[Notice] = []
    if (~is_counted).sum() > is_counted.sum() / 5:
        notices.append(CopiedSentences(int((~is_counted).sum())))
    if is_partly_tagged:
        notices.append(PartlyTagged())

    index: dict[str | None, int] = {name: t for t, name in enumerate(names)}

    def codes(chosen: np.ndarray) -> np.ndarray:
        return np.array([index.get(tag, -1) for s in chosen for tag in tags[s]])

    text = as_text(sentences[s] for s in places)
    lengths = text.lengths[group_of]
    starts = np.r_[0, np.cumsum(lengths)]
    draw_of = np.repeat(np.arange(drawn.size), lengths)
    positions = np.arange(starts[-1]) - starts[draw_of]
    learnt_as = text.starts[group_of[draw_of]] + positions
    draws = Draws(
        text=Text(text.forms, text.words[learnt_as], starts),
        learnt_as=learnt_as,
        tags=codes(drawn),
        items=np.c_[drawn[draw_of], positions],
        is_repeat=is_repeat[draw_of],
        is_counted=is_counted[draw_of],
    )
    return Sample(
        text=text, tags=codes(places), names=names, places=places, draws=draws, notices=notices
    )

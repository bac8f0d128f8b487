"""Choose the sentences that train a tagger, and those among them that are a random sample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..learners.cross_fitted.folds import shuffled
from ..selective.report import Notice
from .notices import CopiedSentences, PartlyTagged
from .sentences import Text, as_text

MAX_TAGS = 500


class Sample(NamedTuple):
    """The distinct sentences that have a tag, in a random order."""

    text: Text
    tags: np.ndarray  # of each word, or −1
    names: list[str]
    places: np.ndarray  # of each sentence, among those that were passed
    is_random: np.ndarray  # whether each is part of the random sample
    notices: list[Notice]


def _tag_names(tags: Sequence[Sequence[str | None]], places: np.ndarray) -> list[str]:
    names = sorted({tag for s in places for tag in tags[s] if tag is not None})
    if len(names) < 2 or places.size < 2:
        raise ValueError(
            "A tagger needs two different tagged sentences and two tags, got "
            f"{places.size} and {len(names)}."
        )
    if len(names) > MAX_TAGS:
        raise ValueError(f"There are {len(names):,} different tags, past the limit of {MAX_TAGS}.")
    return names


def choose_sample(
    sentences: Sequence[Sequence[str]],
    tags: Sequence[Sequence[str | None]],
    suggested: np.ndarray,
    seed: int,
) -> Sample:
    n_tagged = np.array([len(own) - own.count(None) for own in tags], int)
    # Of equal sentences the best comes first: picked at random, and then with the most tags.
    equal: dict[tuple[str, ...], list[int]] = {}
    for s in np.lexsort((-n_tagged, suggested)).tolist():
        if n_tagged[s]:
            equal.setdefault(tuple(sentences[s]), []).append(s)
    places = np.array([equal[words][0] for words in sorted(equal)], int)[shuffled(len(equal), seed)]
    names = _tag_names(tags, places)
    index: dict[str | None, int] = {name: t for t, name in enumerate(names)}
    codes = np.array([index.get(tag, -1) for s in places for tag in tags[s]])
    text = as_text(sentences[s] for s in places)

    is_random = ~suggested[places]
    if not is_random.any():
        raise ValueError(
            "Every tagged sentence was suggested. Tag some sentences picked at random too."
        )
    notices: list[Notice] = []
    n_copies = np.count_nonzero(n_tagged[~suggested]) - is_random.sum()
    if n_copies > is_random.sum() / 5:
        notices.append(CopiedSentences(int(n_copies)))
    # People tag words for a reason, so part of a sentence is no sample, unless little else is at hand.
    sizes = np.where(is_random, n_tagged[places], 0)
    is_whole = sizes == text.lengths
    if 2 * sizes[is_whole].sum() >= sizes.sum():
        is_random = is_whole
    else:
        notices.append(PartlyTagged())
    return Sample(
        text=text, tags=codes, names=names, places=places, is_random=is_random, notices=notices
    )

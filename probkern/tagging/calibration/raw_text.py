"""Run held-out sentences from their raw text, so that the test sees the errors of tokenisation too."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..sentences import Text, as_text
from ..tokenisation.learning import RawSample, Written
from ..tokenisation.tokens import Cut, Token, Words, text_of, word_keys

TOKENISER_FOLDS = 5  # each holds out whole folds of the tagger


class GoldSentence(NamedTuple):
    tokens: Written
    tags: Sequence[int]  # −1 for none
    fold: int


class HeldOutCut(NamedTuple):
    """Sentences as a tokeniser cut them that had not learnt from them. Arrays are for their words."""

    text: Text
    folds: np.ndarray
    chances: np.ndarray
    truths: np.ndarray  # −1 for a word with no tag, and the number of tags for one cut wrongly


def truths_of(
    ours: Sequence[Sequence[Token]],
    gold: Sequence[Sequence[Token]],
    tags: Sequence[int],
    wrong: int,
) -> list[int]:
    """The gold tag of each of our words, from two tokenisations of one text; or `wrong`."""
    by_key = dict(zip(word_keys(t for tokens in gold for t in tokens), tags, strict=True))
    return [by_key.get(key, wrong) for key in word_keys(t for tokens in ours for t in tokens)]


def cut_part(
    sample: RawSample, gold: Sequence[GoldSentence], part: int
) -> dict[Cut, dict[int, list[Words]]]:
    """The sentences of each of the tagger's folds that this fold of the tokeniser holds out."""
    texts: dict[int, list[str]] = defaultdict(list)
    for sentence in gold:
        if sentence.fold % TOKENISER_FOLDS == part:
            texts[sentence.fold].append(text_of(sentence.tokens))
    if not texts:
        return {}
    found = sample.split_held_out([*texts.values()])
    return {cut: dict(zip(texts, groups, strict=True)) for cut, groups in found.items()}


def compared(
    by_fold: Mapping[int, Sequence[Words]], gold: Sequence[GoldSentence], n_tags: int
) -> HeldOutCut:
    folds: list[int] = []
    truths: list[int] = []
    for fold, ours in by_fold.items():
        own = [sentence for sentence in gold if sentence.fold == fold]
        tags = [tag for sentence in own for tag in sentence.tags]
        truths += truths_of([w.tokens for w in ours], [s.tokens for s in own], tags, n_tags)
        folds += [fold] * (len(truths) - len(folds))
    sentences = [words for ours in by_fold.values() for words in ours]
    chances = [value for words in sentences if words.chances for value in words.chances.values]
    return HeldOutCut(as_text(sentences), np.array(folds), np.array(chances), np.array(truths))

"""Run held-out sentences from their raw text, so that the test sees the errors of tokenisation too."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...selective.guarantee import Goal, Source
from ...selective.held_out import HeldOut
from ...selective.report import Notice
from ..lexicon import Lexicon
from ..notices import NoRawText
from ..sentences import Text, as_text
from ..tokenisation.learning import RawSample, Written, raw_texts
from ..tokenisation.rules import learn_rules
from ..tokenisation.tokeniser import Tokeniser
from ..tokenisation.tokens import Cut, Token, Words, n_letters, text_of, word_keys
from .sample import Sample
from .shift import profile
from .thresholds import (
    Calibration,
    Tested,
    above_zero,
    calibration_of,
    joint_scores,
    passing_all,
    punctuation_in,
    unseen_in,
)

RAW_CUTS = (Cut.WORDS, Cut.SENTENCES)
_TOKENISER_FOLDS = 5  # each holds out whole folds of the tagger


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

    def tested(
        self,
        guesses: np.ndarray,
        scores: np.ndarray,
        only_folds: Mapping[str, int],
        lexicon: Lexicon,
        goal: Goal,
    ) -> Tested:
        text, kept = self.text, self.truths >= 0
        scores = joint_scores(scores, self.chances, goal)
        is_unseen = unseen_in(text, self.folds, only_folds)
        return Tested(
            held=HeldOut.of(text.sentence_of, self.truths, guesses, scores).take(kept),
            is_unseen=is_unseen[kept],
            is_punctuation=punctuation_in(text)[kept],
            profile=profile(text, is_unseen, kept, lexicon),
        )


def calibrate_raw(
    tested: Tested,
    least: np.ndarray,
    given: Calibration,
    names: list[str],
    notices: list[Notice],
    goal: Goal,
) -> Calibration:
    """No threshold is under `least`. The suspect tags are those found on the given words."""
    held = tested.held.take(tested.held.scores > 0) if goal.by_bounds else tested.held
    by_test = goal._replace(method="calibrated")
    thresholds, outcome = passing_all([held], len(names), by_test, Source.RAW_SENTENCES)
    thresholds = above_zero(np.maximum(thresholds, least))
    found = calibration_of(tested, thresholds, outcome, names, notices)
    return found._replace(report=replace(found.report, suspects=given.report.suspects))


def truths_of(
    ours: Sequence[Sequence[Token]],
    gold: Sequence[Sequence[Token]],
    tags: Sequence[int],
    wrong: int,
) -> list[int]:
    """The gold tag of each of our words, from two tokenisations of one text; or `wrong`."""
    truths: list[int] = []
    our_tokens, gold_tokens = ([t for tokens in side for t in tokens] for side in (ours, gold))
    i = j = at = 0
    while i < len(our_tokens):
        # Take the shortest runs of tokens that end together. Mostly they are one and the same token.
        a, b = [our_tokens[i]], [gold_tokens[j]]
        if a[0].words == b[0].words and a[0].surface == b[0].surface:
            n_words = len(b[0].words)
            truths += tags[at : at + n_words]
        else:
            ahead = n_letters(a[0].surface) - n_letters(b[0].surface)
            while ahead:
                if ahead < 0:
                    a.append(our_tokens[i + len(a)])
                    ahead += n_letters(a[-1].surface)
                else:
                    b.append(gold_tokens[j + len(b)])
                    ahead -= n_letters(b[-1].surface)
            keys = word_keys(b)
            n_words = len(keys)
            by_key = dict(zip(keys, tags[at : at + n_words], strict=True))
            truths += [by_key.get(key, wrong) for key in word_keys(a)]
        i, j, at = i + len(a), j + len(b), at + n_words
    return truths


def _compared(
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


class RawRuns:
    """A tagger's tokeniser, and its sample as cut by tokenisers that held it out.

    They are there once the `jobs` have run, in any order. If the sample shows no raw text, there are
    no jobs, and the tokeniser goes by rules.
    """

    tokeniser: Tokeniser

    def __init__(
        self,
        sentences: Sequence[Sequence[str]],
        sample: Sample,
        folds: np.ndarray,
        listed: Sequence[str],
    ) -> None:
        written = raw_texts(sentences)
        draws = sample.draws
        firsts = draws.text.starts[:-1]
        places = draws.items[firsts, 0].tolist()
        fold_of_draw = folds[sample.text.sentence_of[draws.learnt_as[firsts]]].tolist()
        tags = draws.text.pieces(draws.tags.tolist())
        counted = np.flatnonzero(draws.is_counted[firsts]).tolist()
        self._gold = [
            GoldSentence(written[places[d]], tags[d], fold_of_draw[d])
            for d in counted
            if places[d] in written
        ]
        self._n_tags = len(sample.names)
        self._found: dict[Cut, dict[int, list[Words]]] = {}
        self.jobs: list[Callable[[], None]] = []
        self.notices: list[Notice] = []
        if not self._gold:
            self.tokeniser = learn_rules(sentences[s] for s in sample.places)
            return
        self._sample = RawSample(written.values(), listed)
        self._found = {cut: {} for cut in RAW_CUTS}
        self.jobs = [self._fit, *(partial(self._hold_out, i) for i in range(_TOKENISER_FOLDS))]
        n_without = len(counted) - len(self._gold)
        if 20 * n_without > len(counted):
            self.notices.append(NoRawText(n_without))

    def _fit(self) -> None:
        self.tokeniser = self._sample.fit()

    def _hold_out(self, part: int) -> None:
        texts: dict[int, list[str]] = defaultdict(list)  # by the tagger's fold
        for sentence in self._gold:
            if sentence.fold % _TOKENISER_FOLDS == part:
                texts[sentence.fold].append(text_of(sentence.tokens))
        if texts:
            for cut, groups in self._sample.split_held_out([*texts.values()]).items():
                self._found[cut].update(zip(texts, groups, strict=True))

    def held_out(self) -> dict[Cut, HeldOutCut]:
        return {
            cut: _compared(dict(sorted(by_fold.items())), self._gold, self._n_tags)
            for cut, by_fold in self._found.items()
        }

"""Fit a tagger: score the held-out words, set the acceptance thresholds, and make the report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..columns.values import factorise
from ..selective.advice import LowBounds, NoThreshold, explain_low_bounds, explain_no_threshold
from ..selective.figures import figures_of
from ..selective.guarantee import Goal, Guarantee, Source
from ..selective.held_out import HeldOut, class_thresholds, top_two
from ..selective.report import Report, make_report
from ..selective.wording import Unit
from .chain.crf import Chains, fit_chains
from .lexicon import Lexicon, build_lexicon
from .sample import choose_sample
from .sentences import Text, as_text, normal
from .shift import profile
from .tokenisation import Tokeniser, learn_tokeniser
from .word_bounds import WordTables, count_tables, held_out_bounds

MOST_RAW_WORDS = 3_000_000


class Fitted(NamedTuple):
    goal: Goal
    lexicon: Lexicon
    tokeniser: Tokeniser
    chains: Chains | None  # None under the method "bounds"
    tables: WordTables
    thresholds: np.ndarray  # the least score to accept, for each predicted tag
    seen: list[str]  # the words of the labelled sentences
    sampled: list[str]  # and of those among them that are the random sample
    profile: np.ndarray  # of the random sample, for the test of distribution shift
    caution: float  # how many standard deviations over the folds a score is lowered by


def _raw_text(labelled: Sequence[Sequence[str]], unlabelled: Iterable[Sequence[str]]) -> Text:
    """Each sentence once: all that are labelled, and the others up to a limit of words read."""
    seen: set[int] = set()

    def is_new(sentence: Sequence[str]) -> bool:
        key = hash(tuple(sentence))
        was_seen = key in seen
        seen.add(key)
        return len(sentence) > 0 and not was_seen

    def within_limit() -> Iterable[Sequence[str]]:
        yield from labelled
        n_words = 0
        for sentence in unlabelled:
            n_words += len(sentence)
            if n_words > MOST_RAW_WORDS:
                return
            yield sentence

    return as_text(filter(is_new, within_limit()))


def _alone(words: np.ndarray, groups: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Whether no other group has each word, looking only at those of `among`."""
    first = np.full(words.max() + 1, groups.max() + 1)
    last = np.full(words.max() + 1, -1)
    np.minimum.at(first, words[among], groups[among])
    np.maximum.at(last, words[among], groups[among])
    return (first[words] >= groups) & (last[words] <= groups)


def fit(
    sentences: Sequence[Sequence[str]],
    tags: Sequence[Sequence[str | None]],
    unlabelled: Iterable[Sequence[str]],
    suggested: np.ndarray,
    goal: Goal,
) -> tuple[Fitted, list[str], Report]:
    sample = choose_sample(sentences, tags, suggested, goal.seed)
    raw = _raw_text(sentences, unlabelled)
    lexicon = build_lexicon(raw)
    text, n_tags = sample.text, len(sample.names)
    sentence_of = text.sentence_of
    folds = np.arange(sample.places.size) % (10 if sample.tags.size <= 30_000 else 5)
    is_tested = sample.is_random[sentence_of] & (sample.tags >= 0)
    tested = np.flatnonzero(is_tested)
    truths = sample.tags[tested]
    items = np.c_[sample.places[sentence_of], np.arange(text.words.size) - text.starts[sentence_of]]
    tables = count_tables(text, tested, truths, raw, lexicon, n_tags, goal)

    outcome: Guarantee | NoThreshold | LowBounds = Guarantee.of(goal, Source.TAGGED_SENTENCES)
    if goal.by_bounds:
        chains = None
        guesses, scores = held_out_bounds(
            text, tested, truths, folds[sentence_of[tested]], lexicon, n_tags, goal
        )
        held = HeldOut.of(items[tested], truths, guesses, scores)
        thresholds = np.full(n_tags, goal.precision)
        lower = tables.lower.max(axis=1)
        if lower.max() < goal.precision:
            outcome = explain_low_bounds(
                lower, tables.counts, tested.size, goal.precision, Unit.WORDS
            )
    else:
        chains, p = fit_chains(text, sample.tags, folds, n_tags, lexicon)
        guesses, _, scores = top_two(p[tested].astype(float))
        held = HeldOut.of(items[tested], truths, guesses, scores)
        thresholds = class_thresholds(held, n_tags, goal.precision, goal.delta, goal.per_class)
        if not np.isfinite(thresholds).any():
            outcome = explain_no_threshold(held, goal, Unit.WORDS)
    held = held.under(thresholds)

    vocabulary, word_of_form = factorise([*map(normal, text.forms)], "words")
    words = word_of_form[text.words]
    unseen = _alone(words, folds[sentence_of], sample.tags >= 0)[tested]
    by_group = {
        "seen words": figures_of(held.take(~unseen)),
        "unseen words": figures_of(held.take(unseen)),
    }
    report = make_report(held, sample.names, Unit.WORDS, outcome, sample.notices)

    in_sample = sample.is_random[sentence_of]
    fitted = Fitted(
        goal=goal,
        lexicon=lexicon,
        tokeniser=learn_tokeniser(sentences[s] for s in sample.places),
        chains=chains,
        tables=tables,
        thresholds=thresholds,
        seen=[vocabulary[i] for i in np.unique(words[sample.tags >= 0])],
        sampled=[vocabulary[i] for i in np.unique(words[in_sample])],
        profile=profile(text, _alone(words, sentence_of, in_sample), is_tested, lexicon),
        # With few words the tests leave a wide margin of their own, and the folds differ much by chance.
        caution=2 * min(tested.size / 8_000, 1.0),
    )
    return fitted, sample.names, replace(report, by_group=by_group)

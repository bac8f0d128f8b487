"""Fit a tagger: score the held-out words, set the acceptance thresholds, and make the report."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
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
from .chain.features import design
from .lexicon import Lexicon, build_lexicon
from .sample import Sample, choose_sample, sentence_key
from .sentences import Text, as_text, normal
from .shift import profile
from .tokenisation import Tokeniser, learn_tokeniser
from .word_bounds import WordTables, count_tables, held_out_bounds, lowered_for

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


def _read_raw(
    labelled: Sequence[Sequence[str]], unlabelled: Iterable[Sequence[str]]
) -> tuple[Text, np.ndarray]:
    """Each sentence once, and the key of every unlabelled one. Those are read up to a limit."""
    keys = array("q")

    def within_limit() -> Iterator[tuple[int, Sequence[str]]]:
        for sentence in filter(len, labelled):
            yield sentence_key(sentence), sentence
        n_words = 0
        for sentence in filter(len, unlabelled):
            n_words += len(sentence)
            if n_words > MOST_RAW_WORDS:
                return
            keys.append(sentence_key(sentence))
            yield keys[-1], sentence

    def distinct() -> Iterator[Sequence[str]]:
        seen = set()
        for key, sentence in within_limit():
            if key not in seen:
                seen.add(key)
                yield sentence

    raw = as_text(distinct())
    return raw, np.array(keys, np.int64)


def _alone(words: np.ndarray, groups: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Whether no other group has each word, looking only at those of `among`."""
    first = np.full(words.max() + 1, groups.max() + 1)
    last = np.full(words.max() + 1, -1)
    np.minimum.at(first, words[among], groups[among])
    np.maximum.at(last, words[among], groups[among])
    return (first[words] >= groups) & (last[words] <= groups)


def _as_applied(sample: Sample, lexicon: Lexicon, chains: Chains, held_out: np.ndarray) -> HeldOut:
    """Every drawn word, with a duplicate scored as the text's will be: by models that know it.

    Held out, a sentence that often repeats can score low, though in the text it scores high for
    having been learnt. A copied tag makes this test too easy, so it may only raise a threshold.
    """
    text, draws = sample.text, sample.draws
    X = design(text, lexicon, chains.vocabulary)
    learnt, _ = chains.consensus(X, text, np.full(text.words.size, -1))
    p = np.where(draws.is_repeat[:, None], learnt[draws.learnt_as], held_out[draws.learnt_as])
    guesses, _, scores = top_two(p.astype(float))
    return HeldOut.of(draws.items, draws.tags, guesses, scores).take(draws.tags >= 0)


def _thresholds(
    tests: list[HeldOut], n_tags: int, goal: Goal
) -> tuple[np.ndarray, Guarantee | NoThreshold]:
    """The thresholds that pass on each set of predictions, and the guarantee or why there is none."""
    thresholds = np.full(n_tags, -np.inf)
    for held in tests:
        own = class_thresholds(held, n_tags, goal.precision, goal.delta, goal.per_class)
        thresholds = np.maximum(thresholds, own)
        if not np.isfinite(thresholds).any():
            return thresholds, explain_no_threshold(held, goal, Unit.WORDS)
    return thresholds, Guarantee.of(goal, Source.TAGGED_SENTENCES)


def fit(
    sentences: Sequence[Sequence[str]],
    tags: Sequence[Sequence[str | None]],
    unlabelled: Iterable[Sequence[str]],
    suggested: np.ndarray,
    goal: Goal,
) -> tuple[Fitted, list[str], Report]:
    raw, unlabelled_keys = _read_raw(sentences, unlabelled)
    sample = choose_sample(sentences, tags, suggested, unlabelled_keys, goal.seed)
    lexicon = build_lexicon(raw)
    text, draws, n_tags = sample.text, sample.draws, len(sample.names)
    folds = np.arange(sample.places.size) % (10 if sample.tags.size <= 30_000 else 5)
    fold_of_word = folds[text.sentence_of]
    is_tested = draws.is_counted & (draws.tags >= 0)
    tested = draws.learnt_as[is_tested]
    truths = draws.tags[is_tested]
    tables = count_tables(text, tested, truths, raw, lexicon, n_tags, goal)
    if not draws.is_counted.all():  # the duplicates may be natural after all
        tables = lowered_for(tables, draws.text, draws.tags, lexicon, goal.delta)

    outcome: Guarantee | NoThreshold | LowBounds
    if goal.by_bounds:
        chains = None
        guesses, scores = held_out_bounds(
            text, tested, truths, fold_of_word[tested], lexicon, n_tags, goal
        )
        held = HeldOut.of(draws.items[is_tested], truths, guesses, scores)
        thresholds = np.full(n_tags, goal.precision)
        lower = tables.lower.max(axis=1)
        if lower.max() >= goal.precision:
            outcome = Guarantee.of(goal, Source.TAGGED_SENTENCES)
        else:
            outcome = explain_low_bounds(
                lower, tables.counts, tested.size, goal.precision, Unit.WORDS
            )
    else:
        chains, p = fit_chains(text, sample.tags, folds, n_tags, lexicon)
        guesses, _, scores = top_two(p[tested].astype(float))
        held = HeldOut.of(draws.items[is_tested], truths, guesses, scores)
        tests = [held]
        if draws.is_repeat.any():
            tests.append(_as_applied(sample, lexicon, chains, p))
        thresholds, outcome = _thresholds(tests, n_tags, goal)
    held = held.under(thresholds)

    vocabulary, word_of_form = factorise([*map(normal, text.forms)], "words")
    words = word_of_form[text.words]
    unseen = _alone(words, fold_of_word, sample.tags >= 0)[tested]
    by_group = {
        "seen words": figures_of(held.take(~unseen)),
        "unseen words": figures_of(held.take(unseen)),
    }
    report = make_report(held, sample.names, Unit.WORDS, outcome, sample.notices)

    drawn_words = words[draws.learnt_as]
    in_one_draw = _alone(drawn_words, draws.text.sentence_of, draws.is_counted)
    fitted = Fitted(
        goal=goal,
        lexicon=lexicon,
        tokeniser=learn_tokeniser(sentences[s] for s in sample.places),
        chains=chains,
        tables=tables,
        thresholds=thresholds,
        seen=[vocabulary[i] for i in np.unique(words[sample.tags >= 0])],
        sampled=[vocabulary[i] for i in np.unique(drawn_words)],
        profile=profile(draws.text, in_one_draw, is_tested, lexicon),
        # With few words the tests leave a wide margin of their own, and the folds differ much by chance.
        caution=2 * min(tested.size / 8_000, 1.0),
    )
    return fitted, sample.names, replace(report, by_group=by_group)

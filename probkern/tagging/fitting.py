"""Fit a tagger: score the held-out words, set the acceptance thresholds, and make the report."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import call
from typing import NamedTuple

import numpy as np

from .._run.blocks import map_blocks
from ..columns.values import factorise
from ..selective.advice import explain_low_bounds
from ..selective.figures import Figures
from ..selective.guarantee import Goal, Guarantee, Source
from ..selective.held_out import HeldOut, top_two
from ..selective.report import Notice, Report, with_notices
from ..selective.wording import Unit
from .calibration.raw_text import RAW_CUTS, HeldOutCut, RawRuns
from .calibration.sample import Sample, choose_sample, sentence_key
from .calibration.shift import profile
from .calibration.thresholds import (
    Calibration,
    Outcome,
    Tested,
    above_zero,
    calibration_of,
    joint_scores,
    passing_all,
    punctuation_in,
)
from .chain.crf import Chains, fit_chains
from .chain.features import design
from .dictionary import TagDictionary, lists_the_sample
from .lexicon import Lexicon, build_lexicon
from .notices import CutByRules, LexiconFromSample, UnmatchedLexicon
from .sentences import Text, as_text, normal
from .tokenisation.tokeniser import Tokeniser
from .tokenisation.tokens import Cut
from .word_bounds import WordTables, count_tables, held_out_bounds, lowered_for

MOST_RAW_WORDS = 3_000_000

# The guess and the score for each word of a text, by models that did not learn from the word's fold.
_Scorer = Callable[[Text, np.ndarray], tuple[np.ndarray, np.ndarray]]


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
    without_punctuation: Figures | None  # held out. This and `thresholds` are for given words.
    raw: dict[Cut, Calibration]  # empty in a model file of format 1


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


def _as_applied(
    sample: Sample, lexicon: Lexicon, chains: Chains, guesses: np.ndarray, scores: np.ndarray
) -> HeldOut:
    """Every drawn word, with a duplicate scored as the text's will be: by models that know it.

    Held out, a sentence that often repeats can score low, though in the text it scores high for
    having been learnt. A copied tag makes this test too easy, so it may only raise a threshold.
    """
    text, draws = sample.text, sample.draws
    X = design(text, lexicon, chains.vocabulary)
    learnt, _ = chains.consensus(X, text, np.full(text.words.size, -1))
    learnt_guesses, _, learnt_scores = top_two(learnt[draws.learnt_as].astype(float))
    guesses = np.where(draws.is_repeat, learnt_guesses, guesses[draws.learnt_as])
    scores = np.where(draws.is_repeat, learnt_scores, scores[draws.learnt_as])
    return HeldOut.of(draws.items, draws.tags, guesses, scores).take(draws.tags >= 0)


def _checked_dictionary(
    dictionary: TagDictionary, sample: Sample, rare: set[str], raw: Text
) -> tuple[TagDictionary, list[Notice]]:
    """`rare` holds the words that only one fold has."""
    notices: list[Notice] = []
    others = tuple(tag for tag in dictionary.tags if tag not in sample.names)
    if 2 * len(others) > len(dictionary.tags):
        notices.append(UnmatchedLexicon(others))
    sampled = set(map(normal, sample.text.forms))
    unseen: Counter[str] = Counter()
    for word, n in zip(map(normal, raw.forms), np.bincount(raw.words).tolist(), strict=True):
        if word not in sampled:
            unseen[word] += n
    if lists_the_sample(dictionary, rare, unseen):
        return dictionary.without(rare), [*notices, LexiconFromSample(len(rare))]
    return dictionary, notices


def _test_raw(
    cut: HeldOutCut, scorer: _Scorer, only_fold: dict[str, int], lexicon: Lexicon, goal: Goal
) -> Tested:
    """`only_fold` has the one fold with each tagged word, or −1 if there are several."""
    guesses, scores = scorer(cut.text, cut.folds)
    scores = joint_scores(scores, cut.chances, goal)
    held = HeldOut.of(cut.text.sentence_of, cut.truths, guesses, scores)
    folds = np.array([only_fold.get(normal(form), -2) for form in cut.text.forms])[cut.text.words]
    is_unseen = (folds == -2) | (folds == cut.folds)
    kept = cut.truths >= 0
    return Tested(
        held.take(kept),
        is_unseen[kept],
        punctuation_in(cut.text)[kept],
        profile(cut.text, is_unseen, kept, lexicon),
    )


def _outcome_of_bounds(tables: WordTables, n_tested: int, goal: Goal) -> Outcome:
    lower = tables.lower.max(axis=1)
    if lower.max() >= goal.precision:
        return Guarantee.of(goal, Source.TAGGED_SENTENCES)
    return explain_low_bounds(lower, tables.counts, n_tested, goal.precision, Unit.WORDS)


def _calibrate_raw(
    tested: Tested,
    least: np.ndarray,
    given: Calibration,
    names: list[str],
    notices: list[Notice],
    goal: Goal,
) -> Calibration:
    """No threshold is under `least`."""
    held = tested.held.take(tested.held.scores > 0) if goal.by_bounds else tested.held
    by_test = goal._replace(method="calibrated")
    thresholds, outcome = passing_all([held], len(names), by_test, Source.RAW_SENTENCES)
    thresholds = above_zero(np.maximum(thresholds, least))
    found = calibration_of(tested, thresholds, outcome, names, notices)
    return found._replace(report=replace(found.report, suspects=given.report.suspects))


def _best_and_margin(
    chains: Chains, lexicon: Lexicon, text: Text, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    guesses, _, scores = top_two(chains.held_out(text, folds, lexicon).astype(float))
    return guesses, scores


def _caution(n_tested: int, dictionary: TagDictionary | None) -> float:
    """With few words the tests leave a wide margin of their own, and the folds differ much by chance.

    A lexicon makes the model bolder on words that the sample lacks, which new documents have more of.
    """
    return 2 * min(max(n_tested / 8_000, 0.0 if dictionary is None else 0.6), 1.0)


def fit(
    sentences: Sequence[Sequence[str]],
    tags: Sequence[Sequence[str | None]],
    unlabelled: Iterable[Sequence[str]],
    suggested: np.ndarray,
    dictionary: TagDictionary | None,
    goal: Goal,
) -> tuple[Fitted, list[str], Report]:
    raw, unlabelled_keys = _read_raw(sentences, unlabelled)
    sample = choose_sample(sentences, tags, suggested, unlabelled_keys, goal.seed)
    text, draws, names, n_tags = sample.text, sample.draws, sample.names, len(sample.names)
    folds = np.arange(sample.places.size) % (10 if sample.tags.size <= 30_000 else 5)
    fold_of_word = folds[text.sentence_of]
    vocabulary, word_of_form = factorise([*map(normal, text.forms)], "words")
    words = word_of_form[text.words]
    is_tagged = sample.tags >= 0
    is_rare = _alone(words, fold_of_word, is_tagged)
    only_fold = dict(
        zip(
            map(vocabulary.__getitem__, words[is_tagged].tolist()),
            np.where(is_rare, fold_of_word, -1)[is_tagged].tolist(),
            strict=True,
        )
    )

    notices = sample.notices
    if dictionary is not None:
        rare = {word for word, fold in only_fold.items() if fold >= 0}
        dictionary, more = _checked_dictionary(dictionary, sample, rare, raw)
        notices = [*notices, *more]
    listed = [] if dictionary is None else list(dictionary.classes)
    raw_runs = RawRuns(sentences, sample, folds, listed)
    # The statistics of the raw text take one thread about as long as the tokenisers take another.
    lexicon, *_ = map_blocks(
        call,
        [partial(build_lexicon, raw, exact=goal.by_bounds), *raw_runs.jobs],
        brief=raw.words.size < 2_000,
    )
    assert isinstance(lexicon, Lexicon)
    lexicon = replace(lexicon, dictionary=dictionary)

    is_tested = draws.is_counted & (draws.tags >= 0)
    tested = draws.learnt_as[is_tested]
    truths = draws.tags[is_tested]
    tables = count_tables(text, tested, truths, raw, lexicon, n_tags, goal)
    if not draws.is_counted.all():  # the duplicates may be natural after all
        tables = lowered_for(tables, draws.text, draws.tags, lexicon, goal.delta)

    scorer: _Scorer
    chains = None
    if goal.by_bounds:
        counted = text, tested, truths, fold_of_word[tested]
        scorer = partial(held_out_bounds, *counted, lexicon=lexicon, n_tags=n_tags, goal=goal)
    else:
        chains = fit_chains(text, sample.tags, folds, n_tags, lexicon)
        scorer = partial(_best_and_margin, chains, lexicon)
    guesses, scores = scorer(text, fold_of_word)
    held = HeldOut.of(draws.items[is_tested], truths, guesses[tested], scores[tested])
    least = np.zeros(n_tags)  # for raw text
    if chains is None:
        thresholds = np.full(n_tags, goal.precision)
        outcome = _outcome_of_bounds(tables, tested.size, goal)
    else:
        thresholds, outcome = passing_all([held], n_tags, goal, Source.TAGGED_SENTENCES)
        if draws.is_repeat.any():
            tests = [held, _as_applied(sample, lexicon, chains, guesses, scores)]
            alone = thresholds
            thresholds, outcome = passing_all(tests, n_tags, goal, Source.TAGGED_SENTENCES)
            least = np.where(thresholds > alone, thresholds, 0)
    drawn_words = words[draws.learnt_as]
    in_one_draw = _alone(drawn_words, draws.text.sentence_of, draws.is_counted)
    drawn_profile = profile(draws.text, in_one_draw, is_tested, lexicon)
    as_given = Tested(held, is_rare[tested], punctuation_in(text)[tested], drawn_profile)
    given = calibration_of(as_given, thresholds, outcome, names, notices)

    by_rules = given._replace(report=with_notices(given.report, [CutByRules()]))
    from_raw = dict.fromkeys(RAW_CUTS, by_rules)
    for cut, own in raw_runs.held_out().items():
        as_cut = _test_raw(own, scorer, only_fold, lexicon, goal)
        from_raw[cut] = _calibrate_raw(
            as_cut, least, given, names, [*notices, *raw_runs.notices], goal
        )

    fitted = Fitted(
        goal=goal,
        lexicon=lexicon,
        tokeniser=raw_runs.tokeniser,
        chains=chains,
        tables=tables,
        thresholds=thresholds,
        seen=[vocabulary[i] for i in np.unique(words[is_tagged])],
        sampled=[vocabulary[i] for i in np.unique(drawn_words)],
        profile=given.profile,
        caution=_caution(tested.size, dictionary),
        without_punctuation=given.without_punctuation,
        raw=from_raw,
    )
    return fitted, names, given.report

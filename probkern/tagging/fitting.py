"""Fit a tagger: score the held-out words, set the acceptance thresholds, and make the report."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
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
from .calibration.raw_text import RAW_CUTS, RawRuns, calibrate_raw
from .calibration.sample import Sample, choose_sample, sentence_key
from .calibration.shift import profile
from .calibration.thresholds import (
    SEVERAL,
    Calibration,
    Outcome,
    Tested,
    calibration_of,
    passing_all,
    punctuation_in,
    unseen_in,
)
from .chain.crf import Chains, fit_chains
from .chain.features import design
from .dictionary import TagDictionary, lists_the_sample
from .lexicon import Lexicon, build_lexicon
from .notices import CutByRules, LexiconFromSample, UnmatchedLexicon
from .sentences import Text, as_text, concatenated, normal
from .tokenisation.tokeniser import Tokeniser
from .tokenisation.tokens import Cut
from .word_bounds import WordTables, count_tables, held_out_bounds, lowered_for

MOST_RAW_WORDS = 3_000_000

_Scored = tuple[np.ndarray, np.ndarray]  # the guess and the score for each word of a text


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
    guesses, scores = guesses[draws.learnt_as], scores[draws.learnt_as]
    lengths = draws.text.lengths[draws.is_repeat[draws.text.starts[:-1]]]
    repeats = Text(text.forms, draws.text.words[draws.is_repeat], np.r_[0, np.cumsum(lengths)])
    repeats = repeats.part(0, lengths.size)
    X = design(repeats, lexicon, chains.vocabulary)
    learnt, _ = chains.consensus(X, repeats, np.full(repeats.words.size, -1))
    guesses[draws.is_repeat], _, scores[draws.is_repeat] = top_two(learnt.astype(float))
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


def _outcome_of_bounds(tables: WordTables, n_tested: int, goal: Goal) -> Outcome:
    lower = tables.lower.max(axis=1)
    if lower.max() >= goal.precision:
        return Guarantee.of(goal, Source.TAGGED_SENTENCES)
    return explain_low_bounds(lower, tables.counts, n_tested, goal.precision, Unit.WORDS)


def _caution(n_tested: int, dictionary: TagDictionary | None) -> float:
    """With few words the tests leave a wide margin of their own, and the folds differ much by chance.

    A lexicon makes the model bolder on words that the sample lacks, which new documents have more of.
    """
    return 2 * min(n_tested / 8_000, 1.0) if dictionary is None else 2.0


def _only_folds(sample: Sample, fold_of_word: np.ndarray) -> dict[str, int]:
    """For each tagged word in normal form: the one fold that has it, or `SEVERAL`."""
    forms = [*map(normal, sample.text.forms)]
    is_tagged = sample.tags >= 0
    found: dict[str, int] = {}
    for form, fold in zip(
        sample.text.words[is_tagged].tolist(), fold_of_word[is_tagged].tolist(), strict=True
    ):
        if found.setdefault(forms[form], fold) != fold:
            found[forms[form]] = SEVERAL
    return found


def _lexicon_beside(raw_runs: RawRuns, raw: Text, goal: Goal) -> Lexicon:
    """The statistics of the raw text take one thread about as long as the tokenisers take another."""
    jobs: list[Callable[[], Lexicon | None]] = [
        partial(build_lexicon, raw, exact=goal.by_bounds),
        *raw_runs.jobs,
    ]
    lexicon, *_ = map_blocks(lambda job: job(), jobs, brief=raw.words.size < 2_000)
    assert isinstance(lexicon, Lexicon)
    return lexicon


def _score_held_out(
    asked: Sequence[tuple[Text, np.ndarray]],
    sample: Sample,
    lexicon: Lexicon,
    chains: Chains | None,
    goal: Goal,
) -> list[_Scored]:
    """Score texts by models that did not learn from each word's fold. The first is the sample's own."""
    texts, folds = zip(*asked, strict=True)
    text, all_folds = concatenated(texts), np.concatenate(folds)
    if chains is None:
        tested, truths = sample.draws.tested
        counted = sample.text, tested, truths, folds[0][tested]
        guesses, scores = held_out_bounds(
            *counted, text, all_folds, lexicon, len(sample.names), goal
        )
    else:
        guesses, _, scores = top_two(chains.held_out(text, all_folds, lexicon).astype(float))
    edges = np.cumsum([own.size for own in folds[:-1]], dtype=int)
    return list(zip(np.split(guesses, edges), np.split(scores, edges), strict=True))


def _thresholds(
    held: HeldOut, scored: _Scored, sample: Sample, lexicon: Lexicon, chains: Chains, goal: Goal
) -> tuple[np.ndarray, Outcome, np.ndarray]:
    """Also the least thresholds for raw text: those that the test of duplicates raised."""
    test = partial(passing_all, n_tags=len(sample.names), goal=goal, source=Source.TAGGED_SENTENCES)
    alone, outcome = test([held])
    thresholds = alone
    if sample.draws.is_repeat.any():
        thresholds, outcome = test([held, _as_applied(sample, lexicon, chains, *scored)])
    return thresholds, outcome, np.where(thresholds > alone, thresholds, 0)


def _drawn_words(sample: Sample, lexicon: Lexicon) -> tuple[list[str], np.ndarray]:
    """The normal forms of the random sample, and its profile."""
    draws = sample.draws
    vocabulary, word_of_form = factorise([*map(normal, draws.text.forms)], "words")
    words = word_of_form[draws.text.words]
    in_one_draw = _alone(words, draws.text.sentence_of, draws.is_counted)
    sampled = [vocabulary[i] for i in np.unique(words)]
    return sampled, profile(draws.text, in_one_draw, draws.is_tested, lexicon)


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
    only_folds = _only_folds(sample, fold_of_word)
    notices = sample.notices
    if dictionary is not None:
        rare = {word for word, fold in only_folds.items() if fold != SEVERAL}
        dictionary, more = _checked_dictionary(dictionary, sample, rare, raw)
        notices = [*notices, *more]

    raw_runs = RawRuns(sentences, sample, folds, list(dictionary.classes) if dictionary else [])
    lexicon = replace(_lexicon_beside(raw_runs, raw, goal), dictionary=dictionary)
    tested, truths = draws.tested
    tables = count_tables(text, tested, truths, raw, lexicon, n_tags, goal)
    if not draws.is_counted.all():  # the duplicates may be natural after all
        tables = lowered_for(tables, draws.text, draws.tags, lexicon, goal.delta)
    chains = None if goal.by_bounds else fit_chains(text, sample.tags, folds, n_tags, lexicon)

    as_cut = raw_runs.held_out()
    asked = [(text, fold_of_word), *((own.text, own.folds) for own in as_cut.values())]
    scored, *scored_raw = _score_held_out(asked, sample, lexicon, chains, goal)
    held = HeldOut.of(draws.items[draws.is_tested], truths, *(own[tested] for own in scored))
    if chains is None:
        thresholds, least = np.full(n_tags, goal.precision), np.zeros(n_tags)
        outcome = _outcome_of_bounds(tables, tested.size, goal)
    else:
        thresholds, outcome, least = _thresholds(held, scored, sample, lexicon, chains, goal)
    sampled, drawn_profile = _drawn_words(sample, lexicon)
    is_unseen = unseen_in(text, fold_of_word, only_folds)
    as_given = Tested(held, is_unseen[tested], punctuation_in(text)[tested], drawn_profile)
    given = calibration_of(as_given, thresholds, outcome, names, notices)

    by_rules = given._replace(report=with_notices(given.report, [CutByRules()]))
    from_raw = dict.fromkeys(RAW_CUTS, by_rules)
    raw_notices = [*notices, *raw_runs.notices]
    for (cut, own), (guesses, scores) in zip(as_cut.items(), scored_raw, strict=True):
        as_raw = own.tested(guesses, scores, only_folds, lexicon, goal)
        from_raw[cut] = calibrate_raw(as_raw, least, given, names, raw_notices, goal)

    fitted = Fitted(
        goal=goal,
        lexicon=lexicon,
        tokeniser=raw_runs.tokeniser,
        chains=chains,
        tables=tables,
        thresholds=thresholds,
        seen=list(only_folds),
        sampled=sampled,
        profile=given.profile,
        caution=_caution(tested.size, dictionary),
        without_punctuation=given.without_punctuation,
        raw=from_raw,
    )
    return fitted, names, given.report

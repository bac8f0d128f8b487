"""Fit a tagger: pick the words that count, set the cut, and write the report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..columns.values import factorise
from ..learners.cross_fitted.folds import shuffled
from ..selective.advice import LowBounds, NoThreshold, explain_low_bounds, explain_no_threshold
from ..selective.figures import figures_of
from ..selective.guarantee import Goal, Guarantee, Source
from ..selective.held_out import HeldOut, class_thresholds, top_two
from ..selective.report import Notice, Report, make_report
from ..selective.threshold import fewest_items
from ..selective.wording import Unit
from .chain.crf import Chains, fit_chains
from .lexicon import Lexicon, build_lexicon
from .notices import CopiedSentences, PartlyTagged
from .sentences import Text, as_text, normal
from .shift import profile
from .tokenisation import Splitter, learn_splitter
from .word_bounds import WordTables, count_tables

MAX_TAGS = 500
MOST_RAW_WORDS = 3_000_000


class Fitted(NamedTuple):
    goal: Goal
    lexicon: Lexicon
    splitter: Splitter
    chains: Chains | None
    tables: WordTables
    cuts: np.ndarray
    seen: list[str]  # the words of the labelled sentences
    sampled: list[str]  # and of those among them that are the random sample
    profile: np.ndarray
    caution: float  # how many standard deviations over the folds a score is lowered by


class Labelled(NamedTuple):
    """Distinct sentences that have a tag."""

    text: Text
    tags: np.ndarray
    names: list[str]
    places: np.ndarray  # of each sentence, among those that were passed
    counted: np.ndarray  # whether each is part of the random sample
    warnings: list[Notice]


def _distinct(sentences: list, tags: list[list], suggested: np.ndarray, seed: int) -> Labelled:
    best: dict[tuple, tuple] = {}
    for s, own in enumerate(tags):
        if count := len(own) - own.count(None):
            key, rank = tuple(sentences[s]), (bool(suggested[s]), -count, s)
            best[key] = min(best.get(key, rank), rank)
    places = np.array([best[key][2] for key in sorted(best)], int)[shuffled(len(best), seed)]
    names = sorted({tag for s in places for tag in tags[s]} - {None})
    if len(names) < 2 or places.size < 2:
        raise ValueError(
            f"A tagger needs two different tagged sentences and two tags, got {places.size} and {len(names)}."
        )
    if len(names) > MAX_TAGS:
        raise ValueError(f"There are {len(names):,} different tags, past the limit of {MAX_TAGS}.")
    index = {name: t for t, name in enumerate(names)}
    codes = np.array([index.get(tag, -1) for s in places for tag in tags[s]])
    text, counted = as_text(sentences[s] for s in places), ~suggested[places]
    warnings: list[Notice] = []
    if not counted.any():
        raise ValueError(
            "Every tagged sentence was suggested. Tag some sentences picked at random too."
        )
    copies = sum(any(own) and not suggested[s] for s, own in enumerate(tags)) - counted.sum()
    if copies > counted.sum() / 5:
        warnings.append(CopiedSentences(int(copies)))
    # People tag words for a reason, so part of a sentence is no sample, unless little else is at hand.
    sizes = np.bincount(text.sentence_of, codes >= 0) * counted
    whole = sizes == text.lengths
    if 2 * sizes[whole].sum() >= sizes.sum():
        counted = whole
    else:
        warnings.append(PartlyTagged())
    return Labelled(text, codes, names, places, counted, warnings)


def _raw(sentences: Iterable[Sequence[str]], least: int) -> Iterator[Sequence[str]]:
    """Each sentence once, up to a limit of words read, but the first `least` whatever their length."""
    seen, total = set[int](), 0
    for s, sentence in enumerate(sentences):
        if s >= least and (total := total + len(sentence)) > MOST_RAW_WORDS:
            return
        if len(sentence) and (key := hash(tuple(sentence))) not in seen:
            seen.add(key)
            yield sentence


def _word_numbers(text: Text) -> tuple[list[str], np.ndarray]:
    words, numbers = factorise([*map(normal, text.forms)], "words")
    return words, numbers[text.words]


def _alone(words: np.ndarray, groups: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Whether no other group has each word, looking only at those of `among`."""
    first, last = np.full(words.max() + 1, groups.max() + 1), np.full(words.max() + 1, -1)
    np.minimum.at(first, words[among], groups[among])
    np.maximum.at(last, words[among], groups[among])
    return (first[words] >= groups) & (last[words] <= groups)


def fit(
    sentences: list, tags: list[list], unlabelled: Iterable, suggested: np.ndarray, goal: Goal
) -> tuple[Fitted, list[str], Report]:
    text, codes, names, places, counted, warnings = _distinct(sentences, tags, suggested, goal.seed)
    raw = as_text(_raw(chain(sentences, unlabelled), len(sentences)))
    lexicon, own, k = build_lexicon(raw), text.sentence_of, len(names)
    folds = np.arange(places.size) % (10 if codes.size <= 30_000 else 5)
    sample = np.where(counted[own], codes, -1)
    scored = np.flatnonzero(sample >= 0)
    enough = fewest_items(goal.precision, goal.delta) + 1

    def count(tags: np.ndarray, raw: Text) -> WordTables:
        return count_tables(text, tags, raw, lexicon, k, enough, goal.delta)

    tables, chains = count(sample, raw), None
    if goal.method == "calibrated":
        chains, p = fit_chains(text, codes, folds, k, lexicon)
        guesses, _, scores = top_two(p.astype(float))
    else:
        guesses, scores = np.zeros(codes.size, int), np.zeros(codes.size)
        for fold in range(folds.max() + 1):
            out = folds[own] == fold
            rest = count(np.where(out, -1, sample), text)
            units = rest.units_of(text, lexicon)[text.words[out]]
            guesses[out], scores[out] = rest.guesses(units), rest.lower[units].max(axis=1)
    items = np.c_[places[own], np.arange(codes.size) - text.starts[own]]
    held = HeldOut.of(items[scored], codes[scored], guesses[scored], scores[scored])
    cuts = np.full(k, goal.precision)
    cuts = class_thresholds(held, k, goal.precision, goal.delta, goal.per_class) if chains else cuts
    held = held.under(cuts)

    outcome: Guarantee | NoThreshold | LowBounds = Guarantee.of(goal, Source.TAGGED_SENTENCES)
    if goal.by_bounds and tables.lower.max() < goal.precision:
        lower = tables.lower.max(axis=1)
        outcome = explain_low_bounds(lower, tables.counts, scored.size, goal.precision, Unit.WORDS)
    elif not np.isfinite(cuts).any():
        outcome = explain_no_threshold(held, goal, Unit.WORDS)
    vocabulary, words = _word_numbers(text)
    unseen = _alone(words, folds[own], codes >= 0)[scored]
    by_group = {
        "seen words": figures_of(held.take(~unseen)),
        "unseen words": figures_of(held.take(unseen)),
    }
    report = replace(make_report(held, names, Unit.WORDS, outcome, warnings), by_group=by_group)

    def listed(among: np.ndarray) -> list[str]:
        return [vocabulary[i] for i in np.unique(words[among])]

    usual = profile(text, _alone(words, own, counted[own]), sample >= 0, lexicon)
    # With few words the tests leave a wide margin of their own, and the folds differ much by chance.
    caution = 2 * min(scored.size / 8_000, 1.0)
    splitter = learn_splitter(sentences[s] for s in places)
    fitted = Fitted(
        goal,
        lexicon,
        splitter,
        chains,
        tables,
        cuts,
        listed(codes >= 0),
        listed(counted[own]),
        usual,
        caution,
    )
    return fitted, names, report

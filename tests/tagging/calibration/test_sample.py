"""Sentences that repeat by nature each count, and copies gain nothing."""

import numpy as np
import pytest

import probkern as pk
from tests.tagging.language import corpus

pytestmark = pytest.mark.filterwarnings("ignore:The untagged text")

NAMES = np.array(["A", "B", "C"])
STOCK = np.random.default_rng(0).integers(3, size=(12, 5))


def draw(n, seed, own_words):
    """Nearly half the sentences are stock ones, whose tags are right only 85% of the time.

    Gives the sentences, their tags, and the probability of each tag for each word.
    """
    rng = np.random.default_rng(seed)
    sentences, tags, chances = [], [], []
    for _ in range(n):
        s = rng.integers(len(STOCK))
        if rng.random() < 0.45:
            usual, numbers, p = STOCK[s], s + np.arange(5), 0.85
        else:
            usual, numbers, p = rng.integers(3, size=5), rng.integers(16, size=5), 0.995
        words = [f"{'abc'[t]}{i}{'abc'[t]}" for t, i in zip(usual, numbers, strict=True)]
        if own_words and p < 0.9:
            words = [f"{'klmnopqrstuv'[s]}{'vwxyz'[i]}" * 2 for i in range(5)]
        sentences.append(words)
        tags.append(NAMES[np.where(rng.random(5) < p, usual, (usual + 1) % 3)].tolist())
        chances += [np.roll([p, 1 - p, 0], t) for t in usual]
    return sentences, tags, np.array(chances)


@pytest.mark.parametrize("with_text", [True, False])
def test_hard_sentences_that_repeat_do_not_break_the_guarantee(with_text):
    text, _, chances = draw(500, 100, own_words=True)
    precisions = []
    for seed in range(4):
        sentences, tags, _ = draw(200, seed, own_words=True)
        tagger = pk.Tagger(0.95).fit(sentences, tags, unlabelled=text if with_text else None)
        result = tagger.label(text)
        guesses = np.searchsorted(NAMES, np.concatenate(result.guesses))
        accepted = np.concatenate(result.accepted)
        assert accepted.mean() > 0.4
        if result.promise:
            precisions.append(chances[np.arange(guesses.size), guesses][accepted].mean())
    assert precisions
    assert min(precisions) >= 0.95


def test_every_natural_duplicate_is_in_the_test():
    sentences, tags, _ = draw(200, 0, own_words=False)
    report = pk.Tagger(0.96).fit(sentences, tags, unlabelled=draw(500, 1, False)[0]).report_
    assert report.overall.size == 1000
    # 93% are right, and no score tells the stock sentences from the others.
    assert report.promise is None
    assert not any("copies" in warning for warning in report.warnings)


def test_a_bound_weighs_sentences_as_the_text_does():
    sentences = [["bank", f"w{i}"] for i in range(200)] + [["bank", "on", "it"]] * 200
    tags = [["NOUN", "X"]] * 200 + [["VERB", "ADP", "PRON"]] * 200
    for unlabelled in (None, sentences[::2]):
        tagger = pk.Tagger(0.9, method="bounds").fit(sentences, tags, unlabelled=unlabelled)
        assert tagger.tag_bounds(["bank"]).lower.max() < 0.5


@pytest.mark.parametrize("method", ["calibrated", "bounds"])
@pytest.mark.parametrize("with_text", [True, False])
def test_copied_tags_gain_nothing(method, with_text):
    pairs = [pair for pair in zip(*corpus(90, 0), strict=True) if len(pair[0]) > 4]
    text = [words for words in corpus(300, 1)[0] if len(words) > 4]

    def fit(copies):
        sentences, tags = zip(
            *(pairs[i] for i in np.repeat(range(len(pairs)), copies)), strict=True
        )
        tagger = pk.Tagger(0.9, method=method)
        return tagger.fit(sentences, tags, unlabelled=text if with_text else None)

    once = fit(1)
    accepted = np.concatenate(once.label(text).accepted)
    assert accepted.any()
    for copies in (3, np.random.default_rng(0).integers(1, 6, len(pairs))):
        copied = fit(copies)
        assert copied.report_.overall.size == once.report_.overall.size
        assert any("copies of others" in warning for warning in copied.report_.warnings)
        assert (np.concatenate(copied.label(text).accepted) <= accepted).all()

import re
import unicodedata

import numpy as np
import pytest

import probkern as pk
from probkern.selective.audit import audit_thresholds
from probkern.selective.guarantee import Goal
from probkern.selective.held_out import HeldOut
from probkern.tagging.calibration.audit import design_effect, thresholds_by_sentence
from tests.tagging.language import conllu, corpus, raw, unspaced, written_words

GOLD = unspaced(600, 1)
TRUTH = written_words(conllu(GOLD))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("raw") / "sample.conllu"
    path.write_text(conllu(unspaced(200, 0)), encoding="utf-8")
    return pk.read_corpus(path)


@pytest.fixture(scope="module")
def tagger(sample):
    return pk.Tagger(0.95).fit(sample.sentences, sample.tags)


def figures(result):
    words = [
        pair
        for own in zip(result.sentences, result.tags, strict=True)
        for pair in zip(*own, strict=True)
    ]
    stops = np.cumsum([len(word) for word, _ in words]).tolist()
    right = [
        TRUTH.get((stop - len(word), stop), "?")[0] == tag
        for (word, tag), stop in zip(words, stops, strict=True)
        if tag
    ]
    return len(right) / len(words), np.mean(right)


def test_the_guarantee_covers_the_cut(tagger):
    lines = [tagger.split(raw(tokens)) for tokens in GOLD]
    for text in (lines, tagger.split_text("".join(map(raw, GOLD)))):
        result = tagger.label(text)
        coverage, precision = figures(result)
        assert coverage > 0.45
        assert precision >= 0.95
        assert "rightly cut" in result.promise
        assert result.report.overall.coverage == pytest.approx(coverage, abs=0.1)
    # Plain lists are taken as rightly cut, and keep their own threshold.
    as_given = tagger.label([list(words) for words in lines])
    assert figures(as_given)[1] < 0.95
    assert as_given.report is tagger.report_


def test_bounds_cover_the_cut_too(sample):
    tagger = pk.Tagger(0.9, method="bounds").fit(sample.sentences, sample.tags)
    result = tagger.label([tagger.split(raw(tokens)) for tokens in GOLD])
    assert figures(result)[1] >= 0.9
    assert (np.concatenate(result.bounds)[np.concatenate(result.accepted)] >= 0.9).all()


def test_every_way_in_gives_the_same_answers(tagger, sample, tmp_path):
    text, path = "".join(map(raw, GOLD[:60])), tmp_path / "text.txt"
    path.write_text(text, encoding="utf-8")
    expected = tagger.label(tagger.split_text(text))
    pk.save(tagger, tmp_path / "model.zip")
    loaded = pk.load(tmp_path / "model.zip")
    pk.write_tags(expected, tmp_path / "python.conllu")
    pk.tag_file(path, model=tmp_path / "model.zip", output=tmp_path / "file.conllu")
    assert (tmp_path / "python.conllu").read_bytes() == (tmp_path / "file.conllu").read_bytes()
    for sentences in (
        pk.read_corpus(path, like=sample).sentences,
        pk.read_corpus(path, like=loaded).sentences,
        pk.read_corpus(tmp_path / "file.conllu").sentences,
        expected.sentences,
    ):
        result = loaded.label(sentences)
        assert (result.tags, result.promise) == (expected.tags, expected.promise)


@pytest.mark.filterwarnings("ignore:The untagged text")
def test_another_tokenisers_cuts_and_edited_ones_are_not_trusted(tagger, tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(map(raw, GOLD)), encoding="utf-8")
    by_rules = pk.read_corpus(tmp_path / "text.txt").sentences
    assert figures(tagger.label(by_rules))[1] >= 0.95
    words = tagger.split(raw(GOLD[0]))
    words.insert(0, "猫")
    scores = tagger.label([words]).scores[0]
    assert scores[0] == 0 < scores[-1]


def test_cuts_by_rules_are_said_to_be_outside_the_guarantee():
    tagger = pk.Tagger(0.8).fit(*corpus(40, 0))
    assert "by rules" in tagger.label([tagger.split("the daon baes.")]).warnings[-1]
    assert tagger.label([tagger.split("the daon baes .")]).warnings == tagger.report_.warnings


def test_an_audit_allows_for_errors_that_come_by_the_sentence():
    rng, goal = np.random.default_rng(0), Goal(0.9, 0.9, "calibrated", False, 0)
    sentences = np.repeat(np.arange(150), 10)
    assert design_effect(np.repeat(rng.random(150) < 0.2, 10), sentences) == pytest.approx(
        10, rel=0.01
    )
    passed = []
    for _ in range(60):  # every threshold's true precision is just under the target
        wrong = np.repeat(rng.random(150) < 0.2, 10) & (rng.random(1_500) < 0.51)
        held = HeldOut.of(sentences, wrong.astype(int), np.zeros(1_500, int), np.ones(1_500))
        tests = audit_thresholds, thresholds_by_sentence
        passed.append([np.isfinite(test(held, 1, goal)[0]) for test in tests])
    by_word, by_sentence = np.mean(passed, axis=0)
    assert by_sentence <= 0.1 < by_word


def in_syllables(n, seed):
    """With a space inside each word that has an ending."""
    sentences, tags = corpus(n, seed)
    return [[re.sub("(?<=a)(on|es|ic)$", r" \1é", w) for w in own] for own in sentences], tags


def test_words_with_spaces_are_learnt_from_a_sample_with_no_raw_text():
    tagger = pk.Tagger(0.9).fit(*in_syllables(150, 0))
    gold, _ = in_syllables(50, 1)
    for before_stop in (" .", "."):
        texts = [" ".join(words).replace(" .", before_stop) for words in gold]
        found = [tagger.split(unicodedata.normalize("NFD", text)) for text in texts]
        assert found == gold
        assert "rightly cut" in tagger.label(found).promise


def test_rules_that_cut_only_at_spaces_are_still_a_guess_if_a_word_may_have_one():
    sentences, tags = corpus(100, 0)
    sentences[0][0] = "New York"
    tagger = pk.Tagger(0.8).fit(sentences, tags)
    assert "split into words by rules" in " ".join(tagger.label([tagger.split("a ba .")]).warnings)


def test_a_few_sentences_with_raw_text_do_not_hide_an_unspaced_script(sample):
    sentences = [*sample.sentences[:3], *map(list, sample.sentences[3:60])]
    tagger = pk.Tagger(0.8).fit(sentences, sample.tags[:60])
    assert "rightly cut" in tagger.label([tagger.split(raw(GOLD[0]))]).promise

from collections import defaultdict

import numpy as np
import pytest

import probkern as pk
from tests.tagging.language import corpus

SAMPLE, (TEXT, TRUTH) = corpus(60, 0), corpus(400, 1)


def lexicon_of(sentences, tags):
    found = defaultdict(set)
    for word, tag in zip(
        np.concatenate(sentences).tolist(), np.concatenate(tags).tolist(), strict=True
    ):
        found[word].add(tag)
    return found


def fitted(lexicon):
    return pk.Tagger(0.95).fit(*SAMPLE, unlabelled=TEXT, lexicon=lexicon)


def test_a_lexicon_is_evidence_and_is_stored(tmp_path):
    lexicon = lexicon_of(TEXT + SAMPLE[0], TRUTH + SAMPLE[1]) | {"the": "VERB"}
    pk.save(fitted(lexicon), tmp_path / "model.zip")
    tagger = pk.load(tmp_path / "model.zip")
    assert tagger.score(TEXT, TRUTH) > fitted(None).score(TEXT, TRUTH) + 0.01
    assert tagger.predict([["the", "daon", "."]])[0][0] == "DET"
    assert tagger.report_.warnings == []


def test_a_lexicon_made_from_the_sample_does_not_flatter_the_test():
    report = fitted(lexicon_of(*SAMPLE)).report_
    assert "made from the tagged sentences" in report.warnings[0]
    assert report.overall.coverage < fitted(None).report_.overall.coverage + 0.05


def test_other_tags_than_the_samples_are_noted():
    assert "'n', 'v'" in fitted({"daon": "n", "baes": ["v"]}).report_.warnings[0]


@pytest.mark.parametrize(
    ("lexicon", "error", "message"),
    [
        ("words.tsv", TypeError, "must be a dict"),
        ([("a", "X")], TypeError, "must be a dict"),
        ({}, ValueError, "no words"),
        ({1: "X"}, ValueError, "some text, got 1"),
        ({"run": "NOUN VERB"}, ValueError, "'run' a tag or a list"),
        ({"run": None}, ValueError, "'run' a tag or a list"),
    ],
)
def test_bad_lexicons(lexicon, error, message):
    with pytest.raises(error, match=message):
        fitted(lexicon)

import pickle

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import probkern as pk
from probkern.tagging import decisions
from tests.tagging.language import corpus

SENTENCES, TAGS = corpus(120, 0)
TEXT, TRUTH = corpus(1000, 1)


def figures(result, truth=TRUTH):
    accepted, right = (
        np.concatenate(result.accepted),
        np.concatenate(result.guesses) == np.concatenate(truth),
    )
    return accepted.mean(), right[accepted].mean()


@pytest.fixture(scope="module")
def tagger():
    return pk.Tagger().fit(SENTENCES, TAGS, unlabelled=iter(TEXT))


def test_the_precision_is_kept(tagger):
    result = tagger.label(TEXT)
    coverage, precision = figures(result)
    assert 0.7 < coverage < 1
    assert precision >= 0.97
    assert result.guesses == tagger.predict(TEXT)
    assert [tag is not None for own in result.tags for tag in own] == np.concatenate(
        result.accepted
    ).tolist()
    assert all(None in result.tags[s] for s in result.suggestions)
    assert "random sample" in result.promise
    report = tagger.report_
    assert sum(f.size for f in report.by_class.values()) == sum(
        f.size for f in report.by_group.values()
    )
    assert 0 < report.by_group["unseen words"].size < report.by_group["seen words"].size


def test_batches_threads_and_pickles_change_nothing(tagger, monkeypatch):
    expected = np.concatenate(tagger.label(TEXT).scores)
    monkeypatch.setattr(decisions, "BATCH_WORDS", 700)
    with joblib.parallel_config(n_jobs=1):
        again = pickle.loads(
            pickle.dumps(clone(tagger).fit(SENTENCES[::-1], TAGS[::-1], unlabelled=TEXT))
        )
    np.testing.assert_allclose(np.concatenate(again.label(TEXT).scores), expected, atol=0.02)
    assert tagger.predict([]) == []
    assert tagger.label([[], ["the"], []]).guesses == [[], ["DET"], []]


def test_given_tags_are_kept_and_inform_their_neighbours(tagger):
    given = [[tag if i % 2 else None for i, tag in enumerate(own)] for own in TRUTH]
    hidden, truth = np.concatenate(given).astype(bool) == 0, np.concatenate(TRUTH)
    alone, helped = (np.concatenate(tagger.predict(TEXT, tags)) != truth for tags in (None, given))
    assert not helped[~hidden].any()
    assert helped[hidden].sum() < alone[hidden].sum()
    result = tagger.label([["the", "daon"]], [["ODD", None]])
    assert (result.tags[0][0], result.accepted[0][0], result.bounds[0][0]) == ("ODD", False, 0)


def test_partly_tagged_sentences_are_learnt_from(tagger):
    rng = np.random.default_rng(0)
    partly = [[tag if rng.random() < 0.6 else "_" for tag in own] for own in TAGS]
    model = pk.Tagger(0.9).fit(SENTENCES, partly)
    assert model.classes_.tolist() == tagger.classes_.tolist()
    assert model.score(TEXT, TRUTH) > tagger.score(TEXT, TRUTH) - 0.05
    assert "partly tagged" in model.report_.warnings[0]


def test_copies_and_suggested_sentences_do_not_set_the_threshold():
    few = pk.Tagger().fit(
        SENTENCES[:6] * 9 + TEXT[:30], TAGS[:6] * 9 + TRUTH[:30], suggested=np.arange(84) >= 54
    )
    assert few.report_.overall.size == sum(map(len, SENTENCES[:6]))
    assert few.report_.promise is None
    assert "Nothing can be accepted" in few.report_.warnings[0]
    assert not np.concatenate(few.label(TEXT).accepted).any()


def test_another_language_gets_no_promise(tagger):
    with pytest.warns(UserWarning, match="unlike the tagged sentences"):
        result = tagger.label([[word[::-1] + "x" for word in words] for words in TEXT])
    assert result.promise is None


def test_the_hard_words_of_a_partly_tagged_text_get_no_promise(tagger):
    easy = [[tag if tag in ("DET", "PUNCT") else None for tag in own] for own in TRUTH]
    with pytest.warns(UserWarning, match="unlike the tagged sentences"):
        assert tagger.label(TEXT, easy).promise is None
    rng = np.random.default_rng(0)
    assert tagger.label(
        TEXT, [[t if rng.random() < 0.5 else None for t in own] for own in TRUTH]
    ).promise


def test_bounds_accept_what_counts_establish():
    result = pk.Tagger(0.95, method="bounds").fit(SENTENCES, TAGS, unlabelled=TEXT).label(TEXT)
    coverage, precision = figures(result)
    assert coverage > 0.2
    assert precision >= 0.95
    assert np.array_equal(np.concatenate(result.accepted), np.concatenate(result.bounds) >= 0.95)
    n = len(SENTENCES)
    assert f"{n} of {n} labelled words" in result.support(0, -1)
    assert result.candidates(0, -1) == [("PUNCT", pytest.approx(0.1 ** (1 / (n - 1))))]


def test_rare_words_back_off_to_their_shape():
    sentences = [["add", str(i * 7)] for i in range(200)]
    result = (
        pk.Tagger(0.8, method="bounds")
        .fit(sentences, [["VERB", "NUM"]] * 200)
        .label([["add", "9999"]])
    )
    assert result.guesses == [["VERB", "NUM"]]
    assert "a number shaped 0" in result.support(0, 1)


def test_context_bounds_agree_with_the_exact_ones_on_a_chain():
    # Sentences differ only in their last word, so the first three nearly always come together.
    sentences = [["they", "can" if i % 50 else "do", "fish", f"w{i}"] for i in range(3000)]
    tags = [["PRON", "AUX", "VERB" if i % 31 else "NOUN", "X"] for i in range(3000)]
    model, words = pk.Tagger(method="bounds").fit(sentences, tags), ["they", "can", "fish"]
    exact = pk.SequenceMarginals.from_data([[*s[:3], "w"] for s in sentences], tags)
    order = [exact.tags.index(tag) for tag in model.classes_]
    for ours, theirs in [
        (
            model.tag_bounds(words, context="sentence"),
            [end[:, order] for end in exact.tag_bounds(words)],
        ),
        (model.bounds(words, ["PRON", None, "VERB"]), exact.bounds(words, ["PRON", None, "VERB"])),
    ]:
        for inside in (theirs[0] - ours.lower, ours.upper - theirs[1]):
            assert -1e-9 <= np.min(inside) <= np.max(inside) < 0.03
    wide, narrow = (model.tag_bounds(words, context=c).lower for c in ("neighbours", "word"))
    assert (wide <= narrow).all()


@pytest.mark.parametrize(
    ("sentences", "tags", "error", "message"),
    [
        (["the dog"], [["DET", "NOUN"]], TypeError, "Sentence 0 .* list of words"),
        ([["a"], ["b", 1]], [["X"], ["X", "Y"]], ValueError, "Word 1 of sentence 1"),
        ([["a"], ["b"]], [["X"]], ValueError, "2 sentences but 1"),
        ([["a"], ["b"]], [["X"], ["X", "Y"]], ValueError, "Sentence 1 has 1 words"),
        ([["a"], ["b"]], [["X"], [2]], ValueError, "must be text"),
        ([["a"], ["b"]], [["X"], ["X"]], ValueError, "two tags"),
        (
            [[f"w{i}"] for i in range(501)],
            [[f"T{i}"] for i in range(501)],
            ValueError,
            "limit of 500",
        ),
    ],
)
def test_bad_input(sentences, tags, error, message):
    with pytest.raises(error, match=message):
        pk.Tagger().fit(sentences, tags)


def test_the_least_data_and_none():
    assert pk.Tagger().fit([["a"], ["b"]], [["X"], ["Y"]]).label([["c"]]).tags == [[None]]
    with pytest.raises(NotFittedError):
        pk.Tagger().predict([["a"]])


def test_very_long_sentences_are_learnt_from(tagger):
    sentences, tags = corpus(600, 2)
    joined = ([np.concatenate(own[i::3]).tolist() for i in range(3)] for own in (sentences, tags))
    assert pk.Tagger().fit(*joined).score(TEXT, TRUTH) > tagger.score(TEXT, TRUTH) - 0.02

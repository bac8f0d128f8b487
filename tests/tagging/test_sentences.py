"""Whatever is passed for sentences and tags is read as it was meant, or refused with the cause."""

import enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import probkern as pk

SENTENCES = [["the", f"thing{i}"] for i in range(100)]
TAGS = [["DET", "NOUN"]] * 100
FRAME = {"word": ["the", "thing1"], "tag": ["DET", "NOUN"]}


@pytest.fixture(scope="module")
def tagger():
    return pk.Tagger(method="bounds").fit(SENTENCES, TAGS)


@pytest.mark.parametrize(
    "container",
    [
        iter,
        np.array,
        pl.Series,
        pa.array,
        lambda rows: pd.Series(rows, index=[7, 3]),
        lambda rows: [pd.Series(row, index=[7, 3]) for row in rows],
        lambda rows: [pa.array(row) for row in rows],
    ],
)
def test_other_containers_of_lists(tagger, container):
    result = tagger.label(container(SENTENCES[:2]), container([["_", "A"], ["B", " "]]))
    assert result.sentences == SENTENCES[:2]
    assert result.guesses == [["DET", "A"], ["B", "NOUN"]]


def test_missing_values_are_no_tags(tagger):
    assert tagger.predict(SENTENCES[:3], [np.nan, pd.NA, [pd.NA, np.nan]]) == TAGS[:3]


def test_an_enums_members_stand_for_their_values():
    Tag = enum.Enum("Tag", {"D": "DET", "N": "NOUN"}, type=str)
    tagger = pk.Tagger(method="bounds").fit(SENTENCES, [[Tag.D, Tag.N]] * 100)
    assert tagger.classes_.tolist() == ["DET", "NOUN"]


@pytest.mark.parametrize(
    ("sentences", "tags", "error", "message"),
    [
        (pl.DataFrame(FRAME), None, TypeError, "not a table"),
        (pd.DataFrame(FRAME), None, TypeError, "not a table"),
        ([pd.DataFrame(FRAME)], None, TypeError, "Sentence 0 .* got a DataFrame"),
        ([FRAME], None, TypeError, "Sentence 0 .* list of words, got {'word'"),
        ([{"the", "end"}], None, TypeError, "Sentence 0 .* list of words"),
        ([[("the", "DET")]], None, ValueError, "the words and the tags apart"),
        ([["the"]], [{"the": "DET"}], ValueError, "needs a list of as many tags"),
        ([["the"]], [{"DET"}], ValueError, "needs a list of as many tags"),
        ([["the"]], {0: ["DET"]}, TypeError, "for each sentence, got a dict"),
        (SENTENCES[:2], pl.DataFrame(FRAME), TypeError, "for each sentence, got a DataFrame"),
        ([["the"]], [[np.array([0.9, 0.1])]], ValueError, "must be text"),
    ],
)
def test_what_would_be_misread_is_refused(tagger, sentences, tags, error, message):
    with pytest.raises(error, match=message):
        tagger.label(sentences, tags)


def test_a_tag_that_kept_its_line_end_is_no_new_tag():
    with pytest.raises(ValueError, match="differ only by white space"):
        pk.Tagger().fit(SENTENCES, [*TAGS[1:], ["DET", "NOUN\n"]])


def test_a_word_is_named_by_its_position(tagger):
    result = tagger.label(SENTENCES[:2])
    assert result.support(-1, np.int64(-2)) == result.support(1, 0)
    with pytest.raises(IndexError, match="no word 2 in sentence 1, which has 2"):
        result.candidates(1, 2)
    with pytest.raises(TypeError, match="word must be a position"):
        result.support(0, "the")
    with pytest.raises(TypeError, match="one sentence as a string"):
        tagger.split(["the end"])

import numpy as np
import pandas as pd
import polars as pl
import pytest

import probkern as pk

X = {"valve": ["open", "shut", "ajar"] * 20}


def fit(y):
    return pk.Labeller(0.6, method="bounds").fit(X, y)


@pytest.mark.parametrize(
    ("y", "mark"),
    [
        ([0, 1, -1] * 20, "-1"),
        (np.array(["wet", "dry", -1] * 20), "'-1'"),
        ([0.0, 1.0, *[-1.0] * 7, np.nan] * 6, "-1.0"),
        (["wet", "dry", "?"] * 20, "'?'"),
        ([1, -1, 1] * 20, None),
        ([-2, -1, 0] * 20, None),
        ([-1, 0, 1, None] * 15, None),
    ],
)
def test_a_class_that_may_mean_no_label_is_named(y, mark):
    said = [text.split()[0] for text in fit(y).report_.warnings if "is taken as a class" in text]
    assert said == ([] if mark is None else [mark])


def test_every_way_to_leave_a_row_unlabelled():
    plain = [0, 1, None] * 20
    masked = np.ma.masked_equal([0, 1, 9] * 20, 9)
    for y in (masked, pd.Series(plain, dtype="Int64"), pl.DataFrame({"y": plain})):
        model = fit(y)
        assert model.classes_.tolist() == [0, 1]
        assert model.score(X, y) == 1
    assert fit(["wet", "dry", " "] * 20).classes_.tolist() == ["dry", "wet"]


def test_dicts_are_not_read_by_their_keys():
    with pytest.raises(TypeError, match="a label for each row, in order; got a dict"):
        fit(dict(enumerate("ab" * 30)))
    with pytest.raises(ValueError, match="a list of one length"):
        pk.Labeller().fit(pd.DataFrame(X).to_dict(), ["a", "b"] * 30)


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series])
def test_a_bare_column_of_texts_is_refused_with_advice_that_works(column):
    texts, y = column(X["valve"]), ["a", "b", "c"] * 20
    with pytest.raises(ValueError, match=r'give it a name: \{"text": texts\}'):
        pk.Labeller().fit(texts, y)
    assert pk.Labeller(0.6, method="bounds").fit({"text": texts}, y).score({"text": texts}, y) == 1


def test_one_row_as_a_dict_is_refused_with_advice_that_works():
    model, row = fit(["a", "b", "c"] * 20), {"valve": "shut"}
    with pytest.raises(ValueError, match="pass a list that holds its dict"):
        model.predict(row)
    assert model.predict([row]).tolist() == ["b"]


def test_classes_that_are_spelt_alike_stay_two_with_a_warning():
    assert (
        "'Red' and 'red ' are taken as two" in fit(["Red", "red ", "blue"] * 20).report_.warnings[0]
    )


def test_an_index_in_another_order_is_pointed_out():
    rows, y = pd.DataFrame(X), pd.Series(["a", "b", "c"] * 20)
    with pytest.warns(UserWarning, match="same index in different orders"):
        pk.Labeller(0.6, method="bounds").fit(rows, y.sort_values())


def test_score_compares_like_with_like():
    days = pd.Series(np.array(["2020-01-01", "2020-01-02", "2020-01-03"] * 20, "M8[ns]"))
    assert fit(days).score(X, days) == fit(days.where(days.index < 57)).score(X, days) == 1
    with pytest.raises(ValueError, match="y holds '0', but the classes are such as 0"):
        fit([0, 1, 2] * 20).score(X, ["0", "1", "2"] * 20)

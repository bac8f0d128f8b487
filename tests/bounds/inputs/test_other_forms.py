"""What else a user may pass is read as it was meant, or refused with the cause."""

from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest

import probkern as pk

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LONG = {"a": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [35, 10, 25, 30]}
SHARES = np.array([[0.35, 0.1], [0.25, 0.3]])
M = pk.Marginals({("a", "y"): SHARES, ("b", "y"): [[0.5, 0.1], [0.1, 0.3]]}, target="y")


@pytest.mark.parametrize("build", [pk.Marginals, pk.Marginals.from_counts])
@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(LONG),
        pd.DataFrame(LONG)[["n", "y", "a"]][::-1],
        pl.DataFrame(LONG),
        pd.DataFrame(LONG).set_index(["a", "y"]),
    ],
)
def test_a_frame_with_one_row_for_each_cell(build, table):
    assert build({("a", "y"): table}).bounds({"y": 1}, {"a": 1}).lower == pytest.approx(30 / 55)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame(LONG)[["a", "y"]], "from_data"),
        (pd.DataFrame(LONG).assign(percent=LONG["n"]), "just one more"),
        (pd.DataFrame(LONG).rename(columns={"a": "A", "y": "Y"}), "seem to hold states"),
        (pl.DataFrame({"a": [0, 1], "no": [35, 25], "yes": [10, 30]}), "set_index"),
        (pd.DataFrame(LONG).iloc[[0, 1, 2, 2]], "already on row 2"),
        (np.ma.masked_equal(SHARES, 0.1), "masked"),
        ({(0, 0): 0.5, (1, 1): 0.5}, "as a pandas Series"),
        ("table.csv", "read_marginals"),
        (pd.DataFrame(SHARES / SHARES.sum(axis=1, keepdims=True)), "sums to 1 across 'y'"),
    ],
)
def test_tables_that_would_be_misread_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        pk.Marginals({("a", "y"): table})


def test_grids_whose_states_are_spelt_like_variables():
    yes_no = pk.Marginals({("a", "y"): pd.DataFrame(SHARES, columns=["n", "y"])})
    numbered = pk.Marginals({(0, 1): pd.DataFrame(SHARES)})
    assert yes_no.bounds({"y": "y"}).lower == numbered.bounds({1: 1}).lower == pytest.approx(0.4)


def test_counts_and_rows_of_data_are_not_taken_for_each_other():
    with pytest.raises(ValueError, match="value_counts"):
        pk.Marginals({"y": pd.Series([0, 1, 1] * 10, name="y")})
    with pytest.warns(UserWarning, match="'n' seems to hold its count"):
        pk.Marginals.from_data(LONG, [("a", "y")])
    with pytest.warns(UserWarning, match="as if all groups were equally large"):
        pk.Marginals.from_counts({("a", "y"): pd.DataFrame([[0.2, 0.8], [0.7, 0.3]])})


@pytest.mark.parametrize("states", [[1, 0], ["yes", "no"], ["no", "yes"]])
def test_an_array_that_borrows_a_doubtful_order_says_so(states):
    tables = {"y": pd.Series([50, 50], states), ("b", "y"): [[0.45, 0.05], [0.05, 0.45]]}
    with pytest.warns(UserWarning, match="states of 'y' were taken in the order of another table"):
        pk.Marginals(tables)
    m = pk.Marginals(tables, states={"y": states[::-1]})
    assert m.bounds({"y": states[0]}, {"b": 1}).lower == pytest.approx(0.9)


def test_an_order_that_the_margins_confirm_or_contradict():
    by_b = {("b", "y"): [[0.5, 0.1], [0.1, 0.3]]}
    m = pk.Marginals({"y": pd.Series({"no": 60, "yes": 40})} | by_b)
    assert m.bounds({"y": "yes"}, {"b": 1}).lower == pytest.approx(0.75)
    with (
        pytest.warns(UserWarning, match="order"),
        pytest.raises(pk.ContradictionError, match="another order"),
    ):
        pk.Marginals({"y": pd.Series({1: 40, 0: 60})} | by_b)


def test_states_as_a_dict_of_places_or_as_a_set():
    m = pk.Marginals({"y": [0.3, 0.7]}, states={"y": {"yes": 1, "no": 0}})
    assert m.bounds({"y": "yes"}).lower == 0.7
    with pytest.raises(ValueError, match="a set, which has no order"):
        pk.Marginals({"y": [0.3, 0.7]}, states={"y": {"yes", "no"}})
    with pytest.raises(TypeError, match="`states` must be a dict"):
        pk.Marginals({"y": [0.3, 0.7]}, states=["no", "yes"])


def test_rows_by_name_or_with_a_mask():
    expected = M.conditional_bounds([[0, 1], [1, None]]).lower
    row = namedtuple("row", "b a")
    for rows in ([row(1, 0), row(None, 1)], np.ma.masked_equal([[0, 1], [1, 9]], 9)):
        np.testing.assert_array_equal(M.conditional_bounds(rows).lower, expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: M.bounds({"y": [False, True]}), "true or false for each state"),
        (lambda: M.witness({"y": 1}).probability({"a": np.array([True, False])}), "true or false"),
        (lambda: M.bounds({"y": 1}, pd.DataFrame({"a": [0, 1]})), "conditional_bounds"),
        (lambda: M.conditional_bounds([[0, 1]], columns={"a", "b"}), "no order"),
        (lambda: pk.Marginals("table.csv"), "read_marginals"),
        (lambda: pk.Marginals.from_counts({"y": [3, 4]}, same_rows="no"), "True or False"),
        (lambda: pk.Marginals({"y": pd.Series([3, 4])}, rounded=0.5), "rounded must be"),
        (lambda: pk.SequenceMarginals.from_data([["a", "b"]], [["X", None]]), "with no tag"),
        (lambda: pk.SequenceMarginals.from_data([{"a", "b"}], [["X", "Y"]]), "list of words"),
    ],
)
def test_arguments_that_would_be_misread_are_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_sequence_tables_in_other_forms():
    words = np.array(["total", "sum", "all", "total", "all", "sum"])
    word_tag = pd.crosstab(words, np.array(list("XYXXYY")), normalize=True)
    pairs = (
        pd.DataFrame({"word": words, "next word": np.roll(words, -1)}).value_counts().sort_index()
    )
    forms = [pairs, pairs.rename_axis(["this", "that"]), pairs.unstack(fill_value=0).T]
    expected = pk.SequenceMarginals(word_tag, word_pairs=pairs.unstack(fill_value=0).to_numpy() / 6)
    for form in forms:
        found = pk.SequenceMarginals(word_tag, word_pairs=form)
        assert found.words == ("all", "sum", "total")
        np.testing.assert_allclose(found._pairs.toarray(), expected._pairs.toarray())
    with pytest.warns(UserWarning, match="give that order in `words`"):
        pk.SequenceMarginals(word_tag[::-1], word_pairs=np.full((3, 3), 1 / 9))

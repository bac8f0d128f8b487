from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from probkern._run.checks import check_matrix
from probkern._run.partitions import Partitions, rows_of, stacked

BIG, NAN = 2**60 + 1, np.nan
COLUMNS = {"id": [BIG, None, 3], "flag": [True, False, None]}
EXPECTED = [[2.0**60, 1], [NAN, 0], [3, NAN]]
MASKED = np.ma.array([[BIG, 1], [-999, 0], [3, -999]], mask=np.isnan(EXPECTED))


def read(X):
    return check_matrix(X, "X", missing=True)


@pytest.mark.parametrize(
    "X",
    [
        pl.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS, dtype=object).fillna(pd.NA),
        pd.DataFrame(COLUMNS, dtype="Int64"),
        MASKED,
        list(MASKED),
    ],
)
def test_large_integers_are_rounded_and_gaps_stay_gaps(X):
    np.testing.assert_array_equal(read(X), EXPECTED)
    np.testing.assert_array_equal(read(rows_of(X, np.array([0, 2]))), EXPECTED[::2])
    with pytest.raises(ValueError, match=r"(NaN|masked value) at row 1, column 0"):
        check_matrix(X, "X")


def test_arrow_tables():
    pa = pytest.importorskip("pyarrow")
    table = pa.table(COLUMNS)
    coded = table.set_column(0, "id", table["id"].dictionary_encode())
    for X in (table, table.to_batches()[0], coded, table.to_pandas(types_mapper=pd.ArrowDtype)):
        np.testing.assert_array_equal(read(X), EXPECTED)
        ((_, rows),) = Partitions.of(X).take(np.array([0, 2]))
        np.testing.assert_array_equal(read(rows), EXPECTED[::2])
    with pytest.raises(ValueError, match="pandas's index"):
        read(pa.table(pd.DataFrame({"a": [1, 2, 3]}, index=[7, 3, 9])))


def test_a_missing_time_is_no_number():
    times = np.array([datetime(1970, 1, 1, 0, 1), None], "M8[s]")
    np.testing.assert_array_equal(read(times[:, None]), [[60], [NAN]])
    np.testing.assert_array_equal(
        read(pd.DataFrame({"t": times, "x": 1.5})), [[60, 1.5], [NAN, 1.5]]
    )


def test_masks_outlast_stacking():
    np.testing.assert_array_equal(read(stacked([MASKED[:1], MASKED[1:]])), EXPECTED)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": [1, 2], "b": ["3", "x"]}), "column 'b', has 'x' at row 1"),
        (pl.DataFrame({"a": [1, 2], "b": ["3", "x"]}), "column 'b', has 'x' at row 1"),
        ([[1, 2], [3, 10**400]], "at row 1, column 1"),
        (pl.LazyFrame(COLUMNS), "collect its rows"),
        (COLUMNS, "got a dict"),
        (np.zeros(2, [("a", float)]), "named fields"),
    ],
)
def test_what_is_no_matrix_is_refused_with_its_place(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read(X)

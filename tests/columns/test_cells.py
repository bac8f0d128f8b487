import csv
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import probkern as pk
from probkern.columns.cells import typed
from probkern.columns.frames import read_cells, read_frame
from probkern.columns.spelling import CAUTIOUS, UNICODE

HALVES = [f"{i}.5" for i in range(12)]
# The cells as they are written, and the column that they are.
CASES = {
    "padded codes": (["01", "02", "03"], ["01", "02", "03"]),
    "codes that are one number": (["0450", "450", "7"], ["0450", "450", "7"]),
    "many codes": ([f"{i:05}" for i in range(0, 3000, 7)],) * 2,
    "codes beside −1": (["01", "02", "-1"],) * 2,
    "dotted codes": (["01.1", "01.10", "1.1"],) * 2,
    "codes too long for a float": (["1" * 20, "1" * 19 + "2"],) * 2,
    "few numbers": (["1", "2", "0"], [1, 2, 0]),
    "padded measurements": (["05", "7.5", "-2"], [5, 7.5, -2]),
    "spellings": (["Red", "red ", "Red", "blue"], ["Red", "Red", "Red", "blue"]),
    "decimals beside NA": ([*HALVES, "NA", ""], [*map(float, HALVES), np.nan, np.nan]),
    "decimal commas": (["1,5", "2,25", "3"], [1.5, 2.25, 3]),
    "units": ([f"{i} kg" for i in range(12)], list(range(12))),
    "NA as a category": (["NA", "EU", ""], ["NA", "EU", None]),
}


def as_values(column):
    cells = typed("c", read_cells(column, "c"), [])
    if cells.texts is None:
        return cells.data
    return [None if code < 0 else cells.texts[code] for code in cells.data]


def written(folder, columns):
    with open(folder / "table.csv", "w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return folder / "table.csv"


@pytest.mark.parametrize("case", CASES)
def test_a_file_a_list_and_frames_agree(case, tmp_path):
    cells, expected = CASES[case]
    path = written(tmp_path, {"c": cells, "other": ["x"] * len(cells)})
    with warnings.catch_warnings(action="ignore"):
        from_file = pk.read_table(path).to_dict()["c"]
    for column in (cells, np.array(cells), pd.Series(cells), pl.Series(cells)):
        np.testing.assert_equal(list(as_values(column)), expected)
    np.testing.assert_equal(list(from_file), expected)


def test_a_file_and_a_dict_are_labelled_alike(tmp_path):
    rng = np.random.default_rng(0)
    columns = {name: rng.choice(cells, 240).tolist() for name, (cells, _) in CASES.items()}
    del columns["decimal commas"]  # a file has one decimal mark
    labels = [f"is {code}" if i < 180 else "" for i, code in enumerate(columns["padded codes"])]
    path, output = written(tmp_path, columns | {"y": labels}), tmp_path / "out.csv"
    summary = pk.label_file(path, "y", output=output, method="bounds", precision=0.8)
    model = pk.Labeller(0.8, method="bounds").fit(columns, labels)
    assert summary.report.columns == model.report_.columns
    assert summary.report.by_class == model.report_.by_class
    assert pd.read_csv(output).y.tolist() == model.label(columns).labels.tolist()
    assert any("'NA' in column 'decimals beside NA'" in text for text in model.report_.warnings)


def test_a_categorical_keeps_its_categories():
    assert as_values(pd.Series(["AA", "Aa", "aa"], dtype="category")) == ["AA", "Aa", "aa"]
    assert as_values(pd.Series(range(20), dtype="category")) == [str(i) for i in range(20)]


def test_values_that_only_python_has():
    large = 1_600_000_000_000_000_001
    np.testing.assert_equal(as_values(pl.Series([large, None])), [float(large), np.nan])
    np.testing.assert_equal(
        as_values(pd.Series([large, None], dtype="Int64")), [float(large), np.nan]
    )
    np.testing.assert_equal(as_values(np.ma.array([1, -999], mask=[0, 1])), [1, np.nan])


def test_large_arrow_integers():
    table = pa.table({"at": [2**62 + 1, None], "x": [0.5, 1.5]})
    for column in (table["at"], table.to_pandas(types_mapper=pd.ArrowDtype)["at"]):
        np.testing.assert_equal(as_values(column), [2.0**62, np.nan])


def test_arrow_nulls_and_the_names_of_other_frames():
    assert as_values(pa.array(["a", None])) == ["a", None]
    records = np.array([(1.0, "a")], [("kg", float), ("kind", "U1")])
    for rows in (pa.record_batch({"kg": [1.0], "kind": ["a"]}), records):
        frame, named = read_frame(rows, "X")
        assert (list(frame), named, frame["kind"].texts) == (["kg", "kind"], True, ["a"])


def test_a_guessed_code_page_folds_only_ascii():
    first, second = (word.encode("shift_jis").decode("cp1252") for word in ("イカ", "ツカ"))
    assert UNICODE.fold(first) == UNICODE.fold(second)
    assert CAUTIOUS.fold(first) != CAUTIOUS.fold(second)
    assert CAUTIOUS.fold(" Big  Box\xa0") == "big box\xa0"

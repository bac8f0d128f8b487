import io
import json
import re
import warnings
from collections import Counter

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import probkern as pk
from probkern._run.checks import is_missing
from probkern.columns.column_types import ColumnType, column_type
from probkern.columns.frames import read_frame
from probkern.columns.values import spell
from tests.io.damage import members_of, zipped


def columns_of(sheet):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return {name.lower(): values for name, values in sheet.to_dict().items()}


def test_the_sample_files(shared):
    folder = shared / "inputs"
    files = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["files"]
    for name, case in files.items():
        if not name.startswith("tables/"):
            continue
        if case["outcome"] == "refuse":
            pattern = "(?is)" + "".join(f"(?=.*{re.escape(part)})" for part in case["must_contain"])
            with pytest.raises(ValueError, match=pattern):
                pk.read_table(folder / name)
            continue
        sheet, case = pk.read_table(folder / name), files.get(case.get("same_as"), {}) | case
        for key in ("encoding", "delimiter", "decimal", "header_line"):
            assert getattr(sheet, key) == case[key], (name, key)
        assert [column.lower() for column in sheet.columns] == case["columns"], name
        columns = columns_of(sheet)
        numeric = {c for c, values in columns.items() if isinstance(values, np.ndarray)}
        assert numeric - {case["target"]} == set(case["numeric_columns"]), name
        labels = Counter(None if is_missing(v) else spell(v) for v in columns["label"])
        assert labels == {None: case["blank_labels"], **case["label_counts"]}, name
        uses = {c: column_type(c, cells) for c, cells in read_frame(columns, "")[0].items()}
        identifiers = [
            c for c, use in uses.items() if use in (ColumnType.IDENTIFIER, ColumnType.UNIQUE_TEXT)
        ]
        assert identifiers == case.get("identifier_columns", []), name
        assert not set(sheet.lines) & set(case.get("empty_lines", ())), name
        if "same_as" in case:
            clean = columns_of(pk.read_table(folder / case["same_as"]))
            assert columns["weight_kg"].tolist() == clean["weight_kg"].tolist(), name
            for column in case["categories"]:
                renamed = case.get("renamed", {}).get(column, {})
                assert columns[column] == [renamed.get(v, v) for v in clean[column]], name


def test_columns_come_as_the_command_reads_them(read):
    rows = [
        f"{i}.5 kg,${i},{i} {'g' if i % 2 else 'lb'},{['Big ', 'big', 'big', ''][i % 4]}"
        for i in range(24)
    ]
    sheet = read("\n".join(["kg,price,mixed,kind", *rows, "Total,$276,,"]))
    with pytest.warns(UserWarning, match="totals|several units|merged") as notes:
        columns = sheet.to_dict()
    assert len(notes) == 3
    assert (columns["kg"] - 0.5).tolist() == columns["price"].tolist() == list(range(24))
    assert columns["kind"] == ["big", "big", "big", None] * 6
    with pytest.raises(TypeError, match="to_dict"):
        pk.Labeller().fit(sheet, columns["kind"])


@pytest.mark.parametrize(
    "content",
    [
        "town,size\nSète,1200.5\nNA,3\n",
        'town,size\r\nSète,"1,200.5"\r\nNA,3',
        "town;size\rSète;1.200,5\rNA;3\r",
        "town,size\nSète,１２００．５\nNA,３\n",
        "sep=;\ntown;size\nSète;1 200,5\nNA;3\n",
        "Towns, by size\n\ntown\tsize\nSète\t1200.5\n\t\nNA\t3\n\nSource: a survey\n",
        "Towns,\n,\ntown,size\nSète,1200.5\nNA,3\n,\nSource: a survey,\n",
        ",town,size,\n,Sète,1200.5,\n,NA,3,\n",
        "town,size\nSète,1200.5,\ntown,size\nNA,3,\n",
        ' town , size\n "Se\u0300te", 1.2005e3\nNA, +3\n',
        *(
            "town,size\nSète,1200.5\nNA,3\n".encode(e)
            for e in ("utf-8-sig", "cp1252", "utf-16", "utf-16-be")
        ),
    ],
)
def test_one_table_saved_in_many_ways(read, content):
    sheet = read(content)
    assert (sheet.columns, columns_of(sheet)["town"]) == (["town", "size"], ["Sète", "NA"])
    assert columns_of(sheet)["size"].tolist() == [1200.5, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,B,b\n1,2,3\n", "line 1: duplicate column name 'b'"),
        ('a,b,c\n"x\ny",2,3\n4,5\n6,7,8\n', "line 4: 2 cells, but the header on line 1 has 3"),
        ("a,b\n1,5,x\n2,5,y\n3,5,z\n", "line 2: 3 cells"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3: a quotation mark is never closed"),
        pytest.param("a,b\n1," + "x" * 200_000, "line 2: a cell is longer than", id="long cell"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not text: it looks like image/png"),
        ("a,b\n" + "1,2\n" * 50 + "\0", "line 52: a NUL character"),
        ("a,b\n1,2\n3,、\n".encode("shift_jis"), "line 3: this is not cp1252 text.*`encoding`"),
        (b"PK\x03\x04broken", "not a workbook"),
    ],
)
def test_broken_files(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_guessed_code_page_is_noted_and_its_characters_are_kept(read):
    # As cp1252, the first two names differ only in case, and the third ends in a no-break space.
    names = ["イカ", "ツカ", "まあ"]
    data = (",".join(names) + "\n1,2,3\n").encode("shift_jis")
    sheet = read(data)
    assert [name.encode("cp1252").decode("shift_jis") for name in sheet.columns] == names
    assert [sheet.position(name) for name in sheet.columns] == [0, 1, 2]
    (note,) = sheet.notes
    assert "cp1252" in note
    assert "`encoding`" in note
    named = read(data, encoding="shift_jis")
    assert (named.columns, named.notes) == (names, [])
    # In cp866, a letter has the byte of the no-break space.
    assert len(read("x,y\n1,2\nа,а\n3,4\n".encode("cp866"))) == 3
    assert read("CATÉGORIE,n\na,1\n".encode("cp1252")).position("catégorie") == 0


def test_damaged_utf8_is_noted(read):
    assert "`encoding`" in read("a,b\néé,è\n".encode() + b"\xff,1\n").notes[0]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Towns"], [], ["town", "size"], ["Sète", 1200.5], [7, 3]):
        book.active.append(row)
    book.create_sheet("empty")
    book.save(tmp_path / "book.xlsx")
    sheet = pk.read_table(tmp_path / "book.xlsx")
    assert (sheet.header_line, sheet.cells.tolist()) == (3, [["Sète", "1200.5"], ["7", "3"]])
    book["empty"].append(["a"])
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(ValueError, match="several sheets"):
        pk.read_table(tmp_path / "book.xlsx")
    assert len(pk.read_table(tmp_path / "book.xlsx", sheet="Sheet")) == 2


def test_a_far_cell_with_only_a_format_is_passed_over(read):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, 2]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.0"
    book.save(buffer := io.BytesIO())
    assert read(buffer.getvalue()).cells.tolist() == [["1", "2"]]
    # Other writers close an empty cell with a tag of its own.
    members = members_of(buffer.getvalue()).items()
    closed = {name: re.sub(rb"(<c [^>]*?) ?/>", rb"\1></c>", xml) for name, xml in members}
    assert read(zipped(closed)).cells.tolist() == [["1", "2"]]


def test_a_stray_cell_matters_only_on_a_sheet_that_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, 2]):
        book.active.append(row)
    book.create_sheet("notes")["BZ600000"] = "x"
    book.save(path := tmp_path / "book.xlsx")
    assert pk.read_table(path, sheet="Sheet").cells.tolist() == [["1", "2"]]
    for sheet in (None, "notes"):
        with pytest.raises(ValueError, match="the sheet 'notes' spans 600,000 rows"):
            pk.read_table(path, sheet=sheet)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'r="B2"', b'r="B4000000000"', "past the limit of 1,048,576 rows"),
        (b'uniqueCount="2"', b'uniqueCount="1000000000000"', "more strings than it holds"),
        (b"<v>1</v>", b"<v>99</v>", "not a workbook that can be read"),
    ],
)
def test_a_workbook_with_a_wrong_number(read, old, new, message):
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["a", "b"])
        page.write_row(1, 0, [3, 4])
    members = members_of(buffer.getvalue())
    with pytest.raises(ValueError, match=message):
        read(zipped({name: content.replace(old, new) for name, content in members.items()}))


@settings(max_examples=400)
@given(st.text('ab1.,,,;\t"\n\n\r #\u200b', max_size=40))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(text.encode())
    try:
        sheet = pk.read_table(path)
    except ValueError as error:
        assert str(error).startswith(str(path))  # noqa: PT017
    else:
        assert sheet.cells.shape == (len(sheet), len(sheet.columns))


def test_a_control_character_can_be_the_separator(tmp_path):
    (tmp_path / "hive.txt").write_text("town\x01kg\nKöln\x011\nBonn\x012\n", "utf-8")
    sheet = pk.read_table(tmp_path / "hive.txt", delimiter="\x01")
    assert sheet.cells.tolist() == [["Köln", "1"], ["Bonn", "2"]]

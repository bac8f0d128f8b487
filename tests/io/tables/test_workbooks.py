import datetime
import errno
import gc
import io
import os
import re
import tempfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from click.testing import CliRunner
from python_calamine import CalamineWorkbook

import probkern as pk
from probkern.cli import main
from probkern.io.tables.edits import Edits
from probkern.io.tables.reader import read_sheet
from probkern.io.tables.writer import choose_writer
from tests.io.damage import members_of, zipped

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [["n", "town", "kind"], [1, "Sète & <Agde>", "a"], [2, "Nîmes", None], [3, "Albi", "b"]]


def workbook(extra=lambda page, book: None, rows=ROWS, title="Q1 & 'Q2' data"):
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        page = book.add_worksheet(title)
        for r, row in enumerate(rows):
            page.write_row(r, 0, row)
        extra(page, book)
    return buffer.getvalue()


def patched(data, old, new, part=SHEET):
    members = members_of(data)
    assert old in members[part]
    return zipped(members | {part: members[part].replace(old, new)})


def filled(sheet, labels=None):
    """The workbook with labels in some rows and a status in each, and the writer's notes."""
    labels = {1: "a"} if labels is None else labels
    write, notes = choose_writer(sheet, "out.xlsx")
    write(sheet, Edits(["kind", "status"], lambda i: [labels.get(i), "seen"]), out := io.BytesIO())
    return out, notes


def add_table(page, book, area="A1:C4", **options):
    page.add_table(area, {"columns": [{"header": name} for name in ROWS[0]], **options})


def in_tags(pattern, new):
    return lambda xml: re.sub(r"<\w[^<>]*>", lambda tag: re.sub(pattern, new, tag[0]), xml)


def reversed_attributes(xml):
    def reverse(run):
        return "".join(reversed(re.findall(r' \S+="[^"]*"', run[0])))

    return in_tags(r'( \S+="[^"]*")+', reverse)(xml)


def declared(encoding):
    return lambda xml: xml.replace('"UTF-8"', f'"{encoding}"').encode(encoding)


SPELLINGS = {
    "as it is": lambda xml: xml,
    "single quotes": in_tags(r'"([^"]*)"', lambda m: "'" + m[1].replace("'", "&apos;") + "'"),
    "spaces in tags": in_tags(r' (\S+)="', r'\n\t\1 = "'),
    "attribute order": reversed_attributes,
    "prefixes": lambda xml: ElementTree.tostring(ElementTree.fromstring(xml)),
    "no addresses": lambda xml: re.sub(r'(<c|<row) r="\w+"', r"\1", xml),
    "end tags": lambda xml: re.sub(r"<(\w+)([^<>]*)/>", r"<\1\2></\1 >", xml),
    "comments": lambda xml: re.sub(r"(</\w+>)", r'<!-- <c r="C3"><f>1</f></c></row> -->\1', xml),
    "instructions": lambda xml: xml.replace("</row>", "<?note </row> ?></row>"),
    "cdata": lambda xml: re.sub(r">([^<>&\n]+)</", r"><![CDATA[\1]]></", xml),
    "references": lambda xml: xml.replace('="A', '="&#65;').replace("è", "&#xE8;"),
    "indented": lambda xml: xml.replace("><", ">\r\n  <"),
    "utf-16": declared("UTF-16"),
    "latin-1": declared("ISO-8859-1"),
    "byte order mark": lambda xml: "\ufeff" + xml,
    "dimension of rows": lambda xml: xml.replace('dimension ref="A1:C4"', 'dimension ref="1:4"'),
    "dimension of a cell": lambda xml: xml.replace('dimension ref="A1:C4"', 'dimension ref="A1"'),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("has_table", [True, False])
def test_any_spelling_of_the_xml(read, spelling, has_table):
    def extra(page, book):
        page.write_formula("A4", "=1/0", None, "#DIV/0!")
        add_table(page, book) if has_table else page.autofilter("A1:C4")

    members = members_of(workbook(extra))
    parts = [name for name in members if name.startswith("xl/") and "theme" not in name]
    sheet = read(zipped(members | {n: SPELLINGS[spelling](members[n].decode()) for n in parts}))
    assert sheet.cells.T.tolist() == [
        ["1", "2", "#DIV/0!"],
        ["Sète & <Agde>", "Nîmes", "Albi"],
        ["a", "", "b"],
    ]
    out, notes = filled(sheet)
    expected = [("town", "kind", "status")]
    expected += [(town, kind or "a", "seen") for _, town, kind in ROWS[1:]]
    book = CalamineWorkbook.from_filelike(io.BytesIO(out.getvalue()))
    by_calamine = book.get_sheet_by_index(0, load_merged_cells=False)
    assert [tuple(row[1:]) for row in by_calamine.to_python()] == expected
    assert [
        row[1:] for row in openpyxl.load_workbook(out, read_only=True).active.values
    ] == expected
    page = openpyxl.load_workbook(out).active
    assert (page["A4"].value, notes) == ("=1/0", [])
    if has_table:
        (table,) = page.tables.values()
        assert table.ref == table.autoFilter.ref == "A1:D4"
        assert table.column_names == [*ROWS[0], "status"]
    else:
        assert page.auto_filter.ref == "A1:D4"
        assert b"!$A$1:$D$4<" in members_of(out.getvalue())["xl/workbook.xml"]


@pytest.mark.parametrize(("old", "new"), [("xl/", "book/"), ("workbook.xml", "Main.xml")])
def test_parts_with_other_names(read, old, new):
    members = members_of(workbook(lambda page, _: page.write("A3", "=X"))).items()
    moved = {n.replace(old, new): xml.replace(old.encode(), new.encode()) for n, xml in members}
    out, _ = filled(read(zipped(moved)))
    assert read(out.getvalue()).cells[1].tolist() == ["=X", "Nîmes", "a", "seen"]


def test_names_of_the_whole_table_grow_and_others_stay(read):
    before = {"whole": "$A$1:$C$4", "columns": "$A:$C", "body": "$A$2:$C$4", "kind": "$C$1:$C$4"}

    def extra(page, book):
        book.add_worksheet("Other")
        book.define_name("other", "=Other!$A$1:$C$4")
        for name, area in before.items():
            book.define_name(name, f"=Data!{area}")

    names = openpyxl.load_workbook(filled(read(workbook(extra, title="Data")))[0]).defined_names
    assert {name: each.value.partition("!")[2] for name, each in names.items()} == before | {
        "whole": "$A$1:$D$4",
        "columns": "$A:$D",
        "other": "$A$1:$C$4",
    }


def test_a_table_that_cannot_grow_is_noted(read):
    def extra(page, book):
        add_table(page, book)
        page.add_table("E1:F3", {"data": [["a", 1], ["b", 2]]})

    out, (note,) = filled(read(workbook(extra)))
    assert "A1:C4 cannot take in" in note
    tables = openpyxl.load_workbook(out).active.tables.values()
    assert [table.ref for table in tables] == ["A1:C4", "E1:F3"]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (lambda p, _: p.write_array_formula("C2:C3", "{=X}", None, "a"), "C3: .* holds a formula"),
        (lambda p, _: p.write_array_formula("B3:C3", "{=X}", None, "a"), "C3: .* holds a formula"),
        (lambda p, _: p.write_dynamic_array_formula("C2:C4", "=X", None, "a"), "C3: .* a formula"),
        (lambda p, _: p.merge_range("C3:C9", None), "C3:C9 are merged"),
        (lambda p, _: p.merge_range("D2:E2", None), "D2:E2 are merged"),
        (lambda p, _: p.merge_range("C1:D1", "kind"), "C1:D1 are merged"),
    ],
)
def test_cells_that_cannot_be_written(read, extra, message):
    with pytest.raises(ValueError, match=message):
        filled(read(workbook(extra)))


def test_a_shared_formula_is_not_written_over(read):
    data = workbook(lambda page, _: page.write("C3", 7))
    data = patched(data, b'"C3"><v>7</v>', b'"C3" t="str"><f t="shared" si="0"/><v></v>')
    sheet = read(data)
    assert sheet.cells[1, 2] == ""
    with pytest.raises(ValueError, match=r"C3: .* holds a formula"):
        filled(sheet)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (1 / 3, "General"),
        (1e-9, "0.00E+00"),
        (0.25, "0%"),
        (True, "General"),
        ("007", "General"),
        ("TRUE", "General"),
        (datetime.datetime(2024, 2, 29), "dd/mm/yyyy"),
        (datetime.time(12, 30), "h:mm"),
    ],
)
def test_a_filled_cell_is_of_the_type_of_the_given_ones(read, value, shown):
    book = openpyxl.Workbook()
    for row in (["n", "kind"], [1, value], [2, None]):
        book.active.append(row)
    book.active["B2"].number_format = shown
    book.save(buffer := io.BytesIO())
    sheet = read(buffer.getvalue())
    out, _ = filled(sheet, {1: sheet.cells[0, 1]})
    cell = openpyxl.load_workbook(out).active["B3"]
    assert (cell.value, type(cell.value), cell.number_format) == (value, type(value), shown)
    assert read(out.getvalue()).cells[:, 1].tolist() == [sheet.cells[0, 1]] * 2


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (b' t="e"><v>#REF!</v>', "#REF!"),
        (b' t="e"><f>NA()</f><v>#N/A</v>', "#N/A"),
        (b' t="e"><f>X</f><v>#SPILL!</v>', "#SPILL!"),
        (b"><f>A2&amp;1</f>", "=A2&1"),
        (b"><f>1+1</f><v/>", "=1+1"),
        (b' t="str"><f>B2</f>', "=B2"),
        (b'><f t="shared" si="0"/><v></v>', "=(a shared formula)"),
    ],
)
def test_a_cell_without_a_value_is_text_in_the_sheet_and_missing_as_data(read, cell, text):
    sheet = read(patched(workbook(), b'"A3"><v>2</v>', b'"A3"' + cell))
    assert sheet.cells[:, 0].tolist() == ["1", text, "3"]
    with pytest.warns(UserWarning, match=f"line 3: {re.escape(repr(text))} is an error or"):
        np.testing.assert_array_equal(sheet.to_dict()["n"], [1, np.nan, 3])


def test_the_zero_that_stands_in_for_a_formulas_value(read):
    def formulas(page, book, value):
        page.write_formula("A2", "=1-1")
        page.write_array_formula("A3:A4", "{=X}", None, value)

    assert read(workbook(lambda *a: formulas(*a, 0))).cells[:, 0].tolist() == ["=1-1", "=X", "=X"]
    assert read(workbook(lambda *a: formulas(*a, 5))).cells[:, 0].tolist() == ["0", "5", "0"]


def test_per_cent_formats(tmp_path):
    codes = ["0%", "0.0%", "[Red]0.000 %;-0", '0.0"%"', "0\\%", "0.00"]

    def extra(page, book):
        for r, code in enumerate(codes, 1):
            page.write_row(r, 0, ["x", 0.07], book.add_format({"num_format": code}))

    (path := tmp_path / "book.xlsx").write_bytes(workbook(extra, [["a", "share"]]))
    shown = read_sheet((), path, None, None, None, None, percent_signs=True)
    assert shown.cells.T.tolist() == [["x"] * 6, ["7%"] * 3 + ["0.07"] * 3]
    assert pk.read_table(path).to_dict()["share"].tolist() == [0.07] * 6


def test_label_neither_learns_from_nor_fills_a_cell_without_a_value(tmp_path):
    def label(kinds):
        book = openpyxl.Workbook()
        for row in [["n", "kind"], *([i % 2 * 9 + i / 999, k] for i, k in enumerate(kinds))]:
            book.active.append(row)
        book.save(path := tmp_path / "in.xlsx")
        return CliRunner().invoke(main, ["label", str(path), "-t", "kind", "--method", "bounds"])

    result = label([*"ab" * 60, "#N/A", "=A1", None, None])
    assert "line 122: passed over a row that has an error" in result.stderr
    page = openpyxl.load_workbook(io.BytesIO(result.stdout_bytes)).active
    assert [row[1:3] for row in page.values][121:123] == [("#N/A", None), ("=A1", None)]
    assert "Kept 120 given labels" in result.stderr
    result = label(["=A1"] * 60 + [None])
    assert result.exit_code == 2
    assert "line 2: column 'kind' holds only errors or formulas" in result.stderr


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("failing", ["zipfile.ZipFile.write", "tempfile.mkstemp"])
def test_a_full_disk_gives_its_own_error_and_leaves_nothing(read, monkeypatch, tmp_path, failing):
    def fail(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    sheet = read("n,kind\n1,a\n2,\n")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(failing, fail)
    with pytest.raises(OSError, match="No space left"):
        filled(sheet)
    gc.collect()
    assert os.listdir(tmp_path) == ["table.csv"]


@pytest.mark.parametrize("caption", [{}, {"total_string": "Ergebnis"}])
def test_the_row_that_a_table_declares_as_its_totals_is_no_data(tmp_path, caption):
    columns = [
        {"header": "n", "total_function": "sum", "total_value": 6},
        {"header": "town", **caption},
        {"header": "kind", "total_function": "count", "total_value": 2},
    ]
    options = {"total_row": True, "columns": columns}
    (path := tmp_path / "t.xlsx").write_bytes(workbook(lambda p, _: p.add_table("A1:C5", options)))
    with pytest.warns(UserWarning, match="line 5: passed over a row of totals"):
        assert pk.read_table(path).to_dict()["kind"] == ["a", None, "b"]

import csv
import io
import json
import os
import signal
import zipfile

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from click.testing import CliRunner

import probkern as pk
from probkern.cli import main
from probkern.workflows import label_edits


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, ["label", *map(str, arguments), "-t", "kind"], **options)
    assert result.exit_code == status, result.output
    return result


def parcels(n=200, labelled=120, names=("heavy", "light"), noise=0.0):
    """Rows with a header, and each row's true label."""
    rng = np.random.default_rng(0)
    kg, sizes = rng.random(n), rng.choice(["big", "small"], n)
    heavy = (sizes == "big") ^ (rng.random(n) < noise * (kg > 0.6))
    truth = [names[0] if h else names[1] for h in heavy]
    rows = [[sizes[i], f"{kg[i]:.3f}", truth[i] * (i < labelled)] for i in range(n)]
    return [["size", "kg", "kind"], *rows], truth


def write(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_the_sample_files(shared):
    folder = shared / "inputs"
    files = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["files"]
    for name, case in ((n, c) for n, c in files.items() if n.startswith("tables/")):
        result = CliRunner().invoke(main, ["label", str(folder / name), "-t", "label", "-o", "out"])
        if case["outcome"] == "refuse":
            assert result.exit_code == 2
            assert all(part in result.stderr.lower() for part in case["must_contain"]), name
            continue
        before, after = pk.read_table(folder / name), pk.read_table("out")
        answers = files[case.get("same_as", name)]["answers"]
        blank = np.array([not cell.strip() for cell in before.cells[:, before.position("label")]])
        expected = before.cells.copy()
        expected[blank, before.position("label")] = answers
        assert after.cells[:, : len(before.columns)].tolist() == expected.tolist(), name
        assert after.lines.tolist() == before.lines.tolist(), name
        for key in ("encoding", "delimiter", "decimal"):
            assert getattr(after, key) == case[key], (name, key)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "cp1252"])
def test_what_was_typed_comes_back_byte_for_byte(encoding):
    rows, truth = parcels()
    lines = [f' {size} ;"{kg.replace(".", ",")}";{kind}' for size, kg, kind in rows]
    lines[0], lines[50:50] = "size; kg ;Kind ", ["", ";;"]
    lines = ["\ufeff" * (encoding != "cp1252") + "Pesées", *lines, "Total;99,5;", "", "Source: us"]
    result = run("-", input="\r\n".join(lines).encode(encoding))
    written = result.stdout_bytes.decode(encoding).split("\r\n")
    assert all(new.startswith(old) for old, new in zip(lines, written, strict=True))
    assert written[-4].split(";")[2:4] == [truth[-1], "filled"]
    assert "," in written[-4].split(";")[5]
    assert written[-3:] == ["Total;99,5;" + ";" * 7, "", "Source: us"]


def test_three_rounds():
    rows, truth = parcels(1500, 250, noise=0.4)
    write("0.csv", rows)
    run("0.csv", "-o", "1.csv")
    table = read("1.csv")
    asked = [i for i, row in enumerate(table) if row[3] == "suggested"]
    changed, cleared, tampered = [i for i, row in enumerate(table) if row[3] == "filled"][:3]
    assert sorted(int(table[i][-1]) for i in asked) == list(range(1, 21))
    for i in asked:
        table[i][2] = truth[i - 1]
    table[changed][2], table[cleared][2] = (
        {"heavy": "light", "light": "heavy"}[table[changed][2]],
        "",
    )
    table[tampered][2] = table[tampered][4] = "stale"  # as if an earlier run had filled this
    for number in (2, 3):
        write("in.csv", table)
        summary = run("in.csv", "-o", f"{number}.csv", "--save-model", "m.zip").stderr
        assert pk.load("m.zip").report_.overall.size <= 250
        assert (
            f"{1 + 20 * (number - 1)} labels are on rows that were not picked at random" in summary
        )
        assert "Promise: with" in summary
        before, table = table, read(f"{number}.csv")
        assert table[0] == before[0]
        assert [row[2:4] for row in table[1:251]] == [[kind, "given"] for kind in truth[:250]]
        assert all(table[i][2:4] == [before[i][2], "chosen"] for i in (*asked, changed))
        assert table[cleared][2:4] == ["", "cleared"]
        assert table[tampered][2] != "stale"
        assert (
            np.mean([r[2] == t for r, t in zip(table[1:], truth, strict=True) if r[3] == "filled"])
            > 0.95
        )
        for row, kind in zip(table[1:], truth, strict=True):
            row[2] = kind if row[3] == "suggested" else row[2]


def test_a_second_run_on_untouched_output_changes_nothing():
    write("0.csv", parcels(names=("=1+1", "-ve"))[0])
    assert "apostrophe" in run("0.csv", "-o", "1.csv").stderr
    run("1.csv", "-o", "2.csv")
    assert read("1.csv") == read("2.csv")
    filled = [row for row in read("1.csv") if row[3] == "filled"]
    assert {row[2] for row in filled} == {"'=1+1", "'-ve"}
    assert not any(cell.startswith(tuple("=+-@")) for row in filled for cell in row)


def test_blank_ignore_and_odd_numbers():
    rows, _ = parcels()
    rows = [
        [size, kg, kind or "?", "x" if i % 2 else "y"] for i, (size, kg, kind) in enumerate(rows)
    ]
    rows[5][1], rows[6][1] = "n/a", "0.5 kg"
    write("in.csv", rows)
    assert "name it with --blank" in run("in.csv").stderr
    summary = run("in.csv", "--blank", "?", "--ignore", "Y").stderr
    for part in ("Filled 80 of 80", "kg: numbers", "Y: ignored", "line 6: 'n/a' in column 'kg'"):
        assert part in summary


def test_a_stored_model_on_a_file_without_the_target():
    rows, truth = parcels()
    write("in.csv", rows)
    run("in.csv", "--save-model", "m.zip", "--plot", "p.png", "-o", "out.csv")
    assert os.path.getsize("p.png") > 1000
    write("new.csv", [[kg, size.upper()] for size, kg, _ in rows[:1] + rows[121:]])
    run("new.csv", "--model", "m.zip", "-o", "out.csv")
    assert [row[2] for row in read("out.csv")] == ["kind", *truth[120:]]
    assert (
        "--precision cannot"
        in run("new.csv", "--model", "m.zip", "--precision", "0.5", status=2).stderr
    )
    write("new.csv", [row[1:] for row in rows])
    assert "lacks the column 'size'" in run("new.csv", "--model", "m.zip", status=2).stderr


def test_a_workbook_keeps_all_else():
    rows, truth = parcels(names=("1", "=two"))
    with xlsxwriter.Workbook("in.xlsx") as book:
        notes, page = book.add_worksheet("Notes"), book.add_worksheet("Parcels & co")
        notes.write_formula("A1", "=1+1", None, 2)
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Notes!$A$1:$A$1"})
        notes.insert_chart("C3", chart)
        page.write_row("B2", rows[0])
        for r, (size, kg, kind) in enumerate(rows[1:], 2):
            page.write(r, 1, size)
            page.write_formula(r, 2, f"={kg}*1", None, float(kg))
            put = page.write_string if kind == "=two" else page.write
            put(r, 3, 1 if kind == "1" else kind, book.add_format({"bold": True}))
    assert "no sheet 'Other'" in run("in.xlsx", "--sheet", "Other", status=2).stderr
    run("in.xlsx", "-o", "out.xlsx")
    before, after = zipfile.ZipFile("in.xlsx"), zipfile.ZipFile("out.xlsx")
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed <= {"xl/worksheets/sheet2.xml", "xl/workbook.xml"}
    page = openpyxl.load_workbook("out.xlsx")["Parcels & co"]
    cells = [page.cell(r, 4) for r in range(123, 203)]
    assert [cell.value for cell in cells] == [1 if kind == "1" else kind for kind in truth[120:]]
    assert all(cell.font.bold and cell.data_type != "f" for cell in cells)
    assert (page["C150"].data_type, page["E2"].value, page.max_column) == (
        "f",
        "pk_kind_status",
        11,
    )
    summary = run("out.xlsx", "--sheet", "Parcels & co", "-o", "again.csv").stderr
    assert "kg: numbers" in summary
    assert "Filled 80 of 80" in summary
    run("again.csv", "-o", "again.xlsx")
    assert openpyxl.load_workbook("again.xlsx").active["B2"].value == float(rows[1][1])


def test_the_input_is_not_overwritten_unasked():
    write("in.csv", parcels()[0])
    os.symlink("in.csv", "link.csv")
    assert "is an input" in run("in.csv", "-o", "link.csv", status=2).stderr
    assert "is an input" in run("in.csv", "--save-model", "in.csv", "--overwrite", status=2).stderr
    assert "No such file" in run("in.csv", "-o", "no/out.csv", status=2).stderr
    assert read("in.csv") == parcels()[0]
    run("in.csv", "-o", "in.csv", "--overwrite")
    assert len(read("in.csv")[0]) == 10


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 1), (signal.SIGTERM, 143)])
def test_an_interrupted_run_leaves_nothing(monkeypatch, number, status):
    write("in.csv", parcels()[0])
    write("out.csv", [["kept"]])
    monkeypatch.setattr(label_edits, "floored", lambda _: signal.raise_signal(number))
    run("in.csv", "-o", "out.csv", "--save-model", "m.zip", status=status)
    assert sorted(os.listdir()) == ["in.csv", "out.csv"]
    assert read("out.csv") == [["kept"]]


def test_a_sorted_file_and_too_few_labels():
    rows, _ = parcels(400, 400)
    rows[1:] = sorted(rows[1:], key=lambda row: row[1])
    write("in.csv", [[*row[:2], row[2] * (i <= 120)] for i, row in enumerate(rows)])
    assert (
        "Promise: none.\nWarning: The labelled rows are plainly no random" in run("in.csv").stderr
    )
    write("in.csv", parcels(labelled=30)[0])
    result = run("in.csv")
    assert "at least 45 independent labelled rows, and there are 30" in result.stderr
    assert sum(bool(row[2]) for row in csv.reader(io.StringIO(result.stdout))) == 31


def test_aligned_columns_keep_their_cells():
    rows, truth = parcels()
    text = "".join(f"{size:>7} {kg:>8} {kind or '?'}\n" for size, kg, kind in rows)
    run("-", "--delimiter", " ", "--blank", "?", "-o", "out.txt", input=text)
    after = pk.read_table("out.txt", delimiter=" ").cells[:, :3].tolist()
    assert after == [[*row[:2], kind] for row, kind in zip(rows[1:], truth, strict=True)]


def test_unlabelled_rows_after_an_empty_line_are_no_notes():
    rows = [[size, kind] for size, _, kind in parcels(names=("1.0", "2.0"))[0]]
    rows[1][1] = rows[1][1][0]
    write("in.csv", [*rows[:121], [], *rows[121:]])
    summary = run("in.csv").stderr
    assert "Filled 80 of 80" in summary
    assert "were merged" in summary


def test_a_mark_for_blank_must_be_named_again():
    write("in.csv", [[*row[:2], row[2] or "?"] for row in parcels(labelled=30)[0]])
    run("in.csv", "--blank", "?", "-o", "out.csv")
    assert "add --blank '?'" in run("out.csv", status=2).stderr


def test_a_workbooks_table_takes_in_the_new_columns():
    rows, _ = parcels()
    with xlsxwriter.Workbook("in.xlsx") as book:
        columns = [{"header": name} for name in rows[0]]
        book.add_worksheet().add_table(0, 0, 200, 2, {"data": rows[1:], "columns": columns})
    run("in.xlsx", "-o", "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    (table,) = book.active.tables.values()
    assert table.ref == table.autoFilter.ref == "A1:J201"
    assert table.column_names == [cell.value for cell in book.active[1]]
    book.active.merge_cells("C150:C151")
    book.save("merged.xlsx")
    result = run("merged.xlsx", status=2)
    assert "C150:C151" in result.stderr
    assert not result.stdout_bytes


def test_rows_that_are_no_data_get_no_label():
    rows, truth = parcels()
    rows[150:150] = [["Subtotal", "61.2", ""], ["", "", ""]]
    rows = [["id", *rows[0]], *([f"P{i}", *row] for i, row in enumerate(rows[1:]))]
    rows[151][0] = "North depot"
    write("in.csv", [*rows, ["Total", "", "99.1", ""], ["Checked by:", "big", "", ""]])
    result = run("in.csv", "-o", "out.csv")
    out = [row[3:5] for row in read("out.csv")]
    assert [out[150], out[-2], out[-1]] == [["", ""]] * 3
    assert out[151][0] == ""
    assert out[151][1] in ("open", "suggested")
    assert [label for label, _ in out[1:150] + out[152:-2]] == truth
    assert "line 151: passed over a subtotal" in result.stderr
    with pytest.warns(UserWarning, match="passed over|is an output of") as caught:
        pk.read_table("out.csv").to_dict()
    assert "Do not fit on it" in str(caught[-1].message)
    rows[150][3] = "heavy"
    write("in.csv", rows)
    assert "subtotal" not in run("in.csv").stderr


def test_the_header_and_the_sheet_are_found_by_the_columns_sought():
    rows, truth = parcels()
    write("in.csv", [["Shape", "Scales", "By hand"], *rows])
    run("in.csv", "-o", "out.csv", "--save-model", "m.zip")
    assert [row[2] for row in read("out.csv")[2:]] == truth
    book = openpyxl.Workbook()
    for row in (["kind", "count"], ["heavy", 3]):
        book.active.append(row)
    page = book.create_sheet("data")
    for row in rows:
        page.append(row[:2])
    book.save("book.xlsx")
    run("book.xlsx", "--model", "m.zip", "-o", "new.csv")
    assert [row[2] for row in read("new.csv")[1:]] == truth


def test_advice_on_short_rows_and_marks_for_blank():
    rows = parcels()[0]
    write("in.csv", [[*row[:2], row[2] or "?"] for row in rows])
    assert "add --blank '?'" in run("in.csv").stderr
    wide = [[*rows[0], "note"], ["big", "1 kg", "heavy", "ok"]]
    write("in.csv", [*wide, *([a, f"{b} kg", c] for a, b, c in rows[1:])])
    assert "line 3: 3 cells, but the header on line 1 has 4" in run("in.csv", status=2).stderr

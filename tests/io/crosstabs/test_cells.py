"""Cells that hold no plain number, and spellings."""

import pytest
import xlsxwriter

import probkern as pk


def workbook(path, rows, number_format=None):
    with xlsxwriter.Workbook(path) as book:
        page, style = book.add_worksheet(), book.add_format({"num_format": number_format or "0"})
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                if str(cell).startswith("#"):
                    page.write_formula(i, j, "=1/0", style, cell)
                else:
                    page.write(i, j, cell, style)
    return path


@pytest.mark.parametrize("mark", ["#N/A", "#DIV/0!", "=B1+1", "..", "[c]", "NA", "x"])
@pytest.mark.parametrize(
    "text",
    [
        "a,y,count\np,u,{0}\np,v,3\nq,u,4\n",
        "a,y,count\np,u,{0}\np,v,{0}\nq,u,4\n",
        "a \\ y,u,v,w\np,{0},3,5\nq,7,4,6\n",
        "a \\ y,u,v,w\np,{0},3,5\nq,{0},4,6\n",
    ],
)
def test_a_missing_number_is_neither_zero_nor_a_state(tmp_path, text, mark):
    (tmp_path / "t.csv").write_text(text.format(mark))
    with pytest.raises(ValueError, match=r"line 2: .* is (not a number|a formula)"):
        pk.read_marginals(tmp_path / "t.csv")


def test_an_error_in_a_workbook_is_refused(tmp_path):
    path = workbook(tmp_path / "t.xlsx", [["a \\ y", "u", "v"], ["p", 3, 4], ["q", "#REF!", 6]])
    with pytest.raises(ValueError, match="line 3: '#REF!' is not a number"):
        pk.read_marginals(path)


@pytest.mark.parametrize("header", ["percent", "share", "people"])
def test_cells_in_per_cent_format(tmp_path, header):
    path = workbook(tmp_path / "t.xlsx", [["y", header], ["u", 0.125], ["v", 0.875]], "0.0%")
    for unit in (None, "shares", "percent"):
        m = pk.read_marginals(path, rounded=True, unit=unit)
        assert tuple(m.bounds({"y": "u"})) == pytest.approx((0.1245, 0.1255), abs=1e-6)


def test_a_header_that_names_the_wrong_unit(tmp_path):
    (tmp_path / "t.csv").write_text("y,percent\nu,0.125\nv,0.875\n")
    with pytest.raises(ValueError, match=r"sum to 1, not to 100.*`unit`"):
        pk.read_marginals(tmp_path / "t.csv")
    assert pk.read_marginals(tmp_path / "t.csv", unit="shares").bounds({"y": "u"}).lower == 0.125


@pytest.mark.filterwarnings("ignore:.*encoding")
def test_a_guessed_code_page_keeps_states_apart(tmp_path):
    (tmp_path / "a.csv").write_text("y,count\nÄ,10\nä,30\nÖl,60\n", encoding="cp1252")
    (tmp_path / "b.csv").write_text("y,z,count\nÄ,u,40\nä,v,30\nÖl,u,60\n", encoding="utf-8")
    m = pk.read_marginals(tmp_path / "a.csv")
    assert m.states["y"] == ("Ä", "ä", "Öl")
    assert [m.spelling("y", state) for state in ("ä", "Ä", "öl")] == ["ä", "Ä", "Öl"]
    assert pk.read_marginals(tmp_path / "b.csv").states["y"] == ("Ä", "Öl")

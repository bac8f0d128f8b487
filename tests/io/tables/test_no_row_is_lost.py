import csv
import gzip
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import probkern as pk

HEADER = ["tree", "leaf", "use"]
ROWS = [["oak", "lobed", "timber"], ["yew", "needle", ""], ["fir", "needle", "timber"]]


def joined(rows, separator=",", end=""):
    return "".join(separator.join(row) + end + "\n" for row in rows)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(("after_header", "after_rows"), [(0, 1), (0, 3), (1, 0), (2, 1), (1, 2)])
@pytest.mark.parametrize("title", ["", "Trees\n"])
def test_separators_at_the_ends_of_lines(read, separator, after_header, after_rows, title):
    header = joined([HEADER], separator, separator * after_header)
    sheet = read(title + header + joined(ROWS, separator, separator * after_rows))
    assert (sheet.columns, sheet.cells.tolist(), sheet.notes) == (HEADER, ROWS, [])


def test_a_separator_that_may_be_part_of_a_cell(read):
    shifted = ["ash", "long, thin", ""]
    (note,) = read(joined([HEADER, *ROWS, shifted])).notes
    assert "line 5: passed over a separator" in note
    for row in (shifted, ["ash", "long, thin", "oars"]):
        with pytest.raises(ValueError, match="line 5: 5 cells"):
            read(joined([HEADER]) + joined([*ROWS, row], end=","))


def test_a_header_with_a_name_too_few_above_words(read):
    rows = [["ash", "needle", "oars"], *ROWS]
    sheet = read(joined([["tree", "", "use"], *rows]))
    assert (sheet.columns, sheet.cells.tolist()) == (["tree", "column 2", "use"], rows)
    with pytest.raises(ValueError, match="line 2: 3 cells, but the header on line 1 has 2"):
        read(joined([HEADER[1:], *rows]))


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("a,,c\nd,e,f\ng,h,i\n", "line 2: took this for the header, and passed over the rows"),
        ("remark\n" + "fine\n" * 9 + "good, bad\nugly, so\n", "rows above it (10 in all)"),
        ("5.1,3.5,iris\n4.9,3.0,iris\n", "line 1: took this for the header, though"),
        ('a\tb\n1\t"\n2\tx\n3\t"\n4\ty\n', "line 2: quotation marks make one row"),
        ('a,b\r"big,1\rnail 8",2\rnut,3\r', "line 2: quotation marks make one row"),
    ],
)
def test_a_doubtful_reading_is_noted(read, content, note):
    (found,) = read(content).notes
    assert note in found


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("closing", ['6" long', "never closed"])
def test_a_stray_quotation_mark_is_refused(read, separator, column, closing):
    rows = [[*row] for row in [HEADER, *ROWS, *ROWS]]
    rows[1][1] = '"two\nlines"'
    rows[2][column], rows[5][column] = '"old', closing
    with pytest.raises(ValueError, match="line 4: a quotation mark"):
        read(joined(rows, separator))


def test_a_stray_quotation_mark_does_not_change_the_separator(read):
    with pytest.raises(ValueError, match="line 2: a quotation mark is never closed"):
        read('id\tsaid\n1\t"well, no\n2\tyes, please\n3\tno, thanks\n')


@settings(max_examples=100, deadline=None)
@given(st.lists(st.text('ab,"\n ', max_size=8).map("x{}".format), min_size=1, max_size=4))
def test_whatever_is_quoted_properly_is_read(tmp_path_factory, texts):
    rows = [[str(i), text] for i, text in enumerate(texts)]
    with open(path := tmp_path_factory.getbasetemp() / "quoted.csv", "w", newline="") as file:
        csv.writer(file).writerows([["id", "text"], *rows])
    assert pk.read_table(path).cells.tolist() == rows


FRAME = pd.DataFrame({"name": ["Oak, red", "Yew", "Fir"], "age": [120, 9, 35], "use": [*"abc"]})
PLAIN = FRAME.replace("Oak, red", "Oak")


@pytest.mark.parametrize(
    ("content", "form"),
    [
        *((FRAME.to_json(orient=o), "JSON") for o in ("records", "columns", "values", "split")),
        (FRAME.to_json(orient="records", lines=True), "JSON"),
        (json.dumps(FRAME.to_dict("records"), indent=2), "JSON"),
        ("[1, 2]\n[3, 4]\n", "JSON"),
        (FRAME.to_html(), "HTML or XML"),
        (FRAME.to_html().encode("utf-16"), "HTML or XML"),
        (FRAME.to_xml(parser="etree", xml_declaration=False), "HTML or XML"),
        ("- name: Oak, red\n  age: 120\n- name: Yew, old\n  age: 9\n", "YAML"),
        ("% trees\n@RELATION t\n@data\n1,2\n3,4\n", "ARFF"),
        ("-- dump\nINSERT INTO t VALUES (1,2);\nINSERT INTO t VALUES (3,4);\n", "SQL"),
        ("| a | b |\n|---|:--:|\n| 1 | 2 |\n", "Markdown"),
        ("+---+---+\r\n| a | b |\r\n+---+---+\r\n| 1 | 2 |\r\n", "Markdown"),
        (FRAME.to_string(), "fixed width"),
        ("Trees\n\n" + FRAME.to_string(index=False), "fixed width"),
        ("name   use\nOak    timber\nYew\nFir    pulp\n", "fixed width"),
        *((PLAIN.to_csv(sep=s, index=False), f"{s!r} between") for s in " :~"),
        (gzip.compress(FRAME.to_csv().encode(), mtime=0), "gzip"),
        (b"%PDF-1.4\n1,2\n3,4\n", "pdf"),
        (b"PAR1\x15\x04\x15\x30\x00", "parquet"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_another_format_is_refused(read, content, form):
    with pytest.raises(ValueError, match=f"looks like .*{form}"):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        "<DATE>\t<OPEN>\n2020\t3\n",
        "[id],[name]\n1,a\n",
        "{id},name\n1,a\n",
        "name,   age\nOak,    120\nYew,    9\nFir,    35\n",
        "Tree  list\nname,   age\nOak,    120\nYew,    9\n",
        "full name\nAda Byron\nMax Born\nLise Meitner\n",
        "net weight\n12 kg\n13 kg\n9 kg\n",
        "text,kind\n<p><b>hi</b></p>,html\n{},json\n",
        "a|b\n1|2\n3|4\n---|---\n",
    ],
)
def test_a_table_that_only_resembles_another_format(read, content):
    assert read(content).lines[-1] == content.count("\n")


def test_a_named_separator_is_believed(read):
    assert read(PLAIN.to_csv(sep=":", index=False), delimiter=":").columns == [*PLAIN]


@pytest.mark.parametrize("encoding", ["iso2022_jp", "iso2022_kr"])
def test_a_code_page_of_seven_bits_does_not_pass_for_ascii(tmp_path, encoding):
    # In these bytes, が holds a comma and あ a quotation mark.
    (path := tmp_path / "t.csv").write_bytes("kind,n\nが,1\nあ,2\n".encode(encoding))
    assert pk.read_table(path).cells.tolist() == [["が", "1"], ["あ", "2"]]

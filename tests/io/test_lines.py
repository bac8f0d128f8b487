import gzip
import io

import pytest

from probkern.io.lines import Lines


def lines_of(data, encoding=None):
    return Lines(io.BytesIO(data), "text.txt", encoding)


def test_only_a_guessed_code_page_has_a_note():
    data = "Мама мыла раму.\n".encode("cp1251")
    (note,) = lines_of(gzip.compress(data)).notes
    assert note.startswith("text.txt")
    assert "`encoding`" in note
    named = lines_of(data, "cp1251")
    assert (list(named), named.notes) == ([(1, "Мама мыла раму.\n")], [])
    assert lines_of(data, "cp1252").notes == lines_of("é\n".encode()).notes == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_the_first_megabyte_may_end_inside_a_character(encoding):
    line = "a" + "𝒳" * 300_000 + "\n"
    assert list(lines_of(line.encode(encoding))) == [(1, line)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\n\x81\n", "line 2: this is not cp1252 text.*`encoding`"),
        ((b"a" * 1023 + b"\n") * 1025 + b"\xe9\n", "line 1026: this is not utf-8 text.*`encoding`"),
        (b"%PDF-1.4\n", "not text: it looks like application/pdf"),
        (b"a b\n" * 50 + b"c\0\n", "line 51: a NUL"),
    ],
    ids=["undefined byte", "late accent", "pdf", "nul"],
)
def test_what_is_not_text_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        list(lines_of(data))

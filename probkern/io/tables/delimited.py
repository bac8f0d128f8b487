"""Split delimited text into records of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ...columns.spelling import Spelling
from .notes import Finding, Note
from .records import Record, is_blank

DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_RECORDS = 200
_SAMPLE_CHARACTERS = 2**21
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[;,\t]*(?:\r\n|\r|\n)', re.IGNORECASE)


def _lines(text: str) -> Iterator[str]:
    """Lines, and then a NUL. `StringIO` takes four bytes a character, so it gets a piece at a time."""
    start = 0
    while (stop := text.find("\n", start + _SAMPLE_CHARACTERS) + 1) > 0:
        yield from io.StringIO(text[start:stop], newline="")
        start = stop
    yield from io.StringIO(text[start:] + "\n\0", newline="")


def _split(text: str, name: str, delimiter: str) -> Iterator[tuple[Record, int]]:
    """Each record, and how many lines it takes."""
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        if _EXCEL_HINT.match(text):
            next(reader)
            line = 2
        for cells in reader:
            # The NUL after the text shows whether the last quotation mark was closed.
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                raise ValueError(f"{name}, line {line}: a quotation mark is never closed.")
            following = reader.line_num + 1
            yield Record(line, cells), following - line
            line = following
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {line}: a cell is longer than {csv.field_size_limit():,} characters, "
            f"or a quotation mark is never closed ({error})."
        ) from None


def text_records(
    text: str, name: str, delimiter: str, spelling: Spelling, notes: list[Note]
) -> Iterator[Record]:
    """The records that hold anything. Empty lines and lines of separators are no rows."""
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"{name}, line {line}: a NUL character, so this is not a text table.")
    raw_lines = _lines(text)
    lines_taken = 0
    joined = []
    for record, n_lines in _split(text, name, delimiter):
        if n_lines > 1 and _may_join_rows(record.cells, delimiter):
            skipped = record.line - 1 - lines_taken
            _check_quoting(islice(raw_lines, skipped, skipped + n_lines), record, name, delimiter)
            lines_taken += skipped + n_lines
            joined.append(record.line)
        if not is_blank("".join(record.cells), spelling):
            yield record
    if joined:
        notes.append(Note(Finding.JOINED_LINES, name, joined[0], len(joined)))


def _may_join_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell holds line breaks and a whole row's separators, as after a stray mark."""
    return any(
        cell.count(delimiter) >= len(cells) - 1 and ("\n" in cell or "\r" in cell) for cell in cells
    )


def _check_quoting(lines: Iterator[str], record: Record, name: str, delimiter: str) -> None:
    """A mark that closes in the middle of a cell was never meant as quoting."""
    trimmed = (re.sub(r'" +(?=[\r\n,;|\t])', '"', line) for line in lines)
    try:
        list(csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise ValueError(
            f"{name}, line {record.line}: a quotation mark opens a cell, and runs on into the rows "
            "below. If it is part of the text, double it and put the whole cell in marks."
        ) from None


def find_delimiter(text: str, others: str = "") -> str:
    """The separator that gives the most records one width, the header's among them.

    ``csv.Sniffer`` is misled by titles and by decimal commas. One of the `others`, such as a
    space, wins only by a wide margin.
    """
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    sample = text[:_SAMPLE_CHARACTERS]
    scores = {delimiter: _rows_of_one_width(sample, delimiter) for delimiter in DELIMITERS}
    # A tie goes to the rarer separator: a comma may as well be part of a number or a name.
    best = max(DELIMITERS, key=scores.__getitem__)
    for other in others:
        if _rows_of_one_width(sample, other) > 2 * scores[best]:
            return other
    return best if scores[best] else ","


def _rows_of_one_width(sample: str, delimiter: str) -> int:
    widths: Counter[int] = Counter()
    try:
        rows = (r.cells for r, _ in _split(sample, "", delimiter) if "".join(r.cells).strip())
        widths.update(map(len, islice(rows, _SAMPLE_RECORDS)))
    except ValueError:
        # A stray quotation mark must not make another separator win, and so go unnoticed.
        lines = islice(_lines(sample), _SAMPLE_RECORDS)
        widths |= Counter(line.count(delimiter) + 1 for line in lines)
    return max((count for width, count in widths.items() if width > 1), default=0)

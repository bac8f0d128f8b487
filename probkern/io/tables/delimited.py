"""Split delimited text into records of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ...columns.spelling import UNICODE, Spelling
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


def text_records(text: str, name: str, delimiter: str, spelling: Spelling) -> Iterator[Record]:
    """The records that hold anything. Empty lines and lines of separators are no rows."""
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"{name}, line {line}: a NUL character, so this is not a text table.")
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
            if not is_blank("".join(cells), spelling):
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {line}: a cell is longer than {csv.field_size_limit():,} characters, "
            f"or a quotation mark is never closed ({error})."
        ) from None


def find_delimiter(text: str) -> str:
    """The separator that gives the most records one width, the header's among them.

    ``csv.Sniffer`` is misled by titles and by decimal commas.
    """
    if hint := _EXCEL_HINT.match(text):
        return hint[1]

    def score(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        try:
            records = text_records(text[:_SAMPLE_CHARACTERS], "", delimiter, UNICODE)
            widths.update(len(record.cells) for record in islice(records, _SAMPLE_RECORDS))
        except ValueError:
            pass  # the records before the fault still count
        return max((count for width, count in widths.items() if width > 1), default=0)

    # A tie goes to the rarer separator: a comma may as well be part of a number or a name.
    best = max(DELIMITERS, key=score)
    return best if score(best) else ","

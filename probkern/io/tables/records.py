"""Split delimited text or a worksheet into records of cells."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ..._run.checks import listing
from ...columns.spelling import fold
from .workbooks.size import check_workbook

DELIMITERS = ("\t", ";", ",", "|")
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLE_RECORDS = 200
_SAMPLE_CHARACTERS = 2**21
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[;,\t]*(?:\r\n|\r|\n)', re.IGNORECASE)


class Record(NamedTuple):
    line: int  # where it starts, as an editor counts
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def _lines(text: str) -> Iterator[str]:
    """Lines, and then a NUL. `StringIO` takes four bytes a character, so it gets a piece at a time."""
    start = 0
    while (stop := text.find("\n", start + _SAMPLE_CHARACTERS) + 1) > 0:
        yield from io.StringIO(text[start:stop], newline="")
        start = stop
    yield from io.StringIO(text[start:] + "\n\0", newline="")


def text_records(text: str, name: str, delimiter: str) -> Iterator[Record]:
    """The records that hold anything. Empty lines and lines of separators are no rows."""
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
            if "".join(cells).strip():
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
            records = text_records(text[:_SAMPLE_CHARACTERS], "", delimiter)
            widths.update(len(record.cells) for record in islice(records, _SAMPLE_RECORDS))
        except ValueError:
            pass  # the records before the fault still count
        return max((count for width, count in widths.items() if width > 1), default=0)

    # A tie goes to the rarer separator: a comma may as well be part of a number or a name.
    best = max(DELIMITERS, key=score)
    return best if score(best) else ","


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"  # a spreadsheet keeps 15 digits
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value)


def workbook_records(
    data: bytes, name: str, sheet: str | None, columns: Sequence[str]
) -> tuple[str | None, list[Record]]:
    """One worksheet's title and records, with the values that its formulas last had.

    Unless `sheet` names one, it is the one whose header has most of the `columns`.
    """
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise ValueError(
            f"{name} looks like a workbook. Install python-calamine (the 'excel' extra), or save "
            "the sheet as CSV."
        ) from None

    def records(title: str) -> list[Record]:
        rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False)
        used = ((line, row) for line, row in enumerate(rows, 1) if row.count("") < len(row))
        found = (Record(line, list(map(_spell, row))) for line, row in used)
        return [record for record in found if record.filled]

    if data.startswith(WORKBOOK_MARKS[0]):
        check_workbook(data, name, sheet)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [title for title in book.sheet_names if sheet in (None, title)]
        sheets = {title: found for title in titles if (found := records(title))}
    except BaseException as error:
        # A panic in the parser is no Exception, and its class cannot be imported.
        panic = type(error).__name__ == "PanicException"
        if not (panic or isinstance(error, CalamineError | ValueError | OverflowError | OSError)):
            raise
        raise ValueError(f"{name} is not a workbook that can be read: {error}.") from None
    if sheet is not None and not titles:
        raise ValueError(f"{name} has no sheet {sheet!r}. It has {listing(book.sheet_names)}.")
    wanted = set(map(fold, columns))
    held = {
        title: max(
            (len(wanted & {*map(fold, r.cells)}) for r in found[:10] if r.filled > 1), default=0
        )
        for title, found in sheets.items()
    }
    most = max(held.values(), default=0)
    sheets = {title: found for title, found in sheets.items() if held[title] == most}
    if len(sheets) > 1:
        raise ValueError(
            f"{name} has several sheets: {listing(held)}. Name one (--sheet on the command line)."
        )
    return next(iter(sheets.items()), (None, []))

"""Read a worksheet as records of text."""

import datetime
import io
from collections.abc import Sequence

from ...._run.checks import listing
from ....columns.spelling import fold
from ..records import Record
from .size import check_workbook

_ZIP_MARK = b"PK\x03\x04"
_XLS_MARK = b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP_MARK, _XLS_MARK))


def _spell(value: object) -> str:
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

    if data.startswith(_ZIP_MARK):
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
        raise ValueError(f"{name} has several sheets: {listing(held)}. Name one with `sheet`.")
    return next(iter(sheets.items()), (None, []))

"""Read a worksheet as records of text."""

import datetime
import io
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import NamedTuple

from ...._run.checks import listing
from ....columns.spelling import fold
from ...archives import ZIP_MARK
from ..records import Record
from .addresses import read_area
from .parts import PART_DAMAGE, Package
from .plain_xml import attribute, tags
from .prepare import prepared, unreadable
from .special_cells import Place, cells_without_value, percent_cells

_XLS_MARK = b"\xd0\xcf\x11\xe0"
_HEADER_RECORDS = 10


class Worksheet(NamedTuple):
    title: str | None
    records: list[Record]
    without_value: Collection[Place] | None  # None if this type of workbook does not tell
    total_lines: tuple[int, ...] = ()


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP_MARK, _XLS_MARK))


def is_xlsx(data: bytes) -> bool:
    """Whether a workbook that was read is of the one type whose XML can be searched and edited."""
    return data.startswith(ZIP_MARK) and Package(data).is_xlsx


def read_worksheet(
    data: bytes, name: str, sheet: str | None, columns: Sequence[str], percent_signs: bool
) -> tuple[Worksheet, bytes]:
    """One worksheet, with the values that its formulas last had, and the workbook to edit.

    Unless `sheet` names one, it is the one whose header has most of the `columns`.
    """
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise ValueError(
            f"{name} looks like a workbook. Install python-calamine (the 'excel' extra), or save "
            "the sheet as CSV."
        ) from None

    if data.startswith(ZIP_MARK):
        data = prepared(data, name, sheet)
    worksheets = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [title for title in book.sheet_names if sheet in (None, title)]
        package = Package(data) if is_xlsx(data) else None
        for title in titles:
            if package and title not in package.worksheets():  # and so it was not measured
                raise LookupError(f"the sheet {title!r} is missing")
            parsed = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = parsed.to_python(skip_empty_area=False)
            worksheets.append(_worksheet(title, rows, package, percent_signs))
    except BaseException as error:
        # A panic in the parser is no Exception, and its class cannot be imported.
        panic = type(error).__name__ == "PanicException"
        damage = isinstance(error, (CalamineError, ValueError, OverflowError, OSError))
        if not (panic or damage or isinstance(error, PART_DAMAGE)):
            raise
        raise unreadable(name, error) from None
    if sheet is not None and not titles:
        raise ValueError(f"{name} has no sheet {sheet!r}. It has {listing(book.sheet_names)}.")
    return _choose([each for each in worksheets if each.records], name, columns), data


def _worksheet(
    title: str, rows: list[list], package: Package | None, percent_signs: bool
) -> Worksheet:
    """The parser's `rows`, completed from the XML where there is any."""
    without_value = None
    if package:
        xml = package.content(package.worksheets()[title]).decode()
        height, width = len(rows), len(rows[0]) if rows else 0
        without_value = cells_without_value(xml, package.xml(package.workbook), height, width)
        if percent_signs:
            for line, column in percent_cells(xml, package.number_formats()):
                if 0 < line <= height and column < width:
                    rows[line - 1][column] = _as_percent(rows[line - 1][column])
        if without_value:
            _put_in(rows, without_value)
    records = []
    for line, row in enumerate(rows, 1):
        if row.count("") < len(row):
            cells = [value if type(value) is str else _spell(value) for value in row]
            if "".join(cells).strip():
                records.append(Record(line, cells))
    return Worksheet(title, records, without_value, _total_lines(package, title) if package else ())


def _total_lines(package: Package, title: str) -> tuple[int, ...]:
    """The rows of totals of a sheet's tables. They need have no caption that says so."""
    try:
        parts = package.tables(package.worksheets()[title])
        tables = [tag[0] for part in parts for tag in tags(package.xml(part), "table")]
    except PART_DAMAGE:  # these parts hold no values
        return ()
    areas = (
        read_area(attribute(t, "ref")) for t in tables if attribute(t, "totalsRowCount") == "1"
    )
    return tuple(area.bottom for area in areas if area)


def _put_in(rows: list[list], texts: dict[Place, str]) -> None:
    """Grow the rectangle to hold them: the parser's ends at the last value."""
    height = max(line for line, _ in texts)
    width = max(len(rows[0]) if rows else 0, *(column + 1 for _, column in texts))
    rows += [[] for _ in range(height - len(rows))]
    for row in rows:
        row += [""] * (width - len(row))
    for (line, column), text in texts.items():
        rows[line - 1][column] = text


def _spell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # a spreadsheet keeps 15 digits
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value)


def _as_percent(value: object) -> object:
    return f"{Decimal(_spell(value)).scaleb(2):f}%" if type(value) in (int, float) else value


def _choose(worksheets: list[Worksheet], name: str, columns: Sequence[str]) -> Worksheet:
    if not worksheets:
        return Worksheet(None, [], ())
    wanted = set(map(fold, columns))

    def columns_held(worksheet: Worksheet) -> int:
        head = [record for record in worksheet.records[:_HEADER_RECORDS] if record.filled > 1]
        return max((len(wanted.intersection(map(fold, r.cells))) for r in head), default=0)

    held = [columns_held(worksheet) for worksheet in worksheets]
    if held.count(max(held)) > 1:
        titles = listing([worksheet.title for worksheet in worksheets])
        raise ValueError(f"{name} has several sheets: {titles}. Name one with `sheet`.")
    return worksheets[held.index(max(held))]

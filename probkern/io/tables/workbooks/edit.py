"""Edit one worksheet of an xlsx file in place.

Libraries that load and save a workbook drop what they do not model, such as charts and the stored
values of formulas. So only the changed cells' XML is rewritten, and all else is copied.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO
from xml.sax.saxutils import escape, quoteattr

from ...._run.progress import progress
from ..edits import Edits, Value
from ..sheet import Sheet
from .parts import PART_DAMAGE, table_parts, worksheet_parts
from .size import MAX_COLUMNS, column_of

_ROW = re.compile(r"<(\w+:|)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(r"<(\w+:|)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_FORMULA = re.compile(r"<(\w+:|)f\b")
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,6})\.\d{0,7}[1-9]", re.ASCII)
# What XML cannot hold, and text that would be read as the escape for it.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def is_xlsx(data: bytes) -> bool:
    """Whether the workbook is of the one kind that can be edited."""
    try:
        return "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()
    except zipfile.BadZipFile:
        return False


def has_macros(data: bytes) -> bool:
    book, types = zipfile.ZipFile(io.BytesIO(data)), "[Content_Types].xml"
    return types in book.namelist() and b"sheet.macroEnabled" in book.read(types)


def as_number(text: str) -> str | int | float:
    """The number, if a spreadsheet would show it just as it is spelt here."""
    return text if not _PLAIN_NUMBER.fullmatch(text) else float(text) if "." in text else int(text)


def edit_workbook(sheet: Sheet, edits: Edits, file: IO[bytes]) -> None:
    try:
        _copy_edited(sheet, edits, file)
    except PART_DAMAGE as error:
        # The reader passes over faults in the parts that hold no values.
        raise _damaged(sheet, str(error) or "a part is missing") from None


def _damaged(sheet: Sheet, cause: str) -> ValueError:
    return ValueError(
        f"{sheet.name} is too damaged to write back ({cause}). Save it again from a spreadsheet, "
        "or name a .csv output."
    )


def _copy_edited(sheet: Sheet, edits: Edits, file: IO[bytes]) -> None:
    book = zipfile.ZipFile(io.BytesIO(sheet._source.data))
    part = next(part for title, part in worksheet_parts(book) if title == sheet._source.worksheet)
    tables, added = table_parts(book, part), sheet._places(edits.columns)[1]
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
        for member in book.infolist():
            content = book.read(member)
            if member.filename == part:
                content = "".join(_edited(content.decode(), sheet, edits)).encode()
            elif member.filename in tables:
                content = _widened_table(content.decode(), sheet, added).encode()
            elif member.filename == "xl/workbook.xml":  # formulas may count the filled cells
                content = re.sub(rb'\sfullCalcOnLoad="\w+"', b"", content)
                content = re.sub(rb"<(\w+:|)calcPr\b", rb'\g<0> fullCalcOnLoad="1"', content)
            info = zipfile.ZipInfo(member.filename, member.date_time)
            copy.writestr(info, content, zipfile.ZIP_DEFLATED)


def _widened(xml: str, sheet: Sheet, added: list[str]) -> str:
    """Take the new columns into a table or filter, or sorting it would leave them behind."""
    old, new = (_letters(sheet._source.width + n - 1) for n in (0, len(added)))
    start = rf'(<(?:\w+:|)(?:table|autoFilter)\b[^>]*?\sref="[A-Z]+{sheet.header_line}:)'
    return re.sub(rf"{start}{old}(?=\d)", rf"\g<1>{new}", xml)


def _widened_table(xml: str, sheet: Sheet, added: list[str]) -> str:
    if (wider := _widened(xml, sheet, added)) == xml:
        return xml
    ids = [int(n) for n in re.findall(r'<(?:\w+:|)tableColumn\b[^>]*?\sid="(\d{1,10})"', xml)]

    def columns(end: re.Match[str]) -> str:
        named = enumerate((quoteattr(_escaped(name)) for name in added), max(ids, default=0) + 1)
        return "".join(f'<{end[1]}tableColumn id="{i}" name={name}/>' for i, name in named) + end[0]

    wider = re.sub(r'(tableColumns count=")\d+', rf"\g<1>{len(ids) + len(added)}", wider)
    return re.sub(r"</(\w+:|)tableColumns>", columns, wider)


def _escaped(text: str) -> str:
    return _UNSAFE.sub(lambda m: f"_x{ord(m[0]):04X}_", text)


def _check_unmerged(xml: str, sheet: Sheet, place: int) -> None:
    for ref in re.finditer(r'mergeCell ref="(([A-Z]{1,3})\d+:([A-Z]{1,3})(\d{1,7}))"', xml):
        if (
            column_of(ref[2]) <= place <= column_of(ref[3])
            and sheet.lines[0] <= int(ref[4]) <= sheet.lines[-1]
        ):
            raise ValueError(
                f"{sheet.name}: the cells {ref[1]} of the target are merged, so they cannot each "
                "hold a label. Unmerge them."
            )


def _attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""\s{name}\s*=\s*["']([^"']*)""", attributes)
    return found[1] if found else ""


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def _rows(xml: str, sheet: Sheet) -> Iterator[tuple[int, re.Match[str]]]:
    line = 0
    for row in _ROW.finditer(xml):
        number = _attribute(row[2], "r") or str(line + 1)
        if not (number.isdecimal() and len(number) < 10):
            raise _damaged(sheet, f"a row has the number {number[:20]!r}")
        line = int(number)
        yield line, row


def _cells(row: re.Match[str]) -> dict[int, re.Match[str]]:
    cells, column = {}, -1
    for cell in _CELL.finditer(row[3] or ""):
        letters = _attribute(cell[2], "r").rstrip("0123456789").upper()
        column = column_of(letters) if letters else column + 1
        cells[column] = cell
    return cells


def _cell(prefix: str, address: str, style: str, value: Value | bool) -> str:
    start = f'<{prefix}c r="{address}"' + f' s="{style}"' * bool(style)
    if value == "":
        return f"{start}/>"
    if isinstance(value, str):  # an inline string is never evaluated, whatever it starts with
        text = escape(_escaped(value))
        inner = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
        return f'{start} t="inlineStr">{inner}</{prefix}c>'
    kind, number = (' t="b"', int(value)) if isinstance(value, bool) else ("", value)
    return f"{start}{kind}><{prefix}v>{number}</{prefix}v></{prefix}c>"


def _typed_as_text(xml: str, sheet: Sheet, place: int) -> set[str]:
    """The values of a column whose first cell holds them as text, though they may look like numbers."""
    if place not in sheet._source.positions:
        return set()
    values = sheet.cells[:, sheet._source.positions.index(place)].tolist()
    first = dict(zip(reversed(values), reversed(sheet.lines.tolist()), strict=True))
    wanted = {line: value for value, line in first.items() if value}
    return {
        wanted[line]
        for line, row in _rows(xml, sheet)
        if line in wanted
        and (cell := _cells(row).get(place))
        and _attribute(cell[2], "t") not in ("", "n", "b")
    }


def _edited(xml: str, sheet: Sheet, edits: Edits) -> Iterator[str]:
    places, added = sheet._places(edits.columns)
    width = sheet._source.width + len(added)
    if width > MAX_COLUMNS:
        raise ValueError(f"{sheet.name} has no room for {len(added)} more columns.")
    _check_unmerged(xml, sheet, places[0])
    xml = _widened(xml, sheet, added)
    texts = _typed_as_text(xml, sheet, places[0])
    numbers = dict(zip(sheet.lines.tolist(), range(len(sheet)), strict=True))
    xml = re.sub(
        r'(<(?:\w+:|)dimension ref="[A-Z]+\d+:)([A-Z]+)',
        lambda m: m[1] + max(m[2], _letters(width - 1), key=lambda name: (len(name), name)),
        xml,
        count=1,
    )
    done, missing = 0, {sheet.header_line, *numbers}
    for line, row in progress(_rows(xml, sheet), "Writing", len(sheet)):
        if line not in numbers and line != sheet.header_line:
            continue
        prefix, cells, style = row[1], _cells(row), ""
        if not cells:
            raise _damaged(sheet, f"row {line} does not hold its own cells")
        missing.discard(line)
        new: dict[int, Value | bool]
        if line == sheet.header_line:
            new = dict(enumerate(added, sheet._source.width))
            style = _attribute(cells[max(cells)][2], "s")
        else:
            values = zip(places, edits.cells(numbers[line]), strict=True)
            new = {place: value for place, value in values if value is not None}
            # A filled cell takes the type that its value has in the given ones.
            if isinstance(label := new.get(places[0]), str) and label not in texts:
                new[places[0]] = {"TRUE": True, "FALSE": False}.get(label, as_number(label))
        written = {column: cell[0] for column, cell in cells.items()}
        for column, value in new.items():
            address, old = f"{_letters(column)}{line}", cells.get(column)
            if old and _FORMULA.search(old[3] or ""):
                raise ValueError(
                    f"{sheet.name}, cell {address}: it would be written, but it holds a formula. "
                    "Replace the column's formulas with their values."
                )
            written[column] = _cell(
                prefix, address, _attribute(old[2], "s") if old else style, value
            )
        attributes = re.sub(r"""\sspans=["'][^"']*["']""", "", row[2])
        content = "".join(written[column] for column in sorted(written))
        yield f"{xml[done : row.start()]}<{prefix}row{attributes}>{content}</{prefix}row>"
        done = row.end()
    if missing:
        raise _damaged(sheet, f"row {min(missing)} does not hold its own cells")
    yield xml[done:]

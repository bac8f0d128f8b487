"""Measure a zipped workbook before it is parsed, and spell its XML plainly.

The parser holds a sheet as one rectangle, and ends the process if an allocation fails. So a small
file with one stray cell, or one wrong count, has to be refused before the parser sees it.
"""

import io
import posixpath
import re
import zipfile
from typing import NamedTuple

from ...._run.memory import require_memory
from ...archives import ZIP_DAMAGE
from .addresses import MAX_COLUMNS, MAX_ROWS, column_of
from .parts import PART_DAMAGE, Package
from .plain_xml import PREFIX, attribute, plain_xml, tags

_ANY_AREA = 2**25  # cells that any sheet may span
_AREA_FOR_A_VALUE = 100
_CELL_BYTES = 48
_CHUNK = 2**22
# The address of a cell that holds something. An empty tag only carries a format.
_ADDRESS = re.compile(r'c r="(?<=[<:]c r=")([A-Z]++)(\d++)"[^<>]*+(?<!/)>(?!</)', re.ASCII)
_ODD_DIMENSION = re.compile(
    rf'<{PREFIX}dimension ref="(?![A-Z]+\d+(:[A-Z]+\d+)?")[^<>]*>(\s*</{PREFIX}dimension>)?'
)
_ADVICE = "Save the sheet as CSV."


class _Span(NamedTuple):
    rows: int
    columns: int
    values: int


def unreadable(name: str, cause: BaseException) -> ValueError:
    return ValueError(f"{name} is not a workbook that can be read: {cause}.")


def prepared(data: bytes, name: str, sheet: str | None) -> bytes:
    """The workbook with plain XML in the parts that hold a sheet (by default, any).

    It is refused if it is damaged, or if that sheet would not fit in memory.
    """
    spans = []
    respelt = {}
    try:
        package = Package(data)
        size = sum(member.file_size for member in package.members.values())
        require_memory(2 * size, f"Unpacking {name}", _ADVICE)
        worksheets = package.worksheets() if package.is_xlsx else {}
        shared = package.shared_parts() if package.is_xlsx else set()
        # The parser is lenient about a member's folder, so any of this name may be the one.
        titles = {
            posixpath.basename(part): title
            for title, part in worksheets.items()
            if sheet in (None, title)
        }
        for part in package.members:
            content = package.content(part)
            title = titles.get(posixpath.basename(part))
            if not worksheets and b"sheetData>" in content and part.endswith(".xml"):
                title = part
            if title is None and part not in shared:
                continue
            xml = plain_xml(content)
            if title is None:
                _check_string_count(xml, part)
            else:
                xml = _without_odd_dimension(xml)
                spans.append((title, _span(xml)))
            if xml.encode() != content:
                respelt[part] = xml
    except ZIP_DAMAGE + PART_DAMAGE as error:
        raise unreadable(name, error) from None
    for title, span in spans:
        _check_span(span, name, title)
    if not respelt:
        return data
    copy = io.BytesIO()
    package.write(copy, respelt, zipfile.ZIP_STORED)
    return copy.getvalue()


def _check_string_count(xml: str, part: str) -> None:
    for tag in tags(xml, "sst"):
        count = attribute(tag[0], "uniqueCount")[:20]
        if count.isdecimal() and int(count) > len(xml):
            raise ValueError(f"{part} counts more strings than it holds")


def _without_odd_dimension(xml: str) -> str:
    """The tag is optional, and the parser takes only whole addresses in it."""
    start = xml.find("sheetData")
    odd = _ODD_DIMENSION.search(xml, 0, start)
    return xml[: odd.start()] + xml[odd.end() :] if odd else xml


def _span(xml: str) -> _Span:
    """The last row and column with a value, and how many values there are."""
    rows = columns = values = start = 0
    while start < len(xml):
        stop = xml.find("row>", start + _CHUNK)
        stop = len(xml) if stop < 0 else stop
        if found := _ADDRESS.findall(xml, start, stop):
            letters, numbers = map(set, zip(*found, strict=True))
            # Cut short, an absurd address is still past the limit, and is cheap to read.
            rows = max(rows, *(int(number[:20]) for number in numbers))
            columns = max(columns, *(column_of(column[:9]) + 1 for column in letters))
            values += len(found)
        start = stop
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise ValueError(
            f"a cell lies past the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns"
        )
    return _Span(rows, columns, values)


def _check_span(span: _Span, name: str, title: str) -> None:
    size = f"{span.rows:,} rows and {span.columns:,} columns"
    area = span.rows * span.columns
    if area > _ANY_AREA + _AREA_FOR_A_VALUE * span.values:
        raise ValueError(
            f"In {name}, the sheet {title!r} spans {size} with only {span.values:,} values. Delete "
            "the stray cells far from the table."
        )
    require_memory(_CELL_BYTES * area, f"A sheet of {size} in {name}", _ADVICE)

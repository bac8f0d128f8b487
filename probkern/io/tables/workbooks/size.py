"""Measure a zipped workbook before it is parsed.

The parser holds a sheet as one rectangle, and ends the process if an allocation fails. So a small
file with one stray cell, or one wrong count, has to be refused before the parser sees it.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from ...._run.memory import require_memory
from ...archives import ZIP_DAMAGE
from .parts import PART_DAMAGE, worksheet_parts

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_ANY_AREA, _AREA_FOR_A_VALUE = 2**25, 100  # cells that a sheet may span
_CELL_BYTES = 48
_CHUNK = 2**22
# The address of a row or cell that holds something. An empty tag only carries a format.
_ADDRESS = re.compile(rb"""r(?<=\sr)\s*=\s*["']([A-Za-z]*)(\d+)["'][^<>]*(?<!/)>(?!</)""")
_STRING_COUNT = re.compile(rb"""uniqueCount\s*=\s*["'](\d+)""")
_ADVICE = "Save the sheet as CSV."


def column_of(letters: str) -> int:
    """0 for A, 26 for AA."""
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters))) - 1


def check_workbook(data: bytes, name: str, sheet: str | None) -> None:
    """Refuse a workbook that is damaged, or whose sheet (by default, any) would not fit in memory."""
    try:
        book = zipfile.ZipFile(io.BytesIO(data))
        size = sum(member.file_size for member in book.infolist())
        require_memory(2 * size, f"Unpacking {name}", _ADVICE)
        spans = [(member.filename, *_span(book, member)) for member in book.infolist()]
        parts = []
        with suppress(*PART_DAMAGE):
            parts = worksheet_parts(book)
    except ZIP_DAMAGE as error:
        raise ValueError(f"{name} is not a workbook that can be read: {error}.") from None
    wanted = {_base(part): title for title, part in parts if sheet in (None, title)}
    for part, rows, columns, values in spans:
        unread = part.startswith("xl/externalLinks/") or any(part == other for _, other in parts)
        if parts and unread and _base(part) not in wanted:
            continue
        which = f"the sheet {wanted[_base(part)]!r}" if _base(part) in wanted else "a sheet"
        if rows * columns > _ANY_AREA + _AREA_FOR_A_VALUE * values:
            raise ValueError(
                f"In {name}, {which} spans {rows:,} rows and {columns:,} columns with only {values:,} "
                "values. Delete the stray cells far from the table."
            )
        what = f"A sheet of {rows:,} rows and {columns:,} columns in {name}"
        require_memory(_CELL_BYTES * rows * columns, what, _ADVICE)


def _base(part: str) -> str:
    """The parser is lenient about a member's folder and case, so any of this name may be the one."""
    return part.rpartition("/")[2].lower()


def _pieces(book: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member's content, cut between tags. Reading to its end tests its checksum."""
    rest = b""
    with book.open(member) as stream:
        while chunk := stream.read(_CHUNK):
            whole, mark, after = chunk.rpartition(b"<")
            yield rest + whole
            rest = mark + after
    yield rest


def _span(book: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[int, int, int]:
    """The last row and column with a value, and how many values there are."""
    rows = columns = values = 0
    for piece in _pieces(book, member):
        if any(int(count[:20]) > member.file_size for count in _STRING_COUNT.findall(piece)):
            raise ValueError(f"{member.filename} counts more strings than it holds")
        found = _ADDRESS.findall(piece) if member.filename.endswith(".xml") else []
        if not found:
            continue
        letters, numbers = map(set, zip(*found, strict=True))
        last = max(int(number[:20]) for number in numbers)
        columns = max(columns, *(column_of(each[:9].decode().upper()) + 1 for each in letters))
        if last > MAX_ROWS or columns > MAX_COLUMNS:
            raise ValueError(
                f"a cell lies past the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns"
            )
        cells = [number for column, number in found if column]
        rows = max([rows, *(int(number[:20]) for number in set(cells))])
        values += len(cells)
    return rows, columns, values

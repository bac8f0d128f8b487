"""Edit delimited text in place: whatever is not changed comes back byte for byte."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO

from ..._run.progress import progress
from ..decoding import exact_encoding
from .edits import Edits, Value, defused
from .sheet import Sheet


def edit_text(sheet: Sheet, edits: Edits, file: IO[bytes]) -> None:
    source = sheet._source
    delimiter = sheet.delimiter
    assert delimiter is not None and sheet.encoding is not None  # noqa: PT018
    encoding, mark = exact_encoding(source.data, sheet.encoding)
    separator = re.escape(delimiter)
    field = re.compile(rf'(?:^|{separator})( *(?:"(?:[^"]|"")*")?[^{separator}]*)')
    special = re.compile(rf'["\r\n{separator}]')
    places, added = sheet._places(edits.columns)
    header: list[str] = []
    quote_all = False

    @lru_cache(maxsize=2**16, typed=True)
    def spell(value: Value) -> str:
        text = defused(value) if isinstance(value, str) else str(value).replace(".", sheet.decimal)
        if not text:
            return '""' if delimiter == " " else ""  # runs of spaces are one separator
        quoted = special.search(text) or (quote_all and isinstance(value, str))
        return '"' + text.replace('"', '""') + '"' if quoted else text

    file.write(mark)
    encoder = codecs.getincrementalencoder(encoding)()
    rows = iter(enumerate(sheet.lines.tolist()))
    row, row_line = next(rows)
    records = _raw_records(source.data[len(mark) :], encoding, delimiter)
    for line, raw, cells in progress(records, "Writing", len(sheet)):
        body = raw.rstrip("\r\n")
        typed = field.findall(body) if '"' in body or delimiter == " " else body.split(delimiter)
        if line == row_line:
            if len(typed) != len(cells):
                raise ValueError(
                    f"{sheet.name}, line {line}: its quoting is too odd to write back."
                )
            typed = typed[: source.width] + [""] * (max(source.width - len(typed), 0) + len(added))
            for place, value in zip(places, edits.cells(row), strict=True):
                if value is not None:
                    typed[place] = spell(value)
            row, row_line = next(rows, (0, 0))
        elif line == sheet.header_line or (header and cells == header):
            header = cells
            quote_all = all(cell.startswith('"') for cell in typed)
            typed.extend(map(spell, added))
        elif len(typed) == source.width:  # a title or an empty row that was padded to full width
            typed += [""] * len(added)
        try:
            file.write(encoder.encode(delimiter.join(typed) + raw[len(body) :]))
        except UnicodeEncodeError as error:
            raise ValueError(
                f"{sheet.name}, line {line}: {error.object[error.start]!r} cannot be written in the "
                f"file's encoding, {sheet.encoding}. Save the file as UTF-8."
            ) from None
    file.write(encoder.encode("", final=True))


def _raw_records(
    data: bytes, encoding: str, delimiter: str
) -> Iterator[tuple[int, str, list[str]]]:
    """Each record's first line, its text, and its cells as the reader saw them."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for text in io.TextIOWrapper(io.BytesIO(data), encoding, newline=""):
            taken.append(text)
            yield text

    line = 1
    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        yield line, "".join(taken), cells
        line += len(taken)
        taken.clear()

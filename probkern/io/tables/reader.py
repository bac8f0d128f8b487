"""Read a table from a CSV, TSV or workbook."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from ..._run.progress import progress
from ...columns.numbers import decimal_evidence, is_number
from ...columns.spelling import fold, tidy
from ..decoding import decode, read_bytes
from .records import WORKBOOK_MARKS, Record, find_delimiter, text_records, workbook_records
from .sheet import Sheet, Source

MAX_COLUMNS = 16_384
_HEAD_RECORDS = 200
_MOST_NOTES = 8
_CHUNK_CELLS = 2**18


def read_table(
    path: str | os.PathLike,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
) -> Sheet:
    """Read a CSV, TSV or workbook as people save it.

    The encoding, separator, decimal mark and header are found from the content. Titles above the
    header, notes under the table and empty rows are passed over. A row of the wrong length is
    refused, never padded.

    Parameters
    ----------
    path : path, or "-" for standard input
    sheet : str, optional
        Which worksheet, if a workbook has several that hold anything.
    encoding : str, optional
        Needed only if the file is not in UTF-8, UTF-16, UTF-32 or Windows-1252.
    delimiter : str, optional
        Needed only if it is not a comma, semicolon, tab or ``|``.
    decimal : {".", ","}, optional
        Where no cell settles it, the default is "," for semicolons and "." otherwise.

    Returns
    -------
    Sheet

    Raises
    ------
    ValueError
        If the file is broken. The message names the line and the cause.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "visits.csv")
    ...     _ = path.write_text("Visits in May,\\nday,visits\\nMon,12\\nTue,9\\n")
    ...     sheet = pk.read_table(path)
    >>> sheet.columns, sheet.header_line, len(sheet)
    (['day', 'visits'], 2, 2)
    """
    return read_holding((), path, sheet, encoding, delimiter, decimal)


def read_holding(
    columns: Sequence[str],
    path: str | os.PathLike,
    sheet: str | None,
    encoding: str | None,
    delimiter: str | None,
    decimal: str | None,
) -> Sheet:
    """`read_table`, where the columns sought may tell the worksheet and the header's row."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {decimal!r}.")
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"delimiter must be one character, such as ';', got {delimiter!r}.")
    data, name = read_bytes(path)
    if data.startswith(WORKBOOK_MARKS):
        sheet, found = workbook_records(data, name, sheet, columns)
        records = iter(found)
        encoding = delimiter = None
    else:
        text, encoding = decode(data, name, encoding)
        delimiter = delimiter or find_delimiter(text)
        records = text_records(text, name, delimiter)

    head = list(islice(records, _HEAD_RECORDS))
    if not head:
        raise ValueError(f"{name} is empty.")
    start = _find_header(head)
    start += _is_group_heading(head[start:], columns)
    header, notes = head[start], list[str]()
    if len(header.cells) > MAX_COLUMNS:
        raise ValueError(
            f"{name}, line {header.line}: {len(header.cells):,} columns, past the limit of "
            f"{MAX_COLUMNS:,}."
        )
    _check_names(header, name)
    rows = _checked_rows(chain(head[start + 1 :], records), header, name, notes)
    cells, lines = _collect(iter(progress(rows, "Reading rows")), len(header.cells))
    if not lines.size:
        raise ValueError(f"{name} has a header on line {header.line}, but no rows.")

    used = [
        i
        for i, cell in enumerate(header.cells)
        if tidy(cell) or "".join(cells[:, i].tolist()).strip()
    ]
    cells = cells if len(used) == cells.shape[1] else cells[:, used]
    names = [tidy(header.cells[i]) or unnamed(n) for n, i in enumerate(used)]
    preamble = [[*(r.cells[i] if i < len(r.cells) else "" for i in used)] for r in head[:start]]
    sample = cells[:: max(1, cells.size // 50_000)].ravel().tolist()
    decimal = decimal or decimal_evidence(sample) or ("," if delimiter == ";" else ".")
    source = Source(data, sheet, len(header.cells), used)
    return Sheet(
        name,
        names,
        cells,
        lines,
        header.line,
        preamble,
        encoding,
        delimiter,
        decimal,
        notes,
        source,
    )


def unnamed(position: int) -> str:
    """The name of a column whose header is blank."""
    return f"column {position + 1}"


def _find_header(head: list[Record]) -> int:
    """The first record that is as wide as the table, and about as full as its rows."""
    widths = Counter(len(record.cells) for record in head if record.filled > 1)
    if not widths:
        return 0
    width = widths.most_common(1)[0][0]
    body = [record for record in head if len(record.cells) == width]
    used = [i for i in range(width) if sum(bool(r.cells[i].strip()) for r in body) * 2 > len(body)]
    for position, record in enumerate(head[:-1]):
        cells = [*record.cells, *[""] * width]
        if record.cells[0].startswith("#") and len(record.cells) != width:
            continue
        named = sum(bool(cells[i].strip()) for i in used)
        # A grid's corner may be blank, so one name may be missing, but only the first.
        corner = named == len(used) - 1 > 0 and not cells[used[0]].strip()
        if len(record.cells) == width and (corner or (named == len(used) and record.filled > 1)):
            return position
        # Names right above numbers are a header, even if some are blank or a column lacks one.
        below = head[position + 1]
        if (
            (below.line, len(below.cells)) == (record.line + 1, width)
            and 2 * record.filled > max(len(used), 2)
            and _has_numbers(below) > _has_numbers(record)
        ):
            return position
        # Most rows leave off their last empty cells. They are refused, but against the true header.
        if record.filled == len(record.cells) == len(below.cells) > width and (
            _has_digits(below) > _has_digits(record)
        ):
            return position
    return next(position for position, record in enumerate(head) if record.filled > 1)


def _has_numbers(record: Record) -> bool:
    return any(map(is_number, record.cells))


def _has_digits(record: Record) -> bool:
    return any(cell.strip()[:1].isdigit() for cell in record.cells)


def _is_group_heading(head: list[Record], columns: Sequence[str]) -> bool:
    """Whether the columns sought are named in the second row, and in no other."""
    wanted = set(map(fold, columns))

    def names_one(record: Record) -> bool:
        return not wanted.isdisjoint(map(fold, record.cells))

    if len(head) <= 2 or not names_one(head[1]) or _has_digits(head[1]):
        return False
    return not any(map(names_one, [head[0], *head[2:]]))


def _check_names(header: Record, name: str) -> None:
    seen: dict[str, int] = {}
    for i, cell in enumerate(header.cells):
        if fold(cell) and seen.setdefault(fold(cell), i) != i:
            raise ValueError(
                f"{name}, line {header.line}: duplicate column name {tidy(cell)!r}, in columns "
                f"{seen[fold(cell)] + 1} and {i + 1}."
            )


def _checked_rows(
    records: Iterator[Record], header: Record, name: str, notes: list[str]
) -> Iterator[Record]:
    """Rows as wide as the header. Lone cells after the last of them are notes."""
    width, lone = len(header.cells), list[Record]()
    named = max(i for i, cell in enumerate(header.cells) if cell.strip()) + 1

    def ragged(record: Record) -> ValueError:
        advice = "A cell that holds the separator needs quotation marks."
        if len(record.cells) < width:
            advice = "An empty cell needs its separator too, even at the end of a row."
        return ValueError(
            f"{name}, line {record.line}: {len(record.cells)} cells, but the header on line "
            f"{header.line} has {width}. {advice}"
        )

    previous = header.line
    for record in records:
        cells, apart = record.cells, record.line > previous + 1
        previous = record.line + "".join(cells).count("\n")
        if width > 1 and not "".join(cells[1:]).strip() and (len(cells) == 1 or apart or lone):
            lone.append(record)
            continue
        for row in lone:
            if len(row.cells) != width:
                raise ragged(row)
            yield row
        lone.clear()
        if cells == header.cells:
            notes.append(f"{name}, line {record.line}: passed over a repeat of the header.")
        elif len(cells) == width:
            yield record
        elif named <= len(cells) < width:  # the header ends in a stray separator
            yield Record(record.line, cells + [""] * (width - len(cells)))
        elif len(cells) > width and not "".join(cells[width:]).strip() and cells[width - 1].strip():
            yield Record(record.line, cells[:width])
        else:
            raise ragged(record)
    # Unlabelled rows of a narrow table look like notes too, but they are many, or numbers.
    full = [record for record in lone if len(record.cells) == width]
    if len(full) > _MOST_NOTES or (full and all(is_number(r.cells[0]) for r in full)):
        yield from full
        lone = [record for record in lone if len(record.cells) != width]
    notes += [f"{name}, line {r.line}: passed over the note {tidy(r.cells[0])!r}." for r in lone]


def _collect(rows: Iterator[Record], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Pack rows a chunk at a time: numpy holds a short string in a quarter of Python's space."""
    text = np.dtypes.StringDType()
    cells: list[np.ndarray] = [np.empty((0, width), text)]
    lines = [np.empty(0, np.int64)]
    while chunk := list(islice(rows, _CHUNK_CELLS // width)):
        cells.append(np.array([row.cells for row in chunk], text))
        lines.append(np.array([row.line for row in chunk]))
    return np.concatenate(cells), np.concatenate(lines)

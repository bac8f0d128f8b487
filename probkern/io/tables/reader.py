"""Read a table from a CSV, TSV or workbook."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from ..._run.progress import progress
from ..._run.types import FilePath
from ...columns.numbers import decimal_evidence, is_number
from ...columns.spelling import CAUTIOUS, UNICODE, Spelling
from ..decoding import GuessedCodePage, choose_encoding, decode
from ..opening import read_bytes
from .delimited import find_delimiter, text_records
from .header import doubts_on_header, find_header, usual_width
from .notes import Finding, Note
from .other_formats import refuse_other_formats
from .records import Record, is_blank
from .sheet import Sheet, Source
from .workbooks.read import Worksheet, is_workbook, read_worksheet

MAX_FILE_BYTES = 2**31
MAX_COLUMNS = 16_384
_HEAD_RECORDS = 200
_MOST_NOTES = 8
_CHUNK_CELLS = 2**18
_SAMPLE_CELLS = 50_000


def read_table(
    path: FilePath,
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
    return read_sheet((), path, sheet, encoding, delimiter, decimal)


def read_sheet(
    columns: Sequence[str],
    path: FilePath,
    sheet: str | None,
    encoding: str | None,
    delimiter: str | None,
    decimal: str | None,
    *,
    percent_signs: bool = False,
    other_delimiters: str = "",
    is_data: Callable[[list[str]], bool] | None = None,
) -> Sheet:
    """`read_table`, where the columns sought may tell the worksheet and the header's row.

    With `percent_signs`, a workbook's cell in a per cent format is "12.5%" and not "0.125". If
    `is_data` holds for the cells that would be the header, there is none, and `header_line` is 0.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {decimal!r}.")
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"delimiter must be one character, such as ';', got {delimiter!r}.")
    data, name = read_bytes(path, _check_size)
    guesses: list[GuessedCodePage] = []
    notes: list[Note] = []
    worksheet = None
    if is_workbook(data):
        worksheet, data = read_worksheet(data, name, sheet, columns, percent_signs)
        sheet = worksheet.title
        records = iter(worksheet.records)
        spelling = UNICODE
        encoding = delimiter = None
    else:
        encoding, guesses = choose_encoding(data, name, encoding)
        spelling = CAUTIOUS if guesses else UNICODE
        text = decode(data, name, encoding)
        if delimiter is None:
            delimiter = find_delimiter(text, other_delimiters)
            refuse_other_formats(text, name, delimiter)
        records = text_records(text, name, delimiter, spelling, notes)

    head = list(islice(records, _HEAD_RECORDS))
    if not head:
        raise ValueError(f"{name} is empty.")
    start = find_header(head, columns)
    header = head[start]
    if is_data is not None and is_data(header.cells):
        header, below = Record(0, list(map(unnamed, range(header.extent)))), head[start:]
        notes += [Note(Finding.REMARK, name, r.line, text=" ".join(r.cells)) for r in head[:start]]
    else:
        below = head[start + 1 :]
        notes += doubts_on_header(head, start, name)
    _check_header(header, name, spelling)
    rows = _checked_rows(chain(below, records), header, usual_width(below), name, spelling, notes)
    cells, lines = _collect(iter(progress(rows, "Reading rows")), len(header.cells))
    if not lines.size:
        raise ValueError(f"{name} has a header on line {header.line}, but no rows.")

    names = [spelling.tidy(cell) for cell in header.cells]
    used = [
        i
        for i, column in enumerate(names)
        if column or not is_blank("".join(cells[:, i].tolist()), spelling)
    ]
    if len(used) < len(names):
        cells = cells[:, used]
    without_value = None
    if worksheet:
        without_value = _mark_without_value(worksheet, cells, lines, used, name, notes)
    sample = cells[:: max(1, cells.size // _SAMPLE_CELLS)].ravel().tolist()
    return Sheet(
        name=name,
        columns=[names[i] or unnamed(position) for position, i in enumerate(used)],
        cells=cells,
        lines=lines,
        header_line=header.line,
        preamble=[[r.cells[i] if i < len(r.cells) else "" for i in used] for r in head[:start]],
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal or decimal_evidence(sample) or ("," if delimiter == ";" else "."),
        notes=[str(note) for note in (*guesses, *notes)],
        _source=Source(data=data, worksheet=sheet, width=len(names), positions=used),
        _spelling=spelling,
        _without_value=without_value,
        _total_lines=worksheet.total_lines if worksheet else (),
    )


def unnamed(position: int) -> str:
    """The name of a column whose header is blank."""
    return f"column {position + 1}"


def _check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB.")


def _check_header(header: Record, name: str, spelling: Spelling) -> None:
    if len(header.cells) > MAX_COLUMNS:
        raise ValueError(
            f"{name}, line {header.line}: {len(header.cells):,} columns, past the limit of "
            f"{MAX_COLUMNS:,}."
        )
    seen: dict[str, int] = {}
    for i, cell in enumerate(header.cells):
        key = spelling.fold(cell)
        if key in seen:
            raise ValueError(
                f"{name}, line {header.line}: duplicate column name {spelling.tidy(cell)!r}, in "
                f"columns {seen[key] + 1} and {i + 1}."
            )
        if key:
            seen[key] = i


def _checked_rows(
    records: Iterator[Record],
    header: Record,
    usual: int,
    name: str,
    spelling: Spelling,
    notes: list[Note],
) -> Iterator[Record]:
    """Rows as wide as the header. Lone cells after the last of them are notes.

    `usual` is the width of most rows. It is more than the header's if they end in a separator.
    """
    width = len(header.cells)
    lone: list[Record] = []
    overlong: list[int] = []
    named = max(i for i, cell in enumerate(header.cells) if not is_blank(cell, spelling)) + 1

    def ragged(record: Record) -> ValueError:
        advice = "A cell that holds the separator needs quotation marks."
        if len(record.cells) < width:
            advice = "An empty cell needs its separator too, even at the end of a row."
        model = f"the header on line {header.line}" if header.line else "the first row"
        return ValueError(
            f"{name}, line {record.line}: {len(record.cells)} cells, but {model} has {width}. {advice}"
        )

    previous = header.line
    for record in records:
        if len(record.cells) > width and is_blank("".join(record.cells[width:]), spelling):
            # An unquoted separator in a row whose last cell is empty looks just the same.
            if len(record.cells) <= usual:
                record = Record(record.line, record.cells[:width])
            elif usual <= width and record.extent == width:
                record = Record(record.line, record.cells[:width])
                overlong.append(record.line)
        cells = record.cells
        apart = record.line > previous + 1
        previous = record.line + "".join(cells).count("\n")
        if (
            width > 1
            and (len(cells) == 1 or apart or lone)
            and is_blank("".join(cells[1:]), spelling)
        ):
            lone.append(record)
            continue
        for row in lone:
            if len(row.cells) != width:
                raise ragged(row)
            yield row
        lone.clear()
        if cells == header.cells:
            notes.append(Note(Finding.REPEATED_HEADER, name, record.line))
        elif len(cells) == width:
            yield record
        elif named <= len(cells) < width:  # the header ends in a stray separator
            yield Record(record.line, cells + [""] * (width - len(cells)))
        else:
            raise ragged(record)
    if overlong:
        notes.append(Note(Finding.EXTRA_SEPARATOR, name, overlong[0], len(overlong)))
    # Unlabelled rows of a narrow table look like notes too, but they are many, or numbers.
    full = [record for record in lone if len(record.cells) == width]
    if len(full) > _MOST_NOTES or (full and all(is_number(r.cells[0]) for r in full)):
        yield from full
        lone = [record for record in lone if len(record.cells) != width]
    notes += [Note(Finding.REMARK, name, r.line, text=spelling.tidy(r.cells[0])) for r in lone]


def _mark_without_value(
    worksheet: Worksheet,
    cells: np.ndarray,
    lines: np.ndarray,
    used: list[int],
    name: str,
    notes: list[Note],
) -> np.ndarray | None:
    """Which of the table's cells are errors, or formulas with no stored value; None if none is."""
    if worksheet.without_value is None:
        with_blanks = lines[(cells == "").any(axis=1)]
        notes += [Note(Finding.HIDDEN_ERRORS, name, line) for line in with_blanks[:1]]
    if not worksheet.without_value:
        return None
    rows = {line: row for row, line in enumerate(lines.tolist())}
    columns = {place: column for column, place in enumerate(used)}
    marks = np.zeros(cells.shape, bool)
    for line, place in worksheet.without_value:
        if line in rows and place in columns:
            marks[rows[line], columns[place]] = True
    if not marks.any():
        return None
    row, column = np.argwhere(marks)[0]
    notes.append(Note(Finding.NO_VALUE, name, lines[row], int(marks.sum()), cells[row, column]))
    return marks


def _collect(rows: Iterator[Record], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Pack rows a chunk at a time: numpy holds a short string in a quarter of Python's space."""
    text = np.dtypes.StringDType()
    cells: list[np.ndarray] = [np.empty((0, width), text)]
    lines = [np.empty(0, np.int64)]
    while chunk := list(islice(rows, _CHUNK_CELLS // width)):
        cells.append(np.array([row.cells for row in chunk], text))
        lines.append(np.array([row.line for row in chunk]))
    return np.concatenate(cells), np.concatenate(lines)

"""Write a table back with edits: in its own format, or as values in another."""

import codecs
import csv
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import PurePath
from typing import IO

from .edit_text import edit_text
from .edits import Edits, Value, defused
from .sheet import Sheet, has_column
from .workbooks.addresses import MAX_ROWS
from .workbooks.edit import as_number, edit_workbook, has_macros, reporting_damage
from .workbooks.ranges import narrow_ranges
from .workbooks.read import is_xlsx

Writer = Callable[[Sheet, Edits, IO[bytes]], None]
_CONVERTED = "The output is in another format, and holds this table's values only."
_TEXT = {".csv": ",", ".tsv": "\t", ".txt": "\t"}


def choose_writer(sheet: Sheet, path: str) -> tuple[Writer, list[str]]:
    """The writer that suits the input and the output's name, and notes for the user."""
    suffix = _checked_suffix(path)
    if sheet.delimiter is not None and suffix not in (".xlsx", ".xlsm"):
        misleading_suffix = ".csv" if sheet.delimiter == "\t" else ".tsv"
        if suffix == misleading_suffix:
            return edit_text, [f"{path} keeps the input's separator, {sheet.delimiter!r}."]
        return edit_text, []
    if suffix in _TEXT:
        return partial(_new_text, delimiter=_TEXT[suffix]), [_CONVERTED]
    if is_xlsx(sheet._source.data):
        if suffix in (".xlsx", ".xlsm") and has_macros(sheet._source.data) != (suffix == ".xlsm"):
            raise ValueError(
                f"{path}: {sheet.name} is not of that type, so name the output as the input is."
            )
        with reporting_damage(sheet):
            return edit_workbook, [str(note) for note in narrow_ranges(sheet)]
    if suffix != ".xlsx":
        raise ValueError(
            f"{sheet.name} cannot be written back as it is. Name a .csv or .xlsx output."
        )
    if len(sheet) >= MAX_ROWS:
        raise ValueError(f"{sheet.name} has {len(sheet):,} rows, too many for a workbook.")
    check_new_table(path)
    return _new_workbook, [_CONVERTED]


def _checked_suffix(path: str) -> str:
    suffix = PurePath(path).suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".parquet", ".gz", ".zip"):
        raise ValueError(f"{path}: the output can be CSV, TSV or xlsx, but not {suffix}.")
    return suffix


def check_new_table(path: str) -> None:
    """Raise now if a new table cannot be written in the format of this name."""
    suffix = _checked_suffix(path)
    if suffix == ".xlsm":
        raise ValueError(f"{path}: a new workbook has no macros. Name it .xlsx.")
    if suffix != ".xlsx":
        return
    try:
        import xlsxwriter  # noqa: F401
    except ImportError:
        raise ValueError(
            f"To write {path}, install XlsxWriter (the 'excel' extra), or name a .csv output."
        ) from None


def write_new_table(rows: Iterable[Sequence[Value]], path: str, file: IO[bytes]) -> None:
    """Write a header and rows, as CSV unless the name says TSV or xlsx."""
    suffix = _checked_suffix(path)
    if suffix == ".xlsx":
        _write_workbook(rows, path, file)
    else:
        _write_text(rows, file, _TEXT.get(suffix, ","), "\n")


def _merged(sheet: Sheet, edits: Edits) -> Iterator[list[Value]]:
    """The header and the rows, with the edits made."""
    columns = sheet.columns + sheet._places(edits.columns)[1]
    places = [
        sheet.position(c) if has_column(sheet, c) else columns.index(c) for c in edits.columns
    ]
    yield [*columns]
    for i in range(len(sheet)):
        row = sheet.cells[i].tolist() + [""] * (len(columns) - len(sheet.columns))
        for place, value in zip(places, edits.cells(i), strict=True):
            row[place] = row[place] if value is None else value
        yield row


def _new_text(sheet: Sheet, edits: Edits, file: IO[bytes], delimiter: str) -> None:
    _write_text(_merged(sheet, edits), file, delimiter, "\r\n")


def _write_text(rows: Iterable[Sequence[Value]], file: IO[bytes], delimiter: str, end: str) -> None:
    csv.writer(codecs.getwriter("utf-8")(file), delimiter=delimiter, lineterminator=end).writerows(
        [defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )


def _new_workbook(sheet: Sheet, edits: Edits, file: IO[bytes]) -> None:
    rows = _merged(sheet, edits)
    header = next(rows)
    typed = ([_typed(cell, sheet.decimal) for cell in row] for row in rows)
    _write_workbook(chain([header], typed), sheet.name, file)


def _write_workbook(rows: Iterable[Sequence[Value]], name: str, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # After a failure, XlsxWriter leaves its scratch files behind, and its archive open. That archive
    # is kept in memory, where closing it late does no harm.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        packed = _NeverClosed()
        book = Workbook(packed, {"constant_memory": True, "tmpdir": scratch})
        page = book.add_worksheet()
        try:
            for r, row in enumerate(rows):
                for c, value in enumerate(row):
                    write = page.write_string if isinstance(value, str) else page.write_number
                    if value != "" and write(r, c, value):
                        raise ValueError(
                            f"{name}, row {r}, column {c + 1}: past a workbook's limits of "
                            "32,767 characters a cell and 16,384 columns. Name a .csv output."
                        )
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError
        finally:
            with suppress(OSError):
                page.row_data_fh.close()
    file.write(packed.getbuffer())


class _NeverClosed(io.BytesIO):
    def close(self) -> None:
        """The garbage collector may come to this buffer before the archive that writes to it."""


def _typed(cell: Value, decimal: str) -> Value:
    """Text that is plainly a number becomes one."""
    if not isinstance(cell, str) or (decimal == "," and "." in cell):
        return cell
    number = as_number(cell.replace(decimal, "."))
    return cell if number is None else number

"""Write a table back with edits: in its own format, or as values in another."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath
from typing import IO

from .edit_text import edit_text
from .edits import Edits, Value, defused
from .sheet import Sheet
from .workbooks.edit import as_number, edit_workbook, has_macros, is_xlsx
from .workbooks.size import MAX_ROWS

Writer = Callable[[Sheet, Edits, IO[bytes]], None]
_CONVERTED = "The output is in another format, and holds this table's values only."
_TEXT = {".csv": ",", ".tsv": "\t", ".txt": "\t"}


def choose_writer(sheet: Sheet, path: str) -> tuple[Writer, list[str]]:
    """The writer that suits the input and the output's name, and notes for the user."""
    suffix = PurePath(path).suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".parquet", ".gz", ".zip"):
        raise ValueError(f"{path}: the output can be CSV, TSV or xlsx, but not {suffix}.")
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
        return edit_workbook, []
    if suffix != ".xlsx":
        raise ValueError(
            f"{sheet.name} cannot be written back as it is. Name a .csv or .xlsx output."
        )
    if len(sheet) >= MAX_ROWS:
        raise ValueError(f"{sheet.name} has {len(sheet):,} rows, too many for a workbook.")
    try:
        import xlsxwriter  # noqa: F401
    except ImportError:
        raise ValueError(
            f"To write {path}, install XlsxWriter (the 'excel' extra), or name a .csv output."
        ) from None
    return _new_workbook, [_CONVERTED]


def _merged(sheet: Sheet, edits: Edits) -> Iterator[list[Value]]:
    """The header and the rows, with the edits made."""
    columns = sheet.columns + sheet._places(edits.columns)[1]
    places = [sheet.position(c) if sheet._has(c) else columns.index(c) for c in edits.columns]
    yield [*columns]
    for i in range(len(sheet)):
        row = sheet.cells[i].tolist() + [""] * (len(columns) - len(sheet.columns))
        for place, value in zip(places, edits.cells(i), strict=True):
            row[place] = row[place] if value is None else value
        yield row


def _new_text(sheet: Sheet, edits: Edits, file: IO[bytes], delimiter: str) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    csv.writer(text, delimiter=delimiter).writerows(
        [defused(cell) if isinstance(cell, str) else cell for cell in row]
        for row in _merged(sheet, edits)
    )
    text.detach()


def _new_workbook(sheet: Sheet, edits: Edits, file: IO[bytes]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        page = book.add_worksheet()
        for r, row in enumerate(_merged(sheet, edits)):
            for c, cell in enumerate(row):
                if isinstance(cell, str) and r and (sheet.decimal == "." or "." not in cell):
                    number = as_number(cell.replace(sheet.decimal, "."))
                    cell = cell if isinstance(number, str) else number
                write = page.write_string if isinstance(cell, str) else page.write_number
                if cell != "" and write(r, c, cell):
                    raise ValueError(
                        f"{sheet.name}, row {r}, column {c + 1}: past a workbook's limits of 32,767 "
                        "characters a cell and 16,384 columns. Name a .csv output."
                    )

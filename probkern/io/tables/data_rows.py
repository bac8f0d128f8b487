"""Which rows of a table are data, and not units, totals or what is written under them."""

import numpy as np

from ...columns.numbers import parse_number
from ...columns.totals import names_subtotal, names_summary
from .notes import Finding, Note
from .raw_table import RawTable
from .records import is_blank

_MOST_FOOTERS = 8
_CAPTION_COLUMNS = 2  # a word such as "Total" stands in one of the first columns
_FEWEST_ROWS_UNDER_UNITS = 20


def data_rows(table: RawTable, notes: list[str], target: int | None = None) -> np.ndarray:
    """All rows but a line of units under the header, totals, and those spoilt by error cells.

    `target` is the position of the column of labels, if there is one.
    """
    kept = np.ones(len(table.lines), bool)

    def pass_over(row: int, finding: Finding, count: int = 1) -> None:
        kept[row] = False
        caption = table.spelling.tidy(table.cells[row, 0])
        notes.append(str(Note(finding, table.name, table.lines[row], count, caption)))

    # A sign-off such as "Checked by:" may stand under the totals.
    last = kept.size - 1
    for row in range(last, max(last - _MOST_FOOTERS, 1), -1):
        if table.lines[row] in table.total_lines or _is_summary(table, row):
            for below in (row + 1 + np.flatnonzero(kept[row + 1 :])).tolist():
                pass_over(below, Finding.REMARK)
            pass_over(row, Finding.TOTALS)
        elif not table.cells[row, 0].strip().endswith(":"):
            break
    if kept.sum() > _FEWEST_ROWS_UNDER_UNITS and _starts_with_units(table):
        pass_over(0, Finding.UNITS)
    unknown = np.flatnonzero(_without_value(table, target) & kept)
    if unknown.size:
        pass_over(unknown[0], Finding.ROWS_WITHOUT_VALUE, unknown.size)
        kept[unknown] = False
    # Where they have labels or are a third of the rows, as on receipts, they are data.
    subtotals = np.flatnonzero(_subtotals(table) & kept)
    labels = [] if target is None else table.cells[subtotals, target].tolist()
    if 0 < subtotals.size < kept.sum() / 3 and is_blank("".join(labels), table.spelling):
        pass_over(subtotals[0], Finding.SUBTOTALS, subtotals.size)
        kept[subtotals] = False
    return np.flatnonzero(kept)


def _stands_once(table: RawTable, row: int, column: int) -> bool:
    return bool(np.count_nonzero(table.cells[:, column] == table.cells[row, column]) == 1)


def _is_summary(table: RawTable, row: int) -> bool:
    """A word such as "Total" can be a value too, so it counts only if it is once in its column."""
    captions = enumerate(table.cells[row, :_CAPTION_COLUMNS].tolist())
    return any(names_summary(cell) and _stands_once(table, row, j) for j, cell in captions)


def _starts_with_units(table: RawTable) -> bool:
    """Whether the first row has only words of its own, and some stand above numbers."""
    rows = table.cells[:6].tolist()
    numbers = np.array([[parse_number(c, table.decimal) is not None for c in row] for row in rows])
    filled = [j for j, cell in enumerate(rows[0]) if not is_blank(cell, table.spelling)]
    if numbers[0].any() or not numbers[1:, filled].all(axis=0).any():
        return False
    return all(_stands_once(table, 0, j) for j in filled)


def _without_value(table: RawTable, target: int | None) -> np.ndarray:
    """Rows whose label is an error or a formula with no value, or that hold nothing but those."""
    if table.without_value is None:
        return np.zeros(len(table.lines), bool)
    blank = np.strings.strip(table.cells) == ""
    found = blank.all(axis=1)
    if target is None:
        return found
    labels = table.without_value[:, target]
    if labels.any() and blank[:, target].all():
        raise ValueError(
            f"{table.name}, line {table.lines[labels][0]}: column {table.columns[target]!r} holds "
            "only errors or formulas with no stored value. Open the workbook in a spreadsheet, and "
            "save it again."
        )
    return found | labels


def _subtotals(table: RawTable) -> np.ndarray:
    found = np.zeros(len(table.lines), bool)
    for column in table.cells[:, :_CAPTION_COLUMNS].T:
        for caption in filter(names_subtotal, set(column.tolist())):
            found |= column == caption
    return found

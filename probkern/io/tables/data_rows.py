"""Which rows of a sheet are data, and not units, totals or what is written under them."""

import numpy as np

from ...columns.numbers import parse_number
from ...columns.spelling import fold
from .raw_table import RawTable

_SUBTOTALS = {"subtotal", "sub-total", "sub total", "grand total", "zwischensumme"}
# These can be values too, so they count only at the end, and only if they stand once in their column.
_TOTALS = {"total", "totals", "sum", "average", "mean", "summe", "gesamt"}
_MOST_FOOTERS = 8


def data_rows(table: RawTable, notes: list[str], target: int | None = None) -> np.ndarray:
    """All rows but a line of units under the header, subtotals, and the totals at the end.

    `target` is the position of the column of labels, if there is one.
    """
    stop, kept = len(table.lines), np.ones(len(table.lines), bool)

    def once(row: int, column: int) -> bool:
        return bool(np.count_nonzero(table.cells[:, column] == table.cells[row, column]) == 1)

    def numbers(row: int) -> np.ndarray:
        return np.array(
            [parse_number(c, table.decimal) is not None for c in table.cells[row].tolist()]
        )

    def totals(row: int) -> bool:
        starts = enumerate(table.cells[row, :2].tolist())
        return any(_word(cell) in _TOTALS | _SUBTOTALS and once(row, j) for j, cell in starts)

    def pass_over(row: int, what: str) -> None:
        kept[row] = False
        notes.append(f"{table.name}, line {table.lines[row]}: passed over {what}.")

    # A sign-off such as "Checked by:" may stand under the totals.
    for row in range(stop - 1, max(stop - 1 - _MOST_FOOTERS, 1), -1):
        if totals(row):
            for below in (row + 1 + np.flatnonzero(kept[row + 1 :])).tolist():
                pass_over(below, f"the note {table.cells[below, 0].strip()!r}")
            pass_over(row, "a row of totals")
        elif not table.cells[row, 0].strip().endswith(":"):
            break
    if kept.sum() > 20:
        numeric = np.all([numbers(row) for row in range(1, 6)], axis=0)
        filled = [j for j, cell in enumerate(table.cells[0].tolist()) if cell.strip()]
        if numeric[filled].any() and not numbers(0).any() and all(once(0, j) for j in filled):
            pass_over(0, "a row of units")
    # Where they have labels or are a third of the rows, as on receipts, they are data.
    inner = np.flatnonzero(_subtotals(table) & kept)
    labels = [] if target is None else table.cells[inner, target].tolist()
    if 0 < inner.size < kept.sum() / 3 and not "".join(labels).strip():
        pass_over(inner[0], f"a subtotal ({inner.size:,} in all)")
        kept[inner] = False
    return np.flatnonzero(kept)


def _word(cell: str) -> str:
    return fold(cell).rstrip(":")


def _subtotals(table: RawTable) -> np.ndarray:
    found = np.zeros(len(table.lines), bool)
    for cells in table.cells[:, :2].T:
        marks = (np.strings.find(cells, part) > 0 for part in ("otal", "OTAL", "umme", "UMME"))
        likely = np.flatnonzero(np.any(list(marks), axis=0))
        found[likely] |= np.array([_word(c) in _SUBTOTALS for c in cells[likely].tolist()], bool)
    return found

"""Which rows of a sheet are data, and not units, totals or what is written under them."""

import numpy as np

from ...columns.numbers import parse_number
from ...columns.spelling import fold
from .sheet import Sheet

_SUBTOTALS = {"subtotal", "sub-total", "sub total", "grand total", "zwischensumme"}
# These can be values too, so they count only at the end, and only if they stand once in their column.
_TOTALS = {"total", "totals", "sum", "average", "mean", "summe", "gesamt"}
_MOST_FOOTERS = 8


def data_rows(sheet: Sheet, notes: list[str], target: str | None = None) -> np.ndarray:
    """All rows but a line of units under the header, subtotals, and the totals at the end."""
    stop, kept = len(sheet), np.ones(len(sheet), bool)

    def once(row: int, column: int) -> bool:
        return bool(np.count_nonzero(sheet.cells[:, column] == sheet.cells[row, column]) == 1)

    def numbers(row: int) -> np.ndarray:
        return np.array(
            [parse_number(c, sheet.decimal) is not None for c in sheet.cells[row].tolist()]
        )

    def totals(row: int) -> bool:
        starts = enumerate(sheet.cells[row, :2].tolist())
        return any(_word(cell) in _TOTALS | _SUBTOTALS and once(row, j) for j, cell in starts)

    def pass_over(row: int, what: str) -> None:
        kept[row] = False
        notes.append(f"{sheet.name}, line {sheet.lines[row]}: passed over {what}.")

    # A sign-off such as "Checked by:" may stand under the totals.
    for row in range(stop - 1, max(stop - 1 - _MOST_FOOTERS, 1), -1):
        if totals(row):
            for below in (row + 1 + np.flatnonzero(kept[row + 1 :])).tolist():
                pass_over(below, f"the note {sheet.cells[below, 0].strip()!r}")
            pass_over(row, "a row of totals")
        elif not sheet.cells[row, 0].strip().endswith(":"):
            break
    if kept.sum() > 20:
        numeric = np.all([numbers(row) for row in range(1, 6)], axis=0)
        filled = [j for j, cell in enumerate(sheet.cells[0].tolist()) if cell.strip()]
        if numeric[filled].any() and not numbers(0).any() and all(once(0, j) for j in filled):
            pass_over(0, "a row of units")
    # Where they have labels or are a third of the rows, as on receipts, they are data.
    inner = np.flatnonzero(_subtotals(sheet) & kept)
    labels = [] if target is None else sheet.cells[inner, sheet.position(target)].tolist()
    if 0 < inner.size < kept.sum() / 3 and not "".join(labels).strip():
        pass_over(inner[0], f"a subtotal ({inner.size:,} in all)")
        kept[inner] = False
    return np.flatnonzero(kept)


def _word(cell: str) -> str:
    return fold(cell).rstrip(":")


def _subtotals(sheet: Sheet) -> np.ndarray:
    found = np.zeros(len(sheet), bool)
    for cells in sheet.cells[:, :2].T:
        marks = (np.strings.find(cells, part) > 0 for part in ("otal", "OTAL", "umme", "UMME"))
        likely = np.flatnonzero(np.any(list(marks), axis=0))
        found[likely] |= np.array([_word(c) in _SUBTOTALS for c in cells[likely].tolist()], bool)
    return found

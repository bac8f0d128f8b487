"""Which of a file's first records is the header."""

from collections import Counter
from collections.abc import Sequence

from ...columns.numbers import is_number
from ...columns.spelling import fold
from .records import Record


def find_header(head: list[Record], columns: Sequence[str]) -> int:
    """The header's position. The `columns` sought can tell it from a row of group headings."""
    position = _first_full_record(head)
    return position + 1 if _is_group_heading(head[position:], columns) else position


def _first_full_record(head: list[Record]) -> int:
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

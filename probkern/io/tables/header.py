"""Which of a file's first records is the header."""

from collections import Counter
from collections.abc import Sequence

from ...columns.numbers import is_number
from ...columns.spelling import fold
from .notes import Finding, Note
from .records import Record

_MOST_TITLES = 8


def find_header(head: list[Record], columns: Sequence[str]) -> int:
    """The header's position. The `columns` sought can tell it from a row of group headings."""
    position = _first_full_record(head)
    return position + 1 if _is_group_heading(head[position:], columns) else position


def doubts_on_header(head: list[Record], position: int, name: str) -> list[Note]:
    """Notes, if the header or the lines above it could be rows of data."""
    above, header = head[:position], head[position]
    notes = []
    if len(above) > _MOST_TITLES or any(record.filled > 1 for record in above):
        notes.append(Note(Finding.ROWS_ABOVE_HEADER, name, header.line, len(above)))
    if is_number(header.cells[0]):
        notes.append(Note(Finding.NUMBERS_AS_HEADER, name, header.line))
    return notes


def usual_width(records: list[Record]) -> int:
    """How many cells most records have, titles and notes aside; 0 if there are no others."""
    widths = Counter(len(record.cells) for record in records if record.filled > 1)
    return max(widths, key=widths.__getitem__, default=0)


def _first_full_record(head: list[Record]) -> int:
    """The first record that is as wide as the table, and about as full as its rows."""
    width = usual_width(head)
    if not width:
        return 0
    body = [record for record in head if len(record.cells) == width]
    used = [i for i in range(width) if sum(bool(r.cells[i].strip()) for r in body) * 2 > len(body)]
    extent = max(record.extent for record in body)
    for position, record in enumerate(head[:-1]):
        if record.cells[0].startswith("#") and len(record.cells) != width:
            continue
        # Separators at the end of the header, or of the rows, do not count.
        fits = record.extent <= width and len(record.cells) >= extent
        if fits and _names_all(record, used):
            return position
        # Names right above data are a header, even if some are blank or a column lacks one.
        below = head[position + 1]
        if (
            (below.line, len(below.cells)) == (record.line + 1, width)
            and 2 * record.filled > max(len(used), 2)
            and not _has_numbers(record)
            and (_has_numbers(below) or _recurs(below, head[position + 2 :]))
        ):
            return position
        # Most rows leave off their last empty cells. They are refused, but against the true header.
        if (
            record.filled == len(record.cells) == len(below.cells) > width
            and _has_digits(below)
            and not _has_digits(record)
        ):
            return position
    return next(position for position, record in enumerate(head) if record.filled > 1)


def _names_all(record: Record, used: list[int]) -> bool:
    """Whether it names each used column. A grid's corner may be blank."""
    unnamed = [i for i in used if not record.cells[i].strip()]
    if unnamed:
        return unnamed == used[:1] and len(used) > 1
    return record.filled > 1


def _has_numbers(record: Record) -> bool:
    return any(map(is_number, record.cells))


def _has_digits(record: Record) -> bool:
    return any(cell.strip()[:1].isdigit() for cell in record.cells)


def _recurs(record: Record, later: list[Record]) -> bool:
    """Whether one of its cells comes again in its column, as a value does and a name does not."""
    return any(
        cell == other and cell.strip()
        for row in later
        if row.cells != record.cells
        for cell, other in zip(record.cells, row.cells, strict=False)
    )


def _is_group_heading(head: list[Record], columns: Sequence[str]) -> bool:
    """Whether the columns sought are named in the second row, and in no other."""
    wanted = set(map(fold, columns))

    def names_one(record: Record) -> bool:
        return not wanted.isdisjoint(map(fold, record.cells))

    if len(head) <= 2 or not names_one(head[1]) or _has_digits(head[1]):
        return False
    return not any(map(names_one, [head[0], *head[2:]]))

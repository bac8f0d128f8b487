"""Tell how a cross-tabulation is laid out, and list its cells one by one."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from ...columns.numbers import is_number
from ...columns.spelling import fold, tidy
from ..tables.reader import unnamed
from ..tables.sheet import Sheet

_UNIT_NAMES = {
    "counts": "count counts freq frequency frequencies n len total",
    "percent": "% percent percentage pct per_cent %_of_total percent_of_total",
    "shares": "share shares proportion fraction probability prob p",
}
_UNITS = {name: unit for unit, names in _UNIT_NAMES.items() for name in names.split()}
# Each pattern enters a run of spaces only at its start, or a long run would cost its square.
_PERCENT = re.compile(
    r"(?<!\s)\s*[(\[]?%[)\]]?$|(?<![\s_(])[\s_(]*\b(per ?cent(age)?|pct)\b\)?$", re.IGNORECASE
)
_TOTAL = re.compile(r"(grand |row |column |col |sub-?)?(totals?|sum)( \(?(n|%)\)?)?")
_ASSIGNMENT = re.compile(r"^([^\W\d][\w ]*?)(?<! )\s*[=:]\s*(.+)")
_CORNER = re.compile(r"(?:(?<!\s)\s+)?(?:\\|/|\s(?:x|×|by)\s)\s*")
_NIL = ("", "-", "–", "—")


class Entry(NamedTuple):
    """One cell: its states, with None for a total, and its text, or its low and high text."""

    states: tuple[str | None, ...]
    texts: tuple[str, ...]
    line: int


@dataclass
class Arrangement:
    variables: list[str | None]  # None where a grid does not name its side or its top
    entries: list[Entry]
    unit: str | None
    is_grid: bool


def is_nil(cell: str) -> bool:
    return tidy(cell) in _NIL


def _unit_of(column: str) -> str | None:
    name = re.sub(r"[\s_()\[\]]+", "_", fold(column)).strip("_")
    return _UNITS.get(re.sub("_(low|high)$", "", name)) or (
        "percent" if _PERCENT.search(column) else None
    )


def _names_a_unit(column: str) -> bool:
    # A grid may have a state "n" or "p" and a "total", so those names prove nothing alone.
    return _unit_of(column) is not None and fold(column) not in ("n", "p", "total")


def _mostly_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_nil(cell)]
    return 2 * sum(map(is_number, filled)) > len(filled) or not filled


def find_arrangement(sheet: Sheet, value: str | None, across: str | None) -> Arrangement:
    """One row a cell, if one column holds the numbers; a grid, if several do."""
    header, rows, lines = list(sheet.columns), sheet.cells.tolist(), sheet.lines.tolist()
    top = None
    if len(rows) > 1 and rows[0][0].strip() and not "".join(rows[0][1:]).strip():
        # pandas prints the top's name in the corner, and the side's on a line of its own.
        top, header[0], rows, lines = header[0], tidy(rows[0][0]), rows[1:], lines[1:]
    places = list(range(len(header)))
    if len(header) > 2 and header[0] == unnamed(0) and _is_row_number(header, rows):
        places = places[1:]
    numeric = [i for i in places if _mostly_numbers([row[i] for row in rows])]
    if len(places) < 2 or not numeric:
        raise ValueError(
            f"{sheet.name} has no column of counts, shares or percentages beside its states. Give "
            "one row for each cell, or a grid. To count rows of data, use Marginals.from_data."
        )

    chosen = [i for i in places if value is not None and fold(header[i]) == fold(value)]
    named = [i for i in numeric if _unit_of(header[i])]
    sure = [i for i in named if _names_a_unit(header[i])]
    ends = [i for end in ("low", "high") for i in sure if fold(header[i]).rstrip(")").endswith(end)]
    distinct_units = len({_unit_of(header[i]) for i in sure}) == len(sure)
    if chosen or len(ends) == 2 or (sure and distinct_units):
        values = chosen or (
            ends if len(ends) == 2 else [min(named, key=lambda i: _unit_of(header[i]) != "counts")]
        )
        stubs = [i for i in places if i not in {*values, *named}]
    else:
        stubs = _stubs(places, numeric, rows)
        values = [i for i in places if i not in stubs]
        if len(values) > 1:
            return _grid(sheet, header, rows, lines, stubs, values, top or across)
    if not stubs or not values:
        raise ValueError(
            f"{sheet.name} needs columns of states, and then a column of counts, shares or "
            "percentages. Name that column with `value`."
        )
    keys = _keys(sheet.name, header, rows, lines, stubs)
    entries = [
        Entry(key, tuple(row[i] for i in values), line)
        for key, row, line in zip(keys, rows, lines, strict=True)
    ]
    names = [None if header[i] == unnamed(i) else header[i] for i in stubs]
    return Arrangement(names, entries, _unit_of(header[values[0]]), is_grid=False)


def _is_row_number(header: list[str], rows: list[list[str]]) -> bool:
    """Whether the nameless first column is the index that pandas or R writes before a long table."""
    numbers = [tidy(row[0]) for row in rows]
    counts_up = any(numbers == [str(i + first) for i in range(len(rows))] for first in (0, 1))
    return counts_up and (_names_a_unit(header[-1]) or not is_number(rows[0][1]))


def _stubs(places: list[int], numeric: list[int], rows: list[list[str]]) -> list[int]:
    """The fewest leading columns that include all the text and tell the rows apart."""
    size = max([1, *(n + 1 for n, i in enumerate(places) if i not in numeric)])
    if size == len(places) and len(numeric) == 1:  # the numbers come before the states
        return [i for i in places if i not in numeric]

    def distinct(columns: list[int]) -> bool:
        above = [""] * len(columns)
        keys = [
            tuple(above := [fold(row[i]) or old for i, old in zip(columns, above, strict=True)])
            for row in rows
        ]
        return len(set(keys)) == len(keys)

    def few_values(i: int) -> bool:
        return 2 * len({fold(row[i]) for row in rows}) <= len(rows) + 1

    while size < len(places) - 1 and not distinct(places[:size]) and few_values(places[size]):
        size += 1
    return places[:size]


def _state(cell: str) -> str | None:
    return None if _TOTAL.fullmatch(fold(cell)) else tidy(cell)


def _keys(
    name: str, header: list[str], rows: list[list[str]], lines: list[int], stubs: list[int]
) -> list[tuple[str | None, ...]]:
    """Each row's states. A leading blank repeats the state above, as under a merged cell."""
    columns = [header[i] for i in stubs]
    keys, above = [], [""] * len(columns)
    for row, line in zip(rows, lines, strict=True):
        cells = [tidy(row[i]) for i in stubs]
        first = next((i for i, cell in enumerate(cells) if cell), 0)
        cells[:first] = above[:first]
        subtotal = re.fullmatch(r"(.+) total", cells[first], re.IGNORECASE)
        if subtotal and first + 1 < len(cells) and not cells[first + 1] and _state(cells[first]):
            cells[first], cells[first + 1] = subtotal[1], "total"
        states: list[str | None] = []
        for column, cell in zip(columns, cells, strict=True):
            if not cell and None not in states and "all" not in map(fold, cells):
                raise ValueError(f"{name}, line {line}: the state of {column!r} is blank.")
            states.append(_state(cell) if cell else None)
        keys.append(tuple(states))
        above = cells
    return keys


def _grid(
    sheet: Sheet,
    header: list[str],
    rows: list[list[str]],
    lines: list[int],
    stubs: list[int],
    values: list[int],
    top: str | None,
) -> Arrangement:
    sides: list[str | None] = [header[i] for i in stubs]
    tops = [_PERCENT.sub("", header[i]) or header[i] for i in values]
    percent = tops != [header[i] for i in values] or bool(_PERCENT.search(header[stubs[-1]]))
    corner = _CORNER.split(_PERCENT.sub("", header[stubs[-1]]))
    assigned = [
        _ASSIGNMENT.fullmatch(cell) for cell in tops if _state(cell) and fold(cell) != "all"
    ]
    names = {match[1] if match else None for match in assigned}
    spanners = [cell for row in sheet.preamble[-1:] for cell in row[values[0] :] if tidy(cell)]
    if len(names) == 1 and None not in names:
        top, tops = names.pop(), [_ASSIGNMENT.sub(r"\2", cell) for cell in tops]
    elif len(corner) == 2 and "\\" in header[stubs[-1]]:
        sides[-1], top = corner
    elif len(set(map(fold, spanners))) == 1 and fold(spanners[0]) != "column labels":
        top = tidy(spanners[0])
    elif len(corner) == 2 and all(corner) and top is None:
        sides[-1], top = corner
    if header[stubs[0]] == unnamed(stubs[0]) or fold(header[stubs[0]]) == "row labels":
        sides[0] = None
    if blank := [i for i in values if header[i] == unnamed(i)]:
        raise ValueError(
            f"{sheet.name}, line {sheet.header_line}: column {blank[0] + 1} has no name."
        )
    keys = _keys(sheet.name, header, rows, lines, stubs)
    entries = [
        Entry((*key, _state(state)), (row[i],), line)
        for key, row, line in zip(keys, rows, lines, strict=True)
        for i, state in zip(values, tops, strict=True)
    ]
    return Arrangement([*sides, top], entries, "percent" if percent else None, is_grid=True)

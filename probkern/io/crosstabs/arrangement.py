"""Tell how a cross-tabulation is laid out, and list its cells one by one."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from ...bounds.inputs.units import unit_named
from ...columns.numbers import is_number
from ...columns.spelling import fold, tidy
from ...columns.totals import names_total
from ..tables.reader import unnamed
from ..tables.sheet import Sheet

# Each pattern enters a run of spaces only at its start, or a long run would cost its square.
_PERCENT = re.compile(
    r"(?<!\s)\s*[(\[]?%[)\]]?$|(?<![\s_(])[\s_(]*\b(per ?cent(age)?|pct)\b\)?$", re.IGNORECASE
)
_ASSIGNMENT = re.compile(r"^([^\W\d][\w ]*?)(?<! )\s*[=:]\s*(.+)")
_CORNER = re.compile(r"(?:(?<!\s)\s+)?(?:\\|/|\s(?:x|×|by)\s)\s*")
_NIL = ("", "-", "–", "—")
# What stands where a number is lacking: an error, a formula, or a mark for a cell that is withheld.
_NO_NUMBER = re.compile(
    r"#(?:[^\d\s]\S*[!?]|n/?[adv]|#+)|err:\d+|=.+|n[./]?a\.?|nan|null|[.:*…]+|<\s?\d+|\[[a-z]\]|x",
    re.IGNORECASE,
)


class Entry(NamedTuple):
    """One cell: its states, of which some may be blank, and its text, or its low and high text."""

    states: tuple[str, ...]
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
    return unit_named(column) or ("percent" if _PERCENT.search(column) else None)


def _names_a_unit(column: str) -> bool:
    # A grid may have a state "n" or "p" and a "total", so those names prove nothing alone.
    return _unit_of(column) is not None and fold(column) not in ("n", "p", "total")


def _is_meant_for_numbers(cells: list[str]) -> bool:
    """Whether most cells that say anything are numbers.

    A column of counts with a slip in it must not pass for a variable: it is refused, with the line.
    """
    numbers = others = 0
    for cell in cells:
        if is_number(cell):
            numbers += 1
        elif not is_nil(cell) and not _NO_NUMBER.fullmatch(tidy(cell)):
            others += 1
    return numbers > others or not others


class _Rows(NamedTuple):
    """A sheet's cells under their header."""

    sheet: Sheet
    header: list[str]
    cells: list[list[str]]
    lines: list[int]


def find_arrangement(sheet: Sheet, value: str | None, across: str | None) -> Arrangement:
    """One row a cell, if one column holds the numbers; a grid, if several do."""
    header = list(sheet.columns)
    rows = _Rows(sheet, header, sheet.cells.tolist(), sheet.lines.tolist())
    first = rows.cells[0]
    top = None
    if len(rows.cells) > 1 and first[0].strip() and not "".join(first[1:]).strip():
        # pandas prints the top's name in the corner, and the side's on a line of its own.
        top = header[0]
        header[0] = sheet._spelling.tidy(first[0])
        rows = _Rows(sheet, header, rows.cells[1:], rows.lines[1:])
    places = list(range(len(header)))
    if len(header) > 2 and header[0] == unnamed(0) and _is_row_number(rows):
        places = places[1:]
    numeric = [i for i in places if _is_meant_for_numbers([row[i] for row in rows.cells])]
    if len(places) < 2 or not numeric:
        raise ValueError(
            f"{sheet.name} has no column of counts, shares or percentages beside its states. Give "
            "one row for each cell, or a grid. To count rows of data, use Marginals.from_data."
        )

    with_unit = [i for i in numeric if _unit_of(header[i])]
    values = [i for i in places if value is not None and fold(header[i]) == fold(value)]
    values = values or _named_values(header, with_unit)
    if values:
        stubs = [i for i in places if i not in {*values, *with_unit}]
    else:
        stubs = _stubs(places, numeric, rows)
        values = [i for i in places if i not in stubs]
        if len(values) > 1:
            return _grid(rows, stubs, values, top or across)
    if not stubs or not values:
        raise ValueError(
            f"{sheet.name} needs columns of states, and then a column of counts, shares or "
            "percentages. Name that column with `value`."
        )
    entries = [
        Entry(key, tuple(row[i] for i in values), line)
        for key, row, line in zip(_keys(rows, stubs), rows.cells, rows.lines, strict=True)
    ]
    names = [None if header[i] == unnamed(i) else header[i] for i in stubs]
    return Arrangement(names, entries, _unit_of(header[values[0]]), is_grid=False)


def _named_values(header: list[str], with_unit: list[int]) -> list[int]:
    """The column of numbers, or the low and the high one, if the header leaves no doubt."""
    sure = [i for i in with_unit if _names_a_unit(header[i])]
    ends = [i for end in ("low", "high") for i in sure if fold(header[i]).rstrip(")").endswith(end)]
    if len(ends) == 2:
        return ends
    if not sure or len({_unit_of(header[i]) for i in sure}) < len(sure):
        return []
    counts = [i for i in with_unit if _unit_of(header[i]) == "counts"]
    return (counts or with_unit)[:1]


def _is_row_number(rows: _Rows) -> bool:
    """Whether the nameless first column is the index that pandas or R writes before a long table."""
    numbers = [tidy(row[0]) for row in rows.cells]
    counts_up = any(numbers == [str(i + first) for i in range(len(numbers))] for first in (0, 1))
    return counts_up and (_names_a_unit(rows.header[-1]) or not is_number(rows.cells[0][1]))


def _stubs(places: list[int], numeric: list[int], rows: _Rows) -> list[int]:
    """The fewest leading columns that include all the text and tell the rows apart."""
    size = max([1, *(n + 1 for n, i in enumerate(places) if i not in numeric)])
    if size == len(places) and len(numeric) == 1:  # the numbers come before the states
        return [i for i in places if i not in numeric]
    fold_cell = rows.sheet._spelling.fold

    def are_distinct(columns: list[int]) -> bool:
        key = ("",) * len(columns)
        keys = []
        for row in rows.cells:
            key = tuple(fold_cell(row[i]) or above for i, above in zip(columns, key, strict=True))
            keys.append(key)
        if len(set(keys)) == len(keys):
            return True
        # "Subtotal" may stand on several rows.
        keys = [key for key in keys if not names_total(key[-1])] or keys
        return len(set(keys)) == len(keys)

    def has_few_values(i: int) -> bool:
        return 2 * len({fold_cell(row[i]) for row in rows.cells}) <= len(rows.cells) + 1

    while (
        size < len(places) - 1 and not are_distinct(places[:size]) and has_few_values(places[size])
    ):
        size += 1
    return places[:size]


def _keys(rows: _Rows, stubs: list[int]) -> list[tuple[str, ...]]:
    """Each row's states. A leading blank repeats the state above, as under a merged cell."""
    keys = []
    above = [""] * len(stubs)
    for row in rows.cells:
        states = [rows.sheet._spelling.tidy(row[i]) for i in stubs]
        first = next((i for i, state in enumerate(states) if state), 0)
        states[:first] = above[:first]
        keys.append(tuple(states))
        above = states
    return keys


def _grid(rows: _Rows, stubs: list[int], values: list[int], top: str | None) -> Arrangement:
    sheet, header = rows.sheet, rows.header
    sides: list[str | None] = [header[i] for i in stubs]
    tops = [_PERCENT.sub("", header[i]) or header[i] for i in values]
    percent = tops != [header[i] for i in values] or bool(_PERCENT.search(header[stubs[-1]]))
    corner = _CORNER.split(_PERCENT.sub("", header[stubs[-1]]))
    assigned = [
        _ASSIGNMENT.fullmatch(cell)
        for cell in tops
        if not names_total(cell) and fold(cell) != "all"
    ]
    names = {match[1] if match else None for match in assigned}
    spanners = [cell for row in sheet.preamble[-1:] for cell in row[values[0] :] if tidy(cell)]
    if len(names) == 1 and None not in names:
        top = names.pop()
        tops = [_ASSIGNMENT.sub(r"\2", cell) for cell in tops]
    elif len(corner) == 2 and "\\" in header[stubs[-1]]:
        sides[-1], top = corner
    elif len(set(map(fold, spanners))) == 1 and fold(spanners[0]) != "column labels":
        top = sheet._spelling.tidy(spanners[0])
    elif len(corner) == 2 and all(corner) and top is None:
        sides[-1], top = corner
    if header[stubs[0]] == unnamed(stubs[0]) or fold(header[stubs[0]]) == "row labels":
        sides[0] = None
    if blank := [i for i in values if header[i] == unnamed(i)]:
        raise ValueError(
            f"{sheet.name}, line {sheet.header_line}: column {blank[0] + 1} has no name."
        )
    entries = [
        Entry((*key, state), (row[i],), line)
        for key, row, line in zip(_keys(rows, stubs), rows.cells, rows.lines, strict=True)
        for i, state in zip(values, tops, strict=True)
    ]
    return Arrangement([*sides, top], entries, "percent" if percent else None, is_grid=True)

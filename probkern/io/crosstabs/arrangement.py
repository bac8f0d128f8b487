"""Tell how a cross-tabulation is laid out, and list its cells one by one."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._run.checks import listing
from ...columns.numbers import is_number
from ...columns.spelling import fold, tidy
from ...columns.totals import names_total
from ..tables.reader import unnamed
from ..tables.sheet import Sheet, spelling_of
from .cells import Entry, fraction_in, is_meant_for_numbers
from .headings import PERCENT, bare_label, names_a_unit, paired_counts, size_in_label, unit_of
from .options import Options

# Each pattern enters a run of spaces only at its start, or a long run would cost its square.
_ASSIGNMENT = re.compile(r"^([^\W\d][\w ]*?)(?<! )\s*[=:]\s*(.+)")
_CORNER = re.compile(r"(?:(?<!\s)\s+)?(?:\\|/|\s(?:x|×|by)\s)\s*")
_DENOMINATOR = "denominator"


@dataclass
class Arrangement:
    variables: list[str | None]  # None where a grid does not name its side or its top
    entries: list[Entry]
    unit: str | None
    is_grid: bool
    # The sizes that labels state, as "Men (n=325)" does, by axis and state.
    sizes: dict[tuple[int, str], str] = field(default_factory=dict)


class Remarks(NamedTuple):
    """A note: a grid has columns of text to the right of its numbers."""

    file: str
    columns: list[str]

    def __str__(self) -> str:
        return f"{self.file}: passed over the text in {listing(self.columns)}."


class Rows(NamedTuple):
    """A sheet's cells under their header."""

    sheet: Sheet
    header: list[str]
    written: list[str]  # the header, with any "n (%)" and "(n=325)"
    cells: list[list[str]]
    lines: list[int]
    places: list[int]  # the columns that belong to the table
    numeric: list[int]  # those of them that hold numbers
    top: str | None  # the variable across the top, if a line of its own names it
    notes: list[Remarks]


def read_rows(sheet: Sheet) -> Rows:
    written, cells, lines = list(sheet.columns), sheet.cells.tolist(), sheet.lines.tolist()
    top = None
    if len(cells) > 1 and cells[0][0].strip() and not "".join(cells[0][1:]).strip():
        # pandas prints the top's name in the corner, and the side's on a line of its own.
        top = bare_label(written[0])
        written[0] = spelling_of(sheet).tidy(cells[0][0])
        cells, lines = cells[1:], lines[1:]
    _unbracket_sizes(written, cells)
    written, cells = _split_fractions(written, cells)
    header = list(map(bare_label, written))
    places = list(range(len(header)))
    if len(header) > 2 and header[0] == unnamed(0) and _is_row_number(header, cells):
        places = places[1:]
    numeric = [i for i in places if is_meant_for_numbers([row[i] for row in cells])]
    if len(places) < 2 or not numeric:
        raise ValueError(
            f"{sheet.name} has no column of counts, shares or percentages beside its states. Give "
            "one row for each cell, or a grid. To count rows of data, use Marginals.from_data."
        )
    places, numeric, remarks = _placed_by_corner(header, cells, places, numeric)
    if counts := paired_counts([header[i] for i in numeric]):
        for place, state in counts.items():
            header[numeric[place]] = state
        percentages = {i for place, i in enumerate(numeric) if place not in counts}
        places = [i for i in places if i not in percentages]
        numeric = [i for i in numeric if i not in percentages]
    notes = [Remarks(sheet.name, [header[i] for i in remarks])] if remarks else []
    return Rows(sheet, header, written, cells, lines, places, numeric, top, notes)


def _unbracket_sizes(headings: list[str], cells: list[list[str]]) -> None:
    """Some reports put each number in brackets, in the row or the column called N."""
    for row in cells:
        for i, heading in enumerate(headings):
            if row[i].startswith("(") and any(
                fold(s).strip("()") == "n" for s in (heading, row[0])
            ):
                row[i] = row[i].strip("() ")


def _split_fractions(
    headings: list[str], cells: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    """A last column of cells such as "45/120" is two columns, if no other has numbers."""
    fractions = [fraction_in(row[-1]) for row in cells]
    has_other_numbers = any(is_number(cell) or fraction_in(cell) for cell in cells[0][1:-1])
    if len(headings) < 2 or not all(fractions) or has_other_numbers:
        return headings, cells
    split = [[*row[:-1], *(pair or ())] for row, pair in zip(cells, fractions, strict=True)]
    return [*headings, _DENOMINATOR], split


def _placed_by_corner(
    header: list[str], cells: list[list[str]], places: list[int], numeric: list[int]
) -> tuple[list[int], list[int], list[int]]:
    """The table's columns, those of numbers, and those of remarks.

    A grid's corner, the one heading with a backslash, is its last column of states wherever it stands.
    """
    corners = [i for i in places if "\\" in header[i]]
    if len(corners) != 1:
        return places, numeric, []
    (corner,) = corners
    numeric = [i for i in numeric if i != corner] or numeric
    if corner == places[-1] and numeric == places[:-1]:
        return [corner, *numeric], numeric, []
    remarks = [i for i in places if i > max(corner, *numeric) and _has_no_digits(cells, i)]
    places = [i for i in places if i not in remarks]
    if len(places) - places.index(corner) > 2:
        numeric = [i for i in places if i > corner or i in numeric]
    return places, numeric, remarks


def _has_no_digits(cells: list[list[str]], column: int) -> bool:
    return not any(row[column].strip()[:1].isdigit() for row in cells)


def find_arrangement(rows: Rows, options: Options) -> Arrangement:
    """One row a cell, if one column holds the numbers; a grid, if several do."""
    sheet, header, places, numeric = rows.sheet, rows.header, rows.places, rows.numeric
    value = options.value
    with_unit = [i for i in numeric if unit_of(header[i])]
    values = [i for i in places if value is not None and fold(header[i]) == fold(value)]
    values = values or _named_values(header, with_unit)
    if values:
        stubs = [i for i in places if i not in {*values, *with_unit}]
    else:
        stubs = _stubs(places, numeric, rows)
        values = [i for i in places if i not in stubs]
        if len(values) > 1:
            return as_grid(rows, stubs, values, options)
    if not stubs or not values:
        raise ValueError(
            f"{sheet.name} needs columns of states, and then a column of counts, shares or "
            "percentages. Name that column with `value`."
        )
    entries = [
        Entry(key, tuple(row[i] for i in values), line)
        for key, row, line in zip(row_keys(rows, stubs), rows.cells, rows.lines, strict=True)
    ]
    names = [None if header[i] == unnamed(i) else header[i] for i in stubs]
    names[0] = names[0] or options.down
    unit = unit_of(header[values[0]])
    return Arrangement(names, entries, unit, is_grid=False, sizes=_sizes_in_labels(rows, stubs))


def _sizes_in_labels(rows: Rows, stubs: list[int]) -> dict[tuple[int, str], str]:
    tidy_cell = spelling_of(rows.sheet).tidy
    labels = {(axis, tidy_cell(row[i])) for axis, i in enumerate(stubs) for row in rows.cells}
    return {(axis, bare_label(text)): n for axis, text in labels if (n := size_in_label(text))}


def _named_values(header: list[str], with_unit: list[int]) -> list[int]:
    """The column of numbers, or the low and the high one, if the header leaves no doubt."""
    sure = [i for i in with_unit if names_a_unit(header[i])]
    ends = [i for end in ("low", "high") for i in sure if fold(header[i]).rstrip(")").endswith(end)]
    if len(ends) == 2:
        return ends
    if not sure or len({unit_of(header[i]) for i in sure}) < len(sure):
        return []
    counts = [i for i in with_unit if unit_of(header[i]) == "counts"]
    return (counts or with_unit)[:1]


def _is_row_number(header: list[str], cells: list[list[str]]) -> bool:
    """Whether the nameless first column is the index that pandas or R writes before a long table."""
    numbers = [tidy(row[0]) for row in cells]
    counts_up = any(numbers == [str(i + first) for i in range(len(numbers))] for first in (0, 1))
    return counts_up and (names_a_unit(header[-1]) or not is_number(cells[0][1]))


def _stubs(places: list[int], numeric: list[int], rows: Rows) -> list[int]:
    """The fewest leading columns that include all the text and tell the rows apart."""
    size = max([1, *(n + 1 for n, i in enumerate(places) if i not in numeric)])
    if size == len(places) and len(numeric) == 1:  # the numbers come before the states
        return [i for i in places if i not in numeric]
    fold_cell = spelling_of(rows.sheet).fold

    def has_few_values(i: int) -> bool:
        return 2 * len({fold_cell(row[i]) for row in rows.cells}) <= len(rows.cells) + 1

    while (
        size < len(places) - 1
        and not tell_apart(rows, places[:size])
        and has_few_values(places[size])
    ):
        size += 1
    return places[:size]


def tell_apart(rows: Rows, columns: list[int]) -> bool:
    """Whether no two rows have the same states in these columns."""
    fold_cell = spelling_of(rows.sheet).fold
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


def row_keys(rows: Rows, stubs: list[int]) -> list[tuple[str, ...]]:
    """Each row's states. A leading blank repeats the state above, as under a merged cell."""
    keys = []
    above = [""] * len(stubs)
    for row in rows.cells:
        states = [bare_label(spelling_of(rows.sheet).tidy(row[i])) for i in stubs]
        first = next((i for i, state in enumerate(states) if state), 0)
        states[:first] = above[:first]
        keys.append(tuple(states))
        above = states
    return keys


def as_grid(rows: Rows, stubs: list[int], values: list[int], options: Options) -> Arrangement:
    """`stubs` are the columns of the rows' states, and each of `values` is a state of the top."""
    top = rows.top or options.across
    sheet, header = rows.sheet, rows.header
    sides: list[str | None] = [header[i] for i in stubs]
    tops = [PERCENT.sub("", header[i]) or header[i] for i in values]
    percent = tops != [header[i] for i in values] or bool(PERCENT.search(header[stubs[-1]]))
    corner = _CORNER.split(PERCENT.sub("", header[stubs[-1]]))
    assigned = [
        _ASSIGNMENT.fullmatch(cell)
        for cell in tops
        if not names_total(cell) and fold(cell) != "all"
    ]
    names = {match[1] if match else None for match in assigned}
    spanners = [
        cell for row in sheet.preamble[-1:] for cell in row[max(values[0], 1) :] if tidy(cell)
    ]
    if len(names) == 1 and None not in names:
        top = names.pop()
        tops = [_ASSIGNMENT.sub(r"\2", cell) for cell in tops]
    elif len(corner) == 2 and "\\" in header[stubs[-1]]:
        sides[-1], top = corner
    elif len(set(map(fold, spanners))) == 1 and fold(spanners[0]) != "column labels":
        top = spelling_of(sheet).tidy(spanners[0])
    elif len(corner) == 2 and all(corner) and top is None:
        sides[-1], top = corner
    if header[stubs[0]] == unnamed(stubs[0]) or fold(header[stubs[0]]) == "row labels":
        sides[0] = options.down
    if blank := [i for i in values if header[i] == unnamed(i)]:
        raise ValueError(
            f"{sheet.name}, line {sheet.header_line}: column {blank[0] + 1} has no name."
        )
    entries = [
        Entry((*key, state), (row[i],), line)
        for key, row, line in zip(row_keys(rows, stubs), rows.cells, rows.lines, strict=True)
        for i, state in zip(values, tops, strict=True)
    ]
    sizes = _sizes_in_labels(rows, stubs)
    for i, state in zip(values, tops, strict=True):
        if size := size_in_label(rows.written[i]):
            sizes[len(stubs), state] = size
    unit = "percent" if percent else None
    return Arrangement([*sides, top], entries, unit, is_grid=True, sizes=sizes)

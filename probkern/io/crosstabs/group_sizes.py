"""Find the size of each group in a table that gives parts of it: percentages, shares or events."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from ...bounds.inputs.units import unit_named
from ...columns.numbers import is_number, parse_number
from ...columns.spelling import fold
from ...columns.totals import may_name_total, names_total
from .arrangement import Arrangement, Rows, as_grid, find_arrangement, row_keys, tell_apart
from .cells import Entry, is_nil, numbers_in
from .headings import size_in_label, unit_of
from .options import Options

_PEOPLE = (
    "people|persons|patients|participants|subjects|respondents|residents|inhabitants|individuals"
    "|voters|votes|ballots|pupils|students|households|births|tested|enrolled|randomi[sz]ed"
    "|examined|screened|surveyed|eligible|registered|treated|attempts|pop|applicants|size"
)
_SURE_SIZE = re.compile(
    r"(?:.* )?(?:population|(?!^pop$)pop|at ?risk|denominator|trials|sample size|group size|electorate"
    r"|einwohner|bevölkerung|población|popolazione|população|habitants"
    r"|habitantes|abitanti|inwoners|bevolking|befolkning|ludność|население|人口)(?: (?:n|size|total|\d{4}))?"
)
_POSSIBLE_SIZE = re.compile(
    rf"(?:(?:n|no|num|number|total|all)(?: of)? )?(?:{_PEOPLE})(?: n| total| cast)?"
    r"|(?:(?:un)?weighted |total |row |sample )?(?:n|base)(?: n| total| 100%)?|total \w+"
)
_LEVEL_OF_RISK = re.compile(
    r"(?:not |non )?at ?risk|(?:no|low|medium|moderate|high) risk|safe|secure|healthy|normal|on track"
)
# Numbers in such columns name a group. They count nothing.
_CODE = re.compile(
    r"(?:.* )?(?:year|month|week|age|id|code|fips|geoid|zip|precinct|ward|district|tract|area)"
    r"(?: no| number)?"
)
_SHARE = re.compile(r"0?[.,]\d+|0|1(?:[.,]0+)?")
_WHICH_PERCENTAGE = re.compile(r"\b(?:row|col|column|valid|cum|cumulative|of|total|weighted)\b")


class Certainty(IntEnum):
    """How surely a name is that of the groups' sizes."""

    NONE = 0
    TOTAL = 1  # more often the sum of the other cells
    POSSIBLE = 2  # "N" or "patients", which may be states too
    SURE = 3
    STATED = 4  # by the user


class Groups(NamedTuple):
    """A table as groups, each with its size and a cell for each part."""

    variables: list[str | None]
    axis: int  # the place among `variables` of the one whose states are the parts
    sizes: list[Entry]  # with the states of the other variables
    size_name: str
    certainty: Certainty
    parts: list[str]
    cells: list[list[Entry]]  # for each group and part
    headings: list[str] | None = None  # as written, if each part may be a variable of its own


def _words(name: str) -> str:
    return " ".join(re.sub(r"[._,:=()\[\]-]", " ", fold(name)).split())


def _certainty(name: str, options: Options) -> Certainty:
    if options.out_of is not None and fold(name) == fold(options.out_of):
        return Certainty.STATED
    words = _words(name)
    if options.keeps(name):
        return Certainty.NONE
    if _SURE_SIZE.fullmatch(words) and not re.search(r"%|\b(?:per|pct|percent|share)\b", words):
        return Certainty.SURE
    if _POSSIBLE_SIZE.fullmatch(words):
        return Certainty.POSSIBLE
    return Certainty.TOTAL if names_total(name) else Certainty.NONE


def is_bare_percentage(heading: str) -> bool:
    """Whether it says "percent" or "row %", and not of what."""
    rest = _WHICH_PERCENTAGE.sub("", _words(heading))
    return unit_named(rest) in ("percent", "shares") and fold(heading) != "p"


def possible_groups(rows: Rows, options: Options) -> Iterator[Groups]:
    """Each way in which the file may give its groups' sizes. The numbers must bear one out."""
    labels = {row[i] for row in rows.cells for i in rows.places if i not in rows.numeric[1:]}
    states = [*_levels_of_risk(rows.header[i] for i in rows.numeric), *_levels_of_risk(labels)]
    options = replace(options, keep=(*options.keep, *states))
    yield from _with_size_column(rows, options)
    if any(size_in_label(text) or _certainty(text, options) for text in {*labels, *rows.written}):
        yield from _with_size_labels(find_arrangement(rows, options), options)


def _levels_of_risk(names: Iterable[str]) -> list[str]:
    """Beside "not at risk" or "safe", "at risk" is one more state, and no group's size."""
    levels = [name for name in names if _LEVEL_OF_RISK.fullmatch(_words(name))]
    return levels if len(levels) > 1 else []


def _size_column(rows: Rows, options: Options) -> tuple[int | None, Certainty]:
    """The column with the surest name, and of those the largest."""

    def rank(column: int) -> tuple[Certainty, float]:
        # Of "100% (80)", the size is the part with no sign.
        cells = (sorted(numbers_in(row[column]), key=lambda n: "%" in n) for row in rows.cells)
        texts = [text for numbers in cells for text in numbers[:1]]
        sizes = [parse_number(text, ".") or parse_number(text, ",") or 0 for text in texts]
        if "%" in "".join(texts) or unit_of(rows.header[column]) == "percent":
            return Certainty.NONE, 0
        return _certainty(rows.header[column], options), float(sum(sizes))

    named = [i for i in rows.numeric if _certainty(rows.header[i], options)]
    size = max(named, key=rank, default=None)
    certainty = Certainty.NONE if size is None else rank(size)[0]
    if not certainty:
        return _lone_column_of_counts(rows, options), Certainty.POSSIBLE
    return size, certainty


def _stubs_and_values(rows: Rows, size: int, options: Options) -> tuple[list[int], list[int]]:
    """The columns that name the groups, which may hold numbers too, and those of the parts."""
    stubs = [i for i in rows.places if i not in rows.numeric]
    values = [i for i in rows.numeric if i != size]
    while values and (
        not stubs
        or (values[0] < size and _CODE.fullmatch(_words(rows.header[values[0]])))
        or fold(rows.header[values[0]]) == fold(options.by or "")
        or not tell_apart(rows, stubs)
    ):
        stubs = sorted([*stubs, values.pop(0)])
    if options.value is not None and fold(options.value) in map(fold, rows.header):
        values = [i for i in values if fold(rows.header[i]) == fold(options.value)]
    return stubs, values


def _with_size_column(rows: Rows, options: Options) -> Iterator[Groups]:
    size, certainty = _size_column(rows, options)
    if size is None:
        return
    name = rows.header[size]
    stubs, values = _stubs_and_values(rows, size, options)
    headings = [rows.header[i] for i in values]
    has_counts = any(unit_named(h) == "counts" and not _certainty(h, options) for h in headings)
    if not values or (has_counts and certainty < Certainty.SURE):
        return
    if certainty is Certainty.SURE and all(_are_peers(name, h, options) for h in headings):
        return
    keys = row_keys(rows, stubs)
    sizes = [
        Entry(key, (row[size],), line)
        for key, row, line in zip(keys, rows.cells, rows.lines, strict=True)
    ]
    if len(values) == 1 and is_bare_percentage(headings[0]):
        variables: list[str | None] = [rows.header[i] for i in stubs]
        cells = [s._replace(texts=(r[values[0]],)) for s, r in zip(sizes, rows.cells, strict=True)]
        for axis in reversed(range(len(stubs))):
            by_group = {_without(size.states, axis): size for size in sizes}
            if all(size.texts == by_group[_without(size.states, axis)].texts for size in sizes):
                yield from _pivoted(variables, cells, axis, by_group, name, certainty)
        return
    grid = as_grid(rows, stubs, values, options)
    n = len(values)
    yield Groups(
        variables=grid.variables,
        axis=len(stubs),
        sizes=sizes,
        size_name=name,
        certainty=certainty,
        parts=[entry.states[-1] for entry in grid.entries[:n]],
        cells=[grid.entries[start : start + n] for start in range(0, len(grid.entries), n)],
        headings=headings,
    )


def _are_peers(size: str, other: str, options: Options) -> bool:
    """As "urban population" and "rural population" are. Neither is a part of "total population"."""
    words = {word for word in _words(size).split() if not names_total(word)}
    return _certainty(other, options) is Certainty.SURE and not words <= set(_words(other).split())


def _lone_column_of_counts(rows: Rows, options: Options) -> int | None:
    """Whatever its name, it holds the sizes if several others all hold percentages or shares."""
    stubs = [i for i in rows.places if i not in rows.numeric or i == rows.places[0]]
    values = [i for i in rows.numeric if i not in stubs]
    if len(values) < 3 or options.value is not None or not tell_apart(rows, stubs):
        return None

    def has_parts(column: int) -> bool:
        cells = [row[column].strip() for row in rows.cells]
        are_shares = all(_SHARE.fullmatch(cell) or is_nil(cell) for cell in cells)
        return are_shares or "%" in "".join(cells) or unit_of(rows.header[column]) == "percent"

    counts = [i for i in values if not has_parts(i)]
    parts = [row[i].strip() for i in values if i not in counts for row in rows.cells]
    has_decimals = not all(cell.isdigit() or is_nil(cell) for cell in parts)
    if len(counts) != 1 or not has_decimals or options.keeps(rows.header[counts[0]]):
        return None
    return None if _CODE.fullmatch(_words(rows.header[counts[0]])) else counts[0]


def _with_size_labels(table: Arrangement, options: Options) -> Iterator[Groups]:
    """The sizes are a row such as "N", or stand in the labels, as in "Men (n=325)"."""
    n_axes = len(table.variables)
    if n_axes < 2:
        return
    for axis in range(n_axes):
        labels = dict.fromkeys(entry.states[axis] for entry in table.entries)
        name = max(labels, key=lambda label: _certainty(label, options))
        sizes = {_without(e.states, axis): e for e in table.entries if e.states[axis] == name}
        certainty = _certainty(name, options)
        if certainty and all(
            is_number(e.texts[0]) and "%" not in e.texts[0] for e in sizes.values()
        ):
            cells = [entry for entry in table.entries if entry.states[axis] != name]
            is_at_risk = table.is_grid and _is_row_at_risk(table.variables[axis], labels, options)
            yield from _pivoted(table.variables, cells, axis, sizes, name, certainty, is_at_risk)
        sizes = {
            _without(entry.states, axis): entry._replace(texts=(table.sizes[other, state],))
            for entry in table.entries
            for other, state in enumerate(entry.states)
            if n_axes == 2 and other != axis and (other, state) in table.sizes
        }
        yield from _pivoted(table.variables, table.entries, axis, sizes, "n", Certainty.POSSIBLE)


def _is_row_at_risk(variable: str | None, labels: Iterable[str], options: Options) -> bool:
    """Whether one row is the number at risk and the others are events, and not a variable's states."""
    is_asked = options.asks_about(variable)
    sure = [label for label in labels if _certainty(label, options) >= Certainty.SURE]
    # "At risk" is a state of a variable called "risk".
    return len(sure) == 1 and not is_asked and _words(variable or "") not in _words(sure[0]).split()


def _without(states: tuple[str, ...], axis: int) -> tuple[str, ...]:
    return states[:axis] + states[axis + 1 :]


def _pivoted(
    variables: list[str | None],
    entries: list[Entry],
    axis: int,
    sizes: dict[tuple[str, ...], Entry],
    size_name: str,
    certainty: Certainty,
    is_at_risk: bool = False,
) -> Iterator[Groups]:
    """Group the entries by their states on the other axes, if each such group has a size."""
    parts = list(dict.fromkeys(entry.states[axis] for entry in entries))
    found: dict[tuple[str, ...], dict[str, Entry]] = {}
    for entry in entries:
        key = _without(entry.states, axis)
        if key in sizes or not any(map(may_name_total, key)):
            cells = found.setdefault(key, {})
            if key not in sizes or cells.setdefault(entry.states[axis], entry) is not entry:
                return
    if found and (len(parts) > 1 or is_at_risk) and len(found) * len(parts) <= 100 * len(entries):
        yield Groups(
            variables=variables,
            axis=axis,
            sizes=[sizes[key]._replace(states=key) for key in found],
            size_name=size_name,
            certainty=certainty,
            parts=parts,
            cells=[
                [cells.get(part, sizes[key]._replace(texts=("0",))) for part in parts]
                for key, cells in found.items()
            ],
            headings=parts if is_at_risk else None,
        )

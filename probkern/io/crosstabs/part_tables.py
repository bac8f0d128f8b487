"""Tables of counts from the parts of groups, read as states or as variables of yes and no."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..._run.checks import listing
from ...bounds.inputs.named_table import Margin, NamedTable, check_size
from ...bounds.inputs.remainders import REMAINDER
from ...bounds.inputs.totals import Body, without_totals
from ...bounds.inputs.units import WHOLES
from ...columns.spelling import fold
from .part_columns import PartColumns, variable_name
from .suppression import SuppressedCells, narrowed
from .values import BlankCells, FileTable, listing_of, policy_for


class PartsOfGroups(NamedTuple):
    """A note: the cells were read as parts of their groups."""

    file: str
    parts: Sequence[str]
    unit: str
    size_name: str
    are_variables: bool

    def __str__(self) -> str:
        unit = "percentages" if self.unit == "percent" else self.unit
        read = f"{self.file}: read {listing(self.parts)} as {unit} out of {self.size_name!r}"
        if self.are_variables:
            return f"{read}. Each such column is a variable with the states 'yes' and 'no'."
        return f"{read}."


class UnusedColumns(NamedTuple):
    """A note: columns that are no part of a group."""

    file: str
    columns: Sequence[str]
    size_name: str

    def __str__(self) -> str:
        return (
            f"{self.file}: passed over {listing(self.columns)}, as no part of {self.size_name!r}."
        )


def as_states(numbers: PartColumns, unit: str, with_remainder: bool = False) -> FileTable:
    """One table, in which the parts are the states of one variable."""
    parts = [numbers.groups.parts[part] for part in numbers.plain]
    notes: list[object] = [
        PartsOfGroups(
            numbers.sheet.name, parts, unit, numbers.groups.size_name, are_variables=False
        )
    ]
    notes += _notes_on_cells(numbers, numbers.plain)
    sizes = numbers.size_ends(unit)
    if unit == "counts":
        ends = numbers.counts(numbers.plain)
    else:
        ends = numbers.ends(numbers.plain, unit, rounded=True) / WHOLES[unit] * sizes[..., None]
    if with_remainder:
        ends = _with_rest(ends, sizes)
        parts.append(REMAINDER)
    if unit != "counts" and not numbers.options.rounded:
        ends[:, numbers.inner] = _whole_counts(ends[:, numbers.inner], sizes[:, numbers.inner])
    if len(set(map(fold, parts))) < len(parts):
        raise ValueError(f"{numbers.sheet.name} has a state twice among {listing(parts)}.")
    counted = numbers.plain if unit == "counts" else []
    variable = numbers.groups.variables[numbers.groups.axis]
    (table,) = _tables(numbers, [(variable, parts, ends)], sizes, counted, notes)
    return table


def as_variables(numbers: PartColumns) -> list[FileTable] | None:
    """A table of yes and no for each part; None if no column is a part of its group."""
    units = numbers.units()
    used = [part for part in numbers.plain if numbers.is_part(part, units[part])]
    if not used:
        return None
    file, size_name = numbers.sheet.name, numbers.groups.size_name
    names = {part: variable_name(numbers.headings[part]) for part in used}
    # "deaths" beside "deaths (%)" says it all.
    by_name = {fold(names[p]): p for p in sorted(used, key=lambda p: units[p] == "counts")}
    used = sorted(by_name.values())
    notes: list[object] = []
    for unit in dict.fromkeys(units[part] for part in used):
        alike = [names[part] for part in used if units[part] == unit]
        notes.append(PartsOfGroups(file, alike, unit, size_name, are_variables=True))
    if unused := [h for part, h in enumerate(numbers.headings) if part not in used]:
        notes.append(UnusedColumns(file, unused, size_name))
    for part in used:
        numbers.columns[part].leave_blanks_open(numbers.sizes.counts[1], units[part])
    notes += _notes_on_cells(numbers, used)
    counted = [part for part in used if units[part] == "counts"]
    sizes = numbers.size_ends("counts" if counted else "shares")
    variables: list[tuple[str | None, list[str], np.ndarray]] = []
    for part in used:
        _check_within(numbers, part, units[part])
        if units[part] == "counts":
            ends = numbers.counts([part])
        else:
            shares = (
                numbers.ends([part], units[part], numbers.options.rounded) / WHOLES[units[part]]
            )
            ends = shares * sizes[..., None]
        ends = np.minimum(ends, sizes[1, :, None])
        variables.append((names[part], ["yes", "no"], _with_rest(ends, sizes)))
    return _tables(numbers, variables, sizes, counted, notes)


def _check_within(numbers: PartColumns, part: int, unit: str) -> None:
    limit = numbers.whole(unit)
    over = np.flatnonzero((numbers.columns[part].values[0] > limit) & numbers.inner)
    if over.size:
        cell, size = numbers.groups.cells[over[0]][part], numbers.groups.sizes[over[0]]
        if unit == "counts":
            name = numbers.groups.size_name
            fault = (
                f"more than the {size.texts[0].strip()} of {name!r}. If {name!r} is a state "
                "and no group's size, name it in `keep`"
            )
        else:
            fault = f"too large for {unit}. Correct it, or say what the numbers are with `unit`"
        raise ValueError(
            f"{numbers.sheet.name}, line {cell.line}: {numbers.headings[part]!r} is "
            f"{cell.texts[0].strip()}, {fault}."
        )


def _notes_on_cells(numbers: PartColumns, parts: Sequence[int]) -> list[object]:
    """On blank and suppressed cells. A blank size is refused."""
    notes: list[object] = []
    columns = [numbers.sizes, *(numbers.columns[part] for part in parts)]
    for entry in compress(numbers.groups.sizes, numbers.inner):
        if not entry.texts[0].strip():
            raise ValueError(
                f"{numbers.sheet.name}, line {entry.line}: {numbers.groups.size_name!r} is blank."
            )
    if lines := [line for column in columns for line in column.blank_lines]:
        notes.append(BlankCells(numbers.sheet.name, len(lines), min(lines)))
    if lines := [line for column in columns for line in column.suppressed_lines]:
        notes.append(SuppressedCells(numbers.sheet.name, len(lines), min(lines)))
    return notes


def _tables(
    numbers: PartColumns,
    variables: list[tuple[str | None, list[str], np.ndarray]],
    sizes: np.ndarray,
    counted: Sequence[int],
    notes: list[object],
) -> list[FileTable]:
    """A table for each (variable, states, ends). The first one takes the notes."""
    groups, file = numbers.groups, numbers.sheet.name
    sides = groups.variables[: groups.axis] + groups.variables[groups.axis + 1 :]
    body = _without_total_groups(numbers, sides, counted)
    rows = body.entries[..., 0]
    sides = [sides[axis] for axis in body.axes[:-1]]
    axis = sum(kept < groups.axis for kept in body.axes[:-1])  # where the parts now stand

    def placed(ends: np.ndarray) -> np.ndarray:
        cells = ends[:, rows]
        cells[:, rows < 0] = 0
        return cells

    others = tuple(i for i in range(len(sides) + 1) if i != axis)
    margin = Margin(others, *placed(sizes))
    tables: list[FileTable] = []
    for variable, states, ends in variables:
        name = f"table {file}" if len(variables) == 1 else f"table {file} ({variable})"
        check_size((*rows.shape, len(states)), name)
        low, high = np.moveaxis(placed(ends), -1, axis + 1)
        over: list[Hashable] = [*sides[:axis], variable, *sides[axis:]]
        labels = (*body.labels[:axis], tuple(states), *body.labels[axis:-1])
        named = NamedTable(tuple(over), labels, low, high, name, counts=True, keeps_counts=True)
        if not numbers.options.rounded and np.array_equal(low, high):
            named = replace(named, high=named.low)
        elif narrowed(low, high, [margin]) is not None:
            named = named.with_margins([margin])
        own_notes = [] if tables else [*notes, *body.notes]
        tables.append(
            FileTable(
                named, "counts", step=1.0, digits=0, notes=own_notes, allows_for_rounding=True
            )
        )
    return tables


def _without_total_groups(
    numbers: PartColumns, sides: list[str | None], counted: Sequence[int]
) -> Body:
    """Set aside the groups that are totals of others, as the sizes and the `counted` parts show.

    Those columns make a last axis, on which nothing is a total.
    """
    shown = [numbers.sizes, *(numbers.columns[p] for p in counted if numbers.columns[p].is_exact)]
    entries = [
        size._replace(states=(*size.states, f"#{i}"))
        for i in range(len(shown))
        for size in numbers.groups.sizes
    ]
    values = np.concatenate([column.counts.mean(axis=0) for column in shown])
    values[np.concatenate([column.is_empty for column in shown])] = np.nan
    step = max(numbers.sizes.step, np.ptp(numbers.sizes.counts, axis=0).max())
    table = listing_of(numbers.sheet, [*sides, None], entries, values, step)
    policy = policy_for(table, numbers.options, is_interval=False)
    policy = replace(policy, kept=[*policy.kept[:-1], table.labels[-1]])
    return without_totals(table, policy)


def _with_rest(ends: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Add a last part, for what the others leave of each group."""
    rest = np.maximum(sizes - ends[::-1].sum(axis=-1), 0)
    return np.concatenate([ends, rest[..., None]], axis=-1)


def _whole_counts(ends: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Narrow the ends to whole counts that sum to the sizes. Weighted percentages may have none."""
    low, high = np.ceil(ends[0] - 1e-9), np.floor(ends[1] + 1e-9)
    found = None if (low > high).any() else narrowed(low, high, [Margin((0,), *sizes)])
    return ends if found is None else np.abs(found)  # `ceil` can leave −0.0

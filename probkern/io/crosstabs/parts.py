"""Counts from the parts of groups whose sizes are known.

The parts are the states of one variable, as row percentages are, or each is a variable of yes and
no, as deaths beside a population are.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..._run.checks import listing
from ...bounds.inputs.named_table import Margin, NamedTable, check_size
from ...bounds.inputs.remainders import REMAINDER
from ...bounds.inputs.rounding import count_step
from ...bounds.inputs.totals import without_totals
from ...bounds.inputs.units import WHOLES
from ...columns.numbers import is_number
from ...columns.spelling import fold
from ...columns.totals import names_total
from ..tables.sheet import Sheet
from .arrangement import Rows
from .cells import CellReader, Entry, is_nil, last_place
from .count_and_percent import separate
from .group_sizes import Certainty, Groups, is_bare_percentage, possible_groups
from .options import Options
from .suppression import SuppressedCells, narrowed
from .values import BlankCells, Numbers, cell_reader, listing_of, policy_for

_PERCENT_SIGN = re.compile(r"^% ?(?=\S)|(?<=[^\s,])[\s,]*[(\[]?%[)\]]?$")
_PERCENT_WORD = re.compile(r"%|percent|per cent|pct", re.IGNORECASE)
_RATE = re.compile(r"(?<![a-z])(?:rate|ratio|per[ _]?\d|mean|median|average|ci|se)(?![a-z])")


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


def read_parts(rows: Rows, options: Options) -> list[Numbers] | None:
    """The tables of a file that gives its groups' sizes; None for any other file."""
    for groups in possible_groups(rows, options):
        tables = _Parts(rows.sheet, groups, options).tables()
        if tables is not None:
            return tables
    return None


class _Parts:
    """The numbers of `Groups`, with a row for each group and a column for each part."""

    def __init__(self, sheet: Sheet, groups: Groups, options: Options) -> None:
        self.sheet, self.groups, self.options = sheet, groups, options
        self.headings = groups.headings or groups.parts
        entries = [entry for row in groups.cells for entry in row]
        self.reader = cell_reader(sheet, [*groups.sizes, *entries], options)
        # A row of totals often has no percentages, or their meaningless sums.
        is_total = [any(map(names_total, size.states)) for size in groups.sizes]
        self.inner = np.logical_not(is_total) | all(is_total)
        self.sizes, *self.columns = (
            _Column(self.reader, cells, self.inner)
            for cells in (groups.sizes, *zip(*groups.cells, strict=True))
        )
        self.plain = [
            part
            for part, heading in enumerate(self.headings)
            if not names_total(groups.parts[part]) and not is_bare_percentage(heading)
        ]
        self.notes: list[object] = []

    def tables(self) -> list[Numbers] | None:
        groups = self.groups
        if not self.plain:
            return None
        is_sure = groups.certainty >= Certainty.SURE and groups.headings is not None
        if not is_sure and not self.sizes.is_whole:
            return None
        if self._are_asked_as_variables():
            return self._as_variables()
        unit = self._unit_of_whole_groups()
        if len(self.plain) > 1 and self._sum_to_sizes():
            if groups.certainty is Certainty.TOTAL or (unit != "percent" and not is_sure):
                return None  # a table of counts, with its totals
            return [self._as_states("percent" if unit == "percent" else "counts")]
        if unit is not None:
            return [self._as_states(unit)]
        return None if groups.headings is None else self._that_do_not_sum(is_sure)

    def _unit_of_whole_groups(self) -> str | None:
        """Percent or shares, if each group's parts sum to 100 or to 1."""
        columns = [self.columns[part] for part in self.plain]
        units = ["percent"]
        if not any(c.has_signs for c in columns) and not all(c.is_whole for c in columns):
            units.append("shares")
        for unit in units if len(columns) > 1 else ():
            if self.options.unit in (None, unit) and not self._rows_off(WHOLES[unit]).size:
                return unit
        return None

    def _that_do_not_sum(self, is_sure: bool) -> list[Numbers] | None:
        """Columns that leave some of each group out, or overlap."""
        groups = self.groups
        asked = {fold(state) for states in self.options.question.values() for state in states}
        are_states = groups.variables[-1] is not None or not asked.isdisjoint(
            map(fold, groups.parts)
        )
        units = self._units()
        unit = units[self.plain[0]]
        is_one_variable = are_states or len(self.plain) > 1
        if self.options.remainder and is_one_variable and len(set(units.values())) == 1:
            limit = self.sizes.counts[1] if unit == "counts" else WHOLES[unit]
            if (self._sums(unit)[0] <= limit + 1e-9)[self.inner].all():
                return [self._as_states(unit, with_remainder=True)]
        if set(units.values()) != {"counts"}:
            if are_states and unit != "counts" and len(self.plain) > 1:
                self._refuse_sum(unit)
            return self._as_variables()
        if is_sure:
            # Asked about their variable, "cases, general population" are two states.
            is_asked = fold(groups.variables[groups.axis] or "") in map(fold, self.options.question)
            is_pair = len(self.plain) == 1 and groups.certainty is Certainty.SURE
            return None if is_asked and is_pair else self._as_variables()
        are_letters = all(len(groups.parts[part]) == 1 for part in self.plain)
        fit = all((self.columns[p].counts[0] <= self.sizes.counts[1]).all() for p in self.plain)
        is_wrong_total = groups.certainty is Certainty.TOTAL and len(self.plain) > 1
        if are_letters or is_wrong_total or not fit:
            return None
        if not are_states:
            return self._as_variables()
        if fold(groups.size_name) == "n" and len(self.plain) == 1:  # or it would be "no"
            self._refuse_sum("counts")
        return None

    def _are_asked_as_variables(self) -> bool:
        names = {fold(_variable_name(heading)) for heading in self.groups.headings or ()}
        return not names.isdisjoint(map(fold, self.options.question))

    def _ends(self, parts: Sequence[int], unit: str, rounded: bool) -> np.ndarray:
        """The low and the high ends, each with a row for each group."""
        columns = [self.columns[part] for part in parts]
        ends = np.stack([c.counts if unit == "counts" else c.values for c in columns], axis=-1)
        if rounded:
            step = min(column.step for column in columns)
            ends = np.maximum(ends + np.reshape([-step / 2, step / 2], (2, 1, 1)), 0)
        return ends

    def _sums(self, unit: str) -> np.ndarray:
        return self._ends(self.plain, unit, rounded=unit != "counts").sum(axis=-1)

    def _sum_to_sizes(self) -> bool:
        """But for what rounding or disclosure control leaves."""
        (least, most), (small, large) = self._sums("counts"), self.sizes.counts
        is_whole = all(self.columns[part].is_whole for part in self.plain)
        slack = 0.005 * large + len(self.plain) * (2.5 if is_whole else 0.5)
        if self.groups.certainty >= Certainty.SURE and not self.options.rounded:
            slack = np.minimum(
                slack, 0.01 * large
            )  # events in small groups may come near by chance
        is_near = ((least <= large + slack) & (small - slack <= most))[self.inner].all()
        is_short = self.options.remainder and (most < small).any() and (least <= large).all()
        return bool(is_near and not is_short)

    def _rows_off(self, whole: float) -> np.ndarray:
        """The groups whose parts do not sum to `whole`."""
        least, most = self._ends(self.plain, "percent", rounded=False).sum(axis=-1)
        step = min(self.columns[part].step for part in self.plain)
        slack = min(len(self.plain) * step / 2, whole / 10) + 1e-6 * whole
        is_off = (least > whole + slack) | (most < whole - slack)
        return np.flatnonzero(is_off & self.inner & (self.sizes.counts[1] > 0))

    def _refuse_sum(self, unit: str) -> None:
        least = self._ends(self.plain, unit, rounded=False)[0].sum(axis=-1)
        if unit == "counts":
            row = int(np.argmax(self.sizes.counts[0] - least))
            whole = self.sizes.counts[0, row]
        else:
            row, whole = int(self._rows_off(WHOLES[unit])[0]), WHOLES[unit]
        advice = "If a state is left out, add `remainder=True`."
        if least[row] > whole:
            name = _variable_name(self.headings[self.plain[0]])
            advice = f"If they overlap, ask about each column by its name, as in {name}=yes."
        raise ValueError(
            f"{self.sheet.name}, line {self.groups.sizes[row].line}: the cells sum to "
            f"{least[row]:.8g}, not to {whole:.8g}. {advice}"
        )

    def _units(self) -> dict[int, str]:
        """The unit of each column. "Pct" often heads shares, so the numbers have their say."""
        units = {}
        unsure = []
        has_percentages = any(not c.is_whole and 1 < c.typical <= 100 for c in self.columns)
        for part in self.plain:
            column, heading = self.columns[part], self.headings[part]
            # 60.0 is a count as pandas writes it, unless it stands beside 70.5.
            shows_decimals = not column.is_whole or (column.step < 1 and has_percentages)
            if column.has_signs:
                units[part] = "percent"
            elif self.options.unit is not None:
                units[part] = self.options.unit
            elif column.typical > 100 or not (shows_decimals or _PERCENT_WORD.search(heading)):
                units[part] = "counts"
            elif "%" in heading:
                units[part] = "percent"
            else:
                unsure.append(part)
        return units | {part: self._unit_among(part, unsure) for part in unsure}

    def _unit_among(self, part: int, others: list[int]) -> str:
        """Numbers below 1 are shares, unless most columns of their kind show them to be percentages."""
        if self.columns[part].typical > 1:
            return "percent"
        says_percent = [bool(_PERCENT_WORD.search(heading)) for heading in self.headings]
        larger = [
            self.columns[other].typical > 1
            for other in others
            if says_percent[other] == says_percent[part]
            and not _RATE.search(fold(self.headings[other]))
        ]
        if any(larger) and (says_percent[part] or 2 * sum(larger) > len(larger)):
            return "percent"
        if any(larger) and 2 * sum(larger) == len(larger):
            raise ValueError(
                f"{self.sheet.name}: {self.headings[part]!r} may hold shares or percentages. Say "
                "which with `unit`."
            )
        return "shares"

    def _as_states(self, unit: str, with_remainder: bool = False) -> Numbers:
        parts = [self.groups.parts[part] for part in self.plain]
        self.notes.append(PartsOfGroups(self.sheet.name, parts, unit, self.groups.size_name, False))
        self._note_cells(self.plain)
        sizes = self._sizes(unit)
        if unit == "counts":
            ends = self._counts(self.plain)
        else:
            ends = self._ends(self.plain, unit, rounded=True) / WHOLES[unit] * sizes[..., None]
        if with_remainder:
            ends = _with_rest(ends, sizes)
            parts.append(REMAINDER)
        if unit != "counts" and not self.options.rounded:
            ends[:, self.inner] = _whole_counts(ends[:, self.inner], sizes[:, self.inner])
        if len(set(map(fold, parts))) < len(parts):
            raise ValueError(f"{self.sheet.name} has a state twice among {listing(parts)}.")
        counted = self.plain if unit == "counts" else []
        return self._tables(
            [(self.groups.variables[self.groups.axis], parts, ends)], sizes, counted
        )[0]

    def _as_variables(self) -> list[Numbers] | None:
        units = self._units()
        used = [part for part in self.plain if self._is_part(part, units[part])]
        if not used:
            return None
        file, size_name = self.sheet.name, self.groups.size_name
        names = {part: _variable_name(self.headings[part]) for part in used}
        # "deaths" beside "deaths (%)" says it all.
        by_name = {fold(names[p]): p for p in sorted(used, key=lambda p: units[p] == "counts")}
        used = sorted(by_name.values())
        for unit in dict.fromkeys(units[part] for part in used):
            alike = [names[part] for part in used if units[part] == unit]
            self.notes.append(PartsOfGroups(file, alike, unit, size_name, True))
        if unused := [h for part, h in enumerate(self.headings) if part not in used]:
            self.notes.append(UnusedColumns(file, unused, size_name))
        for part in used:
            self.columns[part].leave_blanks_open(self.sizes.counts[1], units[part])
        self._note_cells(used)
        counted = [part for part in used if units[part] == "counts"]
        sizes = self._sizes("counts" if counted else "shares")
        variables: list[tuple[str | None, list[str], np.ndarray]] = []
        for part in used:
            self._check_within(part, units[part])
            if units[part] == "counts":
                ends = self._counts([part])
            else:
                shares = self._ends([part], units[part], self.options.rounded) / WHOLES[units[part]]
                ends = shares * sizes[..., None]
            ends = np.minimum(ends, sizes[1, :, None])
            variables.append((names[part], ["yes", "no"], _with_rest(ends, sizes)))
        return self._tables(variables, sizes, counted)

    def _is_part(self, part: int, unit: str) -> bool:
        """A rate may be per thousand, and an income is no part of a population."""
        column, heading = self.columns[part], self.headings[part]
        is_stated = column.has_signs or _PERCENT_WORD.search(heading) or self.options.unit
        if _RATE.search(fold(heading)) and not is_stated:
            return False
        whole = self.sizes.counts[1] if unit == "counts" else WHOLES[unit]
        return len(self.plain) == 1 or (column.counts[0] <= whole).mean() > 0.5

    def _check_within(self, part: int, unit: str) -> None:
        limit = self.sizes.counts[1] if unit == "counts" else WHOLES[unit]
        over = np.flatnonzero((self.columns[part].values[0] > limit) & self.inner)
        if over.size:
            cell, size = self.groups.cells[over[0]][part], self.groups.sizes[over[0]]
            if unit == "counts":
                name = self.groups.size_name
                fault = (
                    f"more than the {size.texts[0].strip()} of {name!r}. If {name!r} is a state "
                    "and no group's size, name it in `keep`"
                )
            else:
                fault = f"too large for {unit}. Correct it, or say what the numbers are with `unit`"
            raise ValueError(
                f"{self.sheet.name}, line {cell.line}: {self.headings[part]!r} is "
                f"{cell.texts[0].strip()}, {fault}."
            )

    def _half_step(self) -> float:
        """How far the counts may be from the true ones."""
        if not self.options.rounded:
            return 0.0
        exact = [c.counts[0] for c in (self.sizes, *self.columns) if c.is_whole and c.is_exact]
        cells = np.concatenate([np.zeros(1), *exact])
        return count_step(NamedTable((), None, cells, cells, "", counts=True), True) / 2

    def _counts(self, parts: Sequence[int]) -> np.ndarray:
        spread = self._half_step() * np.reshape([-1, 1], (2, 1, 1))
        return np.maximum(self._ends(parts, "counts", rounded=False) + spread, 0)

    def _sizes(self, unit: str) -> np.ndarray:
        """Beside percentages, it is they that were rounded."""
        half = self._half_step() if unit == "counts" else 0.0
        return np.maximum(self.sizes.counts + np.reshape([-half, half], (2, 1)), 0)

    def _note_cells(self, parts: Sequence[int]) -> None:
        columns = [self.sizes, *(self.columns[part] for part in parts)]
        for entry in compress(self.groups.sizes, self.inner):
            if not entry.texts[0].strip():
                raise ValueError(
                    f"{self.sheet.name}, line {entry.line}: {self.groups.size_name!r} is blank."
                )
        if lines := [line for column in columns for line in column.blank_lines]:
            self.notes.append(BlankCells(self.sheet.name, len(lines), min(lines)))
        if lines := [line for column in columns for line in column.suppressed_lines]:
            self.notes.append(SuppressedCells(self.sheet.name, len(lines), min(lines)))

    def _tables(
        self,
        variables: list[tuple[str | None, list[str], np.ndarray]],
        sizes: np.ndarray,
        counted: Sequence[int],
    ) -> list[Numbers]:
        """Set aside the groups that are totals of others, as the columns of counts show."""
        groups, file = self.groups, self.sheet.name
        sides = groups.variables[: groups.axis] + groups.variables[groups.axis + 1 :]
        shown = [self.sizes, *(self.columns[p] for p in counted if self.columns[p].is_exact)]
        entries = [
            size._replace(states=(*size.states, f"#{i}"))
            for i in range(len(shown))
            for size in groups.sizes
        ]
        values = np.concatenate([column.counts.mean(axis=0) for column in shown])
        values[np.concatenate([column.is_empty for column in shown])] = np.nan
        step = max(self.sizes.step, np.ptp(self.sizes.counts, axis=0).max())
        table = listing_of(self.sheet, [*sides, None], entries, values, step)
        policy = policy_for(table, self.options, is_interval=False)
        policy = replace(policy, kept=[*policy.kept[:-1], table.labels[-1]])
        body = without_totals(table, policy)
        rows = body.entries[..., 0]
        sides = [sides[axis] for axis in body.axes[:-1]]
        axis = sum(axis < groups.axis for axis in body.axes[:-1])

        def placed(ends: np.ndarray) -> np.ndarray:
            cells = ends[:, rows]
            cells[:, rows < 0] = 0
            return cells

        others = tuple(i for i in range(len(sides) + 1) if i != axis)
        margin = Margin(others, *placed(sizes))
        tables: list[Numbers] = []
        for variable, states, ends in variables:
            name = f"table {file}" if len(variables) == 1 else f"table {file} ({variable})"
            check_size((*rows.shape, len(states)), name)
            low, high = np.moveaxis(placed(ends), -1, axis + 1)
            over: list[Hashable] = [*sides[:axis], variable, *sides[axis:]]
            labels = (*body.labels[:axis], tuple(states), *body.labels[axis:-1])
            named = NamedTable(tuple(over), labels, low, high, name, counts=True, keeps_counts=True)
            if not self.options.rounded and np.array_equal(low, high):
                named = replace(named, high=named.low)
            elif narrowed(low, high, [margin]) is not None:
                named = named.with_margins([margin])
            notes = [] if tables else [*self.notes, *body.notes]
            tables.append(Numbers(named, "counts", 1.0, 0, notes, allows_for_rounding=True))
        return tables


class _Column:
    """The cells of one part. Each array has their low ends, and then their high ends."""

    def __init__(self, reader: CellReader, entries: Sequence[Entry], inner: np.ndarray) -> None:
        entries, _ = separate(entries, reader.decimal)
        cells = [(entry.texts[0], entry.line) for entry in entries]
        ends = [reader.ends(text, line, is_count=False) for text, line in cells]
        self.values = np.array(ends, float).T
        self.counts = self.values.copy()
        for row in np.flatnonzero(self.values[0] < self.values[1]).tolist():
            self.counts[:, row] = reader.ends(*cells[row], is_count=True)
        self.step = last_place([high for _, high in compress(ends, inner)])
        self.is_whole = bool((self.values[:, inner] % 1 == 0).all())
        self.typical = np.quantile(self.values[1, inner], 0.9, method="higher")  # of the largest
        self.has_signs = any("%" in text for text, _ in compress(cells, inner))
        self.blank_lines = [line for text, line in compress(cells, inner) if is_nil(text)]
        self.is_empty = np.array([not text.strip() for text, _ in cells])
        self.suppressed_lines = [n for t, n in cells if not is_number(t) and reader.limits(t)]
        self._empty_lines = [line for text, line in compress(cells, inner) if not text.strip()]

    @property
    def is_exact(self) -> bool:
        return not self.suppressed_lines and not self.is_empty.any()

    def leave_blanks_open(self, sizes: np.ndarray, unit: str) -> None:
        """No sum shows that an empty cell is 0, so it may be anything."""
        most = sizes[self.is_empty] if unit == "counts" else WHOLES[unit]
        self.values[1, self.is_empty] = self.counts[1, self.is_empty] = most
        self.blank_lines = sorted({*self.blank_lines} - {*self._empty_lines})
        self.suppressed_lines += self._empty_lines


def _variable_name(heading: str) -> str:
    return _PERCENT_SIGN.sub("", heading)


def _with_rest(ends: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Add a last part, for what the others leave of each group."""
    rest = np.maximum(sizes - ends[::-1].sum(axis=-1), 0)
    return np.concatenate([ends, rest[..., None]], axis=-1)


def _whole_counts(ends: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Narrow the ends to whole counts that sum to the sizes. Weighted percentages may have none."""
    low, high = np.ceil(ends[0] - 1e-9), np.floor(ends[1] + 1e-9)
    found = None if (low > high).any() else narrowed(low, high, [Margin((0,), *sizes)])
    return ends if found is None else np.abs(found)

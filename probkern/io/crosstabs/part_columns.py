"""The numbers in a table of groups and their parts: their ends, their sums and their units."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ...bounds.inputs.named_table import NamedTable
from ...bounds.inputs.rounding import count_step
from ...bounds.inputs.units import WHOLES
from ...columns.numbers import is_number
from ...columns.spelling import fold
from ...columns.totals import names_total
from ..tables.sheet import Sheet
from .cells import CellReader, Entry, is_nil, last_place
from .count_and_percent import separate
from .group_sizes import Certainty, Groups, is_bare_percentage
from .options import Options
from .values import cell_reader

_PERCENT_SIGN = re.compile(r"^% ?(?=\S)|(?<=[^\s,])[\s,]*[(\[]?%[)\]]?$")
_PERCENT_WORD = re.compile(r"%|percent|per cent|pct", re.IGNORECASE)
_RATE = re.compile(r"(?<![a-z])(?:rate|ratio|per[ _]?\d|mean|median|average|ci|se)(?![a-z])")


class PartColumns:
    """The numbers of `Groups`, with a row for each group and a column for each part."""

    def __init__(self, sheet: Sheet, groups: Groups, options: Options) -> None:
        self.sheet, self.groups, self.options = sheet, groups, options
        self.headings = groups.headings or groups.parts
        entries = [entry for row in groups.cells for entry in row]
        reader = cell_reader(sheet, [*groups.sizes, *entries], options)
        # A row of totals often has no percentages, or their meaningless sums.
        is_total = [any(map(names_total, size.states)) for size in groups.sizes]
        self.inner = np.logical_not(is_total) | all(is_total)  # the groups that are not totals
        self.sizes, *self.columns = (
            _Column(reader, cells, self.inner)
            for cells in (groups.sizes, *zip(*groups.cells, strict=True))
        )
        # The parts that are no totals, and no percentages of a column beside them.
        self.plain = [
            part
            for part, heading in enumerate(self.headings)
            if not names_total(groups.parts[part]) and not is_bare_percentage(heading)
        ]

    def ends(self, parts: Sequence[int], unit: str, rounded: bool) -> np.ndarray:
        """The low and the high ends, each with a row for each group."""
        columns = [self.columns[part] for part in parts]
        ends = np.stack([c.counts if unit == "counts" else c.values for c in columns], axis=-1)
        if rounded:
            step = min(column.step for column in columns)
            ends = np.maximum(ends + np.reshape([-step / 2, step / 2], (2, 1, 1)), 0)
        return ends

    def whole(self, unit: str) -> np.ndarray | float:
        """The most that a part of each group can be."""
        return self.sizes.counts[1] if unit == "counts" else WHOLES[unit]

    def sums(self, unit: str) -> np.ndarray:
        return self.ends(self.plain, unit, rounded=unit != "counts").sum(axis=-1)

    def counts(self, parts: Sequence[int]) -> np.ndarray:
        spread = self._half_step() * np.reshape([-1, 1], (2, 1, 1))
        return np.maximum(self.ends(parts, "counts", rounded=False) + spread, 0)

    def size_ends(self, unit: str) -> np.ndarray:
        """The ends of the groups' sizes. Beside percentages they are exact, as those were rounded."""
        half = self._half_step() if unit == "counts" else 0.0
        return np.maximum(self.sizes.counts + np.reshape([-half, half], (2, 1)), 0)

    def _half_step(self) -> float:
        """How far the counts may be from the true ones."""
        if not self.options.rounded:
            return 0.0
        exact = [c.counts[0] for c in (self.sizes, *self.columns) if c.is_whole and c.is_exact]
        cells = np.concatenate([np.zeros(1), *exact])
        return count_step(NamedTable((), None, cells, cells, "", counts=True), True) / 2

    def sum_to_sizes(self) -> bool:
        """Whether each group's parts sum to its size, but for what rounding or disclosure control leaves."""
        (least, most), (small, large) = self.sums("counts"), self.sizes.counts
        is_whole = all(self.columns[part].is_whole for part in self.plain)
        slack = 0.005 * large + len(self.plain) * (2.5 if is_whole else 0.5)
        if self.groups.certainty >= Certainty.SURE and not self.options.rounded:
            # Events in small groups may come near by chance.
            slack = np.minimum(slack, 0.01 * large)
        is_near = ((least <= large + slack) & (small - slack <= most))[self.inner].all()
        is_short = self.options.remainder and (most < small).any() and (least <= large).all()
        return bool(is_near and not is_short)

    def rows_off(self, whole: float) -> np.ndarray:
        """The groups whose parts do not sum to `whole`."""
        least, most = self.ends(self.plain, "percent", rounded=False).sum(axis=-1)
        step = min(self.columns[part].step for part in self.plain)
        slack = min(len(self.plain) * step / 2, whole / 10) + 1e-6 * whole
        is_off = (least > whole + slack) | (most < whole - slack)
        return np.flatnonzero(is_off & self.inner & (self.sizes.counts[1] > 0))

    def unit_of_whole_groups(self) -> str | None:
        """Percent or shares, if each group's parts sum to 100 or to 1."""
        columns = [self.columns[part] for part in self.plain]
        if len(columns) < 2:
            return None
        units = ["percent"]
        if not any(c.has_signs for c in columns) and not all(c.is_whole for c in columns):
            units.append("shares")
        for unit in units:
            if self.options.unit in (None, unit) and not self.rows_off(WHOLES[unit]).size:
                return unit
        return None

    def units(self) -> dict[int, str]:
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

    def is_part(self, part: int, unit: str) -> bool:
        """A rate may be per thousand, and an income is no part of a population."""
        column, heading = self.columns[part], self.headings[part]
        is_stated = column.has_signs or _PERCENT_WORD.search(heading) or self.options.unit
        if _RATE.search(fold(heading)) and not is_stated:
            return False
        whole = self.whole(unit)
        return len(self.plain) == 1 or (column.counts[0] <= whole).mean() > 0.5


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


def variable_name(heading: str) -> str:
    """The heading without its per cent sign."""
    return _PERCENT_SIGN.sub("", heading)

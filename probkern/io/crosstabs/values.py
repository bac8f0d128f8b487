"""Turn the cells of a cross-tabulation into numbers: their unit, their digits and their totals."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ...bounds.inputs.named_table import Blank, NamedTable, check_size, number_labels
from ...bounds.inputs.rounding import rounding_steps, widened
from ...bounds.inputs.total_notes import Finding
from ...bounds.inputs.totals import (
    Body,
    Listing,
    Policy,
    percentages_within,
    without_totals,
)
from ...bounds.inputs.units import WHOLES
from ...columns.numbers import decimal_evidence, parse_number
from ...columns.totals import may_name_total
from ..tables.sheet import Sheet, spelling_of
from .arrangement import Arrangement
from .cells import CellReader, Entry, is_nil, last_place, numbers_in, pair_in
from .count_and_percent import check_percentages, separate
from .options import Options
from .suppression import SuppressedCells, UnusedTotals, narrowed, published_margins


class BlankCells(NamedTuple):
    """A note: cells with no number were read as 0."""

    file: str
    n_cells: int
    first_line: int

    def __str__(self) -> str:
        return f"{self.file}: read {self.n_cells} blank cells as 0, from line {self.first_line} on."


class FileTable(NamedTuple):
    """A file's table in its own unit. A variable that the file does not name is None."""

    table: NamedTable
    unit: str
    step: float  # the last digit that is written
    digits: int  # the most significant digits that a cell has
    notes: list[object]
    allows_for_rounding: bool = False  # the table has been widened already, if that was asked for

    def with_rounding(self, count_step: int) -> NamedTable:
        """Widen each cell to the values that round to it."""
        step = count_step if count_step > 1 else self.step
        low, high = self.table.low, self.table.high
        return replace(
            self.table,
            low=widened(low, rounding_steps(low, step, self.digits))[0],
            high=widened(high, rounding_steps(high, step, self.digits))[1],
        )


def read_numbers(sheet: Sheet, arrangement: Arrangement, options: Options) -> FileTable:
    reader = cell_reader(sheet, arrangement.entries, options)
    entries, percentages = separate(arrangement.entries, reader.decimal)
    unit = options.unit
    if percentages:
        unit = "counts"
    elif unit is None:
        unit = "percent" if _has_percent_signs(entries) else arrangement.unit
    numbers, step = _written_numbers(reader, entries, unit)
    ends = np.array(numbers, float).T
    is_interval = len(entries[0].texts) > 1  # it has a column of low ends, and one of high ends
    widths = np.zeros(len(entries)) if is_interval else ends[1] - ends[0]
    is_blank = np.array([is_nil(entry.texts[0]) for entry in entries])
    values = np.where(is_blank, np.nan, ends[0] + widths / 2)
    listing = listing_of(sheet, arrangement.variables, entries, values, step)

    may_be_conditional = options.unit is None and unit != "counts"
    if may_be_conditional:
        _refuse_conditional(listing, None)
    policy = policy_for(listing, options, is_interval)
    body = _body(listing, policy, widths)
    if may_be_conditional:
        _refuse_conditional(listing, body)
    notes: list[object] = list(body.notes)
    kept = np.sort(body.entries[body.entries >= 0])
    blank = kept[is_blank[kept]]
    if blank.size:
        notes.append(BlankCells(sheet.name, blank.size, entries[blank[0]].line))

    low = body.cells(ends[0])
    hidden = kept[widths[kept] > 0]
    high = body.cells(ends[1]) if is_interval or hidden.size else low
    if percentages and options.unit != "counts":
        notes += check_percentages(reader, entries, percentages, body, low, high)
    unit = unit or _unit_by_sum(low)
    _check_sum(sheet.name, low, high, unit, options.rounded)
    table = NamedTable(
        tuple(arrangement.variables[axis] for axis in body.axes),
        body.labels,
        low,
        high,
        name=f"table {sheet.name}",
        counts=unit == "counts",
        totals_are_off=body.totals_are_off,
        keeps_counts=bool(hidden.size) and unit == "counts",
    )
    if hidden.size:
        notes.append(SuppressedCells(sheet.name, hidden.size, entries[hidden[0]].line))
    if hidden.size and table.counts and not options.rounded:
        margins = published_margins(listing, body, *ends)
        cells = narrowed(low, high, margins)
        if cells is None:
            notes.append(UnusedTotals(sheet.name))
        else:
            low, high = cells
            high = low if np.array_equal(low, high) else high
            table = replace(table, low=low, high=high).with_margins(margins)
    digits = max(len(n.as_tuple().digits) for entry in kept.tolist() for n in numbers[entry])
    found = FileTable(table, unit, step, digits, notes)
    if hidden.size and not table.counts:  # or the rounding of the others would seem to reveal them
        return found._replace(table=found.with_rounding(1), allows_for_rounding=True)
    return found


def _written_numbers(
    reader: CellReader, entries: list[Entry], unit: str | None
) -> tuple[list[tuple[Decimal, Decimal]], float]:
    """The ends of each entry, and the last digit that is written."""
    numbers = [_ends(reader, entry, is_count=False) for entry in entries]
    step = last_place([number for pair in numbers for number in pair])
    if unit == "counts" or (unit is None and step == 1):
        numbers = [
            (low, high) if low == high else _ends(reader, entry, is_count=True)
            for entry, (low, high) in zip(entries, numbers, strict=True)
        ]
    return numbers, step


def _body(listing: Listing, policy: Policy, widths: np.ndarray) -> Body:
    """The table without its totals. `widths` are 0 but for the suppressed entries."""
    if not widths.any():
        return without_totals(listing, policy)
    # The middle of a suppressed cell is like a number that was rounded.
    coarse = replace(listing, step=max(listing.step, widths.max()))
    body = without_totals(coarse, replace(policy, is_rounded=True))
    if np.nanmax(listing.values) < 10 * coarse.step:  # then any state is near a sum of others
        doubts = (Finding.EQUAL, Finding.NEAR)
        return body._replace(notes=[note for note in body.notes if note.finding not in doubts])
    return body


def _ends(reader: CellReader, entry: Entry, is_count: bool) -> tuple[Decimal, Decimal]:
    if len(entry.texts) == 1:
        return reader.ends(entry.texts[0], entry.line, is_count)
    return reader.number(entry.texts[0], entry.line), reader.number(entry.texts[1], entry.line)


def listing_of(
    sheet: Sheet,
    variables: Sequence[str | None],
    entries: Sequence[Entry],
    values: np.ndarray,
    step: float,
) -> Listing:
    """The entries, with one spelling for each state."""
    labels, codes = [], []
    for states in zip(*(entry.states for entry in entries), strict=True):
        spelling = spelling_of(sheet).commonest(state for state in states if state)
        distinct, places = number_labels(
            spelling[state] if state else Blank.STATE for state in states
        )
        labels.append(distinct)
        codes.append(places)
    check_size(list(map(len, labels)), f"table {sheet.name}")
    return Listing(
        sheet.name,
        variables,
        labels,
        codes,
        values,
        step,
        place_of=lambda entry: f"line {entries[entry].line}",
    )


def policy_for(listing: Listing, options: Options, is_interval: bool) -> Policy:
    kept = []
    for variable, labels in zip(listing.variables, listing.labels, strict=True):
        if options.asks_about(str(variable)) and len(labels) == 1:
            kept.append(set(labels))
        else:
            kept.append({s for s in labels if isinstance(s, str) and options.keeps(s)})
    return Policy(
        is_published=True,
        is_rounded=options.rounded,
        kept=kept,
        keep_argument="keep",
        only_margins=is_interval,
    )


def _is_inner(entry: Entry) -> bool:
    return all(entry.states) and not any(map(may_name_total, entry.states))


def _has_percent_signs(entries: list[Entry]) -> bool:
    """Whether the cells have them. A total of "100%" may stand beside counts."""
    signed = [entry for entry in entries if "%" in "".join(entry.texts)]
    return 2 * len(signed) > len(entries) or any(map(_is_inner, signed))


def cell_reader(sheet: Sheet, entries: Sequence[Entry], options: Options) -> CellReader:
    mark = options.decimal or _decimal_mark(sheet, entries)
    return CellReader(sheet.name, mark, options.suppressed)


def _decimal_mark(sheet: Sheet, entries: Sequence[Entry]) -> str:
    """The mark of these cells. Where it is in doubt, as in 1.234, their sum may settle it."""
    texts = [text for entry in entries for text in entry.texts]
    if sheet.delimiter is None:  # a workbook, where only text can have a decimal comma
        texts = [text for text in texts if parse_number(text, ".") is None]
    mark = decimal_evidence(number for text in texts for number in numbers_in(text))
    if sheet.delimiter is None and not any(map(pair_in, texts)):
        return "."
    if mark is not None:
        return mark
    doubtful = [
        e for e in entries if parse_number(e.texts[0], ".") != parse_number(e.texts[0], ",")
    ]
    if not doubtful:
        return sheet.decimal
    written = "." if "." in doubtful[0].texts[0] else ","
    cells = [parse_number(e.texts[0], written) or 0 for e in entries]
    inner = [cell for cell, entry in zip(cells, entries, strict=True) if _is_inner(entry)]
    if any(abs(float(sum(some)) - 100) < 1 for some in (cells, inner)):
        return written
    if written != sheet.decimal:
        return sheet.decimal
    raise ValueError(
        f"{sheet.name}, line {doubtful[0].line}: {doubtful[0].texts[0].strip()!r} may have a decimal "
        "mark or a thousands separator. Give the decimal mark with `decimal`."
    )


def _refuse_conditional(listing: Listing, body: Body | None) -> None:
    found = percentages_within(listing, body)
    if found is not None:
        variable, whole = found
        raise ValueError(
            f"{listing.name} sums to {whole:g} across {variable or 'each row or column'}, within "
            "each group. Such percentages do not say how large the groups are: add a column "
            "or row 'N' that does, or give counts or percentages of the whole. If these "
            "are counts, add `unit='counts'`."
        )


def _unit_by_sum(cells: np.ndarray) -> str:
    near = (unit for unit, whole in WHOLES.items() if abs(cells.sum() / whole - 1) < 0.1)
    return "counts" if (cells % 1 == 0).all() else next(near, "counts")


def _check_sum(file: str, low: np.ndarray, high: np.ndarray, unit: str, rounded: bool) -> None:
    """Refuse a unit that is plainly wrong. A small gap is judged later, with the rounding."""
    factor = 2 if rounded else 1.2
    if unit != "counts" and not low.sum() / factor <= WHOLES[unit] <= high.sum() * factor:
        raise ValueError(
            f"{file} was read as {unit}, but its cells sum to {low.sum():.8g}, not to "
            f"{WHOLES[unit]:g}. Correct them, or say what else they are with `unit`."
        )

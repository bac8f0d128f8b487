"""Turn the cells of a cross-tabulation into numbers: their unit, their digits and their totals."""

from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ...bounds.inputs.rounding import may_be_total, rounding_steps, widened
from ...bounds.inputs.user_tables import gather
from ...columns.numbers import decimal_evidence, parse_number
from ...columns.spelling import UNICODE, fold
from ..tables.sheet import Sheet
from .arrangement import Arrangement, Entry, is_nil

WHOLES = {"shares": 1.0, "percent": 100.0}


class Cells(NamedTuple):
    labels: tuple[tuple, ...]
    ends: list[np.ndarray]  # the values, or the low and the high ones
    unit: str
    total: float


def read_cells(
    sheet: Sheet,
    arrangement: Arrangement,
    unit: str | None,
    decimal: str | None,
    rounded: bool,
    notes: list[object],
) -> Cells:
    mark = decimal or _decimal_mark(sheet, arrangement.entries)
    entries = _respelt(arrangement.entries)
    numbers = [[_number(sheet, entry, text, mark) for text in entry.texts] for entry in entries]
    values = np.array(numbers, float)
    step = 10.0 ** min(0, *(int(number.as_tuple().exponent) for row in numbers for number in row))
    entries = _mark_margins(sheet.name, entries, values[:, 0], step, notes)
    inner = np.array([None not in entry.states for entry in entries])
    if not inner.any():
        raise ValueError(f"{sheet.name} has totals, but no cells.")
    kept = [entry for entry in entries if None not in entry.states]
    _check_distinct(sheet.name, kept)
    if nil := [entry for entry in kept if is_nil(entry.texts[0])]:
        notes.append(f"{sheet.name}: read {len(nil)} blank cells as 0, from line {nil[0].line} on.")
    arrays = [
        gather([e.states for e in kept], end[inner], f"table {sheet.name}") for end in values.T
    ]
    labels, ends = arrays[0][0], [cells for _, cells in arrays]

    if unit is None:
        signed = any("%" in text for entry in kept for text in entry.texts)
        unit = "percent" if signed else arrangement.unit
        if unit != "counts":
            _refuse_conditional(sheet.name, arrangement, ends[0], step, unit)
            if (
                may_be_total(labels[-1][-1]) and len(labels[-1]) > 2
            ):  # percentages beside their base
                _refuse_conditional(sheet.name, arrangement, ends[0][..., :-1], step, unit)
        unit = unit or _unit_by_sum(ends[0])
    if len(ends) == 1:
        _check_totals(
            sheet.name,
            entries,
            values[:, 0],
            0 if (unit, step, rounded) == ("counts", 1, False) else step,
        )
    if rounded:
        digits = max(
            len(n.as_tuple().digits)
            for row, keep in zip(numbers, inner, strict=True)
            if keep
            for n in row
        )
        ends = [widened(ends[i], rounding_steps(ends[i], step, digits))[i] for i in (0, -1)]
    return Cells(labels, ends, unit, float(values[inner, 0].sum()))


def _decimal_mark(sheet: Sheet, entries: list[Entry]) -> str:
    """The mark of these cells. Where it is in doubt, as in 1.234, their sum may settle it."""
    texts = [text for entry in entries for text in entry.texts]
    if mark := "." if sheet.delimiter is None else decimal_evidence(texts):
        return mark
    doubtful = [
        e for e in entries if parse_number(e.texts[0], ".") != parse_number(e.texts[0], ",")
    ]
    if not doubtful:
        return sheet.decimal
    written = "." if "." in doubtful[0].texts[0] else ","
    cells = [parse_number(e.texts[0], written) or 0 for e in entries if None not in e.states]
    if abs(float(sum(cells)) - 100) < 1:
        return written
    if written != sheet.decimal:
        return sheet.decimal
    raise ValueError(
        f"{sheet.name}, line {doubtful[0].line}: {doubtful[0].texts[0].strip()!r} may have a decimal "
        "mark or a thousands separator. Give the decimal mark with `decimal`."
    )


def _number(sheet: Sheet, entry: Entry, text: str, mark: str) -> Decimal:
    number = Decimal(0) if is_nil(text) else parse_number(text, mark)
    if number is None or not 0 <= number < 1e100:
        fault = (
            "is not a number" if number is None else "is negative" if number < 0 else "is too large"
        )
        raise ValueError(f"{sheet.name}, line {entry.line}: {text.strip()!r} {fault}.")
    return number


def _respelt(entries: list[Entry]) -> list[Entry]:
    axes = zip(*(entry.states for entry in entries), strict=True)
    spellings = [UNICODE.commonest(state for state in axis if state) for axis in axes]
    return [
        e._replace(
            states=tuple(s and known[s] for s, known in zip(e.states, spellings, strict=True))
        )
        for e in entries
    ]


def _mark_margins(
    name: str, entries: list[Entry], values: np.ndarray, step: float, notes: list[object]
) -> list[Entry]:
    """Find totals under names that can also be states, as in none, some, all."""
    for axis in range(len(entries[0].states)):
        states = [state for state in dict.fromkeys(e.states[axis] for e in entries) if state]
        for state in [s for s in states if may_be_total(s) or s == states[-1]]:
            sums = _sums_the_rest(entries, values, axis, state, step)
            plain = may_be_total(state) and fold(state).startswith(("all", "overall", "total"))
            # Under a plain name some may be mistyped, which the check of totals will then say.
            enough = 2 * sum(sums) >= len(sums) if len(states) > 2 else all(sums)
            likely = plain and len(states) > 1 and enough
            if not likely and (len(states) < 3 or not all(sums)):
                continue
            if not may_be_total(state):
                notes.append(
                    f"{name}: {state!r} equals the sum of the other states, but was read as a "
                    "state. If it is a total, call it Total."
                )
                continue
            if (note := f"{name}: set {state!r} aside as a total.") not in notes:
                notes.append(note)
            entries = [_as_total(e, axis) if e.states[axis] == state else e for e in entries]
    return entries


def _as_total(entry: Entry, axis: int) -> Entry:
    return entry._replace(states=(*entry.states[:axis], None, *entry.states[axis + 1 :]))


def _sums_the_rest(
    entries: list[Entry], values: np.ndarray, axis: int, state: str, step: float
) -> list[bool]:
    """For each cell with this state, whether it sums the other states of its axis."""
    claimed: dict[tuple, float] = {}
    parts: dict[tuple, list[float]] = defaultdict(list)
    for entry, value in zip(entries, values, strict=True):
        if entry.states[axis] == state:
            claimed[_as_total(entry, axis).states] = value
        elif entry.states[axis]:
            parts[_as_total(entry, axis).states].append(value)
    return [
        abs(value - sum(parts[key])) <= (len(parts[key]) + 1) * step / 2
        for key, value in claimed.items()
        if parts[key]
    ] or [may_be_total(state)]


def _check_distinct(name: str, entries: list[Entry]) -> None:
    seen: dict[tuple, Entry] = {}
    for entry in entries:
        if (first := seen.setdefault(entry.states, entry)) is not entry:
            raise ValueError(
                f"{name}, line {entry.line}: the cell {', '.join(map(str, entry.states))} is already "
                f"on line {first.line}. A table has each cell once."
            )


def _check_totals(name: str, entries: list[Entry], values: np.ndarray, step: float) -> None:
    patterns = {tuple(s is None for s in e.states) for e in entries if None in e.states}
    parts: dict[tuple, list[float]] = defaultdict(list)
    for entry, value in zip(entries, values, strict=True):
        for pattern in patterns if None not in entry.states else ():
            parts[
                tuple(None if out else s for s, out in zip(entry.states, pattern, strict=True))
            ].append(value)
    for entry, value in zip(entries, values, strict=True):
        if None in entry.states and not is_nil(entry.texts[0]):
            cells = parts[entry.states]
            if abs(sum(cells) - value) > (len(cells) + 1) * step / 2 + 1e-12 * value:
                raise ValueError(
                    f"{name}, line {entry.line}: the total {entry.texts[0].strip()} does not match "
                    f"its cells, which sum to {sum(cells):.10g}. "
                    "Correct it, or add `rounded=True` if the numbers were rounded."
                )


def _near(total: np.ndarray, whole: float, cells: int, step: float) -> bool:
    return bool((abs(total - whole) <= min(cells * step / 2, whole / 10) + 1e-6 * whole).all())


def _refuse_conditional(
    name: str, arrangement: Arrangement, cells: np.ndarray, step: float, unit: str | None
) -> None:
    """Row or column percentages are conditional probabilities, and no marginal table."""
    for axis, variable in enumerate(arrangement.variables):
        sums = cells.sum(axis)
        for whole in WHOLES.values() if sums.size > 1 else ():
            if _near(sums, whole, cells.shape[axis], step) and (unit or whole > 1 or step < 1):
                raise ValueError(
                    f"{name} sums to {whole:g} across {variable or 'each row or column'}, within "
                    "each group. Such percentages do not say how large the groups are: give counts, "
                    "or percentages of the whole. If these are counts, add `unit='counts'`."
                )


def _unit_by_sum(cells: np.ndarray) -> str:
    near = (unit for unit, whole in WHOLES.items() if abs(cells.sum() / whole - 1) < 0.1)
    return "counts" if (cells % 1 == 0).all() else next(near, "counts")

"""Decide how to read the parts of groups whose sizes are known.

The parts are the states of one variable, as row percentages are, or each is a variable of yes and
no, as deaths beside a population are.
"""

import numpy as np

from ...bounds.inputs.units import WHOLES
from ...columns.spelling import fold
from .arrangement import Rows
from .group_sizes import Certainty, possible_groups
from .options import Options
from .part_columns import PartColumns, variable_name
from .part_tables import as_states, as_variables
from .values import FileTable


def read_parts(rows: Rows, options: Options) -> list[FileTable] | None:
    """The tables of a file that gives its groups' sizes; None for any other file."""
    for groups in possible_groups(rows, options):
        tables = _read(PartColumns(rows.sheet, groups, options))
        if tables is not None:
            return tables
    return None


def _read(numbers: PartColumns) -> list[FileTable] | None:
    """None if the numbers do not bear out that these are groups and their parts."""
    groups = numbers.groups
    if not numbers.plain:
        return None
    is_sure = groups.certainty >= Certainty.SURE and groups.headings is not None
    if not is_sure and not numbers.sizes.is_whole:
        return None
    if _are_asked_as_variables(numbers):
        return as_variables(numbers)
    unit = numbers.unit_of_whole_groups()
    if len(numbers.plain) > 1 and numbers.sum_to_sizes():
        if groups.certainty is Certainty.TOTAL or (unit != "percent" and not is_sure):
            return None  # a table of counts, with its totals
        return [as_states(numbers, "percent" if unit == "percent" else "counts")]
    if unit is not None:
        return [as_states(numbers, unit)]
    return None if groups.headings is None else _read_without_sum(numbers, is_sure)


def _read_without_sum(numbers: PartColumns, is_sure: bool) -> list[FileTable] | None:
    """Columns that leave some of each group out, or overlap."""
    groups = numbers.groups
    asked = {fold(state) for states in numbers.options.question.values() for state in states}
    are_states = groups.variables[-1] is not None or not asked.isdisjoint(map(fold, groups.parts))
    units = numbers.units()
    unit = units[numbers.plain[0]]
    is_one_variable = are_states or len(numbers.plain) > 1
    if numbers.options.remainder and is_one_variable and len(set(units.values())) == 1:
        limit = numbers.whole(unit)
        if (numbers.sums(unit)[0] <= limit + 1e-9)[numbers.inner].all():
            return [as_states(numbers, unit, with_remainder=True)]
    if set(units.values()) != {"counts"}:
        if are_states and unit != "counts" and len(numbers.plain) > 1:
            _refuse_sum(numbers, unit)
        return as_variables(numbers)
    if is_sure:
        # Asked about their variable, "cases, general population" are two states.
        is_asked = numbers.options.asks_about(groups.variables[groups.axis])
        is_pair = len(numbers.plain) == 1 and groups.certainty is Certainty.SURE
        return None if is_asked and is_pair else as_variables(numbers)
    are_letters = all(len(groups.parts[part]) == 1 for part in numbers.plain)
    fit = all(
        (numbers.columns[p].counts[0] <= numbers.sizes.counts[1]).all() for p in numbers.plain
    )
    is_wrong_total = groups.certainty is Certainty.TOTAL and len(numbers.plain) > 1
    if are_letters or is_wrong_total or not fit:
        return None
    if not are_states:
        return as_variables(numbers)
    if fold(groups.size_name) == "n" and len(numbers.plain) == 1:  # or it would be "no"
        _refuse_sum(numbers, "counts")
    return None


def _are_asked_as_variables(numbers: PartColumns) -> bool:
    names = map(variable_name, numbers.groups.headings or ())
    return any(map(numbers.options.asks_about, names))


def _refuse_sum(numbers: PartColumns, unit: str) -> None:
    least = numbers.ends(numbers.plain, unit, rounded=False)[0].sum(axis=-1)
    if unit == "counts":
        row = int(np.argmax(numbers.sizes.counts[0] - least))
        whole = numbers.sizes.counts[0, row]
    else:
        row, whole = int(numbers.rows_off(WHOLES[unit])[0]), WHOLES[unit]
    advice = "If a state is left out, add `remainder=True`."
    if least[row] > whole:
        name = variable_name(numbers.headings[numbers.plain[0]])
        advice = f"If they overlap, ask about each column by its name, as in {name}=yes."
    raise ValueError(
        f"{numbers.sheet.name}, line {numbers.groups.sizes[row].line}: the cells sum to "
        f"{least[row]:.8g}, not to {whole:.8g}. {advice}"
    )

"""A labeller's results as edits to its sheet."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .._run.listed import Listed
from ..columns.values import spell
from ..io.tables.edits import Edits, Value, defused
from ..labelling.labels import Labels
from ..selective.wording import floored
from .label_sheet import FIELDS, LabelSheet
from .rounds import Status, next_statuses

# Plain strings are quicker to compare, once for every row.
_FILLED, _CLEARED, _AUDIT = Status.FILLED.value, Status.CLEARED.value, Status.AUDIT.value


@dataclass(frozen=True)
class DefusedLabels:
    labels: Listed

    def __str__(self) -> str:
        return (
            f"A spreadsheet would take {self.labels} for a formula, so the cells that were written "
            "start with an apostrophe."
        )


def edits_for(
    table: LabelSheet, result: Labels | None, classes: Iterable[Hashable]
) -> tuple[Edits, np.ndarray]:
    """The edits for a result on `table.rows_to_decide`, and the new status of every row."""
    n, decided = table.rows.size, table.rows_to_decide
    accepted = np.zeros(n, bool)
    rank = np.zeros(n, int)  # among the suggestions, from 1
    spellings = {}
    if result is not None:
        accepted[decided] = result.accepted
        rank[decided[result.suggestions]] = 1 + np.arange(result.suggestions.size)
        spellings = _as_the_sheet_spells(table, classes)
    statuses = next_statuses(table.round, accepted, rank > 0)
    formulas = [label for label in spellings.values() if defused(label) != label]
    if formulas and table.sheet.delimiter is not None:
        table.notes.append(DefusedLabels(Listed.of(formulas)))

    data_row_of = np.full(len(table.sheet), -1)
    data_row_of[table.rows] = np.arange(n)
    result_row_of = np.full(n, -1)
    result_row_of[decided] = np.arange(decided.size)

    def cells(sheet_row: int) -> Sequence[Value]:
        """The target and then `FIELDS`. None keeps a cell as it is."""
        row = data_row_of[sheet_row]
        if row < 0:
            return [None] * (1 + len(FIELDS))
        i, status = result_row_of[row], statuses[row]
        if i < 0 or result is None:
            # An audit row shows no guess, which would sway the person who labels it.
            was_filled = status == _AUDIT and table.present[row]
            last_guess = None if table.round.after_audit[row] else ""
            return ["" if was_filled else None, status, last_guess, *[""] * (len(FIELDS) - 2)]
        guess = spellings[result.guesses[i]]
        label = None
        if status == _FILLED:
            label = guess
        elif table.present[row]:  # an earlier run filled it, and this one takes that back
            label = ""
        return (
            label,
            status,
            guess,
            floored(result.scores[i]),
            "left open: a person cleared it" if status == _CLEARED else result.reason(i),
            floored(result.bounds[i]),
            result.support(i),
            int(rank[row]) or "",
        )

    return Edits([table.target, *table.added_columns.values()], cells), statuses


def _as_the_sheet_spells(table: LabelSheet, classes: Iterable[Hashable]) -> dict[Hashable, str]:
    """A stored model may spell a class otherwise. If it has both AA and Aa, its own spellings stay."""
    own = {table.label_key(label): label for label in set(table.labels[table.round.by_person])}
    keys = {label: table.label_key(spell(label)) for label in classes}
    n_sharing = Counter(keys.values())
    return {
        label: own[key] if key in own and n_sharing[key] == 1 else spell(label)
        for label, key in keys.items()
    }

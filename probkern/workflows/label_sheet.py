"""A sheet as a labeller's input, and a labeller's results as edits to it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._run.checks import listing
from .._run.progress import progress
from ..columns.column import Column
from ..columns.frames import MAX_COLUMNS, Cells, Frame, spell
from ..columns.spelling import fold, tidy
from ..io.tables.data_rows import data_rows
from ..io.tables.edits import Edits, Value, defused, undefused
from ..io.tables.sheet import Sheet
from ..io.tables.typed_columns import merge_note, read_column
from ..labelling.labels import Labels, floored
from . import rounds

FIELDS = ("status", "guess", "score", "reason", "bound", "support", "next")
_OURS = re.compile(rf"pk_(.+)_({'|'.join(FIELDS)})")
_BLANK_MARKS = {"?", "??", "???", "n/a", "na", "nan", "null", "tbd", "todo"}


def _key(cell: str) -> str:
    """Equal for one label, however it is spelt. pandas writes 1.0 for 1 in a column with blanks."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", fold(undefused(cell)))


class LabelSheet:
    """The rows of a sheet, who labelled each, and the columns that may serve as evidence."""

    def __init__(self, sheet: Sheet, target: str, blanks: Sequence[str], *, required: bool) -> None:
        if len(sheet.columns) > MAX_COLUMNS:
            raise ValueError(
                f"{sheet.name} has {len(sheet.columns):,} columns, past the limit of {MAX_COLUMNS:,}."
            )
        self.sheet, self.notes = sheet, list(sheet.notes)
        known = required or sheet._has(target)
        self.target = sheet.columns[sheet.position(target)] if known else target.strip()
        self.rows = data_rows(sheet._raw, self.notes, sheet.position(target) if known else None)
        self._own = {field: f"pk_{self.target}_{field}" for field in FIELDS}
        cells = self._text(self.target)
        guesses, blank = self._text(self._own["guess"]), {"", *map(_key, blanks)}
        keys = {cell: _key(cell) for cell in {*cells, *guesses}}
        self._present = np.array([keys[cell] not in blank for cell in cells], bool)
        self._status = self._read_status()
        same = np.array([keys[a] == keys[b] for a, b in zip(cells, guesses, strict=True)], bool)
        self.round = rounds.read_round(self._present, self._status, same)
        given = [undefused(cells[i]) for i in np.flatnonzero(self.round.by_person)]
        usual = {_key(cell): cell for cell, _ in reversed(Counter(map(tidy, given)).most_common())}
        spelling = {cell: usual[_key(cell)] for cell in dict.fromkeys(given)}
        if merged := {cell: value for cell, value in spelling.items() if cell != value}:
            self.notes.append(merge_note(self.target, merged))
        self.labels = np.full(self.rows.size, None, object)
        self.labels[self.round.by_person] = [spelling[cell] for cell in given]
        self.blank_rows = np.flatnonzero(~self.round.by_person)
        self._check_last_round()
        if marks := [label for label in usual.values() if fold(label) in _BLANK_MARKS]:
            self.notes.append(
                f"{marks[0]!r} is taken as a class. If it means no label, add --blank {marks[0]!r}."
            )

    @property
    def labelled_in_one_block(self) -> bool:
        drawn = np.flatnonzero(self.round.by_person & ~self.round.chosen)
        return bool(drawn.size and np.ptp(drawn) < 1.05 * drawn.size < 0.9 * self.rows.size)

    def _check_last_round(self) -> None:
        """Notice a mark for blank that was not named again, and labels sorted apart from their status."""
        left, known = (
            np.isin(self._status, [rounds.OPEN, rounds.SUGGESTED]),
            self._status == rounds.GIVEN,
        )
        new = Counter(self.labels[left & self._present].tolist())
        for label in new.keys() - set(self.labels[known].tolist()):
            if known.any() and new[label] > max(left.sum() / 2, 4):
                raise ValueError(
                    f"{self.sheet.name}: most rows that were left open hold {label!r}, which no given "
                    f"label has. If it means no label, add --blank {label!r}. If it is a new class, set "
                    f"those rows' status to {rounds.CHOSEN!r}."
                )
        filled = self._status == rounds.FILLED
        moved = (known & ~self._present) | (filled & (self.round.by_person | self.round.cleared))
        if moved.sum() > max(0.25 * filled.sum(), 20):
            self.notes.append(
                f"Warning: {moved.sum():,} labels no longer agree with their status. If the rows were "
                "sorted without the pk_ columns, filled labels now pass for yours: go back to "
                "the last output."
            )

    def _text(self, column: str) -> list[str]:
        if not self.sheet._has(column):
            return [""] * self.rows.size
        return self.sheet.cells[:, self.sheet.position(column)][self.rows].tolist()

    def _read_status(self) -> np.ndarray:
        sheet, (status, guess) = self.sheet, (self._own[field] for field in ("status", "guess"))
        if sheet._has(status) != sheet._has(guess):
            raise ValueError(
                f"{sheet.name} has only one of the columns {status!r} and {guess!r}. Both are needed "
                "to tell your labels from those that an earlier run filled."
            )
        cells = self._text(status)
        folded = {cell: fold(cell) for cell in set(cells)}
        if odd := [cell for cell, key in folded.items() if key and key not in rounds.STATUSES]:
            row = min(map(cells.index, odd))
            raise ValueError(
                f"{sheet.name}, line {sheet.lines[self.rows[row]]}: {cells[row]!r} in column "
                f"{status!r} is not one of {listing(rounds.STATUSES)}."
            )
        return np.array([folded[cell] for cell in cells], object)

    def evidence(self, ignore: Sequence[str]) -> Frame:
        """Every column but the target, the ignored ones, and those that any earlier run added."""
        sheet = self.sheet
        skipped = {self.target, *(sheet.columns[sheet.position(name)] for name in ignore)}
        names = [
            name
            for name in sheet.columns
            if name not in skipped and not ((m := _OURS.fullmatch(fold(name))) and sheet._has(m[1]))
        ]
        if not names:
            raise ValueError(f"{sheet.name} has no column to predict {self.target!r} from.")
        return {name: self._read_column(name, None) for name in progress(names, "Reading columns")}

    def evidence_for(self, columns: list[Column]) -> Frame:
        """The columns that a stored model needs, read as it read them."""
        if absent := [c.name for c in columns if not self.sheet._has(str(c.name))]:
            raise ValueError(
                f"{self.sheet.name} lacks the column {listing(absent)}, which the model needs."
            )
        return {c.name: self._read_column(str(c.name), c) for c in columns}

    def _read_column(self, name: str, like: Column | None) -> Cells:
        return read_column(self.sheet._raw, self.sheet.position(name), self.rows, self.notes, like)

    def edits(self, result: Labels | None) -> tuple[Edits, Counter[str]]:
        """The edits for the results on `blank_rows`, and how many rows have each status."""
        n, blank = self.rows.size, self.blank_rows
        accepted, rank, place = np.zeros(n, bool), np.zeros(n, int), np.full(n, -1)
        names: dict[Any, str] = {}
        if result is not None:
            accepted[blank], place[blank] = result.accepted, np.arange(blank.size)
            rank[blank[result.suggestions]] = 1 + np.arange(result.suggestions.size)
            own = {_key(label): label for label in set(self.labels[self.round.by_person])}
            names = {g: own.get(_key(spell(g)), spell(g)) for g in set(result.guesses.tolist())}
        status = rounds.next_status(self.round, accepted, rank > 0)
        if self.sheet.delimiter and (risky := [v for v in names.values() if defused(v) != v]):
            self.notes.append(
                f"A spreadsheet would take {listing(risky, 5)} for a formula, so the cells that "
                "were written start with an apostrophe."
            )
        nothing, numbers_of = [""] * (len(FIELDS) - 1), np.full(len(self.sheet), -1)
        numbers_of[self.rows] = np.arange(n)

        def cells(row: int) -> Sequence[Value]:
            if (i := numbers_of[row]) < 0:
                return [None] * (len(FIELDS) + 1)
            if (j := place[i]) < 0 or result is None:
                return [None, status[i], *nothing]
            guess, cleared = names[result.guesses[j]], status[i] == rounds.CLEARED
            # A label that an earlier run filled, and this one does not accept, is taken back.
            label = guess if status[i] == rounds.FILLED else "" if self._present[i] else None
            reason = "left open: a person cleared it" if cleared else result.reason(j)
            numbers = floored(result.scores[j]), floored(result.bounds[j])
            return (
                label,
                status[i],
                guess,
                numbers[0],
                reason,
                numbers[1],
                result.support(j),
                int(rank[i]) or "",
            )

        return Edits([self.target, *self._own.values()], cells), Counter(status.tolist())

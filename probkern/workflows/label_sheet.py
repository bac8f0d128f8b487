"""A sheet as a labeller's input: its labels, who gave each, and the columns to predict them from."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from .._run.checks import listing
from .._run.progress import progress
from ..columns.cells import Cells
from ..columns.encoders import Encoder, GuessEncoder
from ..columns.frames import MAX_COLUMNS, Frame
from ..columns.notices import MergedSpellings
from ..columns.spelling import fold
from ..columns.values import spell
from ..io.tables.data_rows import data_rows
from ..io.tables.edits import undefused
from ..io.tables.sheet import Sheet, has_column, raw_table_of, spelling_of
from ..io.tables.typed_columns import read_column
from ..labelling.targets import marks_of_no_label
from ..selective.report import Notice
from .rounds import Status, having, read_round

# A run adds a column pk_TARGET_FIELD for each. Users keep those files, so the names are a format.
FIELDS = ("status", "guess", "score", "reason", "bound", "support", "next")
_ADDED_COLUMN = re.compile(rf"pk_(?P<target>.+)_({'|'.join(FIELDS)})")
# pandas writes 1.0 for 1 in a column with blanks.
_WHOLE_WITH_POINT = re.compile(r"^(-?\d+)[.,]0$")


@dataclass(frozen=True)
class MayMeanBlank:
    label: str

    def __str__(self) -> str:
        return (
            f"{self.label!r} is taken as a class. If it means no label, add `blank={self.label!r}`."
        )


@dataclass(frozen=True)
class MismatchedStatuses:
    count: int

    def __str__(self) -> str:
        return (
            f"Warning: {self.count:,} labels no longer agree with their status. If the rows were "
            "sorted without the pk_ columns, filled labels now pass for yours: go back to the last "
            "output."
        )


def _letters_and_digits(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


class LabelSheet:
    """The rows of a sheet that are data. Every array here has an entry for each of them."""

    def __init__(self, sheet: Sheet, target: str, blanks: Sequence[str], *, required: bool) -> None:
        if len(sheet.columns) > MAX_COLUMNS:
            raise ValueError(
                f"{sheet.name} has {len(sheet.columns):,} columns, past the limit of {MAX_COLUMNS:,}."
            )
        self.sheet = sheet
        position = sheet.position(target) if required or has_column(sheet, target) else None
        self.target = target.strip() if position is None else sheet.columns[position]
        self.added_columns = {field: f"pk_{self.target}_{field}" for field in FIELDS}
        passed_over: list[str] = []
        self.rows = data_rows(raw_table_of(sheet), passed_over, position)
        self.notes: list[Notice] = [*sheet.notes, *passed_over]

        cells = self._column(self.target)
        last_guesses = self._column(self.added_columns["guess"])
        keys = {cell: self.label_key(cell) for cell in {*cells, *last_guesses}}
        blank_keys = {"", *map(self.label_key, blanks)}
        self.present = np.array([keys[cell] not in blank_keys for cell in cells], bool)
        unchanged = [keys[a] == keys[b] for a, b in zip(cells, last_guesses, strict=True)]
        statuses = self._read_statuses()
        guessed = np.array([keys[guess] != "" for guess in last_guesses], bool)
        self.round = read_round(self.present, statuses, guessed, np.array(unchanged, bool))

        given = self._spelt_alike([cells[i] for i in np.flatnonzero(self.round.by_person)])
        self.labels = np.full(self.rows.size, None, object)
        self.labels[self.round.by_person] = given
        self._check_last_round(statuses)
        marks = marks_of_no_label(Counter(given), self.rows_to_decide.size)
        self.notes += [MayMeanBlank(str(mark)) for mark in marks[:1]]

    @property
    def rows_to_decide(self) -> np.ndarray:
        return np.flatnonzero(self.round.undecided)

    @property
    def lines(self) -> np.ndarray:
        return self.sheet.lines[self.rows]

    @property
    def labelled_in_one_block(self) -> bool:
        drawn = np.flatnonzero(self.round.by_person & ~self.round.chosen & ~self.round.audit)
        block_with_gaps = 1.05 * drawn.size
        are_adjacent = drawn.size > 0 and np.ptp(drawn) < block_with_gaps
        are_nearly_all = block_with_gaps >= 0.9 * self.rows.size
        return bool(are_adjacent and not are_nearly_all)

    def label_key(self, cell: str) -> str:
        """Equal for one label, however it is spelt."""
        return _WHOLE_WITH_POINT.sub(r"\1", spelling_of(self.sheet).fold(undefused(cell)))

    def as_classes(self, labels: np.ndarray, classes: np.ndarray) -> list[Hashable]:
        """Labels of the sheet as a model's classes, which it may spell otherwise. Others stay."""
        by_text = {spell(label): label for label in classes.tolist()}
        by_key = {self.label_key(text): label for text, label in by_text.items()}
        found = {
            text: by_text.get(text, by_key.get(self.label_key(text), text)) for text in set(labels)
        }
        return [found[text] for text in labels]

    def predictors(self, ignore: Sequence[str], nodes: Frame, guess: str | None) -> Frame:
        """Every column but the target, the ignored ones, and those that any earlier run added.

        `nodes` has the column of nodes' names, if there is one, which is read by other rules.
        The column `guess` stays text, as the labels do: 1.1 and 1.10 may be two classes.
        """
        sheet = self.sheet
        skipped = {self.target, *(sheet.columns[sheet.position(name)] for name in ignore)}
        if ignored := skipped.intersection(nodes):
            raise ValueError(f"Column {listing(ignored)} is `node`, so it cannot be in `ignore`.")
        names = [
            name for name in sheet.columns if name not in skipped and not self._was_added(name)
        ]
        if not names:
            raise ValueError(f"{sheet.name} has no column to predict {self.target!r} from.")
        if guess is not None and (guess not in names or guess in nodes):
            raise ValueError(
                f"Column {guess!r} cannot be `guess`: it is the target or `node`, is in `ignore`, or "
                "was added by an earlier run."
            )
        like = {} if guess is None else {guess: GuessEncoder(guess, [])}
        return {
            name: nodes.get(name) or self._typed_column(name, like.get(name))
            for name in progress(names, "Reading columns")
        }

    def predictors_for(self, encoders: Sequence[Encoder]) -> Frame:
        """The columns that a stored model needs, read as it read them."""
        if absent := [e.name for e in encoders if not has_column(self.sheet, str(e.name))]:
            raise ValueError(
                f"{self.sheet.name} lacks the column {listing(absent)}, which the model needs."
            )
        return {e.name: self._typed_column(str(e.name), e) for e in encoders}

    def _was_added(self, column: str) -> bool:
        match = _ADDED_COLUMN.fullmatch(spelling_of(self.sheet).fold(column))
        return match is not None and has_column(self.sheet, match["target"])

    def _typed_column(self, name: str, like: Encoder | None) -> Cells:
        cells, notes = read_column(
            raw_table_of(self.sheet), self.sheet.position(name), self.rows, like
        )
        self.notes += notes
        return cells

    def _column(self, name: str) -> list[str]:
        if not has_column(self.sheet, name):
            return [""] * self.rows.size
        return self.sheet.cells[:, self.sheet.position(name)][self.rows].tolist()

    def _spelt_alike(self, cells: list[str]) -> list[str]:
        """Each label in the commonest of its spellings."""
        labels = [undefused(cell) for cell in cells]
        commonest: dict[str, str] = {}
        for label, _ in Counter(map(spelling_of(self.sheet).tidy, labels)).most_common():
            commonest.setdefault(self.label_key(label), label)
        chosen = {label: commonest[self.label_key(label)] for label in dict.fromkeys(labels)}
        if merged := {label: value for label, value in chosen.items() if label != value}:
            self.notes.append(MergedSpellings.of(self.target, merged))
        return [chosen[label] for label in labels]

    def _read_statuses(self) -> np.ndarray:
        sheet = self.sheet
        status, guess = self.added_columns["status"], self.added_columns["guess"]
        if not has_column(sheet, status):
            for name in sheet.columns:
                if _letters_and_digits(name) == _letters_and_digits(status):
                    raise ValueError(
                        f"{sheet.name}: column {name!r} seems to be {status!r}, renamed. Give the "
                        "pk_ columns their names back, or filled labels would pass for yours."
                    )
        if has_column(sheet, status) != has_column(sheet, guess):
            raise ValueError(
                f"{sheet.name} has only one of the columns {status!r} and {guess!r}. Both are needed "
                "to tell your labels from those that an earlier run filled."
            )
        cells = self._column(status)
        folded = {cell: fold(cell) for cell in set(cells)}
        known = [status.value for status in Status]
        if odd := [cell for cell, key in folded.items() if key and key not in known]:
            row = min(map(cells.index, odd))
            raise ValueError(
                f"{sheet.name}, line {self.lines[row]}: {cells[row]!r} in column {status!r} is not "
                f"one of {listing(known, len(known))}."
            )
        return np.array([folded[cell] for cell in cells], object)

    def _check_last_round(self, statuses: np.ndarray) -> None:
        """Notice a mark for blank that was not named again, and labels sorted apart from their status."""
        were_blank = having(statuses, Status.ABSTAINED, Status.SUGGESTED)
        were_given = having(statuses, Status.GIVEN, Status.AUDITED)
        were_filled = having(statuses, Status.FILLED)
        new = Counter(self.labels[were_blank & self.present].tolist())
        for label in new.keys() - set(self.labels[were_given].tolist()):
            if were_given.any() and new[label] > max(were_blank.sum() / 2, 4):
                raise ValueError(
                    f"{self.sheet.name}: most rows that were left blank hold {label!r}, which no given "
                    f"label has. If it means no label, add `blank={label!r}`. If it is a new class, set "
                    f"those rows' status to {Status.CHOSEN.value!r}."
                )
        changed = self.round.by_person | self.round.cleared
        n_mismatched = np.count_nonzero((were_given & ~self.present) | (were_filled & changed))
        if n_mismatched > max(0.25 * were_filled.sum(), 20):
            self.notes.append(MismatchedStatuses(int(n_mismatched)))

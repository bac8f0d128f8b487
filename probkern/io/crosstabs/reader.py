"""Read several cross-tabulations as marginal tables over one set of names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._run.checks import listing
from ..._run.types import FilePath
from ...bounds.domain import Spellings
from ...bounds.inputs.user_tables import NamedTable
from ...bounds.sources import Source
from ...columns.spelling import fold
from ..tables.reader import read_table
from .arrangement import Arrangement, find_arrangement
from .values import WHOLES, read_cells


@dataclass(frozen=True)
class Options:
    """What the files may not say for themselves. `read_marginals` describes each."""

    rounded: bool
    value: str | None
    across: str | None
    down: str | None
    question: Mapping[str, Sequence[str]]
    unit: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None


class InferredTop(NamedTuple):
    """A note: a grid did not name the variable across its top."""

    file: str
    states: Sequence[str]
    variable: str

    def __str__(self) -> str:
        return (
            f"{self.file}: took the columns {listing(self.states)} as the states of "
            f"{self.variable!r}."
        )


class _Vocabulary:
    """The variables and states of all files. The first spelling of each stands for the later ones."""

    def __init__(self) -> None:
        self.variables = Spellings()
        self.states: dict[str, Spellings] = defaultdict(Spellings)

    def adopt(self, name: str, states: Sequence[str]) -> tuple[str, tuple[str, ...]]:
        name = self.variables.match(name)
        self.variables.learn([name])
        matched = tuple(map(self.states[name].match, states))
        if len(set(matched)) < len(matched):  # states that their own file holds apart stay apart
            matched = tuple(states)
        self.states[name].learn(matched)
        return name, matched


def read_crosstabs(paths: Sequence[FilePath], options: Options) -> list[NamedTable]:
    """Each file's table. Spellings that differ in case or spaces are one."""
    sheets = [
        read_table(path, sheet=options.sheet, encoding=options.encoding, decimal=options.decimal)
        for path in paths
    ]
    arrangements = [find_arrangement(sheet, options.value, options.across) for sheet in sheets]
    columns = {fold(column) for sheet in sheets for column in sheet.columns}
    if options.value is not None and fold(options.value) not in columns:
        sheets[0].position(options.value)  # raises, and lists the columns

    vocabulary = _Vocabulary()
    contents = []
    for sheet, arrangement in zip(sheets, arrangements, strict=True):
        notes: list[object] = list(sheet.notes)
        cells = read_cells(
            sheet, arrangement, options.unit, options.decimal, options.rounded, notes
        )
        contents.append((sheet.name, arrangement, cells, notes))
        arrangement.variables[0] = arrangement.variables[0] or options.down
        for name, states in zip(arrangement.variables, cells.labels, strict=True):
            if name is not None:
                vocabulary.adopt(name, states)
    for file, arrangement, cells, notes in contents:
        _check_named(file, arrangement)
        if arrangement.variables[-1] is None:
            top = _infer_top(file, arrangement, cells.labels[-1], vocabulary, options.question)
            notes.append(InferredTop(file, cells.labels[-1], top))
            arrangement.variables[-1] = top

    found = []
    for file, arrangement, cells, notes in contents:
        axes = map(vocabulary.adopt, map(str, arrangement.variables), cells.labels)
        over, labels = zip(*axes, strict=True)
        if len(set(over)) < len(over):
            raise ValueError(f"{file} has the same variable twice: {listing(over)}.")
        ends = [end / WHOLES.get(cells.unit, 1) for end in cells.ends]
        axis_states = dict(zip(over, labels, strict=True))
        found.append(
            NamedTable(
                over,
                labels,
                low=ends[0],
                high=ends[-1],
                name=f"table {file}",
                counts=cells.unit == "counts",
                source=Source(file, axis_states, cells.unit, cells.total, tuple(notes)),
            )
        )
    return found


def _check_named(file: str, arrangement: Arrangement) -> None:
    *sides, top = arrangement.variables
    if None in sides or (top is None and not arrangement.is_grid):
        raise ValueError(
            f"{file} does not name the variable in its first column. Write the name above that "
            "column, or give it with `down`."
        )


def _infer_top(
    file: str,
    arrangement: Arrangement,
    states: Sequence[str],
    vocabulary: _Vocabulary,
    question: Mapping[str, Sequence[str]],
) -> str:
    """The variable across a grid: the queried one if its states fit, or else the only one that fits."""
    sides = arrangement.variables[:-1]
    own_names = {fold(str(side)) for side in sides}
    own_states = set(map(fold, states))
    # A wrong guess at a variable of another table is caught when their margins are compared.
    fits = [
        name
        for name, theirs in vocabulary.states.items()
        if fold(name) not in own_names and theirs.by_fold.keys() == own_states
    ]
    fits += [
        name
        for name, asked in question.items()
        if fold(name) not in vocabulary.variables.by_fold
        and not own_states.isdisjoint(map(fold, asked))
    ]
    queried = [name for name in fits if question and fold(name) == fold(next(iter(question)))]
    if queried:
        return queried[0]
    if len(fits) != 1:
        raise ValueError(
            f"{file} is a grid that does not name the variable across its top, whose states are "
            f"{listing(states)}. Write the corner as '{sides[-1]} \\ NAME', or give the name "
            "with `across`. If the file has one row for each cell, name its numbers with `value`."
        )
    return fits[0]

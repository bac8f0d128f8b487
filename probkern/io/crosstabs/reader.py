"""Read several cross-tabulations as marginal tables over one set of names."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._run.checks import listing
from ..._run.types import FilePath
from ...bounds.domain import Spellings
from ...bounds.inputs.named_table import NamedTable
from ...bounds.inputs.rounding import RoundedCounts, count_step
from ...bounds.inputs.units import WHOLES
from ...bounds.sources import Source
from ...columns.spelling import fold
from ..tables.reader import read_sheet
from ..tables.sheet import Sheet
from .arrangement import Rows, find_arrangement, read_rows
from .options import Options
from .parts import read_parts
from .values import FileTable, read_numbers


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

    def adopt(self, variable: Hashable, labels: Sequence[Hashable]) -> tuple[str, tuple[str, ...]]:
        name = self.variables.match(str(variable))
        states = tuple(map(str, labels))
        self.variables.learn([name])
        matched = tuple(map(self.states[name].match, states))
        if len(set(matched)) < len(matched):  # states that their own file holds apart stay apart
            matched = states
        self.states[name].learn(matched)
        return name, matched


def read_crosstabs(paths: Sequence[FilePath], options: Options) -> list[NamedTable]:
    """Each file's table. Spellings that differ in case or spaces are one."""
    sheets = [_read_as_shown(path, options) for path in paths]
    columns = {fold(column) for sheet in sheets for column in sheet.columns}
    if options.value is not None and fold(options.value) not in columns:
        sheets[0].position(options.value)  # raises, and lists the columns
    if options.out_of is not None and fold(options.out_of) not in columns:
        sides = (cell for sheet in sheets for cell in sheet.cells[:, 0].tolist())
        if fold(options.out_of) not in map(fold, sides):
            sheets[0].position(options.out_of)

    vocabulary = _Vocabulary()
    files, contents, are_grids = [], [], []
    for sheet in sheets:
        rows = read_rows(sheet)
        found, is_grid = _read_tables(rows, options)
        found[0] = found[0]._replace(notes=[*sheet.notes, *rows.notes, *found[0].notes])
        for numbers in found:
            files.append(sheet)
            contents.append(numbers)
            are_grids.append(is_grid)
            for name, states in zip(numbers.table.over, numbers.table.labels or (), strict=True):
                if name is not None:
                    vocabulary.adopt(name, states)
    variables = [
        _variables(sheet.name, is_grid, numbers, vocabulary, options)
        for sheet, is_grid, numbers in zip(files, are_grids, contents, strict=True)
    ]

    all_are_counts = all(numbers.unit == "counts" for numbers in contents)
    tables = []
    for sheet, numbers, names in zip(files, contents, variables, strict=True):
        table = numbers.table
        over, labels = zip(*map(vocabulary.adopt, names, table.labels or ()), strict=True)
        if len(set(over)) < len(over):
            raise ValueError(f"{sheet.name} has the same variable twice: {listing(over)}.")
        total = float(table.sums_by(())[0])
        if options.rounded and not numbers.allows_for_rounding:
            step = count_step(table, all_are_counts)
            if step > 1:
                numbers.notes.append(RoundedCounts(sheet.name, step))
            table = numbers.with_rounding(step)
        whole = WHOLES.get(numbers.unit, 1)
        low = table.low / whole
        high = low if table.high is table.low else table.high / whole
        states_by_name = dict(zip(over, labels, strict=True))
        source = Source(sheet.name, states_by_name, numbers.unit, total, tuple(numbers.notes))
        tables.append(replace(table, over=over, labels=labels, low=low, high=high, source=source))
    return tables


def _read_tables(rows: Rows, options: Options) -> tuple[list[FileTable], bool]:
    """A file's tables, and whether it is a grid."""
    if tables := read_parts(rows, options):
        return tables, True
    arrangement = find_arrangement(rows, options)
    return [read_numbers(rows.sheet, arrangement, options)], arrangement.is_grid


def _read_as_shown(path: FilePath, options: Options) -> Sheet:
    """As `read_table` does, but a workbook's 0.125 in a per cent format is the 12.5% that it shows."""
    return read_sheet(
        columns=(),
        path=path,
        sheet=options.sheet,
        encoding=options.encoding,
        delimiter=None,
        decimal=options.decimal,
        percent_signs=options.unit != "shares",
    )


def _variables(
    file: str, is_grid: bool, numbers: FileTable, vocabulary: _Vocabulary, options: Options
) -> list[Hashable]:
    """A table's variables, of which only the top of a grid can be inferred."""
    *sides, top = numbers.table.over
    if None in sides or (top is None and not is_grid):
        raise ValueError(
            f"{file} does not name the variable in its first column. Write the name above that "
            "column, or give it with `down`."
        )
    if top is None:
        states = [str(state) for state in (numbers.table.labels or ())[-1]]
        top = _infer_top(file, sides, states, vocabulary, options.question)
        numbers.notes.append(InferredTop(file, states, top))
    return [*sides, top]


def _infer_top(
    file: str,
    sides: Sequence[Hashable],
    states: Sequence[str],
    vocabulary: _Vocabulary,
    question: Mapping[str, Sequence[str]],
) -> str:
    """The variable across a grid: the queried one if its states fit, or else the only one that fits."""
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
        side = sides[-1] if sides else "SIDE"
        raise ValueError(
            f"{file} is a grid that does not name the variable across its top, whose states are "
            f"{listing(states)}. Write the corner as '{side} \\ NAME', or give the name "
            "with `across`. If the file has one row for each cell, name its numbers with `value`. "
            "If one column has the number at risk, name it with `out_of`."
        )
    return fits[0]

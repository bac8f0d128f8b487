"""Read several cross-tabulations as marginal tables over one set of names."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..._run.checks import listing
from ...bounds.inputs.user_tables import Labelled
from ...columns.spelling import fold
from ..tables.reader import read_table
from .arrangement import Layout, find_layout
from .values import WHOLES, read_cells


@dataclass(frozen=True)
class Options:
    """What the files may not say for themselves."""

    rounded: bool = False
    value: str | None = None
    across: str | None = None
    down: str | None = None
    unit: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None


class Crosstabs:
    """Marginal tables from files. Names and states that differ in case or spaces are the same.

    `asked` has the question's variables, the queried one first, each with one of its states. They
    can name the top of a grid.
    """

    def __init__(
        self, paths: Sequence[str], options: Options, asked: Sequence[tuple[str, str]]
    ) -> None:
        self.tables: list[Labelled] = []
        self.units: list[str] = []
        self.notes: list[str] = []
        self._names: dict[str, str] = {}
        self._states: dict[str, dict[str, str]] = {}
        sheets = [
            read_table(
                path, sheet=options.sheet, encoding=options.encoding, decimal=options.decimal
            )
            for path in paths
        ]
        layouts = [find_layout(sheet, options.value, options.across) for sheet in sheets]
        if options.value is not None and not any(
            fold(options.value) in map(fold, s.columns) for s in sheets
        ):
            sheets[0].position(options.value)
        contents = []
        for sheet, layout in zip(sheets, layouts, strict=True):
            self.notes += sheet.notes
            contents.append(
                read_cells(
                    sheet, layout, options.unit, options.decimal, options.rounded, self.notes
                )
            )
            layout.variables[0] = layout.variables[0] or options.down
            for name, states in zip(layout.variables, contents[-1].labels, strict=True):
                if name is not None:
                    self._learn(name, states)
        tops = [
            self._find_top(sheet.name, layout, cells.labels[-1], asked)
            for sheet, layout, cells in zip(sheets, layouts, contents, strict=True)
        ]
        for sheet, layout, cells, top in zip(sheets, layouts, contents, tops, strict=True):
            self._learn(top, cells.labels[-1])
            over = tuple(self.variable(str(name)) for name in (*layout.variables[:-1], top))
            if len(set(over)) < len(over):
                raise ValueError(f"{sheet.name} has the same variable twice: {listing(over)}.")
            labels = tuple(
                tuple(self.state(name, state) for state in states)
                for name, states in zip(over, cells.labels, strict=True)
            )
            ends = [end / WHOLES.get(cells.unit, 1) for end in cells.ends]
            low, high = ends[0], ends[-1]
            self.tables.append(
                Labelled(over, labels, low, high, f"table {sheet.name}", cells.unit == "counts")
            )
            self.units.append(
                f"counts, {cells.total:,.10g} in all" if self.tables[-1].counts else cells.unit
            )

    def variable(self, name: str) -> str:
        """The tables' spelling of a name; an unknown one comes back as it is."""
        return self._names.get(fold(name), name)

    def state(self, name: str, state: str) -> str:
        return self._states.get(fold(name), {}).get(fold(state), state)

    def _learn(self, name: str, states: Sequence[str]) -> None:
        self._names.setdefault(fold(name), name)
        for state in states:
            self._states.setdefault(fold(name), {}).setdefault(fold(state), state)

    def _find_top(self, file: str, layout: Layout, states: Sequence[str], asked: Sequence) -> str:
        """The last variable. A grid that does not name it takes the queried one, or the only fit."""
        *sides, top = layout.variables
        if None in sides or (top is None and not layout.is_grid):
            raise ValueError(
                f"{file} does not name the variable in its first column. Write the name above that "
                "column, or give it with --down."
            )
        if top is not None:
            return top
        folded, own = set(map(fold, states)), {fold(str(side)) for side in sides}
        # A wrong guess at a variable of another table is caught when their margins are compared.
        known = [
            n for n, theirs in self._states.items() if n not in own and theirs.keys() == folded
        ]
        new = [
            fold(n) for n, state in asked if fold(n) not in self._names and fold(state) in folded
        ]
        queried = [n for n in known + new if n == fold(asked[0][0])]
        typed = {fold(n): n for n, _ in asked} | self._names
        if len(fits := [typed[n] for n in queried[:1] or known + new]) != 1:
            raise ValueError(
                f"{file} is a grid that does not name the variable across its top, whose states are "
                f"{listing(states)}. Write the corner as '{sides[-1]} \\ NAME', or give the name "
                "with --across. If the file has one row for each cell, name its numbers with --value."
            )
        self.notes.append(
            f"{file}: took the columns {listing(states)} as the states of {fits[0]!r}."
        )
        return fits[0]

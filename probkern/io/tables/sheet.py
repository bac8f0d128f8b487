"""A table as it was read from a file."""

import warnings
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..._run.checks import listing
from ..._run.state import cached_property
from ...columns.spelling import UNICODE, Spelling
from .data_rows import data_rows
from .raw_table import RawTable
from .typed_columns import read_column


class Source(NamedTuple):
    """What it takes to write the file back."""

    data: bytes
    worksheet: str | None
    width: int  # of the header in the file, where columns that hold nothing count too
    positions: list[int]  # of the sheet's columns in that header


@dataclass(frozen=True, eq=False)
class Sheet:
    """The cells of a file as text, and how the file was written.

    Only an empty or all-space cell is blank: ``NA``, ``None`` and ``-1`` are values. A workbook's
    error is its text, such as ``#N/A``, and a formula with no stored value starts with ``=``.

    Attributes
    ----------
    name : str
        The path, as it was given.
    columns : list of str
        The header, without outer spaces.
    cells : ndarray of str, of shape (n_rows, n_columns)
    lines : ndarray of shape (n_rows,)
        The line on which each row starts.
    header_line : int
    preamble : list of list of str
        The rows above the header, such as a title.
    encoding, delimiter : str or None
        None for a workbook.
    decimal : {".", ","}
    notes : list of str
        What the reader passed over or had to guess, in words for the user.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "parcels.csv")
    ...     _ = path.write_text("size;kg\\nlarge;1,5\\nsmall ;12\\n")
    ...     sheet = pk.read_table(path)
    >>> sheet.to_dict()
    {'size': ['large', 'small'], 'kg': array([ 1.5, 12. ])}
    """

    name: str
    columns: list[str]
    cells: np.ndarray = field(repr=False)
    lines: np.ndarray = field(repr=False)
    header_line: int
    preamble: list[list[str]] = field(repr=False)
    encoding: str | None
    delimiter: str | None
    decimal: str
    notes: list[str] = field(repr=False)
    _source: Source = field(repr=False)
    _spelling: Spelling = field(default=UNICODE, repr=False)  # which cells are one value
    _without_value: np.ndarray | None = field(default=None, repr=False)  # as in `RawTable`
    _total_lines: tuple[int, ...] = field(default=(), repr=False)  # likewise

    def __len__(self) -> int:
        return len(self.lines)

    def position(self, column: str) -> int:
        """Find a column by its name, whatever the case or outer spaces."""
        for spelling, positions in self._by_name.items():
            if spelling.fold(column) in positions:
                return positions[spelling.fold(column)]
        raise ValueError(
            f"{self.name} has no column {column!r}. It has {listing(self.columns, 30)}."
        )

    def to_dict(self) -> dict[str, np.ndarray | list[str | None]]:
        """Give the columns as ``probkern label`` reads them, for a `Labeller` or a data frame.

        Rows of totals or of units are passed over. A column of numbers may have one unit or currency,
        and other text in it counts as missing. Spellings that differ only in case or spaces become the
        commonest one. A per cent sign does not scale a value.

        Returns
        -------
        dict
            For each column an array of floats with NaN for a blank, or a list of str with None.

        Warns
        -----
        UserWarning
            For each of the `notes`, for each of those changes, and if the file is an output of the command.
        """
        notes = list(self.notes)
        rows = data_rows(self._raw, notes)
        found: dict[str, np.ndarray | list[str | None]] = {}
        for position, name in enumerate(self.columns):
            cells, changes = read_column(self._raw, position, rows)
            notes += map(str, changes)
            if cells.texts is None:
                found[name] = cells.data
            else:
                found[name] = np.array([*cells.texts, None], object)[cells.data].tolist()
        notes += [
            f"{self.name} is an output of `probkern label`. Do not fit on it as it stands: where "
            f"pk_{name}_status is 'filled', {name!r} is a guess, and the pk_ columns give it away."
            for name in self.columns
            if has_column(self, f"pk_{name}_status")
        ]
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return found

    @cached_property
    def _raw(self) -> RawTable:
        cells = self.cells
        if self._without_value is not None:
            cells = cells.copy()
            cells[self._without_value] = ""
        return RawTable(
            name=self.name,
            columns=self.columns,
            cells=cells,
            lines=self.lines,
            decimal=self.decimal,
            spelling=self._spelling,
            without_value=self._without_value,
            total_lines=self._total_lines,
        )

    @cached_property
    def _by_name(self) -> dict[Spelling, dict[str, int]]:
        """A name that was typed in Unicode is found by its rules too, if not by the sheet's own."""
        last_to_first = list(enumerate(self.columns))[::-1]
        return {
            spelling: {spelling.fold(name): i for i, name in last_to_first}
            for spelling in (self._spelling, UNICODE)
        }

    def _places(self, columns: list[str]) -> tuple[list[int], list[str]]:
        """Where these columns stand in the file once the new ones are appended, and the new ones."""
        added = [column for column in columns if not has_column(self, column)]
        places = [
            self._source.width + added.index(column)
            if column in added
            else self._source.positions[self.position(column)]
            for column in columns
        ]
        return places, added


def has_column(sheet: Sheet, column: str) -> bool:
    """Whether `Sheet.position` would find it."""
    return any(spelling.fold(column) in names for spelling, names in sheet._by_name.items())


def spelling_of(sheet: Sheet) -> Spelling:
    """The rules by which two of its cells are one value."""
    return sheet._spelling


def raw_table_of(sheet: Sheet) -> RawTable:
    return sheet._raw

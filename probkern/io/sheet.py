"""A table as it was read from a file."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._run.checks import listing
from ..labelling.identifiers import FEWEST_ROWS, numbers_identify
from .numbers import is_number, parse_number
from .spelling import fold, one_spelling


class Source(NamedTuple):
    """What it takes to write the file back."""

    data: bytes
    worksheet: str | None
    width: int  # of the header in the file, where columns that hold nothing count too
    positions: list[int]  # of the sheet's columns in that header


@dataclass(frozen=True, eq=False)
class Sheet:
    """The cells of a file as text, and how the file was written.

    Only an empty or all-space cell is blank: ``NA``, ``None`` and ``-1`` are values.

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
        What the reader passed over, in words for the user.

    Examples
    --------
    >>> import pathlib, tempfile, probkern as pk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "parcels.csv")
    ...     _ = path.write_text("size;kg\\nlarge;1,5\\nLarge ;12\\n")
    ...     sheet = pk.read_table(path)
    >>> sheet.numeric_columns, sheet.numbers("kg").tolist(), sheet.values("size")
    (['kg'], [1.5, 12.0], ['large', 'large'])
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

    def __len__(self) -> int:
        return len(self.lines)

    def position(self, column: str) -> int:
        """Find a column by its name, whatever the case or outer spaces."""
        if self._has(column):
            return self._by_name[fold(column)]
        raise ValueError(
            f"{self.name} has no column {column!r}. It has {listing(self.columns, 30)}."
        )

    def values(self, column: str) -> list[str | None]:
        """Give a column's values, with None for a blank.

        Spellings that differ only in case or spaces are one value, spelt in the commonest way.
        """
        cells = self._text(column)
        spelling = one_spelling(cells)
        return [spelling[cell] or None for cell in cells]

    def merged_spellings(self, column: str) -> dict[str, str]:
        """Map each spelling that `values` replaces to the one that it uses."""
        spelling = one_spelling(self._text(column))
        return {cell: value for cell, value in spelling.items() if value and cell != value}

    def numbers(self, column: str) -> np.ndarray:
        """Give a column as floats, with NaN for a blank. A per cent sign does not scale a value."""
        cells, known = self._text(column), {}
        for cell in dict.fromkeys(cells):
            number = parse_number(cell, self.decimal)
            if number is None and cell.strip():
                raise ValueError(
                    f"{self.name}, line {self.lines[cells.index(cell)]}: {cell.strip()!r} in "
                    f"column {column!r} is not a number."
                )
            known[cell] = np.nan if number is None else float(number)
        return np.array([known[cell] for cell in cells])

    @cached_property
    def numeric_columns(self) -> list[str]:
        """The columns that hold numbers, perhaps with blanks."""

        def numeric(column: str) -> bool:
            values = [cell for cell in dict.fromkeys(self._text(column)) if cell.strip()]
            return bool(values) and all(is_number(cell, self.decimal) for cell in values)

        return [column for column in self.columns if numeric(column)]

    @cached_property
    def identifier_columns(self) -> list[str]:
        """The columns that only name the rows: all-different text, or whole numbers with no gap."""

        def identifies(column: str) -> bool:
            if len(self) < FEWEST_ROWS or len(set(self._text(column))) < len(self):
                return False
            numeric = column in self.numeric_columns
            return not numeric or numbers_identify(column, self.numbers(column))

        return [column for column in self.columns if identifies(column)]

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {fold(name): i for i, name in reversed(list(enumerate(self.columns)))}

    def _has(self, column: str) -> bool:
        return fold(column) in self._by_name

    def _places(self, columns: list[str]) -> tuple[list[int], list[str]]:
        """Where these columns stand in the file once the new ones are appended, and the new ones."""
        added = [column for column in columns if not self._has(column)]
        places = [
            self._source.width + added.index(column)
            if column in added
            else self._source.positions[self.position(column)]
            for column in columns
        ]
        return places, added

    def _text(self, column: str) -> list[str]:
        return self.cells[:, self.position(column)].tolist()

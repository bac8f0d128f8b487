"""A table's cells as text, with nothing of the file that they came from but its name."""

from typing import NamedTuple

import numpy as np

from ...columns.spelling import Spelling


class RawTable(NamedTuple):
    name: str  # of the file, for messages
    columns: list[str]
    cells: np.ndarray  # of str, of shape (n_rows, n_columns)
    lines: np.ndarray  # on which each row starts
    decimal: str
    spelling: Spelling
    # Marks a workbook's errors and formulas with no value, if it has any. `cells` is blank there.
    without_value: np.ndarray | None = None
    total_lines: tuple[int, ...] = ()  # that a workbook's tables declare as their rows of totals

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

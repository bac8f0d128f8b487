"""A table's text as typed columns, by the same rules as a frame's."""

from dataclasses import dataclass, replace

import numpy as np

from ...columns.cells import Cells, plain_numbers, typed
from ...columns.encoders import Encoder, NumberEncoder
from ...columns.frames import text_cells
from ...columns.notices import ColumnNotice, NotANumber
from ...columns.values import factorise
from .raw_table import RawTable


@dataclass(frozen=True)
class AtLine:
    file: str
    line: int
    notice: NotANumber

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.notice}"


def read_column(
    table: RawTable, position: int, rows: np.ndarray, like: Encoder | None = None
) -> tuple[Cells, list[ColumnNotice | AtLine]]:
    """Numbers or text, and what reading changed. `like` is a stored model's encoder, if there is one."""
    name = table.columns[position]
    column = table.cells[:, position][rows]
    if like is None or isinstance(like, NumberEncoder):
        numbers = plain_numbers(column, table.decimal)
        if numbers is not None:
            return numbers, []
    cells = text_cells(*factorise(column.tolist(), name))
    cells = replace(cells, decimal=table.decimal, spelling=table.spelling)
    notices: list[ColumnNotice] = []
    cells = typed(name, cells, notices) if like is None else like.conform(cells, notices)
    return cells, [
        AtLine(table.name, int(table.lines[rows[n.row]]), n) if isinstance(n, NotANumber) else n
        for n in notices
    ]

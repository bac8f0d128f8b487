"""What the labeller does with each column."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ..columns.cells import Cells
from ..columns.column_types import ColumnType, column_type
from ..columns.encoders import FIT_ENCODER, CategoryEncoder, Encoder, WordsEncoder
from .guards.leaks import is_leak


class Override(Enum):
    """Why a column is not used as its type would have it."""

    LEAK = auto()
    EMPTY_WHERE_LABELLED = auto()
    IGNORED = auto()
    PASSED_RAW = auto()
    NODE = auto()


_PHRASES = {
    ColumnType.NUMBER: "numbers",
    ColumnType.DATE: "set aside: dates or times",
    ColumnType.EMPTY: "set aside: empty",
    ColumnType.CONSTANT: "set aside: it has one value",
    ColumnType.IDENTIFIER: "set aside: an identifier",
    ColumnType.UNIQUE_TEXT: "set aside: an identifier, or text that never repeats",
    Override.LEAK: "set aside as a leak: it is filled only on labelled rows",
    Override.EMPTY_WHERE_LABELLED: "set aside: empty on the labelled rows",
    Override.IGNORED: "ignored, as asked",
    Override.PASSED_RAW: "passed to your estimator as it is",
    Override.NODE: "names each row's node, whose links are used",
}


@dataclass(frozen=True)
class ColumnUse:
    kind: ColumnType | Override
    n_told_apart: int = 0  # of its categories or words
    n_categories: int = 0

    def __str__(self) -> str:
        if self.kind is ColumnType.FREE_TEXT:
            return f"free text, by its {self.n_told_apart} commonest words"
        if self.kind is not ColumnType.CATEGORY:
            return _PHRASES[self.kind]
        if self.n_told_apart < self.n_categories:
            return f"{self.n_categories:,} categories, the {self.n_told_apart} commonest told apart"
        return f"{self.n_categories:,} categories"


def choose_use(
    name: Hashable, cells: Cells, n_labelled: int, is_only_column: bool
) -> tuple[ColumnUse, Encoder | None]:
    """The cells are the labelled rows first, with no row twice, and then the rest."""
    present = cells.present
    if is_leak(present[:n_labelled], present[n_labelled:]):
        return ColumnUse(Override.LEAK), None
    if present.any() and not present[:n_labelled].any():
        return ColumnUse(Override.EMPTY_WHERE_LABELLED), None
    kind = column_type(name, cells, is_only_column=is_only_column)
    encoder = FIT_ENCODER[kind](name, cells) if kind in FIT_ENCODER else None
    if isinstance(encoder, CategoryEncoder):
        n_categories = int(np.count_nonzero(np.bincount(cells.data[present])))
        return ColumnUse(kind, len(encoder.categories), n_categories), encoder
    if isinstance(encoder, WordsEncoder):
        return ColumnUse(kind, len(encoder.words)), encoder
    return ColumnUse(kind), encoder

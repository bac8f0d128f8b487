"""The table that gives each column its term, and the matrix of all their features."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np

from ..._run.checks import listing
from ..._run.memory import require_memory
from ..._run.types import TableLike
from ..cells import Cells, typed
from ..column_types import ColumnType, column_type
from ..frames import Frame, all_columns, columns_like, n_rows
from ..notices import ColumnNotice
from .dates import DateTerm, holds_months
from .feature_groups import places_of
from .imputation import MOST_FEATURES_IMPUTED, Imputer
from .numbers import NumberTerm
from .reading import read_column
from .retyped import as_in_training
from .term import Term
from .texts import CategoryTerm, TextTerm

MAX_FEATURES = 10_000

# A column of any other type is set aside. A serial number stays, since it may be a year or a step.
_FIT_TERM: dict[ColumnType, Callable[[Hashable, Cells], Term]] = {
    ColumnType.NUMBER: NumberTerm.fit,
    ColumnType.IDENTIFIER: NumberTerm.fit,
    ColumnType.CATEGORY: CategoryTerm.fit,
    ColumnType.DATE: DateTerm.fit,
    ColumnType.FREE_TEXT: TextTerm.fit,
}


def read_table(X: TableLike) -> tuple[Frame, bool]:
    """All columns of X, and whether they have names."""
    columns, named = all_columns(X, "X")
    return _with_rows({name: read_column(column, name) for name, column in columns.items()}), named


@dataclass(frozen=True, eq=False)
class Design:
    """How a table's columns become features. With no column in use there is one, which is 0."""

    names: list[Hashable]  # of all columns, in use or not
    named: bool
    terms: list[Term]
    imputer: Imputer | None = None

    @classmethod
    def fit(cls, frame: Frame, named: bool) -> "Design":
        terms = []
        for name, cells in frame.items():
            cells = typed(name, cells, [])
            kind = ColumnType.DATE if holds_months(cells) else column_type(name, cells)
            if fit_term := _FIT_TERM.get(kind):
                terms.append(fit_term(name, cells))
        design = cls(list(frame), named, terms)
        if design.width > MAX_FEATURES:
            widest = sorted(terms, key=lambda term: -sum(term.group_sizes))
            raise ValueError(
                f"The columns give {design.width:,} features, past the limit of {MAX_FEATURES:,}. "
                f"The widest are {listing((term.name for term in widest), 5)}."
            )
        is_value = ~design.gap_indicators
        if is_value.sum() > MOST_FEATURES_IMPUTED:
            return design
        return replace(design, imputer=Imputer.fit(design._with_gaps(frame, [])[:, is_value]))

    @property
    def width(self) -> int:
        return sum(sum(term.group_sizes) for term in self.terms) or 1

    @property
    def places(self) -> list[slice]:
        return places_of(self.terms)

    @property
    def gap_indicators(self) -> np.ndarray:
        """Which features say that a value is missing. An empty text just has no words."""
        marks = np.zeros(self.width, bool)
        for term, place in zip(self.terms, self.places, strict=True):
            marks[place.stop - 1] = not isinstance(term, TextTerm)
        return marks

    def read(self, X: TableLike, reader: str) -> Frame:
        """The columns of new rows that are in use, or one to count the rows by."""
        needed = [term.name for term in self.terms] or self.names[:1]
        columns = columns_like(X, "X", self.names, self.named, needed, reader)
        return _with_rows({name: read_column(column, name) for name, column in columns.items()})

    def matrix(self, frame: Frame, notices: list[ColumnNotice]) -> np.ndarray:
        matrix = self._with_gaps(frame, notices)
        if self.imputer is None:
            return np.nan_to_num(matrix, copy=False)
        incomplete = np.ix_(np.isnan(matrix).any(axis=1), ~self.gap_indicators)
        matrix[incomplete] = self.imputer.filled(matrix[incomplete])
        return matrix

    def _with_gaps(self, frame: Frame, notices: list[ColumnNotice]) -> np.ndarray:
        shape = (n_rows(frame), self.width)
        what = f"A matrix of {shape[0]:,} rows and {shape[1]:,} features"
        require_memory(8 * shape[0] * shape[1], what, "Give fewer rows at a time.")
        matrix = np.zeros(shape)
        for term, place in zip(self.terms, self.places, strict=True):
            cells = as_in_training(term, frame[term.name], notices)
            matrix[:, place] = term.features(cells, notices)
        return matrix


def _with_rows(frame: Frame) -> Frame:
    if not n_rows(frame):
        raise ValueError("X has 0 sample(s) while a minimum of 1 is required.")
    return frame

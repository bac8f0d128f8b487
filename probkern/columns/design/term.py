"""What every type of column gives to the design matrix."""

from collections.abc import Hashable
from typing import Protocol

import numpy as np

from ..cells import Cells
from ..notices import ColumnNotice


class Term(Protocol):
    """The features of one column. They are of about unit size."""

    @property
    def name(self) -> Hashable:
        """The column's."""

    @property
    def group_sizes(self) -> list[int]:
        """The features come in groups, each of which should share one scale."""

    def features(self, cells: Cells, notices: list[ColumnNotice]) -> np.ndarray:
        """A row of them for each cell."""


def with_gap_indicator(features: list[np.ndarray], missing: np.ndarray) -> np.ndarray:
    """A missing cell has NaN for its features, and an indicator.

    A column with no gap in training has one too, so that a later gap widens the error bar.
    """
    matrix = np.column_stack([*features, missing])
    matrix[missing, :-1] = np.nan
    return matrix

"""A column of numbers, standardised."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..cells import Cells, as_numbers
from ..notices import ColumnNotice
from .term import with_gap_indicator

_LONG_TAIL = 6  # interquartile ranges from the median, or eight deviations of a normal
_FEWEST_VALUES_WITH_A_TAIL = 10
_QUANTILES = special.ndtr(np.linspace(-3, 3, 13))
_FARTHEST = 1e6  # standard deviations, so that a kernel's squares stay in range


@dataclass(frozen=True, eq=False)
class NumberTerm:
    """A z-score. With a long tail, a normal score beside it keeps the bulk of the rows apart.

    All is measured on the distinct values, so repeating a row changes nothing.
    """

    name: Hashable
    centre: float
    spread: float
    # Both are empty unless there is a long tail.
    knots: np.ndarray  # quantiles, from the least value to the greatest
    scores: np.ndarray
    decimal: str = "."  # of numbers that are written as text

    @classmethod
    def fit(cls, name: Hashable, cells: Cells) -> "NumberTerm":
        cells = as_numbers(name, cells, [])
        values = np.unique(cells.data[cells.present])
        unit = abs(values).max() or 1.0  # keeps the squares in range
        centre, spread = np.mean(values / unit) * unit, np.std(values / unit) * unit
        knots = scores = np.empty(0)
        if _has_long_tail(values / unit):
            places = np.unique(np.round(np.r_[0, _QUANTILES, 1] * (values.size - 1))).astype(int)
            knots, scores = values[places], special.ndtri((places + 0.5) / values.size)
        return cls(name, float(centre), float(spread or unit), knots, scores, cells.decimal or ".")

    @property
    def group_sizes(self) -> list[int]:
        return [1, 1, 1] if self.knots.size else [1, 1]

    def features(self, cells: Cells, notices: list[ColumnNotice]) -> np.ndarray:
        values = as_numbers(self.name, cells, notices, self.decimal).data
        if not self.knots.size:
            return with_gap_indicator([self._z_scores(values)], np.isnan(values))
        # Far along a tail, a slope that was learnt from a few rows must not be followed.
        within = np.clip(values, self.knots[0], self.knots[-1])
        normal_scores = np.interp(within, self.knots, self.scores)
        return with_gap_indicator([self._z_scores(within), normal_scores], np.isnan(values))

    def _z_scores(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.clip((values - self.centre) / self.spread, -_FARTHEST, _FARTHEST)


def _has_long_tail(values: np.ndarray) -> bool:
    if values.size < _FEWEST_VALUES_WITH_A_TAIL:
        return False
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    return bool(abs(values - median).max() > _LONG_TAIL * (upper - lower))

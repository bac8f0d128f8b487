"""What a table's totals still say about its suppressed cells."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ...bounds.inputs.named_table import Blank, Margin
from ...bounds.inputs.totals import Body, Listing
from ...columns.spelling import fold
from ...columns.totals import may_name_total

_MOST_PASSES = 50
_ALL_STATES, _SOME_STATES = -1, -2


class SuppressedCells(NamedTuple):
    """A note: cells were read as intervals."""

    file: str
    n_cells: int
    first_line: int

    def __str__(self) -> str:
        if self.n_cells == 1:
            return (
                f"{self.file}: read the suppressed cell on line {self.first_line} as an interval."
            )
        return (
            f"{self.file}: read {self.n_cells:,} suppressed cells as intervals, from line "
            f"{self.first_line} on."
        )


class UnusedTotals(NamedTuple):
    """A note: no values of the suppressed cells give the totals."""

    file: str

    def __str__(self) -> str:
        return (
            f"{self.file}: no values of the suppressed cells add up to the totals exactly, so the "
            "totals were not used to narrow them."
        )


def published_margins(
    listing: Listing, body: Body, low: np.ndarray, high: np.ndarray
) -> list[Margin]:
    """The totals that were set aside. `low` and `high` have the ends of each entry."""
    places = np.array(
        [_places(listing, axis, body.labels[i], high) for i, axis in enumerate(body.axes)]
    )
    is_total = (places == _ALL_STATES).any(axis=0) & (places != _SOME_STATES).all(axis=0)
    margins: dict[tuple[int, ...], Margin] = {}
    for entry in np.flatnonzero(is_total & ~np.isnan(listing.values)).tolist():
        axes = tuple(np.flatnonzero(places[:, entry] >= 0).tolist())
        if axes not in margins:
            shape = [body.entries.shape[axis] for axis in axes]
            margins[axes] = Margin(axes, np.zeros(shape), np.full(shape, np.inf))
        cell = tuple(places[axes, entry])
        margins[axes].low[cell], margins[axes].high[cell] = low[entry], high[entry]
    return list(margins.values())


def _places(
    listing: Listing, axis: int, states: tuple[Hashable, ...], values: np.ndarray
) -> np.ndarray:
    """Each entry's place among the states of one axis, if it is no total along it."""
    labels, codes = listing.labels[axis], listing.codes[axis]
    known = {state: place for place, state in enumerate(states)}
    places = np.array([known.get(label, _SOME_STATES) for label in labels])
    totals = [
        code
        for code, label in enumerate(labels)
        if label not in known and may_name_total(label) and not fold(str(label)).startswith("sub")
    ]
    if totals:
        places[max(totals, key=lambda code: values[codes == code].max())] = _ALL_STATES
    if Blank.STATE in labels:
        places[labels.index(Blank.STATE)] = _ALL_STATES
    return places[codes]


def narrowed(
    low: np.ndarray, high: np.ndarray, margins: list[Margin]
) -> tuple[np.ndarray, np.ndarray] | None:
    """A cell is its total less the others. None if the cells cannot give the totals."""
    for _ in range(_MOST_PASSES):
        width = (high - low).sum()
        for margin in margins:
            summed = tuple(axis for axis in range(low.ndim) if axis not in margin.axes)
            least, most = (np.expand_dims(end, summed) for end in (margin.low, margin.high))
            others_low, others_high = (end.sum(summed, keepdims=True) - end for end in (low, high))
            low, high = np.maximum(low, least - others_high), np.minimum(high, most - others_low)
            if (low > high + 1e-9).any():
                return None
        if (high - low).sum() >= width:
            break
    return low, np.maximum(low, high)

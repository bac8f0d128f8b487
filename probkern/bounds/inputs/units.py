"""What a table's numbers are: counts, or shares or percentages, of the whole or of each group."""

import re

import numpy as np

from ...columns.spelling import fold

WHOLES = {"shares": 1.0, "percent": 100.0}
_UNIT_NAMES = {
    "counts": "count counts freq frequency frequencies n len total",
    "percent": "% percent percentage pct per_cent %_of_total percent_of_total",
    "shares": "share shares proportion fraction probability prob p",
}
_UNITS = {name: unit for unit, names in _UNIT_NAMES.items() for name in names.split()}


def unit_named(column: object) -> str | None:
    """The unit that a column's name states, as "Freq" or "share_low" does."""
    name = re.sub(r"[\s_()\[\]]+", "_", fold(str(column))).strip("_")
    return _UNITS.get(re.sub("_(low|high)$", "", name))


def sums_to(whole: float, sums: np.ndarray, n_cells: int, step: float) -> bool:
    """Whether each sum is `whole`, but for the rounding of its cells to `step`."""
    return bool((abs(sums - whole) <= min(n_cells * step / 2, whole / 10) + 1e-6 * whole).all())


def within_groups(cells: np.ndarray, step: float) -> tuple[int, float] | None:
    """The axis across which each group sums to 1 or to 100, and which of the two.

    Such row or column percentages are conditional probabilities, and no marginal table. Whole
    numbers that sum to 1 are counts of one.
    """
    wholes = [100.0, 1.0] if step < 1 else [100.0]
    for axis, size in enumerate(cells.shape):
        sums = np.atleast_1d(cells.sum(axis))
        sums = sums[sums != 0]
        if size > 1 and sums.size > 1:
            for whole in wholes:
                if sums_to(whole, sums, size, step):
                    return axis, whole
    return None

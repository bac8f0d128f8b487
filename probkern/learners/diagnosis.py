"""Signs that a fit has failed, and the warnings that say so."""

import math
import warnings
from enum import Enum

import numpy as np
from sklearn.exceptions import ConvergenceWarning

FEWEST_ROWS = 10  # on fewer, a good fit cannot be told from a bad one
LEAST_EXPLAINED = 0.02  # the share of the baseline's error that a fit must remove
_PROBES = 64


class Fault(Enum):
    """What went wrong, with the words that follow the learner's name in its warning."""

    FLAT = (
        "fits y hardly better than a constant does. If X should predict y, standardise its columns "
        "and look for outliers; or give a kernel whose scale suits them, or regularise less."
    )
    NO_PATTERN = "fits y hardly better than a constant does: it found no pattern in X."
    ISOLATED = (
        "has a kernel under which most rows resemble no other, so it will predict about a constant "
        "on new rows. Standardise X, or give the kernel a longer length scale."
    )
    OUTLIER = (
        "fits y poorly, and one value, {value:.6g}, makes most of its variance. "
        "Correct it, leave its row out, or transform y."
    )
    AT_BOUND = (
        "ended its search at a bound of {names}, where the marginal likelihood was still rising. "
        "Standardise X, or widen the bounds."
    )
    LOWEST_RIDGE = (
        "ended its search at the lower bound of `ridge`, and still misses much of y. "
        "Give a kernel that resolves finer detail, such as a fitted GPRegressor's."
    )
    DUPLICATES = (
        "found no pattern among the distinct rows, and recalls each one's y because its duplicates "
        "agree exactly. So the noise is underestimated, and new rows will be predicted poorly."
    )
    EQUAL_CENTRES = (
        "fits y poorly, and most of its centres repeat another. Give distinct rows as `centers`, "
        "or let it pick them."
    )
    UNCOVERED = (
        "was given rows that lie far from all of its centres, which came from the first rows. "
        "Shuffle the rows, or pass `centers`."
    )


def warn(learner: object, fault: Fault, **details: object) -> None:
    message = f"{type(learner).__name__} {fault.value.format(**details)}"
    warnings.warn(message, ConvergenceWarning, stacklevel=2)


def explained(errors: np.ndarray, y: np.ndarray) -> float:
    """R², for targets of any size. Constant ones leave nothing to explain."""
    if y.min() == y.max():
        return 1.0
    unit = max(abs(y).max(), abs(errors).max())
    return float(1 - np.mean((errors / unit) ** 2) / max(np.var(y / unit), 1e-300))


def dominant_row(y: np.ndarray) -> int | None:
    """The row, if there is one, that makes over half of the variance of y."""
    y = y / (abs(y).max() or 1)
    squares = (y - y.mean()) ** 2
    return int(squares.argmax()) if 2 * squares.max() > squares.sum() else None


def is_isolating(K: np.ndarray) -> bool:
    """Whether, for most rows of a Gram matrix, the nearest other row is no nearer than the farthest."""
    lengths = np.sqrt(np.maximum(K.diagonal(), 0))
    rows = np.flatnonzero(lengths)
    if rows.size < FEWEST_ROWS:
        return False
    probes = rows[:: math.ceil(rows.size / _PROBES)]
    cosines = K[np.ix_(probes, rows)] / lengths[probes, None] / lengths[rows]
    farthest = cosines.min(axis=1)
    nearest = np.partition(cosines, -2, axis=1)[:, -2]  # the largest is the row's own
    return bool(np.mean(nearest - farthest < 0.01 * (1 - farthest)) > 0.5)

"""The default kernel, fitted to where the rows lie and how far they spread.

Every choice here is a whole number, so that the SVM's generalisation bound can pay for it.
"""

import math
from typing import NamedTuple

import numpy as np

from .._run.checks import check_matrix
from .._run.types import Matrix
from ..kernels.deep.directions import row_lengths
from ..kernels.deep.kernel import DeepKernel
from .outliers import shifted


class Default(NamedTuple):
    kernel: DeepKernel
    offset: np.ndarray
    choices: list[int]  # 1 if there is an offset; the bias's power of two; the offset's steps


def choose_default(X: Matrix, weights: np.ndarray) -> Default:
    """A bias of the power of two nearest the mean length of a row.

    Rows that crowd far from the origin are almost parallel, so they are first moved next to it.
    Rows of weight 0 are left out.
    """
    X = check_matrix(X if weights.all() else X[weights > 0], "X")
    shares = weights[weights > 0] / weights.sum()

    def length_power(lengths: np.ndarray) -> int:
        return round(math.log2(max(shares @ lengths, 1e-300))) if lengths.any() else 0

    mean, lengths = shares @ X, _lengths(X)
    power = length_power(lengths)
    # Crowded means that the mean row is three times as long as the rows' deviation from it.
    is_crowded = np.sum((mean / 2.0**power) ** 2) > 0.9 * (shares @ (lengths / 2.0**power) ** 2)
    if is_crowded:
        deviations = _lengths(shifted(X, mean))
        spread = length_power(deviations)
        if deviations.any() and spread > power - 40:  # anything less is rounding error
            unit = 2.0**spread / 2 ** math.ceil(math.log2(X.shape[1]) / 2)
            steps = np.round(mean / unit)
            choices = [1, spread, *map(int, steps)]
            return Default(DeepKernel(bias=2.0**spread), steps * unit, choices)
    return Default(DeepKernel(bias=2.0**power), np.zeros(X.shape[1]), [0, power])


def _lengths(X: Matrix) -> np.ndarray:
    return np.minimum(row_lengths(X), 1e300)

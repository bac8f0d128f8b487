"""The machine of one pair of classes, from the Gram matrix of all rows."""

from typing import NamedTuple

import numpy as np

from ..._core.learners.smo import extremes, improve
from ..one_versus_one import Pair


class Machine(NamedTuple):
    """g(x) = Σ γ_j K(x_j, x) + b over the pair's rows. It is positive for the second class."""

    gamma: np.ndarray
    intercept: float
    fitted: np.ndarray  # g − b on those rows


def solve_pair(K: np.ndarray, pair: Pair, prices: np.ndarray, tol: float) -> Machine:
    """`prices` holds C for each row of K, and `tol` limits any violation of the margins."""
    limits = pair.signs * prices[pair.rows]
    lower, upper = np.minimum(limits, 0), np.maximum(limits, 0)
    gamma, residuals = np.zeros(limits.size), pair.signs.copy()
    while improve(K, pair.rows, gamma, residuals, lower, upper, tol):
        pass
    on_margin = residuals[(lower < gamma) & (gamma < upper)]
    if on_margin.size:
        intercept = on_margin.sum() / on_margin.size
    else:  # any b between these is optimal
        intercept = sum(extremes(gamma, residuals, lower, upper)) / 2
    return Machine(gamma, float(intercept), pair.signs - residuals)

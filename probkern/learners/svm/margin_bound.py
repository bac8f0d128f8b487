"""A bound on a support vector machine's error, from its norms and margins.

It is the Rademacher bound for the ramp loss (Bartlett and Mendelson, 2002), made uniform over
norms and intercepts by a union bound. docs/explanation/learners.md gives the derivation.
"""

import math
from typing import NamedTuple

import numpy as np

_STEPS = 4  # grid points to each doubling of a norm or an intercept


class PairFit(NamedTuple):
    """The machine of a one-versus-one pair: g = ⟨α, f(x, ·)⟩ + b, with the kernel unscaled."""

    norm: float  # ‖α‖
    intercept: float
    trace: float  # Σ K(x, x) over the pair's rows
    margins: np.ndarray  # y g(x) on those rows


def surprise(k: int) -> float:
    """−log of a prior on all integers, 1 / (2 (|k| + 1)(|k| + 2)), whose sum is under 1."""
    return math.log(2 * (abs(k) + 1) * (abs(k) + 2))


def _round_up(value: float) -> tuple[float, float]:
    """The next point of the grid, and the price of choosing it."""
    k = math.ceil(_STEPS * math.log2(max(value, 2.0**-1000)))
    return 2.0 ** (k / _STEPS), surprise(k)


def error_bound(
    pairs: list[PairFit], n: int, dropped: int, delta: float, choices: list[int]
) -> float:
    """Bound the chance that a new row loses in any pair.

    `dropped` of the n rows are in no pair, and `choices` are the integers that chose the kernel.
    """
    best = 1.0
    # The union covers every multiple of g, so the best one may be picked afterwards.
    for stretch in 2.0 ** np.arange(-8, 4.1, 0.25):
        # A dropped row may be an error, and adds at most a half to the complexity.
        ramp = float(dropped)
        complexity = dropped / 2
        price = math.log(2 / delta) + sum(map(surprise, choices))
        for pair in pairs:
            norm, norm_price = _round_up(stretch * pair.norm)
            intercept, intercept_price = _round_up(max(stretch * abs(pair.intercept), 2.0**-4))
            ramp += np.clip(1 - stretch * pair.margins, 0, 1).sum()
            complexity += norm * math.sqrt(pair.trace) + intercept * math.sqrt(pair.margins.size)
            price += norm_price + intercept_price
        best = min(best, (ramp + 2 * complexity) / n + 3 * math.sqrt(price / (2 * n)))
    return float(best)

"""Choose the acceptance threshold, the least score that is accepted, by fixed-sequence testing.

Held-out predictions are sorted by score. Going down, "precision ≥ target" is tested at fixed places
with an exact binomial test, up to the first failure (Angelopoulos et al., "Learn then Test"). Taking
the deepest place that passes would be many tests, and would accept wrongly far more often than δ.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

# Where a sequence of tests starts, as a share of the rows, and its share of δ. One wrong label near
# the top ends the first sequence but not the later ones.
_STARTS = ((0.0, 0.1), (0.1, 0.25), (0.35, 0.65))


def passes(n: ArrayLike, errors: ArrayLike, precision: float, delta: float) -> np.ndarray:
    """Whether Clopper and Pearson's lower bound on the share that is right reaches `precision`."""
    return special.bdtr(errors, n, 1 - precision) <= delta


def fewest_items(precision: float, delta: float) -> int:
    """How many rows it takes to pass with no error."""
    return math.ceil(math.log(delta) / math.log(precision))


def _places(first: float, n: int, precision: float, delta: float) -> np.ndarray:
    """The numbers of rows, from `first` to n, at which one more error becomes affordable."""
    errors = np.arange(math.ceil(n * (1 - precision)) + 1)
    places = np.ceil(special.bdtrin(errors, delta, 1 - precision) - 1e-9)
    return places[(places >= first) & (places <= n)].astype(np.int64)


def _sequences(n: int, precision: float, delta: float) -> list[tuple[np.ndarray, float]]:
    """Each start's places and level. A start with no place of its own gives its level to the next."""
    starts = [(share * n, weight * delta) for share, weight in _STARTS]
    while True:
        places = [_places(first, n, precision, level) for first, level in starts]
        ends = [*(later[0] if later.size else 0 for later in places[1:]), n + 1]
        places = [own[own < end] for own, end in zip(places, ends, strict=True)]
        idle = [i for i, own in enumerate(places) if not own.size]
        if not idle or len(starts) == 1:
            return [(own, level) for own, (_, level) in zip(places, starts, strict=True)]
        i = min(idle[0], len(starts) - 2)
        starts[i : i + 2] = [(starts[i][0], starts[i][1] + starts[i + 1][1])]


def find_threshold(scores: np.ndarray, right: np.ndarray, precision: float, delta: float) -> float:
    """The least score to accept; infinite if no test passes.

    The threshold stays at the last place that passed. Going on from there row by row, while the bound
    holds, would be a second test: that missed the target in up to 22% of one table's runs, at δ = 10%.
    """
    if not scores.size:
        return math.inf
    order = np.argsort(-scores, kind="stable")
    scores = scores[order]
    errors = np.r_[0, np.cumsum(~right[order])]  # among the first 0, 1, 2, … items
    stops = np.flatnonzero(np.r_[scores[:-1] > scores[1:], True]) + 1  # never inside a tie
    taken = 0
    carried = 0.0
    for places, level in _sequences(scores.size, precision, delta):
        level += carried  # a sequence that passes throughout hands its level on (Wiens, 2003)
        sizes = stops[np.searchsorted(stops, places)]
        passed = np.argmin(np.r_[passes(sizes, errors[sizes], precision, level), False])
        carried = level if passed == sizes.size else 0.0
        taken = sizes[:passed].max(initial=taken)
    if not taken:
        return math.inf
    # The end is one last place, which passes if no error is left.
    if errors[taken] == errors[-1]:
        return float(scores[-1])
    return float(scores[taken - 1])


def within_reach(scores: np.ndarray, right: np.ndarray, below: float, delta: float) -> float | None:
    """The highest whole percentage under `below`, from 50 up, at which a threshold is found."""
    for percent in range(math.ceil(100 * below - 1e-9) - 1, 49, -1):
        if find_threshold(scores, right, percent / 100, delta) < math.inf:
            return percent / 100
    return None


def more_needed(
    scores: np.ndarray, right: np.ndarray, precision: float, delta: float
) -> int | None:
    """About how many more held-out rows would let a test pass, if the ranking stayed as good.

    None if no stretch from the top is more precise than the target.
    """
    n = scores.size
    sizes = np.arange(1, n + 1)
    wrong = np.cumsum(~right[np.argsort(-scores, kind="stable")])
    # Half an error more, and a least size, keep a short lucky stretch from promising too much.
    rates = np.where(wrong > 0, (wrong + 0.5) / sizes, 0)
    usable = (rates < 1 - precision) & (sizes >= min(n, max(0.1 * n, 20)))
    if not usable.any():
        return None
    for growth in 1.2 ** np.arange(1, 30):
        grown = np.ceil(growth * sizes[usable]).astype(np.int64)
        if passes(grown, np.ceil(grown * rates[usable]), precision, delta / 2).any():
            more = (growth - 1) * n
            step = 10 ** max(1, math.floor(math.log10(more)) - 1)
            return math.ceil(more / step) * step
    return None

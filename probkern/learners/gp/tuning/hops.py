"""Get past the small local maxima that a sampled kernel's fixed draws put in the marginal likelihood.

A climb stops on the first such bump, and rounding can decide which. So look some fixed distances
along each hyperparameter, and climb again from any place that is higher (compass search).
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np

from .objective import Objective, Peak, Start

_HOPS = (math.log(4), math.log(2), math.log(2) / 2, math.log(2) / 4)  # in theta
_LEAST_RISE = 0.5  # in the log marginal likelihood
_MOST_CLIMBS = 8


class _Place(NamedTuple):
    height: float
    own: np.ndarray
    theta: np.ndarray


def past_bumps(objective: Objective, peak: Peak, bounds: np.ndarray) -> Peak:
    """The peak itself, or a higher one."""
    with suppress(ValueError):  # a climb may stray to where the kernel is unusable
        for _ in range(_MOST_CLIMBS):
            bar = objective.value(peak.own, peak.theta) + _LEAST_RISE
            higher = [place for place in _around(objective, peak, bounds) if place.height > bar]
            if not higher:
                break
            best = max(higher, key=lambda place: place.height)
            climbed = objective.climb(best.own, Start(best.theta, bounds))
            if climbed.gain <= peak.gain:
                break
            peak = climbed
    return peak


def _around(objective: Objective, peak: Peak, bounds: np.ndarray) -> Iterator[_Place]:
    for i, hop, way in product(range(peak.theta.size), _HOPS, (-1, 1)):
        theta = peak.theta.copy()
        theta[i] += way * hop
        if not bounds[i, 0] <= theta[i] <= bounds[i, 1]:
            continue
        with suppress(ValueError):
            yield _Place(objective.value(peak.own, theta), peak.own, theta)
            # A lucky bump can explain the noise away, and such low noise suits no other theta.
            if hop == max(_HOPS):
                own = objective.best_own(theta)
                yield _Place(objective.value(own, theta), own, theta)

"""Branch and bound over the boxes of the open ratios.

The least value over the boxes that remain is a valid bound whenever the search stops. It is sharp
once a true distribution comes within `TOLERANCE` of it.
"""

import heapq
import math
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np

from ..solvers.program import RESOLUTION
from .linear_program import AS_GOOD_AS_INFINITE, Fraction, Infeasible, Optimum, Unsolved, at
from .relaxation import Relaxation

TOLERANCE = 4e-7
MAX_SPLITS = 600  # for each end; the search counts steps and not seconds, so that results repeat
_WORK = 600_000  # splits × unknowns
_STEP_INSIDE = 1e-7
_NEAR = 1e-5  # in so small a box, the envelope is as good as exact


class End(NamedTuple):
    """No distribution has a value below `bound`. If that is sharp, `point` attains it."""

    bound: float
    point: np.ndarray | None


def least_value(relaxation: Relaxation, objective: Fraction) -> End:
    """Raises Infeasible if no distribution is left."""
    if not relaxation.ratios:
        return End(*relaxation.program.least_ratio(objective))
    search = _Search(relaxation, objective)
    try:
        return search.run()
    finally:
        search.confine(search.root)


class _Search:
    def __init__(self, relaxation: Relaxation, objective: Fraction) -> None:
        self.relaxation = relaxation
        self.objective = objective
        self.ratios = relaxation.ratios
        self.root = np.array(relaxation.boxes)
        self.current = self.root
        self.best = Optimum(math.inf, None)  # of the true distributions seen
        below = [ratio.fraction.below for ratio in self.ratios if ratio.has_sign]
        self.inside = relaxation.most_positive(below)[1]

    def run(self) -> End:
        order = count()
        first = self.solve(self.root)
        queue = [(first.value, next(order), self.root, first.point)]
        stuck = math.inf  # the least bound among boxes that cannot be split
        for step in range(min(max(_WORK // self.relaxation.program.size, 10), MAX_SPLITS)):
            if not queue or self.is_reached(queue[0][0]):
                break
            bound, _, boxes, point = heapq.heappop(queue)
            if point is not None and step % 4 == 0:
                self.try_near(point)
            halves = [] if point is None else self.split(boxes, point)
            if not halves:
                if point is not None:
                    self.try_near(point)
                stuck = min(stuck, bound)
            for half in halves:
                try:
                    value, found = self.solve(half)
                except Infeasible:
                    continue
                except Unsolved:
                    value, found = bound, None
                if value < math.inf:
                    heapq.heappush(queue, (max(value, bound), next(order), half, found))
        bound = min(stuck, self.best.value, queue[0][0] if queue else math.inf)
        if bound == math.inf and first.value < math.inf:
            raise Infeasible
        return End(bound, self.best.point if self.is_reached(bound) else None)

    def is_reached(self, bound: float) -> bool:
        value = self.best.value
        if math.isinf(value):
            return value <= bound
        return value - bound <= TOLERANCE * max(abs(value), 1)

    def confine(self, boxes: np.ndarray) -> None:
        for ratio, box, old in zip(self.ratios, boxes, self.current, strict=True):
            if (box != old).any():
                self.relaxation.confine(ratio, box)
        self.current = boxes

    def solve(self, boxes: np.ndarray) -> Optimum:
        self.confine(boxes)
        optimum = self.relaxation.program.least_ratio(self.objective)
        point = None if optimum.point is None else self.relaxation.realised(optimum.point)
        if point is not None:
            above, below = (at(form, point) for form in self.objective)
            value = math.inf
            if below > max(RESOLUTION, -above / AS_GOOD_AS_INFINITE):
                value = above / below
            elif above < -1e-9:
                value = -math.inf
            if value < self.best.value:
                self.best = Optimum(value, point)
        return optimum

    def try_near(self, point: np.ndarray) -> None:
        """Look for true distributions: with the denominators fixed, or the values, all is linear."""
        columns = [ratio.below for ratio in self.ratios]
        below, values = point[columns], point[[ratio.value for ratio in self.ratios]]
        fixed_below, fixed_values = self.root.copy(), self.root.copy()
        fixed_values[:, 0] = values[:, None]
        tries = [fixed_below, fixed_values]
        vanishes = abs(below) < _STEP_INSIDE
        if vanishes.any():  # a ratio needs some evidence, however little
            below += _STEP_INSIDE * (self.inside[columns] - below)
            near = np.c_[values, below][..., None] + [-_NEAR, _NEAR]
            near[vanishes, 0] = values[vanishes, None] + [-1e-9, 1e-9]
            near[vanishes, 1, 0] = below[vanishes] / 10
            tries.append(near.clip(self.root[..., :1], self.root[..., 1:]))
        fixed_below[:, 1] = below[:, None]
        for boxes in tries:
            with suppress(Infeasible, Unsolved):
                self.solve(boxes)

    def split(self, boxes: np.ndarray, point: np.ndarray) -> list[np.ndarray]:
        """Cut the box of the ratio that is furthest from its true value, across its wider side."""
        errors = [
            abs(point[ratio.above] / point[ratio.below] - point[ratio.value])
            if ratio.has_sign and point[ratio.below] > RESOLUTION
            else 0.0
            for ratio in self.ratios
        ]
        i = int(np.argmax(errors))
        if errors[i] < 1e-11:
            return []
        shares = [
            np.ptp(box) / max(np.ptp(root), RESOLUTION) if np.isfinite(root).all() else 0.0
            for box, root in zip(boxes[i], self.root[i], strict=True)
        ]
        side = int(shares[1] >= shares[0])
        low, high = boxes[i, side]
        if not 0 < high - low < math.inf:
            return []
        here = point[(self.ratios[i].value, self.ratios[i].below)[side]]
        first, second = boxes.copy(), boxes.copy()
        first[i, side, 1] = second[i, side, 0] = 0.7 * here + 0.3 * (low + high) / 2
        return [first, second]

"""From the sums to a solution, and a verdict on it."""

import math
from dataclasses import dataclass

import numpy as np

from ..diagnosis import FEWEST_ROWS, Fault, is_isolating
from . import moments
from .moments import Solution
from .tally import statistics, times_entered


@dataclass(frozen=True)
class Problem:
    sums: np.ndarray
    gram: np.ndarray  # of the centres
    tally: np.ndarray | None
    weights: np.ndarray  # in the sums, of a row that equals each centre
    n_distinct: int  # of the centres
    has_outlier: bool  # whether one target makes over half of their variance

    @property
    def n_rows(self) -> float:
        m = len(self.gram)
        return float(self.sums[m, m])

    def solve(self, ridge: float | None) -> tuple[Solution, Fault | None]:
        """With no ridge given, take the most likely one."""
        if ridge is not None:
            solution, n_parameters = moments.solve(self.sums, self.gram, ridge)
            return solution, self._fault(solution, self.n_rows, n_parameters)

        # Rows that were entered twice agree exactly, which would drive the noise to 0.
        times = np.ones(len(self.gram))
        if self.tally is not None and times.size >= FEWEST_ROWS:
            times = times_entered(self.tally)
        n_repeats = float(np.sum((times - 1) * self.weights))
        n = self.n_rows - n_repeats
        solution = moments.most_likely(self.sums, self.gram, n_repeats)
        fault = self._fault(solution, n)
        if fault is Fault.FLAT and n_repeats > n:
            return moments.most_likely(self.sums, self.gram), Fault.DUPLICATES
        at_bound = solution.ridge == 2.0**moments.LOWEST_RIDGE
        if fault is None and at_bound and self._explained(solution, n) < 0.9:
            fault = Fault.LOWEST_RIDGE

        # The search took an observation of c rows to have 1 / c of the noise's variance.
        share = 1 - float(np.sum((1 - 1 / times) * self.weights)) / n
        noise = solution.noise * math.sqrt(share)
        steps = round(math.log2(share))
        if steps:
            solution, _ = moments.solve(self.sums, self.gram, solution.ridge * 2.0**steps)
        return solution._replace(noise=noise), fault

    def _explained(self, solution: Solution, n: float) -> float:
        """The share of the variance of n observations that is not left as noise."""
        scatter = moments.scatter_of_targets(self.sums, len(self.gram)).sum()
        if scatter <= 0 or n < FEWEST_ROWS:
            return 1.0
        return float(1 - np.sum(solution.noise**2) * (n - 1) / scatter)

    def _fault(self, solution: Solution, n: float, n_parameters: float = 0) -> Fault | None:
        """A ridge that was fitted holds the effective number of parameters down by itself."""
        share = self._explained(solution, n)
        by_chance = (4 + n_parameters + 2 * math.sqrt(2 * n_parameters)) / n
        least = min(0.01 + by_chance, 0.3)
        # A kernel that links no rows still recalls the targets of the centres themselves.
        recalled = len(self.gram) if self.tally is None else np.sum(statistics(self.tally)[0] == 1)
        if self.has_outlier and share < 0.9:
            return Fault.OUTLIER
        if share < 0.5 and 2 * self.n_distinct <= len(self.gram):
            return Fault.EQUAL_CENTRES
        if share < least + 2 * recalled / n and is_isolating(self.gram):
            return Fault.ISOLATED
        return Fault.FLAT if share < least else None

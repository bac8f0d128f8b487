"""The search for the hyperparameters of ``kernel="auto"``."""

from typing import cast

import numpy as np

from ..likelihoods.gaussian import GaussianLikelihood
from ..likelihoods.student import StudentNoise
from .learnt_prior import LearntPrior
from .objective import Block, Objective, Peak, Start
from .pace import Pace

_PACE = Pace(tolerance=2e-4, memory=30, noise_step=0.125, patience=3)
_MOST_ROWS_FOR_TWO_STARTS = 400  # few rows leave more local maxima, and a climb is cheap


class LearntSearch:
    def __init__(self, prior: LearntPrior, blocks: list[Block]) -> None:
        self.prior = prior
        self.objective = Objective(prior, blocks, _PACE)
        self._likelihoods = [cast(GaussianLikelihood, block.likelihood) for block in blocks]

    def run(self) -> Peak:
        # Once it has freed a block this large, glibc keeps each step's matrices for the next.
        np.empty(4_000_000)
        if isinstance(self._likelihoods[0].model, StudentNoise):
            self._find_gross_outliers()
        starts = [self.prior.start()]
        n_rows = sum(likelihood.observed.size for likelihood in self._likelihoods)
        if self.prior.tune and n_rows <= _MOST_ROWS_FOR_TWO_STARTS:
            starts.append(self.prior.forest_first())
        peak = self._highest_peak(starts)
        return peak._replace(stopped=np.empty(0, int))  # its bounds are wide, and not the user's

    def _find_gross_outliers(self) -> None:
        """They would hide the detail from the search. A free forest would give each a leaf of its own."""
        peak = self._highest_peak([self.prior.with_forest_held()])
        for likelihood in self._likelihoods:
            likelihood.keep_gross_outliers(peak.own)

    def _highest_peak(self, starts: list[Start]) -> Peak:
        def log_posterior(peak: Peak) -> float:
            return peak.gain + self.prior.log_prior(peak.own, peak.theta)[0]

        objective = self.objective
        peaks = [objective.climb(objective.best_own(start.theta), start) for start in starts]
        return objective.with_sites_refined(max(peaks, key=log_posterior), starts[0].bounds)

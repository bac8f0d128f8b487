"""Fit one target: search for the hyperparameters, judge the result, and condition on the rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from ...columns.design.matrix import Design
from ..diagnosis import FEWEST_ROWS, LEAST_EXPLAINED, Fault, dominant_row, explained, warn
from .conditioning import Solver, Tuned, condition, tune_given, tune_learnt
from .likelihoods.counts import CountLikelihood
from .likelihoods.gaussian import GaussianLikelihood
from .likelihoods.noise import GaussianNoise
from .likelihoods.poisson import PoissonCounts
from .observations import Entries, Observations, Sample
from .tuning.search import Search

NoiseModel = GaussianNoise | PoissonCounts
_CLEARLY_BETTER = 3  # in the log marginal likelihood


class Regression(NamedTuple):
    solver: Solver
    entries: Entries
    kernel_mean: float
    scale: float  # this and the noise are in the units of y
    noise: float
    log_marginal_likelihood: float


@dataclass(frozen=True)
class Fitter:
    learner: object  # whose class the warnings name
    prior: Kernel | Design
    model: NoiseModel
    scale: float | None
    noise: float | None
    tune: bool

    def fit(self, sample: Sample, with_precisions: Sample | None) -> Regression:
        """Whole weights come as repeats in `sample`. They may say more if read as precisions."""
        searched = self._to_search(sample.observed)
        tuned = self._tuned(sample, searched)
        if with_precisions is not None and searched.repeats.max() == 1:
            rival_rows = self._to_search(with_precisions.observed)
            rival = self._tuned(with_precisions, rival_rows)
            is_better = rival.log_likelihood > tuned.log_likelihood + _CLEARLY_BETTER
            if rival_rows.size != searched.size or is_better:
                sample, searched, tuned = with_precisions, rival_rows, rival
        observed = sample.observed
        mostly_copies = 2 * searched.repeats.sum() < observed.repeats.sum()
        is_given = isinstance(self.prior, Kernel)
        if is_given and mostly_copies and tuned.search.objective.is_flat(tuned.peak):
            warn(self.learner, Fault.DUPLICATES)
            tuned = self._tuned(sample, observed)
        elif self.model.is_gaussian and searched.repeats.sum() >= FEWEST_ROWS:
            self._diagnose(tuned)

        solver, value = condition(tuned, self._likelihood_of, observed)
        scale, noise = np.exp(tuned.peak.own) * self.model.unit
        return Regression(
            solver,
            sample.entries,
            kernel_mean=tuned.level,
            scale=float(scale) if self.scale is None else self.scale,
            noise=float(noise) if self.noise is None else self.noise,
            log_marginal_likelihood=value - observed.repeats.sum() * math.log(self.model.unit),
        )

    def _likelihood_of(self, observed: Observations) -> GaussianLikelihood:
        unit = self.model.unit
        scale, noise = (None if size is None else size / unit for size in (self.scale, self.noise))
        kind = CountLikelihood if isinstance(self.model, PoissonCounts) else GaussianLikelihood
        return kind(self.model, observed, scale, noise)

    def _to_search(self, observed: Observations) -> Observations:
        """Copies mislead the search only where it fits a noise that makes them unlikely."""
        if self.noise is not None or not self.model.noise_varies:
            return observed
        return observed.without_copies()

    def _tuned(self, sample: Sample, searched: Observations) -> Tuned:
        if isinstance(self.prior, Design):
            return tune_learnt(self.prior, self._likelihood_of, searched, tune=self.tune)
        weights = sample.observed.influences * sample.typical
        return tune_given(self.prior, self._likelihood_of(searched), weights, tune=self.tune)

    def _diagnose(self, tuned: Tuned) -> None:
        search, peak = tuned
        blocks = tuned.likelihoods()
        y = np.concatenate([_by_entry(block, block.sites.targets) for block, _ in blocks])
        outlier = dominant_row(y)
        if outlier is None and not peak.stopped.size and peak.gain > 3 + y.size / 10:
            return  # plainly a good fit, so the inverse below is spared
        errors = np.concatenate([_errors(block, K, peak.own) for block, K in blocks])
        share = explained(errors, y)
        if outlier is not None:  # it does no harm if the other rows are fitted well
            share = max(share, explained(np.delete(errors, outlier), np.delete(y, outlier)))
        if outlier is not None and share < 0.5:
            values = [np.repeat(block.observed.y, _capped_repeats(block)) for block, _ in blocks]
            warn(self.learner, Fault.OUTLIER, value=np.concatenate(values)[outlier])
        elif isinstance(search, Search) and peak.stopped.size and share < 0.99:
            warn(self.learner, Fault.AT_BOUND, names=search.names_stopped(peak))
        elif share < LEAST_EXPLAINED:
            warn(self.learner, Fault.FLAT if isinstance(search, Search) else Fault.NO_PATTERN)


def _errors(block: GaussianLikelihood, K: np.ndarray, own: np.ndarray) -> np.ndarray:
    left_out = block.leave_one_out(block.condition(K, own), own)
    return _by_entry(block, block.sites.targets - left_out.means)


def _by_entry(block: GaussianLikelihood, values: np.ndarray) -> np.ndarray:
    """A value for each entry, in units of its own noise."""
    return np.repeat(values[:, 0] * np.sqrt(block.observed.weights), _capped_repeats(block))


def _capped_repeats(block: GaussianLikelihood) -> np.ndarray:
    """Its repeats, as far as a diagnosis needs them: a weight may stand for millions."""
    return np.minimum(block.observed.repeats, 100).astype(int)

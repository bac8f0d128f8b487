"""Classify by regressing each class's indicator, and calibrate the scores on left-out rows.

One Cholesky factor serves all classes, so this takes as many rows as a regression does.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import optimize, special

from ...columns.design.matrix import Design
from .conditioning import MOST_ROWS_SOLVED_EXACTLY, Solver, condition, tune_learnt
from .likelihoods.gaussian import GaussianLikelihood
from .likelihoods.noise import Sites
from .observations import Entries, Observations, merge
from .solvers.normals import Normals

_ROWS_TO_CALIBRATE = 4_000  # where each costs a solve of its own
_FLOOR = 0.02  # about where the logarithm of a score levels off


@dataclass(frozen=True, eq=False)
class Indicators:
    """Each class's indicator, less the class's share, in one unit for all."""

    shares: np.ndarray
    is_gaussian: ClassVar[bool] = True

    @property
    def unit(self) -> float:
        return math.sqrt(np.mean(self.shares * (1 - self.shares)))

    def first_sites(self, observed: Observations) -> Sites:
        members = observed.y[:, None] == np.arange(self.shares.size)
        return Sites.plain((members - self.shares) / self.unit)


@dataclass(frozen=True, eq=False)
class Calibration:
    """A soft-max of a few rising functions of each score, so the classes keep their order."""

    indicators: Indicators
    noise: float  # its variance, as the scores have it
    weights: np.ndarray

    def probabilities(self, scores: Normals) -> np.ndarray:
        return special.softmax(self.terms(scores) @ self.weights, axis=1)

    def terms(self, scores: Normals) -> np.ndarray:
        """A score estimates a probability, and is the surer for a small variance."""
        shares = self.indicators.shares + self.indicators.unit * scores.means
        positive = (shares + np.hypot(shares, 2 * _FLOOR)) / 2
        deviations = np.sqrt(scores.variances + self.noise + _FLOOR**2)
        return np.stack([np.log(positive), shares, shares / deviations[:, None]], axis=2)


class IndicatorFit(NamedTuple):
    solver: Solver
    entries: Entries
    calibration: Calibration
    kernel_mean: float
    scale: float
    log_marginal_likelihood: float
    explained: float  # the share of a constant's log loss that is removed on left-out rows


def fit_indicators(
    design: Design, X: np.ndarray, codes: np.ndarray, scale: float | None, *, tune: bool
) -> IndicatorFit:
    observed, entries, _ = merge(X, codes, np.ones(codes.size), np.ones(codes.size, bool))
    indicators = Indicators(np.bincount(codes) / codes.size)

    def likelihood_of(rows: Observations) -> GaussianLikelihood:
        return GaussianLikelihood(indicators, rows, scale, None)

    searched = observed.without_copies()
    tuned = tune_learnt(design, likelihood_of, searched, tune=tune)
    solver, value = condition(tuned, likelihood_of, observed)
    found_scale, noise = np.exp(tuned.peak.own)

    is_exact = observed.size <= MOST_ROWS_SOLVED_EXACTLY
    places = np.arange(observed.size if is_exact else _ROWS_TO_CALIBRATE)
    counts = searched.repeats[places]
    others = (1 - 1 / counts) / solver.variances[places]
    scores = solver.leave_one_out(places).observing(solver.targets[places], others)
    uncalibrated = Calibration(indicators, float(noise**2), np.empty(0))
    weights, loss = _fit_soft_max(uncalibrated.terms(scores), observed.y[places], counts)
    of_constant = -np.average(np.log(indicators.shares[observed.y[places]]), weights=counts)
    return IndicatorFit(
        solver,
        entries,
        Calibration(indicators, uncalibrated.noise, weights),
        kernel_mean=tuned.level,
        scale=float(found_scale) if scale is None else scale,
        log_marginal_likelihood=value,
        explained=float(1 - loss / of_constant),
    )


def _fit_soft_max(
    terms: np.ndarray, codes: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, float]:
    """The weights of the terms, and the log loss. As in Platt (1999), no label is quite certain."""
    n_classes = terms.shape[1]
    doubt = 1 / (counts.sum() + 2)
    wanted = np.full((codes.size, n_classes), doubt / (n_classes - 1))
    wanted[np.arange(codes.size), codes] = 1 - doubt
    shares = (counts / counts.sum())[:, None]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(terms @ weights, axis=1)
        gradient = np.tensordot(shares * (np.exp(logs) - wanted), terms)
        return -np.sum(shares * wanted * logs), gradient

    start = np.eye(terms.shape[2])[0]
    # A weight above 0 keeps the classes apart, even on a few rows that mislead when left out.
    bounds = [(0.1, None), *((0, None) for _ in start[1:])]
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return found.x, float(found.fun)

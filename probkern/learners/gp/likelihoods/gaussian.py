"""The marginal likelihood of Gaussian sites: target = scale · g(x) + noise, which has a closed form."""

import math
from itertools import product
from typing import NamedTuple, cast

import numpy as np
from scipy import linalg

from ...lapack import inverse_from_factor
from ..observations import Observations
from ..solvers.linear_algebra import factor_with_noise, precision_diagonal
from ..solvers.normals import Normals, left_out
from .noise import MatchedSites, SiteModel, Sites

JITTER = 1e-10  # added to the scaled kernel's diagonal, so that repeated rows can be factored
_NOISES = (1e-5, 1e1)
DAMPING = 0.7
_GROSS = 20  # times the noise's variance, which is the site of an error of ten deviations
_SETTLED = 0.02  # in deviations of the function, or in the logarithm of its variance
_MOST_SWEEPS = 30


class Conditioned(NamedTuple):
    log_marginal_likelihood: float
    factor: np.ndarray  # Cholesky's, of the covariance C of the targets
    coefficients: np.ndarray  # C⁻¹ targets


class GaussianLikelihood:
    """Its own hyperparameters, `own`, are log scale and log noise. One that is given stays fixed.

    The noise is that of an entry of weight 1. Repeated entries count as that many.
    """

    tolerance = 1e-7
    _scales = (1e-4, 1e5)

    def __init__(
        self, model: SiteModel, observed: Observations, scale: float | None, noise: float | None
    ) -> None:
        self.model = model
        self.observed = observed
        self.sites = model.first_sites(observed)
        self.n_terms = float(observed.repeats.sum()) * self.sites.targets.shape[1]
        # The search looks for the noise of a typical entry, whatever the size of the weights.
        self._weights = self._noise_weights()
        influences = observed._replace(weights=self._weights).influences
        self._log_typical = math.log(influences.sum() / observed.repeats.sum()) / 2
        self.bounds = np.log([self._scales, _NOISES])
        self.bounds[1] += self._log_typical
        for i, given in enumerate((scale, noise)):
            if given is not None:
                self.bounds[i] = math.log(max(given, 1e-100))

    @property
    def baseline(self) -> float:
        """The log likelihood of a constant."""
        targets, repeats = self.sites.targets, self.observed.repeats
        weights = self._weights / (1 + self.sites.extras * self._weights)
        errors = targets - np.average(targets, axis=0, weights=repeats * weights)
        variance = max((repeats * weights) @ np.sum(errors**2, axis=1) / self.n_terms, 1e-300)
        log_weight = np.average(np.log(weights), weights=repeats)
        return float(self.n_terms / 2 * (log_weight - math.log(2 * math.pi * math.e * variance)))

    def variances(self, own: np.ndarray) -> np.ndarray:
        """Of each observation, which is the mean of its entries."""
        return self._entry_variances(own) / self.observed.repeats

    def _noise_weights(self) -> np.ndarray:
        return self.observed.weights

    def _noises(self, own: np.ndarray) -> np.ndarray:
        return math.exp(2 * own[1]) / self._weights

    def _entry_variances(self, own: np.ndarray) -> np.ndarray:
        return self.sites.variances(self._noises(own)) + JITTER * math.exp(2 * own[0])

    def condition(self, K: np.ndarray, own: np.ndarray) -> Conditioned:
        factor = factor_with_noise(math.exp(2 * own[0]) * K, self.variances(own))
        return self.from_factor(factor, own)

    def from_factor(self, factor: np.ndarray, own: np.ndarray) -> Conditioned:
        targets, repeats = self.sites.targets, self.observed.repeats
        b = linalg.cho_solve((factor, True), targets, check_finite=False)
        log_determinant = 2 * np.log(factor.diagonal()).sum()
        log_determinant += (repeats - 1) @ np.log(self._entry_variances(own))
        log_determinant += np.log(repeats).sum()
        squares = np.einsum("ij,ij", targets, b)
        value = squares + targets.shape[1] * log_determinant + self.n_terms * math.log(2 * math.pi)
        return Conditioned(float(-value / 2), factor, b)

    def value(self, K: np.ndarray, own: np.ndarray) -> float:
        return self.condition(K, own).log_marginal_likelihood

    def starts(self) -> np.ndarray:
        # "All noise" and "no noise" are often local maxima, so the search takes the best of a few.
        grid = np.log(list(product((1, 10), (0.03, 0.3, 0.9)))) + np.array([0, self._log_typical])
        return np.unique(np.clip(grid, *self.bounds.T), axis=0)

    def with_gradient(self, K: np.ndarray, own: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        signal, repeats = math.exp(2 * own[0]), self.observed.repeats
        value, factor, b = self.condition(K, own)
        n_outputs = b.shape[1]
        # ∂value/∂C = (b bᵀ − outputs · C⁻¹) / 2, of which LAPACK and BLAS give the lower triangle.
        lower = inverse_from_factor(factor)
        lower = linalg.blas.dsyrk(0.5, b, -n_outputs / 2, lower, lower=True, overwrite_c=True)
        slopes = lower.T + lower
        np.fill_diagonal(slopes, lower.diagonal())
        by_variance = slopes.diagonal() / repeats
        by_variance -= n_outputs * (repeats - 1) / (2 * self._entry_variances(own))
        slopes *= signal
        by_scale = np.einsum("ij,ij", slopes, K) + JITTER * signal * by_variance.sum()
        by_noise = by_variance @ (self.sites.ratios * self._noises(own))
        return value, 2 * np.array([by_scale, by_noise]), slopes

    def leave_one_out(self, fit: Conditioned, own: np.ndarray) -> Normals:
        """The function at each observation, given all entries but one of its own."""
        targets, variances = self.sites.targets, self.variances(own)
        others = left_out(targets, variances, fit.coefficients, precision_diagonal(fit.factor))
        return others.observing(targets, (1 - 1 / self.observed.repeats) / variances)

    def refine(self, K: np.ndarray, own: np.ndarray, most_sweeps: int = 3) -> bool:
        """Move the sites towards those that suit the posterior, and say whether they had to move."""
        if self.model.is_gaussian:
            return False
        for sweep in range(most_sweeps):
            if self._sweep(K, own) < _SETTLED:
                return sweep > 0
        return True

    def doubt_outliers(self, K: np.ndarray) -> None:
        """Match the sites under a noise as large as the spread of y, so that no row is fitted closely."""
        self.refine(K, np.array([0, self._log_typical]), most_sweeps=6)

    def keep_gross_outliers(self, own: np.ndarray) -> None:
        """Believe all other rows again, since a poor fit may have made them look wrong."""
        is_gross = self.sites.extras > _GROSS * self._noises(own)
        self.sites = Sites.plain(self.sites.targets)._replace(extras=self.sites.extras * is_gross)

    def settle(self, K: np.ndarray, own: np.ndarray) -> Conditioned:
        """Take the sites from their start to their fixed point, and condition on them.

        The marginal likelihood is that of the true model, as expectation propagation estimates it.
        """
        if self.model.is_gaussian:
            return self.condition(K, own)
        # At little noise, an outlier that is still believed would make its neighbours look wrong.
        for noise in np.arange(self._log_typical, own[1], -0.7)[:8]:
            self._sweep(K, np.array([own[0], noise]))
        self.refine(K, own, _MOST_SWEEPS)
        fit = self.condition(K, own)
        cavities = self.leave_one_out(fit, own)
        _, true = self._matched(cavities, own)
        totals = cavities.variances + self._entry_variances(own)
        squares = (self.sites.targets - cavities.means)[:, 0] ** 2
        of_sites = -(np.log(2 * math.pi * totals) + squares / totals) / 2
        correction = float(self.observed.repeats @ (true - of_sites))
        return fit._replace(log_marginal_likelihood=fit.log_marginal_likelihood + correction)

    def _matched(self, cavities: Normals, own: np.ndarray) -> tuple[Sites, np.ndarray]:
        noises = self._noises(own) + JITTER * math.exp(2 * own[0])
        return cast(MatchedSites, self.model).matched(self.observed, cavities, noises)

    def _damped(self, old: Sites, new: Sites) -> Sites:
        return Sites(*(a + DAMPING * (b - a) for a, b in zip(old, new, strict=True)))

    def _sweep(self, K: np.ndarray, own: np.ndarray) -> float:
        """One damped step of all sites at once. It gives how far the worst one was off."""
        cavities = self.leave_one_out(self.condition(K, own), own)
        old, old_variances = self.sites, self._entry_variances(own)
        self.sites = new = self._matched(cavities, own)[0]
        before = cavities.observing(old.targets, 1 / old_variances)
        after = cavities.observing(new.targets, 1 / self._entry_variances(own))
        self.sites = self._damped(old, new)
        deviations = np.sqrt(after.variances + JITTER)
        shifts = abs(after.means - before.means)[:, 0] / deviations
        return float(np.max(shifts + abs(np.log((before.variances + JITTER) / deviations**2))))

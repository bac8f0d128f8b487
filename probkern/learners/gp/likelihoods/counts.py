"""The marginal likelihood of counts, whose noise is inside their sites and not added to them."""

import numpy as np

from ..solvers.normals import Normals
from .gaussian import DAMPING, GaussianLikelihood
from .noise import Sites

_STEP = 1e-2  # in the log noise, for a central difference


class CountLikelihood(GaussianLikelihood):
    """A first climb takes the noise as normal, on the logarithms of the counts.

    Once the sites are matched, the noise is judged by each count's probability given the others.
    At a fixed point of expectation propagation, that has the marginal likelihood's own slope.
    """

    _scales = (1e-4, 5.0)  # a region of zeros would raise the scale without end
    _cavities: Normals | None = None
    _at_match = 0.0  # the counts' log probability, at the noise for which the sites were matched

    def _noise_weights(self) -> np.ndarray:
        return np.ones(self.observed.size)  # an exposure does not lessen the overdispersion

    def refine(self, K: np.ndarray, own: np.ndarray, most_sweeps: int = 6) -> bool:
        super().refine(K, own, most_sweeps)
        self._cavities = self.leave_one_out(self.condition(K, own), own)
        self._at_match = self._log_probability(self._cavities, own)
        return True  # even settled sites have new cavities

    def with_gradient(self, K: np.ndarray, own: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        value, by_own, by_gram = super().with_gradient(K, own)
        if self._cavities is not None:
            step = np.array([0, _STEP])
            below = self._log_probability(self._cavities, own - step)
            above = self._log_probability(self._cavities, own + step)
            value += (above + below) / 2 - self._at_match
            by_own[1] = (above - below) / (2 * _STEP)
        return value, by_own, by_gram

    def _damped(self, old: Sites, new: Sites) -> Sites:
        """In precisions, since the variance of a count of 0 may be vast."""
        kept, added = (1 - DAMPING) / old.extras, DAMPING / new.extras
        share = (added / (kept + added))[:, None]
        targets = old.targets + share * (new.targets - old.targets)
        return Sites(targets, new.ratios, 1 / (kept + added))

    def _sweep(self, K: np.ndarray, own: np.ndarray) -> float:
        variances = self.sites.variances(self._noises(own))  # the first sites add the noise
        self.sites = Sites(self.sites.targets, np.zeros(variances.size), variances)
        return super()._sweep(K, own)

    def _log_probability(self, cavities: Normals, own: np.ndarray) -> float:
        return float(self.observed.repeats @ self._matched(cavities, own)[1])

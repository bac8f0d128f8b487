"""The prior of ``kernel="auto"``: (network + a) · (1 + c · forest).

The network, of two infinite ReLU layers, is smooth and follows trends. The forest is a Mondrian process,
which follows steps; it adds to the network, and changes its weights from leaf to leaf. Each has its own
scale for each column, which the marginal likelihood chooses.
"""

import math
from typing import NamedTuple

import numpy as np
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel

from ...._run.types import Matrix
from ....columns.design.feature_groups import Layout
from ....kernels.deep.kernel import DeepKernel
from ....kernels.gradients import gram_and_pullback
from ....kernels.mondrian.kernel import MondrianKernel
from ....kernels.scaled.kernel import ScaledKernel
from .gap_variance import GapVariance
from .objective import Pullback, Start

_DEVIATION = 1.5  # of the prior on each log scale, about their own mean
_FREEDOM_PER_SCALE = 0.2
_REACH = 12  # how far a logarithm may move from its start


class _Parts(NamedTuple):
    """Of theta, in its order."""

    network_scales: np.ndarray  # for each group of features
    weights: np.ndarray  # a and c
    forest_rates: np.ndarray
    gap_variances: np.ndarray  # for each column that has gaps


class LearntPrior:
    """A feature that is 0 in every training row is left out of the search, and takes its column's scale."""

    def __init__(self, design: Layout, X: np.ndarray, *, tune: bool) -> None:
        self.tune = tune
        self.active = np.count_nonzero(X, axis=0) > 0
        self.active[0] |= not self.active.any()
        self._groups = _scale_groups(design, self.active)
        self._gaps = np.flatnonzero(design.gap_indicators & self.active)
        n_groups, n_columns = self._groups.max() + 1, max(len(design.terms), 1)
        self._first = _Parts(
            network_scales=np.full(n_groups, 1 / math.sqrt(n_columns)),
            weights=np.array([1.0, 0.1]),
            forest_rates=np.full(n_groups, 2 / n_columns),
            gap_variances=np.full(self._gaps.size, 0.01),
        )
        self._ends = np.cumsum([part.size for part in self._first[:-1]])
        self._freedom = min(_FREEDOM_PER_SCALE * 2 * n_groups, len(X) / 3) if tune else 0.0

    def start(self) -> Start:
        theta = np.log(np.concatenate(self._first)) if self.tune else np.empty(0)
        return Start(theta, np.c_[theta - _REACH, theta + _REACH])

    def forest_first(self) -> Start:
        """A start at which the network is nearly constant, and the forest must explain y."""
        start, (scales, _, rates, gaps) = self.start(), self._first
        parts = _Parts(scales / 5, np.array([1.0, 3.0]), rates / 2, gaps)
        return start._replace(theta=np.log(np.concatenate(parts)))

    def with_forest_held(self) -> Start:
        start = self.start()
        forest = slice(self._ends[1] - 1, self._ends[2])
        start.bounds[forest] = start.theta[forest, None]
        return start

    def _parts(self, theta: np.ndarray) -> _Parts:
        return _Parts(*np.split(np.exp(theta), self._ends)) if theta.size else self._first

    def rates(self, theta: np.ndarray) -> np.ndarray:
        """How quickly the function's detail changes with each feature."""
        return self._parts(theta).forest_rates[self._groups]

    def kernel_at(self, theta: np.ndarray) -> Kernel:
        parts = self._parts(theta)
        a, c = map(ConstantKernel, parts.weights.tolist())
        network = _network(parts.network_scales[self._groups])
        forest = _forest(parts.forest_rates[self._groups])
        kernel = (network + a) * (ConstantKernel(1.0, "fixed") + c * forest)
        if not self._gaps.size:
            return kernel
        return kernel + GapVariance(np.bincount(self._gaps, parts.gap_variances, self.active.size))

    def gram(self, theta: np.ndarray, X: Matrix) -> tuple[np.ndarray, Pullback | None]:
        """X has the active features alone."""
        parts, groups = self._parts(theta), self._groups[self.active]
        # The product is written out here, to spare the search a matrix for each constant.
        N, of_network = gram_and_pullback(_network(parts.network_scales[groups]), X)
        F, of_forest = gram_and_pullback(_forest(parts.forest_rates[groups]), X)
        a, c = parts.weights
        N += a
        F *= c
        F += 1
        K = N * F
        gap_variances = X[:, np.cumsum(self.active)[self._gaps] - 1] * parts.gap_variances
        np.fill_diagonal(K, K.diagonal() + gap_variances.sum(axis=1))
        places = np.r_[groups, self._ends[0], self._ends[0] + 1, self._ends[1] + groups]

        def in_theta(W: np.ndarray) -> np.ndarray:
            by_network, by_forest = W * F, W * N
            by_a = a * by_network.sum()
            by_c = np.einsum("ij,ij", by_forest, F) - by_forest.sum()
            slopes = np.r_[of_network(by_network), by_a, by_c, c * of_forest(by_forest)]
            tied = np.bincount(places, slopes, self._ends[2])
            return np.r_[tied, W.diagonal() @ gap_variances]

        return K, in_theta if theta.size else None

    def log_prior(self, own: np.ndarray, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """Fitted scales explain some noise away, so it gets those degrees of freedom back, as in REML."""
        deviations = np.zeros(theta.size)
        if theta.size:
            for part in (slice(self._ends[0]), slice(self._ends[1], self._ends[2])):
                deviations[part] = (theta[part] - theta[part].mean()) / _DEVIATION
        _, log_noise = own
        value = self._freedom * log_noise - deviations @ deviations / 2
        return float(value), np.r_[0, self._freedom, -deviations / _DEVIATION]


def _scale_groups(design: Layout, active: np.ndarray) -> np.ndarray:
    """For each feature, the number of its scale."""
    sizes = [size for term in design.terms for size in term.group_sizes] or [1]
    groups = np.repeat(np.arange(len(sizes)), sizes)
    is_searched = np.bincount(groups, active)[groups] > 0
    any_searched = groups[is_searched][0]
    for place in design.places:
        own = groups[place][is_searched[place]]
        groups[place][~is_searched[place]] = own[0] if own.size else any_searched
    return np.unique(groups, return_inverse=True)[1]


def _network(scales: np.ndarray) -> Kernel:
    layers = DeepKernel((math.inf, math.inf), activation="relu", bias=1.0, bias_bounds="fixed")
    return ScaledKernel(layers, scales)


def _forest(rates: np.ndarray) -> Kernel:
    return ScaledKernel(MondrianKernel(rate_bounds="fixed"), rates)

"""The prior of ``kernel="auto"``: a wide ReLU network plus a Mondrian process.

The network is smooth and follows trends. The Mondrian process is an infinite forest, and follows steps.
Each has its own scale for each column, which the marginal likelihood chooses.
"""

import math
import os

import numpy as np
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel

from ...._run.types import Matrix
from ....columns.design.matrix import Design
from ....kernels.deep.kernel import DeepKernel
from ....kernels.gradients import gram_and_pullback
from ....kernels.mondrian.kernel import MondrianKernel
from ....kernels.scaled.kernel import ScaledKernel
from .objective import Block, Objective, Peak, Pullback, Start

E = eval(os.environ.get("PKE", "{}"))
_DEVIATION = E.get("sd", 1.5)  # of the prior on each log scale, about their own mean
_TOLERANCE = E.get("tol", 1e-4)
_REACH = 9  # how far a logarithm may move from its start


def _kernel(network_scales: np.ndarray, forest_weight: float, forest_rates: np.ndarray) -> Kernel:
    network = DeepKernel((math.inf,) * E.get("depth", 2), activation="relu", bias=1.0, bias_bounds="fixed")
    forest = ScaledKernel(MondrianKernel(rate_bounds="fixed"), forest_rates)
    return ScaledKernel(network, network_scales) + ConstantKernel(forest_weight) * forest


class LearntPrior:
    """Theta has the network's log scale for each group of features, the forest's weight, and its rates.

    A feature that is 0 in every training row is left out of the search, and takes its column's scale.
    """

    def __init__(self, design: Design, X: np.ndarray, *, tune: bool) -> None:
        self.tune = tune
        self.active = X.any(axis=0)
        self.active[0] |= not self.active.any()
        sizes = [size for term in design.terms for size in term.group_sizes] or [1]
        groups = np.repeat(np.arange(len(sizes)), sizes)
        is_searched = np.bincount(groups, self.active)[groups] > 0
        is_searched_group = groups[is_searched]
        for place in design.places:
            own = groups[place][is_searched[place]]
            groups[place][~is_searched[place]] = own[0] if own.size else is_searched_group[0]
        searched, self._groups = np.unique(groups, return_inverse=True)
        self._n_groups = searched.size
        self._n_columns = max(len(design.terms), 1)

    def start(self) -> Start:
        if not self.tune:
            return Start(np.empty(0), np.empty((0, 2)))
        theta = self._first_theta()
        return Start(theta, np.c_[theta - _REACH, theta + _REACH])

    def _first_theta(self) -> np.ndarray:
        network = np.full(self._n_groups, E.get("s0", 1) / math.sqrt(self._n_columns))
        forest = np.full(self._n_groups, E.get("r0", 0.5) / self._n_columns)
        return np.log(np.r_[network, E.get("c0", 0.1), forest])

    def _parts(self, theta: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        values = np.exp(theta if theta.size else self._first_theta())
        n = self._n_groups
        return values[:n][groups], float(values[n]), values[n + 1 :][groups]

    def kernel_at(self, theta: np.ndarray) -> Kernel:
        return _kernel(*self._parts(theta, self._groups))

    def rates(self, theta: np.ndarray) -> np.ndarray:
        """How quickly the function's detail changes with each feature."""
        return self._parts(theta, self._groups)[2]

    def gram(self, theta: np.ndarray, X: Matrix) -> tuple[np.ndarray, Pullback | None]:
        """X has the active features alone."""
        groups = self._groups[self.active]
        kernel = _kernel(*self._parts(theta, groups))
        if not theta.size:
            return kernel(X), None
        K, pullback = gram_and_pullback(kernel, X)
        places = np.r_[groups, self._n_groups, self._n_groups + 1 + groups]
        return K, lambda W: np.bincount(places, pullback(W), theta.size)

    def log_prior(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        deviations = np.zeros(theta.size)
        if theta.size:
            for part in (slice(self._n_groups), slice(self._n_groups + 1, None)):
                deviations[part] = (theta[part] - theta[part].mean()) / _DEVIATION
        return -float(deviations @ deviations) / 2, -deviations / _DEVIATION


class LearntSearch:
    """One climb is enough, since the features are standardised."""

    def __init__(self, prior: LearntPrior, blocks: list[Block]) -> None:
        self.prior = prior
        self.objective = Objective(prior, blocks, _TOLERANCE)

    def run(self) -> Peak:
        start = self.prior.start()
        peak = self.objective.climb(self.objective.best_own(start.theta), start)
        peak = self.objective.with_sites_refined(peak, start.bounds)
        return peak._replace(stopped=np.empty(0, int))  # its bounds are wide, and not the user's

"""Learn a metric that stretches the directions in which a process's mean changes.

They are the axes of its average gradient outer product (Radhakrishnan et al., 2024). Unlike a scale
for each feature, that follows a boundary that is oblique to the columns.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...kernels.deep.kernel import DeepKernel
from ..gp.likelihoods.gaussian import GaussianLikelihood

LOG_SCALE_AND_NOISE = np.log([1.0, 0.055])  # of the process
_UPDATES = 3
_POWER = 0.4  # of the outer product. At 0.5, a direction's length would be the slope along it.
_ROUNDING = 1e-9


def network() -> DeepKernel:
    """One infinite layer of step units, whose functions are as rough as a Laplace kernel's."""
    return DeepKernel((math.inf,), activation="step", bias=2.0)


def learn(likelihood: GaussianLikelihood, scales: np.ndarray) -> np.ndarray:
    """A matrix by which to multiply rows. It starts from a scale for each feature."""
    X = np.asarray(likelihood.observed.X)
    metric = _to_unit_length(np.diag(scales), X)
    for _ in range(_UPDATES):
        Z = X @ metric
        K = network()(Z)
        fit = likelihood.condition(K / K.diagonal().mean(), LOG_SCALE_AND_NOISE)
        product = metric @ gradient_outer_product(Z, K, fit.coefficients) @ metric.T
        metric = _to_unit_length(_power(product, _POWER), X)
    return metric


def mean_of(metrics: Sequence[np.ndarray]) -> np.ndarray:
    """The metric whose squared distances are the mean of theirs."""
    return _power(np.mean([metric @ metric.T for metric in metrics], axis=0), 0.5)


def gradient_outer_product(Z: np.ndarray, K: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Σ g gᵀ over rows and classes, up to a factor, for the gradient g of K @ coefficients.

    A rough kernel falls in proportion to a short distance, so its slope is taken from K itself. Row
    i's gradient is then Σ_j H_ij coefficients_j (z_j − z_i).
    """
    distances, falls = _squared_distances(Z @ Z.T), _squared_distances(K)
    H = np.divide(falls, distances, out=np.zeros_like(K), where=distances > _ROUNDING)
    pull = H @ coefficients
    cross = H * (pull @ coefficients.T)
    inner = (H.T @ H) * (coefficients @ coefficients.T) - cross - cross.T
    return Z.T @ (inner + np.diag((pull**2).sum(axis=1))) @ Z


def _squared_distances(gram: np.ndarray) -> np.ndarray:
    return gram.diagonal()[:, None] + gram.diagonal() - 2 * gram


def _power(matrix: np.ndarray, power: float) -> np.ndarray:
    """Its axes, each times that power of its eigenvalue. Those that are only rounding become 0."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.where(values > _ROUNDING * abs(values[-1]), values, 0) ** power


def _to_unit_length(metric: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Scaled so that the rows' mean squared length is 1."""
    return metric / (np.linalg.norm(X @ metric) / math.sqrt(len(X)) or 1.0)

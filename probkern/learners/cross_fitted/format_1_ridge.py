"""The kernel ridge regression that labellers of format 1 hold. It answers, and is never fitted."""

from typing import NamedTuple

import numpy as np
from scipy import special

from .principal_axes import Axes


class MetricRidge(NamedTuple):
    """A Laplace kernel, in a metric for each fold."""

    space: Axes
    centres: np.ndarray
    metrics: np.ndarray
    coefficients: np.ndarray  # 0 for the centres that a fold holds out
    intercepts: np.ndarray

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        Z = self.space.project(X)
        fitted = [
            _laplace(Z @ metric, self.centres @ metric) @ coefficients
            for metric, coefficients in zip(self.metrics, self.coefficients, strict=True)
        ]
        return special.softmax(8 * (np.array(fitted) + self.intercepts[:, None]), axis=2)


def _laplace(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    K = A @ (-2 * B.T)
    K += (A * A).sum(axis=1)[:, None]
    K += (B * B).sum(axis=1) - 1e-10  # so that rounding leaves equal rows at exactly 0
    np.sqrt(np.maximum(K, 0, out=K), out=K)
    K *= -0.5
    return np.exp(K, out=K)

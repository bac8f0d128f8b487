"""The variance that a row gains from each value that it lacks."""

import numpy as np
from sklearn.gaussian_process.kernels import Kernel


class GapVariance(Kernel):
    """White noise of variance x · variances, which are 0 but at the indicators of missing values."""

    def __init__(self, variances: np.ndarray) -> None:
        self.variances = variances

    def __call__(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        return np.diag(self.diag(X)) if Y is None else np.zeros((len(X), len(Y)))

    def diag(self, X: np.ndarray) -> np.ndarray:
        return X @ self.variances

    def is_stationary(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"GapVariance({np.count_nonzero(self.variances)} columns)"

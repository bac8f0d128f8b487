"""A scikit-learn kernel, or a sum or product of any kernels, with the hooks of a `PriorKernel`."""

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from ..._run.memory import require_memory
from ..._run.types import Matrix
from ..base import PriorKernel
from ..parameters import parts_of


class ForeignKernel(PriorKernel[np.ndarray, None]):
    """It counts as exact, even if a part of it is sampled. White noise is on the diagonal alone."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def closed_form(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.asarray(self.kernel(rows, others), float)

    def closed_form_diag(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.kernel.diag(rows), float)

    def _gram(self, X: Matrix, Y: Matrix) -> np.ndarray:
        n, m = X.shape[0], Y.shape[0]
        require_memory(8 * n * m, f"A Gram matrix of {n:,} × {m:,} values", "Use fewer rows.")
        others = None if Y is X else self._prepare(Y)[0]
        return np.asarray(self.kernel(self._prepare(X)[0], others), X.dtype)

    def _log_step(self) -> float:
        return log_step(self.kernel)


def log_step(kernel: Kernel) -> float:
    """The step in theta that a central difference needs for every part of the kernel."""
    if isinstance(kernel, PriorKernel):
        return kernel._log_step()
    return max(map(log_step, parts_of(kernel).values()), default=1e-5)

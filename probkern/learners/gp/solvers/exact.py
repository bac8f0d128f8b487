"""The exact posterior, by Cholesky's factor of the whole Gram matrix."""

from dataclasses import dataclass

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from ...._run.blocks import TILE, spans
from ...._run.memory import require_memory
from ...._run.progress import progress
from ...._run.state import cached_property
from ...._run.types import Matrix
from ...lapack import whitened
from .linear_algebra import factor_with_noise, precision_diagonal
from .normals import Normals, left_out


@dataclass(eq=False)
class Exact:
    """The function has the covariance signal · kernel. Each target observes it, with its variance."""

    kernel: Kernel
    signal: float
    rows: Matrix
    targets: np.ndarray  # a column for each output
    variances: np.ndarray
    coefficients: np.ndarray  # C⁻¹ targets, where C is their covariance
    # A model file holds it only for a given kernel, which may be slow to compute.
    kept_factor: np.ndarray | None = None

    @cached_property
    def factor(self) -> np.ndarray:
        """Cholesky's, of C."""
        if self.kept_factor is not None:
            return self.kept_factor
        return factor_of(self.kernel, self.signal, self.rows, self.variances)

    def means(self, X: Matrix) -> np.ndarray:
        return (self.signal * self.kernel(X, self.rows)) @ self.coefficients

    def marginals(self, X: Matrix) -> Normals:
        K = self.signal * self.kernel(X, self.rows)
        v = whitened(self.factor, K)
        variances = self.signal * self.kernel.diag(X) - np.einsum("ij,ij->j", v, v)
        return Normals(K @ self.coefficients, np.maximum(variances, 0))

    def joint(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """The means, and the covariance between the rows of X."""
        K = self.signal * self.kernel(X, self.rows)
        v = whitened(self.factor, K)
        return K @ self.coefficients, self.signal * self.kernel(X) - v.T @ v

    def leave_one_out(self, places: np.ndarray) -> Normals:
        """At each of these training rows, given all the others."""
        precisions = precision_diagonal(self.factor)
        return left_out(self.targets, self.variances, self.coefficients, precisions).take(places)


def factor_of(kernel: Kernel, signal: float, rows: Matrix, variances: np.ndarray) -> np.ndarray:
    n = rows.shape[0]
    require_memory(8 * n * n, f"The Gram matrix of {n:,} rows", "Use fewer rows.")
    covariance = _upper_triangle(kernel, rows)
    covariance *= signal
    return factor_with_noise(covariance, variances)


def _upper_triangle(kernel: Kernel, rows: Matrix) -> np.ndarray:
    """A strip at a time, since a sum would hold a whole matrix for each of its terms."""
    n = rows.shape[0]
    K = np.zeros((n, n))
    for span in progress(spans(n, 2 * TILE), "Computing the Gram matrix"):
        K[span, span] = kernel(rows[span])
        if span.stop < n:
            K[span, span.stop :] = kernel(rows[span], rows[span.stop :])
    return K

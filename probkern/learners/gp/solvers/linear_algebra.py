"""What the Gaussian processes ask of LAPACK and BLAS."""

import numpy as np

from ... import lapack

_ROUNDING = 1e-12


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor of a symmetric matrix, read from its upper triangle and overwritten."""
    try:
        return lapack.cholesky(matrix)
    except np.linalg.LinAlgError as error:
        raise ValueError(
            "The kernel is not positive semi-definite on X, or the noise is too small for it."
        ) from error


def factor_with_noise(covariance: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The factor of covariance + diag(variances). The covariance is overwritten."""
    # An outlier's diagonal may be so large that its noise is lost in rounding.
    np.fill_diagonal(covariance, covariance.diagonal() * (1 + _ROUNDING) + variances)
    return cholesky(covariance)


def precision_diagonal(factor: np.ndarray) -> np.ndarray:
    """The diagonal of (factor factorᵀ)⁻¹."""
    inverse = lapack.inverse_of_factor(factor.copy("F"))
    return np.einsum("ij,ij->j", inverse, inverse)


def times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """matrix @ vector without numpy's BLAS, whose threads would fight those of scipy's."""
    return np.einsum("ij,j->i", matrix, vector)

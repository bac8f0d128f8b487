"""What the Gaussian processes ask of LAPACK and BLAS."""

import numpy as np

from .. import lapack


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor of a symmetric matrix, which is overwritten."""
    try:
        return lapack.cholesky(matrix)
    except np.linalg.LinAlgError as error:
        raise ValueError(
            "The kernel is not positive semi-definite on X, or the noise is too small for it."
        ) from error


def times(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """matrix @ vector without numpy's BLAS, whose threads would fight those of scipy's."""
    return np.einsum("ij,j->i", matrix, vector)

"""LAPACK's cubic routines on lower triangles, in place, and open to Ctrl-C.

scipy's wrappers hold the GIL, for seconds on thousands of rows. So a large matrix goes to the same
routines through the pointers that scipy offers to Cython.
"""

import ctypes

import numpy as np
from scipy.linalg import cython_lapack, lapack, solve_triangular

from .._run.blocks import spans
from .._run.interrupts import interruptible

_MOST_ROWS_HOLDING_THE_GIL = 2_000
_MOST_PRODUCTS_IN_A_CALL = 2**34
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor of a matrix, read from its upper triangle. The matrix is overwritten."""
    if len(matrix) <= _MOST_ROWS_HOLDING_THE_GIL:
        factor, info = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    else:
        factor, info = _without_gil("dpotrf", [b"L"], matrix.T)
        for j in range(1, len(factor)):
            factor[:j, j] = 0
    if info:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return factor


def inverse_from_factor(factor: np.ndarray) -> np.ndarray:
    """The lower triangle of (factor factorᵀ)⁻¹. The factor is overwritten."""
    if len(factor) <= _MOST_ROWS_HOLDING_THE_GIL:
        return lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    return _without_gil("dpotri", [b"L"], factor)[0]


def inverse_of_factor(factor: np.ndarray) -> np.ndarray:
    """The inverse of a lower triangular matrix, which is overwritten."""
    if len(factor) <= _MOST_ROWS_HOLDING_THE_GIL:
        return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return _without_gil("dtrtri", [b"L", b"N"], factor)[0]


def whitened(factor: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """factor⁻¹ rowsᵀ, a few rows at a time."""
    size = max(_MOST_PRODUCTS_IN_A_CALL // factor.size, 64)
    if len(rows) <= size:
        return solve_triangular(factor, rows.T, lower=True, check_finite=False)
    return np.hstack([whitened(factor, rows[span]) for span in spans(len(rows), size)])


def _without_gil(name: str, flags: list[bytes], matrix: np.ndarray) -> tuple[np.ndarray, int]:
    """Call name(flags…, n, matrix, n, info), and give the matrix and info."""
    matrix = np.asfortranarray(matrix, np.float64)
    capsule = cython_lapack.__pyx_capi__[name]
    signature = _capsule_name(capsule)
    integer = ctypes.c_int if b", int *" in signature else ctypes.c_int64
    n, info = integer(len(matrix)), integer(0)
    # Its pointer keeps the matrix alive if the call outlasts an interrupt.
    pointers = (
        ctypes.byref(n),
        matrix.ctypes.data_as(ctypes.c_void_p),
        ctypes.byref(n),
        ctypes.byref(info),
    )
    routine = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * (len(flags) + len(pointers)))
    interruptible(routine(_capsule_pointer(capsule, signature)), *flags, *pointers)
    return matrix, info.value

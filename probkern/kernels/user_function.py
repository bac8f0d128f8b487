"""Call a user's f(X, W) on blocks of rows and draws, and check what comes back."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from .._run.checks import check_output, name_of
from . import any_prior

_BLOCK_VALUES = 2**22  # weights at a time
_BLOCK_OUTPUTS = 2**12  # values of f for one row at a time


def count_draws(weights: Any) -> int:
    return len(next(any_prior.parts(weights))[1])


def call(f: Callable, X: Any, weights: Any, *, log_density: bool = False) -> np.ndarray:
    """f gets its own copies, since other threads and later blocks read the same arrays."""
    X = X.toarray().astype(float, copy=False) if sparse.issparse(X) else np.asarray(X, float)
    shape = len(X), count_draws(weights)
    try:
        result = f(X.copy(), copy.deepcopy(weights))
    except Exception as error:
        shapes = any_prior.rebuilt(weights, [part.shape for _, part in any_prior.parts(weights)])
        error.add_note(
            f"{name_of(f)} was called on a block of rows, of shape {X.shape}, and a block of draws, "
            f"of shape {shapes}. It must return shape {shape}: (rows, draws)."
        )
        raise
    if log_density:
        return check_output(result, f, shape, "(rows, draws)", X, allowed=-np.inf).astype(float)
    shape += np.shape(result)[2:]
    return check_output(result, f, shape, "(rows, draws) or (rows, draws, outputs)", X).astype(
        float
    )


def draws_per_block(f: Callable, X: Any, weights: Any, *, log_density: bool = False) -> int:
    """From a trial on one row and a few draws, which also shows up swapped axes."""
    n_draws = count_draws(weights)
    outputs = call(f, X[:1], weights, log_density=log_density).size // n_draws
    size = sum(part.size for _, part in any_prior.parts(weights)) // n_draws
    return int(
        np.clip(min(_BLOCK_VALUES // max(size, 1), _BLOCK_OUTPUTS // max(outputs, 1)), 1, 512)
    )


def has_own_threads(f: Any) -> bool:
    """numba's pools can abort if two threads enter them, so such an f is called from one."""
    return bool(getattr(f, "targetoptions", {}).get("parallel"))

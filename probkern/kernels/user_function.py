"""Call a user's f(X, W) on blocks of rows and draws, and check what comes back."""

import copy
from collections.abc import Callable

import numpy as np

from .._run.checks import check_output, name_of
from .._run.types import Matrix
from . import any_prior
from .any_prior import Weights
from .products import dense

_BLOCK_VALUES = 2**22  # weights at a time
_BLOCK_OUTPUTS = 2**12  # values of f for one row at a time


def count_draws(weights: Weights) -> int:
    _, first_part = next(any_prior.parts(weights))
    return len(first_part)


def call(f: Callable, X: Matrix, weights: Weights, *, log_density: bool = False) -> np.ndarray:
    """f gets its own copies, since other threads and later blocks read the same arrays."""
    X = np.asarray(dense(X), float)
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
    meaning = "(rows, draws) or (rows, draws, outputs)"
    return check_output(result, f, shape, meaning, X).astype(float)


def draws_per_block(f: Callable, X: Matrix, weights: Weights, *, log_density: bool = False) -> int:
    """From a trial on one row and a few draws, which also shows up swapped axes."""
    n_draws = count_draws(weights)
    outputs = call(f, X[:1], weights, log_density=log_density).size // n_draws
    size = sum(part.size for _, part in any_prior.parts(weights)) // n_draws
    most = min(_BLOCK_VALUES // max(size, 1), _BLOCK_OUTPUTS // max(outputs, 1))
    return int(np.clip(most, 1, 512))


def has_own_threads(f: Callable | None) -> bool:
    """numba's pools can abort if two threads enter them, so such an f is called from one."""
    return bool(getattr(f, "targetoptions", {}).get("parallel"))

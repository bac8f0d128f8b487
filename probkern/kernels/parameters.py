"""The ranges of a kernel's hyperparameters, and the comparison of its arguments."""

from typing import Any, TypeAlias

import numpy as np
from sklearn.gaussian_process.kernels import Hyperparameter

from .._run.checks import check_number, check_positive

DEFAULT_RANGE = 1e4  # how far tuning may move a hyperparameter by default, either way
Range: TypeAlias = tuple[float, float] | str | None


def check_bounds(bounds: Range, name: str) -> None:
    if bounds is not None and str(bounds) != "fixed":
        if np.shape(bounds) != (2,):
            raise ValueError(f"{name} must be a pair or 'fixed', got {bounds!r}.")
        first, second = np.asarray(bounds, object)
        low = check_positive(first, f"{name}[0]")
        check_number(second, f"{name}[1]", f"{low} or more", lambda high: high >= low)


def tunable(name: str, value: float, bounds: Range) -> Hyperparameter:
    """A parameter that is 0 stays so."""
    bounds = (value / DEFAULT_RANGE, value * DEFAULT_RANGE) if bounds is None else bounds
    return Hyperparameter(name, "numeric", bounds if value else "fixed")


def same(a: Any, b: Any) -> bool:
    """Equality that looks inside containers, and takes a list, a tuple and an array as alike."""
    if isinstance(a, dict) and isinstance(b, dict):
        return list(a) == list(b) and all(same(a[key], b[key]) for key in a)
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.array_equal(a, b)
    sequences = [isinstance(v, list | tuple | range) or np.ndim(v) > 0 for v in (a, b)]
    if all(sequences):
        return len(a) == len(b) and all(map(same, a, b))
    return not any(sequences) and bool(a == b)

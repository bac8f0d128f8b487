"""The one way that functions are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, **options: Any) -> F:
    # Serial and without the GIL: numba's own thread pools abort under fork or concurrent calls.
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # numba found no folder where it can write its cache
        return cast(F, numba.njit(**options)(function))


def jit(function: F) -> F:
    """Compile with strict floating point."""
    return _compile(function)


def jit_fused(function: F) -> F:
    """Compile with fused multiply-adds."""
    return _compile(function, fastmath={"contract"})


def jit_sum(function: F) -> F:
    """Compile a sum whose terms may be reordered, so that it is vectorised."""
    return _compile(function, fastmath={"contract", "reassoc"})

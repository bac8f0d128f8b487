"""The one way that functions are compiled."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# numba notices a change only in a function's own file, and pip leaves its cache behind on an upgrade.
# The qualified name names the cache file, so it takes in every file that a function might call into.
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_STAMP = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def _compile(function: F, **options: Any) -> F:
    # Serial and without the GIL: numba's own thread pools abort under fork or concurrent calls.
    options |= {"nogil": True, "error_model": "numpy"}
    function.__qualname__ += f"_{_STAMP:08x}"
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no folder where it can write its cache
        return cast(F, numba.njit(**options)(function))
    # It would fail the call if the disk were full, and has no public switch for that.
    cache: Any = getattr(compiled, "_cache", None)
    if save := getattr(cache, "save_overload", None):

        def try_to_save(*arguments: Any) -> None:
            with suppress(OSError):
                save(*arguments)

        cache.save_overload = try_to_save
    return cast(F, compiled)


def jit(function: F) -> F:
    """Compile with strict floating point."""
    return _compile(function)


def jit_fused(function: F) -> F:
    """Compile with fused multiply-adds."""
    return _compile(function, fastmath={"contract"})


def jit_sum(function: F) -> F:
    """Compile a sum whose terms may be reordered, so that it is vectorised."""
    return _compile(function, fastmath={"contract", "reassoc"})

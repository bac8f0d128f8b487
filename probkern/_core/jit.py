"""The one way that functions are compiled."""

import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import Cache
from numba.core.registry import CPUDispatcher

F = TypeVar("F", bound=Callable[..., object])

# numba notices a change only in a function's own file, and pip leaves its cache behind on an upgrade.
# The qualified name names the cache file, so it takes in every file that a function might call into.
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_STAMP = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


class _Compiled(CPUDispatcher):
    """A numba function that Ctrl-C can interrupt, and that runs without a cache if it must."""

    _cache: Cache

    def __call__(self, *arguments: object, **keywords: object) -> object:
        try:
            return super().__call__(*arguments, **keywords)
        except SystemError as error:
            # numba runs Python code to build its results, and a signal that came during the call is
            # handled there. What the handler raises is wrapped in a SystemError for each later result.
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    def compile(self, sig: Any) -> Callable[..., object]:
        """Compile, or load from the cache, away from the main thread, where signals are handled.

        LLVM would keep a signal waiting for seconds, and its callbacks would swallow the exception.
        """
        if threading.current_thread() is threading.main_thread():
            helper = threading.Thread(target=self._try_to_compile, args=[sig], daemon=True)
            helper.start()
            while helper.is_alive():
                helper.join(0.1)  # on Windows, no signal ends a wait
        return super().compile(sig)  # finds the helper's result, or meets its error again

    def _try_to_compile(self, sig: object) -> None:
        with suppress(Exception):
            self.compile(sig)

    def enable_caching(self) -> None:
        with suppress(RuntimeError):  # numba found no folder where it can write
            super().enable_caching()
        # It would fail the call if the disk were full, and has no public switch for that.
        save = self._cache.save_overload

        def try_to_save(*arguments: object) -> None:
            with suppress(OSError):
                save(*arguments)

        vars(self._cache)["save_overload"] = try_to_save


def _compile(function: F, **options: object) -> F:
    if getattr(numba.config, "DISABLE_JIT", False):
        return function
    # Serial and without the GIL: numba's own thread pools abort under fork or concurrent calls.
    options |= {"nopython": True, "nogil": True, "error_model": "numpy"}
    function.__qualname__ += f"_{_STAMP:08x}"
    compiled = _Compiled(function, targetoptions=options)
    compiled.enable_caching()
    return cast(F, compiled)


def jit(function: F) -> F:
    """Compile with strict floating point."""
    return _compile(function)


def jit_inline(function: F) -> F:
    """Compile into each caller, where a call would cost as much as the work."""
    return _compile(function, inline="always")


def jit_fused(function: F) -> F:
    """Compile with fused multiply-adds."""
    return _compile(function, fastmath={"contract"})


def jit_sum(function: F) -> F:
    """Compile a sum whose terms may be reordered, so that it is vectorised."""
    return _compile(function, fastmath={"contract", "reassoc"})

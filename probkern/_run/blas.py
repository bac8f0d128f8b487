"""Hold BLAS to one thread for a while, and always give it its threads back."""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before threadpoolctl looks for them)
from threadpoolctl import LibController, ThreadpoolController

R = TypeVar("R")
_RETRY = 0.02  # seconds


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _libraries(*, per_thread: bool) -> list[LibController]:
    """MKL, and a BLAS on OpenMP, keep a limit for each thread. The others have one for the process."""
    return [
        library
        for library in _controller().lib_controllers
        if per_thread
        == (library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp")
    ]


@cache
def _no_libraries() -> ThreadpoolController:
    return _controller().select(user_api=[])


def _making_changes() -> AbstractContextManager[object]:
    """threadpoolctl heeds only the first thread to set OpenBLAS's limit, until it leaves a `with`.

    This one limits nothing, and leaves the next change open to any thread.
    """
    return _no_libraries().limit()


def _set_threads(library: LibController, count: int) -> bool:
    """Whether it took effect, which it does not while a user's limit is open on another thread."""
    library.set_num_threads(count)
    return library.num_threads == count


def _restore(library: LibController, count: int) -> bool:
    """False while a user's limit is open on another thread. A count that they have set is kept."""
    now = library.num_threads
    if now == 1:
        return _set_threads(library, count)
    return _set_threads(library, 1) and _set_threads(library, now)


# These loops are functions because, directly inside a `with`, Ctrl-C can skip its exit on Python 3.13.0.


def _threaded(libraries: list[LibController]) -> dict[LibController, int]:
    counts = {library: library.num_threads or 1 for library in libraries}
    return {library: count for library, count in counts.items() if count > 1}


def _limited(taken: dict[LibController, int]) -> dict[LibController, int]:
    """Hold each library to one thread, and give those for which that took effect."""
    return {library: count for library, count in taken.items() if _set_threads(library, 1)}


def _not_restored(taken: dict[LibController, int]) -> dict[LibController, int]:
    """Restore each library that can be, and give the others."""
    return {library: count for library, count in taken.items() if not _restore(library, count)}


class _Limit:
    """A limit that lasts from its first holder's arrival until its last holder leaves."""

    def __init__(self, *, per_thread: bool) -> None:
        self._per_thread = per_thread
        self._lock = threading.RLock()
        self._holders: set[object] = set()
        self._taken: dict[LibController, int] = {}  # the threads that each had

    def during(self, work: Callable[[], R]) -> R:
        holder = object()
        try:
            try:
                self._enter(holder)
                return work()
            finally:
                self._leave(holder)
        except BaseException:
            self._leave(holder)  # Ctrl-C may have cut the first attempt short
            raise

    def _enter(self, holder: object) -> None:
        with self._lock:
            self._holders.add(holder)
            if len(self._holders) > 1:
                return
            # Noted before any change, in case of Ctrl-C.
            self._taken = _threaded(_libraries(per_thread=self._per_thread))
            if self._taken:
                with _making_changes():
                    self._taken = _limited(self._taken)

    def _leave(self, holder: object) -> None:
        with self._lock:
            self._holders.discard(holder)
            if self._taken and not self._holders:
                self._give_back(self._taken)
                self._taken = {}

    def _give_back(self, taken: dict[LibController, int]) -> None:
        """A user's limit that began during ours will end by restoring one thread: wait for that."""
        with self._lock, _making_changes():
            owed = taken if self._holders else _not_restored(taken)
        if owed and not self._per_thread:
            retry = threading.Timer(_RETRY, self._give_back, [owed])
            retry.daemon = True
            retry.start()

    def survive_forks(self) -> None:
        """A fork waits for a change in progress, and the child has none of the holders."""

        def in_child() -> None:
            self._holders.clear()
            self._leave(None)
            self._lock.release()

        os.register_at_fork(
            before=self._lock.acquire, after_in_parent=self._lock.release, after_in_child=in_child
        )


_process = _Limit(per_thread=False)
if hasattr(os, "register_at_fork"):
    _process.survive_forks()


def with_one_blas_thread(work: Callable[[], R]) -> R:
    """Call `work`. This is no context manager, since Ctrl-C can keep one's exit from running."""
    return _process.during(lambda: limiting_this_thread(work))


def limiting_this_thread(work: Callable[[], R]) -> R:
    """The part of that limit which a new thread does not inherit."""
    if not _libraries(per_thread=True):
        return work()
    return _Limit(per_thread=True).during(work)

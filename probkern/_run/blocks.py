"""The one map over blocks of work."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the limiter looks for them)
from joblib.parallel import SequentialBackend, get_active_backend
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")
TILE = 504  # rows; a multiple of BLAS's panel sizes, where a power of two would alias in the cache


class _BlasLimiter:
    """Holds BLAS to one thread while anyone asks. The limit is process-wide, hence the count."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit: Any = None
        self._controller = cache(ThreadpoolController)

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._limit = self._controller().limit(limits=1, user_api="blas")
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._limit.restore_original_limits()

    def forget_other_threads(self) -> None:
        """A forked child has none of the threads that held the lock or the limit."""
        if self._holders:
            self._limit.restore_original_limits()
        self._lock, self._holders = threading.Lock(), 0


_blas = _BlasLimiter()
_worker = threading.local()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas.forget_other_threads)


def thread_count() -> int:
    """All cores, unless `joblib.parallel_config` or OMP_NUM_THREADS says otherwise; 1 inside a block."""
    if getattr(_worker, "busy", False):
        return 1
    backend, n_jobs = get_active_backend(prefer=None, require=None)
    if isinstance(backend, SequentialBackend):
        return 1
    if n_jobs is not None:
        return int(n_jobs) if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)
    # joblib and Dask give each of their worker processes its share of the cores in this variable.
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(joblib.cpu_count(), max(int(share), 1)) if share.isdecimal() else joblib.cpu_count()


def spans(total: int, size: int) -> list[slice]:
    """Cut range(total) into slices of at most `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def tiles_of(
    shape: tuple[int, ...], height: int, width: int, *, symmetric: bool
) -> list[tuple[slice, slice]]:
    """Cut a matrix into tiles. A symmetric one needs only those that reach its upper triangle."""
    return [
        (down, across)
        for down in spans(shape[0], height)
        for across in spans(shape[1], width)
        if not symmetric or across.start >= down.start
    ]


def map_blocks(function: Callable[[T], R], blocks: Iterable[T], *, brief: bool = False) -> list[R]:
    """[function(block) for block in blocks], on threads that each use one BLAS thread.

    joblib looks for results every 10 ms, so `brief` work, of about that long, stays on this thread.
    """
    items = list(blocks)
    threads = min(thread_count(), len(items)) if len(items) > 1 and not brief else 1
    with _blas.held():
        if threads == 1:
            return [function(item) for item in items]
        results: list[Any] = [None] * len(items)
        queue = list(enumerate(items))[::-1]

        # One joblib task a thread: dispatching one for each block costs as much as a small block.
        def work() -> None:
            _worker.busy = True
            while True:
                try:
                    position, item = queue.pop()
                except IndexError:
                    return
                results[position] = function(item)

        try:
            pool = joblib.Parallel(n_jobs=threads, backend="threading")
            pool(joblib.delayed(work)() for _ in range(threads))
        finally:
            queue.clear()  # after an error or an interrupt, the other threads stop too
            _worker.busy = False
        return results

"""The one map over blocks of work."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

import joblib
from joblib.parallel import SequentialBackend, get_active_backend

from .blas import limiting_this_thread, with_one_blas_thread
from .interrupts import interruptible
from .memory import keep_freed_memory

T = TypeVar("T")
R = TypeVar("R")
TILE = 504  # rows; a multiple of BLAS's panel sizes, where a power of two would alias in the cache

_worker = threading.local()
keep_freed_memory()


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
    if threads == 1:
        return with_one_blas_thread(lambda: [function(item) for item in items])
    return with_one_blas_thread(lambda: _on_threads(function, items, threads))


def _on_threads(function: Callable[[T], R], items: list[T], threads: int) -> list[R]:
    results: dict[int, R] = {}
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
        # If Ctrl-C came while joblib started its threads, they would never be stopped.
        interruptible(pool, [joblib.delayed(limiting_this_thread)(work)] * threads)
    finally:
        queue.clear()  # after an error or an interrupt, the other threads stop too
        _worker.busy = False
    return [results[position] for position in range(len(items))]

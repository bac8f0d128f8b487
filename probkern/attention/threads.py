"""Share a millisecond's work among threads, where joblib would wait 10 ms to look for results."""

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import NamedTuple

_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_FIRST_PROCESS = os.getpid()


class Team(NamedTuple):
    """How many threads to use, and perhaps a shared library whose OpenMP threads they should be.

    OpenMP's threads spin for some milliseconds after each of torch's operations. Other threads
    would have to fight them for the cores, and gain nothing.
    """

    size: int
    library: str | None = None


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, since the child of a fork has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), "probkern-attention")


@cache
def _openmp_of(library: str) -> Callable[..., None] | None:
    """What `#pragma omp parallel` calls, in the runtime that the library has loaded, if any."""
    kind = ctypes.CFUNCTYPE(None, _Task, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)
    try:
        return kind(("GOMP_parallel", ctypes.CDLL(library)))
    except (AttributeError, OSError):
        return None


def _on_pool(work: Callable[[], None], size: int) -> None:
    """This thread takes part, so it waits for no other to start."""
    others: list[Future[None]] = []
    with suppress(RuntimeError):  # no thread can start, as while Python shuts down
        others.extend(_pool(os.getpid()).submit(work) for _ in range(size - 1))
    work()
    for other in others:
        if not other.cancel():
            other.result()


def for_each(function: Callable[[slice], None], blocks: list[slice], team: Team) -> None:
    """Call the function on each block. An error or an interrupt stops all the threads."""
    queue = blocks[::-1]
    errors: list[BaseException] = []

    def next_block() -> slice | None:
        try:
            return queue.pop()
        except IndexError:
            return None

    def work(*_: object) -> None:
        try:
            while not errors and (block := next_block()):
                function(block)
        except BaseException as error:  # it could not pass through OpenMP
            errors.append(error)

    # OpenMP hangs in the child of a fork.
    parallel = _openmp_of(team.library) if team.library and os.getpid() == _FIRST_PROCESS else None
    if parallel and team.size > 1:
        parallel(_Task(work), None, team.size, 0)
    else:
        _on_pool(work, min(team.size, len(blocks)))
    if errors:
        raise errors[0]

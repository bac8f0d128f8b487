"""Share a millisecond's work among threads, where joblib would wait 10 ms to look for results."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_FORKED = 0x40  # Linux's PF_FORKNOEXEC: the process was forked, and has run no new program since


class Team(NamedTuple):
    """How many threads to use, and perhaps a shared library whose OpenMP threads they should be.

    OpenMP's threads spin for some milliseconds after each of torch's operations. Other threads
    would have to fight them for the cores, which makes the attention take 1.7 times as long.
    """

    size: int
    library: str | None = None


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, since the child of a fork has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), "probkern-attention")


@cache
def _may_be_forked(_process: int) -> bool:
    """Only the system can tell, since the fork may have come before this module was imported."""
    try:
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2]
        flags = int(after_name.split()[6])
    except (OSError, IndexError, ValueError):  # not Linux
        return True
    return flags == 0 or bool(flags & _FORKED)  # emulators of Linux give 0


def _openmp_is_safe() -> bool:
    """It would wait for ever for threads that a fork left behind, or that Python ends as it exits."""
    may_be_exiting = sys.is_finalizing() or threading.current_thread().daemon
    return not may_be_exiting and not _may_be_forked(os.getpid())


@cache
def _openmp_of(library: str) -> Callable[..., None] | None:
    """What `#pragma omp parallel` calls, in the runtime that the library has loaded, if any."""
    kind = ctypes.CFUNCTYPE(None, _Task, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)
    try:
        return kind(("GOMP_parallel", ctypes.CDLL(library)))
    except (AttributeError, OSError):
        return None


def _on_openmp(work: Callable[[], None], size: int, parallel: Callable[..., None]) -> None:
    """ctypes would print and drop whatever a callback raised, so errors are carried out in a list."""
    errors: list[BaseException] = []

    def member() -> Iterator[None]:
        try:
            yield
            work()
        except GeneratorExit:  # OpenMP gave fewer threads than were asked for
            return
        except BaseException as error:
            errors.append(error)
        yield

    # Ctrl-C can strike as a function starts, before its `try`. These generators wait inside theirs.
    members = [member() for _ in range(size)]
    for waiting in members:
        next(waiting)
    resume_one = partial(next, map(next, members))
    parallel(_Task(resume_one), None, size, 0)
    if errors:
        raise errors[0]
    work()  # nothing is left, unless no callback could start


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

    def next_block() -> slice | None:
        try:
            return queue.pop()
        except IndexError:
            return None

    def work() -> None:
        try:
            while block := next_block():
                function(block)
        finally:
            queue.clear()

    parallel = _openmp_of(team.library) if team.library and _openmp_is_safe() else None
    if parallel and team.size > 1:
        _on_openmp(work, team.size, parallel)
    else:
        _on_pool(work, min(team.size, len(blocks)))

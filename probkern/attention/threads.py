"""Share a millisecond's work among threads, where joblib would wait 10 ms to look for results."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), "probkern-attention")


if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def for_each(function: Callable[[slice], None], blocks: list[slice], threads: int) -> None:
    """Call the function on each block. This thread takes part, so it waits for no other to start."""
    queue = blocks[::-1]

    def work() -> None:
        while True:
            try:
                block = queue.pop()
            except IndexError:
                return
            function(block)

    others: list[Future[None]] = []
    try:
        with suppress(RuntimeError):  # no thread can start, as while Python shuts down
            others.extend(_pool().submit(work) for _ in range(min(threads, len(blocks)) - 1))
        work()
    finally:
        queue.clear()  # after an error or an interrupt, the other threads stop too
    for other in others:
        if not other.cancel():
            other.result()

"""Let Ctrl-C through a long call into compiled code that cannot be cut into blocks."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def interruptible(function: Callable[P, R], *arguments: P.args, **keywords: P.kwargs) -> R:
    """Make the call on another thread, since signals are handled only between the main one's calls.

    The function must release the GIL, as ours, HiGHS, Clarabel and `numpy.linalg` do, and
    `scipy.linalg` does not. After Ctrl-C it runs on unseen, so it must change nothing that is kept.
    """
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments, **keywords)
    outcome: Future[R] = Future()

    def call() -> None:
        try:
            outcome.set_result(function(*arguments, **keywords))
        except BaseException as error:
            outcome.set_exception(error)

    helper = threading.Thread(target=copy_context().run, args=[call], daemon=True)
    helper.start()
    while helper.is_alive():
        helper.join(0.1)  # on Windows, no signal ends a wait
    return outcome.result()

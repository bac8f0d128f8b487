"""Stop a command promptly and without a traceback, whatever it is doing when a signal comes."""

import _thread
import atexit
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
_GRACE = 0.5  # seconds in which the command may unwind
_ending = threading.Lock()


@contextmanager
def stopping_on_signals(*, owns_process: bool) -> Iterator[None]:
    """Raise KeyboardInterrupt for Ctrl-C, and exit with 128 + its number for another signal.

    Unwinding removes half-written files. But Python handles a signal only between compiled calls, and
    a library may swallow the exception or raise its own in its place. So the signal is remembered, and
    a watching thread steps in if the command has not stopped.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so.
    numbers = [n for n in numbers if signal.getsignal(n) not in (signal.SIG_IGN, None)]
    received: list[int] = []
    hooks = sys.excepthook, sys.unraisablehook

    def stop(number: int, _: object) -> None:
        if received and (sys.exception() is not None or _ending.locked()):
            return  # a second signal must not cut the cleaning short
        received.append(number)
        sys.excepthook = sys.unraisablehook = _say_nothing
        raise _exception(number)

    try:
        with ExitStack() as stack:
            stack.enter_context(_watching(numbers, owns_process))
            for number in numbers:
                stack.callback(signal.signal, number, signal.getsignal(number))
                signal.signal(number, stop)
            try:
                yield
            finally:
                if received and owns_process:
                    _end_process(received[0])
    finally:
        sys.excepthook, sys.unraisablehook = hooks
        if owns_process:  # Python would print a traceback for Ctrl-C while it shuts down
            atexit.register(_die_on_ctrl_c)
        if received:
            raise _exception(received[0]) from None


def _say_nothing(*_: object) -> None:
    """In place of the hooks that print an exception which a library could not raise."""


def _exception(number: int) -> BaseException:
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)


@contextmanager
def _watching(numbers: list[int], owns_process: bool) -> Iterator[None]:
    """Python writes each signal's number to the wake-up socket at once, even during a compiled call."""
    reader, writer = socket.socketpair()
    finished = threading.Event()

    def watch() -> None:
        with reader:
            for (number,) in iter(lambda: reader.recv(1), b""):
                if number in numbers and not finished.wait(_GRACE):
                    if owns_process:
                        _end_process(number)
                    _thread.interrupt_main(signal.Signals(number))

    with writer:
        writer.setblocking(False)
        threading.Thread(target=watch, daemon=True).start()
        before = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
        try:
            yield
        finally:
            finished.set()
            signal.set_wakeup_fd(before)


def _end_process(number: int) -> NoReturn:
    """Exit without tearing the libraries down, since other threads may still be inside them."""
    _ending.acquire()  # of the two threads that may come here, the second waits for the end
    try:
        atexit._run_exitfuncs()  # these remove the temporary files
        if number == signal.SIGINT:
            os.write(2, b"\nAborted!\n")
    finally:
        os._exit(1 if number == signal.SIGINT else 128 + number)


def _die_on_ctrl_c() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

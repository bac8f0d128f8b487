import _thread
import signal
import threading

import numpy as np
import pytest
from numba.core import event

from probkern._core.jit import jit
from probkern._core.learners.nearest import nearest
from probkern._run.interrupts import interruptible


def test_a_call_gives_its_result_or_its_error():
    assert interruptible(int, "ff", base=16) == 255
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        interruptible(np.log, 0.0)


def test_ctrl_c_does_not_wait_for_the_call():
    release, ended = threading.Event(), []

    def solve():
        _thread.interrupt_main()
        ended.append(release.wait(60))

    with pytest.raises(KeyboardInterrupt):
        interruptible(solve)
    assert not ended
    release.set()


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timer of processor time")
@pytest.mark.parametrize("raised", [KeyboardInterrupt, SystemExit])
def test_a_signal_during_a_compiled_call_that_returns_several_arrays(raised):
    def handle(*_):
        raise raised

    def work():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.002)
        while True:
            nearest(products, products[0], 9)

    products = np.random.default_rng(0).random((500, 2000))
    nearest(products, products[0], 9)
    before = signal.signal(signal.SIGVTALRM, handle)
    try:
        with pytest.raises(raised):
            work()
    finally:
        signal.signal(signal.SIGVTALRM, before)


def test_ctrl_c_does_not_wait_for_compilation_or_spoil_it(monkeypatch, tmp_path):
    release, resumed = threading.Event(), []

    class Interrupt(event.Listener):
        def on_start(self, _):
            if not resumed:
                _thread.interrupt_main()
                resumed.append(release.wait(60))

        def on_end(self, _):
            pass

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    double = jit(lambda x: 2 * x)
    with event.install_listener("numba:compile", Interrupt()), pytest.raises(KeyboardInterrupt):
        double(1)
    assert not resumed
    release.set()
    assert double(4) == 8

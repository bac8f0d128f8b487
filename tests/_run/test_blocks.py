import _thread
import threading

import joblib
import pytest

from probkern._run.blocks import map_blocks, thread_count


def test_results_keep_their_order_and_errors_come_through():
    assert map_blocks(lambda i: i * i, range(50)) == [i * i for i in range(50)]
    with pytest.raises(ZeroDivisionError):
        map_blocks(lambda i: 1 // (i - 20), range(50))


def test_parallel_config_sets_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as in one of joblib's worker processes
    assert thread_count() == 1
    with joblib.parallel_config(prefer="threads", n_jobs=2):
        assert thread_count() == 2
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert thread_count() == joblib.cpu_count()
    with joblib.parallel_config(backend="sequential"):
        assert thread_count() == 1
    with joblib.parallel_config(n_jobs=1):
        assert set(map_blocks(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}
    with joblib.parallel_config(n_jobs=3):
        barrier = threading.Barrier(3, timeout=30)
        assert sorted(map_blocks(lambda _: barrier.wait(), range(3))) == [0, 1, 2]


def test_ctrl_c_stops_the_other_threads():
    begun, release, workers = [], threading.Event(), set()

    def block(i):
        begun.append(i)
        workers.add(threading.current_thread())
        if i == 1:
            _thread.interrupt_main()
        release.wait(60)

    with joblib.parallel_config(n_jobs=2), pytest.raises(KeyboardInterrupt):
        map_blocks(block, range(50))
    release.set()
    for worker in workers:
        worker.join(60)
    assert sorted(begun) == [0, 1]

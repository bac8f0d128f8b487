import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import probkern as pk
from probkern._run.blocks import map_blocks, thread_count

X = np.random.default_rng(0).normal(size=(1100, 5))


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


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


def test_overlapping_calls_restore_blas():
    before, expected = blas_threads(), pk.DeepKernel()(X)
    assert 1 in map_blocks(lambda _: blas_threads(), [0])[0]
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(K, expected) for K in pool.map(pk.DeepKernel(), [X] * 8))
    assert blas_threads() == before

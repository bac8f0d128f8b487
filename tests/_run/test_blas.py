import itertools
import linecache
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import joblib
import numpy as np
import pytest

import probkern as pk
from probkern._run import blas
from probkern._run.blocks import map_blocks

pytestmark = pytest.mark.skipif(
    not blas._libraries(per_thread=False), reason="no BLAS with one limit for the process"
)


def threads(*_):
    return {library.num_threads for library in blas._libraries(per_thread=False)}


def elsewhere(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.fixture(autouse=True)
def three_threads():
    """Set from a thread that then ends, so that no limit of a user's is open."""
    (before,) = threads()
    elsewhere(lambda: blas._controller().limit(limits=3))
    yield
    elsewhere(lambda: blas._controller().limit(limits=before))


@contextmanager
def calls_in_progress(count):
    """For each of that many calls, on threads that live on, a function that lets it end."""
    with ThreadPoolExecutor(count) as pool:

        def begin():
            inside, release = threading.Event(), threading.Event()
            call = pool.submit(map_blocks, lambda _: (inside.set(), release.wait(60)), [0])
            assert inside.wait(60)
            return lambda: (release.set(), call.result())

        yield [begin() for _ in range(count)]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_last_call_to_end_gives_the_threads_back(order):
    with calls_in_progress(3) as ends:
        seen = []
        for i in order:
            seen.append(threads())
            ends[i]()
        assert [*seen, threads()] == [{1}, {1}, {1}, {3}]


def test_overlapping_kernels_agree():
    X = np.random.default_rng(0).normal(size=(1100, 5))
    expected = pk.DeepKernel()(X)
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(K, expected) for K in pool.map(pk.DeepKernel(), [X] * 8))
        assert threads() == {3}


def test_a_users_limit_works_after_a_call_and_outlasts_one():
    def limited():
        with blas._controller().limit(limits=2):
            return threads(), map_blocks(threads, [0]), threads()

    assert map_blocks(threads, [0]) == [{1}]
    assert elsewhere(limited) == limited() == ({2}, [{1}], {2})
    with blas._controller().limit(limits=2):
        elsewhere(lambda: map_blocks(threads, [0]))
        assert threads() == {2}
    assert threads() == {3}


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_a_users_limit_that_begins_during_a_call_and_ends_after_it(limit):
    if not hasattr(blas._libraries(per_thread=False)[0], "clear_controlling_thread"):
        pytest.skip("this threadpoolctl cannot tell that a limit is open")
    with calls_in_progress(1) as (end,), blas._controller().limit(limits=limit):
        end()
        assert threads() == {limit}
    while retries := [t for t in threading.enumerate() if isinstance(t, threading.Timer)]:
        with suppress(RuntimeError):  # it is listed just before it starts
            retries[0].join()
    assert threads() == {3}


def test_an_interrupt_at_any_line_gives_the_threads_back():
    def interrupted_at(moment):
        lines = itertools.count()

        def trace(frame, event, _):
            if frame.f_code.co_filename != blas.__file__:
                return None
            # Python handles no signal between a `with` block and its exit, but it does trace there.
            source = linecache.getline(blas.__file__, frame.f_lineno)
            if event == "line" and "with " not in source and next(lines) == moment:
                raise KeyboardInterrupt
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            map_blocks(threads, [0])
        except KeyboardInterrupt:
            return True
        finally:
            sys.settrace(before)
        return False

    moment = 0
    while interrupted_at(moment):
        assert threads() == {3}
        assert elsewhere(lambda: map_blocks(threads, [0])) == [{1}]
        moment += 1
    assert moment > 20


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_during_a_call():
    with calls_in_progress(1) as (end,):
        child = os.fork()
        if child == 0:
            try:
                os._exit(int((threads(), map_blocks(threads, [0]), threads()) != ({3}, [{1}], {3})))
            finally:
                os._exit(2)
        end()
    assert os.waitpid(child, 0)[1] == 0


def test_a_blas_with_a_limit_for_each_thread(monkeypatch):
    class Library(threading.local):
        num_threads = 4

        def set_num_threads(self, count):
            self.num_threads = count

    library = Library()
    monkeypatch.setattr(blas, "_libraries", lambda per_thread: [library] if per_thread else [])
    with joblib.parallel_config(n_jobs=2):
        assert map_blocks(lambda _: library.num_threads, range(4)) == [1] * 4
    assert library.num_threads == 4

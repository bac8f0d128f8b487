"""Blocks shared among threads: Python's own, or those of torch's OpenMP."""

import _thread
import importlib
import multiprocessing
import operator
import sys
import threading
from functools import partial

import numpy as np
import pytest

import probkern as pk
from probkern._run.blocks import spans
from probkern.attention import threads
from probkern.attention.threads import Team, for_each


@pytest.fixture(params=["pool", "no such library", "torch"])
def team(request):
    if request.param == "torch":
        return Team(2, pytest.importorskip("torch")._C.__file__)
    return Team(2, None if request.param == "pool" else request.param)


def meet(team):
    """Each of two blocks waits for the other, which only a second thread can begin."""
    barrier = threading.Barrier(2, timeout=30)
    for_each(lambda _: barrier.wait(), spans(2, 1), team)


def test_each_block_is_done_once(team):
    done = []
    for_each(done.append, spans(50, 1), team)
    assert sorted(block.start for block in done) == list(range(50))


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_an_error_stops_the_work_and_comes_through(team, error):
    begun = []

    def fail(block):
        begun.append(block)
        raise error

    with pytest.raises(error):
        for_each(fail, spans(50, 1), team)
    assert len(begun) <= team.size


def test_an_interrupt_just_before_the_callback_comes_through():
    def parallel(task, data, *_):
        # No Python code runs between the two calls, so the callback is the first to see the signal.
        list(map(operator.call, [_thread.interrupt_main, partial(task, data)]))

    with pytest.raises(KeyboardInterrupt):
        threads._on_openmp(lambda: None, 2, parallel)


@pytest.mark.parametrize("granted", [0, 1])
def test_openmp_may_give_fewer_threads(monkeypatch, granted):
    def parallel(task, data, *_):
        for _ in range(granted):
            task(data)

    monkeypatch.setattr(threads, "_openmp_is_safe", lambda: True)
    monkeypatch.setattr(threads, "_openmp_of", lambda _: parallel)
    test_each_block_is_done_once(Team(4, "a library"))


def test_openmp_is_left_alone_while_python_exits(monkeypatch):
    monkeypatch.setattr(sys, "is_finalizing", lambda: True)
    assert not threads._openmp_is_safe()


def meet_after_a_late_import(team):
    """A module that the child is the first to import knows nothing of the parent."""
    importlib.reload(threads)
    meet(team)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_child_of_a_fork_has_threads_too(team):
    meet(team)
    context = multiprocessing.get_context("fork")
    child = context.Process(target=meet_after_a_late_import, args=[team], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_torch_gives_the_same_on_any_number_of_threads():
    torch = pytest.importorskip("torch")
    u, g = torch.tensor(np.random.default_rng(0).standard_normal((2, 3001, 99), np.float32))
    leaves = [x.requires_grad_() for x in (u.clone(), torch.full((3001,), 7.5), torch.tensor(3.0))]
    found, before = [], torch.get_num_threads()
    try:
        for count in (1, 3):
            torch.set_num_threads(count)
            z = pk.multifocal_attention(leaves[0], leaves[1], beta=leaves[2])
            found.append([z, *torch.autograd.grad(z, leaves, g)])
    finally:
        torch.set_num_threads(before)
    torch.testing.assert_close(*found, atol=0, rtol=0)

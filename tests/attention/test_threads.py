"""Blocks shared among threads: Python's own, or those of torch's OpenMP."""

import multiprocessing
import threading

import numpy as np
import pytest

import probkern as pk
from probkern._run.blocks import spans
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


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_child_of_a_fork_has_threads_too(team):
    meet(team)
    child = multiprocessing.get_context("fork").Process(target=meet, args=[team], daemon=True)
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

"""Long compiled calls come back to Python, where Ctrl-C acts, and resume with the same values."""

import threading

import joblib
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import probkern as pk
from probkern._core.cascades import many_samples, many_sets
from probkern.kernels.cascades import one_step, simulation

N = 20_000
GRAPH = sparse.csr_array(
    (np.ones(4 * N), np.random.default_rng(0).integers(N, size=(2, 4 * N))), shape=(N, N)
)


def watch(monkeypatch, module, name):
    """The places at which the compiled function is started."""
    starts = []
    compiled = getattr(module, name)

    def watched(start, *arguments):
        starts.append(start)
        return compiled(start, *arguments)

    monkeypatch.setattr(module, name, watched)
    return starts


def seed_rows(c, n_sets):
    return c.encode(np.random.default_rng(1).integers(N, size=(n_sets, 8)), sparse=True)


@pytest.mark.parametrize(
    ("module", "name", "model", "n_sets", "n_draws"),
    [
        (simulation, "search", "ic", 3, 64),
        (many_sets, "sizes", "ic", 200, 64),
        (many_sets, "threshold_sizes", "lt", 200, 256),
    ],
)
def test_sizes_are_the_same_across_a_pause(monkeypatch, module, name, model, n_sets, n_draws):
    c = pk.CascadeKernel(GRAPH, model, prior=0.6 if model == "ic" else None, n_draws=n_draws)
    view, rows = pk.KernelView(c), seed_rows(c, n_sets)
    starts = watch(monkeypatch, module, name)
    one_by_one = [view.by_draw(rows, range(i, i + 1)) for i in range(n_draws)]
    assert not any(starts)
    with joblib.parallel_config(n_jobs=1):
        assert np.array_equal(view.by_draw(rows, range(n_draws)), np.hstack(one_by_one))
    assert any(starts)


def test_blocks_of_samples_are_the_same_across_a_pause(monkeypatch):
    c = pk.CascadeKernel(GRAPH, prior=0.17, n_draws=256)
    rows = seed_rows(c, 1000)
    starts = watch(monkeypatch, many_samples, "sizes")
    monkeypatch.setattr(simulation, "_VECTORS_PER_ARC", np.inf)
    spread = c.spread(rows)
    assert any(starts)
    monkeypatch.setattr(simulation, "_VECTORS_PER_ARC", 0)
    assert np.array_equal(c.spread(rows), spread)


def test_visits_and_overlaps_are_the_same_across_a_pause(monkeypatch):
    c = pk.CascadeKernel(GRAPH, prior=0.6, output="nodes", n_draws=128)
    rows = seed_rows(c, 70)
    spread = c.spread(rows)
    starts = [watch(monkeypatch, many_sets, name) for name in ("visits", "overlaps")]
    with joblib.parallel_config(n_jobs=1):
        np.testing.assert_allclose(c.reach(rows).sum(axis=1), spread)
        assert np.array_equal(c(rows).diagonal(), spread)
    assert all(map(any, starts))


def test_the_closed_form_is_the_same_across_a_pause(monkeypatch):
    leaves, n_sets = 3000, 40
    c = pk.CascadeKernel(nx.star_graph(leaves), prior=0.25, output="nodes", max_steps=1)
    starts = watch(monkeypatch, one_step, "shared_arcs")
    np.testing.assert_allclose(c([{0}] * n_sets), 1 + leaves / 4)
    assert any(starts)


def test_an_interrupt_stops_the_other_threads(monkeypatch):
    working, interrupted, calls = threading.Event(), threading.Event(), []

    def search(start, *arguments):
        """Work that pauses after each sample, and is held up in the worker's first call."""
        if threading.current_thread() is not threading.main_thread():
            calls.append(start)
            working.set()
            interrupted.wait()
        return start + 1

    def map_blocks(function, parts):
        workers.append(threading.Thread(target=function, args=[parts[0]]))
        workers[0].start()
        working.wait()
        raise KeyboardInterrupt

    workers = []
    monkeypatch.setattr(simulation, "search", search)
    monkeypatch.setattr(simulation, "map_blocks", map_blocks)
    monkeypatch.setattr(simulation, "_WORTH_THREADS", 0)
    monkeypatch.setattr(simulation, "thread_count", lambda: 2)
    with pytest.raises(KeyboardInterrupt):
        pk.CascadeKernel(nx.path_graph(3), "lt").spread([{0}])
    interrupted.set()
    workers[0].join()
    assert calls == [0]

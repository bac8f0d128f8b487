"""Run seed sets through worlds, in blocks and on threads."""

import time
from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..._core.cascades import runs
from ..._core.cascades.coins import CERTAIN, LANES, SPARE, Arcs, share_out
from ..._core.cascades.trickle import MOST_SETS
from ..._core.cascades.walks import Sets, walk
from ..._run.blocks import map_blocks, spans, thread_count
from ..._run.state import cached_property
from ...priors import Beta
from ..graph.arcs import Graph
from .diffusion import Diffusion
from .one_step import OneStep

_NO_TALLY = np.empty((0, 0), np.int32)
_SCRATCH = 2**30  # bytes that the threads of one call may hold between them


class Simulator(Diffusion):
    """A world is a row of two integers: its number, and its p as a cap on the coins."""

    @cached_property
    def one_step(self) -> OneStep:
        return OneStep(self)

    @cached_property
    def arcs(self) -> Arcs:
        network, p = self.network, np.ones(1)
        if self.threshold or not isinstance(self.prior, Beta):  # parallel arcs can act as one
            merged = self.loads()
            starts, targets = merged.indptr.astype(np.int64), merged.indices.astype(np.uint32)
            network, p = Graph(network.labels, starts, targets, None, None), merged.data
            p = self.chance_of(p)
        arrays = network.starts, network.sources(), np.pad(network.targets, (0, SPARE))
        if self.threshold:
            low, width = share_out(network.targets, p, network.n_nodes)
            return Arcs(*arrays, low, width, 1, True)
        width = np.rint(p * CERTAIN).astype(np.uint32)
        stride = int((width != width[:1]).any())
        width = np.pad(width, (0, SPARE)) if stride else np.full(SPARE, width.max(initial=0))
        return Arcs(*arrays, width, width, stride, False)

    def worlds(self, draws: range, random_state: int, p: float | None = None) -> np.ndarray:
        worlds = np.full((len(draws), 2), CERTAIN, np.int64)
        worlds[:, 0] = np.arange(draws.start, draws.stop)
        if isinstance(self.prior, Beta):
            shares = self.prior.sample(draws, random_state=random_state) if p is None else p
            worlds[:, 1] = np.rint(shares * CERTAIN)
        return worlds

    def sizes(
        self, rows: sparse.csr_array, worlds: np.ndarray, seed: int, steps: int
    ) -> np.ndarray:
        """|R(A)|, of shape (sets, worlds)."""
        arcs, key, n = self.arcs, np.uint64(seed % 2**64), self.network.n_nodes

        def of_group(span: slice) -> np.ndarray:
            sets, n_sets = _sets(rows, span), span.stop - span.start
            budget = self._budget(n_sets)

            def walked(part: np.ndarray) -> np.ndarray:
                counts = np.empty((len(part), n_sets), np.int32)
                counts[walk(arcs, key, part, sets, steps, budget, counts, _NO_TALLY)] = -1
                return counts

            def listed(part: np.ndarray) -> np.ndarray:
                if self.threshold and steps >= n:
                    return runs.threshold_sizes(arcs, key, part, sets)
                return runs.sizes(arcs, key, part, sets, steps)

            if sets.seeds.size > budget:
                return np.concatenate(_on_threads(listed, worlds, self._scratch(n_sets)))
            counts = np.concatenate(_on_threads(walked, worlds, 12 * n))
            if (left := counts[:, 0] < 0).any():
                parts = _on_threads(listed, worlds[left], self._scratch(n_sets))
                counts[left] = np.concatenate(parts)
            return counts

        return np.hstack([of_group(span) for span in spans(rows.shape[0], MOST_SETS)]).T

    def visits(
        self, rows: sparse.csr_array, worlds: np.ndarray, seed: int, steps: int
    ) -> np.ndarray:
        """In how many of the worlds each of a few sets reaches each node."""
        arcs, key, (n_sets, n) = self.arcs, np.uint64(seed % 2**64), rows.shape
        sets = _sets(rows, slice(0, n_sets))

        def run(part: np.ndarray) -> np.ndarray:
            tally, counts = np.zeros((n, n_sets), np.int32), np.empty((len(part), n_sets), np.int32)
            if walk(arcs, key, part[:1], sets, steps, self._budget(n_sets), counts, _NO_TALLY)[0]:
                runs.visits(arcs, key, part, sets, steps, tally)
            else:
                walk(arcs, key, part, sets, steps, np.inf, counts, tally)
            return tally

        first, *rest = _on_threads(run, worlds, self._scratch(n_sets) + 4 * n * n_sets)
        return sum(rest, first).T

    def _budget(self, n_sets: int) -> float:
        """The vectors of arcs that walks may decide in one world. Each costs a listing much less."""
        return np.inf if n_sets <= 4 else self.arcs.sources.size / LANES / 2

    def overlaps(
        self,
        rows: sparse.csr_array,
        others: sparse.csr_array | None,
        worlds: np.ndarray,
        seed: int,
        steps: int,
    ) -> np.ndarray:
        """Σ |R(A) ∩ R(B)| over the worlds, for one tile. None stands for the rows again."""
        arcs, key, height = self.arcs, np.uint64(seed % 2**64), rows.shape[0]
        split, both = 0, rows
        if others is not None:
            split = -(-height // 64)
            gap = sparse.csr_array((64 * split - height, rows.shape[1]))
            both = sparse.vstack([rows, gap, others], format="csr")
        sets = _sets(both, slice(0, both.shape[0]))
        parts = _on_threads(
            lambda part: runs.overlaps(arcs, key, part, sets, steps, split),
            worlds,
            self._scratch(both.shape[0]),
        )
        return np.sum(parts, axis=0)[:height, : both.shape[0] - 64 * split]

    def _scratch(self, n_sets: int) -> int:
        """Bytes for one thread: three sets of masks, Tarjan's arrays, and the live arcs."""
        return self.network.n_nodes * (3 * (n_sets // 8 + 8) + 50) + 8 * self.arcs.sources.size


def _sets(rows: sparse.csr_array, span: slice) -> Sets:
    starts = rows.indptr[span.start : span.stop + 1].astype(np.int64)
    return Sets(starts - starts[0], rows.indices[starts[0] : starts[-1]].astype(np.uint32))


def _on_threads(
    run: Callable[[np.ndarray], np.ndarray], worlds: np.ndarray, scratch: int
) -> list[np.ndarray]:
    """`run` on consecutive parts of the worlds. A first part shows whether threads would pay."""
    first, start = -(-len(worlds) // 32), time.perf_counter()
    results, rest = [run(worlds[:first])], worlds[first:]
    seconds = (time.perf_counter() - start) * len(rest) / first
    if seconds < 0.03:
        return [*results, run(rest)] if len(rest) else results
    threads = min(thread_count(), max(1, _SCRATCH // scratch))
    parts = np.array_split(rest, min(threads, len(rest)))
    return results + map_blocks(run, parts)

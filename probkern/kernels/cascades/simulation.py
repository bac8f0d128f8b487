"""Follow seed sets through live-edge samples, by the compiled method that suits them, on threads."""

import math
import time
from collections.abc import Callable
from typing import TypeVarTuple

import numpy as np
from scipy import sparse

from ..._core.cascades import NO_LIMIT, many_samples, many_sets
from ..._core.cascades.arc_hash import CERTAIN, LANES, Arcs
from ..._core.cascades.breadth_first import GIVEN_UP, SeedSets, empty_search, search
from ..._core.cascades.components import empty_components
from ..._core.cascades.event_queue import MOST_SETS, empty_event_queue
from ..._core.cascades.live_graph import empty_live_graph
from ..._run.blocks import map_blocks, spans, thread_count

Arguments = TypeVarTuple("Arguments")
_NO_TALLY = np.empty((0, 0), np.int32)
_SCRATCH = 2**30  # bytes that the threads of one call may hold between them
_WORTH_THREADS = 0.03  # seconds of work
_VECTORS_PER_ARC = 10  # what listing a block of samples costs, in `many_samples`' vectors of arcs


class Simulation:
    """One use of a model's arcs. A sample is a row of two integers: its number, and its p as a cap."""

    def __init__(self, arcs: Arcs, random_state: int, max_steps: int | None) -> None:
        self.arcs = arcs
        self.n_nodes = arcs.starts.size - 1
        self.seed = np.uint64(int(random_state) % 2**64)
        # An arc takes one step, so no cascade outlasts the nodes. Under SIR it may take any number.
        longest = NO_LIMIT if arcs.recovery_rate else self.n_nodes
        self.steps = int(max_steps) if max_steps and max_steps < longest else NO_LIMIT
        self.has_delays = bool(arcs.recovery_rate) and self.steps != NO_LIMIT
        self._abandoned = False
        self._too_large_for_blocks = False

    def sizes(self, rows: sparse.csr_array, samples: np.ndarray) -> np.ndarray:
        """|R(A)|, of shape (sets, samples)."""
        groups = spans(rows.shape[0], MOST_SETS)
        return _joined([self._sizes(_seed_sets(rows, span), samples).T for span in groups])

    def _sizes(self, sets: SeedSets, samples: np.ndarray) -> np.ndarray:
        """Of shape (samples, sets). What is too large for one method is left to the next."""
        if not self._suits_blocks(sets, samples):
            return self._sizes_by_sample(sets, samples)
        scratch = self.n_nodes * many_samples.BLOCK // 8
        parts = self._on_threads(self._count_blocks, sets, samples, scratch, many_samples.BLOCK)
        counts = _joined(parts)
        given_up = counts[:, 0] == GIVEN_UP
        if given_up.all():
            return self._sizes_by_sample(sets, samples)
        if given_up.any():
            counts[given_up] = self._sizes_by_sample(sets, samples[given_up])
        return counts

    def _suits_blocks(self, sets: SeedSets, samples: np.ndarray) -> bool:
        """Under independent cascade with fixed probabilities, if the seeds' arcs are fewer than all."""
        arcs = self.arcs
        if arcs.threshold or arcs.recovery_rate or len(samples) < 64 or self._too_large_for_blocks:
            return False
        seed_arcs = arcs.starts[1:].take(sets.seeds).sum() - arcs.starts.take(sets.seeds).sum()
        return seed_arcs <= arcs.sources.size and (samples[:, 1] == CERTAIN).all()

    def _count_blocks(self, sets: SeedSets, samples: np.ndarray) -> np.ndarray:
        lists = many_samples.empty_lists(self.n_nodes)
        budget = _VECTORS_PER_ARC * float(self.arcs.sources.size)
        blocks = []
        for span in spans(len(samples), many_samples.BLOCK):
            counts = np.empty((_count(sets), len(samples[span])), np.int32)
            if not self._too_large_for_blocks:
                task = self.arcs, self.seed, samples[span], sets, self.steps
                self._resume_until(len(counts), many_samples.sizes, *task, budget, lists, counts)
                if counts[0, 0] == GIVEN_UP:
                    self._too_large_for_blocks = True
            if self._too_large_for_blocks:
                counts[0] = GIVEN_UP
            blocks.append(counts.T)
        return _joined(blocks)

    def _sizes_by_sample(self, sets: SeedSets, samples: np.ndarray) -> np.ndarray:
        budget = self._search_budget(sets)

        def together(some: np.ndarray) -> np.ndarray:
            scratch = self._scratch_bytes(sets)
            return _joined(self._on_threads(self._count_together, sets, some, scratch))

        if self.has_delays or sets.seeds.size > budget:
            return together(samples)
        counts = _joined(self._on_threads(self._count_each, sets, samples, 12 * self.n_nodes))
        given_up = counts[:, 0] == GIVEN_UP
        if given_up.any():
            counts[given_up] = together(samples[given_up])
        return counts

    def _count_each(self, sets: SeedSets, samples: np.ndarray) -> np.ndarray:
        return self._search(sets, samples, self._search_budget(sets), _NO_TALLY)

    def _search(
        self, sets: SeedSets, samples: np.ndarray, budget: float, tally: np.ndarray
    ) -> np.ndarray:
        counts = np.empty((len(samples), _count(sets)), np.int32)
        task = self.arcs, self.seed, samples, sets, self.steps
        queue, marks = empty_search(self.n_nodes)
        self._resume_until(counts.size, search, *task, budget, queue, marks, counts, tally)
        return counts

    def _count_together(self, sets: SeedSets, samples: np.ndarray) -> np.ndarray:
        counts = np.empty((len(samples), _count(sets)), np.int32)
        task = self.arcs, self.seed, samples, sets
        live = empty_live_graph(self.arcs)
        if self.has_delays:
            masks = empty_components(self.n_nodes, _count(sets))
            self._resume_until(
                len(samples), many_sets.sizes_in_time, *task, self.steps, masks, counts
            )
        elif self.arcs.threshold and self.steps == NO_LIMIT:
            orders = np.empty((5, self.n_nodes + 1), np.uint32)
            self._resume_until(len(samples), many_sets.threshold_sizes, *task, live, orders, counts)
        else:
            queue = empty_event_queue(self.n_nodes, sets)
            scratch = live, queue, empty_components(self.n_nodes, _count(sets))
            self._resume_until(len(samples), many_sets.sizes, *task, self.steps, *scratch, counts)
        return counts

    def visits(self, rows: sparse.csr_array, samples: np.ndarray) -> np.ndarray:
        """In how many of the samples each of a few sets reaches each node."""
        sets = _seed_sets(rows, slice(0, rows.shape[0]))
        scratch = self._scratch_bytes(sets) + 4 * self.n_nodes * _count(sets)
        first, *rest = self._on_threads(self._tally, sets, samples, scratch)
        return sum(rest, first).T

    def _tally(self, sets: SeedSets, samples: np.ndarray) -> np.ndarray:
        tally = np.zeros((self.n_nodes, _count(sets)), np.int32)
        if self.has_delays or self._count_each(sets, samples[:1])[0, 0] == GIVEN_UP:
            task = self.arcs, self.seed, samples, sets, self.steps
            scratch = empty_live_graph(self.arcs), empty_components(self.n_nodes, _count(sets))
            self._resume_until(len(samples), many_sets.visits, *task, *scratch, tally)
        else:
            self._search(sets, samples, np.inf, tally)
        return tally

    def overlaps(
        self, rows: sparse.csr_array, others: sparse.csr_array | None, samples: np.ndarray
    ) -> np.ndarray:
        """Σ |R(A) ∩ R(B)| over the samples, for one tile. None stands for the rows again."""
        height = rows.shape[0]
        if others is None:
            split = 0
            both = rows
        else:  # the others start at a whole word of 64 sets
            split = _words(height)
            gap = sparse.csr_array((64 * split - height, rows.shape[1]))
            both = sparse.vstack([rows, gap, others], format="csr")
        width = both.shape[0] - 64 * split

        def add_up(sets: SeedSets, some: np.ndarray) -> np.ndarray:
            sums = np.zeros((64 * _words(height), 64 * _words(width)), np.int64)
            mirrored = np.zeros(sums.shape[::-1], np.int64)
            task = self.arcs, self.seed, some, sets, self.steps
            scratch = empty_live_graph(self.arcs), empty_components(self.n_nodes, _count(sets))
            self._resume_until(
                len(some), many_sets.overlaps, *task, *scratch, split, sums, mirrored
            )
            return sums[:height, :width] + mirrored[:width, :height].T

        sets = _seed_sets(both, slice(0, both.shape[0]))
        first, *rest = self._on_threads(add_up, sets, samples, self._scratch_bytes(sets))
        return sum(rest, first)

    def _search_budget(self, sets: SeedSets) -> float:
        """The vectors of arcs that searches may decide in one sample. Each costs a listing much less."""
        return np.inf if _count(sets) <= 4 else self.arcs.sources.size / LANES / 2

    def _scratch_bytes(self, sets: SeedSets) -> int:
        """For one thread: three sets of masks, Tarjan's arrays, and the live arcs."""
        return self.n_nodes * (3 * (_count(sets) // 8 + 8) + 50) + 8 * self.arcs.sources.size

    def _resume_until(
        self, end: int, compiled: Callable[[int, *Arguments], int], *arguments: *Arguments
    ) -> None:
        """Call a compiled function again from where it paused, so that Ctrl-C can act in between."""
        place = 0
        while place < end and not self._abandoned:
            place = compiled(place, *arguments)

    def _on_threads(
        self,
        run: Callable[[SeedSets, np.ndarray], np.ndarray],
        sets: SeedSets,
        samples: np.ndarray,
        scratch_bytes: int,
        fewest_first: int = 1,
    ) -> list[np.ndarray]:
        """`run` on consecutive parts of the samples. A first part shows whether threads would pay."""
        if thread_count() == 1:
            return [run(sets, samples)]
        n_first = max(fewest_first, math.ceil(len(samples) / 32))
        start = time.perf_counter()
        first = run(sets, samples[:n_first])
        rest = samples[n_first:]
        if not len(rest):
            return [first]
        if (time.perf_counter() - start) * len(rest) / n_first < _WORTH_THREADS:
            return [first, run(sets, rest)]
        threads = min(thread_count(), max(1, _SCRATCH // scratch_bytes), len(rest))
        try:
            return [first, *map_blocks(lambda some: run(sets, some), np.array_split(rest, threads))]
        except BaseException:
            self._abandoned = True  # only the main thread hears Ctrl-C
            raise


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _seed_sets(rows: sparse.csr_array, span: slice) -> SeedSets:
    starts = rows.indptr[span.start : span.stop + 1].astype(np.int64)
    return SeedSets(starts - starts[0], rows.indices[starts[0] : starts[-1]].astype(np.uint32))


def _count(sets: SeedSets) -> int:
    return sets.starts.size - 1


def _words(n_sets: int) -> int:
    return (n_sets + 63) // 64

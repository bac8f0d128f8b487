"""Influence maximisation by reverse-reachable sets, with a certificate (OPIM; Tang et al., 2018).

If seeds meet Λ of θ such sets, nΛ/θ estimates their spread. Three independent samples are drawn:
a pilot fixes θ, the second is covered greedily and bounds the optimum from above, and the third
bounds the seeds' spread from below.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._core.cascades import reverse
from ..._core.cascades.breadth_first import empty_search
from ..._core.cascades.components import empty_components
from ..._run.blocks import map_blocks, spans
from ..._run.memory import require_memory
from ..._run.progress import progress
from .diffusion import Diffusion
from .simulation import Simulation

MOST_SETS = 2**30
# The number of each sample's first live-edge sample, far beyond those of the kernel itself.
_PILOT, _CHOOSING, _CHECKING = 2**40, 2**41, 2**42
_PILOT_SETS = 2**14
_COVERED = 2**16  # sets that the seeds should meet, for a standard error of 0.4% or less
_WORK = 2**26  # the most for one sample by default, in members and vectors of arcs
_FEWEST_SETS = 256
_BLOCK_WORK = 2**21
_BYTES_PER_MEMBER = 12  # listed by set and by node


class Sets(NamedTuple):
    sizes: np.ndarray
    members: np.ndarray  # one set after another
    work: int


class Cover(NamedTuple):
    seeds: list[int]
    covered: int  # the sets that they meet
    ceiling: int  # no k candidates meet more


def joined(parts: Iterable[Sets]) -> Sets:
    sizes, members, work = zip(*parts, strict=True)
    return Sets(np.concatenate(sizes), np.concatenate(members), sum(work))


def cover_greedily(sets: Sets, k: int, candidates: np.ndarray, n_nodes: int) -> Cover:
    """Each seed meets the most sets that those before it missed. Ties go to the earlier node."""
    starts = np.zeros(sets.sizes.size + 1, np.int32 if sets.members.size < 2**31 else np.int64)
    np.cumsum(sets.sizes, out=starts[1:])
    arrays = np.ones(sets.members.size, bool), sets.members, starts
    by_set = sparse.csr_array(arrays, shape=(sets.sizes.size, n_nodes))
    by_node = by_set.tocsc()
    gains = np.full(n_nodes, -1)  # negative for a node that cannot be chosen
    gains[candidates] = np.diff(by_node.indptr)[candidates]
    missed = np.ones(sets.sizes.size, bool)
    seeds: list[int] = []
    covered = 0

    def bound() -> int:
        """Coverage is submodular, so k more seeds add at most the k largest gains."""
        return covered + int(np.sort(gains[gains > 0])[-k:].sum())

    ceiling = min(missed.size, bound())
    for step in progress(range(k), "Choosing seeds"):
        best = int(gains.argmax())
        met = by_node.indices[by_node.indptr[best] : by_node.indptr[best + 1]]
        met = met[missed[met]]
        missed[met] = False
        np.subtract.at(gains, by_set[met].indices, 1)
        gains[best] = -1
        seeds.append(best)
        covered += met.size
        if step % (1 + k // 128) == 0:  # every step gives a bound, and some are enough
            ceiling = min(ceiling, bound())
    return Cover(seeds, covered, ceiling)


def lower_limit(count: int, risk: float) -> float:
    """Of a binomial count's mean. It is too high with chance at most `risk`."""
    c = -math.log(risk)
    return (math.sqrt(count + 2 * c / 9) - math.sqrt(c / 2)) ** 2 - c / 18


def upper_limit(count: int, risk: float) -> float:
    """Of a binomial count's mean. It is too low with chance at most `risk`."""
    c = -math.log(risk)
    return (math.sqrt(count + c / 2) + math.sqrt(c / 2)) ** 2


class ReverseSearch:
    """The choice of k seeds among the candidates, and the certificate of any such choice."""

    def __init__(
        self,
        diffusion: Diffusion,
        random_state: int,
        max_steps: int | None,
        k: int,
        candidates: np.ndarray,
        n_sets: int | None,
    ) -> None:
        self.diffusion = diffusion
        self.random_state = random_state
        self.backward = Simulation(diffusion.incoming_arcs(), random_state, max_steps)
        self.n_nodes = self.backward.n_nodes
        pilot = self._pilot()
        drawn = pilot.sizes.size
        if n_sets is None:
            share = max(cover_greedily(pilot, k, candidates, self.n_nodes).covered, 1) / drawn
            n_sets = max(_FEWEST_SETS, int(min(_COVERED / share, _WORK * drawn / pilot.work)))
        require_memory(
            n_sets * (_BYTES_PER_MEMBER * pilot.members.size / drawn + 16),
            f"A sample of {n_sets:,} reverse-reachable sets",
            "Lower n_sets.",
        )
        self.n_sets = n_sets
        self._blocks = spans(n_sets, max(1, min(2**17, _BLOCK_WORK * drawn // pilot.work)))
        sets = joined(map_blocks(lambda block: self._draw(_CHOOSING, block), self._blocks))
        self.cover = cover_greedily(sets, k, candidates, self.n_nodes)

    def ratio(self, seeds: list[int], confidence: float) -> float:
        """A lower confidence limit on the seeds' spread, as a share of the best k candidates'."""
        is_seed = np.zeros(self.n_nodes, bool)
        is_seed[seeds] = True

        def count_met(block: slice) -> int:
            sizes, members, _ = self._draw(_CHECKING, block)
            return int(np.logical_or.reduceat(is_seed[members], np.cumsum(sizes) - sizes).sum())

        risk = (1 - confidence) / 2
        nodes_per_set = self.n_nodes / self.n_sets
        spread = nodes_per_set * lower_limit(sum(map_blocks(count_met, self._blocks)), risk)
        optimum = nodes_per_set * upper_limit(self.cover.ceiling, risk)
        return min(1.0, max(spread, len(seeds)) / min(optimum, self.n_nodes))

    def _pilot(self) -> Sets:
        """In doubling blocks, since one set may cost anything up to the whole graph."""
        pilot = self._draw(_PILOT, slice(0, 16))
        while pilot.sizes.size < _PILOT_SETS and pilot.work < _WORK // 64:
            drawn = pilot.sizes.size
            pilot = joined([pilot, self._draw(_PILOT, slice(drawn, 2 * drawn))])
        return pilot

    def _draw(self, first: int, block: slice) -> Sets:
        draws = range(first + block.start, first + block.stop)
        samples = self.diffusion.samples(draws, self.random_state)
        task = self.backward.arcs, self.backward.seed, samples, self.backward.steps
        sizes = np.empty(len(draws), np.int32)
        room = np.empty(reverse.most_members(self.n_nodes), np.int32)
        queue, marks = empty_search(self.n_nodes)
        components = empty_components(self.n_nodes, 1)
        members = []
        place = total_work = 0
        while place < len(draws):
            if self.backward.has_delays:
                place, count, work = reverse.draw_sets_in_time(
                    place, *task, components, sizes, room
                )
            else:
                place, count, work = reverse.draw_sets(place, *task, queue, marks, sizes, room)
            members.append(room[:count].copy())
            total_work += work
        return Sets(sizes, np.concatenate(members), total_work)

"""Follow one seed set through 256 samples at once, where independent cascades stay small.

Each arc from a seed is decided for 64 samples at a time. Each later step is a few short loops over
all the samples' arrivals. They write first and then drop what is spare, so that no branch is
mispredicted. A node or an arc is held in one number with its sample, which takes the lowest byte.
"""

from typing import NamedTuple

import numpy as np

from ..jit import jit, jit_inline
from . import WORK_PER_CALL
from .arc_hash import (
    FEW_LANES,
    Arcs,
    few_independent_arcs,
    live_samples,
    lowest_bit,
    sample_key,
    signed,
    unsigned,
)
from .breadth_first import GIVEN_UP, SeedSets

_SHIFT = 8
BLOCK = 2**_SHIFT
_SAMPLE = BLOCK - 1
_WORDS = BLOCK // 64
_ROOM = 2**15  # of each list. A function that runs out of it returns this size


class Keys(NamedTuple):
    """Of a block of samples."""

    whole: np.ndarray
    low_halves: np.ndarray
    high_halves: np.ndarray
    in_use: np.ndarray  # a bit for each sample


class Lists(NamedTuple):
    reached: np.ndarray  # a bit for each node and sample
    arrivals: np.ndarray  # the bits that this set has added
    words: np.ndarray  # flags of live arcs, or of live samples …
    origins: np.ndarray  # … and what the lowest bit of each word stands for
    runs: np.ndarray  # arcs from which on there are some to decide …
    lengths: np.ndarray  # … and how many


def empty_lists(n_nodes: int) -> Lists:
    return Lists(np.zeros(n_nodes * _WORDS, np.int64), *np.empty((5, _ROOM), np.int64))


@jit
def _keys_of(seed: np.uint64, samples: np.ndarray) -> Keys:
    whole = np.zeros(BLOCK, np.uint64)
    low, high = np.zeros(BLOCK, np.uint32), np.zeros(BLOCK, np.uint32)
    in_use = np.zeros((samples.shape[0] + 63) // 64, np.int64)
    for i in range(samples.shape[0]):
        whole[i] = sample_key(seed, samples[i, 0])
        low[i], high[i] = whole[i], whole[i] >> np.uint64(32)
        in_use[i >> 6] |= 1 << (i & 63)
    return Keys(whole, low, high, in_use)


@jit_inline
def _unpack(lists: Lists, n_words: int, shift: int, size: int) -> int:
    """Append origin + (i << shift) to the arrivals for each bit i, and return their number."""
    _, arrivals, words, origins, _, _ = lists
    while n_words and size + n_words < _ROOM:
        left = 0
        for i in range(n_words):
            word, origin = words[unsigned(i)], origins[unsigned(i)]
            arrivals[unsigned(size + i)] = origin + (lowest_bit(word) << shift)
            word &= word - 1
            words[unsigned(left)], origins[unsigned(left)] = word, origin
            left += word != 0
        size += n_words
        n_words = left
    return _ROOM if n_words else size


@jit_inline
def _mark_seeds(reached: np.ndarray, seeds: np.ndarray, word: int) -> None:
    for i in range(seeds.size):
        for w in range(_WORDS):
            reached[unsigned(signed(seeds[i]) * _WORDS + w)] = word


@jit_inline
def _first_step(arcs: Arcs, keys: Keys, seeds: np.ndarray, lists: Lists) -> int:
    """List the arrivals from the seeds, and return their number."""
    starts, targets, width, stride = arcs.starts, arcs.targets, arcs.width, arcs.stride
    _, low, high, in_use = keys
    reached, _, words, origins, _, _ = lists
    n_words = 0
    for i in range(seeds.size):
        first, end = starts[seeds[i]], starts[unsigned(seeds[i] + 1)]
        if n_words + _WORDS * (end - first) > _ROOM:
            n_words = _ROOM
            break
        for arc in range(first, end):
            limit = width[unsigned(arc * stride)]
            place = signed(targets[unsigned(arc)]) * _WORDS
            for w in range(in_use.size):
                word = live_samples(low, high, 64 * w, arc, limit) & in_use[w]
                word &= ~reached[unsigned(place + w)]
                reached[unsigned(place + w)] |= word
                words[unsigned(n_words)], origins[unsigned(n_words)] = word, 64 * (place + w)
                n_words += word != 0
    return _unpack(lists, n_words, 0, 0)


@jit_inline
def _next_step(arcs: Arcs, keys: np.ndarray, lists: Lists, head: int, size: int) -> tuple[int, int]:
    """Go on from the arrivals after `head`. Return the new size, and the vectors of arcs decided."""
    starts, targets, width, stride = arcs.starts, arcs.targets, arcs.width, arcs.stride
    reached, arrivals, words, origins, runs, lengths = lists
    n_runs = size - head
    for i in range(n_runs):
        arrival = arrivals[unsigned(head + i)]
        first = starts[unsigned(arrival >> _SHIFT)]
        runs[unsigned(i)] = first << _SHIFT | arrival & _SAMPLE
        lengths[unsigned(i)] = starts[unsigned((arrival >> _SHIFT) + 1)] - first
    n_words = decided = 0
    while n_runs and decided + n_runs < _ROOM:
        left = 0
        for i in range(n_runs):
            run, length = runs[unsigned(i)], lengths[unsigned(i)]
            first = run >> _SHIFT
            word = few_independent_arcs(width, first * stride, first, keys[unsigned(run & _SAMPLE)])
            word &= (1 << min(length, FEW_LANES)) - 1
            words[unsigned(decided + i)], origins[unsigned(decided + i)] = word, run
            runs[unsigned(left)] = run + (FEW_LANES << _SHIFT)
            lengths[unsigned(left)] = length - FEW_LANES
            left += length > FEW_LANES
        decided += n_runs
        n_runs = left
    for i in range(decided):  # a loop apart, so that no store's address waits for a hash
        word = words[i]
        words[unsigned(n_words)], origins[unsigned(n_words)] = word, origins[i]
        n_words += word != 0
    end = _unpack(lists, _ROOM if n_runs else n_words, _SHIFT, size)  # live arcs, for now
    if end == _ROOM:
        size = _ROOM
    for i in range(size, end):
        arc = arrivals[unsigned(i)]
        arrival = signed(targets[unsigned(arc >> _SHIFT)]) << _SHIFT | arc & _SAMPLE
        before = reached[unsigned(arrival >> 6)]
        reached[unsigned(arrival >> 6)] = before | 1 << (arrival & 63)
        arrivals[unsigned(size)] = arrival
        size += 1 & ~(before >> (arrival & 63))
    return size, decided


@jit
def sizes(
    start: int,
    arcs: Arcs,
    seed: np.uint64,
    samples: np.ndarray,
    sets: SeedSets,
    steps: int,
    budget: float,
    lists: Lists,
    counts: np.ndarray,
) -> int:
    """Set `counts` to |R(A)|, for each set from `start` on and each of a block of uncapped samples.

    It gives up, with GIVEN_UP as the first count and the lists spoilt, if they run out of room or it
    is on course to decide more than `budget` vectors of arcs.
    """
    keys = _keys_of(seed, samples)
    reached, arrivals = lists.reached, lists.arrivals
    n_sets = counts.shape[0]
    decided = work = 0
    for s in range(start, n_sets):
        if work + decided > WORK_PER_CALL:
            return s
        seeds = sets.seeds[sets.starts[s] : sets.starts[s + 1]]
        _mark_seeds(reached, seeds, -1)
        size = _first_step(arcs, keys, seeds, lists)
        allowed = budget * (1 / 8 + (s + 1 - start) / n_sets)  # some to spare, since sets differ
        head = 0
        step = 1
        while head < size < _ROOM and step < steps and decided <= allowed:
            grown, vectors = _next_step(arcs, keys.whole, lists, head, size)
            head, size = size, grown
            decided += vectors
            step += 1
        if size == _ROOM or decided > allowed:
            counts[0, 0] = GIVEN_UP
            break
        for i in range(samples.shape[0]):
            counts[unsigned(s), i] = seeds.size
        for i in range(size):
            arrival = arrivals[i]
            counts[unsigned(s), unsigned(arrival & _SAMPLE)] += 1
            reached[unsigned(arrival >> 6)] = 0
        _mark_seeds(reached, seeds, 0)
        work += size
        for i in range(seeds.size):
            work += _WORDS * (1 + arcs.starts[unsigned(seeds[i] + 1)] - arcs.starts[seeds[i]])
    return n_sets

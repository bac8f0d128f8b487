"""The live arcs of SIR in discrete time, and how long each takes.

A node is infectious for a geometric number of steps, drawn once in a sample. Each of its arcs has a
geometric delay, the step of its first success, and is live if that comes within the period.
"""

import math

import numpy as np

from ..jit import jit
from ..random import GOLDEN, mix
from .arc_hash import CERTAIN, LANES, hash_of_arc, signed, unsigned


@jit
def infectious_period(key: np.uint64, node: int, recovery_rate: float) -> float:
    uniform = (signed(mix(key + np.uint64(node) * GOLDEN) >> np.uint64(12)) + 0.5) * 2.0**-52
    return np.floor(-math.log(uniform) / recovery_rate) + 1


@jit
def delay_of(key: np.uint64, arc: int, width: int, period: float) -> float:
    """Infinite if the arc is not live. It succeeds in one step with chance width / CERTAIN."""
    drawn = hash_of_arc(arc, key)
    if drawn < width:
        return 1.0
    if not width or drawn >= period * width:  # the union bound spares most arcs the logarithms
        return math.inf
    delay = max(2.0, np.floor(math.log1p(-drawn / CERTAIN) / math.log1p(-width / CERTAIN)) + 1)
    return delay if delay <= period else math.inf


@jit
def infecting_arcs(
    sources: np.ndarray,
    widths: np.ndarray,
    stride: int,
    recovery_rate: float,
    first: int,
    end: int,
    key: np.uint64,
    cap: int,
) -> int:
    """Bit i says that arc first + i is live, for up to LANES arcs before `end`."""
    live = 0
    source = -1
    period = 0.0
    for arc in range(first, min(end, first + LANES)):
        if sources[unsigned(arc)] != source:
            source = signed(sources[unsigned(arc)])
            period = infectious_period(key, source, recovery_rate)
        width = min(signed(widths[unsigned(arc * stride)]), cap)
        live |= (delay_of(key, arc, width, period) < math.inf) << (arc - first)
    return live

"""Decide 32 arcs at once, by a hash of the world and the arc.

The hash is written as LLVM vectors, which compile for any processor. numba would widen its 32-bit
arithmetic to 64 bits, and has no way to turn a comparison of vectors into a word of bits.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types

from ..jit import jit
from ..random import GOLDEN, mix

LANES = 32
SPARE = 2 * LANES
CERTAIN = 2**31  # a coin is a whole number below this
at = np.uint64  # an unsigned index spares numba's test for a negative one
signed: Any = np.int64  # numba makes a float of a signed and an unsigned 64-bit integer
_intrinsic: Any = extending.intrinsic  # callers leave out the first argument
_WORD = ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, LANES)


class Arcs(NamedTuple):
    """Arcs in order of their source. The arrays that are read as vectors have SPARE more entries."""

    starts: np.ndarray  # node u has the arcs starts[u] … starts[u + 1] − 1
    sources: np.ndarray
    targets: np.ndarray
    low: np.ndarray  # linear threshold: an arc is live if low ≤ its target's coin < low + width
    width: np.ndarray  # independent cascade: an arc is live if its own coin < width
    stride: int  # 0 where one width serves every arc
    threshold: bool


def _constant(value: int) -> Any:
    return ir.Constant(_VECTOR, [value] * LANES)


def _broadcast(builder: Any, value: Any) -> Any:
    single = builder.insert_element(_constant(0), builder.trunc(value, _WORD), _WORD(0))
    return builder.shuffle_vector(single, single, _constant(0))


def _load(context: Any, builder: Any, kind: Any, array: Any, first: Any) -> Any:
    place = builder.gep(context.make_array(kind)(context, builder, array).data, [first])
    return builder.load(builder.bitcast(place, _VECTOR.as_pointer()), align=4)


def _coins(builder: Any, counters: Any, key: Any) -> Any:
    """Three rounds of multiplication, with the constants of MurmurHash3 and the golden ratio."""
    x = builder.add(builder.mul(counters, _constant(0x9E3779B1)), _broadcast(builder, key))
    x = builder.mul(builder.xor(x, builder.lshr(x, _constant(16))), _constant(0x85EBCA6B))
    x = builder.xor(x, _broadcast(builder, builder.lshr(key, key.type(32))))
    x = builder.mul(builder.xor(x, builder.lshr(x, _constant(13))), _constant(0xC2B2AE35))
    return builder.lshr(x, _constant(1))


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, _WORD), ir.IntType(64))


@_intrinsic
def independent_arcs(_: Any, width: Any, at: Any, first: Any, key: Any, cap: Any) -> Any:
    """Bit i says that the coin of arc first + i is below both width[at + i] and cap."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width, at, first, key, cap = values
        arcs = builder.add(_broadcast(builder, first), ir.Constant(_VECTOR, list(range(LANES))))
        own, shared = (
            _load(context, builder, signature.args[0], width, at),
            _broadcast(builder, cap),
        )
        limit = builder.select(builder.icmp_unsigned("<", own, shared), own, shared)
        return _bits(builder, builder.icmp_unsigned("<", _coins(builder, arcs, key), limit))

    return types.int64(width, types.int64, types.int64, types.uint64, types.int64), build


@_intrinsic
def chosen_arcs(_: Any, targets: Any, low: Any, width: Any, first: Any, key: Any) -> Any:
    """Bit i says that the target of arc first + i picks that arc."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        targets, low, width = (
            _load(context, builder, signature.args[i], values[i], values[3]) for i in range(3)
        )
        offset = builder.sub(_coins(builder, targets, values[4]), low)  # wraps if it is below low
        return _bits(builder, builder.icmp_unsigned("<", offset, width))

    return types.int64(targets, low, width, types.int64, types.uint64), build


@_intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    return types.int64(word), lambda _, builder, __, v: builder.cttz(v[0], ir.IntType(1)(0))


@_intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(word), lambda _, builder, __, v: builder.ctpop(v[0])


@jit
def world_key(seed: np.uint64, world: int) -> np.uint64:
    return mix(mix(~seed) + np.uint64(world) * GOLDEN)


@jit
def listens(key: np.uint64, node: int, cap: int) -> bool:
    """Whether a node keeps the arc that it picked, when the world scales all weights by cap."""
    return cap == CERTAIN or signed(mix(key + np.uint64(node) * GOLDEN) >> np.uint64(33)) < cap


@jit
def share_out(targets: np.ndarray, weights: np.ndarray, n_nodes: int) -> tuple:
    """`low` and `width`: each node's incoming arcs side by side, in the range of its coin."""
    low = np.zeros(targets.size + SPARE, np.uint32)
    width, total = np.zeros_like(low), np.zeros(n_nodes)
    for arc, v in enumerate(targets):
        low[arc] = round(total[v] * CERTAIN)
        total[v] += weights[arc]
        width[arc] = round(total[v] * CERTAIN) - low[arc]
    return low, width

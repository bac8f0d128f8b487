"""Decide whether 32 arcs are live at once, by a hash of the live-edge sample and the arc.

The hash is written as LLVM vectors, which compile for any processor. numba would widen its 32-bit
arithmetic to 64 bits, and has no way to turn a comparison of vectors into a word of bits.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature

from ..jit import jit
from ..random import GOLDEN, mix

LANES = 32
FEW_LANES = 16
PADDING = 2 * LANES
CERTAIN = 2**31  # a hash is a whole number below this, so this stands for a probability of 1
unsigned = np.uint64  # an unsigned index spares numba's test for a negative one
# numba makes a float of a signed and an unsigned 64-bit integer.
signed: Callable[..., int] = np.int64  # type: ignore[assignment]

_Values: TypeAlias = Sequence[ir.Value]
_Lowering: TypeAlias = tuple[Signature, Callable[..., ir.Value]]
# It takes a function of numba's types, and gives one of values, without the first argument.
_intrinsic: Callable[[Callable[..., _Lowering]], Callable[..., int]] = extending.intrinsic
_WORD = ir.IntType(32)
_STRIDE = 0x9E3779B1  # from the golden ratio


class Arcs(NamedTuple):
    """Arcs in order of their source, or for a backward search in order of their target.

    The arrays that are read as vectors end in PADDING entries.
    """

    starts: np.ndarray  # node u has the arcs starts[u] … starts[u + 1] − 1
    sources: np.ndarray
    targets: np.ndarray
    low: np.ndarray  # linear threshold: an arc is live if low ≤ its target's hash < low + width
    width: np.ndarray  # independent cascade: an arc is live if its own hash < width
    stride: int  # 0 where one width serves every arc
    threshold: bool
    recovery_rate: float  # SIR: −log(1 − the chance of recovering in a step). Otherwise 0


def _constant(value: int, lanes: int = LANES) -> ir.Constant:
    return ir.Constant(ir.VectorType(_WORD, lanes), [value] * lanes)


def _broadcast(builder: ir.IRBuilder, value: ir.Value, lanes: int = LANES) -> ir.Value:
    zeros = _constant(0, lanes)
    single = builder.insert_element(zeros, builder.trunc(value, _WORD), _WORD(0))
    return builder.shuffle_vector(single, single, zeros)


def _load(
    context: BaseContext,
    builder: ir.IRBuilder,
    kind: types.Type,
    array: ir.Value,
    first: ir.Value,
    lanes: int = LANES,
) -> ir.Value:
    place = builder.gep(context.make_array(kind)(context, builder, array).data, [first])
    return builder.load(builder.bitcast(place, ir.VectorType(_WORD, lanes).as_pointer()), align=4)


def _scramble(builder: ir.IRBuilder, x: ir.Value, high: ir.Value) -> ir.Value:
    """The hash, from x = counter · _STRIDE + the key's low half, by the constants of MurmurHash3."""
    constant = partial(_constant, lanes=x.type.count)
    x = builder.mul(builder.xor(x, builder.lshr(x, constant(16))), constant(0x85EBCA6B))
    x = builder.xor(x, high)
    x = builder.mul(builder.xor(x, builder.lshr(x, constant(13))), constant(0xC2B2AE35))
    return builder.lshr(x, constant(1))


def _high_half(builder: ir.IRBuilder, key: ir.Value, lanes: int = LANES) -> ir.Value:
    return _broadcast(builder, builder.lshr(key, key.type(32)), lanes)


def _hashes(builder: ir.IRBuilder, counters: ir.Value, key: ir.Value) -> ir.Value:
    x = builder.add(builder.mul(counters, _constant(_STRIDE)), _broadcast(builder, key))
    return _scramble(builder, x, _high_half(builder, key))


def _consecutive_hashes(
    builder: ir.IRBuilder, first: ir.Value, key: ir.Value, lanes: int
) -> ir.Value:
    """Of the counters from `first` on, with one multiplication of vectors fewer."""
    start = builder.add(builder.mul(first, first.type(_STRIDE)), key)
    strides = ir.Constant(ir.VectorType(_WORD, lanes), [i * _STRIDE % 2**32 for i in range(lanes)])
    x = builder.add(_broadcast(builder, start, lanes), strides)
    return _scramble(builder, x, _high_half(builder, key, lanes))


def _bits(builder: ir.IRBuilder, flags: ir.Value) -> ir.Value:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))


def _below(builder: ir.IRBuilder, hashes: ir.Value, limits: ir.Value) -> ir.Value:
    """Neither is above CERTAIN, so the sign of the difference tells, in fewer instructions."""
    zeros = _constant(0, hashes.type.count)
    return _bits(builder, builder.icmp_signed("<", builder.sub(hashes, limits), zeros))


@_intrinsic
def independent_arcs(
    _: Context,
    width: types.Array,
    offset: types.Integer,
    first: types.Integer,
    key: types.Integer,
    cap: types.Integer,
) -> _Lowering:
    """Bit i says that the hash of arc first + i is below both width[offset + i] and cap."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        width, offset, first, key, cap = values
        own = _load(context, builder, signature.args[0], width, offset)
        shared = _broadcast(builder, cap)
        limit = builder.select(builder.icmp_unsigned("<", own, shared), own, shared)
        return _below(builder, _consecutive_hashes(builder, first, key, LANES), limit)

    return types.int64(width, types.int64, types.int64, types.uint64, types.int64), build


@_intrinsic
def few_independent_arcs(
    _: Context, width: types.Array, offset: types.Integer, first: types.Integer, key: types.Integer
) -> _Lowering:
    """As `independent_arcs`, for FEW_LANES arcs and no cap."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        width, offset, first, key = values
        limit = _load(context, builder, signature.args[0], width, offset, FEW_LANES)
        return _below(builder, _consecutive_hashes(builder, first, key, FEW_LANES), limit)

    return types.int64(width, types.int64, types.int64, types.uint64), build


@_intrinsic
def live_samples(
    _: Context,
    low_halves: types.Array,
    high_halves: types.Array,
    first: types.Integer,
    arc: types.Integer,
    width: types.Integer,
) -> _Lowering:
    """Bit i of 64 says that one arc's hash is below `width` under key first + i, given in halves."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        *halves, first, arc, width = values
        low, high = (_load(context, builder, signature.args[0], half, first, 64) for half in halves)
        x = builder.add(_broadcast(builder, builder.mul(arc, arc.type(_STRIDE)), 64), low)
        return _below(builder, _scramble(builder, x, high), _broadcast(builder, width, 64))

    return types.int64(low_halves, high_halves, types.int64, types.int64, types.int64), build


@_intrinsic
def chosen_arcs(
    _: Context,
    targets: types.Array,
    low: types.Array,
    width: types.Array,
    first: types.Integer,
    key: types.Integer,
) -> _Lowering:
    """Bit i says that the target of arc first + i picks that arc."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        *arrays, first, key = values
        targets, low, width = (
            _load(context, builder, kind, array, first)
            for kind, array in zip(signature.args, arrays, strict=False)
        )
        offset = builder.sub(_hashes(builder, targets, key), low)  # wraps if it is below low
        return _bits(builder, builder.icmp_unsigned("<", offset, width))

    return types.int64(targets, low, width, types.int64, types.uint64), build


@_intrinsic
def hash_of_arc(_: Context, arc: types.Integer, key: types.Integer) -> _Lowering:
    """The number that `independent_arcs` compares with this arc's width."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        arc, key = values
        hashes = _consecutive_hashes(builder, arc, key, 1)
        return builder.zext(builder.extract_element(hashes, _WORD(0)), ir.IntType(64))

    return types.int64(types.int64, types.uint64), build


@_intrinsic
def lowest_bit(_: Context, word: types.Integer) -> _Lowering:
    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        zero_is_undefined = ir.IntType(1)(0)
        return builder.cttz(values[0], zero_is_undefined)

    return types.int64(word), build


@_intrinsic
def count_bits(_: Context, word: types.Integer) -> _Lowering:
    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        return builder.ctpop(values[0])

    return types.int64(word), build


@jit
def sample_key(seed: np.uint64, number: int) -> np.uint64:
    return mix(mix(~seed) + np.uint64(number) * GOLDEN)


@jit
def keeps_arc(key: np.uint64, node: int, cap: int) -> bool:
    """Whether a node keeps the arc that it picked, when the sample scales all weights by cap."""
    return cap == CERTAIN or signed(mix(key + np.uint64(node) * GOLDEN) >> np.uint64(33)) < cap


@jit
def hash_ranges(
    targets: np.ndarray, weights: np.ndarray, n_nodes: int
) -> tuple[np.ndarray, np.ndarray]:
    """`low` and `width`: each node's incoming arcs side by side, in the range of its hash."""
    low = np.zeros(targets.size + PADDING, np.uint32)
    width = np.zeros_like(low)
    total = np.zeros(n_nodes)
    for arc, v in enumerate(targets):
        low[arc] = round(total[v] * CERTAIN)
        total[v] += weights[arc]
        width[arc] = round(total[v] * CERTAIN) - low[arc]
    return low, width

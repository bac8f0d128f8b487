"""Sixteen numbers as one value in compiled code, with arithmetic, an exponential and a logarithm.

They are LLVM vectors, which compile for any processor. numba's own loops do not vectorise a maximum
or an exponential, and spend longer on the ends of a short row than on the row.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Protocol, Self, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Context, Signature

LANES = 16

_Values: TypeAlias = Sequence[ir.Value]
_Lowering: TypeAlias = tuple[Signature, Callable[..., ir.Value]]
_WORD = ir.IntType(32)
# ln 2 in two parts. The first is short, so that its product with an exponent is exact.
_LN2 = {32: (0.693359375, -2.1219444005469057e-4), 64: (0.6931471803691238, 1.9082149292705877e-10)}
# The terms of each series that reach the rounding error.
_EXP_TERMS = {32: 8, 64: 14}
_LOG_TERMS = {32: 5, 64: 11}


class Lanes(Protocol):
    """What the operators below allow. A plain number on the right stands in every lane."""

    def __add__(self, other: Self | float) -> Self: ...
    def __sub__(self, other: Self | float) -> Self: ...
    def __mul__(self, other: Self | float) -> Self: ...
    def __and__(self, other: Self) -> Self: ...
    def __lt__(self, other: Self | float) -> Self: ...
    def __gt__(self, other: Self | float) -> Self: ...
    def __ge__(self, other: Self | float) -> Self: ...


class _LanesType(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@extending.register_model(_LanesType)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, kind: _LanesType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


# It takes a function of numba's types, and gives one of values, without the first argument.
_intrinsic: Callable[[Callable[..., _Lowering]], Callable[..., Lanes]] = extending.intrinsic
_reduction: Callable[[Callable[..., _Lowering]], Callable[..., float]] = extending.intrinsic
_FLAGS, _COUNTS, _SUMS = (_LanesType(t) for t in (types.boolean, types.int32, types.float64))


def _broadcast(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _WORD(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_WORD, LANES)(None))


def _constant(kind: ir.VectorType, value: float) -> ir.Constant:
    return kind([kind.element(value)] * LANES)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _width(kind: ir.VectorType) -> int:
    return 32 if kind.element == ir.FloatType() else 64


def _multiply_add(builder: ir.IRBuilder, x: ir.Value, y: ir.Value, z: ir.Value) -> ir.Value:
    return _call(builder, f"llvm.fmuladd.v{LANES}f{_width(x.type)}", x.type, x, y, z)


def _polynomial(builder: ir.IRBuilder, x: ir.Value, coefficients: list[float]) -> ir.Value:
    result = _constant(x.type, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        result = _multiply_add(builder, result, x, _constant(x.type, coefficient))
    return result


def _on_lanes(
    result: types.Type, kinds: Sequence[types.Type], operation: Callable[..., ir.Value]
) -> _Lowering:
    """operation(builder, *vectors), where plain numbers take the type of the last vector."""
    dtypes = [kind.dtype for kind in kinds if isinstance(kind, _LanesType)]

    def build(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values
    ) -> ir.Value:
        vectors = [
            value
            if isinstance(kind, _LanesType)
            else _broadcast(builder, context.cast(builder, value, kind, dtypes[-1]))
            for kind, value in zip(kinds, values, strict=True)
        ]
        return operation(builder, *vectors)

    return result(*kinds), build


def _define(symbol: Callable, operation: Callable[..., ir.Value], *, compares: bool) -> None:
    @_intrinsic
    def apply(_: Context, x: _LanesType, y: types.Type) -> _Lowering:
        return _on_lanes(_FLAGS if compares else x, (x, y), operation)

    @extending.overload(symbol)
    def on_lanes(x, y):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda x, y: apply(x, y)) if isinstance(x, _LanesType) else None


def _comparison(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, x, y: builder.fcmp_ordered(sign, x, y)


_define(operator.add, ir.IRBuilder.fadd, compares=False)
_define(operator.sub, ir.IRBuilder.fsub, compares=False)
_define(operator.mul, ir.IRBuilder.fmul, compares=False)
_define(operator.and_, ir.IRBuilder.and_, compares=False)
_define(operator.lt, _comparison("<"), compares=True)
_define(operator.gt, _comparison(">"), compares=True)
_define(operator.ge, _comparison(">="), compares=True)


def _larger(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _smaller(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


@_intrinsic
def larger(_: Context, x: _LanesType, y: types.Type) -> _Lowering:
    """The larger in each lane, or y where x is NaN."""
    return _on_lanes(x, (x, y), _larger)


@_intrinsic
def smaller(_: Context, x: _LanesType, y: types.Type) -> _Lowering:
    """The smaller in each lane, or y where x is NaN."""
    return _on_lanes(x, (x, y), _smaller)


@_intrinsic
def where(_: Context, flags: _LanesType, x: types.Type, y: types.Type) -> _Lowering:
    return _on_lanes(x if isinstance(x, _LanesType) else y, (flags, x, y), ir.IRBuilder.select)


@_intrinsic
def filled(_: Context, value: types.Number) -> _Lowering:
    """The value in every lane, in its own type."""
    return _LanesType(value)(value), lambda _, builder, __, values: _broadcast(builder, values[0])


@_intrinsic
def tally(_: Context, counts: _LanesType, flags: _LanesType) -> _Lowering:
    """The int32 counts, with 1 more where a flag is set."""
    return _on_lanes(_COUNTS, (counts, flags), lambda b, n, f: b.sub(n, b.sext(f, n.type)))


@_intrinsic
def accumulate(_: Context, sums: _LanesType, x: _LanesType) -> _Lowering:
    """The float64 sums, plus x."""
    return _on_lanes(_SUMS, (sums, x), lambda b, s, x: b.fadd(s, b.fpext(x, s.type)))


def _fold(lanes: _LanesType, combine: Callable[..., ir.Value]) -> _Lowering:
    def by_halves(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        while half := x.type.count // 2:
            places = (ir.VectorType(_WORD, half)(list(range(i, i + half))) for i in (0, half))
            x = combine(builder, *(builder.shuffle_vector(x, x, place) for place in places))
        return builder.extract_element(x, _WORD(0))

    return _on_lanes(lanes.dtype, (lanes,), by_halves)


@_reduction
def total(_: Context, x: _LanesType) -> _Lowering:
    return _fold(x, ir.IRBuilder.add if x == _COUNTS else ir.IRBuilder.fadd)


@_reduction
def greatest(_: Context, x: _LanesType) -> _Lowering:
    return _fold(x, _larger)


@_reduction
def least(_: Context, x: _LanesType) -> _Lowering:
    return _fold(x, _smaller)


@_intrinsic
def exp(_: Context, x: _LanesType) -> _Lowering:
    """e^x = 2^n e^r, for |r| ≤ ln 2 / 2. It is meaningless unless the result is a normal number."""
    width = 32 if x.dtype == types.float32 else 64
    digits = np.finfo(f"float{width}").nmant
    integers = ir.VectorType(ir.IntType(width), LANES)

    def build(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        rounder = _constant(x.type, 1.5 * 2.0**digits)  # a sum with this has n in its last bits
        rounded = _multiply_add(builder, x, _constant(x.type, 1 / math.log(2)), rounder)
        n = builder.fsub(rounded, rounder)
        for part in _LN2[width]:
            x = _multiply_add(builder, n, _constant(x.type, -part), x)
        series = _polynomial(builder, x, [1 / math.factorial(i) for i in range(_EXP_TERMS[width])])
        exponent = builder.shl(builder.bitcast(rounded, integers), _constant(integers, digits))
        return builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), x.type)

    return _on_lanes(x, (x,), build)


@_intrinsic
def log(_: Context, x: _LanesType) -> _Lowering:
    """log(2^n m) = n ln 2 + 2 artanh((m − 1) / (m + 1)), for √½ ≤ m < √2. At 0 it is finite."""
    width = 32 if x.dtype == types.float32 else 64
    integers = ir.VectorType(ir.IntType(width), LANES)
    digits = _constant(integers, np.finfo(f"float{width}").nmant)
    root = int(np.array(math.sqrt(0.5), f"float{width}").view(f"int{width}"))

    def build(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        bits, one = builder.bitcast(x, integers), _constant(x.type, 1.0)
        n = builder.ashr(builder.sub(bits, _constant(integers, root)), digits)
        m = builder.bitcast(builder.sub(bits, builder.shl(n, digits)), x.type)
        s = builder.fdiv(builder.fsub(m, one), builder.fadd(m, one))
        terms = [2 / (2 * i + 1) for i in range(_LOG_TERMS[width])]
        of_m = builder.fmul(s, _polynomial(builder, builder.fmul(s, s), terms))
        return _multiply_add(
            builder, builder.sitofp(n, x.type), _constant(x.type, math.log(2)), of_m
        )

    return _on_lanes(x, (x,), build)


def _locate(
    context: BaseContext, builder: ir.IRBuilder, kind: types.Array, values: _Values
) -> tuple[ir.Value, ir.Value, ir.Value]:
    """Of a C-ordered matrix, i and j: a pointer to the lanes, whether all are in row i, and which."""
    matrix, i, j = context.make_array(kind)(context, builder, values[0]), values[1], values[2]
    columns = builder.extract_value(matrix.shape, 1)
    place = builder.gep(matrix.data, [builder.add(builder.mul(i, columns), j)])
    vector = ir.VectorType(context.get_value_type(kind.dtype), LANES)
    left = builder.sub(columns, j)
    numbers = ir.VectorType(_WORD, LANES)(list(range(LANES)))
    inside = builder.icmp_signed("<", numbers, _broadcast(builder, builder.trunc(left, _WORD)))
    whole = builder.icmp_signed(">=", left, left.type(LANES))
    return builder.bitcast(place, vector.as_pointer()), whole, inside


@_intrinsic
def load(
    _: Context, matrix: types.Array, i: types.Integer, j: types.Integer, padding: types.Number
) -> _Lowering:
    """matrix[i, j : j + LANES], with `padding` past the end of the row."""
    dtype = matrix.dtype

    def build(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values
    ) -> ir.Value:
        place, whole, inside = _locate(context, builder, matrix, values)
        padded = _broadcast(builder, values[3])
        result = cgutils.alloca_once(builder, padded.type)
        with builder.if_else(whole, likely=True) as (then, otherwise):
            with then:
                builder.store(builder.load(place, align=1), result)
            with otherwise:
                name = f"llvm.masked.load.v{LANES}f{_width(padded.type)}.p0"
                builder.store(
                    _call(builder, name, padded.type, place, _WORD(1), inside, padded), result
                )
        return builder.load(result)

    return _LanesType(dtype)(matrix, types.intp, types.intp, dtype), build


@_intrinsic
def store(
    _: Context, matrix: types.Array, i: types.Integer, j: types.Integer, x: _LanesType
) -> _Lowering:
    """matrix[i, j : j + LANES] = x, as far as the row goes."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values
    ) -> ir.Value:
        place, whole, inside = _locate(context, builder, matrix, values)
        with builder.if_else(whole, likely=True) as (then, otherwise):
            with then:
                builder.store(values[3], place, align=1)
            with otherwise:
                name = f"llvm.masked.store.v{LANES}f{_width(values[3].type)}.p0"
                _call(builder, name, ir.VoidType(), values[3], place, _WORD(1), inside)
        return context.get_dummy_value()

    return types.none(matrix, types.intp, types.intp, x), build


@_intrinsic
def prefetch(_: Context, matrix: types.Array, i: types.Integer, j: types.Integer) -> _Lowering:
    """Start to bring matrix[i, j] into the cache. It need not exist."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values
    ) -> ir.Value:
        place = builder.bitcast(_locate(context, builder, matrix, values)[0], cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), place, _WORD(0), _WORD(3), _WORD(1))
        return context.get_dummy_value()

    return types.none(matrix, types.intp, types.intp), build

"""Rows of 64 numbers that stay in vector registers, for use inside kernels.

Numba vectorises only an innermost loop, so a sum of many short rows would pass through memory at
every step. These operations are plain LLVM vector instructions, which compile for any processor.
They check no bounds: an array must be C-contiguous, with a last axis of `LANES`.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

LANES = 64
FRACTION_BITS = 24
VANISHED = FRACTION_BITS + 2
"""After this many halvings, `halved` gives 0."""
_CACHE_LINE = 64
# Highest power first: 2^(25 - x) on [0, 1], by Chebyshev interpolation, to single precision.
_HALVING = (-31771.9199, 309008.812, -1855497.0, 8059068.5, -23258024.0, 33554430.0)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def as_tiles(X: NDArray[Any]) -> NDArray[Any]:
    """Turn (rows, features) into (tiles, features, LANES), each row a lane, padded with zeros."""
    tiles = aligned_zeros((-(-len(X) // LANES), X.shape[1], LANES), X.dtype)
    for tile, start in zip(tiles, range(0, len(X), LANES), strict=True):
        rows = X[start : start + LANES]
        tile[:, : len(rows)] = rows.T
    return tiles


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


_SINGLES, _INTEGERS = Lanes(types.float32), Lanes(types.int32)
_SINGLE_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INTEGER_VECTOR = ir.VectorType(ir.IntType(32), LANES)


@intrinsic
def zeros_for(typing: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return Lanes(array.dtype)(array), generate


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return Lanes(array.dtype)(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)

    return types.void(array, types.intp, Lanes(array.dtype)), generate


@intrinsic
def plus(typing: Any, left: Any, right: Any) -> Any:
    """Of integers."""
    return left(left, left), lambda context, builder, signature, both: builder.add(*both)


@intrinsic
def minus(typing: Any, left: Any, right: Any) -> Any:
    """Of integers."""
    return left(left, left), lambda context, builder, signature, both: builder.sub(*both)


@intrinsic
def plus_times(typing: Any, start: Any, lanes: Any, factor: Any) -> Any:
    """start + lanes · factor, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_SINGLE_VECTOR, [_SINGLE_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(fused, [arguments[1], _repeat(builder, arguments[2]), arguments[0]])

    return _SINGLES(_SINGLES, _SINGLES, types.float32), generate


@intrinsic
def smallest(typing: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda context, builder, signature, both: _smaller(builder, *both)


@intrinsic
def as_keys(typing: Any, lanes: Any, start: Any, kept_bits: Any, number: Any) -> Any:
    """The `kept_bits` of lanes + start, with `number` in the others. Positive ones keep order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.fadd(arguments[0], _repeat(builder, arguments[1]))
        bits = builder.bitcast(values, _INTEGER_VECTOR)
        kept = builder.and_(bits, _repeat(builder, arguments[2]))
        return builder.or_(kept, _repeat(builder, arguments[3]))

    return _INTEGERS(_SINGLES, types.float32, types.int32, types.int32), generate


@intrinsic
def capped_square(typing: Any, lanes: Any, centre: Any, cap: Any) -> Any:
    """min((lanes - centre)², cap), rounded."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        gap = builder.fsub(arguments[0], _repeat(builder, arguments[1]))
        capped = _smaller(builder, builder.fmul(gap, gap), _repeat(builder, arguments[2]))
        return builder.fptosi(builder.fadd(capped, _SINGLE_VECTOR(0.5)), _INTEGER_VECTOR)

    return _INTEGERS(_SINGLES, types.float32, types.float32), generate


@intrinsic
def halved(typing: Any, lanes: Any, rate: Any) -> Any:
    """2^(FRACTION_BITS - rate · lanes), rounded. The C library's `exp` would not vectorise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        singles = builder.sitofp(arguments[0], _SINGLE_VECTOR)
        power = builder.fmul(singles, _repeat(builder, arguments[1]))
        power = _smaller(builder, power, _SINGLE_VECTOR(float(VANISHED)))
        whole = builder.fptosi(power, _INTEGER_VECTOR)
        rest = builder.fsub(power, builder.sitofp(whole, _SINGLE_VECTOR))
        value = _SINGLE_VECTOR(_HALVING[0])
        for coefficient in _HALVING[1:]:
            value = builder.fadd(builder.fmul(value, rest), _SINGLE_VECTOR(coefficient))
        doubled = builder.lshr(builder.fptosi(value, _INTEGER_VECTOR), whole)
        return builder.lshr(builder.add(doubled, _INTEGER_VECTOR(1)), _INTEGER_VECTOR(1))

    return _INTEGERS(_INTEGERS, types.float32), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    first = builder.gep(data, [builder.mul(row, ir.Constant(row.type, LANES))])
    return builder.bitcast(first, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    compare = builder.icmp_signed if left.type == _INTEGER_VECTOR else builder.fcmp_ordered
    return builder.select(compare("<", left, right), left, right)


def _repeat(builder: Any, value: Any) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, LANES), None)
    first = builder.insert_element(blank, value, ir.Constant(ir.IntType(32), 0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    return builder.shuffle_vector(first, blank, everywhere)

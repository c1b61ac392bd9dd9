"""Rows of 64 numbers that stay in vector registers, for use inside kernels.

Numba vectorises only an innermost loop, so a sum of many short rows would pass through memory at
every step. These operations are plain LLVM vector instructions, which compile for any processor.
They check no bounds: an array must be C-contiguous, with a last axis of `LANES`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

LANES = 64
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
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
def least(typing: Any, left: Any, right: Any) -> Any:
    """Of integers."""
    return left(left, left), lambda context, builder, signature, both: _pick(builder, "<", *both)


@intrinsic
def greatest(typing: Any, left: Any, right: Any) -> Any:
    """Of integers."""
    return left(left, left), lambda context, builder, signature, both: _pick(builder, ">", *both)


@intrinsic
def beyond(typing: Any, lanes: Any, low: Any, high: Any) -> Any:
    """How far each lane lies outside [low, high], in single precision."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        raised = _pick(builder, ">", arguments[0], _repeat(builder, arguments[1]))
        return builder.fsub(
            arguments[0], _pick(builder, "<", raised, _repeat(builder, arguments[2]))
        )

    return lanes(Lanes(types.float32), types.float32, types.float32), generate


@intrinsic
def capped_square(typing: Any, lanes: Any, centre: Any, cap: Any) -> Any:
    """min((lanes - centre)², cap) in single precision, rounded to 32-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        gap = builder.fsub(arguments[0], _repeat(builder, arguments[1]))
        capped = _pick(builder, "<", builder.fmul(gap, gap), _repeat(builder, arguments[2]))
        raised = builder.fadd(capped, _repeat(builder, ir.Constant(ir.FloatType(), 0.5)))
        return builder.fptosi(raised, ir.VectorType(ir.IntType(32), LANES))

    return Lanes(types.int32)(Lanes(types.float32), types.float32, types.float32), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    first = builder.gep(data, [builder.mul(row, ir.Constant(row.type, LANES))])
    return builder.bitcast(first, context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _pick(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    integers = isinstance(left.type.element, ir.IntType)
    compare = builder.icmp_signed if integers else builder.fcmp_ordered
    return builder.select(compare(comparison, left, right), left, right)


def _repeat(builder: Any, value: Any) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, LANES), None)
    first = builder.insert_element(blank, value, ir.Constant(ir.IntType(32), 0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    return builder.shuffle_vector(first, blank, everywhere)

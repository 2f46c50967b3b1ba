"""A vector of 32 floats for kernels, with arithmetic, exp and log.

Numba's own exp and log do not vectorise, and it keeps no running sum of rows in registers. These are
plain LLVM vectors, so they compile to whatever SIMD the machine has. Offsets count floats from the start
of a C-contiguous float32 array, and are not checked.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from graphmatch.arrays import Array

LANES = 32
_HALF = LANES // 2
_F32, _I32 = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_F32, LANES), ir.VectorType(_I32, LANES)
_FUSED = ("contract",)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def aligned(shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return np.asarray(raw[start : start + size].view(dtype).reshape(shape))


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


def _operation(result: Any, arity: int) -> Callable[[Callable[..., Any]], Any]:
    """Turns `emit(builder, *values)` into a function for kernels. Arrays arrive as their data pointers."""

    def define(emit: Callable[..., Any]) -> Any:
        def typed(*kinds: Any) -> Any:
            def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
                plain = [_plain(context, builder, k, v) for k, v in zip(kinds, values, strict=True)]
                made = emit(builder, *plain)
                return context.get_dummy_value() if result is types.void else made

            return result(*kinds), generate

        return intrinsic(
            [
                lambda _, a: typed(a),
                lambda _, a, b: typed(a, b),
                lambda _, a, b, c: typed(a, b, c),
                lambda _, a, b, c, d: typed(a, b, c, d),
                lambda _, a, b, c, d, e: typed(a, b, c, d, e),
                lambda _, a, b, c, d, e, f: typed(a, b, c, d, e, f),
            ][arity - 1]
        )

    return define


def _plain(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Integer):
        return context.cast(builder, value, kind, types.int64)
    if isinstance(kind, types.Float):
        return _repeat(builder, context.cast(builder, value, kind, types.float32))
    return value


def _repeat(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    first = builder.insert_element(empty, scalar, _I32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(_INTS, None))


def _constant(value: float, kind: Any = _FLOATS) -> Any:
    return ir.Constant(kind, [value] * LANES)


def _at(builder: Any, data: Any, offset: Any, kind: Any = _FLOATS) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    value = _constant(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = builder.fadd(builder.fmul(value, x, flags=_FUSED), _constant(coefficient), flags=_FUSED)
    return value


def _fold(builder: Any, x: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for step in (16, 8, 4, 2, 1):
        x = combine(x, builder.shuffle_vector(x, x, ir.Constant(_INTS, [i ^ step for i in range(LANES)])))
    return builder.extract_element(x, _I32(0))


@_operation(_lanes, 1)
def repeat(builder: Any, value: Any) -> Any:
    return value


@_operation(_lanes, 2)
def load(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(_at(builder, data, offset), align=4)


@_operation(types.void, 3)
def store(builder: Any, data: Any, offset: Any, value: Any) -> None:
    builder.store(value, _at(builder, data, offset), align=4)


@_operation(types.void, 2)
def prefetch(builder: Any, data: Any, offset: Any) -> None:
    """Start fetching an element of an array of any type."""
    address = _at(builder, data, offset, ir.IntType(8))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))


@_operation(types.float32, 1)
def total(builder: Any, x: Any) -> Any:
    return _fold(builder, x, builder.fadd)


@_operation(types.float32, 1)
def largest(builder: Any, x: Any) -> Any:
    return _fold(builder, x, lambda left, right: _larger(builder, left, right))


@_operation(_lanes, 1)
def exp(builder: Any, x: Any) -> Any:
    """To 1e-5, for x below 88. Values under -40 count as -40, which keeps denormals out of products."""
    power = builder.fmul(_larger(builder, x, _constant(-40.0)), _constant(1 / math.log(2)))
    whole = _call(builder, f"llvm.rint.v{LANES}f32", _FLOATS, power)
    series = [math.log(2) ** k / math.factorial(k) for k in range(6)]
    value = builder.bitcast(_polynomial(builder, builder.fsub(power, whole), series), _INTS)
    exponent = builder.shl(builder.fptosi(whole, _INTS), _constant(23, _INTS))
    return builder.bitcast(builder.add(value, exponent), _FLOATS)


@_operation(_lanes, 1)
def log(builder: Any, x: Any) -> Any:
    """To 1e-5, for positive normal x: x = 2^e m with m near 1, and log m = 2 atanh((m - 1) / (m + 1))."""
    bits = builder.bitcast(x, _INTS)
    root_half = int(np.float32(math.sqrt(0.5)).view(np.int32))
    exponent = builder.ashr(builder.sub(bits, _constant(root_half, _INTS)), _constant(23, _INTS))
    m = builder.bitcast(builder.sub(bits, builder.shl(exponent, _constant(23, _INTS))), _FLOATS)
    z = builder.fdiv(builder.fsub(m, _constant(1.0)), builder.fadd(m, _constant(1.0)))
    near_one = builder.fmul(z, _polynomial(builder, builder.fmul(z, z), [2, 2 / 3, 2 / 5]), flags=_FUSED)
    whole = builder.fmul(builder.sitofp(exponent, _FLOATS), _constant(math.log(2)), flags=_FUSED)
    return builder.fadd(near_one, whole, flags=_FUSED)


@_operation(types.void, 6)
def transpose_half(
    builder: Any, source: Any, start: Any, step: Any, target: Any, to: Any, stride: Any
) -> None:
    """Transpose 16 x 16 floats, whose rows are `step` apart in the source and `stride` in the target."""
    kind = ir.VectorType(_F32, _HALF)

    def row(data: Any, first: Any, apart: Any, r: int) -> Any:
        return _at(builder, data, builder.add(first, builder.mul(apart, apart.type(r))), kind)

    rows = [builder.load(row(source, start, step, r), align=4) for r in range(_HALF)]
    zips = [
        ir.Constant(ir.VectorType(_I32, _HALF), [half + i // 2 + i % 2 * _HALF for i in range(_HALF)])
        for half in (0, _HALF // 2)
    ]
    for _ in range(4):  # four perfect shuffles make a transposition
        rows = [builder.shuffle_vector(rows[r], rows[r + 8], order) for r in range(8) for order in zips]
    for r in range(_HALF):
        builder.store(rows[r], row(target, to, stride, r), align=4)


def _define_arithmetic(symbol: Any, instruction: str) -> None:
    apply = _operation(_lanes, 2)(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=_FUSED))

    @overload(symbol, strict=False, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
    def implement(x: Any, y: Any) -> Any:
        if _lanes in (x, y):  # the other may be a float, which is repeated
            return lambda x, y: apply(x, y)
        return None


for _symbol, _instruction in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _define_arithmetic(_symbol, _instruction)

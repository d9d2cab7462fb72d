"""Short vectors as numba values, for loops that LLVM won't keep in registers by itself.

A value of any width is split over the registers that the CPU has, so all but the byte products run anywhere.
Offsets count elements from the start of a C-ordered array, and are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
HAS_AVX2 = "+avx2" in _FEATURES
HAS_AVX512 = "+avx512bw" in _FEATURES
HAS_VNNI = ("+avx512vnni" if HAS_AVX512 else "+avxvnni") in _FEATURES
INT32_LANES = 16 if HAS_AVX512 else 8

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width))


def _call(builder: Any, name: str, result: Any, *values: Any, **flags: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, [v.type for v in values]), name)
    return builder.call(function, values, **flags)


def _suffix(vector: Any) -> str:
    return f"v{vector.type.count}{vector.type.element.intrinsic_name}"


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


def _emitting(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: emit(builder, *values)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, values, vector), align=1)

    return Lanes(array.dtype, width.literal_value)(array, offset, width), emit


@intrinsic
def load_one(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, context.get_value_type(array.dtype)))

    return array.dtype(array, offset), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, values[2].type), align=1)

    return types.void(array, offset, lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, _I8)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(2), _I32(1))

    return types.void(array, offset), emit


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, width: Any) -> Any:
    def emit(builder: Any, scalar: Any, _: Any) -> Any:
        single = builder.insert_element(ir.VectorType(scalar.type, 1)(ir.Undefined), scalar, _I32(0))
        return builder.shuffle_vector(single, single, ir.VectorType(_I32, width.literal_value)(None))

    return Lanes(types.unliteral(value), width.literal_value)(value, width), _emitting(emit)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c."""
    return a(a, b, c), _emitting(lambda builder, *v: _call(builder, f"llvm.fmuladd.{_suffix(v[0])}", v[0].type, *v))


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        scalar = vector.type.element
        name = f"llvm.vector.reduce.fadd.{_suffix(vector)}"
        return _call(builder, name, scalar, scalar(-0.0), vector, fastmath=("reassoc",))

    return lanes.dtype(lanes), _emitting(emit)


@intrinsic
def where_positive(_: Any, tests: Any, values: Any) -> Any:
    """Return the values where the tests are above zero, and zeros elsewhere."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", x, x.type(None)), y, y.type(None))

    return values(tests, values), _emitting(emit)


@intrinsic
def to_float64(_: Any, lanes: Any) -> Any:
    wide = ir.VectorType(ir.DoubleType(), lanes.width)
    return Lanes(types.float64, lanes.width)(lanes), _emitting(lambda builder, vector: builder.fpext(vector, wide))


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    """Add integer lanes."""
    return a(a, b), _emitting(lambda builder, x, y: builder.add(x, y))


def _comparison(operator: str) -> Any:
    @intrinsic
    def compare(_: Any, a: Any, b: Any) -> Any:
        def emit(builder: Any, x: Any, y: Any) -> Any:
            bits = builder.bitcast(builder.icmp_signed(operator, x, y), ir.IntType(a.width))
            return builder.zext(bits, _I64)

        return types.int64(a, b), _emitting(emit)

    return compare


# Each compares integer lanes, and returns one bit a lane.
equal_bits = _comparison("==")
greater_bits = _comparison(">")


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), _emitting(lambda builder, value: builder.cttz(value, ir.IntType(1)(0)))


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), _emitting(lambda builder, value: builder.ctpop(value))


@intrinsic
def differing_bits(_: Any, a: Any, b: Any) -> Any:
    """Count the bits in which two integers differ, lane by lane."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        return _call(builder, f"llvm.ctpop.{_suffix(x)}", x.type, builder.xor(x, y))

    return a(a, b), _emitting(emit)


def _x86(operation: str, avx512_operation: str) -> str:
    return f"llvm.x86.avx512.{avx512_operation}.512" if HAS_AVX512 else f"llvm.x86.avx2.{operation}"


def _by_register(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Apply an x86 instruction, which has one width, to each half of int32 lanes that fill two registers."""

    def emit_halves(builder: Any, *vectors: Any) -> Any:
        def lanes(start: int, count: int) -> Any:
            return ir.VectorType(_I32, count)(list(range(start, start + count)))

        halves = [
            emit(builder, *(builder.shuffle_vector(v, v, lanes(start, INT32_LANES)) for v in vectors))
            for start in (0, INT32_LANES)
        ]
        return builder.shuffle_vector(*halves, lanes(0, 2 * INT32_LANES))

    return _emitting(emit_halves)


@intrinsic
def add_byte_products(_: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Multiply the four bytes in each int32 lane, and add them to `sums`. x86 only.

    With VNNI a lane holds one 32-bit sum. Without it, it holds two 16-bit sums that wrap around.
    """

    def emit(builder: Any, old: Any, *factors: Any) -> Any:
        as_bytes = [builder.bitcast(factor, ir.VectorType(_I8, 4 * INT32_LANES)) for factor in factors]
        if HAS_VNNI:
            return _call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * INT32_LANES}", old.type, old, *as_bytes)
        halves = ir.VectorType(_I16, 2 * INT32_LANES)
        products = _call(builder, _x86("pmadd.ub.sw", "pmaddubs.w"), halves, *as_bytes)
        return builder.bitcast(builder.add(builder.bitcast(old, halves), products), old.type)

    return sums(sums, unsigned, signed), _by_register(emit)


@intrinsic
def join_halves(_: Any, sums: Any) -> Any:
    """Turn the result of `add_byte_products` into one int32 a lane."""

    def emit(builder: Any, vector: Any) -> Any:
        if HAS_VNNI:
            return vector
        halves = ir.VectorType(_I16, 2 * INT32_LANES)
        ones = halves([1] * halves.count)
        return _call(builder, _x86("pmadd.wd", "pmaddw.d"), vector.type, builder.bitcast(vector, halves), ones)

    return sums(sums), _by_register(emit)

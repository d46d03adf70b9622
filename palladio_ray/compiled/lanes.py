"""Short vectors as values in compiled code.

LLVM maps a vector of any length onto the registers that the CPU has. Unlike a loop left to the vectoriser,
a sum written with these has one order of addition, and no set-up cost on a column of 20 values.

Lanes take + - * / and &, with each other or with a number on the right. An index is a tuple that names the
first element, and the rest follow it in memory. Under numba's `boundscheck`, which the tests turn on,
every lane must lie within the array's last axis.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

ROWS = 8  # lanes that run down a column
BLOCK = 32  # lanes that run across features


def padded(count: int, lanes: int) -> int:
    return -(-count // lanes) * lanes


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    """A number in every lane, or other lanes converted."""
    vector = context.get_value_type(lanes)
    if not isinstance(given, Lanes):
        number = context.cast(builder, value, given, lanes.dtype)
        first = builder.insert_element(vector(ir.Undefined), number, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, lanes.count)(None))
    if given == lanes:
        return value
    if isinstance(given.dtype, types.Integer):
        return builder.sitofp(value, vector)
    if isinstance(lanes.dtype, types.Integer):
        return builder.fptosi(value, vector)
    return (builder.fpext if lanes.dtype == types.float64 else builder.fptrunc)(value, vector)


def _lowering(emit: Callable[..., Any], lanes: Lanes | None = None) -> Callable[..., Any]:
    """Code that brings every argument to one type of lanes, by default the first's, and calls `emit`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = lanes or signature.args[0]
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *pair, common) for pair in pairs))

    return lower


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        shape = ir.FunctionType(vector, [vector] * len(values))
        full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), values)

    return emit


def _unary(emit: Callable[..., Any], lanes: Lanes | None = None) -> Any:
    return intrinsic(lambda _, a: ((lanes or a)(a), _lowering(emit, lanes)))


def _binary(emit: Callable[..., Any], result: Any = None) -> Any:
    return intrinsic(lambda _, a, b: ((result or a)(a, b), _lowering(emit)))


def _address(
    context: Any, builder: Any, signature: Any, values: Any, lanes: Lanes, check: bool = True
) -> Any:
    kind, index_kind = signature.args[:2]
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
    index = [context.cast(builder, value, given, types.intp) for value, given in parts]
    array = context.make_array(kind)(context, builder, values[0])
    if check and context.enable_boundscheck:
        shape, last = (
            cgutils.unpack_tuple(builder, array.shape),
            builder.add(index[-1], index[-1].type(lanes.count - 1)),
        )
        for at, length in (*zip(index, shape, strict=True), (last, shape[-1])):
            cgutils.do_boundscheck(context, builder, at, length)
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _loader(count: int) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, signature.return_type), align=1)

    return intrinsic(lambda _, array, index: (Lanes(array.dtype, count)(array, index), lower))


def _store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    array, _, given = signature.args
    lanes = Lanes(array.dtype, given.count)
    address = _address(context, builder, signature, values, lanes)
    builder.store(_as_lanes(context, builder, values[2], given, lanes), address, align=1)


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    address = _address(context, builder, signature, values, Lanes(types.int8, 1), check=False)
    address = builder.bitcast(address, cgutils.voidptr_t)
    shape = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    builder.call(function, [address, *map(cgutils.int32_t, (0, 2, 1))])  # to read, into level 2, as data


def _reduction(pair: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        while half := vector.type.count // 2:
            picks = (ir.VectorType(cgutils.int32_t, half)(list(range(at, at + half))) for at in (0, half))
            vector = pair(builder, *(builder.shuffle_vector(vector, vector, pick) for pick in picks))
        return builder.extract_element(vector, cgutils.int32_t(0))

    return intrinsic(lambda _, a: (a.dtype(a), _lowering(emit)))


def _exceeds(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(a.type.count))
    return builder.zext(bits, ir.IntType(64))


def _only(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes, positions = values[0], Lanes(types.int64, signature.args[0].count)
    count = _as_lanes(context, builder, values[1], signature.args[1], positions)
    wanted = builder.icmp_signed("<", count.type(list(range(positions.count))), count)
    return builder.select(wanted, lanes, lanes.type(None))


def _extreme(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, b, a), b, a)


def _define(instruction: str, *operators: Any) -> None:
    for function in operators:
        type_callable(function)(lambda _: lambda a, b: a if isinstance(a, Lanes) else None)
        lower = _lowering(lambda builder, a, b: getattr(builder, instruction)(a, b))
        lower_builtin(function, Lanes, Lanes)(lower)
        lower_builtin(function, Lanes, types.Number)(lower)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)
_define("and_", operator.and_)

load_rows = _loader(ROWS)
load_block = _loader(BLOCK)
store = intrinsic(lambda _, array, index, lanes: (types.void(array, index, lanes), _store))
prefetch = intrinsic(lambda _, array, index: (types.void(array, index), _prefetch))

rows_of = _unary(lambda _, lanes: lanes, Lanes(types.float64, ROWS))
block_of = _unary(lambda _, lanes: lanes, Lanes(types.float64, BLOCK))
singles_of = _unary(lambda _, lanes: lanes, Lanes(types.float32, BLOCK))

fma = intrinsic(lambda _, a, b, c: (a(a, b, c), _lowering(_llvm("fmuladd"))))  # a * b + c
magnitude = _unary(_llvm("fabs"))
root = _unary(_llvm("sqrt"))
rounded = _unary(_llvm("rint"))
larger, smaller = _binary(_extreme(">")), _binary(_extreme("<"))  # a, where b is NaN
filled = _binary(lambda builder, a, b: builder.select(builder.fcmp_unordered("uno", a, a), b, a))  # b for NaN
exceeds = _binary(_exceeds, types.int64)  # bit i says whether a > b in lane i
only = intrinsic(lambda _, a, count: (a(a, count), _only))  # the first `count` lanes, then zeros
total, highest = _reduction(ir.IRBuilder.fadd), _reduction(_extreme(">"))
lowest_bit = intrinsic(lambda _, a: (a(a), lambda _, builder, __, a: builder.cttz(a[0], cgutils.true_bit)))

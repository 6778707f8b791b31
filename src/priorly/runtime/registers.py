"""What the functions of `lanes.py` compile to: LLVM's vector instructions, which it fits to any processor."""

import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from priorly.runtime import lanes
from priorly.runtime.lanes import LANES

VECTOR = ir.VectorType(ir.DoubleType(), LANES)
INT32, INT64 = ir.IntType(32), ir.IntType(64)
ALIGNMENT, ALL, ZEROS = INT32(8), INT64(LANES), VECTOR([0.0] * LANES)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("lanes")


LANES_TYPE = LanesType()
register_model(LanesType)(lambda manager, own: models.PrimitiveModel(manager, own, VECTOR))


def _repeated(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, value, INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(INT32, LANES)([0] * LANES))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """A fraction is repeated in every lane, an integer is widened, and an array with its place becomes an address."""
    operands = []
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, types.Float):
            operands.append(_repeated(builder, value))
        elif isinstance(kind, types.Integer):
            operands.append(context.cast(builder, value, kind, types.int64))
        elif isinstance(kind, types.BaseTuple):
            assert kinds[0].layout == "C", "Lanes need an array in row order."
            place = _operands(context, builder, kind, cgutils.unpack_tuple(builder, value))
            array = context.make_array(kinds[0])(context, builder, operands.pop())
            address = cgutils.get_item_pointer(context, builder, kinds[0], array, place)
            operands.append(builder.bitcast(address, VECTOR.as_pointer()))
        else:
            operands.append(value)
    return operands


def _compiles(function: Any, result: Any = LANES_TYPE) -> Callable[[Callable[..., Any]], None]:
    def register(emit: Callable[..., Any]) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, *_operands(context, builder, signature.args, values)) or context.get_dummy_value()

        if function.__module__ == lanes.__name__:
            type_callable(function)(lambda _: wraps(function)(lambda *kinds: result))
            lower_builtin(function, types.VarArg(types.Any))(lower)
            return
        pairs = (LANES_TYPE, LANES_TYPE), (LANES_TYPE, types.float64), (types.float64, LANES_TYPE)
        type_callable(function)(lambda _: lambda left, right: result if (left, right) in pairs else None)
        for pair in pairs:
            lower_builtin(function, *pair)(lower)

    return register


def _first(builder: Any, count: Any) -> Any:
    """A mask of the first lanes."""
    return builder.icmp_signed("<", ir.VectorType(INT64, LANES)(list(range(LANES))), _repeated(builder, count))


for _function, _instruction in (
    *((function, ir.IRBuilder.fadd) for function in (operator.add, operator.iadd)),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
):
    _compiles(_function)(_instruction)

_compiles(lanes.spread)(lambda builder, value: value)


@_compiles(lanes.load)
def _load(builder: Any, address: Any, count: Any = ALL) -> Any:
    loaded = cgutils.alloca_once(builder, VECTOR)
    with builder.if_else(builder.icmp_signed(">=", count, ALL), likely=True) as (whole, part):
        with whole:  # some processors do not prefetch for a masked load
            builder.store(builder.load(address, align=8), loaded)
        with part:
            name = f"llvm.masked.load.v{LANES}f64.p0"
            builder.store(_call(builder, name, VECTOR, address, ALIGNMENT, _first(builder, count), ZEROS), loaded)
    return builder.load(loaded)


@_compiles(lanes.store, types.none)
def _store(builder: Any, address: Any, value: Any, count: Any = ALL) -> None:
    _call(
        builder, f"llvm.masked.store.v{LANES}f64.p0", ir.VoidType(), value, address, ALIGNMENT, _first(builder, count)
    )


@_compiles(lanes.prefetch, types.none)
def _prefetch(builder: Any, address: Any) -> None:
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(3), INT32(1))  # to read, soon, as data


@_compiles(lanes.if_known)
def _if_known(builder: Any, test: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", test, test), value, ZEROS)


@_compiles(lanes.lesser)
def _lesser(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


@_compiles(lanes.total, types.float64)
def _total(builder: Any, value: Any) -> Any:
    while half := value.type.count // 2:
        halves = (ir.VectorType(INT32, half)(list(range(start, start + half))) for start in (0, half))
        value = builder.fadd(*(builder.shuffle_vector(value, value, own) for own in halves))
    return builder.extract_element(value, INT32(0))


@_compiles(lanes.bits_at_most, types.int64)
def _bits_at_most(builder: Any, value: Any, limit: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", value, limit), ir.IntType(LANES)), INT64)


@_compiles(lanes.lowest_bit, types.int64)
def _lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))

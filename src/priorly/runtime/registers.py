"""What the functions of `lanes.py` compile to: LLVM's vector instructions, which it fits to any processor."""

import operator
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from priorly.runtime import lanes
from priorly.runtime.lanes import LANES

INT32, INT64 = ir.IntType(32), ir.IntType(64)
VECTOR, INTEGERS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(INT64, LANES)
ALIGNMENT, ALL, ZEROS = INT32(8), INT64(LANES), VECTOR([0.0] * LANES)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


LANES_TYPE = LanesType()
register_model(LanesType)(lambda manager, own: models.PrimitiveModel(manager, own, VECTOR))


def _repeated(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    return _shuffled(builder, builder.insert_element(empty, value, INT32(0)), empty, [0] * LANES)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


class Address(NamedTuple):
    pointer: Any
    strides: list[Any]

    def below(self, builder: Any, rows: int) -> "Address":
        offset = builder.mul(self.strides[-2], INT64(rows))
        moved = builder.gep(builder.bitcast(self.pointer, cgutils.voidptr_t), [offset])
        return Address(builder.bitcast(moved, VECTOR.as_pointer()), self.strides)


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """A fraction is repeated in every lane, an integer is widened, and an array with its place becomes an address."""
    operands: list[Any] = []
    for at, (kind, value) in enumerate(zip(kinds, values, strict=True)):
        if isinstance(kind, types.Float):
            operands.append(_repeated(builder, value))
        elif isinstance(kind, types.Integer):
            operands.append(context.cast(builder, value, kind, types.int64))
        elif isinstance(kind, types.BaseTuple):
            place = _operands(context, builder, kind, cgutils.unpack_tuple(builder, value))
            array = context.make_array(kinds[at - 1])(context, builder, operands.pop())
            pointer = cgutils.get_item_pointer(context, builder, kinds[at - 1], array, place)
            strides = cgutils.unpack_tuple(builder, array.strides)
            operands.append(Address(builder.bitcast(pointer, VECTOR.as_pointer()), strides))
        else:
            operands.append(value)
    return operands


def _compiles(function: Any, result: Any = LANES_TYPE) -> Callable[[Callable[..., Any]], Any]:
    def register(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            is_in_rows = all(kind.layout == "C" for kind in signature.args if isinstance(kind, types.Array))
            assert is_in_rows or function is lanes.turn, "Lanes need an array in row order."
            return emit(builder, *_operands(context, builder, signature.args, values)) or context.get_dummy_value()

        if function.__module__ == lanes.__name__:
            type_callable(function)(lambda _: wraps(function)(lambda *kinds: result))
            lower_builtin(function, types.VarArg(types.Any))(lower)
            return emit
        pairs = (LANES_TYPE, LANES_TYPE), (LANES_TYPE, types.float64), (types.float64, LANES_TYPE)
        type_callable(function)(lambda _: lambda left, right: result if (left, right) in pairs else None)
        for pair in pairs:
            lower_builtin(function, *pair)(lower)
        return emit

    return register


def _whole_or_masked(builder: Any, count: Any, whole: Callable[[], Any], masked: Callable[[Any], Any]) -> None:
    """Masks are kept for a row's end, since some processors do not prefetch for them."""
    with builder.if_else(builder.icmp_signed(">=", count, ALL), likely=True) as (all_lanes, some_lanes):
        with all_lanes:
            whole()
        with some_lanes, builder.if_then(builder.icmp_signed(">", count, INT64(0))):
            masked(builder.icmp_signed("<", INTEGERS(list(range(LANES))), _repeated(builder, count)))


for _function, _instruction in (
    *((function, ir.IRBuilder.fadd) for function in (operator.add, operator.iadd)),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
):
    _compiles(_function)(_instruction)

_compiles(lanes.spread)(lambda builder, value: value)


@_compiles(lanes.load)
def _load(builder: Any, address: Address, count: Any = ALL) -> Any:
    vector = address.pointer.type.pointee
    zeros, name = vector(None), f"llvm.masked.load.v{LANES}{vector.element.intrinsic_name}.p0"
    loaded = cgutils.alloca_once_value(builder, zeros)
    _whole_or_masked(
        builder,
        count,
        lambda: builder.store(builder.load(address.pointer, align=1), loaded),
        lambda mask: builder.store(_call(builder, name, vector, address.pointer, INT32(1), mask, zeros), loaded),
    )
    return builder.load(loaded)


@_compiles(lanes.load_cells)
def _load_cells(builder: Any, address: Any, kind: Any, start: Any, count: Any, as_integers: Any) -> Any:
    loaded, after = cgutils.alloca_once_value(builder, ZEROS), builder.append_basic_block()
    switch = builder.switch(kind, after)
    for case, dtype in enumerate(lanes.CELL_TYPES):
        switch.add_case(INT64(case), branch := builder.append_basic_block())
        builder.position_at_end(branch)
        cell = {"f8": ir.DoubleType(), "f4": ir.FloatType()}.get(dtype.str[1:], ir.IntType(8 * dtype.itemsize))
        first = builder.add(address, builder.mul(start, INT64(dtype.itemsize)))
        cells = _load(builder, Address(builder.inttoptr(first, ir.VectorType(cell, LANES).as_pointer()), []), count)
        if dtype.kind == "f":
            cells = builder.fpext(cells, VECTOR)
        else:
            widen, convert = (builder.sext, builder.sitofp) if dtype.kind == "i" else (builder.zext, builder.uitofp)
            cells = builder.select(as_integers, builder.bitcast(widen(cells, INTEGERS), VECTOR), convert(cells, VECTOR))
        builder.store(cells, loaded)
        builder.branch(after)
    builder.position_at_end(after)
    return builder.load(loaded)


@_compiles(lanes.store, types.none)
def _store(builder: Any, address: Address, value: Any, count: Any = ALL) -> None:
    name = f"llvm.masked.store.v{LANES}f64.p0"
    _whole_or_masked(
        builder,
        count,
        lambda: builder.store(value, address.pointer, align=8),
        lambda mask: _call(builder, name, ir.VoidType(), value, address.pointer, ALIGNMENT, mask),
    )


@_compiles(lanes.prefetch, types.none)
def _prefetch(builder: Any, address: Address) -> None:
    to_read, soon, as_data = INT32(0), INT32(3), INT32(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address.pointer, to_read, soon, as_data)


@_compiles(lanes.prefetch_at, types.none)
def _prefetch_at(builder: Any, address: Any) -> None:
    _prefetch(builder, Address(builder.inttoptr(address, VECTOR.as_pointer()), []))


@_compiles(lanes.if_known)
def _if_known(builder: Any, test: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", test, test), value, ZEROS)


@_compiles(lanes.lesser)
def _lesser(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


@_compiles(lanes.greater)
def _greater(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@_compiles(lanes.if_below)
def _if_below(builder: Any, value: Any, limits: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", value, limits), value, ZEROS)


@_compiles(lanes.with_low_bits)
def _with_low_bits(builder: Any, value: Any, mask: Any, bits: Any) -> Any:
    kept = builder.and_(builder.bitcast(value, INTEGERS), _repeated(builder, builder.not_(mask)))
    return builder.bitcast(builder.or_(kept, _repeated(builder, bits)), VECTOR)


def _shuffled(builder: Any, first: Any, second: Any, order: Iterable[int]) -> Any:
    places = list(order)
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(places))(places))


@_compiles(lanes.total, types.float64)
def _total(builder: Any, value: Any) -> Any:
    while half := value.type.count // 2:
        value = builder.fadd(*(_shuffled(builder, value, value, range(at, at + half)) for at in (0, half)))
    return builder.extract_element(value, INT32(0))


@_compiles(lanes.power_of_two)
def _power_of_two(builder: Any, value: Any) -> Any:
    bits = builder.bitcast(builder.fadd(value, VECTOR([lanes.EXPONENT_IN_LOW_BITS] * LANES)), INTEGERS)
    return builder.bitcast(builder.shl(bits, INTEGERS([52] * LANES)), VECTOR)


@_compiles(lanes.turn, types.none)
def _turn(builder: Any, source: Address, rows: Any, columns: Any, target: Address) -> None:
    def count(line: int, lines: Any, length: Any) -> Any:
        return builder.select(builder.icmp_signed("<", INT64(line), lines), length, INT64(0))

    square = [_load(builder, source.below(builder, at), count(at, rows, columns)) for at in range(LANES)]
    half = LANES // 2
    for _ in range(half.bit_length()):  # perfect shuffles
        orders = [[start + at // 2 + at % 2 * LANES for at in range(LANES)] for start in (0, half)]
        square = [_shuffled(builder, square[at], square[at + half], order) for at in range(half) for order in orders]
    for at, line in enumerate(square):
        _store(builder, target.below(builder, at), line, count(at, columns, rows))


@_compiles(lanes.bits_at_most, types.int64)
def _bits_at_most(builder: Any, value: Any, limit: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", value, limit), ir.IntType(LANES)), INT64)


@_compiles(lanes.count_bits, types.int64)
def _count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_compiles(lanes.lowest_bit, types.int64)
def _lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))

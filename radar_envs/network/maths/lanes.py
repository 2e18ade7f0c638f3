"""`Lanes`: four numbers, one for each motion model, that compiled code treats as one.

Arithmetic on them is a single SIMD instruction, so a filter written for one model runs all four.
The compiler's own vectoriser does not find this in loops so short.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any
WIDTH = 4

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)
_FAST = ("contract", "reassoc", "arcp", "nsz")


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), order))


def _widen(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _lanes:
        return value
    number = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), number, _INDEX(0))
    return _shuffle(builder, first, [0] * WIDTH)


def _define_operator(operations: tuple[Callable[..., Any], ...], instruction: str) -> None:
    def typer(context: Any) -> Any:
        return lambda left, right: _lanes if _lanes in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        left, right = (_widen(context, builder, *pair) for pair in pairs)
        return getattr(builder, instruction)(left, right, flags=_FAST)

    for operation in operations:
        type_callable(operation)(typer)
        for operands in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
            lower_builtin(operation, *operands)(emit)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub, operator.isub), "fsub")
_define_operator((operator.mul, operator.imul), "fmul")
_define_operator((operator.truediv, operator.itruediv), "fdiv")


@intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR])
        root = cgutils.get_or_insert_function(builder.module, shape, "llvm.sqrt.v4f64")
        return builder.call(root, arguments)

    return _lanes(_lanes), emit


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum over the models."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for order in ([2, 3, 0, 1], [1, 0, 3, 2]):
            sums = builder.fadd(sums, _shuffle(builder, sums, order))
        return builder.extract_element(sums, _INDEX(0))

    return types.float64(_lanes), emit


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any, lanes: bool) -> Any:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    element = table.data.type.pointee
    stored = ir.VectorType(element, WIDTH) if lanes else element
    offset = builder.mul(arguments[1], arguments[1].type(WIDTH if lanes else 1))
    return builder.bitcast(builder.gep(table.data, [offset]), stored.as_pointer())


@intrinsic
def get(typing: Any, table: Any, row: Any) -> Any:
    """`table[row]` in double precision: lanes from a (rows, 4) table, a number from a flat one."""
    lanes = table.ndim == 2

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(_row_pointer(context, builder, signature, arguments, lanes), align=4)
        return builder.fpext(value, _VECTOR if lanes else ir.DoubleType())

    return (_lanes if lanes else types.float64)(table, types.intp), emit


@intrinsic
def put(typing: Any, table: Any, row: Any, value: Any) -> Any:
    """`table[row] = value`, the reverse of `get`."""
    lanes = table.ndim == 2

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _row_pointer(context, builder, signature, arguments, lanes)
        wide = _widen(context, builder, arguments[2], value) if lanes else arguments[2]
        builder.store(builder.fptrunc(wide, pointer.type.pointee), pointer, align=4)

    return types.none(table, types.intp, value if lanes else types.float64), emit

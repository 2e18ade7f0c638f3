"""Sixteen float32 values that compiled code treats as one number.

The matrices here are about 16 wide, too short for LLVM's loop vectoriser, so the kernels name
their vectors. LLVM maps them to whatever registers the processor has.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
Lanes = Any

intrinsic: Any = extending.intrinsic  # callers leave out the first parameter

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    ]
    if context.enable_boundscheck:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(WIDTH - 1))]
        cgutils.get_item_pointer(context, builder, array_type, array, last, boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """The 16 values that start at `array[index]`, of a C-contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(address, align=4, typ=_VECTOR)

    return _LANES(array, index), generate


@intrinsic
def store(typing_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write 16 values, starting at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, index, lanes), generate


@intrinsic
def repeat(typing_context: Any, value: Any) -> Any:
    """One value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))

    return _LANES(types.float32), generate


@intrinsic
def total(typing_context: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{WIDTH}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [ir.FloatType()(0), arguments[0]], fastmath=("reassoc",))

    return types.float32(lanes), generate


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(
        lambda context: lambda left, right: _LANES if left == right == _LANES else None
    )
    lower_builtin(operation, _LANES, _LANES)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(
            *arguments, flags=("contract",)
        )
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

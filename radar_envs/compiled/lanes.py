"""`Lanes`: a few numbers that compiled code treats as one, in a single SIMD instruction.

The kernels' inner loops are too short for the compiler's own vectoriser, so they name their
vectors. Each family chooses a width and precision, and says how its arrays load into them.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any

_INDEX = ir.IntType(32)
_FAST = ("contract", "reassoc", "arcp", "nsz")


class LanesType(types.Type):
    def __init__(self, bits: int, width: int) -> None:
        self.number = types.float32 if bits == 32 else types.float64
        self.vector = ir.VectorType(ir.FloatType() if bits == 32 else ir.DoubleType(), width)
        super().__init__(name=f"v{width}f{bits}")  # LLVM's name for it


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def widen(context: Any, builder: Any, value: Any, value_type: Any, lanes: LanesType) -> Any:
    """Emit `value` as lanes: a number goes into every lane."""
    if value_type == lanes:
        return value
    number = context.cast(builder, value, value_type, lanes.number)
    first = builder.insert_element(lanes.vector(ir.Undefined), number, _INDEX(0))
    return _shuffle(builder, first, [0] * lanes.vector.count)


def _define_operator(operations: tuple[Callable[..., Any], ...], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, LanesType)), None)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (
            widen(context, builder, value, kind, signature.return_type)
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return getattr(builder, instruction)(left, right, flags=_FAST)

    for operation in operations:
        type_callable(operation)(lambda context: result_type)
        for other in (LanesType, types.Number):
            lower_builtin(operation, LanesType, other)(emit)
        lower_builtin(operation, types.Number, LanesType)(emit)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub, operator.isub), "fsub")
_define_operator((operator.mul, operator.imul), "fmul")
_define_operator((operator.truediv, operator.itruediv), "fdiv")


@intrinsic
def sqrt(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(lanes.vector, [lanes.vector])
        root = cgutils.get_or_insert_function(builder.module, shape, f"llvm.sqrt.{lanes.name}")
        return builder.call(root, arguments)

    return lanes(lanes), emit


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, width = arguments[0], lanes.vector.count
        stride = width
        while stride := stride // 2:
            sums = builder.fadd(sums, _shuffle(builder, sums, [i ^ stride for i in range(width)]))
        return builder.extract_element(sums, _INDEX(0))

    return lanes.number(lanes), emit

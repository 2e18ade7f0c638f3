"""Tables whose rows load as lanes, one for each motion model.

A filter written for one model then runs all four at once.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from radar_envs.compiled.lanes import LanesType, widen

WIDTH = 4
_LANES = LanesType(64, WIDTH)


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
        return builder.fpext(value, _LANES.vector if lanes else ir.DoubleType())

    return (_LANES if lanes else types.float64)(table, types.intp), emit


@intrinsic
def put(typing: Any, table: Any, row: Any, value: Any) -> Any:
    """`table[row] = value`, the reverse of `get`."""
    lanes = table.ndim == 2

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _row_pointer(context, builder, signature, arguments, lanes)
        wide = widen(context, builder, arguments[2], value, _LANES) if lanes else arguments[2]
        builder.store(builder.fptrunc(wide, pointer.type.pointee), pointer, align=4)

    return types.none(table, types.intp, value if lanes else types.float64), emit

"""Loading and storing sixteen float32 lanes, which is about one row of the matrices here."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from radar_envs.compiled.lanes import LanesType, widen

WIDTH = 16
_LANES = LanesType(32, WIDTH)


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
    return builder.bitcast(first, _LANES.vector.as_pointer())


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """The 16 values that start at `array[index]`, of a C-contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(address, align=4, typ=_LANES.vector)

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
        return widen(context, builder, arguments[0], types.float32, _LANES)

    return _LANES(types.float32), generate

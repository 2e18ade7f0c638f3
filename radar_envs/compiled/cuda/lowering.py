"""What numba-cuda must be told to compile the CPU's source, and the machine code of `arguments`."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.cuda import cudadecl, cudaimpl, libdevice
from numba.cuda.extending import type_callable
from numba.cuda.typing.templates import AbstractTemplate
from numba.np.numpy_support import as_dtype

from radar_envs.compiled import records
from radar_envs.compiled.cuda.arguments import Bundle, Part

_LONG = ir.IntType(64)


def numba_type(layout: Part | Bundle) -> Any:
    if isinstance(layout, Bundle):
        return types.BaseTuple.from_types([numba_type(each) for each in layout.parts], layout.kind)
    element = from_dtype(layout.dtype)
    return types.Array(element, layout.ndim, "C") if layout.ndim else element


def define_unpacking(function: Callable[..., Any], layout: Bundle) -> None:
    """Compile `function(words, thread, item)` to what `arguments.unpack` does."""
    type_callable(function)(lambda context: lambda words, thread, item: numba_type(layout))

    @cudaimpl.lower(function, types.VarArg(types.Any))
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = iter(cgutils.unpack_tuple(builder, arguments[0]))
        thread, item = (
            context.cast(builder, arguments[at], signature.args[at], types.int64) for at in (1, 2)
        )
        return _unpacked(context, builder, layout, words, (_LONG(0), thread, item))


def _unpacked(
    context: Any, builder: Any, layout: Part | Bundle, words: Iterator[Any], rows: tuple[Any, ...]
) -> Any:
    kind = numba_type(layout)
    if isinstance(layout, Bundle):
        parts = [_unpacked(context, builder, part, words, rows) for part in layout.parts]
        return context.make_tuple(builder, kind, parts)
    if not layout.ndim:
        bits = builder.trunc(next(words), ir.IntType(8 * layout.dtype.itemsize))
        stored = builder.bitcast(bits, context.get_data_type(kind))
        return context.data_model_manager[kind].from_data(builder, stored)
    address, shape = next(words), [next(words) for _ in range(layout.ndim)]
    strides = [_LONG(layout.dtype.itemsize)]
    for length in reversed(shape):
        strides.insert(0, builder.mul(strides[0], length))
    address = builder.add(address, builder.mul(rows[layout.share], strides[0]))
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides[1:], itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _each_word(builder: Any, kind: Any, *pointers: Any) -> Iterator[list[Any]]:
    """A loop over a record's words. The CPU's `memmove` would go byte by byte here."""
    size = math.gcd(8, kind.size, as_dtype(kind).alignment)
    words = [builder.bitcast(each, ir.IntType(8 * size).as_pointer()) for each in pointers]
    with cgutils.for_range(builder, _LONG(kind.size // size)) as loop:
        yield [builder.gep(each, [loop.index]) for each in words]


@cudaimpl.lower(records.assign, types.Record, types.Record)
def _assign(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    for into, source in _each_word(builder, signature.args[0], *arguments):
        builder.store(builder.load(source), into)
    return context.get_dummy_value()


@cudaimpl.lower(records.clear, types.Record)
def _clear(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    for (word,) in _each_word(builder, signature.args[0], *arguments):
        builder.store(word.type.pointee(0), word)
    return context.get_dummy_value()


@cudaimpl.lower(records.prefetch, types.Record)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.get_dummy_value()  # other threads run while one waits


@cudaimpl.lower("array.reshape", types.Array, types.Integer)
def _flattened(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Numba's own would call a C function. Only contiguous arrays get past its typing."""
    whole = context.make_array(signature.args[0])(context, builder, arguments[0])
    flat = context.make_array(signature.return_type)(context, builder)
    shape, size = [whole.nitems], whole.itemsize
    context.populate_array(
        flat, data=whole.data, shape=shape, strides=[size], itemsize=size, meminfo=None
    )
    return flat._getvalue()


def _as_integers(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_as_integers(each) for each in index])
    return index.dtype if isinstance(index, types.IntEnumMember) else index


def _take_enums(operation: Callable[..., Any]) -> None:
    """Let a member of an `IntEnum` index an array."""

    @cudadecl.register_global(operation)
    class Indexing(AbstractTemplate):
        def generic(self, given: Any, keywords: Any) -> Any:
            array, index, *value = given
            if not isinstance(array, types.Array) or _as_integers(index) == index:
                return None
            plain = array, _as_integers(index), *value
            return self.context.resolve_function_type(operation, plain, keywords)


_take_enums(operator.getitem)
_take_enums(operator.setitem)


def _floor(value: float) -> int:
    return int(libdevice.floor(value))


def _ceil(value: float) -> int:
    return int(libdevice.ceil(value))


def _sqrt(value: float) -> float:
    return math.sqrt(value)


def stand_in(value: Any) -> Any:
    """numba-cuda's own `floor` and `ceil` give floats, and its ufuncs take only arrays."""
    for usual, own in ((math.floor, _floor), (math.ceil, _ceil), (np.sqrt, _sqrt)):
        if value is usual:
            return own
    return None

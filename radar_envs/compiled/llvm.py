"""The machine code of `lanes.py` and `records.py`. No other module writes LLVM."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable, typeof_impl

from radar_envs.compiled import lanes, records

FAST_MATH = ("contract", "reassoc", "arcp", "nsz")
_WORD = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self, bits: int, width: int) -> None:
        self.number = types.float32 if bits == 32 else types.float64
        self.vector = ir.VectorType(ir.FloatType() if bits == 32 else ir.DoubleType(), width)
        super().__init__(name=f"v{width}f{bits}")  # LLVM's name for it


_DOUBLES, _SINGLES = LanesType(64, lanes.ROW_WIDTH), LanesType(32, lanes.WIDTH)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


@typeof_impl.register(records.RecordClass)
def _record_class_type(kind: Any, context: Any) -> Any:
    return types.DType(from_dtype(kind.dtype))


def _implements(function: Callable[..., Any], result_type: Callable[..., Any]) -> Any:
    """Register an emitter for `function`. `result_type` maps its arguments' types to its own."""
    type_callable(function)(lambda context: result_type)
    return lower_builtin(function, types.VarArg(types.Any))


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_WORD, len(order))(order))


def _widen(context: Any, builder: Any, value: Any, value_type: Any, kind: LanesType) -> Any:
    """`value` as lanes: a number goes into every lane."""
    if value_type == kind:
        return value
    number = context.cast(builder, value, value_type, kind.number)
    first = builder.insert_element(kind.vector(ir.Undefined), number, _WORD(0))
    return _shuffle(builder, first, [0] * kind.vector.count)


def _define_operator(operations: tuple[Callable[..., Any], ...], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, LanesType)), None)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (
            _widen(context, builder, value, kind, signature.return_type)
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return getattr(builder, instruction)(left, right, flags=FAST_MATH)

    for operation in operations:
        type_callable(operation)(lambda context: result_type)
        for other in (LanesType, types.Number):
            lower_builtin(operation, LanesType, other)(emit)
        lower_builtin(operation, types.Number, LanesType)(emit)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub, operator.isub), "fsub")
_define_operator((operator.mul, operator.imul), "fmul")
_define_operator((operator.truediv, operator.itruediv), "fdiv")


def _address(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    """A pointer to `width` entries of the first argument, from the index that the second gives."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    if isinstance(index_type, types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    else:
        parts = zip([arguments[1]], [index_type], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    index += [cgutils.intp_t(0)] * (array_type.ndim - len(index))
    if context.enable_boundscheck:
        for checked in (index, [*index[:-1], builder.add(index[-1], cgutils.intp_t(width - 1))]):
            cgutils.get_item_pointer(context, builder, array_type, array, checked, boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    element = context.get_data_type(array_type.dtype)
    stored = ir.VectorType(element, width) if width > 1 else element
    return builder.bitcast(first, stored.as_pointer())


@_implements(lanes.get, lambda table, row: _DOUBLES if table.ndim == 2 else types.float64)
def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    width = lanes.ROW_WIDTH if signature.args[0].ndim == 2 else 1
    value = builder.load(_address(context, builder, signature, arguments, width), align=4)
    return builder.fpext(value, context.get_value_type(signature.return_type))


@_implements(lanes.put, lambda table, row, value: types.none)
def _put(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if signature.args[0].ndim == 2:
        value = _widen(context, builder, arguments[2], signature.args[2], _DOUBLES)
        pointer = _address(context, builder, signature, arguments, lanes.ROW_WIDTH)
    else:
        value = context.cast(builder, arguments[2], signature.args[2], types.float64)
        pointer = _address(context, builder, signature, arguments, 1)
    builder.store(builder.fptrunc(value, pointer.type.pointee), pointer, align=4)
    return context.get_dummy_value()


@_implements(lanes.load, lambda array, index: _SINGLES)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments, lanes.WIDTH), align=4)


@_implements(lanes.store, lambda array, index, values: types.none)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = _address(context, builder, signature, arguments, lanes.WIDTH)
    builder.store(arguments[2], pointer, align=4)
    return context.get_dummy_value()


@_implements(lanes.repeat, lambda value: _SINGLES)
def _repeat(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _widen(context, builder, arguments[0], signature.args[0], _SINGLES)


@_implements(lanes.sqrt, lambda values: values)
def _sqrt(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.return_type
    shape = ir.FunctionType(kind.vector, [kind.vector])
    root = cgutils.get_or_insert_function(builder.module, shape, f"llvm.sqrt.{kind.name}")
    return builder.call(root, arguments)


@_implements(lanes.total, lambda values: values.number)
def _total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    sums, width = arguments[0], signature.args[0].vector.count
    stride = width
    while stride := stride // 2:
        sums = builder.fadd(sums, _shuffle(builder, sums, [i ^ stride for i in range(width)]))
    return builder.extract_element(sums, _WORD(0))


@_implements(records.local, lambda kind: kind.dtype)
def _local(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    memory = cgutils.alloca_once(builder, context.get_data_type(signature.return_type))
    memory.align = 32
    return memory


@_implements(records.assign, lambda into, source: types.none if into == source else None)
def _assign(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cgutils.raw_memmove(builder, *arguments, cgutils.intp_t(signature.args[0].size), 1)
    return context.get_dummy_value()


@_implements(records.clear, lambda item: types.none)
def _clear(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cgutils.memset(builder, arguments[0], cgutils.intp_t(signature.args[0].size), 0)
    return context.get_dummy_value()


@_implements(records.prefetch, lambda item: types.none)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = builder.bitcast(arguments[0], cgutils.voidptr_t)
    shape = ir.FunctionType(ir.VoidType(), [start.type, _WORD, _WORD, _WORD])
    fetch = builder.module.declare_intrinsic("llvm.prefetch", [start.type], shape)
    for offset in range(0, signature.args[0].size, 64):
        builder.call(fetch, [builder.gep(start, [_WORD(offset)]), _WORD(1), _WORD(3), _WORD(1)])
    return context.get_dummy_value()

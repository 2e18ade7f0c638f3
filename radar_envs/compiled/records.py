"""NumPy records: named fields that kernels pass by pointer and Python reads as columns."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Record = Any
Records = Any  # an array of records


def record(**fields: Any) -> np.dtype[np.void]:
    """A dtype from `name=type` or `name=(type, shape)`."""
    return np.dtype(list(fields.items()), align=True)


@intrinsic
def local(typing: Any, dtype: Any) -> Any:
    """An uninitialised record on the calling function's stack."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory = cgutils.alloca_once(builder, context.get_data_type(dtype.dtype))
        memory.align = 32
        return memory

    return dtype.dtype(dtype), emit


@intrinsic
def prefetch(typing: Any, item: Any) -> Any:
    """Start loading a record into the cache. A large batch of worlds does not stay there."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, word = builder.bitcast(arguments[0], cgutils.voidptr_t), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [start.type], shape)
        for offset in range(0, item.size, 64):
            builder.call(fetch, [builder.gep(start, [word(offset)]), word(1), word(3), word(1)])

    return types.none(item), emit

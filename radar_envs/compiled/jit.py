"""How functions are compiled. With `NUMBA_DISABLE_JIT=1`, none is."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

from radar_envs.compiled.cache import KernelCache
from radar_envs.compiled.llvm import FAST_MATH

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so reference counting (_nrt) is off: its atomics cost more than the maths.
_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": set(FAST_MATH),
    "no_cfunc_wrapper": True,
}


def _interpreted(function: Function) -> Function:
    """The random streams' integers wrap around on purpose."""
    return np.errstate(over="ignore")(function)


class _Part(CPUDispatcher):
    """Machine code to a kernel, and plain Python to Python, which has no lanes or stack records."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return _interpreted(self.py_func)(*arguments, **keywords)


def _part(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    options |= _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, _Part(function, targetoptions=options))


def compiled(function: Function) -> Function:
    """Compile a part of a kernel. Called from Python, it runs as plain Python.

    Every part is inlined. A real call would reach one copy of its code in the process that compiled
    it and another in those that load the cache, and the two would differ in their last bits.
    """
    return _part(function, forceinline=True)


def expanded(function: Function) -> Function:
    """Like `compiled`, but its source is expanded in each caller, so it can return array views."""
    return _part(function, inline="always")


def kernel(function: Function) -> Function:
    """Compile an entry point for Python to call. It releases the GIL and is cached on disk."""
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    dispatcher = numba.jit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)

"""From a kernel's source to a GPU's machine code. None of this needs a GPU, or talks to one."""

import contextlib
import functools
import hashlib
import re
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numba
import numba_cuda
from cuda.core import Linker, LinkerOptions, ObjectCode
from numba import cuda
from numba.core.registry import CPUDispatcher
from numba.cuda import codegen, dispatcher, itanium_mangler
from numba.cuda.core.compiler_lock import global_compiler_lock
from numba.cuda.cudadrv import nvrtc
from numba.cuda.descriptor import cuda_target

from radar_envs.compiled import cache
from radar_envs.compiled.cuda import arguments, lowering
from radar_envs.compiled.cuda.arguments import Bundle
from radar_envs.compiled.records import RecordClass

Capability = tuple[int, int]
Function = Callable[..., Any]


def ptx_of(function: Function, layout: Bundle, capability: Capability) -> str:
    """The kernel's PTX for a kind of card, compiled or from the cache on disk."""
    path = _cache_path(function, layout, capability)
    if not (ptx := cache.read_build(path)):
        cache.announce_compiling(function, path)
        cache.write_build(path, ptx := compile_ptx(function, layout, capability).encode())
    return ptx.decode()


def cubin_of(function: Function, layout: Bundle, capability: Capability) -> bytes:
    """Its machine code. A driver runs that, where it would refuse a newer toolkit's PTX."""
    path = _cache_path(function, layout, capability).with_suffix(".cubin")
    if not (cubin := cache.read_build(path)):
        ptx = ObjectCode.from_ptx(ptx_of(function, layout, capability).encode())
        linker = Linker(ptx, options=LinkerOptions(arch="sm_{}{}".format(*capability)))
        cache.write_build(path, cubin := bytes(linker.link("cubin").code))
    return cubin


def _cache_path(function: Function, layout: Bundle, capability: Capability) -> Path:
    target = capability, numba_cuda.__version__, nvrtc._get_nvrtc_version()
    sources = [Path(file or "") for file in (__file__, arguments.__file__, lowering.__file__)]
    return cache.build_path(function, layout, target, sources).with_suffix(".ptx")


def entry_point(function: Function, layout: Bundle) -> Function:
    """What every thread runs. Its words are the number of items, and then the arguments."""

    def unpacked(words: Any, thread: int, item: int) -> Any:
        return arguments.unpack(layout, iter(words), thread, item)

    def thread(n_items: int, words: Any) -> None:
        first = cuda.grid(1)
        for item in range(first, n_items, cuda.gridsize(1)):
            function(*unpacked(words, first, item))

    lowering.define_unpacking(unpacked, layout)
    return thread


def compile_ptx(function: Function, layout: Bundle, capability: Capability) -> str:
    words = numba.types.UniTuple(numba.int64, arguments.count_words(layout))
    with global_compiler_lock, _reading_cpu_source(capability):
        entry = entry_point(function, layout)
        ptx = cuda.compile_ptx(entry, (numba.int64, words), cc=capability)[0]
    return re.sub(r"_ZN10radar_envs\w+6threadE[0-9a-f]{16}", entry_name(function), ptx)


def entry_name(function: Function) -> str:
    """The same in every process, and plain enough for a profiler."""
    return f"radar_{function.__name__}"


@functools.cache
def _device_function(function: Function) -> Any:
    """Without fast maths, which on a GPU would also mean coarser roots, logarithms and division."""
    return cuda.jit(function, device=True, forceinline=True)


@contextlib.contextmanager
def _reading_cpu_source(capability: Capability) -> Iterator[None]:
    """Adjust numba-cuda for our kernels alone, so that a user's own compile as they always do."""
    typing = cuda_target.typing_context
    type_of, mangle = typing.resolve_value_type, itanium_mangler.mangle

    def resolve(value: Any) -> Any:
        if isinstance(value, RecordClass):
            return numba.typeof(value)
        source = value.py_func if isinstance(value, CPUDispatcher) else lowering.stand_in(value)
        return type_of(value if source is None else _device_function(source))

    def short_name(name: str, kinds: Any, **keywords: Any) -> str:
        """A full symbol spells out every field of every record, and would fill megabytes."""
        digest = hashlib.sha256(repr((name, [kind._code for kind in kinds], keywords)).encode())
        return mangle(name, ()) + digest.hexdigest()[:16]

    def modules(library: Any) -> list[Any]:
        """Each once, however many paths of calls lead to it."""
        libraries = [library]
        for each in libraries:
            libraries += sorted(each._linking_libraries - set(libraries), key=lambda x: x.name)
        return [each._module for each in libraries]

    card = types.SimpleNamespace(compute_capability=capability)
    with (
        mock.patch.object(typing, "resolve_value_type", resolve),
        mock.patch.object(itanium_mangler, "mangle", short_name),
        mock.patch.object(codegen.CUDACodeLibrary, "modules", property(modules)),
        mock.patch.object(dispatcher, "get_current_device", lambda: card),
    ):
        yield

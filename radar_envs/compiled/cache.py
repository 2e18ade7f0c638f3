"""Keeping kernels' machine code between runs.

Numba's own cache watches only the kernel's file, so it would miss a change to a callee, and it
fails on a damaged file. Here each build is one checksummed file, named after all that went into it.
"""

import contextlib
import enum
import hashlib
import pickle
import sys
import tempfile
import types
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from radar_envs.compiled.records import RecordClass
from radar_envs.runs.files import atomic_output

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_COMPILER_FILES = ("jit.py", "llvm.py")


class KernelCache(NullCache):
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        path = self._path(signature, target_context)
        if build := read_build(path):
            with contextlib.suppress(OSError, ImportError):
                return CompileResult._rebuild(target_context, *pickle.loads(build))
        announce_compiling(self._function, path)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses that only this process has
            write_build(self._path(signature, result.target_context), dumps(result._reduce()))

    def _path(self, signature: Any, target_context: Any) -> Path:
        processor = target_context.codegen().magic_tuple()
        return build_path(self._function, tuple(signature), processor)


def build_path(
    function: Any, signature: tuple[Any, ...], processor: Any, more_files: Sequence[Path] = ()
) -> Path:
    tools = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    options = numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT
    digest = hashlib.sha256(repr((tools, options, processor)).encode())
    for file in (*map(Path(__file__).with_name, _COMPILER_FILES), *more_files):
        digest.update(file.read_bytes())
    with np.printoptions(legacy=False):  # an older style would round NumPy's numbers
        for part in _describe((function, signature), set()):
            digest.update(repr(part).encode())
    folder = numba.config.CACHE_DIR or platformdirs.user_cache_dir("radar-envs")
    return Path(folder) / f"{function.__name__}-{digest.hexdigest()[:24]}.kernel"


def read_build(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        content = path.read_bytes()
        checksum, build = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum == hashlib.sha256(build).digest():
            return build
    return None


def write_build(path: Path, build: bytes) -> None:
    """A full disk costs only another compile."""
    with contextlib.suppress(OSError), atomic_output(path, overwrite=True) as partial:
        partial.write_bytes(hashlib.sha256(build).digest() + build)


def announce_compiling(function: Any, path: Path) -> None:
    name = function.__name__.strip("_").replace("_", " ")
    when = "first use only" if _is_writable(path.parent) else "no cache folder is writable"
    print(f"radar-envs: compiling '{name}' ({when}) ...", file=sys.stderr)


def _describe(value: Any, seen: set[Any]) -> Iterator[Any]:
    """The code and constants that `value` brings into a kernel, the same in every process."""
    is_compiled, value = hasattr(value, "py_func"), getattr(value, "py_func", value)
    if isinstance(value, types.FunctionType):
        yield value.__module__, value.__qualname__
        # A field may share its name with a plain function, which leads on into whole libraries.
        if value not in seen and (is_compiled or not seen or not _is_a_librarys(value)):
            seen.add(value)
            yield from _describe((value.__code__, value.__defaults__, *_used_by(value)), seen)
    elif isinstance(value, types.CodeType):
        yield value.co_code, value.co_names
        yield from _describe(value.co_consts, seen)
    elif isinstance(value, numba.types.BaseNamedTuple):
        yield from _describe((value.instance_class, *value.types), seen)
    elif isinstance(value, tuple):
        yield type(value).__name__, len(value)
        for entry in value:
            yield from _describe(entry, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, RecordClass):
        yield value.dtype
    elif isinstance(value, enum.EnumType):
        yield dict(value.__members__)
    elif isinstance(value, type):
        yield value, getattr(value, "_fields", None)
    elif isinstance(value, types.ModuleType) or (
        callable(value) and not isinstance(value, numba.types.Type)
    ):
        yield getattr(value, "__name__", type(value))
    else:
        yield sorted(value) if isinstance(value, frozenset) else value


def _is_a_librarys(function: types.FunctionType) -> bool:
    package = (function.__module__ or "").partition(".")[0]
    is_installed = "-packages" in function.__code__.co_filename
    return package != "radar_envs" and (is_installed or package in sys.stdlib_module_names)


def _used_by(function: types.FunctionType) -> Iterator[Any]:
    """Its closure, the globals that it names, and what it may name inside modules."""
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    names, scopes = _names(function.__code__), [function.__globals__]
    for scope in scopes:
        for value in (scope[name] for name in names if name in scope):
            yield value
            is_ours = isinstance(value, types.ModuleType) and value is not np
            if is_ours and not any(vars(value) is other for other in scopes):
                scopes.append(vars(value))


def _names(code: types.CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True

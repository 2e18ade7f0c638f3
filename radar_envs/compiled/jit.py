"""How functions are compiled, and where the machine code is kept between runs."""

import functools
import hashlib
import inspect
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])
_PREPARING = threading.Lock()  # threads reach a kernel together, and Numba's config is global

# Kernels never allocate, so reference counting (_nrt) is off: its atomics cost more than the maths.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}


def compiled(function: Function) -> Function:
    """Compile a step of a kernel. Only compiled code can call it.

    Every step is inlined. A real call would reach one copy of its code in the process that compiled
    it and another in those that load the cache, and the two would differ in their last bits.
    """
    jit = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, jit(function))


def pasted(function: Function) -> Function:
    """Paste the source into each caller, which lets it return views that a call could not."""
    return cast(Function, numba.njit(inline="always")(function))


def kernel(function: Function) -> Function:
    """Compile an entry point for Python to call. It releases the GIL and is cached on disk."""

    @functools.cache
    def dispatcher() -> Any:
        jitted = numba.njit(nogil=True, **_OPTIONS)(function)
        folder = _cache_folder(Path(inspect.getfile(function)).parent)
        if folder is not None:
            users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                jitted.enable_caching()
            finally:
                numba.config.CACHE_DIR = users_folder
        if folder is None or not any(folder.glob(f"*/*.{function.__name__}-*.nbi")):
            name = function.__name__.strip("_").replace("_", " ")
            when = "no cache folder is writable" if folder is None else "first use only"
            print(f"radar-envs: compiling '{name}' ({when}) ...", file=sys.stderr)
        return jitted

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        with _PREPARING:
            jitted = dispatcher()
        return jitted(*arguments)

    return cast(Function, call)


@functools.cache
def _cache_folder(source_folder: Path) -> Path | None:
    """A writable folder named after all the code that a kernel in `source_folder` can call.

    Numba itself watches only the kernel's own file, and would miss a change to a callee.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted({*source_folder.rglob("*.py"), *Path(__file__).parent.glob("*.py")}):
        digest.update(path.read_bytes())
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("radar-envs")
    folder = Path(root) / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder

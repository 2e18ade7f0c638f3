"""Telling whether a policy is still the one whose episodes an interrupted comparison kept.

`joblib.hash` would not do: it takes a function by its name, and refuses a lambda.
"""

import ast
import hashlib
import io
import pickle
import sys
import types
import uuid
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import cloudpickle

from radar_envs.runs.parallel import is_users_code


def fingerprint(work: object) -> str:
    """A digest of an object's data, and of the source files that define its code.

    These include the user's own modules that they import, and not the data files that they read.
    """
    data = io.BytesIO()
    pickler = _StablePickler(data)
    try:
        pickler.dump(work)
    except (TypeError, ValueError, RuntimeError, pickle.PicklingError):
        return uuid.uuid4().hex  # it cannot be known to be the same
    digest = hashlib.sha256(data.getvalue())
    sources = dict(pickler.sources)
    unread = list(sources.values())
    while unread:
        for module in _imported_by(unread.pop()):
            if (path := _source_file(module)) and is_users_code(path) and path not in sources:
                sources[path] = module
                unread.append(module)
    for path in sorted(sources):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _source_file(module: types.ModuleType | None) -> Path | None:
    path = Path(getattr(module, "__file__", None) or "")
    return path if path.suffix == ".py" and path.is_file() else None


def _imported_by(module: types.ModuleType) -> Iterator[types.ModuleType]:
    """The loaded modules that a user's module names in its imports."""
    path = _source_file(module)
    if not (path and is_users_code(path)):
        return
    for node in ast.walk(ast.parse(path.read_bytes())):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import that a script falls back from
                parent = resolve_name("." * node.level + (node.module or ""), module.__package__)
                names = [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
        yield from (sys.modules[name] for name in names if name in sys.modules)


class _StablePickler(cloudpickle.Pickler):
    """Leaves out what differs between runs: tensors' addresses and classes' random ids."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[Path, types.ModuleType] = {}

    def reducer_override(self, value: Any) -> Any:
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            return bytes, (value.detach().cpu().numpy().tobytes(),)
        if isinstance(value, type | types.FunctionType) and (
            source := _source_file(sys.modules.get(value.__module__))
        ):
            self.sources[source] = sys.modules[value.__module__]
            if isinstance(value, type):
                return str, (value.__qualname__,)
        return super().reducer_override(value)

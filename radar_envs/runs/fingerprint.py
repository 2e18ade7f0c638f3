"""Telling whether a policy is still the one whose episodes an interrupted comparison kept."""

import hashlib
import io
import pickle
import sys
import types
import uuid
from pathlib import Path
from typing import Any

import cloudpickle


def fingerprint(work: object) -> str:
    """A digest of an object's data, and of the source files that define its code."""
    data = io.BytesIO()
    pickler = _StablePickler(data)
    try:
        pickler.dump(work)
    except (TypeError, ValueError, RuntimeError, pickle.PicklingError):
        return uuid.uuid4().hex  # it cannot be known to be the same
    digest = hashlib.sha256(data.getvalue())
    for path in sorted(pickler.source_files):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _StablePickler(cloudpickle.Pickler):
    """Leaves out what differs between runs: tensors' addresses and classes' random ids."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.source_files: set[Path] = set()

    def reducer_override(self, value: Any) -> Any:
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            return bytes, (value.detach().cpu().numpy().tobytes(),)
        if isinstance(value, type | types.FunctionType):
            source = Path(getattr(sys.modules.get(value.__module__), "__file__", None) or "")
            if source.suffix == ".py" and source.is_file():
                self.source_files.add(source)
                if isinstance(value, type):
                    return str, (value.__qualname__,)
        return super().reducer_override(value)

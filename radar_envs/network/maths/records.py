"""Untyped records."""

from typing import Any

import numpy as np

from radar_envs.compiled.records import local, prefetch

__all__ = ["Record", "Records", "local", "prefetch", "record"]
Record = Any
Records = Any


def record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)

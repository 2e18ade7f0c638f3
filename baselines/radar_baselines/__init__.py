"""Reference policies, training, the papers' experiments and the command line."""

import importlib
from typing import TYPE_CHECKING, Any

from radar_baselines.catalog import baseline_names, load_policy

if TYPE_CHECKING:
    from radar_baselines.replay import record
    from radar_baselines.sweeps import sweep
    from radar_baselines.tuning import tune

__all__ = ["baseline_names", "load_policy", "record", "sweep", "tune"]

# Loaded on first use, so that the command line's help needs no NumPy.
_HOMES = {"record": "replay", "sweep": "sweeps", "tune": "tuning"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'radar_baselines' has no attribute '{name}'")
    return getattr(importlib.import_module(f"radar_baselines.{_HOMES[name]}"), name)

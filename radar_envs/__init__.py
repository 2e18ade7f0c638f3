"""Reinforcement-learning environments for cognitive radar. The import registers every task."""

import importlib
from typing import TYPE_CHECKING, Any

from radar_envs.network.catalog import NETWORK_TASKS
from radar_envs.registration import add_to_registries, register_task
from radar_envs.stap.catalog import STAP_TASKS
from radar_envs.tasks import TASKS
from radar_envs.version import __version__ as __version__

if TYPE_CHECKING:
    from radar_envs.custom import CustomObservation
    from radar_envs.evaluation import evaluate
    from radar_envs.network.config import Mode, TargetClass
    from radar_envs.policy import Policy

__all__ = [
    "TASKS",
    "CustomObservation",
    "Mode",
    "Policy",
    "TargetClass",
    "evaluate",
    "register_task",
]

# Loaded on first use, because some of them bring in Numba or pandas.
_HOMES = {
    "Mode": "radar_envs.network.config",
    "CustomObservation": "radar_envs.custom",
    "Policy": "radar_envs.policy",
    "TargetClass": "radar_envs.network.config",
    "evaluate": "radar_envs.evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'radar_envs' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


for _task in (*NETWORK_TASKS, *STAP_TASKS):
    add_to_registries(_task)

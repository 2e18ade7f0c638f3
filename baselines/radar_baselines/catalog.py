"""Which baselines and settings each task has, and loading any policy by name.

The command line imports this before it prints its help, so the other imports wait for first use.
"""

import importlib
import json
import os
import pkgutil
import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from radar_envs.policy import Policy
    from radar_envs.tasks import Task


def task_slug(task_id: str) -> str:
    """`radar/QuietTracking-v0` is `quiet-tracking` in the names of files and pages."""
    name = re.sub(r"-v\d+$", "", task_id.rpartition("/")[2])
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()


def shipped_weights(task_id: str, name: str) -> Path:
    """Where a learned baseline's weights lie inside the package."""
    from radar_baselines.learning.weights import SHIPPED_WEIGHTS

    return SHIPPED_WEIGHTS / f"{task_slug(task_id)}-{name}.safetensors"


def baseline_names(task: "str | Task") -> list[str]:
    """The task's baselines. A user's own task has those of the task it derives from."""
    return list(_baselines(task))


def settings_rows(task: "Task") -> list[tuple[str, str, str]]:
    """Each setting's name, default as JSON, and meaning."""
    config = task.configure()
    defaults, fields = config.model_dump(mode="json"), type(config).model_fields
    names = sorted(fields, key=lambda name: name == "threads")
    return [(name, json.dumps(defaults[name]), fields[name].description or "") for name in names]


def load_policy(name: str | os.PathLike[str], task: "str | Task") -> "Policy":
    """A baseline by its name, or else weights, a training run's folder, a saved Stable-Baselines3
    model or `module:attribute`.
    """
    from radar_envs.evaluation.agents import as_policy

    name, baselines = os.fspath(name), _baselines(task)
    path = Path(name).expanduser()
    if name in baselines:
        source = baselines[name]
        policy = (
            _trained(source, task) if isinstance(source, Path) else pkgutil.resolve_name(source)()
        )
        policy.reads_builtin_observations = True
    elif path.is_dir() and not Path(f"{path}.zip").is_file():
        policy = _trained(_weights_in(path), task)
    elif path.suffix == ".safetensors" and path.is_file():
        policy = _trained(path, task)
    elif ":" in name or path.is_file() or Path(f"{path}.zip").is_file():
        policy = as_policy(name, task)
    else:
        raise ValueError(
            f"unknown policy '{name}': it is not a file, 'module:attribute',"
            f" or one of this task's baselines ({', '.join(baselines)})"
        )
    policy.name = name
    return policy


def _baselines(task: "str | Task") -> dict[str, str | Path]:
    from radar_envs.tasks import find_task

    task = find_task(task)
    listed = importlib.import_module(f"radar_baselines.{task.family}").BASELINES[task.builtin_id]
    ppo = shipped_weights(task.builtin_id, "ppo")
    return {**listed, "ppo": ppo} if ppo.exists() else dict(listed)


def _weights_in(folder: Path) -> Path:
    found = sorted(
        [*folder.glob("weights.safetensors"), *folder.glob("seed-*/weights.safetensors")]
    )
    if not found:
        raise ValueError(f"'{folder}' holds no finished training run")
    if len(found) > 1:
        raise ValueError(f"'{folder}' holds several seeds; name one, such as '{found[0].parent}'")
    return found[0]


def _trained(path: Path, task: "str | Task") -> "Policy":
    from radar_baselines.learning.weights import load_weights
    from radar_baselines.ppo.policy import ppo_policy
    from radar_envs.tasks import find_task

    arrays, about = load_weights(path)
    task = find_task(task)
    if about.get("policy") == "ppo":
        return ppo_policy(arrays, about, task)
    if task.family != "stap":
        raise ValueError(f"'{path}' holds a {about.get('policy')}, which cannot play {task.id}")
    return pkgutil.resolve_name("radar_baselines.stap:load_trained")(path)

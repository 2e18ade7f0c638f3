"""Which baselines and settings each task has, and loading any policy by name.

The command line imports this before it prints its help, so the other imports wait for first use.
"""

import importlib
import json
import os
import pkgutil
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from radar_envs.policy import Policy
    from radar_envs.tasks import Task

# For each kind of weights that any task may have, a function of their arrays, `about` and the task.
_LOADERS = {
    "ppo": "radar_baselines.ppo.policy:ppo_policy",
    "mappo": "radar_baselines.mappo.policy:mappo_policy",
    "mappo-blind": "radar_baselines.mappo.policy:mappo_policy",
    "mappo-central": "radar_baselines.mappo.policy:mappo_policy",
}
_WEIGHTS = "weights.safetensors"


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


def load_policy(name: Any, task: "str | Task", **parameters: Any) -> "Policy":
    """A baseline by its name, or else weights, a training folder, a Stable-Baselines3 model or its
    file, or `module:attribute`. A folder with several seeds stands for them all.

    Args:
        parameters: A baseline's own, or the keywords of the class that `module:attribute` names.
            Trained weights take `transfer=True`, to play settings that they were not trained for.
            A Stable-Baselines3 model takes `env`, for its wrappers: see `as_policy`.
    """
    from radar_baselines.parameters import spelled
    from radar_envs.evaluation.agents import as_policy, import_named
    from radar_envs.tasks import find_task

    task = find_task(task)
    if not isinstance(name, str | os.PathLike):
        return as_policy(name, task, **parameters)
    name, baselines = os.fspath(name), _baselines(task)
    path = Path(name).expanduser()
    is_model = path.is_file() or Path(f"{path}.zip").is_file()
    if name in baselines:
        policy = _baseline(name, task, parameters)
        policy.reads_builtin_observations = True
        policy.group = "node" if task.multi_agent else None
    elif path.is_dir() and not is_model:
        policy = _training(path, task, parameters)
    elif path.suffix == ".safetensors" and path.is_file():
        policy = _trained(path, task, parameters)
    elif is_model or (":" in name and parameters.keys() <= {"env"}):
        _check_only("env", name, parameters)
        policy = as_policy(name, task, env=parameters.pop("env", None))
    elif ":" in name:
        policy = as_policy(import_named(name)(**parameters), task)
    else:
        raise ValueError(
            f"unknown policy '{name}': it is not a file, 'module:attribute',"
            f" or one of this task's baselines ({', '.join(baselines)})"
        )
    policy.name = spelled(name, parameters)
    return policy


def baseline_factory(name: str, task: "str | Task") -> "Callable[..., Policy] | None":
    """What makes a baseline from its parameters. A file of weights has none."""
    source = _baselines(task)[name]
    return None if isinstance(source, Path) else pkgutil.resolve_name(source)


def _baselines(task: "str | Task") -> dict[str, str | Path]:
    from radar_envs.tasks import find_task

    task = find_task(task)
    if task.family is None:
        return {}
    listed = importlib.import_module(f"radar_baselines.{task.family}").BASELINES[task.builtin_id]
    shipped = {kind: shipped_weights(task.builtin_id, kind) for kind in _LOADERS}
    return {**listed, **{kind: path for kind, path in shipped.items() if path.exists()}}


def _baseline(name: str, task: "Task", parameters: dict[str, Any]) -> "Policy":
    from radar_baselines.fit import guard
    from radar_baselines.parameters import checked_parameters

    factory = baseline_factory(name, task)
    if factory is None:
        return _trained(shipped_weights(task.builtin_id, name), task, parameters)
    own = {key: value for key, value in parameters.items() if key != "transfer"}
    policy = factory(**checked_parameters(name, factory, own))
    if hasattr(policy, "weights_for") and not parameters.get("transfer"):
        guard(policy, task)
    return policy


def _training(folder: Path, task: "Task", parameters: dict[str, Any]) -> "Policy":
    from radar_envs.evaluation.seeds import TrainingSeeds, split_name

    if (folder / _WEIGHTS).is_file():
        return _trained(folder / _WEIGHTS, task, parameters)
    runs = [path.parent for path in folder.glob(f"seed-*/{_WEIGHTS}")]
    found = {seed: run for run in runs if (seed := split_name(str(run.absolute()))[1]) is not None}
    seeds = {seed: _trained(found[seed] / _WEIGHTS, task, parameters) for seed in sorted(found)}
    if not seeds:
        raise ValueError(f"'{folder}' holds no finished training run")
    return TrainingSeeds(seeds) if len(seeds) > 1 else seeds.popitem()[1]


def _trained(path: Path, task: "Task", parameters: dict[str, Any]) -> "Policy":
    from radar_baselines.fit import check_task, guard
    from radar_baselines.learning.weights import load_weights

    _check_only("transfer", path.name, parameters)
    arrays, about = load_weights(path)
    if "policy" not in about:
        raise ValueError(f"'{path}' does not hold a trained policy")
    check_task(about, task, [*_LOADERS, *baseline_names(task)])
    if about["policy"] in _LOADERS:
        policy = pkgutil.resolve_name(_LOADERS[about["policy"]])(arrays, about, task)
    else:
        policy = pkgutil.resolve_name("radar_baselines.stap:load_trained")(path)
    if not parameters.get("transfer"):
        guard(policy, task, about)
    return policy


def _check_only(known: str, name: str, parameters: dict[str, Any]) -> None:
    if unknown := sorted(parameters.keys() - {known}):
        raise ValueError(f"'{name}' has no parameter '{unknown[0]}'; it takes only '{known}'")

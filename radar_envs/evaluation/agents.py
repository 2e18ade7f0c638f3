"""Turning whatever a user has into a `Policy`."""

import copy
import importlib
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_envs.policy import Policy
from radar_envs.tasks import Task, find_task


class FunctionPolicy(Policy):
    """Calls a function once for each agent of each world."""

    def __init__(self, function: Callable[[NDArray[np.float32]], Any], task: Task) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.central = bool(getattr(function, "central", False))
        groups = {} if self.central else task.groups()
        self._agent_shapes = [group.agent_action_space.shape for group in groups.values()]

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        batch = observations.shape[: 2 if self._agent_shapes else 1]
        rows = observations.reshape(-1, *observations.shape[len(batch) :])
        # Each is copied at once, because a function may return one array that it fills again.
        chosen = [np.asarray(self.function(row)).copy() for row in rows]
        actions = np.asarray(chosen)
        if actions.dtype.kind not in "biuf":
            raise ValueError(f"the function returned {chosen[0].tolist()!r}, which is no action")
        if self._agent_shapes and all(shape == () for shape in self._agent_shapes):
            if actions.size != len(chosen):
                raise ValueError(
                    "the function gets one agent's observation and must return one mode, not"
                    f" {chosen[0].tolist()}; to choose for all from state(), set"
                    " `function.central = True`"
                )
            return actions.reshape(batch)
        return actions.reshape(*batch, *actions.shape[1:])


def as_policy(agent: Any, task: str | Task, *, env: Any = None) -> Policy:
    """The `Policy` for any of these:

    - a `Policy`, or a class or function that makes one without arguments
    - a function from one agent's observation to its action
    - a Stable-Baselines3 model, or the path of a saved one (loading it can run code)
    - `"module:attribute"` or `"file.py:attribute"`, naming any of the above

    A Stable-Baselines3 model plays behind the wrappers of `env`, by default its own environment.
    `env` may also be a function that builds one, its `"module:attribute"`, or the path of a saved
    `VecNormalize`.
    """
    task = find_task(task)
    if isinstance(agent, str | os.PathLike):
        policy = _load(os.fspath(agent), task, env)
        policy.name = os.fspath(agent)
        return policy
    if not isinstance(agent, Policy):
        if hasattr(agent, "predict") and hasattr(agent, "observation_space"):
            from radar_envs.evaluation.sb3_models import sb3_policy

            return sb3_policy(agent, task, _environment(env))
        if callable(agent) and _is_factory(agent):
            return as_policy(agent(), task, env=env)
    if env is not None:
        raise ValueError("`env` gives a Stable-Baselines3 model its wrappers, and this is not one")
    if isinstance(agent, Policy):
        return agent
    if callable(agent):
        return FunctionPolicy(agent, task)
    raise ValueError(
        f"{agent!r} is not a policy: give a function of one observation, a Policy,"
        " a Stable-Baselines3 model or its file, or 'module:attribute'"
    )


def unused_copy(policy: Policy) -> Policy:
    """Playing changes a policy's state, and with it the fingerprint that its episodes resume by."""
    try:
        return copy.deepcopy(policy)
    except (TypeError, RuntimeError):  # it holds a lock or a connection
        return policy


def import_named(text: str) -> Any:
    """The object that `module:attribute` or `file.py:attribute` names."""
    source, _, attribute = text.rpartition(":")
    try:
        module = _module_of(Path(source).expanduser()) if source.endswith(".py") else source
        return pkgutil.resolve_name(f"{module}:{attribute}")
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise ValueError(f"cannot import '{text}': {error}") from error


def _load(text: str, task: Task, env: Any) -> Policy:
    path = Path(text).expanduser()
    if path.suffix == ".py":
        raise ValueError(f"name the policy inside the file, as in '{text}:act'")
    for file in (path, Path(f"{path}.zip")):  # SB3 adds the suffix when it saves
        if file.is_file():
            from radar_envs.evaluation.sb3_models import load_sb3_policy

            return load_sb3_policy(file, task, _environment(env))
    if ":" not in text:
        raise ValueError(
            f"the policy '{text}' is neither a file nor 'module:attribute';"
            " for a baseline, pass radar_baselines.load_policy(name, task)"
        )
    return as_policy(import_named(text), task, env=env)


def _environment(env: Any) -> Any:
    if isinstance(env, str | os.PathLike):
        if (path := Path(env).expanduser()).is_file():
            from radar_envs.evaluation.sb3_models import load_scales

            return load_scales(path)
        if ":" not in os.fspath(env):
            raise ValueError(f"env='{env}' is neither a file nor 'module:attribute'")
        env = import_named(os.fspath(env))
    return env() if callable(env) else env


def _module_of(file: Path) -> str:
    """Make a Python file importable by name, so that worker processes can load it too."""
    if not file.is_file():
        raise ImportError("there is no such file")
    if (folder := str(file.absolute().parent)) not in sys.path:
        sys.path.append(folder)
    found = getattr(importlib.import_module(file.stem), "__file__", None)
    if not (found and file.samefile(found)):
        raise ImportError(f"another module is called '{file.stem}', so rename the file")
    return file.stem


def _is_factory(agent: Callable[..., Any]) -> bool:
    """Whether it is called without an observation."""
    if inspect.isclass(agent):
        return True
    try:
        parameters = inspect.signature(agent).parameters.values()
    except ValueError:  # some built-in functions have no signature
        return False
    return all(
        each.default is not each.empty or each.kind is each.VAR_KEYWORD for each in parameters
    )

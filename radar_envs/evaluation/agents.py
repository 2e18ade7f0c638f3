"""Turning whatever a user has into a `Policy`."""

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

    def __init__(self, function: Callable[[NDArray[np.float32]], Any], team: bool) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.central = bool(getattr(function, "central", False))
        self._batch_axes = 2 if team and not self.central else 1

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        batch, own = observations.shape[: self._batch_axes], observations.shape[self._batch_axes :]
        chosen = [self.function(observation) for observation in observations.reshape(-1, *own)]
        actions = np.asarray(chosen)
        if actions.dtype.kind not in "biuf":
            raise ValueError(f"the function returned {chosen[0]!r}, which is not an action")
        if self._batch_axes == 1:
            return actions
        if actions.size != len(chosen):
            raise ValueError(
                f"the function gets one node's observation and must return one mode, not"
                f" {chosen[0]!r}; to choose for all from state(), set `function.central = True`"
            )
        return actions.reshape(batch)


def as_policy(agent: Any, task: str | Task) -> Policy:
    """The `Policy` for any of these:

    - a `Policy`, or a class or function that makes one without arguments
    - a function from one agent's observation to its action
    - a Stable-Baselines3 model, or the path of a saved one (loading it can run code)
    - `"module:attribute"` or `"file.py:attribute"`, naming any of the above
    """
    task = find_task(task)
    team = task.family == "network"
    if isinstance(agent, Policy):
        return agent
    if isinstance(agent, str | os.PathLike):
        policy = as_policy(_load(os.fspath(agent), team), task)
        policy.name = os.fspath(agent)
        return policy
    if hasattr(agent, "predict") and hasattr(agent, "observation_space"):
        from radar_envs.evaluation.sb3_models import Sb3Policy

        return Sb3Policy(agent, team)
    if callable(agent):
        return as_policy(agent(), task) if _is_factory(agent) else FunctionPolicy(agent, team)
    raise ValueError(
        f"{agent!r} is not a policy: give a function of one observation, a Policy,"
        " a Stable-Baselines3 model or its file, or 'module:attribute'"
    )


def _load(text: str, team: bool) -> Any:
    path = Path(text).expanduser()
    if path.suffix == ".py":
        raise ValueError(f"name the policy inside the file, as in '{text}:act'")
    for file in (path, Path(f"{path}.zip")):  # SB3 adds the suffix when it saves
        if file.is_file():
            from radar_envs.evaluation.sb3_models import load_sb3_policy

            return load_sb3_policy(file, team)
    source, colon, attribute = text.rpartition(":")
    if not colon:
        raise ValueError(
            f"the policy '{text}' is neither a file nor 'module:attribute';"
            " for a baseline, pass radar_baselines.load_policy(name, task)"
        )
    try:
        module = _module_of(Path(source).expanduser()) if source.endswith(".py") else source
        return pkgutil.resolve_name(f"{module}:{attribute}")
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise ValueError(f"cannot import the policy '{text}': {error}") from error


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

"""The one rule for which tasks and settings trained weights may play.

Settings that change what an observation or an action means must be as they were in training. The
others describe the world, and may differ: that is how generalisation is tested.
"""

import json
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from radar_baselines.learning.weights import load_weights
from radar_envs.policy import Policy
from radar_envs.settings import Settings
from radar_envs.tasks import TASKS, Task

FIXED_BY_TRAINING = (
    "step_s",
    "n_channels",
    "power_levels",
    "range_bins",
    "azimuth_cells",
    "elevation_cells",
    "subarrays",
    "vertical_subarrays",
    "snapshots",
    "covariance",
    "diagonal_loading_db",
    "beams",
    "vehicles",
)
# Half the step between the shipped CNNs, so that one of them fits any SCNR in their span.
SCNR_SLACK_DB = 2.5
# The supervised networks' files do not name their task.
_DEFAULT_TASK = "radar/StapLocalization-v0"

About = Mapping[str, Any]


def check_task(about: About, task: Task, kinds: Sequence[str]) -> None:
    """Weights play the tasks of their own family that have a use for their kind, among `kinds`."""
    trained_on = _trained_on(about)
    related = task.builtin_id == trained_on.id or (task.family and task.family == trained_on.family)
    if not (related and about["policy"] in kinds):
        raise ValueError(
            f"these {about['policy']} weights were trained on {trained_on.id},"
            f" and cannot play {task.id}"
        )


def check_settings(about: About, config: Settings, task: Task) -> None:
    """Refuse settings that the weights were not trained for, and say how to train some that are."""
    given = config.model_dump(mode="json")
    # A setting that is newer than the file was at its default.
    defaults = _trained_on(about).configure().model_dump(mode="json")
    trained = defaults | about.get("settings", {})
    shared = given.keys() & trained.keys()
    wrong = [name for name in FIXED_BY_TRAINING if name in shared and given[name] != trained[name]]
    if "scnr_db" in shared and (
        np.min(given["scnr_db"]) < np.min(trained["scnr_db"]) - SCNR_SLACK_DB
        or np.max(given["scnr_db"]) > np.max(trained["scnr_db"]) + SCNR_SLACK_DB
    ):
        wrong.append("scnr_db")
    if not wrong:
        return
    was, now = (
        [f"{name}={json.dumps(each[name], separators=(',', ':'))}" for name in wrong]
        for each in (trained, given)
    )
    trained_on = task.id if "task" in about else _DEFAULT_TASK
    command = ["radar-envs", "train", trained_on, "--policy", about["policy"]]
    command += [word for setting in now for word in ("--set", setting)]
    raise ValueError(
        f"these {about['policy']} weights were trained for {', '.join(was)}, not {', '.join(now)};"
        f" train some with `{shlex.join(command)} --out DIR` and give DIR as the policy, or add the"
        " parameter transfer=true to study the mismatch"
    )


def guard(policy: Policy, task: Task, about: About | None = None) -> None:
    """Make each of the policy's resets check its weights first.

    Without `about`, the policy has `weights_for(config)`, the file that it would use.
    """
    # On the instance, so that the policy keeps its type and every attribute.
    vars(policy)["reset"] = partial(_checked_reset, policy, task, about)


def _trained_on(about: About) -> Task:
    """Not through `find_task`, which would import a module that the file named."""
    if (task_id := about.get("task", _DEFAULT_TASK)) not in TASKS:
        raise ValueError(f"these weights were trained on '{task_id}', which is not registered")
    return TASKS[task_id]


def _checked_reset(
    policy: Any, task: Task, about: About | None, config: Settings | None, rngs: Any
) -> None:
    if config is not None:
        check_settings(about or load_weights(policy.weights_for(config))[1], config, task)
    type(policy).reset(policy, config, rngs)

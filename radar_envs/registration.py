"""Putting tasks in the Gymnasium and PettingZoo registries."""

import dataclasses
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from radar_envs.tasks import TASKS, Task, find_task

if TYPE_CHECKING:
    from radar_envs.custom import CustomObservation, Reward


def register_task(
    task_id: str,
    base: str | Task,
    *,
    reward: "Reward | None" = None,
    observation: "CustomObservation | None" = None,
    state: "CustomObservation | None" = None,
    summary: str | None = None,
    **defaults: Any,
) -> Task:
    """Add a task that differs from `base` in its reward, its observations or its default settings.

    `reward` maps the batched terms of `info`, and the built-in reward under `"reward"`, to a reward
    a world or a node. On a network, `observation` is each node's and `state` the fusion centre's.
    """
    from radar_envs.custom import Changes, CustomObservation

    base = find_task(base)
    if task_id in TASKS and TASKS[task_id].builtin_id == task_id:
        raise ValueError(f"'{task_id}' is a built-in task: choose another id")
    if state is not None and base.family != "network":
        raise ValueError(f"{base.id} has no `state`: pass `observation`")
    if not all(isinstance(given, CustomObservation | None) for given in (observation, state)):
        raise TypeError(
            "`observation` and `state` take radar_envs.CustomObservation(function, low, high)"
        )
    base.configure(**defaults)
    inherited = base.changes or Changes()
    task = dataclasses.replace(
        base,
        id=task_id,
        summary=summary or f"A variant of {base.id}",
        defaults={**base.defaults, **defaults},
        variant_of=base.builtin_id,
        changes=Changes(
            reward or inherited.reward,
            observation or inherited.observation,
            state or inherited.state,
        ),
    )
    add_to_registries(task)
    TASKS[task_id] = task
    return task


def add_to_registries(task: Task) -> None:
    keywords = {"task": task.id}
    gymnasium.register(
        task.id,
        entry_point="radar_envs.adapters.single:RadarEnv",
        vector_entry_point="radar_envs.adapters.vector:RadarVectorEnv",
        kwargs=keywords,
        order_enforce=False,  # the simulator makes both wrappers' checks itself
        disable_env_checker=True,
    )
    if task.family == "network":
        module = "radar_envs.adapters.multi_agent"
        pettingzoo.register("parallel", task.id, f"{module}:RadarParallelEnv", kwargs=keywords)
        pettingzoo.register("aec", task.id, f"{module}:RadarAECEnv", kwargs=keywords)

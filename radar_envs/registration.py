"""Putting tasks in the Gymnasium and PettingZoo registries."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from radar_envs.tasks import TASKS, Task, TaskId, find_task

if TYPE_CHECKING:
    from radar_envs.custom import CustomObservation, Reward
    from radar_envs.simulator import Simulator


def register_task(
    task_id: str,
    base: "str | Task | type[Simulator]",
    *,
    reward: "Reward | Mapping[str, Reward] | None" = None,
    observation: "CustomObservation | Mapping[str, CustomObservation] | None" = None,
    state: "CustomObservation | Mapping[str, CustomObservation] | None" = None,
    sensor: Callable[..., Any] | None = None,
    tracker: Callable[..., Any] | None = None,
    fixed_policies: Mapping[str, Any] | None = None,
    summary: str | None = None,
    **defaults: Any,
) -> Task:
    """Add a task made from `base`, which is another task or your own `Simulator` class.

    Args:
        reward: Maps the batched terms of `info`, and the built-in reward under `"reward"`, to a
            reward a world or an agent.
        observation: What each agent sees.
        state: What the controller of several agents sees. These three go to a task's first group,
            unless given as a dictionary by group.
        sensor, tracker: Your own stages, where the simulator has them.
        fixed_policies: A policy for each group that is to play as part of the world.
        defaults: The task's default settings.
    """
    from radar_envs.replacements import Replacements

    if task_id in TASKS and TASKS[task_id].replacements is None:
        raise ValueError(f"'{task_id}' is a built-in task: choose another id")
    if isinstance(base, str | Task):
        base = find_task(base)
        base = replace(base, variant_of=base.builtin_id, summary=f"A variant of {base.id}")
    else:
        base = _task_of_simulator(task_id, base, defaults)
    if state is not None and not base.multi_agent:
        raise ValueError(f"{base.id} has no `state`: pass `observation`")
    given = {"sensor": sensor, "tracker": tracker}
    stages = {name: stage for name, stage in given.items() if stage is not None}
    for name, stage in stages.items():
        if name not in base.simulator_type.replaceable_stages:
            raise ValueError(f"{base.id} has no `{name}` that can be replaced")
        if not callable(stage):
            raise TypeError(f"`{name}` must be a function, not {stage!r}")
    base.configure(**defaults)
    task = replace(
        base,
        id=task_id,
        summary=summary or base.summary,
        defaults={**base.defaults, **defaults},
        replacements=(base.replacements or Replacements()).updated(
            reward=reward, observation=observation, state=state, stages=stages
        ),
    )
    task = with_fixed_policies(task, fixed_policies)
    add_to_registries(task)
    return task


def with_fixed_policies(
    task: str | Task, policies: Mapping[str, Any] | None, /, **settings: Any
) -> Task:
    """The task with these groups played by policies, given in any form that `evaluate` takes.

    `settings` are those it will be built with, since they may decide which groups there are.
    """
    task = find_task(task)
    if policies is None:
        return task
    if not task.multi_agent:
        raise ValueError(f"{task.id} has a single agent, so no group's policy can be fixed")
    if not isinstance(policies, Mapping):
        raise TypeError("`fixed_policies` takes a dictionary from a group's name to its policy")

    from radar_envs.evaluation.agents import as_policy
    from radar_envs.replacements import Replacements

    own = task.replacements or Replacements()
    whole = replace(
        task, defaults={**task.defaults, **settings}, replacements=replace(own, fixed_policies={})
    )
    fixed = {group: as_policy(agent, whole) for group, agent in policies.items()}
    return replace(task, replacements=own.updated(fixed_policies=fixed))


def add_to_registries(task: Task) -> None:
    name: Any = task.id
    if task.replacements:  # a spawned worker may never have registered it
        name = TaskId(task.id)
        name.task = task
    keywords = {"task": name}
    gymnasium.register(
        task.id,
        entry_point="radar_envs.adapters.single:RadarEnv",
        vector_entry_point="radar_envs.adapters.vector:RadarVectorEnv",
        kwargs=keywords,
        order_enforce=False,  # the simulator makes both wrappers' checks itself
        disable_env_checker=True,
    )
    if task.multi_agent:
        module = "radar_envs.adapters.multi_agent"
        pettingzoo.register("parallel", task.id, f"{module}:RadarParallelEnv", kwargs=keywords)
        pettingzoo.register("aec", task.id, f"{module}:RadarAECEnv", kwargs=keywords)
    TASKS[task.id] = task


def _task_of_simulator(task_id: str, kind: Any, defaults: Mapping[str, Any]) -> Task:
    from radar_envs.replacements import Replacements
    from radar_envs.simulator import Simulator, TeamSimulator
    from radar_envs.trial import TRIAL_WORLDS, try_simulator

    if not (isinstance(kind, type) and issubclass(kind, Simulator)):
        raise TypeError(f"`base` takes a task's id or a subclass of Simulator, not {kind!r}")
    if missing := sorted(kind.__abstractmethods__):
        raise TypeError(f"{kind.__name__} must define {', '.join(missing)}")
    try_simulator(kind(kind.settings_type.parse(**defaults), TRIAL_WORLDS))
    return Task(
        task_id,
        (kind.__doc__ or kind.__name__).strip().partition("\n")[0],
        f"{kind.__module__}:{kind.__qualname__}",
        multi_agent=issubclass(kind, TeamSimulator),
        replacements=Replacements(simulator=kind),
    )

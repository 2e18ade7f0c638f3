"""Which policies can play a task under given settings."""

import sys
from collections.abc import Mapping
from typing import Any

from radar_baselines.catalog import baseline_names, load_policy
from radar_envs.evaluation.agents import unused_copy
from radar_envs.evaluation.episodes import start_episodes
from radar_envs.evaluation.seeds import TrainingSeeds
from radar_envs.extras import MissingExtraError
from radar_envs.policy import Policy, actions_of
from radar_envs.seeding import Purpose
from radar_envs.tasks import Task


def loadable_baselines(task: Task) -> dict[str, Policy]:
    """Every baseline whose libraries are installed. The others are named."""
    policies = {}
    for name in baseline_names(task):
        try:
            policies[name] = load_policy(name, task)
        except MissingExtraError as error:
            leave_out(name, error)
    return policies


def faults(
    policies: Mapping[str, Policy], task: Task, settings: Mapping[str, Any]
) -> dict[str, ValueError]:
    """Why each policy that cannot take a step here cannot."""
    simulator, found = task.build(1, **settings), {}
    simulator.reset()  # a fault of the settings is not a policy's
    for name, policy in policies.items():
        one = next(iter(policy.policies.values())) if isinstance(policy, TrainingSeeds) else policy
        try:
            start_episodes(trial := unused_copy(one), simulator, [0], 0, Purpose.TUNING)
            actions_of(trial, simulator)
        except ValueError as error:
            found[name] = error
    return found


def leave_out(name: str, reason: Exception, where: str = "") -> None:
    print(f"Leaving out '{name}'{where}: {reason}", file=sys.stderr)

"""Playing numbered episodes. An episode's number, seed and purpose fix its world."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.devices import on_host
from radar_envs.policy import Policy, actions_of, require_own_group
from radar_envs.runs.library_threads import library_threads
from radar_envs.seeding import Purpose, spawn_seeds
from radar_envs.simulator import Mask, Simulator, require_one_group
from radar_envs.tasks import Task, find_task


def start_episodes(
    policy: Policy, simulator: Simulator, indices: Sequence[int], seed: int, purpose: Purpose
) -> None:
    """Reset the simulator and the policy to the episodes `indices`, one a world."""
    require_one_group(simulator)
    require_own_group(policy, simulator)
    simulator.reset(spawn_seeds(seed, purpose, indices))
    seeds = spawn_seeds(seed, Purpose.POLICY, indices)
    policy.reset(simulator.config, [np.random.default_rng(seed) for seed in seeds])


def play(policy: Policy, simulator: Simulator) -> Iterator[Mask]:
    """Step until every episode is over, yielding after each step which worlds took it."""
    while (running := ~(simulator.terminated | simulator.truncated)).any():
        simulator.step(actions_of(policy, simulator), running)
        yield running


def run_episodes(
    policy: Policy,
    task: str | Task,
    indices: Sequence[int],
    seed: int = 0,
    purpose: Purpose = Purpose.EVALUATION,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, NDArray[np.float64]]:
    """The return and the metrics of each episode, played as one batch in this process."""
    simulator = find_task(task).build(len(indices), **(settings or {}))
    returns = np.zeros(len(indices))
    with library_threads(1):
        start_episodes(policy, simulator, indices, seed, purpose)
        for stepped in play(policy, simulator):
            returns[stepped] += on_host(simulator.reward())[stepped]
    metrics = on_host(simulator).episode_metrics()
    return {"return": returns, **{name: np.asarray(metrics[name], float) for name in metrics}}

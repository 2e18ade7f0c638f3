"""Our environments as workloads. A unit is one step of one world, with autoresets included."""

import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from benchmarks.timing import Workload
from radar_envs.simulator import Simulator, TeamSimulator

RADAR_SHARE = 0.8


def random_actions(simulator: Simulator, radar_share: float = RADAR_SHARE) -> Iterator[np.ndarray]:
    """Drawn beforehand, as the peers' are."""
    shape = (61, simulator.n_worlds, *simulator.action_space.shape)
    draws = np.random.default_rng(0).random(shape, np.float32)
    if not isinstance(simulator, TeamSimulator):
        return itertools.cycle(2 * draws - 1)
    looks = np.random.default_rng(1).integers(1, simulator.agent_action_space.n, shape, np.int8)
    return itertools.cycle((draws < radar_share) * looks)


def vector(
    task: str,
    worlds: int,
    calls: int | None = None,
    radar_share: float = RADAR_SHARE,
    **settings: Any,
) -> Workload:
    env = gymnasium.make_vec(task, worlds, autoreset_mode="SameStep", **settings)
    env.reset(seed=0)
    actions = random_actions(env.simulator, radar_share)

    def run() -> int:
        env.step(next(actions))
        return worlds

    return Workload(run, calls, env.config.threads)


def sb3(task: str, worlds: int, calls: int | None = None) -> Workload:
    from radar_envs.sb3 import make_vec_env

    env = make_vec_env(task, worlds, seed=0)
    env.reset()
    actions = random_actions(env.simulator)

    def run() -> int:
        env.step(next(actions).reshape(env.num_envs, *env.action_space.shape))
        return worlds

    return Workload(run, calls)


def single(task: str, **settings: Any) -> Workload:
    env = gymnasium.make(task, **settings)
    env.reset(seed=0)
    actions = random_actions(env.simulator)

    def run() -> int:
        if any(env.step(next(actions)[0])[2:4]):
            env.reset()
        return 1

    return Workload(run)


def parallel(env: pettingzoo.ParallelEnv, choices: np.ndarray) -> Workload:
    """Ours or a peer's. `choices` has a row a step and a column an agent."""
    env.reset(seed=0)
    actions = itertools.cycle([dict(zip(env.agents, row, strict=True)) for row in choices.tolist()])

    def run() -> int:
        env.step(next(actions))
        if not env.agents:
            env.reset()
        return 1

    return Workload(run)


def our_parallel(task: str, **settings: Any) -> Workload:
    env = pettingzoo.make("parallel", task, **settings)
    return parallel(env, np.concatenate(list(itertools.islice(random_actions(env.simulator), 61))))


def aec(task: str, **settings: Any) -> Workload:
    env = pettingzoo.make("aec", task, **settings)
    env.reset(seed=0)
    actions = random_actions(env.unwrapped.simulator)

    def run() -> int:
        for mode in next(actions)[0].tolist():
            env.last()
            env.step(mode)
        if env.last()[3]:
            env.reset()
        return 1

    return Workload(run)

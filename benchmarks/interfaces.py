"""Our environments as workloads. A unit is one step of one world, with autoresets included."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from gymnasium import spaces

from benchmarks.timing import Workload
from radar_envs.adapters.base import build_simulator

RADAR_SHARE = 0.8
_DRAWN_STEPS = 61


def random_actions(group: Any, n_worlds: int, radar_share: float = RADAR_SHARE) -> np.ndarray:
    """A row a step. They are drawn beforehand, as the peers' are."""
    shape, rng = (_DRAWN_STEPS, n_worlds, *group.action_space.shape), np.random.default_rng(0)
    space, draws = getattr(group, "agent_action_space", group.action_space), rng.random(shape, "f4")
    if isinstance(space, spaces.Discrete):
        return (draws < radar_share) * rng.integers(1, space.n, shape, np.int8)
    if isinstance(space, spaces.MultiDiscrete):
        return (draws * space.nvec).astype(int)
    return 2 * draws - 1 if isinstance(space, spaces.Box) else (draws < 0.3).astype(np.int8)


def action_cycle(simulator: Any, radar_share: float) -> Iterator[Any]:
    """Each step's actions: an array, or one by name for each of several groups."""
    if not getattr(simulator, "other_groups", ()):
        return itertools.cycle(random_actions(simulator, simulator.n_worlds, radar_share))
    groups = simulator.groups
    drawn = [random_actions(group, simulator.n_worlds, radar_share) for group in groups.values()]
    return itertools.cycle(dict(zip(groups, row, strict=True)) for row in zip(*drawn, strict=True))


def bare(task: str, worlds: int, radar_share: float = RADAR_SHARE, **settings: Any) -> Workload:
    """The simulator's step alone, with nothing handed out."""
    simulator = build_simulator(task, worlds, **settings)
    simulator.reset(range(worlds))
    actions = action_cycle(simulator, radar_share)
    step = simulator.step_groups if getattr(simulator, "other_groups", ()) else simulator.step

    def run() -> int:
        step(next(actions))
        if (ended := simulator.terminated | simulator.truncated).any():
            simulator.next_episode(ended)
        return worlds

    return Workload(run)


def vector(
    task: str,
    worlds: int,
    calls: int | None = None,
    radar_share: float = RADAR_SHARE,
    **settings: Any,
) -> Workload:
    env = gymnasium.make_vec(task, worlds, autoreset_mode="SameStep", **settings)
    env.reset(seed=0)
    actions = action_cycle(env.simulator, radar_share)

    def run() -> int:
        env.step(next(actions))
        return worlds

    return Workload(run, calls, env.config.threads)


def sb3(
    task: str,
    worlds: int,
    calls: int | None = None,
    radar_share: float = RADAR_SHARE,
    **settings: Any,
) -> Workload:
    from radar_envs.sb3 import make_vec_env

    env = make_vec_env(task, worlds, seed=0, **settings)
    env.reset()
    actions = action_cycle(env.simulator, radar_share)

    def run() -> int:
        env.step(next(actions).reshape(env.num_envs, *env.action_space.shape))
        return worlds

    return Workload(run, calls)


def single(task: str, radar_share: float = RADAR_SHARE, **settings: Any) -> Workload:
    env = gymnasium.make(task, **settings)
    env.reset(seed=0)
    actions = action_cycle(env.simulator, radar_share)

    def run() -> int:
        if any(env.step(next(actions)[0])[2:4]):
            env.reset()
        return 1

    return Workload(run)


def parallel(env: pettingzoo.ParallelEnv, choices: list[list[Any]]) -> Workload:
    """Ours or a peer's. `choices` has a row a step and a column an agent."""
    env.reset(seed=0)
    actions = itertools.cycle([dict(zip(env.agents, row, strict=True)) for row in choices])

    def run() -> int:
        env.step(next(actions))
        if not env.agents:
            env.reset()
        return 1

    return Workload(run)


def our_parallel(task: str, radar_share: float = RADAR_SHARE, **settings: Any) -> Workload:
    env = pettingzoo.make("parallel", task, **settings)
    return parallel(env, _by_agent(env.simulator.groups, radar_share))


def aec(task: str, radar_share: float = RADAR_SHARE, **settings: Any) -> Workload:
    env = pettingzoo.make("aec", task, **settings)
    env.reset(seed=0)
    actions = itertools.cycle(_by_agent(env.unwrapped.simulator.groups, radar_share))

    def run() -> int:
        for action in next(actions):
            env.last()
            env.step(action)
        if env.last()[3]:
            env.reset()
        return 1

    return Workload(run)


def _by_agent(groups: Mapping[str, Any], radar_share: float) -> list[list[Any]]:
    drawn = [random_actions(group, 1, radar_share)[:, 0] for group in groups.values()]
    return [
        [action for own in row for action in (own.tolist() if own.ndim == 1 else own)]
        for row in zip(*drawn, strict=True)
    ]

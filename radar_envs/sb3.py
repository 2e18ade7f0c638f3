"""A batch of worlds as a native Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_envs.actions import flat_choices
from radar_envs.adapters.base import SimulatorView, build_simulator
from radar_envs.adapters.infos import Info, agent_infos, world_infos
from radar_envs.extras import needs_extra
from radar_envs.seeding import Purpose, spawn_seeds
from radar_envs.simulator import Mask, Simulator, TeamSimulator, mean_reward, require_one_group
from radar_envs.tasks import Task

with needs_extra("train"):
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices


def make_vec_env(
    task: str | Task,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    central: bool = False,
    render_mode: str | None = None,
    **settings: Any,
) -> "RadarVecEnv":
    """`n_envs` worlds of a task, ready for any SB3 algorithm.

    A network has one slot a node, so one policy learns from all nodes and acts on each one's own
    observation. With `central=True` it has one slot, the fusion centre.
    """
    env = RadarVecEnv(build_simulator(task, n_envs, **settings), central, render_mode)
    env.seed(seed)
    return env


class RadarVecEnv(SimulatorView, VecEnv):
    """Resets in the same step, and reports episodes as SB3's `Monitor` does.

    Slots run world by world: node `j` of world `i` is slot `i * slots_per_world + j`.

    A world's episode is reported once, with its team's return, in a slot that moves back by one
    each time. `evaluate_policy` waits for an episode from each of the last slots, and so gets
    different ones.
    """

    def __init__(
        self, simulator: Simulator, central: bool = False, render_mode: str | None = None
    ) -> None:
        require_one_group(simulator)
        self.simulator = simulator
        self.render_mode = render_mode
        self._team = team = (
            None if central or not isinstance(simulator, TeamSimulator) else simulator
        )
        self.slots_per_world = len(team.agent_names) if team else 1
        super().__init__(
            simulator.n_worlds * self.slots_per_world,
            team.agent_observation_space if team else simulator.observation_space,
            flat_choices(team.agent_action_space if team else simulator.action_space),
        )
        self.metadata: dict[str, Any] = {**self.metadata, "render_fps": simulator.render_fps}
        self._next_seeds: list[np.random.SeedSequence] | None = None
        self._actions = np.empty(0)
        self._returns = np.zeros(
            (simulator.n_worlds, self.slots_per_world) if team else self.num_envs
        )
        self._lengths = np.zeros(simulator.n_worlds, int)
        self._episodes = [0] * simulator.n_worlds
        self._created_at_s = time.time()
        self._fix_settings()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """From the next reset on, play training worlds that no other seed or evaluation shares."""
        worlds = range(self.simulator.n_worlds)
        self._next_seeds = None if seed is None else spawn_seeds(seed, Purpose.TRAINING, worlds)
        return [seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        for each in options if isinstance(options, list) else [options]:
            self._check_options(each)

    def reset(self) -> NDArray[np.float32]:
        self.simulator.reset(self._next_seeds)
        self._next_seeds = None
        self._returns[:] = self._lengths[:] = 0
        self._episodes = [0] * self.simulator.n_worlds
        self.reset_infos = self._infos()
        self._renderer.refresh()
        return self._observations()

    def step_async(self, actions: NDArray[Any]) -> None:
        actions = np.asarray(actions)
        if actions.shape[:1] != (self.num_envs,):
            raise ValueError(
                f"expected {self.num_envs} actions, one a slot, not shape {actions.shape}"
            )
        by_world = (self.simulator.n_worlds, self.slots_per_world, *actions.shape[1:])
        self._actions = actions.reshape(by_world) if self._team else actions

    def step_wait(self) -> tuple[NDArray[np.float32], NDArray[np.float32], Mask, list[Info]]:
        simulator = self.simulator
        simulator.step(self._actions)
        rewards = self._team.agent_rewards() if self._team else simulator.reward()
        np.add(self._returns, rewards, out=self._returns)
        np.add(self._lengths, 1, out=self._lengths)
        infos = self._infos()
        ended = simulator.terminated | simulator.truncated
        dones = ended.repeat(self.slots_per_world)
        if len(finished := ended.nonzero()[0]):
            self._report_episodes(finished, infos)
            simulator.next_episode(ended)
        self._renderer.refresh()
        return self._observations(), rewards.astype(np.float32).ravel(), dones, infos

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        """One picture a world."""
        return [self._renderer.render(world) for world in range(self.simulator.n_worlds)]

    def render(self, mode: str | None = None) -> NDArray[np.uint8] | None:
        return self._renderer.render() if self.render_mode == "human" else super().render(mode)

    def close(self) -> None:
        self._renderer.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Slots have no objects of their own, so each answers with the batch's attribute."""
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set '{attr_name}' on a slot: pass settings to make_vec_env")

    def env_method(self, method_name: str, *args: Any, **keywords: Any) -> list[Any]:
        raise AttributeError(f"cannot call '{method_name}' on a slot: use the batch's `simulator`")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _observations(self) -> NDArray[np.float32]:
        if not self._team:
            return self.simulator.observe()
        observations = self._team.observe_agents()
        return observations.reshape(self.num_envs, *observations.shape[2:])

    def _infos(self) -> list[Info]:
        terms, n_worlds = self.simulator.info(), self.simulator.n_worlds
        if self._team:
            return agent_infos(terms, n_worlds, self.slots_per_world)
        return world_infos(terms, n_worlds)

    def _report_episodes(self, worlds: NDArray[np.intp], infos: list[Info]) -> None:
        observations, size = self._observations(), self.slots_per_world
        timed_out = (self.simulator.truncated & ~self.simulator.terminated).tolist()
        team = self._team
        totals = mean_reward(self._returns, team.active_agents()) if team else self._returns
        returns, lengths = totals.tolist(), self._lengths.tolist()
        elapsed_s = round(time.time() - self._created_at_s, 6)
        for world in worlds.tolist():
            episode = {"r": returns[world], "l": lengths[world], "t": elapsed_s}
            if team:
                slots = range(world * size, (world + 1) * size)
                for slot in slots:
                    infos[slot]["terminal_observation"] = observations[slot]
                    infos[slot]["TimeLimit.truncated"] = timed_out[world]
                    infos[slot] = _AgentsEnding(infos[slot])
                infos[slots[-1 - self._episodes[world] % size]].update(episode=episode)
                self._episodes[world] += 1
            else:
                info = infos[world]
                info["terminal_observation"] = observations[world]
                info["TimeLimit.truncated"] = timed_out[world]
                info["episode"] = episode
        self._returns[worlds] = self._lengths[worlds] = 0


class _AgentsEnding(dict[str, Any]):
    """A slot's last info, into which `VecMonitor` cannot write one agent's return as an episode."""

    def __setitem__(self, key: str, value: Any) -> None:
        if key != "episode":
            super().__setitem__(key, value)

    def copy(self) -> "_AgentsEnding":
        return _AgentsEnding(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _AgentsEnding, (dict(self),)

"""One world as a PettingZoo environment, with the agents of every group."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from radar_envs.actions import checked_actions
from radar_envs.adapters.base import SimulatorView, build_simulator
from radar_envs.adapters.infos import Info, agent_infos
from radar_envs.adapters.rendering import RENDER_MODES
from radar_envs.simulator import Group
from radar_envs.tasks import Task, find_task

Observations = dict[str, NDArray[np.float32]]


class RadarParallelEnv(SimulatorView, ParallelEnv):
    """Every agent lives for the whole episode. `max_cycles` truncates it early."""

    def __init__(
        self,
        task: str | Task,
        max_cycles: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if max_cycles is not None and max_cycles < 1:
            raise ValueError(f"max_cycles={max_cycles!r}: must be at least 1")
        task = find_task(task)
        if not task.multi_agent:
            raise ValueError(f"{task.id} has a single agent: make it with gymnasium.make")
        self.simulator = simulator = build_simulator(task, 1, **settings)
        self._groups: list[Group] = list(simulator.groups.values())
        self.max_cycles = max_cycles
        self.group_map = {group.group_name: list(group.agent_names) for group in self._groups}
        members = {agent: group for group in self._groups for agent in group.agent_names}
        self.possible_agents = list(members)
        self.agents: list[str] = []
        self.state_space = simulator.observation_space
        self.observation_spaces = {
            agent: group.agent_observation_space for agent, group in members.items()
        }
        self.action_spaces = {  # copies, so that each agent's samples can be seeded apart
            agent: copy.deepcopy(group.agent_action_space) for agent, group in members.items()
        }
        self.metadata = {
            "name": task.id,
            "render_modes": RENDER_MODES,
            "render_fps": simulator.render_fps,
            "is_parallelizable": True,
        }
        self.render_mode = render_mode
        self.np_random = np.random.default_rng()  # for wrappers, such as SuperSuit's frame_skip
        self._cycles = 0
        self._fix_settings()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Info]]:
        if options != {"options": 1}:  # which PettingZoo's checker passes, and expects to be let by
            self._check_options(options)
        self.simulator.reset([seed])
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        self.agents = self.possible_agents.copy()
        self._cycles = 0
        self._renderer.refresh()
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        simulator, agents = self.simulator, self.possible_agents
        self._check_names(actions)
        if len(self._groups) == 1:
            simulator.step(_stacked(actions, agents))
        else:
            groups = self.group_map
            simulator.step_groups({name: _stacked(actions, groups[name]) for name in groups})
        self._cycles += 1
        terminated = simulator.terminated.item()
        out_of_cycles = self.max_cycles is not None and self._cycles >= self.max_cycles
        truncated = simulator.truncated.item() or bool(out_of_cycles)
        if terminated or truncated:
            self.agents = []
        self._renderer.refresh()
        rewards: dict[str, float] = {}
        for group in self._groups:
            rewards.update(zip(group.agent_names, group.agent_rewards()[0].tolist(), strict=True))
        return (
            self._observations(),
            rewards,
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            self._infos(),
        )

    def state(self) -> NDArray[np.float32]:
        """What the first group's controller knows: on a network, the fusion centre."""
        self.simulator.require_reset()
        return self.simulator.observe()[0]

    def render(self, mode: str | None = None) -> Any:
        """`mode` is ignored. It is there because RLlib's wrappers pass it."""
        return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()

    def _check_names(self, actions: Mapping[str, Any]) -> None:
        _require_agents(self.agents)
        if not isinstance(actions, Mapping):
            raise ValueError(f"actions must map each agent's name to its action, not {actions!r}")
        if actions.keys() != self.action_spaces.keys():
            missing = [agent for agent in self.possible_agents if agent not in actions]
            unknown = [agent for agent in actions if agent not in self.action_spaces]
            raise ValueError(
                f"actions for unknown agents {unknown}" if unknown else f"no action for {missing}"
            )

    def _observations(self) -> Observations:
        observations: Observations = {}
        for group in self._groups:
            observations.update(zip(group.agent_names, group.observe_agents()[0], strict=True))
        return observations

    def _infos(self) -> dict[str, Info]:
        infos: dict[str, Info] = {}
        for group in self._groups:
            names = group.agent_names
            infos.update(zip(names, agent_infos(group.info(), 1, len(names)), strict=True))
        return infos


class RadarAECEnv(SimulatorView, parallel_to_aec_wrapper):
    """Agents choose in turn, and the world advances once the last has chosen."""

    env: RadarParallelEnv

    def __init__(self, task: str | Task, **keywords: Any) -> None:
        super().__init__(RadarParallelEnv(task, **keywords))
        self.simulator = self.env.simulator
        self.group_map = self.env.group_map
        self.agents: list[str] = []
        self._fix_settings()

    def _use_render_mode(self, mode: str | None) -> None:
        self.env.render_mode = mode

    @property
    def max_cycles(self) -> int | None:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, cycles: int | None) -> None:
        self.env.max_cycles = cycles

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self.env.simulator.require_reset()
        return super().agent_iter(max_iter)

    def last(self, observe: bool = True) -> Any:
        self.env.simulator.require_reset()
        return super().last(observe)

    def step(self, action: Any) -> None:
        _require_agents(self.agents)
        agent = self.agent_selection
        if not self.env.agents:
            if action is not None:
                raise ValueError(f"the episode is over, so the only action for {agent} is None")
        else:
            action = _checked_choice(agent, action, self.env.action_spaces[agent])
        super().step(action)

    def render(self, mode: str | None = None) -> Any:
        return self.env.render(mode)


def _stacked(actions: Mapping[str, Any], agents: list[str]) -> NDArray[Any]:
    try:
        return np.array([[actions[agent] for agent in agents]])
    except ValueError:
        raise ValueError(f"a group's actions must all have one shape, not {actions!r}") from None


def _checked_choice(agent: str, action: Any, space: spaces.Space[Any]) -> Any:
    """Refuse it on the agent's own turn, by the rule that the parallel form applies."""
    plain = type(space) is spaces.Discrete and isinstance(action, (int, np.integer))
    if plain and 0 <= int(action) - int(space.start) < int(space.n):  # type: ignore[attr-defined]
        return action  # the usual case needs no arrays
    try:
        return checked_actions([action], space, 1)[0]
    except ValueError:
        raise ValueError(f"{agent}'s action {action!r} is not in {space}") from None


def _require_agents(agents: list[str]) -> None:
    if not agents:
        raise ResetNeeded("step() needs a running episode: call reset() first")

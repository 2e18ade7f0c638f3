"""One network as a PettingZoo environment, with an agent a node."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from radar_envs.adapters.infos import Info, agent_infos
from radar_envs.adapters.rendering import RENDER_MODES, Renderer
from radar_envs.simulator import TeamSimulator
from radar_envs.tasks import Task, find_task

Observations = dict[str, NDArray[np.float32]]


class RadarParallelEnv(ParallelEnv):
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
        simulator = task.build(1, **settings)
        if not isinstance(simulator, TeamSimulator):
            raise ValueError(f"{task.id} has a single agent: make it with gymnasium.make")
        self.simulator = simulator
        self.config = simulator.config
        self.max_cycles = max_cycles
        self.possible_agents = list(simulator.agent_names)
        self.agents: list[str] = []
        self.state_space = simulator.observation_space
        self.observation_spaces = dict.fromkeys(
            self.possible_agents, simulator.agent_observation_space
        )
        self.action_spaces = {  # copies, so that each agent's samples can be seeded apart
            agent: copy.deepcopy(simulator.agent_action_space) for agent in self.possible_agents
        }
        self.metadata = {
            "name": task.id,
            "render_modes": RENDER_MODES,
            "render_fps": simulator.render_fps,
            "is_parallelizable": True,
        }
        self.render_mode = render_mode
        self._renderer = Renderer(simulator, render_mode)
        self._cycles = 0

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Info]]:
        self.simulator.reset([seed])
        self.agents = self.possible_agents.copy()
        self._cycles = 0
        self._renderer.refresh()
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        simulator, agents = self.simulator, self.possible_agents
        simulator.step(self._in_agent_order(actions))
        self._cycles += 1
        terminated = simulator.terminated.item()
        out_of_cycles = self.max_cycles is not None and self._cycles >= self.max_cycles
        truncated = simulator.truncated.item() or bool(out_of_cycles)
        if terminated or truncated:
            self.agents = []
        self._renderer.refresh()
        return (
            self._observations(),
            dict(zip(agents, simulator.agent_rewards()[0].tolist(), strict=True)),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            self._infos(),
        )

    def state(self) -> NDArray[np.float32]:
        """What the fusion centre knows."""
        self.simulator.require_reset()
        return self.simulator.observe()[0]

    def render(self, mode: str | None = None) -> Any:
        """`mode` is ignored. It is there because RLlib's wrappers pass it."""
        return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()

    def _in_agent_order(self, actions: Mapping[str, Any]) -> NDArray[Any]:
        _require_agents(self.agents)
        if not isinstance(actions, Mapping):
            raise ValueError(f"actions must map each agent's name to its action, not {actions!r}")
        if actions.keys() != self.action_spaces.keys():
            missing = [agent for agent in self.possible_agents if agent not in actions]
            unknown = [agent for agent in actions if agent not in self.action_spaces]
            raise ValueError(
                f"actions for unknown agents {unknown}" if unknown else f"no action for {missing}"
            )
        try:
            return np.array([[actions[agent] for agent in self.possible_agents]])
        except ValueError:
            raise ValueError(f"each agent's action must be one number, not {actions!r}") from None

    def _observations(self) -> Observations:
        return dict(zip(self.possible_agents, self.simulator.observe_agents()[0], strict=True))

    def _infos(self) -> dict[str, Info]:
        infos = agent_infos(self.simulator.info(), 1, len(self.possible_agents))
        return dict(zip(self.possible_agents, infos, strict=True))


class RadarAECEnv(parallel_to_aec_wrapper):
    """Agents choose in turn, and the world advances once the last has chosen."""

    env: RadarParallelEnv

    def __init__(self, task: str | Task, **keywords: Any) -> None:
        super().__init__(RadarParallelEnv(task, **keywords))
        self.config = self.env.config
        self.agents: list[str] = []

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
            action = action.item() if isinstance(action, np.generic) else action
            if action not in self.action_space(agent):
                raise ValueError(
                    f"{agent}'s action {action!r} is not in {self.action_space(agent)}"
                )
        super().step(action)

    def render(self, mode: str | None = None) -> Any:
        return self.env.render(mode)


def _require_agents(agents: list[str]) -> None:
    if not agents:
        raise ResetNeeded("step() needs a running episode: call reset() first")

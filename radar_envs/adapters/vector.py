"""A batch of worlds as a native Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from radar_envs.adapters.base import SimulatorView, build_simulator
from radar_envs.adapters.infos import Info
from radar_envs.adapters.rendering import RENDER_MODES
from radar_envs.simulator import Mask, Simulator, TeamSimulator, Terms, require_one_group
from radar_envs.tasks import Task


class RadarVectorEnv(SimulatorView, VectorEnv[Any, Any, Any]):
    """Returns what `SyncVectorEnv` over single environments would, in every autoreset mode.

    With `view="agents"`, observations, actions and rewards have an agent axis after the world axis.
    If there are several groups, each of the three is a dictionary by group. With `device="cuda"`,
    every array is a torch tensor on the GPU.
    """

    def __init__(
        self,
        task: str | Task,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        view: str = "central",
        **settings: Any,
    ) -> None:
        self.autoreset_mode = _parse_mode(autoreset_mode)
        if view not in ("central", "agents"):
            raise ValueError(f"view={view!r}: choose 'central' or 'agents'")
        self.simulator = build_simulator(task, num_envs, takes_gpu=True, **settings)
        self._device = self.simulator.device
        self.view = view
        self._view = _view_of(self.simulator, view)
        self.num_envs = num_envs
        self.single_observation_space = self._view.observation_space
        self.single_action_space = self._view.action_space
        self.single_state_space = self.simulator.observation_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.metadata = {
            "render_modes": RENDER_MODES,
            "render_fps": self.simulator.render_fps,
            "autoreset_mode": self.autoreset_mode,
        }
        self.render_mode = render_mode
        self._everyone = np.ones(num_envs, bool)
        self._fix_settings()

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        """World `i` gets `seed + i`. `options["reset_mask"]` picks the worlds to reset."""
        self._check_options(options, "reset_mask")
        mask = self._checked_mask((options or {}).get("reset_mask", self._everyone))
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        self.simulator.reset(seed, mask)
        self._renderer.refresh()
        return self._device.to_user((self._view.observe(), _with_masks(self._view.info(), mask)))

    def step(self, actions: Any) -> tuple[Any, Any, Mask, Mask, Info]:
        simulator, view, actions = self.simulator, self._view, self._device.from_user(actions)
        ended = simulator.terminated | simulator.truncated
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and ended.any():
            rewards = self._step_or_restart(actions, ended)
        else:
            view.step(actions)
            rewards = view.reward()
        terminated, truncated = simulator.terminated.copy(), simulator.truncated.copy()
        ended = terminated | truncated
        final = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            final = self._final_info(ended)
            simulator.next_episode(ended)
        self._renderer.refresh()
        info = _with_masks(view.info(), self._everyone) | final
        return self._device.to_user((view.observe(), rewards, terminated, truncated, info))

    def state(self) -> NDArray[np.float32]:
        """What each world's controller sees, for a central critic."""
        self.simulator.require_reset()
        return self._device.to_user(self.simulator.observe())

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._renderer.render(world) for world in range(self.num_envs))
        return self._renderer.render()

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _step_or_restart(self, actions: Any, ended: Mask) -> Any:
        if ended.all():
            rewards = self._no_rewards()
        else:
            self._view.step(actions, ~ended)
            rewards = self._view.reward()
            for values in rewards.values() if isinstance(rewards, dict) else [rewards]:
                values[ended] = 0
        self.simulator.next_episode(ended)
        return rewards

    def _no_rewards(self) -> Any:
        if self.view == "central":
            return np.zeros(self.num_envs)
        groups = self.simulator.groups
        zeros = {name: np.zeros((self.num_envs, len(groups[name].agent_names))) for name in groups}
        return zeros if len(zeros) > 1 else zeros[self.simulator.group_name]

    def _final_info(self, ended: Mask) -> Info:
        observations = self._view.observe()
        if self.view == "agents":  # whole arrays, which a learner can bootstrap from in one call
            final = {"final_obs": observations, "final_state": self.simulator.observe()}
        elif self._device.is_gpu:
            final = {"final_obs": observations}
        else:
            final = {"final_obs": np.full(self.num_envs, None, object)}
            for world in np.flatnonzero(ended).tolist():
                final["final_obs"][world] = observations[world]
        final["final_info"] = _with_masks(self._view.info(), ended)
        return final | {f"_{name}": ended.copy() for name in final}

    def _checked_mask(self, mask: Any) -> Mask:
        mask = np.asarray(self._device.from_user(mask))
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(
                f"options['reset_mask'] must be {self.num_envs} booleans, one a world,"
                f" not {mask.dtype} of shape {mask.shape}"
            )
        if not (self.simulator.has_been_reset or mask.all()):
            raise ResetNeeded("the first reset() must cover every world: leave out 'reset_mask'")
        return mask


class _Agents:
    """One group's agents, behind the methods by which a simulator serves its controller."""

    def __init__(self, group: Any) -> None:
        self._group = group
        self.observation_space = batch_space(group.agent_observation_space, len(group.agent_names))
        self.action_space = group.action_space

    def step(self, actions: Any, mask: Mask | None = None) -> None:
        self._group.step(actions, mask)

    def observe(self) -> Any:
        return self._group.observe_agents()

    def reward(self) -> Any:
        return self._group.agent_rewards()

    def info(self) -> Terms:
        return self._group.info()


class _Groups:
    """The same for several groups. In `info`, a later group's terms start with its name."""

    def __init__(self, simulator: TeamSimulator) -> None:
        self._simulator = simulator
        self._views = views = {name: _Agents(group) for name, group in simulator.groups.items()}
        self.observation_space = spaces.Dict({key: views[key].observation_space for key in views})
        self.action_space = spaces.Dict({key: views[key].action_space for key in views})

    def step(self, actions: Any, mask: Mask | None = None) -> None:
        self._simulator.step_groups(actions, mask)

    def observe(self) -> Any:
        return {name: view.observe() for name, view in self._views.items()}

    def reward(self) -> Any:
        return {name: view.reward() for name, view in self._views.items()}

    def info(self) -> Terms:
        return self._simulator.info() | {
            f"{group.group_name}_{name}": values
            for group in self._simulator.other_groups
            for name, values in group.info().items()
        }


def _view_of(simulator: Simulator, view: str) -> Any:
    if view == "central":
        require_one_group(simulator)
        return simulator
    if not isinstance(simulator, TeamSimulator):
        raise ValueError("view='agents' needs a task with several agents, and this one has one")
    return _Groups(simulator) if simulator.other_groups else _Agents(simulator)


def _with_masks(terms: Terms, mask: Mask) -> Info:
    """Gymnasium's layout: `_name` says which worlds have `name`, and the others hold zero."""
    if not mask.all():
        for values in terms.values():
            values[~mask] = 0
    return terms | {f"_{name}": mask.copy() for name in terms}


def _parse_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = [choice.value for choice in AutoresetMode]
        raise ValueError(f"autoreset_mode={mode!r}: choose from {choices}") from None

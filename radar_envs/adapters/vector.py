"""A batch of worlds as a native Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from radar_envs.adapters.infos import Info
from radar_envs.adapters.rendering import RENDER_MODES, Renderer
from radar_envs.simulator import Mask, Terms
from radar_envs.tasks import Task, find_task


class RadarVectorEnv(VectorEnv[Any, Any, Any]):
    """Returns what `SyncVectorEnv` over single environments would, in every autoreset mode."""

    def __init__(
        self,
        task: str | Task,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.autoreset_mode = _parse_mode(autoreset_mode)
        self.simulator = find_task(task).build(num_envs, **settings)
        self.config = self.simulator.config
        self.num_envs = num_envs
        self.single_observation_space = self.simulator.observation_space
        self.single_action_space = self.simulator.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.metadata = {
            "render_modes": RENDER_MODES,
            "render_fps": self.simulator.render_fps,
            "autoreset_mode": self.autoreset_mode,
        }
        self.render_mode = render_mode
        self._renderer = Renderer(self.simulator, render_mode)
        self._everyone = np.ones(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[np.float32], Info]:
        """World `i` gets `seed + i`. `options["reset_mask"]` picks the worlds to reset."""
        mask = self._checked_mask((options or {}).get("reset_mask", self._everyone))
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        self.simulator.reset(seed, mask)
        self._renderer.refresh()
        return self.simulator.observe(), _with_masks(self.simulator.info(), mask)

    def step(
        self, actions: ArrayLike
    ) -> tuple[NDArray[np.float32], NDArray[np.float64], Mask, Mask, Info]:
        simulator = self.simulator
        ended = simulator.terminated | simulator.truncated
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and ended.any():
            rewards = self._step_or_restart(actions, ended)
        else:
            simulator.step(actions)
            rewards = simulator.reward()
        terminated, truncated = simulator.terminated.copy(), simulator.truncated.copy()
        ended = terminated | truncated
        final = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            final = self._final_info(ended)
            simulator.next_episode(ended)
        self._renderer.refresh()
        info = _with_masks(simulator.info(), self._everyone) | final
        return simulator.observe(), rewards, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return tuple(self._renderer.render(world) for world in range(self.num_envs))
        return self._renderer.render()

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _step_or_restart(self, actions: ArrayLike, ended: Mask) -> NDArray[np.float64]:
        rewards = np.zeros(self.num_envs)
        if not ended.all():
            self.simulator.step(actions, ~ended)
            rewards = np.where(ended, 0.0, self.simulator.reward())
        self.simulator.next_episode(ended)
        return rewards

    def _final_info(self, ended: Mask) -> Info:
        observations = self.simulator.observe()
        final_observations = np.full(self.num_envs, None, object)
        for world in np.flatnonzero(ended).tolist():
            final_observations[world] = observations[world]
        return {
            "final_obs": final_observations,
            "_final_obs": ended.copy(),
            "final_info": _with_masks(self.simulator.info(), ended),
            "_final_info": ended.copy(),
        }

    def _checked_mask(self, mask: Any) -> Mask:
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(
                f"options['reset_mask'] must be {self.num_envs} booleans, one a world,"
                f" not {mask.dtype} of shape {mask.shape}"
            )
        if not (self.simulator.has_been_reset or mask.all()):
            raise ResetNeeded("the first reset() must cover every world: leave out 'reset_mask'")
        return mask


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

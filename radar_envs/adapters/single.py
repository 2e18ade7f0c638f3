"""One world as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from radar_envs.adapters.base import SimulatorView, build_simulator
from radar_envs.adapters.infos import Info, world_infos
from radar_envs.adapters.rendering import RENDER_MODES
from radar_envs.simulator import require_one_group
from radar_envs.tasks import Task


class RadarEnv(SimulatorView, gymnasium.Env[Any, Any]):
    """Several agents have one controller here: on a network, the fusion centre."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, task: str | Task, render_mode: str | None = None, **settings: Any) -> None:
        self.simulator = build_simulator(task, 1, **settings)
        require_one_group(self.simulator)
        self.observation_space = self.simulator.observation_space
        self.action_space = self.simulator.action_space
        self.metadata = {**self.metadata, "render_fps": self.simulator.render_fps}
        self.render_mode = render_mode
        self._fix_settings()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], Info]:
        self._check_options(options)
        super().reset(seed=seed)
        self.simulator.reset([seed])
        self._renderer.refresh()
        return self.simulator.observe()[0], world_infos(self.simulator.info(), 1)[0]

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, Info]:
        simulator = self.simulator
        simulator.step(np.asarray(action)[np.newaxis])
        self._renderer.refresh()
        return (
            simulator.observe()[0],
            simulator.reward().item(),
            simulator.terminated.item(),
            simulator.truncated.item(),
            world_infos(simulator.info(), 1)[0],
        )

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Without `force`, a setting would be left on a wrapper, where nothing reads it."""
        return super().set_wrapper_attr(name, value, force=force or name in self._fixed_names)

    def render(self) -> Any:
        return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()

"""The paper's task: one NAMF tensor in, one position out."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from radar_envs.simulator import Terms
from radar_envs.stap.config import StapSettings
from radar_envs.stap.state import Indices
from radar_envs.stap.tasks.base import METRES_PER_REWARD, StapSimulator


class Localization(StapSimulator):
    """One step. The reward is minus the Euclidean error, in hundreds of metres."""

    settings_type = StapSettings

    def __init__(self, config: StapSettings, n_worlds: int) -> None:
        super().__init__(config, n_worlds)
        self.observation_space = spaces.Box(0, self.tensor_bound, config.tensor_shape, np.float32)

    def _start(self, worlds: Indices, keys: NDArray[np.uint64]) -> None:
        super()._start(worlds, keys)
        self.scene.look(worlds)

    def _advance(self, worlds: Indices, actions: NDArray[np.float64]) -> None:
        self._answer(worlds, actions)
        self.terminated[worlds] = True

    def _observe(self) -> NDArray[np.float32]:
        return self.scene.tensors.copy()

    def reward(self) -> NDArray[np.float64]:
        return self.error_m / -METRES_PER_REWARD

    def episode_metrics(self) -> Terms:
        return {"error_m": self.error_m.copy()}

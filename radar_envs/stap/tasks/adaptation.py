"""Few-shot localization: the first targets of an episode are followed by their true position."""

import math

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from radar_envs.simulator import Terms
from radar_envs.stap.adaptation import AdaptationObservation
from radar_envs.stap.config import AdaptationSettings, CalibrationSettings
from radar_envs.stap.state import Indices
from radar_envs.stap.tasks.base import METRES_PER_REWARD, StapSimulator


class LabelledSeries(StapSimulator):
    """One site's targets in turn. A scored one earns minus its error, in hundreds of metres."""

    config: AdaptationSettings | CalibrationSettings

    def __init__(
        self, config: AdaptationSettings | CalibrationSettings, n_worlds: int, unscored: int
    ) -> None:
        super().__init__(config, n_worlds)
        size = math.prod(config.tensor_shape)
        low = np.concatenate([np.zeros(size), [-1, -1, -1, 0, 0]], dtype=np.float32)
        high = np.concatenate([np.full(size, self.tensor_bound), np.ones(5)], dtype=np.float32)
        self.observation_space = spaces.Box(low, high)
        self.steps = np.zeros(n_worlds, int)
        self._scored_error_m = np.zeros(n_worlds)
        self._length = config.targets
        self._unscored = unscored

    @property
    def _scored(self) -> NDArray[np.bool_]:
        return self.steps > self._unscored

    def _start(self, worlds: Indices, keys: NDArray[np.uint64]) -> None:
        super()._start(worlds, keys)
        self.steps[worlds] = self._scored_error_m[worlds] = 0
        self.scene.look(worlds)

    def _advance(self, worlds: Indices, actions: NDArray[np.float64]) -> None:
        self._answer(worlds, actions)
        self.steps[worlds] += 1
        self._scored_error_m[worlds] += (self.error_m * self._scored)[worlds]
        self.terminated[worlds] = self.steps[worlds] == self._length
        going_on = worlds[~self.terminated[worlds]]
        self.scene.next_targets(going_on)
        self.scene.look(going_on)
        self.answered[going_on] = False

    def _observe(self) -> NDArray[np.float32]:
        flat = np.empty((self.n_worlds, *self.observation_space.shape), np.float32, like=self.steps)
        parts = AdaptationObservation.split(self.config, flat)
        parts.tensor[:] = self.scene.tensors
        parts.has_label[:] = has_label = (self.steps > 0) & (
            self.steps <= self.config.labelled_targets
        )
        parts.label[:] = np.where(has_label[:, None], self.target_action, 0)
        parts.progress[:] = self.steps / self._length
        return flat

    def reward(self) -> NDArray[np.float64]:
        return np.where(self._scored, self.error_m / -METRES_PER_REWARD, 0.0)

    def info(self) -> Terms:
        return {**super().info(), "scored": self._scored.astype(float)}

    def episode_metrics(self) -> Terms:
        return {"error_m": self._scored_error_m / (self._length - self._unscored)}

    def caption(self, world: int) -> str:
        step = int(self.steps[world])
        phase = "labelled" if step < self.config.labelled_targets else "scored"
        last = f", last error {self.error_m[world]:,.0f} m" * (0 < step < self._length)
        return f"{super().caption(world)}, {phase} target {min(step + 1, self._length)}{last}"


class Adaptation(LabelledSeries):
    """Learn a displaced site from labelled targets, which earn nothing, and be scored there."""

    settings_type = AdaptationSettings

    def __init__(self, config: AdaptationSettings, n_worlds: int) -> None:
        super().__init__(config, n_worlds, unscored=config.labelled_targets)


class Calibration(LabelledSeries):
    """Each episode has a new array, whose errors only the labels reveal. Every target is scored."""

    settings_type = CalibrationSettings

    def __init__(self, config: CalibrationSettings, n_worlds: int) -> None:
        super().__init__(config, n_worlds, unscored=0)

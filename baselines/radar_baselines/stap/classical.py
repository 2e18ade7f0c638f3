"""Estimators that need no training."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radar_envs.policy import Policy
from radar_envs.stap.adaptation import AdaptationObservation
from radar_envs.stap.config import SearchSettings, SeriesSettings, StapSettings
from radar_envs.stap.geometry import cell_actions


class Estimator(Policy):
    """Answers each tensor on its own, in any task that shows one a step."""

    def reset(self, config: StapSettings, rngs: Sequence[np.random.Generator]) -> None:
        self.config = config

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.floating]:
        if isinstance(self.config, SeriesSettings):
            observations = AdaptationObservation.split(self.config, observations).tensor
        return self.locate(observations)

    @abstractmethod
    def locate(self, tensors: NDArray[np.float32]) -> NDArray[np.floating]:
        """A position, as an action, for each tensor."""


class Blind(Policy):
    """The middle of the area, at once: the best policy that ignores its observations."""

    def reset(self, config: StapSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._action = [0, 0, 0, 0, 0, 1] if isinstance(config, SearchSettings) else [0, 0, 0]

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.floating]:
        return np.tile(np.array(self._action, np.float32), (len(observations), 1))


class Peak(Estimator):
    """The middle of the cell with the largest NAMF (Eq 12)."""

    def locate(self, tensors: NDArray[np.float32]) -> NDArray[np.floating]:
        shape = tensors.shape[1:]
        cells = np.unravel_index(tensors.reshape(len(tensors), -1).argmax(axis=1), shape)
        return np.stack([axis[at] for axis, at in zip(cell_actions(shape), cells, strict=True)], 1)


class InterpolatedPeak(Estimator):
    """The peak's range bin, a parabola's vertex in azimuth, and the middle elevation.

    An array that is split vertically sees elevation, and then the peak's own is used.
    """

    def locate(self, tensors: NDArray[np.float32]) -> NDArray[np.floating]:
        worlds = np.arange(len(tensors))
        ranges, azimuths, elevations = cell_actions(tensors.shape[1:])
        heatmaps = tensors.mean(axis=3)
        bins, cells = np.divmod(heatmaps.reshape(len(tensors), -1).argmax(axis=1), len(azimuths))
        azimuth = azimuths[cells]
        if len(azimuths) >= 3:
            middle = cells.clip(1, len(azimuths) - 2)
            left, centre, right = (heatmaps[worlds, bins, middle + side] for side in (-1, 0, 1))
            curvature = 2 * centre - left - right
            shift = (right - left) / (2 * np.maximum(curvature, 1e-12))
            vertex = azimuths[middle] + shift * (azimuths[1] - azimuths[0])
            azimuth = np.where(curvature > 0, vertex.clip(-1, 1), azimuth)
        elevation = elevations[tensors[worlds, bins, cells].argmax(axis=1)]
        return np.stack(
            [ranges[bins], azimuth, elevation * (self.config.vertical_subarrays > 1)], 1
        )

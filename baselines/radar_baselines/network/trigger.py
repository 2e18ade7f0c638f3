"""The usual rule of adaptive radar: look when a track has grown uncertain."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from radar_envs.network.layout import DISTANCE_SCALE_M, Observation, unsquash
from radar_envs.policy import Policy


@dataclass
class CovarianceTrigger(Policy):
    """A node radiates when its tracks' uncertainty, or its count of unseen targets, is too high.

    The uncertainty is a blend of the mean and the worst track's, `worst_weight` of it the worst's.
    """

    uncertainty_m: float = 27.0
    worst_weight: float = 0.31
    undetected_targets: float = 0.25

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        mean_m = unsquash(observations[..., Observation.MEAN_UNCERTAINTY], DISTANCE_SCALE_M)
        worst_m = unsquash(observations[..., Observation.MAX_UNCERTAINTY], DISTANCE_SCALE_M)
        undetected = unsquash(observations[..., Observation.UNDETECTED_TARGETS], 1.0)
        uncertain = mean_m + self.worst_weight * (worst_m - mean_m) > self.uncertainty_m
        return np.asarray(uncertain | (undetected > self.undetected_targets))

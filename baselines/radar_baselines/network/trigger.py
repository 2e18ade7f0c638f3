"""The usual rule of adaptive radar: look when a track has grown uncertain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_envs.network.config import NetworkSettings
from radar_envs.network.layout import DISTANCE_SCALE_M, Observation, unsquash
from radar_envs.policy import Policy


@dataclass
class CovarianceTrigger(Policy):
    """A node radiates when its tracks' uncertainty, or its share of unseen targets, is too high.

    The uncertainty is a blend of the mean and the worst track's, `worst_weight` of it the worst's.
    The share is of the targets that the node's coverage holds on average.
    """

    uncertainty_m: float = 27.0
    worst_weight: Annotated[float, Field(ge=0, le=1)] = 0.31
    unseen_share: Annotated[float, Field(gt=0, le=1)] = 0.0424

    def reset(self, config: NetworkSettings, rngs: Sequence[np.random.Generator]) -> None:
        area_km2 = config.area_within_km2(config.coverage_km)
        expected = config.per_node("assumed_target_density_per_km2") * area_km2
        self._most_undetected = self.unseen_share * expected

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        mean_m = unsquash(observations[..., Observation.MEAN_UNCERTAINTY], DISTANCE_SCALE_M)
        worst_m = unsquash(observations[..., Observation.MAX_UNCERTAINTY], DISTANCE_SCALE_M)
        undetected = unsquash(observations[..., Observation.UNDETECTED_TARGETS], 1.0)
        uncertain = mean_m + self.worst_weight * (worst_m - mean_m) > self.uncertainty_m
        return np.asarray(uncertain | (undetected > self._most_undetected))

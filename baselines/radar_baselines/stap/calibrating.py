"""Calibrating an array from the labels of StapCalibration, without training."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.stap.centroid import Reading, inside_area, read_tensors
from radar_baselines.stap.median import Floats
from radar_envs.policy import Policy
from radar_envs.stap.adaptation import AdaptationObservation
from radar_envs.stap.config import CalibrationSettings
from radar_envs.stap.geometry import half_extent_m

Metres = Annotated[float, Field(gt=0, le=1000)]

_BUMP_CENTRES = np.linspace(-1, 1, 11)
_RANGE_RIPPLE_M, _RANGE_SCATTER_M = 0.5, 2.0


class SelfCalibrating(Policy):
    """`centroid`, less its errors as regularised least squares fits them to the labels so far.

    On each axis the error is an offset, plus the smooth ripple over azimuth that unequal channels
    cause beside clutter. The defaults were tuned on tuning seeds, at the task's default settings.

    Attributes:
        ripple_width: How far along azimuth the ripple stays alike, as an action.
        azimuth_ripple_m, elevation_ripple_m: The ripple's expected size.
        azimuth_scatter_m, elevation_scatter_m: What is left unexplained in a strong target.
    """

    def __init__(
        self,
        ripple_width: Annotated[float, Field(gt=0, le=2)] = 0.2,
        azimuth_ripple_m: Metres = 17.0,
        elevation_ripple_m: Metres = 11.0,
        azimuth_scatter_m: Metres = 3.0,
        elevation_scatter_m: Metres = 1.3,
    ) -> None:
        self.ripple_width = ripple_width
        self.ripple_m = np.array([_RANGE_RIPPLE_M, azimuth_ripple_m, elevation_ripple_m])
        self.scatter_m = np.array([_RANGE_SCATTER_M, azimuth_scatter_m, elevation_scatter_m])

    def reset(self, config: CalibrationSettings, rngs: Sequence[np.random.Generator]) -> None:
        self.config, self._scale_m = config, np.array(half_extent_m(config.range_bins))
        offsets = np.hypot(
            [*np.array(config.max_biases) / np.sqrt(3), 0], self.ripple_m / self._scale_m
        )
        sizes = np.column_stack(
            [offsets, np.outer(self.ripple_m / self._scale_m, _BUMP_CENTRES**0)]
        )
        # Each world's and axis's coefficients, and their covariance.
        self._fit = np.zeros((len(rngs), *sizes.shape))
        self._doubt = np.tile(sizes[:, None] ** 2 * np.eye(sizes.shape[1]), (len(rngs), 1, 1, 1))
        self._last: Reading | None = None

    def act(self, observations: NDArray[np.float32]) -> Floats:
        seen = AdaptationObservation.split(self.config, observations)
        return self.answer(read_tensors(seen.tensor, self.config), seen.label, seen.has_label)

    def answer(self, reading: Reading, label: Floats, has_label: Floats) -> Floats:
        """Take in the last target's label, and correct this one's reading."""
        if self._last is not None:
            error, pull, variance = self._predict(self._last)
            gain = has_label[:, None, None] * pull / variance[..., None]
            self._fit += gain * (self._last.position - label - error)[..., None]
            self._doubt -= gain[..., None] * pull[..., None, :]
        self._last = reading
        error, _, variance = self._predict(reading)
        return inside_area(reading.position - error, variance[:, 2])

    def _predict(self, reading: Reading) -> tuple[Floats, Floats, Floats]:
        """Each axis's expected error, its covariance with the coefficients, and its variance."""
        distances = ((reading.position[:, 1:2] - _BUMP_CENTRES) / self.ripple_width) ** 2
        bumps = np.exp(distances.min(axis=1, keepdims=True) - distances)
        bumps /= np.linalg.norm(bumps, axis=1, keepdims=True)
        basis = np.column_stack([np.ones(len(bumps)), bumps])[:, None]
        pull = np.vecdot(self._doubt, basis[:, None])
        variance = np.vecdot(pull, basis) + (self.scatter_m / self._scale_m) ** 2
        variance[:, 2] += reading.elevation_variance
        return np.vecdot(self._fit, basis), pull, variance

"""The observation of StapAdaptation and StapCalibration."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.stap.config import StapSettings

EXTRA_ENTRIES = 5


class AdaptationObservation(NamedTuple):
    """Views of the parts of flat observations, with any leading axes."""

    tensor: NDArray[np.float32]
    label: NDArray[np.float32]  # the action that would have been exact for the previous tensor
    has_label: NDArray[np.float32]
    progress: NDArray[np.float32]  # the share of the episode's targets already answered

    @classmethod
    def split(cls, config: StapSettings, flat: NDArray[np.float32]) -> "AdaptationObservation":
        tensor = flat[..., :-EXTRA_ENTRIES].reshape(*flat.shape[:-1], *config.tensor_shape)
        return cls(tensor, flat[..., -EXTRA_ENTRIES:-2], flat[..., -2], flat[..., -1])

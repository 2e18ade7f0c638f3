"""A Stable-Baselines3 feature extractor for the STAP tasks.

PPO("MlpPolicy", env, policy_kwargs=policy_kwargs())
SAC("MlpPolicy", env, policy_kwargs=policy_kwargs(), buffer_size=50_000)
"""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from radar_envs.extras import needs_extra
from radar_envs.stap.adaptation import EXTRA_ENTRIES
from radar_envs.stap.geometry import cell_actions
from radar_envs.stap.search import Plane

with needs_extra("train"):
    import torch
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
    from torch import Tensor, nn


class NamfFeatures(BaseFeaturesExtractor):
    """Convolutions score each range-azimuth cell, and a softmax turns the scores into positions.

    The features are each map's mean position, in the units of an action, and a dense summary of
    how sure the maps are. The scores start out favouring bright cells. StapAdaptation's flat
    observation does not tell its grid, so a grid other than the default needs `tensor_shape`.
    """

    centres: Tensor

    def __init__(
        self,
        observation_space: spaces.Box,
        maps: int = 4,
        width: int = 16,
        summary: int = 24,
        tensor_shape: tuple[int, int, int] = (5, 26, 21),
    ) -> None:
        super().__init__(observation_space, 2 * maps + summary)
        shape = observation_space.shape
        signed = [bool(plane.min() < 0) for plane in observation_space.low[: len(Plane) + 1]]
        self.is_search = signed == [plane is Plane.EVIDENCE for plane in Plane]
        self.tensor_shape = shape if len(shape) == 3 else tensor_shape
        if len(shape) != 3 and shape != (math.prod(tensor_shape) + EXTRA_ENTRIES,):
            raise ValueError(
                f"observations of shape {shape} do not hold a tensor of shape {tensor_shape};"
                " give features_extractor_kwargs={'tensor_shape': ...}"
            )
        grid = shape[1:] if self.is_search else self.tensor_shape[:2]
        centres = np.stack(np.meshgrid(*cell_actions(grid), indexing="ij"))
        self.register_buffer("centres", torch.tensor(centres, dtype=torch.float32), False)
        self.scores = nn.Sequential(
            nn.Conv2d(6 if self.is_search else 4, width, 3, padding="same"),
            nn.SiLU(),
            nn.Conv2d(width, maps, 1),
        )
        self.log_sharpness = nn.Parameter(torch.zeros(maps, 1))
        self.summary = nn.Sequential(nn.Linear(4 * maps + 1, summary), nn.Tanh())

    def forward(self, observations: Tensor) -> Tensor:
        planes, brightness, progress = self._read(observations)
        places = self.centres.expand(len(planes), -1, -1, -1)
        inputs = torch.cat([planes, places], dim=1).contiguous(memory_format=torch.channels_last)
        scores = self.scores(inputs).flatten(2)
        scores = (scores + brightness.flatten(1)[:, None]) * self.log_sharpness.exp()
        weights, centres = scores.softmax(dim=2), self.centres.flatten(1)
        means = weights @ centres.T
        variance = (weights @ centres[1].square() - means[..., 1].square()).clamp(min=0)
        sureness = (variance + 1e-3).log() / 2 + 1.5, scores.logsumexp(dim=2).asinh() - 2.5
        summary = self.summary(torch.cat([means.flatten(1), *sureness, progress], dim=1))
        return torch.cat([means.flatten(1), summary], dim=1)

    def _read(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Planes over range and azimuth, each cell's brightness, and the episode's progress."""
        if self.is_search:
            evidence, exposure = observations[:, Plane.EVIDENCE], observations[:, Plane.EXPOSURE]
            excess = evidence / (exposure + 0.1).sqrt()
            planes = torch.stack([evidence, excess, exposure.sqrt(), exposure.neg().exp()], dim=1)
            return 2 * planes, 6 * excess, 3 * observations[:, Plane.PROGRESS, :1, 0]
        flat = observations.flatten(1)
        heatmaps = flat[:, : math.prod(self.tensor_shape)].unflatten(1, self.tensor_shape).mean(3)
        progress = flat[:, -1:] * (observations.ndim == 2)
        return torch.stack([heatmaps / 4, (heatmaps.relu() + 0.1).log()], dim=1), heatmaps, progress


def policy_kwargs(**others: Any) -> dict[str, Any]:
    """SB3's `policy_kwargs` with this extractor. Each model needs its own, as SAC writes to it."""
    return {"features_extractor_class": NamfFeatures, **others}

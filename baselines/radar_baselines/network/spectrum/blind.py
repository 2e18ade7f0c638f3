"""Policies that know the clock and the layout, and no measurement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.network.blind import NodeDraws
from radar_baselines.network.spectrum.planning import (
    assign_channels,
    couplings,
    node_rows,
    squared_gaps_m2,
)
from radar_envs.network.spectrum.config import SpectrumSettings
from radar_envs.policy import Policy

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass
class RandomHop(Policy):
    """At each step a node radiates with probability `share`, on any channel."""

    share: Share = 1.0

    def reset(self, config: SpectrumSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._draws, self._n_channels = NodeDraws(rngs, config.node_slots), config.n_channels

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        return (next(self._draws) < self.share) * (
            1 + (self._n_channels * next(self._draws)).astype(int)
        )


@dataclass
class FixedChannel(Policy):
    """Each node keeps the channel of a plan that puts those who share one far apart.

    It radiates with probability `share`, and reads only the positions in `state()`.
    """

    share: Share = 1.0

    central = True

    def reset(self, config: SpectrumSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._config, self._draws = config, NodeDraws(rngs, config.node_slots)
        self._plan: Any = None

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        config = self._config
        if self._plan is None:
            coupled = couplings(squared_gaps_m2(node_rows(observations, config), config), config)
            everyone = np.ones(coupled.shape[:2], bool)
            clear = np.zeros((*everyone.shape, self._width))
            self._plan = assign_channels(everyone, clear, coupled, sweeps=4)
        return (next(self._draws) < self.share) * (1 + self._channels())

    @property
    def _width(self) -> int:
        """How many channels the plan uses."""
        return self._config.n_channels

    def _channels(self) -> Any:
        return self._plan


@dataclass
class PlannedHop(FixedChannel):
    """Such a plan within a block of channels, shifted by one random amount at each step.

    Attributes:
        block_share: Of the channels, that the block holds.
        stride_share: Of the channels, that it moves at each step, which keeps ahead of a follower.
    """

    block_share: Annotated[float, Field(gt=0, le=1)] = 0.47
    stride_share: Share = 0.214

    def reset(self, config: SpectrumSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        self._step = 0

    @property
    def _width(self) -> int:
        return max(round(self.block_share * self._config.n_channels), 1)

    def _channels(self) -> Any:
        self._step += 1
        n_channels, width = self._config.n_channels, self._width
        within = (self._plan + (width * next(self._draws)[:, :1]).astype(int)) % width
        return (within + int(self._step * self.stride_share * n_channels)) % n_channels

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
            everyone, clear = (
                np.ones(coupled.shape[:2], bool),
                np.zeros((*coupled.shape[:2], config.n_channels)),
            )
            self._plan = assign_channels(
                np.full(everyone.shape, -1), everyone, clear, coupled, sweeps=4
            )
        return (next(self._draws) < self.share) * (1 + self._channels())

    def _channels(self) -> Any:
        return self._plan


class PlannedHop(FixedChannel):
    """The same plan, with all channels shifted by one random amount at each step."""

    def _channels(self) -> Any:
        n_channels = self._config.n_channels
        return (self._plan + (n_channels * next(self._draws)[:, :1]).astype(int)) % n_channels

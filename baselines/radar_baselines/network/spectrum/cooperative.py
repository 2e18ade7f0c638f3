"""Cooperative sensing: nodes with little to see listen, and the rest go by their reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.network.blind import NodeDraws
from radar_baselines.network.spectrum.blind import Share
from radar_baselines.network.spectrum.planning import scan_worth_m
from radar_envs.network.layout import unsquash
from radar_envs.network.spectrum.config import SpectrumSettings
from radar_envs.network.spectrum.layout import (
    AGE_SCALE_S,
    LOUDEST_DB,
    Channel,
    Spectrum,
    channels_of,
)
from radar_envs.policy import Policy

Weight = Annotated[float, Field(ge=0)]


@dataclass
class Cooperative(Policy):
    """Each node acts on its own view, and takes the channel where it expects the least noise.

    Attributes:
        listen_m: The worth of a scan at which a node is as likely to listen as not.
        stale_m_s: What each second of the reports' age adds to that.
        search_m, doubt_m: The worth of an unseen target, and of a track as likely gone as not.
        own_share: The weight of the level that it has just measured, against the reports.
        crowding: The weight of the radars' reported level, against the jammers'.
        restlessness_db: What it expects a follower to add on its last channel.
        margin_db: It may take any channel within this much of the quietest.
    """

    listen_m: Weight = 3.1
    stale_m_s: Weight = 1.3
    search_m: Weight = 375.0
    doubt_m: Weight = 17.0
    own_share: Share = 0.33
    crowding: Weight = 0.014
    restlessness_db: Weight = 0.63
    margin_db: Weight = 11.2

    def reset(self, config: SpectrumSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._shape = len(rngs), config.node_slots, config.n_channels
        self._listening = NodeDraws(rngs, config.node_slots)
        self._choosing = NodeDraws(rngs, config.node_slots * config.n_channels)

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        rows = channels_of(observations, self._shape[2])
        levels = (
            rows[..., Channel.REPORTED_JAMMING] + self.crowding * rows[..., Channel.REPORTED_RADARS]
        )
        levels += (
            self.own_share * (rows[..., Channel.AGE] == 0) * (rows[..., Channel.LEVEL] - levels)
        )
        levels_db = LOUDEST_DB * levels + self.restlessness_db * rows[..., Channel.IN_USE]
        levels_db = levels_db + self.margin_db * next(self._choosing).reshape(self._shape)
        age_s = unsquash(observations[..., Spectrum.REPORT_AGE], AGE_SCALE_S)
        even_m = self.listen_m + self.stale_m_s * np.minimum(age_s, 10 * AGE_SCALE_S)
        worth_m = scan_worth_m(observations, self.search_m, self.doubt_m)
        listens = next(self._listening) * (even_m**4 + worth_m**4) < even_m**4
        return ~listens * (1 + levels_db.argmin(axis=-1))

"""A central scheduler: a few scouts listen, and the rest get channels by what they heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.network.blind import NodeDraws
from radar_baselines.network.spectrum.blind import Share
from radar_baselines.network.spectrum.planning import (
    assign_channels,
    couplings,
    node_rows,
    scan_worth_m,
    squared_gaps_m2,
)
from radar_envs.network.spectrum.config import SpectrumSettings
from radar_envs.network.spectrum.layout import Channel, channels_of, noise_rise
from radar_envs.network.watch.layout import Entry
from radar_envs.policy import Policy


@dataclass
class Coordinated(Policy):
    """The nodes whose looks are worth least listen. The others share the channels heard to be free.

    A radiating node's measurement counts too, less the interference that the plan put there.

    Attributes:
        scout_share: Of the nodes, that listen.
        search_m: The worth of finding an unseen target, beside a metre of a track's uncertainty.
        doubt_m: The same for checking a track that is as likely gone as not.
        memory: The share of its older estimate of the jamming that a measurement leaves.
        restlessness: The jamming that a node expects on its last channel, if a follower is near.
    """

    scout_share: Share = 0.24
    search_m: float = 610.0
    doubt_m: float = 150.0
    memory: Share = 0.12
    restlessness: Annotated[float, Field(ge=0)] = 0.21

    central = True

    def reset(self, config: SpectrumSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._config, self._coupled, self._draws = (
            config,
            np.zeros(0),
            NodeDraws(rngs, config.node_slots),
        )
        self._levels = np.zeros((len(rngs), config.node_slots, config.n_channels))

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        config, rows = self._config, node_rows(observations, self._config)
        if not self._coupled.size:
            gaps_m2 = squared_gaps_m2(rows, config)
            self._coupled, self._nearness = (
                couplings(gaps_m2, config),
                1e6 / gaps_m2 + np.eye(config.node_slots),
            )
        channels = channels_of(rows, config.n_channels)
        used, is_node = channels[..., Channel.IN_USE] > 0, rows[..., Entry.ACTIVE] > 0
        measured = (channels[..., Channel.AGE] == 0) & is_node[..., None]
        levels = np.log(
            np.maximum(noise_rise(channels[..., Channel.LEVEL]) - self._coupled @ used, 1)
        )
        weights = self._nearness @ measured
        nearby = (self._nearness @ (levels * measured)) / (weights + 1e-30)
        self._levels += (weights > 0) * (1 - self.memory) * (nearby - self._levels)

        worth = scan_worth_m(rows, self.search_m, self.doubt_m) + 1e-6 * next(self._draws)
        ranks = np.where(is_node, worth, np.inf).argsort(axis=1).argsort(axis=1)
        radiating = is_node & (
            ranks >= np.floor(self.scout_share * is_node.sum(axis=1, keepdims=True))
        )
        jamming = np.expm1(self._levels) + self.restlessness * used
        return radiating * (1 + assign_channels(radiating, jamming, self._coupled, sweeps=1))

"""What a look is worth, in metres of GOSPA summed over the targets and the steps to come."""

from typing import Any

import numpy as np

from radar_envs.network.layout import unsquash
from radar_envs.network.watch.config import WatchSettings
from radar_envs.network.watch.layout import (
    IDLE_SCALE_S,
    UNSEEN_SCALE,
    Action,
    Entry,
    Sector,
    sectors_of,
)


class Search:
    """The worth of finding new targets, for a policy with these parameters.

    Attributes:
        search_m: The worth of detecting one unseen target now.
        shared_weight: How much of that counts where another node is better placed.
        round_weight: The same for an all-round scan.
    """

    search_m: float
    shared_weight: float
    round_weight: float

    def search_worth_m(self, entries: Any) -> Any:
        """For each node, of scanning all round and then of lighting each sector."""
        sectors = sectors_of(entries)
        unseen, own = (
            unsquash(sectors[..., each], UNSEEN_SCALE)
            for each in (Sector.UNSEEN, Sector.OWN_UNSEEN)
        )
        all_round = self.round_weight * unsquash(
            entries[..., Entry.ROUND_UNSEEN, None], UNSEEN_SCALE
        )
        return self.search_m * np.concatenate(
            [all_round, own + self.shared_weight * (unseen - own)], axis=-1
        )


def price_of_a_look_m(config: WatchSettings) -> float:
    price_m = config.radar_price_m * config.power_levels[0] + config.exposure_price_m / 2
    return price_m * max(config.mean_targets, 1.0) / config.n_nodes


def is_waiting(entries: Any, config: WatchSettings) -> Any:
    """Whether a node's last look is probably still on its way, so that the picture lacks it."""
    idle_s = unsquash(entries[..., Entry.TIME_SINCE_RADAR], IDLE_SCALE_S)
    return idle_s < config.latency_median_s - config.step_s / 2


def best_action(worth_m: Any, entries: Any, config: WatchSettings) -> Any:
    pays = (worth_m.max(axis=-1) > price_of_a_look_m(config)) & ~is_waiting(entries, config)
    return np.where(pays, Action.ALL_ROUND + worth_m.argmax(axis=-1), Action.LISTEN)

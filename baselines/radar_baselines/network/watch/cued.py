"""Each node points where its own observation says that a look would pay."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.network.watch.worth import Search, best_action
from radar_envs.network.layout import unsquash
from radar_envs.network.watch.config import WatchSettings
from radar_envs.network.watch.layout import UNCERTAINTY_SCALE_M, Entry, Sector, sectors_of
from radar_envs.policy import Policy


@dataclass
class Cued(Search, Policy):
    """To the worth of searching, it adds that of the tracks which it is best placed to see.

    Attributes:
        track_weight: The worth of each metre of a track's uncertainty beyond `sharp_m`.
        doubt_m: The worth of checking a track that is as likely gone as not.
        bearing_m: The worth of following a bearing that no track explains.
    """

    search_m: float = 800.0
    shared_weight: Annotated[float, Field(ge=0, le=1)] = 0.3
    round_weight: float = 0.8
    track_weight: float = 3.5
    sharp_m: float = 20.0
    doubt_m: float = 130.0
    bearing_m: float = 10.0

    def reset(self, config: WatchSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._config = config

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        sectors = sectors_of(observations)
        sigma_m, doubt = (
            unsquash(
                np.concatenate([observations[..., whole, None], sectors[..., part]], axis=-1), scale
            )
            for whole, part, scale in (
                (Entry.ROUND_UNCERTAINTY, Sector.OWN_UNCERTAINTY, UNCERTAINTY_SCALE_M),
                (Entry.ROUND_DOUBT, Sector.OWN_DOUBT, 1.0),
            )
        )
        worth_m = self.search_worth_m(observations) + self.doubt_m * doubt
        worth_m += self.track_weight * np.maximum(sigma_m - self.sharp_m, 0)
        worth_m[..., 1:] += self.bearing_m * unsquash(sectors[..., Sector.LOOSE_BEARINGS], 1.0)
        return best_action(worth_m, observations, self._config)

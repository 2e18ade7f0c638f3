"""The paper's policies on a watch, where to radiate is to scan all round."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.network import paper
from radar_baselines.network.blind import NodeDraws
from radar_envs.network.watch.layout import N_ENTRIES


@dataclass
class _Thinned:
    """The paper's rules know no price, so only `duty` of the scans that they ask for are made."""

    duty: Annotated[float, Field(ge=0, le=1)] = 0.056

    def reset(self, config: Any, rngs: Any) -> None:
        super().reset(config, rngs)  # type: ignore[misc]
        self._kept = NodeDraws(rngs, config.node_slots)

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        return super().act(observations) & (next(self._kept) < self.duty)  # type: ignore[misc]


class Ucb(_Thinned, paper.Ucb):
    n_entries = N_ENTRIES


class AgeWeighted(_Thinned, paper.AgeWeighted):
    pass

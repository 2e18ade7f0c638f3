"""Policies that know the clock, the layout and the terrain, and no measurement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.network.watch.worth import Search, best_action
from radar_envs.network.layout import split_state
from radar_envs.network.watch.config import WatchSettings
from radar_envs.network.watch.layout import N_ENTRIES, N_SECTORS, Action, Entry
from radar_envs.policy import Policy

_SECTOR_STRIDE = 3  # visits all eight, and puts each far from the last
Switch = Annotated[int, Field(ge=0, le=1)]


class ListenOnly(Policy):
    """No node ever radiates."""

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.int8]:
        return np.full(observations.shape[:2], Action.LISTEN, np.int8)


@dataclass
class Periodic(Policy):
    """The nodes take turns to look once in every `period` steps.

    With `sectors`, each look lights the node's next sector, and otherwise it scans all round.
    All nodes look in the first `opening` steps, to find the targets that are already there.
    """

    period: Annotated[int, Field(ge=1)] = 10
    sectors: Switch = 0
    opening: Annotated[int, Field(ge=0)] = 0

    def reset(self, config: WatchSettings, rngs: Sequence[np.random.Generator]) -> None:
        nodes, self._step = np.arange(config.node_slots), -1
        # Steps of the golden ratio keep neighbours' turns apart.
        self._phases = np.argsort(np.argsort(nodes * 0.618034 % 1)) * self.period // len(nodes)
        self._looks = nodes.copy()

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        self._step += 1
        due = ((self._step + self._phases) % self.period == 0) | (self._step < self.opening)
        self._looks += due
        return np.broadcast_to(due * _look(self._looks, self.sectors), observations.shape[:2])


@dataclass
class StaticCover(Policy):
    """It leaves `share` of the nodes on: those that, chosen one by one, are nearest to the region.

    With `sectors`, each sweeps its sectors in turn. It reads only the positions in `state()`.
    """

    share: Annotated[float, Field(ge=0, le=1)] = 0.02
    sectors: Switch = 1

    central = True

    def reset(self, config: WatchSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._config, self._step = config, -1

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        self._step += 1
        if self._step == 0:
            nodes = split_state(observations, self._config.node_slots, N_ENTRIES).nodes
            self._on = np.stack([self._choose(rows) for rows in nodes])
        return self._on * _look(self._step + np.arange(self._on.shape[1]), self.sectors)

    def _choose(self, rows: NDArray[np.float32]) -> NDArray[np.bool_]:
        on, count = np.zeros(len(rows), bool), np.count_nonzero(rows[:, Entry.ACTIVE])
        axis = (np.arange(side := 3 * int(np.sqrt(count)) + 3) + 0.5) / side
        points = (axis[:, None] + 1j * axis).ravel().astype(np.complex64)
        gaps = np.abs(
            (rows[:count, N_ENTRIES] + 1j * rows[:count, N_ENTRIES + 1])[:, None] - points
        )
        nearest = np.full(len(points), np.inf, np.float32)
        for _ in range(round(self.share * count)):
            best = np.minimum(gaps, nearest).sum(axis=1).argmin()
            on[best], nearest = True, np.minimum(nearest, gaps[best])
        return on


@dataclass
class BlindSearch(Search, Policy):
    """A node looks wherever enough targets should have arrived since any radar last did.

    It reads only the map of unseen targets, which follows from the looks and no measurement.
    """

    search_m: float = 4000.0
    shared_weight: Annotated[float, Field(ge=0, le=1)] = 0.146
    round_weight: float = 0.8

    def reset(self, config: WatchSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._config = config

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        return best_action(self.search_worth_m(observations), observations, self._config)


def _look(turns: Any, sectors: int) -> Any:
    return (
        Action.SECTOR + _SECTOR_STRIDE * turns % N_SECTORS
        if sectors
        else Action.ALL_ROUND + 0 * turns
    )

"""Policies that ignore their observations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_envs.network.config import NetworkSettings
from radar_envs.policy import Policy

_DRAWS_AHEAD = 50


class NodeDraws(Iterator[NDArray[np.float64]]):
    """A uniform draw for every node at each step, each world's from its own generator."""

    def __init__(self, rngs: Sequence[np.random.Generator], node_slots: int) -> None:
        self._rngs, self._shape = rngs, (_DRAWS_AHEAD, node_slots)
        self._ahead: list[NDArray[np.float64]] = []

    def __next__(self) -> NDArray[np.float64]:
        if not self._ahead:
            self._ahead = list(np.stack([rng.random(self._shape) for rng in self._rngs], axis=1))
        return self._ahead.pop()


class RadarOnly(Policy):
    """Every node always radiates."""

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        return np.ones(observations.shape[:2], bool)


@dataclass
class RandomRadar(Policy):
    """Each node radiates with a fixed probability."""

    share: Annotated[float, Field(ge=0, le=1)] = 0.8

    def reset(self, config: NetworkSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._draws = NodeDraws(rngs, config.node_slots)

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        return next(self._draws) < self.share


@dataclass
class Periodic(Policy):
    """Each node radiates for `burst` steps in every `period`, the nodes taking turns.

    All radiate for the first `opening` steps of an epoch, to find its new targets.
    """

    period: Annotated[int, Field(ge=1)] = 5
    burst: Annotated[int, Field(ge=0)] = 2
    opening: Annotated[int, Field(ge=0)] = 3

    def reset(self, config: NetworkSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._steps_per_epoch, self._step = config.steps_per_epoch, 0

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        step, self._step = self._step, (self._step + 1) % self._steps_per_epoch
        turn = (step + np.arange(observations.shape[1])) % self.period < self.burst
        return np.broadcast_to(turn | (step < self.opening), observations.shape[:2])

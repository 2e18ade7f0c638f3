"""Rivals from the literature, in which each node acts on its own measurements alone.

Sense-and-avoid follows Thornton and others (arXiv:2006.13173), and the two bandits follow the radar
networks of Howard and others (arXiv:2203.02327).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.network.blind import NodeDraws
from radar_baselines.network.spectrum.blind import Share
from radar_envs.network.spectrum.config import SpectrumSettings
from radar_envs.network.spectrum.layout import LOUDEST_DB, Channel, channels_of, noise_rise
from radar_envs.policy import Policy


class _Reactive(Policy):
    def reset(self, config: SpectrumSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._n_channels, self._draws = config.n_channels, NodeDraws(rngs, config.node_slots)
        self._shape = len(rngs), config.node_slots, config.n_channels

    def _read(self, observations: NDArray[np.float32]) -> tuple[Any, Any]:
        """Each channel's last level, and whether the node was on it."""
        rows = channels_of(observations, self._n_channels)
        return rows[..., Channel.LEVEL], rows[..., Channel.IN_USE] > 0

    def _draw(self, weights: Any) -> Any:
        """A channel for each node, in proportion to the weights."""
        totals = weights.cumsum(axis=-1)
        return (totals[..., :-1] <= next(self._draws)[..., None] * totals[..., -1:]).sum(axis=-1)


@dataclass
class SenseAndAvoid(_Reactive):
    """A node listens, takes the quietest channel, and keeps it until its noise rises.

    Attributes:
        tolerance_db: The rise in noise above which it listens again.
        patience: The chance that it stays for a step even so, lest all nodes move together.
        margin_db: It takes any channel within this much of the quietest.
    """

    tolerance_db: float = 4.8
    patience: Share = 0.0
    margin_db: float = 1.0

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        levels, used = self._read(observations)
        levels_db = LOUDEST_DB * levels
        quietest = self._draw(levels_db <= levels_db.min(axis=-1, keepdims=True) + self.margin_db)
        leaves = ((levels_db * used).sum(axis=-1) > self.tolerance_db) & (
            next(self._draws) >= self.patience
        )
        return np.where(used.any(axis=-1), (1 + used.argmax(axis=-1)) * ~leaves, 1 + quietest)


@dataclass
class MusicalChairs(_Reactive):
    """Nodes explore, then hop among their best channels until one is free, and sit there.

    Attributes:
        explore_steps: Of hopping over all channels, to rank them.
        best_share: Of the channels, that a node then hops among.
        collision_db: The rise in noise that it takes for a collision.
        leave_probability: That a collision unseats a node. In the original, none does.
        memory_steps: Of the mean that ranks the channels, since jammers move.
    """

    explore_steps: Annotated[int, Field(ge=0)] = 2
    best_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    collision_db: float = 3.9
    leave_probability: Share = 0.97
    memory_steps: Annotated[float, Field(ge=1)] = 1.3

    def reset(self, config: SpectrumSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        self._step, self._means = -1, np.zeros(self._shape)
        self._seated = np.zeros(self._shape[:2], bool)

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        levels, used = self._read(observations)
        self._step += 1
        self._means += used * (levels - self._means) / self.memory_steps
        if self._step <= self.explore_steps:
            return 1 + self._draw(np.ones(self._shape))
        collided = LOUDEST_DB * (levels * used).sum(axis=-1) > self.collision_db
        self._seated = ~collided | (self._seated & (next(self._draws) >= self.leave_probability))
        last = int(np.ceil(self.best_share * self._n_channels)) - 1
        best = self._means <= np.sort(self._means, axis=-1)[..., last, None]
        return 1 + np.where(self._seated, used.argmax(axis=-1), self._draw(best))


@dataclass
class Exp3(_Reactive):
    """An adversarial bandit at each node, whose reward is the share of its area that it kept.

    Attributes:
        exploration: The share of its draws that are uniform.
        rate: On the importance-weighted rewards.
        forgetting: The share of its log weights that it drops at each step, since jammers move.
    """

    exploration: Annotated[float, Field(gt=0, le=1)] = 0.026
    rate: float = 1.07
    forgetting: Share = 0.59

    def reset(self, config: SpectrumSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        self._scores, self._chances = np.zeros(self._shape), np.ones(self._shape)

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        levels, used = self._read(observations)
        self._scores *= 1 - self.forgetting
        self._scores += self.rate * used * noise_rise(levels) ** -0.5 / self._chances
        weights = np.exp(self._scores - self._scores.max(axis=-1, keepdims=True))
        greedy = weights / weights.sum(axis=-1, keepdims=True)
        self._chances = (1 - self.exploration) * greedy + self.exploration / self._n_channels
        return 1 + self._draw(self._chances)

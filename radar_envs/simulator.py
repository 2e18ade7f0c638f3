"""What every interface sees of a batch of worlds. All arrays have a leading world axis."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from radar_envs.seeding import Seed, stream_key
from radar_envs.settings import Settings, check_batch_size

Mask = NDArray[np.bool_]
Terms = dict[str, NDArray[Any]]


class Simulator(ABC):
    """A batch of independent worlds, each controlled by one agent.

    A simulator holds only plain arrays, so copying or pickling it continues the episode exactly.
    Whatever its methods return is newly allocated.
    """

    settings_type: ClassVar[type[Settings]]
    render_fps: ClassVar[int]
    observation_space: spaces.Box
    action_space: spaces.Space[Any]

    def __init__(self, config: Settings, n_worlds: int, world_bytes: float) -> None:
        check_batch_size(n_worlds, world_bytes)
        self.config = config
        self.n_worlds = n_worlds
        self.terminated = np.zeros(n_worlds, bool)
        self.truncated = np.zeros(n_worlds, bool)
        self.has_been_reset = False
        self._running = np.zeros(n_worlds, bool)
        self._seeded = np.zeros(n_worlds, bool)
        self._keys = np.zeros(n_worlds, np.uint64)
        self._everyone = np.arange(n_worlds)

    def reset(self, seeds: Sequence[Seed | None] | None = None, mask: Mask | None = None) -> None:
        """Start an episode in the masked worlds (default all), with one optional seed a world.

        A world that was never seeded draws fresh entropy here, so that its copies differ.
        """
        if seeds is not None and len(seeds) != self.n_worlds:
            raise ValueError(f"expected {self.n_worlds} seeds, one a world, not {len(seeds)}")
        worlds = self._select(mask)
        given = [] if seeds is None else [world for world in worlds if seeds[world] is not None]
        if seeds is not None:
            self._keys[given] = [stream_key(seeds[world]) for world in given]
            self._seeded[given] = True
        unseeded = worlds[~self._seeded[worlds]]
        if len(unseeded):
            self._keys[unseeded] = np.random.SeedSequence().generate_state(len(unseeded), np.uint64)
        self.next_episode(mask)

    def next_episode(self, mask: Mask | None = None) -> None:
        """Start the next episode of the masked worlds' streams, as an autoreset does."""
        worlds = self._select(mask)
        self._start(worlds, self._keys[worlds])
        self._keys[worlds] += np.uint64(1)
        self.terminated[worlds] = self.truncated[worlds] = False
        self._running[worlds] = self.has_been_reset = True

    def step(self, actions: ArrayLike, mask: Mask | None = None) -> None:
        """Advance the masked worlds (default all). On a bad call, no world changes."""
        worlds = self._select(mask)
        if not self._running[worlds].all():
            raise ResetNeeded("step() needs a running episode: call reset() first")
        self._advance(worlds, self._checked_actions(actions))
        self._running &= ~(self.terminated | self.truncated)

    def require_reset(self) -> None:
        """Refuse to show worlds that have not been drawn yet."""
        if not self.has_been_reset:
            raise ResetNeeded("there is no episode yet: call reset() first")

    def _select(self, mask: Mask | None) -> NDArray[np.intp]:
        return self._everyone if mask is None else np.flatnonzero(mask)

    def _numeric_actions(self, actions: ArrayLike) -> NDArray[Any]:
        """The actions as a numeric array with one row a world."""
        array = np.asarray(actions)
        expected = self.action_space.shape or ()
        if array.dtype.kind not in "biuf":
            raise ValueError(f"actions must be numbers, not {actions!r}")
        if array.shape != (self.n_worlds, *expected):
            raise ValueError(
                f"expected an action of shape {expected} for each of {self.n_worlds} world(s),"
                f" but the batch of actions has shape {array.shape}"
            )
        return array

    @abstractmethod
    def _checked_actions(self, actions: ArrayLike) -> NDArray[Any]:
        """The actions as the kernels take them, or a `ValueError` that names the cause."""

    @abstractmethod
    def _start(self, worlds: NDArray[np.intp], keys: NDArray[np.uint64]) -> None:
        """Begin an episode in each listed world. Its draws all come from `subkey(key, ...)`."""

    @abstractmethod
    def _advance(self, worlds: NDArray[np.intp], actions: NDArray[Any]) -> None:
        """Step the listed worlds, and set their `terminated` and `truncated`."""

    @abstractmethod
    def observe(self) -> NDArray[np.float32]:
        """Each world's observation."""

    @abstractmethod
    def reward(self) -> NDArray[np.float64]:
        """Each world's reward for the last step."""

    @abstractmethod
    def info(self) -> Terms:
        """Reward terms and metrics: numeric, with the same keys and shapes at reset and after."""

    @abstractmethod
    def episode_metrics(self) -> Terms:
        """One number a world for each metric that `evaluate` reports, once its episode is over."""

    @abstractmethod
    def draw(self, world: int) -> NDArray[np.uint8]:
        """An RGB picture of one world."""


class TeamSimulator(Simulator):
    """Worlds with several agents. The inherited methods are the view of one central controller.

    `observe()` is then the team's state, an action holds one entry an agent, and `reward()` is the
    mean over active agents. An entry of `info()` has shape (worlds,) or (worlds, agents).
    """

    agent_names: list[str]
    agent_observation_space: spaces.Box
    agent_action_space: spaces.Space[Any]

    @abstractmethod
    def active_agents(self) -> Mask:
        """Which slots hold an agent in this episode, of shape (worlds, agents)."""

    @abstractmethod
    def observe_agents(self) -> NDArray[np.float32]:
        """Each agent's own observation, of shape (worlds, agents, ...)."""

    @abstractmethod
    def agent_rewards(self) -> NDArray[np.float64]:
        """Each agent's reward for the last step, of shape (worlds, agents); 0 in an empty slot."""

    def reward(self) -> NDArray[np.float64]:
        return self.agent_rewards().sum(axis=1) / np.maximum(self.active_agents().sum(axis=1), 1)

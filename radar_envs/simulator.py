"""What every interface sees of a batch of worlds. All arrays have a leading world axis."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from radar_envs.actions import checked_actions, joint_space, numeric_actions
from radar_envs.compiled.devices import CPU, Device
from radar_envs.seeding import Seed, stream_key
from radar_envs.settings import FixedSettings, Settings, check_batch_size

Mask = NDArray[np.bool_]
Terms = dict[str, NDArray[Any]]


class Simulator(ABC):
    """A batch of independent worlds, each controlled by one agent.

    A simulator holds only plain arrays, so copying or pickling it continues the episode exactly.
    Whatever its methods return is newly allocated.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    render_fps: ClassVar[int] = 8
    # The stages that `register_task` may replace. Those given reach `__init__` as keywords.
    replaceable_stages: ClassVar[tuple[str, ...]] = ()
    # Whether its steps are only kernels and whole-batch NumPy, which work on a GPU's arrays too.
    runs_on_gpu: ClassVar[bool] = False
    # These decide which worlds run, so they stay with the code that launches the kernels.
    host_arrays = ("terminated", "truncated", "_running", "_seeded", "_keys", "_everyone", "_steps")
    device: Device = CPU
    table_names: tuple[str, ...] = ()
    truth_tables: frozenset[str] = frozenset()
    config: Settings = FixedSettings()  # type: ignore[assignment]
    observation_space: spaces.Box
    action_space: spaces.Space[Any]

    def __init__(self, config: Settings, n_worlds: int, world_bytes: float = 0) -> None:
        check_batch_size(n_worlds, world_bytes)
        self.config = config
        self.n_worlds, self.world_bytes = n_worlds, world_bytes
        self.terminated = np.zeros(n_worlds, bool)
        self.truncated = np.zeros(n_worlds, bool)
        self.has_been_reset = False
        self._running = np.zeros(n_worlds, bool)
        self._seeded = np.zeros(n_worlds, bool)
        self._keys = np.zeros(n_worlds, np.uint64)
        self._everyone = np.arange(n_worlds)
        self._max_steps: int | None = None

    def limit_episodes(self, max_steps: int) -> None:
        """Before the first reset: truncate every episode after this many steps."""
        self._max_steps = max_steps
        self._steps = np.zeros(self.n_worlds, int)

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
        if self._max_steps:
            self._steps[worlds] = 0

    def step(self, actions: ArrayLike, mask: Mask | None = None) -> None:
        """Advance the masked worlds (default all). On a bad call, no world changes."""
        worlds = self._running_worlds(mask)
        self._advance(worlds, self._checked_actions(actions))
        self._end_step(worlds)

    def require_reset(self) -> None:
        """Refuse to show worlds that have not been drawn yet."""
        if not self.has_been_reset:
            raise ResetNeeded("there is no episode yet: call reset() first")

    def _select(self, mask: Mask | None) -> NDArray[np.intp]:
        return self._everyone if mask is None else mask.nonzero()[0]

    def _running_worlds(self, mask: Mask | None) -> NDArray[np.intp]:
        worlds = self._select(mask)
        if np.count_nonzero(self._running[worlds]) < len(worlds):
            raise ResetNeeded("step() needs a running episode: call reset() first")
        return worlds

    def _end_step(self, worlds: NDArray[np.intp]) -> None:
        if self._max_steps:
            self._steps[worlds] += 1
            self.truncated |= self._steps >= self._max_steps
        self._running[self.terminated | self.truncated] = False

    def _numeric_actions(self, actions: ArrayLike) -> NDArray[Any]:
        """The actions as a numeric array with one row a world."""
        return numeric_actions(actions, self.action_space, self.n_worlds)

    def _checked_actions(self, actions: ArrayLike) -> NDArray[Any]:
        """The actions as `_advance` takes them, or a `ValueError` that names the cause."""
        return checked_actions(actions, self.action_space, self.n_worlds)

    @abstractmethod
    def _start(self, worlds: NDArray[np.intp], keys: NDArray[np.uint64]) -> None:
        """Begin an episode in each listed world. All its draws come from its entry of `keys`."""

    @abstractmethod
    def _advance(self, worlds: NDArray[np.intp], actions: NDArray[Any]) -> None:
        """Step the listed worlds, and set their `terminated` and `truncated`.

        `actions` has a row for every world of the batch, listed or not.
        """

    @abstractmethod
    def observe(self) -> NDArray[np.float32]:
        """Each world's observation."""

    @abstractmethod
    def reward(self) -> NDArray[np.float64]:
        """Each world's reward for the last step."""

    def info(self) -> Terms:
        """Reward terms and metrics: numeric, with the same keys and shapes at reset and after."""
        return {}

    def episode_metrics(self) -> Terms:
        """One number a world for each metric that `evaluate` reports, once its episode is over."""
        return {}

    def table(self, name: str) -> Terms:
        """The columns of one of `table_names`, for the whole batch.

        All have the shape of the boolean column `present`: (worlds, rows) or (worlds, nodes, rows).
        """
        raise KeyError(name)

    def draw(self, world: int) -> NDArray[np.uint8]:
        """An RGB picture of one world."""
        raise ValueError(f"{type(self).__name__} has no `draw` method, so it cannot be rendered")


class Group(ABC):
    """Agents that share their spaces, named `kind_0`, `kind_1` and so on.

    `observe`, `reward` and the two spaces without `agent_` are the view of one controller of the
    whole group. By default it sees what all the agents see, and earns the active ones' mean.
    """

    agent_names: list[str]
    agent_observation_space: spaces.Box
    agent_action_space: spaces.Space[Any]

    @abstractmethod
    def active_agents(self) -> Mask:
        """Which slots hold an agent in this episode, of shape (worlds, agents)."""

    @abstractmethod
    def observe_agents(self) -> NDArray[np.float32]:
        """Each agent's own observation, of shape (worlds, agents, ...).

        A simulator may add keywords, which a policy sets in its `observation_settings`.
        """

    @abstractmethod
    def agent_rewards(self) -> NDArray[np.float64]:
        """Each agent's reward for the last step, of shape (worlds, agents); 0 in an empty slot."""

    @property
    def group_name(self) -> str:
        return self.agent_names[0].rsplit("_", 1)[0]

    @cached_property
    def observation_space(self) -> Any:
        return batch_space(self.agent_observation_space, len(self.agent_names))

    @cached_property
    def action_space(self) -> Any:
        return joint_space(self.agent_action_space, len(self.agent_names))

    def observe(self) -> NDArray[np.float32]:
        return self.observe_agents()

    def reward(self) -> NDArray[np.float64]:
        return mean_reward(self.agent_rewards(), self.active_agents())

    def info(self) -> Terms:
        """An entry has shape (worlds,) if it is the group's, or else (worlds, agents, ...)."""
        return {}


class TeamSimulator(Group, Simulator):  # type: ignore[override]
    """Worlds with several agents. The simulator is itself their first group.

    Any further groups go in `other_groups`. `_advance` then gets each one's checked actions as a
    keyword, under the group's name.
    """

    other_groups: Sequence[Group] = ()
    # For `compare_against`: each named opponent's settings, and those that let a policy be one.
    scripted_opponents: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    agent_opponents: ClassVar[Mapping[str, Any]] = {}

    @property
    def groups(self) -> dict[str, Group]:
        return {group.group_name: group for group in (self, *self.other_groups)}

    def step_groups(self, actions: Mapping[str, ArrayLike], mask: Mask | None = None) -> None:
        """As `step`, with every group's actions under its name."""
        worlds = self._running_worlds(mask)
        others = self.checked_group_actions(actions, self.groups)
        self._advance(worlds, others.pop(self.group_name), **others)
        self._end_step(worlds)

    def checked_group_actions(
        self, actions: Mapping[str, ArrayLike], groups: Mapping[str, Group]
    ) -> dict[str, NDArray[Any]]:
        """The actions of exactly these groups, or a `ValueError` that names the one at fault."""
        if not isinstance(actions, Mapping) or actions.keys() != groups.keys():
            raise ValueError(f"actions must be a dictionary with the keys {list(groups)}")
        checked = {}
        for name, group in groups.items():
            try:
                checked[name] = (
                    self._checked_actions(actions[name])
                    if name == self.group_name
                    else checked_actions(actions[name], group.action_space, self.n_worlds)
                )
            except ValueError as error:
                raise ValueError(f"in the group '{name}', {error}") from None
        return checked


def mean_reward(rewards: NDArray[np.float64], active: Mask) -> NDArray[np.float64]:
    """A group's reward in each world: the mean over the slots that hold an agent."""
    return rewards.sum(axis=1) / np.maximum(active.sum(axis=1), 1)


def require_one_group(simulator: Simulator) -> None:
    """For an interface that serves one learner."""
    if isinstance(simulator, TeamSimulator) and simulator.other_groups:
        names = list(simulator.groups)
        raise ValueError(
            f"this task has the groups {names}, and only one can play here: give the rest a"
            f" policy, as in fixed_policies={{'{names[-1]}': policy}}"
        )

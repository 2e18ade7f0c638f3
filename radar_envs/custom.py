"""A user's own reward and observations, in plain Python, over a simulator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from radar_envs.settings import FixedSettings
from radar_envs.simulator import Group, Simulator, TeamSimulator, Terms
from radar_envs.tables import Tables, takes_tables

Reward = Callable[..., ArrayLike]
Example = Callable[[], Simulator]


class _UsersFunction:
    """Hands over the tables if the function asks for them. Pickled by value, as a lambda needs."""

    def __init__(self, function: Callable[..., ArrayLike], truth: bool) -> None:
        self._function, self._truth = function, truth
        self.reads_tables = takes_tables(function)

    def __call__(self, given: Any, simulator: Simulator) -> ArrayLike:
        if not self.reads_tables:
            return self._function(given)
        with Tables(simulator, self._truth) as tables:
            return self._function(given, tables=tables)

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded_function, (cloudpickle.dumps(self._function), self._truth)


def _loaded_function(pickled: bytes, truth: bool) -> _UsersFunction:
    return _UsersFunction(cloudpickle.loads(pickled), truth)


@dataclass(frozen=True)
class CustomObservation:
    """`function` maps a batch of built-in observations to yours, which lie in `[low, high]`.

    If it has a parameter called `tables`, it gets the task's tables too. It never sees `info` or
    a table of the truth, so the truth cannot leak into it.
    """

    function: Callable[..., ArrayLike]
    low: ArrayLike
    high: ArrayLike


class _View:
    """A `CustomObservation` of one simulator. Its shape is whatever the function returns."""

    def __init__(
        self,
        own: CustomObservation,
        builtin: spaces.Box,
        agents: tuple[int, ...],
        simulator: Simulator,
        example: Example,
    ) -> None:
        if not (np.isfinite(own.low).all() and np.isfinite(own.high).all()):
            raise ValueError("your observation's `low` and `high` must be finite")
        self._function, self._simulator = _UsersFunction(own.function, truth=False), simulator
        worlds = example() if self._function.reads_tables else simulator
        batch = (worlds.n_worlds, *agents)
        middle = np.nan_to_num(builtin.low) / 2 + np.nan_to_num(builtin.high) / 2
        middle = np.tile(middle, batch + (1,) * middle.ndim)
        shape = np.shape(self._function(middle, worlds))
        if shape[: len(batch)] != batch or shape == batch:
            raise ValueError(
                f"your observation function turned shape {middle.shape} into {shape};"
                f" it must keep the leading axes {batch} and add at least one"
            )
        shape = shape[len(batch) :]
        low, high = (np.full(shape, bound, np.float32) for bound in (own.low, own.high))
        self.space = spaces.Box(low, high)
        self._shape = (simulator.n_worlds, *agents, *shape)

    def of(self, builtin: NDArray[np.float32]) -> NDArray[np.float32]:
        observations = np.array(self._function(builtin, self._simulator), np.float32, order="C")
        if observations.shape != self._shape:
            raise ValueError(
                f"your observation function returned shape {observations.shape}, not {self._shape};"
                " its shape must not depend on the batch or on how many rows a table has"
            )
        inside = (self.space.low <= observations) & (observations <= self.space.high)
        if not inside.all():
            raise ValueError(
                f"your observation function returned {observations[~inside][0]},"
                " which is outside its `low` and `high`"
            )
        return observations


class StandIn:
    """Passes on to `_inner` whatever it does not answer itself."""

    _inner: Any

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_inner":  # asked for while a copy is still empty
            raise AttributeError(name)
        return getattr(self._inner, name)


@Simulator.register
class CustomSimulator(StandIn):
    """A simulator with a user's reward, and a user's view for its one agent or controller."""

    config = FixedSettings()

    def __init__(
        self,
        builtin: Any,
        simulator: Simulator,
        example: Example,
        reward: Reward | None,
        view: CustomObservation | None,
    ) -> None:
        self.builtin = self._inner = builtin
        self.config = simulator.config
        self._simulator = simulator
        self._reward = _UsersFunction(reward, truth=True) if reward else None
        self._view = view and _View(view, builtin.observation_space, (), simulator, example)
        if self._view:
            self.observation_space = self._view.space

    def observe(self, **observation_settings: Any) -> NDArray[np.float32]:
        observations = self.builtin.observe(**observation_settings)
        return self._view.of(observations) if self._view else observations

    def reward(self) -> NDArray[np.float64]:
        return self._own_reward(self.builtin.info(), self.builtin.reward())

    def _own_reward(self, terms: Terms, builtin: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._reward is None:
            return builtin
        rewards = np.asarray(self._reward(terms | {"reward": builtin}, self._simulator), np.float64)
        if rewards.shape not in (builtin.shape, builtin.shape[:1], (len(builtin), 1)):
            raise ValueError(
                f"your reward function returned shape {rewards.shape};"
                f" expected {builtin.shape}, with one row a world"
            )
        if not np.isfinite(rewards).all():
            raise ValueError("your reward function returned NaN or infinity")
        per_world = rewards.reshape((-1,) + (1,) * (builtin.ndim - 1))
        return np.full(builtin.shape, rewards if rewards.shape == builtin.shape else per_world)


@Group.register
class CustomGroup(CustomSimulator):
    """A group with a user's reward, its agents' observation and its controller's state."""

    def __init__(
        self,
        builtin: Group,
        simulator: Simulator,
        example: Example,
        reward: Reward | None,
        observation: CustomObservation | None,
        state: CustomObservation | None,
    ) -> None:
        super().__init__(builtin, simulator, example, reward, state)
        space, agents = builtin.agent_observation_space, (len(builtin.agent_names),)
        self._agent_view = observation and _View(observation, space, agents, simulator, example)
        if self._agent_view:
            self.agent_observation_space = self._agent_view.space

    def observe_agents(self, **observation_settings: Any) -> NDArray[np.float32]:
        observations = self.builtin.observe_agents(**observation_settings)
        return self._agent_view.of(observations) if self._agent_view else observations

    def agent_rewards(self) -> NDArray[np.float64]:
        if self._reward is None:
            return self.builtin.agent_rewards()
        # The team's terms become columns, so that they broadcast against the agents' own.
        terms = {
            name: term[:, None] if term.ndim == 1 else term
            for name, term in self.builtin.info().items()
        }
        return self._own_reward(terms, self.builtin.agent_rewards()) * self.builtin.active_agents()

    def reward(self) -> NDArray[np.float64]:
        return Group.reward(self) if self._reward else self.builtin.reward()  # type: ignore[arg-type]


@TeamSimulator.register
class CustomTeam(CustomGroup):
    other_groups: Sequence[Any] = ()
    groups: Any = TeamSimulator.groups

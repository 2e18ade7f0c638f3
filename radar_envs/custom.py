"""A user's own reward and observations, in plain Python, over a built-in simulator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from radar_envs.simulator import Simulator, TeamSimulator, Terms

Reward = Callable[[Terms], ArrayLike]


@dataclass(frozen=True)
class CustomObservation:
    """`function` maps a batch of built-in observations to yours, which lie in `[low, high]`.

    It never sees `info`, so the truth cannot leak into it.
    """

    function: Callable[[NDArray[np.float32]], ArrayLike]
    low: ArrayLike
    high: ArrayLike

    def space(self, builtin: spaces.Box, batch_shape: tuple[int, ...]) -> spaces.Box:
        """Its shape is whatever `function` makes of an observation from the built-in space."""
        if not (np.isfinite(self.low).all() and np.isfinite(self.high).all()):
            raise ValueError("your observation's `low` and `high` must be finite")
        middle = np.tile((builtin.low + builtin.high) / 2, batch_shape + (1,) * builtin.low.ndim)
        shape = np.shape(self.function(middle))
        if shape[: len(batch_shape)] != batch_shape or shape == batch_shape:
            raise ValueError(
                f"your observation function turned shape {middle.shape} into {shape};"
                f" it must keep the leading axes {batch_shape} and add at least one"
            )
        shape = shape[len(batch_shape) :]
        low, high = (np.full(shape, bound, np.float32) for bound in (self.low, self.high))
        return spaces.Box(low, high)

    def of(self, builtin: NDArray[np.float32], space: spaces.Box) -> NDArray[np.float32]:
        observations = np.array(self.function(builtin), np.float32, order="C")
        inside = (space.low <= observations) & (observations <= space.high)
        if not inside.all():
            raise ValueError(
                f"your observation function returned {observations[~inside][0]},"
                " which is outside its `low` and `high`"
            )
        return observations


@dataclass
class Changes:
    """What a user's task replaces. `state` is a network's central observation."""

    reward: Reward | None = None
    observation: CustomObservation | None = None
    state: CustomObservation | None = None

    def applied_to(self, simulator: Simulator) -> Any:
        if isinstance(simulator, TeamSimulator):
            return _ChangedTeam(simulator, self)
        return _Changed(simulator, self)

    # Pickled by value, so that lambdas and notebook functions reach worker processes.
    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


@Simulator.register
class _Changed:
    """Stands in for a simulator, and passes on whatever the user left as it was."""

    def __init__(self, builtin: Simulator, changes: Changes) -> None:
        self.builtin: Any = builtin
        self._changes = changes
        if self._central:
            self.observation_space = self._central.space(
                builtin.observation_space, (builtin.n_worlds,)
            )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "builtin":  # asked for while a copy is still empty
            raise AttributeError(name)
        return getattr(self.builtin, name)

    @property
    def _central(self) -> CustomObservation | None:
        return self._changes.observation

    def observe(self) -> NDArray[np.float32]:
        observations = self.builtin.observe()
        own = self._central
        return own.of(observations, self.observation_space) if own else observations

    def reward(self) -> NDArray[np.float64]:
        return self._own_reward(self.builtin.info(), self.builtin.reward())

    def _own_reward(self, terms: Terms, builtin: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._changes.reward is None:
            return builtin
        rewards = np.asarray(self._changes.reward(terms | {"reward": builtin}), np.float64)
        if rewards.shape not in (builtin.shape, builtin.shape[:1], (len(builtin), 1)):
            raise ValueError(
                f"your reward function returned shape {rewards.shape};"
                f" expected {builtin.shape}, with one row a world"
            )
        if not np.isfinite(rewards).all():
            raise ValueError("your reward function returned NaN or infinity")
        per_world = rewards.reshape((-1,) + (1,) * (builtin.ndim - 1))
        return np.full(builtin.shape, rewards if rewards.shape == builtin.shape else per_world)


@TeamSimulator.register
class _ChangedTeam(_Changed):
    def __init__(self, builtin: TeamSimulator, changes: Changes) -> None:
        super().__init__(builtin, changes)
        if changes.observation:
            self.agent_observation_space = changes.observation.space(
                builtin.agent_observation_space, (builtin.n_worlds, len(builtin.agent_names))
            )

    @property
    def _central(self) -> CustomObservation | None:
        return self._changes.state

    def observe_agents(self) -> NDArray[np.float32]:
        observations = self.builtin.observe_agents()
        own = self._changes.observation
        return own.of(observations, self.agent_observation_space) if own else observations

    def agent_rewards(self) -> NDArray[np.float64]:
        # The team's terms become columns, so that they broadcast against the agents' own.
        terms = {name: term.reshape(len(term), -1) for name, term in self.builtin.info().items()}
        return self._own_reward(terms, self.builtin.agent_rewards()) * self.builtin.active_agents()

    reward = TeamSimulator.reward

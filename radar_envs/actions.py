"""Action spaces for a whole group, and checking a batch of actions against any space."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from radar_envs.compiled.devices import is_on_device

ACTION_SPACES = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box)


def joint_space(space: spaces.Space[Any], n_agents: int) -> spaces.Space[Any]:
    """One row an agent. Gymnasium's own batching would make a `Box` of discrete rows."""
    if isinstance(space, spaces.MultiDiscrete):
        rows = (n_agents, *space.shape)
        return spaces.MultiDiscrete(np.full(rows, space.nvec), start=np.full(rows, space.start))
    if isinstance(space, spaces.MultiBinary):
        return spaces.MultiBinary((n_agents, *space.shape))
    return batch_space(space, n_agents)


def flat_choices(space: spaces.Space[Any]) -> spaces.Space[Any]:
    """The same choices along one axis, which is the only form that Stable-Baselines3 takes."""
    if isinstance(space, spaces.MultiDiscrete) and len(space.shape) > 1:
        return spaces.MultiDiscrete(space.nvec.ravel(), start=space.start.ravel())
    if isinstance(space, spaces.MultiBinary) and not isinstance(space.n, int):
        return spaces.MultiBinary(math.prod(space.shape))
    return space


def numeric_actions(actions: ArrayLike, space: spaces.Space[Any], n_worlds: int) -> NDArray[Any]:
    """The actions as a numeric array with one row a world."""
    array: Any = actions if is_on_device(actions) else np.asarray(actions)
    expected = space.shape or ()
    if array.dtype.kind not in "biuf":
        raise ValueError(f"actions must be numbers, not {actions!r}")
    if array.shape != (n_worlds, *expected):
        if len(expected) > 1 and array.shape == (n_worlds, math.prod(expected)):
            return array.reshape(n_worlds, *expected)  # from a learner that takes only flat spaces
        raise ValueError(
            f"expected an action of shape {expected} for each of {n_worlds} world(s),"
            f" but the batch of actions has shape {array.shape}"
        )
    return array


def checked_actions(actions: ArrayLike, space: Any, n_worlds: int) -> NDArray[Any]:
    """The actions in the space's own type. A `Box` clips them, as learners expect it to."""
    array = numeric_actions(actions, space, n_worlds)
    if isinstance(space, spaces.Box):
        _require(np.isfinite(array), array, "finite")
        return np.minimum(np.maximum(array, space.low), space.high).astype(space.dtype)
    if isinstance(space, spaces.MultiBinary):
        valid = (array == 0) | (array == 1)
    else:
        count = space.n if isinstance(space, spaces.Discrete) else space.nvec
        valid = (space.start <= array) & (array < space.start + count)
        if array.dtype.kind == "f":
            valid &= array == np.floor(array)
    _require(valid, array, "a choice from its space")
    return array.astype(space.dtype)


def _require(valid: NDArray[np.bool_], actions: NDArray[Any], what: str) -> None:
    if not valid.all():
        world, *entry = np.argwhere(~valid)[0].tolist()
        raise ValueError(
            f"an action must be {what}, but world {world} was given {actions[world, *entry]}"
            + (f" at {entry}" if entry else "")
        )

"""A trial step of a user's own simulator, which finds what would later go wrong in silence."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces

from radar_envs.actions import ACTION_SPACES
from radar_envs.compiled.devices import CPU
from radar_envs.simulator import TeamSimulator

# Unlike most counts of agents, so that swapped axes show.
TRIAL_WORLDS = 7


def try_simulator(simulator: Any) -> None:
    """Raise a `ValueError` that names the first rule that the simulator breaks."""
    _require(
        simulator.device is CPU and "device" not in type(simulator.config).model_fields,
        simulator,
        "`device` says where the worlds are kept, so give your attribute or setting another name",
    )
    team = isinstance(simulator, TeamSimulator)
    players = [simulator, *simulator.other_groups] if team else [simulator]
    for player in players:
        _check_spaces(player, "agent_" if team else "")
    if team:
        agents = [agent for group in players for agent in group.agent_names]
        _require(
            len(set(agents)) == len(agents) and len(simulator.groups) == len(players),
            simulator,
            f"agents and groups need names of their own, not {agents}",
        )
    simulator.reset(range(simulator.n_worlds))
    before = [_checked_outputs(player, simulator.n_worlds, team) for player in players]
    actions = [_some_actions(player.action_space, simulator.n_worlds) for player in players]
    stepped = np.arange(simulator.n_worlds) > 0
    if team:
        simulator.step_groups(dict(zip(simulator.groups, actions, strict=True)), stepped)
    else:
        simulator.step(actions[0], stepped)
    for player, earlier in zip(players, before, strict=True):
        later = _checked_outputs(player, simulator.n_worlds, team)
        _require(later.keys() == earlier.keys(), player, "info() must keep its keys after a reset")
        for name in later:
            _require(
                not np.shares_memory(later[name], earlier[name]),
                player,
                f"{name} must be a new array each time",
            )
            _require(
                np.array_equal(later[name][0], earlier[name][0], equal_nan=True),
                player,
                f"{name} changed in a world that `_advance` was not given",
            )


def _check_spaces(player: Any, prefix: str) -> None:
    seen = getattr(player, f"{prefix}observation_space", None)
    _require(
        isinstance(seen, spaces.Box) and seen.dtype == np.float32,
        player,
        f"{prefix}observation_space must be a Box of float32",
    )
    _require(
        isinstance(getattr(player, f"{prefix}action_space", None), ACTION_SPACES),
        player,
        f"{prefix}action_space must be one of {', '.join(kind.__name__ for kind in ACTION_SPACES)}",
    )


def _checked_outputs(player: Any, n_worlds: int, team: bool) -> dict[str, Any]:
    """Everything that it shows, by the call that gave it."""
    expected: dict[str, Any] = {
        "observe": ((n_worlds, *player.observation_space.shape), np.float32)
    }
    if team:
        slots = (n_worlds, len(player.agent_names))
        own: dict[str, Any] = {
            "active_agents": (slots, np.bool_),
            "observe_agents": ((*slots, *player.agent_observation_space.shape), np.float32),
            "agent_rewards": (slots, np.floating),
        }
        expected = own | expected
    outputs = {}
    for name, (shape, kind) in (expected | {"reward": ((n_worlds,), np.floating)}).items():
        given = outputs[f"{name}()"] = getattr(player, name)()
        _require(
            isinstance(given, np.ndarray)
            and given.shape == shape
            and np.issubdtype(given.dtype, kind),
            player,
            f"{name}() must give a {kind.__name__} array of shape {shape} for {n_worlds} worlds,"
            f" not {np.asarray(given).dtype} of shape {np.shape(given)}",
        )
        _require(np.isfinite(given).all(), player, f"{name}() holds NaN or infinity")
    for name, values in player.info().items():
        rows = slots if team and np.ndim(values) > 1 else (n_worlds,)
        _require(
            isinstance(values, np.ndarray) and values.shape[: len(rows)] == rows,
            player,
            f"info()['{name}'] must be an array whose shape starts {rows}, not {np.shape(values)}",
        )
        outputs[f"info()['{name}']"] = values
    return outputs


def _some_actions(space: spaces.Space[Any], n_worlds: int) -> Any:
    space = copy.deepcopy(space)
    space.seed(0)
    return np.array([space.sample() for _ in range(n_worlds)])


def _require(holds: Any, player: Any, rule: str) -> None:
    if not holds:
        raise ValueError(f"{type(player).__name__}'s {rule}")

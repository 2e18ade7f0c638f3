"""All that a user's task brings of its own, and how a simulator is put together from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import cloudpickle

from radar_envs.custom import CustomGroup, CustomObservation, CustomSimulator, CustomTeam, Reward
from radar_envs.fixed_groups import WithFixedGroups
from radar_envs.policy import Policy
from radar_envs.settings import Settings
from radar_envs.simulator import Simulator, TeamSimulator

FIRST_GROUP = ""


@dataclass
class Replacements:
    """`reward`, `observation` and `state` go by a group's name, or else by `FIRST_GROUP`."""

    simulator: type[Simulator] | None = None
    stages: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    reward: Mapping[str, Reward] = field(default_factory=dict)
    observation: Mapping[str, CustomObservation] = field(default_factory=dict)
    state: Mapping[str, CustomObservation] = field(default_factory=dict)
    fixed_policies: Mapping[str, Policy] = field(default_factory=dict)

    def __post_init__(self) -> None:
        views = [*self.observation.values(), *self.state.values()]
        if not all(isinstance(view, CustomObservation) for view in views):
            raise TypeError(
                "`observation` and `state` take radar_envs.CustomObservation(function, low, high)"
            )
        if not all(map(callable, self.reward.values())):
            raise TypeError("`reward` takes a function of the terms of `info`")

    def updated(self, **parts: Any) -> "Replacements":
        """These, and on top of them each part that is not `None`."""
        merged: dict[str, Any] = {}
        for name, part in parts.items():
            if part is not None:
                newer = part if isinstance(part, Mapping) else {FIRST_GROUP: part}
                older = getattr(self, name)
                merged[name] = {key: older[key] for key in older if key not in newer} | dict(newer)
        return replace(self, **merged)

    def build(self, kind: Any, config: Settings, n_worlds: int) -> Any:
        simulator = kind(config, n_worlds, **self.stages)

        @cache
        def example() -> Simulator:
            """Worlds that have begun, to learn the shape of an observation made from tables."""
            begun = kind(config, 2, **self.stages)
            begun.reset([0, 1])
            return begun

        names = list(simulator.groups) if isinstance(simulator, TeamSimulator) else []
        for part in (self.reward, self.observation, self.state, self.fixed_policies):
            if unknown := sorted(part.keys() - {FIRST_GROUP, *names}):
                raise ValueError(f"there is no group '{unknown[0]}'; these settings give {names}")
        if self.reward or self.observation or self.state:
            simulator = self._customized(simulator, example)
        return WithFixedGroups(simulator, self.fixed_policies) if self.fixed_policies else simulator

    def _customized(self, simulator: Simulator, example: Callable[[], Simulator]) -> Any:
        def parts(*names: str) -> list[Any]:
            """Of two that name one group, the later holds."""
            return [
                next((part[key] for key in reversed(list(part)) if key in names), None)
                for part in (self.reward, self.observation, self.state)
            ]

        if not isinstance(simulator, TeamSimulator):
            return CustomSimulator(simulator, simulator, example, *parts(FIRST_GROUP)[:2])
        team = CustomTeam(simulator, simulator, example, *parts(FIRST_GROUP, simulator.group_name))
        team.other_groups = [
            CustomGroup(group, simulator, example, *parts(group.group_name))
            for group in simulator.other_groups
        ]
        return team

    # Pickled by value, so that lambdas and notebook functions reach worker processes.
    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))

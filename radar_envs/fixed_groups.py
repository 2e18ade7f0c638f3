"""Groups that play by fixed policies, as part of the world that the other groups learn in."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike, NDArray

from radar_envs.actions import numeric_actions
from radar_envs.custom import StandIn
from radar_envs.policy import Policy, act_on, observations_in, require_own_group
from radar_envs.seeding import Purpose, Seed
from radar_envs.settings import FixedSettings
from radar_envs.simulator import Mask, TeamSimulator

# What a group has of its own, where the rest belongs to the simulator.
_GROUPS_OWN = (
    "group_name",
    "agent_names",
    "agent_observation_space",
    "agent_action_space",
    "observation_space",
    "action_space",
    "active_agents",
    "observe_agents",
    "agent_rewards",
    "observe",
    "reward",
    "info",
)
_BY_VALUE = ("_policies", "_cohorts")


class _Cohort(NamedTuple):
    """Worlds that began their episodes together, as a `Policy` needs, with its own copies."""

    worlds: NDArray[np.intp]
    current: Mask  # which of them are still in that episode
    policies: dict[str, Policy]


@TeamSimulator.register
class WithFixedGroups(StandIn):
    """A simulator of only the groups that have no policy. The first of them takes the lead."""

    config = FixedSettings()
    groups: Any = TeamSimulator.groups

    def __init__(self, simulator: TeamSimulator, policies: Mapping[str, Policy]) -> None:
        self._inner, self._policies = simulator, dict(policies)
        self.config = simulator.config
        for name, policy in policies.items():
            require_own_group(policy, simulator.groups[name])
        free = [group for name, group in simulator.groups.items() if name not in policies]
        if not free:
            raise ValueError(f"fixed_policies leaves none of {list(policies)} to play")
        self._first, *self.other_groups = free
        self.builtin = getattr(self._first, "builtin", self._first)
        self._cohorts: list[_Cohort] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._first, name) if name in _GROUPS_OWN else super().__getattr__(name)

    # The policies are pickled by value, as lambdas and notebook functions need.
    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {name: cloudpickle.dumps(vars(self)[name]) for name in _BY_VALUE}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state | {name: cloudpickle.loads(state[name]) for name in _BY_VALUE})

    def reset(self, seeds: Sequence[Seed | None] | None = None, mask: Mask | None = None) -> None:
        self._inner.reset(seeds, mask)
        self._start_policies(self._select(mask))

    def next_episode(self, mask: Mask | None = None) -> None:
        self._inner.next_episode(mask)
        self._start_policies(self._select(mask))

    def step(self, actions: ArrayLike, mask: Mask | None = None) -> None:
        self.step_groups({self.group_name: actions}, mask)

    def step_groups(self, actions: Mapping[str, ArrayLike], mask: Mask | None = None) -> None:
        # A bad call must be refused before the policies remember or draw anything.
        self._running_worlds(mask)
        self.checked_group_actions(actions, self.groups)
        fixed = {name: self._fixed_actions(name) for name in self._policies}
        self._inner.step_groups({**actions, **fixed}, mask)

    def _start_policies(self, worlds: NDArray[np.intp]) -> None:
        for cohort in self._cohorts:
            cohort.current[np.isin(cohort.worlds, worlds)] = False
        policies = {name: _with_own_memory(policy) for name, policy in self._policies.items()}
        for index, name in enumerate(self._inner.groups):
            if name in policies and len(worlds):
                seeds = [(key, Purpose.POLICY, index) for key in self._keys[worlds].tolist()]
                policies[name].reset(self.config, [np.random.default_rng(seed) for seed in seeds])
        cohorts = [*self._cohorts, _Cohort(worlds, np.ones(len(worlds), bool), policies)]
        self._cohorts = [cohort for cohort in cohorts if cohort.current.any()]

    def _fixed_actions(self, name: str) -> NDArray[Any]:
        group, given = self._inner.groups[name], self._policies[name]
        observations = observations_in(given, group, by_agent=not given.central)
        actions = np.zeros((self.n_worlds, *group.action_space.shape))
        for worlds, current, policies in self._cohorts:
            try:
                chosen = act_on(policies[name], observations[worlds], self._inner, worlds)
                chosen = numeric_actions(chosen, group.action_space, len(worlds))
            except Exception as error:
                error.add_note(f"while playing the fixed policy of the group '{name}'")
                raise
            actions[worlds[current]] = chosen[current]
        return actions


def _with_own_memory(policy: Policy) -> Policy:
    """A copy that shares any neural network: those are large, and once trained resist copying."""
    parts = vars(policy).values()
    shared = {
        id(part): part for part in parts if hasattr(part, "state_dict") or hasattr(part, "predict")
    }
    return copy.deepcopy(policy, shared)

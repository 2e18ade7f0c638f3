"""The one interface that baselines and users' agents are evaluated through."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike, NDArray
from pettingzoo import AECEnv, ParallelEnv

from radar_envs.compiled.devices import on_host
from radar_envs.seeding import Purpose, spawn_seeds
from radar_envs.simulator import Group, Simulator, TeamSimulator, require_one_group
from radar_envs.tables import Tables, takes_tables


class Policy(ABC):
    """Chooses actions for a batch of worlds that all start their episodes together.

    With several agents it sees each one's own observation, of shape (worlds, agents, ...),
    and returns actions of shape (worlds, agents, ...). With `central = True` it sees `state()`
    instead. If `act` has a parameter called `tables`, it gets the task's tables without the truth.
    """

    central: bool = False
    name: str | None = None
    # The one group of agents that it can play, where it matters.
    group: str | None = None
    # Set on the baselines, which cannot read the observations of a user's own task.
    reads_builtin_observations: bool = False
    # Keywords for the agent's observation, where a policy needs more than the task shows.
    observation_settings: Mapping[str, Any] = MappingProxyType({})

    def reset(self, config: Any, rngs: Sequence[np.random.Generator]) -> None:  # noqa: B027
        """Begin an episode in `len(rngs)` worlds that have the public settings `config`.

        Drawing world `i`'s randomness from `rngs[i]` keeps its result the same in any batch.
        """

    @abstractmethod
    def act(self, observations: NDArray[np.float32]) -> ArrayLike:
        """The actions for one step, one row a world."""

    def for_episode(self, env: Any, seed: int | None = None) -> Callable[[Any], Any]:
        """After `env.reset()`, a function from `env`'s observation to the action that it takes.

        `env` is a Gymnasium, vector or PettingZoo parallel environment. Where the policy needs
        another view than the one given, such as `state()`, it reads that from the environment.
        """
        if isinstance(env, AECEnv):
            raise ValueError("a policy chooses for all nodes at once: use the parallel environment")
        simulator = env.unwrapped.simulator
        require_one_group(simulator)
        require_own_group(self, simulator)
        seeds = spawn_seeds(seed, Purpose.POLICY, range(simulator.n_worlds))
        self.reset(simulator.config, [np.random.default_rng(seed) for seed in seeds])
        by_name, batched = isinstance(env, ParallelEnv), isinstance(env, VectorEnv)
        by_agent = by_name or getattr(env.unwrapped, "view", None) == "agents"
        same_view = (
            by_agent == sees_agents(self, simulator)
            and _seen(self, simulator) is simulator
            and not self.observation_settings
            and not simulator.device.is_gpu
        )

        def choose(observation: Any) -> Any:
            if not same_view:
                batch = observations_for(self, simulator)
            elif isinstance(observation, Mapping):
                batch = np.stack([observation[name] for name in env.possible_agents])[None]
            else:
                batch = np.asarray(observation) if batched else np.asarray(observation)[None]
            actions = np.array(act_on(self, batch, simulator))  # a policy may refill its array
            if actions.dtype == bool:
                actions = actions.astype(np.int8)
            if by_name:
                own = actions[0].tolist() if actions.ndim == 2 else actions[0]
                return dict(zip(env.possible_agents, own, strict=True))
            return actions if batched else actions[0]

        return choose


def require_own_group(policy: Policy, group: Any) -> None:
    playing = getattr(group, "group_name", None)
    if policy.group not in (None, playing):
        raise ValueError(
            f"'{policy.name or type(policy).__name__}' is a policy for the group '{policy.group}',"
            f" and cannot play '{playing}'"
        )


def sees_agents(policy: Policy, simulator: Simulator) -> bool:
    """Whether the policy acts on each agent's own observation."""
    return isinstance(simulator, TeamSimulator) and not policy.central


def actions_of(policy: Policy, simulator: Simulator) -> ArrayLike:
    """What the policy does at this step, given all that it may see."""
    return act_on(policy, observations_for(policy, simulator), simulator)


def observations_for(policy: Policy, simulator: Simulator) -> NDArray[np.float32]:
    """What the policy may see of each world."""
    return observations_in(policy, simulator, sees_agents(policy, simulator))


def observations_in(policy: Policy, group: Any, by_agent: bool) -> NDArray[np.float32]:
    seen = _seen(policy, group)
    if by_agent:
        return on_host(seen.observe_agents(**policy.observation_settings))
    return on_host(
        seen.observe() if isinstance(seen, Group) else seen.observe(**policy.observation_settings)
    )


def act_on(
    policy: Policy, observations: NDArray[np.float32], simulator: Simulator, worlds: Any = None
) -> ArrayLike:
    """`policy.act`, with the tables of `worlds` (default all) if it asks for them."""
    if not reads_tables(type(policy)):
        return policy.act(observations)
    with Tables(simulator, worlds=worlds) as tables:
        return policy.act(observations, tables=tables)  # type: ignore[call-arg]


@lru_cache
def reads_tables(kind: type[Policy]) -> bool:
    return takes_tables(kind.act)


def _seen(policy: Policy, group: Any) -> Any:
    return getattr(group, "builtin", group) if policy.reads_builtin_observations else group


def check_observation_shape(trained: Sequence[int], given: Sequence[int]) -> None:
    """For trained policies: refuse observations that the network was not built for."""
    if tuple(trained) != tuple(given):
        raise ValueError(
            f"it was trained on observations of shape {tuple(trained)}, and this task and settings"
            f" give {tuple(given)}; train one that fits with `radar-envs train TASK --set ...`"
        )

"""The one interface that baselines and users' agents are evaluated through."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike, NDArray
from pettingzoo import AECEnv, ParallelEnv

from radar_envs.seeding import Purpose, spawn_seeds
from radar_envs.simulator import Simulator, TeamSimulator


class Policy(ABC):
    """Chooses actions for a batch of worlds that all start their episodes together.

    On a network task it sees every node's own observation, of shape (worlds, nodes, entries), and
    returns modes of shape (worlds, nodes). With `central = True` it sees `state()` instead.
    """

    central: bool = False
    name: str | None = None
    # Set on the baselines, which cannot read the observations of a user's own task.
    reads_builtin_observations: bool = False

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
        seeds = spawn_seeds(seed, Purpose.POLICY, range(simulator.n_worlds))
        self.reset(simulator.config, [np.random.default_rng(seed) for seed in seeds])
        by_agent, batched = isinstance(env, ParallelEnv), isinstance(env, VectorEnv)
        same_view = by_agent == sees_agents(self, simulator) and _seen(self, simulator) is simulator

        def choose(observation: Any) -> Any:
            if not same_view:
                batch = observations_for(self, simulator)
            elif isinstance(observation, Mapping):
                batch = np.stack([observation[name] for name in env.possible_agents])[None]
            else:
                batch = np.asarray(observation) if batched else np.asarray(observation)[None]
            actions = np.asarray(self.act(batch))
            if actions.dtype == bool:
                actions = actions.astype(np.int8)
            if by_agent:
                return dict(zip(env.possible_agents, actions[0].tolist(), strict=True))
            return actions if batched else actions[0]

        return choose


def sees_agents(policy: Policy, simulator: Simulator) -> bool:
    """Whether the policy acts on each agent's own observation."""
    return isinstance(simulator, TeamSimulator) and not policy.central


def observations_for(policy: Policy, simulator: Simulator) -> NDArray[np.float32]:
    """What the policy may see of each world."""
    seen = _seen(policy, simulator)
    return seen.observe_agents() if sees_agents(policy, simulator) else seen.observe()


def _seen(policy: Policy, simulator: Simulator) -> Any:
    if policy.reads_builtin_observations:
        return getattr(simulator, "builtin", simulator)
    return simulator


def check_observation_shape(trained: Sequence[int], given: Sequence[int]) -> None:
    """For trained policies: refuse observations that the network was not built for."""
    if tuple(trained) != tuple(given):
        raise ValueError(
            f"it was trained on observations of shape {tuple(trained)}, and this task and settings"
            f" give {tuple(given)}; train one that fits with `radar-envs train TASK --set ...`"
        )

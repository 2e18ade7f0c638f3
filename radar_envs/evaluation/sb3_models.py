"""Stable-Baselines3 models as policies, whatever algorithm trained them."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from radar_envs.evaluation.sb3_wrappers import ADVICE, Scales, Wrapping, wrapping_of
from radar_envs.extras import needs_extra
from radar_envs.policy import Policy, check_observation_shape
from radar_envs.tasks import Task

with needs_extra("train"):
    import torch
    from stable_baselines3.common import distributions
    from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
    from stable_baselines3.common.save_util import load_from_zip_file
    from stable_baselines3.common.vec_env import VecEnv

# With this noise on the network's outputs, the most likely action is a draw. So one pass serves all
# worlds, where other distributions need a pass for each.
_NOISES: dict[type, Callable[..., NDArray[np.float64]]] = {
    distributions.CategoricalDistribution: np.random.Generator.gumbel,
    distributions.MultiCategoricalDistribution: np.random.Generator.gumbel,
    distributions.BernoulliDistribution: np.random.Generator.logistic,
    distributions.DiagGaussianDistribution: np.random.Generator.normal,
}


class Sb3Policy(Policy):
    """A model that acts for each agent, or else for a whole world.

    It takes its most likely action, unless the model has the attribute `sample_actions = True`.
    """

    def __init__(self, model: Any, per_agent: bool, wrapping: Wrapping | None = None) -> None:
        self.name = type(model).__name__
        self._network = getattr(model, "policy", model)
        self._wrapping = wrapping or Wrapping([], model.observation_space, model.action_space)
        self._sample = getattr(model, "sample_actions", False)
        self.central = not per_agent

    def reset(self, config: Any, rngs: Sequence[np.random.Generator]) -> None:
        self._rngs = rngs
        self._memories: dict[int, Any] = {}
        self._started = False

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        batch = observations.shape[: 1 if self.central else 2]
        shape = observations.shape[len(batch) :]
        check_observation_shape(self._wrapping.observation_space.shape or (), shape)
        rows = observations.reshape(-1, *shape)
        for layer in self._wrapping.layers:
            rows = layer.observe(rows) if self._started else layer.start(rows)
        self._started = True
        check_observation_shape(self._network.observation_space.shape, rows.shape[1:])
        actions = self._draw(rows) if self._sample else self._predict(rows, 0, deterministic=True)
        for layer in reversed(self._wrapping.layers):
            actions = layer.act(actions)
        return actions.reshape(*batch, *actions.shape[1:])

    def _draw(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Each world draws from its own generator, so that its batch does not matter."""
        if noise := _NOISES.get(type(getattr(self._network, "action_dist", None))):

            def perturb(_: Any, __: Any, outputs: torch.Tensor) -> torch.Tensor:
                shape = len(outputs) // len(self._rngs), outputs.shape[1]
                drawn = np.concatenate([noise(rng, size=shape) for rng in self._rngs])
                scale = self._network.log_std.exp() if noise is np.random.Generator.normal else 1
                return outputs + scale * torch.as_tensor(drawn).to(outputs)

            with self._network.action_net.register_forward_hook(perturb):
                return self._predict(rows, 0, deterministic=True)
        actions = []
        with torch.random.fork_rng():
            for world, own_rows in enumerate(np.split(rows, len(self._rngs))):
                torch.manual_seed(self._rngs[world].integers(2**62))
                actions.append(self._predict(own_rows, world, deterministic=False))
        return np.concatenate(actions)

    def _predict(self, rows: NDArray[Any], first_world: int, deterministic: bool) -> NDArray[Any]:
        actions, self._memories[first_world] = self._network.predict(
            rows, self._memories.get(first_world), deterministic=deterministic
        )
        return actions


class _UsersModel(Sb3Policy):
    """Refuses a task whose spaces are not those beneath its wrappers: one of them is missing."""

    def __init__(self, model: Any, task: Task, wrapping: Wrapping) -> None:
        agent_shapes = [group.agent_action_space.shape for group in task.groups().values()]
        super().__init__(model, wrapping.action_space.shape in agent_shapes, wrapping)
        self._task, self._checked = task, None

    def reset(self, config: Any, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        if config is None or config == self._checked:
            return
        simulator = self._task.build(1, **dict(config))
        players = getattr(simulator, "groups", {"": simulator}).values()
        for kind in ("observation", "action"):
            name = f"{kind}_space" if self.central else f"agent_{kind}_space"
            trained = getattr(self._wrapping, f"{kind}_space")
            given = [getattr(player, name) for player in players]
            if _bounds(trained) not in map(_bounds, given):
                raise ValueError(
                    f"it was trained on {kind}s of {_describe(trained)}, and this task and settings"
                    f" have {' or '.join(map(_describe, given))}; train one that fits or, if"
                    f" wrappers changed them, {ADVICE}"
                )
        self._checked = config


def sb3_policy(model: Any, task: Task, env: Any = None) -> Sb3Policy:
    """A model behind the wrappers of `env`, or by default of the environment that it holds."""
    if env is None and isinstance(model, BasePolicy):
        raise ValueError(
            "`model.policy` does not say which wrappers it was trained behind: pass the model"
            f" itself, or {ADVICE}"
        )
    return _as_trained(model, vars(model), task, env, "the model")


def load_sb3_policy(path: Path, task: Task, env: Any = None) -> Sb3Policy:
    """Rebuild only the network, so that no replay buffer is allocated. The file can run code."""
    unused = dict.fromkeys(["learning_rate", "lr_schedule", "clip_range", "exploration_schedule"])
    try:
        saved, parameters, _ = load_from_zip_file(path, custom_objects=unused, device="cpu")
    except ValueError:
        saved, parameters = None, {}
    if not saved or "policy_class" not in saved or "policy" not in parameters:
        raise ValueError(f"'{path}' is not a saved Stable-Baselines3 model")
    on_policy = issubclass(saved["policy_class"], ActorCriticPolicy)
    keywords = {"use_sde": saved["use_sde"]} if on_policy else {}
    network = build_network(
        saved["policy_class"],
        saved["observation_space"],
        saved["action_space"],
        keywords | saved["policy_kwargs"],
        saved.get("sample_actions", False),
    )
    network.load_state_dict(parameters["policy"])
    return _as_trained(network, saved, task, env, f"'{path}'")


def build_network(
    kind: Any, observations: Any, actions: Any, keywords: Mapping[str, Any], sample_actions: bool
) -> Any:
    """An SB3 policy network that awaits its weights."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # what is never loaded is part of the fingerprint
        network = kind(observations, actions, lambda _: 0.0, **keywords)
    network.sample_actions = sample_actions
    return network


def load_scales(path: Path) -> Any:
    """What `VecNormalize.save` wrote. The file can run code."""
    try:
        return pickle.loads(path.read_bytes())
    except (pickle.UnpicklingError, EOFError, ValueError, IndexError, KeyError):
        raise ValueError(f"'{path}' is not a file that VecNormalize.save wrote") from None


def _as_trained(
    model: Any, history: Mapping[str, Any], task: Task, env: Any, subject: str
) -> Sb3Policy:
    """`history` holds the model's attributes, which show whether VecNormalize fed it."""
    if not isinstance(env, gymnasium.Env | VecEnv | None):
        raise ValueError(f"`env` must be a Gymnasium environment or a VecEnv, not {env!r}")
    source = history.get("env") if env is None else env
    bare = Wrapping([], model.observation_space, model.action_space)
    wrapping = bare if source is None else wrapping_of(source)
    if history.get("_last_original_obs") is not None:
        # Scaled observations leave their space. A model that was given a new environment has
        # forgotten its last ones, and then only the user can say that they were not scaled.
        last = history.get("_last_obs")
        if last is None:
            scaled = env is None and not wrapping.has_vec_normalize
        else:
            scaled = not all(map(model.observation_space.contains, last))
        if scaled and not any(isinstance(layer, Scales) for layer in wrapping.layers):
            raise ValueError(
                f"{subject} was trained under VecNormalize, and does not hold its scales: {ADVICE}"
            )
    return _UsersModel(model, task, wrapping)


def _bounds(space: Any) -> list[Any]:
    """What a space holds, apart from its type of number and the arrangement of its entries."""
    if isinstance(space, spaces.Box):
        return np.array([space.low.ravel(), space.high.ravel()], np.float32).tolist()
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.ravel().tolist()
    return [type(space), spaces.flatdim(space)]


def _describe(space: Any) -> str:
    if isinstance(space, spaces.Box):
        return f"shape {space.shape} from {space.low.min():g} to {space.high.max():g}"
    return str(space)

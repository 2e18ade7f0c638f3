"""A trained PPO actor as plain weights. One made of dense layers runs without torch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from radar_baselines.ppo.recipe import find_recipe
from radar_envs.policy import Policy, check_observation_shape
from radar_envs.tasks import TASKS, Task

Arrays = Mapping[str, NDArray[Any]]

_ACTIVATIONS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "SiLU": lambda x: x * expit(x),
    "GELU": lambda x: x * ndtr(x),
}
# For a choice it is Gumbel noise: the largest logit is then a draw from their softmax.
_NOISES: dict[type, Any] = {
    spaces.Box: np.random.Generator.normal,
    spaces.MultiBinary: np.random.Generator.logistic,
}
_ROW_SETTINGS = ("observed_tracks", "observed_neighbours")
_HIDDEN = "mlp_extractor.policy_net"
# The critic, and a second name for the actor's feature extractor.
_NOT_EXPORTED = (
    "value_net.",
    "mlp_extractor.value_net.",
    "vf_features_extractor.",
    "features_extractor.",
)


def export_actor(model: Any, task: Task) -> tuple[Arrays, dict[str, Any]]:
    """An SB3 model's actor, as `save_weights` takes it and `ppo_policy` rebuilds it."""
    from stable_baselines3.common.policies import ActorCriticPolicy
    from stable_baselines3.common.torch_layers import FlattenExtractor

    network, actions = model.policy, model.action_space
    activation = network.activation_fn.__name__
    dense = (
        type(network) is ActorCriticPolicy
        and type(network.pi_features_extractor) is FlattenExtractor
        and activation in _ACTIVATIONS
        and not model.use_sde
    )
    arrays = {
        name: tensor.cpu().numpy()
        for name, tensor in network.state_dict().items()
        if not name.startswith(_NOT_EXPORTED)
    }
    about = {
        "policy": "ppo",
        "task": task.builtin_id,
        "activation": activation if dense else None,
        "sample_actions": model.sample_actions,
        "use_sde": model.use_sde,
        "observation_shape": model.observation_space.shape,
    }
    if isinstance(actions, spaces.Discrete):
        about["n_actions"] = int(actions.n)
    elif isinstance(actions, spaces.MultiDiscrete):
        about["action_counts"] = actions.nvec.tolist()
    elif isinstance(actions, spaces.MultiBinary):
        about["n_switches"] = actions.shape[0]
    else:
        about["action_bounds"] = [actions.low.tolist(), actions.high.tolist()]
    bounds = model.observation_space
    return {**arrays, "observation_bounds": np.stack([bounds.low, bounds.high])}, about


def ppo_policy(arrays: Arrays, about: Mapping[str, Any], task: Task) -> Policy:
    """Any other network is built from the task's recipe, so the file never names code to run."""
    if about["activation"]:
        return DenseActor(arrays, about, task.multi_agent)

    from radar_envs.evaluation.sb3_models import Sb3Policy

    return Sb3Policy(_rebuild(dict(arrays), about, TASKS[about["task"]]), task.multi_agent)


class DenseActor(Policy):
    """The actor of SB3's `MlpPolicy`, in NumPy."""

    def __init__(self, arrays: Arrays, about: Mapping[str, Any], per_agent: bool) -> None:
        n_hidden = sum(name.startswith(_HIDDEN) for name in arrays) // 2
        names = [*(f"{_HIDDEN}.{2 * layer}" for layer in range(n_hidden)), "action_net"]
        self._layers = [
            (arrays[f"{name}.weight"].T.copy(), arrays[f"{name}.bias"]) for name in names
        ]
        self._log_std = arrays.get("log_std", np.zeros(()))
        self._about, self._per_agent, self._action_space = about, per_agent, _action_space(about)

    def reset(self, config: Any, rngs: Sequence[np.random.Generator]) -> None:
        self._rngs = rngs
        # Rows of tracks and neighbours are read as in training, whatever the task now gives.
        trained = {name: self._about.get("settings", {}).get(name, 0) for name in _ROW_SETTINGS}
        self.observation_settings = {
            name: rows for name, rows in trained.items() if getattr(config, name, rows) != rows
        }

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        about = self._about
        batch = observations.shape[: 1 + self._per_agent]
        check_observation_shape(about["observation_shape"], observations.shape[len(batch) :])
        values = observations.reshape(np.prod(batch), -1)
        for weight, bias in self._layers[:-1]:
            values = _ACTIVATIONS[about["activation"]](values @ weight + bias)
        weight, bias = self._layers[-1]
        outputs: NDArray[Any] = (values @ weight + bias).reshape(*batch, -1)
        space = self._action_space
        if about["sample_actions"]:
            draw = _NOISES.get(type(space), np.random.Generator.gumbel)
            noise = np.stack([draw(rng, size=outputs.shape[1:]) for rng in self._rngs])
            outputs = outputs + np.exp(self._log_std) * noise
        if isinstance(space, spaces.Box):
            return outputs.reshape(*batch, *space.shape).clip(space.low, space.high)
        if isinstance(space, spaces.MultiBinary):
            return outputs > 0
        if isinstance(space, spaces.MultiDiscrete):
            choices = np.split(outputs, np.cumsum(space.nvec)[:-1], axis=-1)
            return np.stack([logits.argmax(axis=-1) for logits in choices], axis=-1)
        return outputs.argmax(axis=-1)


def _action_space(about: Mapping[str, Any]) -> spaces.Space[Any]:
    if "n_actions" in about:
        return spaces.Discrete(about["n_actions"])
    if "action_counts" in about:
        return spaces.MultiDiscrete(about["action_counts"])
    if "n_switches" in about:
        return spaces.MultiBinary(about["n_switches"])
    return spaces.Box(*np.array(about["action_bounds"], np.float32))


def _rebuild(arrays: dict[str, NDArray[Any]], about: Mapping[str, Any], task: Task) -> Any:
    import torch
    from stable_baselines3 import PPO

    from radar_envs.evaluation.sb3_models import build_network

    recipe = find_recipe(task)
    observations = spaces.Box(*arrays.pop("observation_bounds"))
    actions = _action_space(about)
    kind = PPO.policy_aliases.get(recipe.policy, recipe.policy)
    keywords = {"use_sde": about["use_sde"], **recipe.policy_kwargs}
    network = build_network(kind, observations, actions, keywords, about["sample_actions"])
    needed = {
        name: tuple(tensor.shape)
        for name, tensor in network.state_dict().items()
        if not name.startswith(_NOT_EXPORTED)
    }
    if needed != {name: array.shape for name, array in arrays.items()}:
        raise ValueError(
            f"these weights do not fit the network in the PPO recipe of {task.id};"
            " use the run's model.zip, or train again with `radar-envs train`"
        )
    network.load_state_dict({name: torch.tensor(arrays[name]) for name in arrays}, strict=False)
    return network

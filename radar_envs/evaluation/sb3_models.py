"""Stable-Baselines3 models as policies, whatever algorithm trained them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from radar_envs.extras import needs_extra
from radar_envs.policy import Policy, check_observation_shape

with needs_extra("train"):
    import torch
    from stable_baselines3.common.policies import ActorCriticPolicy
    from stable_baselines3.common.save_util import load_from_zip_file


class Sb3Policy(Policy):
    """On a network task, a model with a `Discrete` action acts for each node, any other for all.

    It takes its most likely action, unless the model has the attribute `sample_actions = True`.
    """

    def __init__(self, model: Any, team: bool) -> None:
        self.name = type(model).__name__
        self._network = getattr(model, "policy", model)
        self._normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        self._sample = getattr(model, "sample_actions", False)
        self._per_node = team and isinstance(model.action_space, spaces.Discrete)
        self.central = team and not self._per_node

    def reset(self, config: Any, rngs: Sequence[np.random.Generator]) -> None:
        self._rngs = rngs
        self._memories: dict[int, Any] = {}

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        check_observation_shape(
            self._network.observation_space.shape, observations.shape[1 + self._per_node :]
        )
        if not self._sample:
            return self._predict(observations, 0)
        actions = []
        with torch.random.fork_rng():
            for world, rng in enumerate(self._rngs):
                torch.manual_seed(rng.integers(2**62))
                actions.append(self._predict(observations[world : world + 1], world))
        return np.concatenate(actions)

    def _predict(self, observations: NDArray[np.float32], first_world: int) -> NDArray[Any]:
        rows = observations.reshape(-1, *self._network.observation_space.shape)
        if self._normalizer is not None:
            rows = self._normalizer.normalize_obs(rows)
        actions, self._memories[first_world] = self._network.predict(
            rows, self._memories.get(first_world), deterministic=not self._sample
        )
        return actions.reshape(len(observations), -1) if self._per_node else actions


def load_sb3_policy(path: Path, team: bool) -> Sb3Policy:
    """Rebuild only the network, so that no replay buffer is allocated. The file can run code."""
    unused = dict.fromkeys(["learning_rate", "lr_schedule", "clip_range", "exploration_schedule"])
    try:
        saved, parameters, _ = load_from_zip_file(path, custom_objects=unused, device="cpu")
    except ValueError:
        saved, parameters = None, {}
    if not saved or "policy_class" not in saved or "policy" not in parameters:
        raise ValueError(f"'{path}' is not a saved Stable-Baselines3 model")
    # The file does not say what VecNormalize scaled, but scaled observations leave their space.
    space, last = saved["observation_space"], saved.get("_last_obs", ())
    if saved.get("_last_original_obs") is not None and not all(map(space.contains, last)):
        raise ValueError(
            f"'{path}' was trained on observations that VecNormalize scaled, and does not hold the"
            " scales: load it with its VecNormalize as `env`, and pass the model itself"
        )
    on_policy = issubclass(saved["policy_class"], ActorCriticPolicy)
    keywords = {"use_sde": saved["use_sde"]} if on_policy else {}
    with torch.random.fork_rng(devices=[]):
        network = saved["policy_class"](
            space,
            saved["action_space"],
            lambda _: 0.0,
            **keywords | saved["policy_kwargs"],
        )
    network.load_state_dict(parameters["policy"])
    network.sample_actions = saved.get("sample_actions", False)
    return Sb3Policy(network, team)

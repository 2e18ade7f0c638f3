"""A trained `mappo` or `mappo-central` actor, in NumPy, so that it plays without torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_baselines.mappo.inputs import Reader, coverage_radii
from radar_baselines.mappo.network import action_logits, describe_nodes
from radar_baselines.mappo.recipe import MappoRecipe
from radar_envs.policy import Policy, check_observation_shape
from radar_envs.tasks import Task


class GraphActor(Policy):
    """Each of `arrays` is a layer, with its bias as the last row, or a `Reader`'s scale."""

    def __init__(self, arrays: Mapping[str, NDArray[np.float32]], about: Mapping[str, Any]) -> None:
        self._arrays, self._about = dict(arrays), about
        self._recipe = recipe = MappoRecipe.parse(**about["recipe"])
        self.central = about["policy"] == "mappo-central"
        self.reads_builtin_observations = not about["own_observation"]
        if not (self.central or about["own_observation"]):
            self.observation_settings = observed_rows(recipe)

    def reset(self, config: Any, rngs: Sequence[np.random.Generator]) -> None:
        self._nodes, self._rngs = (config.n_nodes, coverage_radii(config)), rngs
        self._means: list[Any] = []

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.intp]:
        logits = self.logits(observations)
        if self._recipe.sample_actions:
            logits = logits + np.stack([rng.gumbel(size=logits.shape[1:]) for rng in self._rngs])
        return logits.argmax(axis=-1)

    def logits(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        """This step's, of shape (worlds, nodes, actions)."""
        about, scales = self._about, (self._arrays["scale.mean"], self._arrays["scale.gain"])
        reader = Reader(np, self._recipe, about["state_entries"], *self._nodes, *scales)
        if self.central:
            inputs = reader.central_view(observations)
        else:
            check_observation_shape(about["observation_shape"], observations.shape[2:])
            inputs = reader.own_view(observations)
        self._means = reader.remember(inputs, self._means)
        nodes = describe_nodes(self._layer, self._recipe, inputs)
        return action_logits(self._layer, self._recipe, inputs, nodes, about["n_actions"])

    def _layer(self, name: str, width: int, *parts: Any, relu: bool = True) -> Any:
        """One product for each world, so that a world's rounding is the same in any batch."""
        weights, joined = self._arrays[name], np.concatenate(parts, axis=-1)
        outputs = joined.reshape(len(joined), -1, joined.shape[-1]) @ weights[:-1]
        outputs += weights[-1]
        if relu:
            np.maximum(outputs, 0, out=outputs)
        return outputs.reshape(*joined.shape[:-1], width)


def observed_rows(recipe: MappoRecipe) -> dict[str, int]:
    return recipe.model_dump(include={"observed_tracks", "observed_neighbours"})


def builtin_nodes(task: Task, settings: Mapping[str, Any]) -> tuple[int, int]:
    """How many entries a node's built-in observation has before its rows, and how many actions."""
    known = settings.keys() & task.simulator_type.settings_type.model_fields.keys()
    shaping = {name: settings[name] for name in ("n_channels", "power_levels") if name in known}
    nodes = task.simulator_type(
        task.configure(observed_tracks=0, observed_neighbours=0, **shaping), 1
    )
    return nodes.agent_observation_space.shape[0], int(nodes.agent_action_space.n)


def mappo_policy(arrays: Mapping[str, Any], about: Mapping[str, Any], task: Task) -> Policy:
    """The policy for a weights file. Weights for nodes of another kind are refused."""
    if builtin_nodes(task, about["settings"]) != (about["state_entries"], about["n_actions"]):
        raise ValueError(
            f"these weights were trained on {about['task']}, whose nodes have other entries or"
            f" actions, and cannot play {task.id}"
        )
    return GraphActor(arrays, about)

"""Training `mappo` or `mappo-central` on several seeds, into a folder that it can resume from."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle

from radar_baselines.learning.checkpoints import Checkpoint
from radar_baselines.learning.loop import Plan, task_identity, threads_for_each_seed, train_seeds
from radar_baselines.learning.runs import Run, check_seeds, device_name
from radar_baselines.learning.weights import save_weights
from radar_baselines.mappo.learner import MappoLearner, seed_torch, torch
from radar_baselines.mappo.network import CRITIC
from radar_baselines.mappo.policy import builtin_nodes, observed_rows
from radar_baselines.mappo.recipe import MappoRecipe, find_recipe
from radar_baselines.mappo.worlds import TrainingWorlds
from radar_envs.runs.files import PathLike
from radar_envs.tasks import Task, find_task


@dataclass(frozen=True)
class MappoPlan(Plan):
    """`about` is what the weights file says of the task's nodes."""

    task: Task
    recipe: MappoRecipe
    given_settings: dict[str, Any]
    about: dict[str, Any]
    worlds_device: str = "cpu"

    def start(self, checkpoint: Checkpoint, device: str) -> MappoLearner:
        """A run that moves to another device goes on in fresh worlds."""
        model = torch.load(io.BytesIO(checkpoint.model), device) if checkpoint.model else {}
        unmoved = checkpoint.worlds and checkpoint.device == device_name(device)
        batches = cloudpickle.loads(checkpoint.worlds) if unmoved else []
        if not batches or batches[0].devices != (device, self.worlds_device):
            batches = self._fresh_worlds(checkpoint.samples, model.get("scales", {}), device)
        learner = MappoLearner(self.recipe, batches, self.seed)
        if model:
            learner.restore(model)
        return learner

    def _fresh_worlds(
        self, samples: int, scales: dict[str, Any], device: str
    ) -> list[TrainingWorlds]:
        seed_torch(self.seed, 0)
        counts, central = self.recipe.node_counts or [None], self.policy == "mappo-central"
        batches = {}
        for index, count in enumerate(dict.fromkeys(counts)):
            settings = {"threads": self.threads, **self.given_settings}
            settings |= {"device": self.worlds_device} | ({"n_nodes": count} if count else {})
            batches[count] = TrainingWorlds(self.task, self.recipe, central, settings, device)
            batches[count].begin(self.seed, samples + index, self.about["state_entries"], scales)
        return [batches[count] for count in counts]

    def write_model(self, checkpoint: Checkpoint, folder: Path) -> None:
        model = torch.load(io.BytesIO(checkpoint.model), "cpu")
        arrays = {
            name: tensor.detach().numpy()
            for name, tensor in (model["weights"] | model["scales"]).items()
            if not name.startswith(CRITIC)
        }
        about = {"policy": self.policy, "task": self.task.builtin_id, "seed": self.seed}
        about |= {"settings": self.settings, "recipe": self.training, **self.about}
        save_weights(folder / "weights.safetensors", arrays, about, overwrite=True)


def train(
    task: str | Task,
    out: PathLike,
    seeds: Sequence[int] = (0,),
    *,
    policy: str = "mappo",
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    recipe: MappoRecipe | None = None,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Run]:
    """Train each seed into `out/seed-K`, or resume doing so, by default with the task's recipe.

    Each seed leaves `weights.safetensors`, `run.json` and `curve.csv`. The simulator joins the
    learner on a GPU only if `device` names one, and not under "auto".
    """
    task = find_task(task)
    usual = find_recipe(task, policy)
    recipe = (recipe or usual).changed(**({} if steps is None else {"steps": steps}))
    plans = plan_seeds(task, recipe, seeds, settings or {}, policy)
    if device.startswith("cuda"):
        if scheduler is None:
            task.build(1, device, **plans[0].given_settings)  # refuses before a folder is made
        plans = [replace(plan, worlds_device=device) for plan in plans]
    identity = {**task_identity(task), "policy": policy}
    return train_seeds(plans, out, identity, device, workers, scheduler)


def plan_seeds(
    task: Task, recipe: MappoRecipe, seeds: Sequence[int], settings: Mapping[str, Any], policy: str
) -> list[MappoPlan]:
    check_seeds(seeds)
    own = task.replacements
    if own and own.state:
        raise ValueError(f"{policy} reads the built-in state, and {task.id} has its own; try ppo")
    own_observation = bool(own and own.observation and policy != "mappo-central")
    given = {**recipe.settings, **settings}
    if policy != "mappo-central" and not own_observation:
        recipe = recipe.changed(
            **{name: given[name] for name in observed_rows(recipe) & given.keys()}
        )
        given |= observed_rows(recipe)
    config: Any = task.configure(**given)
    if recipe.node_counts[:1] != (config.n_nodes,) or config.lists_its_nodes:
        recipe = recipe.changed(node_counts=())
    state_entries, n_actions = builtin_nodes(task, given)
    shape = task.build(1, **given).agent_observation_space.shape  # type: ignore[attr-defined]
    n_entries = math.prod(shape) if own_observation else state_entries
    if (last := max((0, *recipe.clock_entries, *(recipe.entries or ())))) >= n_entries:
        raise ValueError(f"the recipe names entry {last}, and a node has only {n_entries} entries")
    about = {
        "state_entries": state_entries,
        "n_actions": n_actions,
        "observation_shape": shape,
        "own_observation": own_observation,
    }
    return [
        MappoPlan(
            name=f"seed-{seed}",
            task_id=task.id,
            policy=policy,
            seed=seed,
            samples=recipe.steps,
            threads=threads_for_each_seed(given, len(seeds)),
            settings=config.model_dump(mode="json", exclude={"threads"}),
            training=recipe.model_dump(mode="json", exclude={"settings"}),
            task=task,
            recipe=recipe,
            given_settings=given,
            about=about,
        )
        for seed in seeds
    ]

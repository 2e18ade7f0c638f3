"""Training the supervised networks, several at once, into a folder that it can resume from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from radar_baselines.learning.checkpoints import Checkpoint
from radar_baselines.learning.loop import Plan, train_seeds
from radar_baselines.learning.runs import Run, check_seeds
from radar_baselines.stap.fitting import CALIBRATION_RECIPES, RECIPES, Fit, Recipe, best_network
from radar_baselines.stap.learned import CALIBRATION_TASK, TASK, save_network, task_of
from radar_baselines.stap.networks import NETWORKS
from radar_envs.runs.files import PathLike
from radar_envs.runs.parallel import local_cores
from radar_envs.stap.config import StapSettings
from radar_envs.tasks import Task, find_task


@dataclass(frozen=True)
class FitPlan(Plan):
    recipe: Recipe
    config: StapSettings

    stretch_s: ClassVar[float] = 120.0  # each must first simulate its examples again
    threads_help_torch: ClassVar[bool] = True

    def start(self, checkpoint: Checkpoint, device: str) -> Fit:
        config = self.config.model_copy(update={"threads": self.threads})
        fit = Fit(self.recipe, config, self.seed, device)
        if checkpoint.model:
            fit.restore(checkpoint)
        return fit

    def write_model(self, checkpoint: Checkpoint, folder: Path) -> None:
        network = best_network(self.recipe.kind, self.config, checkpoint)
        save_network(folder / "weights.safetensors", network, self.seed)


def train(
    name: str,
    out: PathLike,
    seeds: Sequence[int] = (0,),
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    task: str | Task = TASK,
) -> list[Run]:
    """Train a network for `steps` samples, into `out/seed-K` for each seed.

    StapCalibration has networks of its own. The other tasks use those of StapLocalization.
    """
    task = find_task(task)
    calibrating = task.builtin_id == CALIBRATION_TASK
    recipes = CALIBRATION_RECIPES if calibrating else RECIPES
    if name not in recipes:
        raise ValueError(f"unknown network '{name}'; the networks are {', '.join(recipes)}")
    recipe = recipes[name] if steps is None else replace(recipes[name], samples=steps)
    if recipe.samples < 2:
        raise ValueError(f"steps must be at least 2, not {recipe.samples}")
    check_seeds(seeds)
    config = (task if calibrating else find_task(TASK)).configure(
        **{**recipe.settings, **(settings or {})}
    )
    assert isinstance(config, StapSettings)
    NETWORKS[name](config)  # a grid that does not fit fails before any file is made
    plans = plan_fits(recipe, {f"seed-{seed}": (config, seed) for seed in seeds})
    identity = {"policy": name, "terrain": config.terrain}
    return train_seeds(plans, out, identity, device, workers, scheduler)


def plan_fits(recipe: Recipe, fits: Mapping[str, tuple[StapSettings, int]]) -> list[FitPlan]:
    """A plan for each folder's name, from its settings and seed. They share the local cores."""
    training = asdict(recipe)
    del training["settings"], training["kind"]
    return [
        FitPlan(
            name=name,
            task_id=task_of(config),
            policy=recipe.kind,
            seed=seed,
            samples=recipe.samples,
            threads=max(1, local_cores() // len(fits)),
            settings=_describe(config),
            training=training,
            recipe=recipe,
            config=config,
        )
        for name, (config, seed) in fits.items()
    ]


def _describe(config: StapSettings) -> dict[str, Any]:
    settings = config.model_dump(mode="json", exclude={"threads"})
    if config.terrain is not None:  # a record names its rasters, but not their folder
        settings["terrain"] = [Path(tile).name for tile in np.ravel(config.terrain)]
    return settings

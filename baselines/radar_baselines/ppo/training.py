"""Training PPO on several seeds at once, into a folder that it can resume from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from radar_baselines.learning.loop import task_identity, threads_for_each_seed, train_seeds
from radar_baselines.learning.runs import Run, check_seeds
from radar_baselines.ppo.learner import PpoPlan
from radar_baselines.ppo.recipe import PpoRecipe, find_recipe
from radar_envs.runs.files import PathLike
from radar_envs.tasks import Task, find_task


def train(
    task: str | Task,
    out: PathLike,
    seeds: Sequence[int] = (0,),
    *,
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    recipe: PpoRecipe | None = None,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Run]:
    """Train each seed into `out/seed-K`, or resume doing so, by default with the task's recipe.

    Each seed leaves `model.zip` for Stable-Baselines3, `weights.safetensors`, `run.json` and
    `curve.csv`. The seeds' simulators share the local cores, and torch takes one thread a seed;
    the setting `threads` fixes both.
    """
    task = find_task(task)
    recipe = recipe or find_recipe(task)
    recipe = recipe if steps is None else replace(recipe, steps=int(steps))
    plans = plan_seeds(task, recipe, seeds, settings or {})
    return train_seeds(plans, out, task_identity(task), device, workers, scheduler)


def plan_seeds(
    task: Task, recipe: PpoRecipe, seeds: Sequence[int], settings: Mapping[str, Any]
) -> list[PpoPlan]:
    check_seeds(seeds)
    given = {**recipe.settings, **settings}
    recorded = task.configure(**given).model_dump(mode="json", exclude={"threads"})
    return [
        PpoPlan(
            name=f"seed-{seed}",
            task_id=task.id,
            policy="ppo",
            seed=seed,
            samples=recipe.steps,
            threads=threads_for_each_seed(given, len(seeds)),
            settings=recorded,
            training=_describe(recipe),
            task=task,
            recipe=recipe,
            given_settings=given,
        )
        for seed in seeds
    ]


def _describe(recipe: PpoRecipe) -> dict[str, Any]:
    """The recipe as JSON, with classes by their names."""
    fields = {name: value for name, value in vars(recipe).items() if name != "settings"}
    return json.loads(
        json.dumps(fields, default=lambda value: getattr(value, "__name__", repr(value)))
    )

"""Training PPO on several seeds at once, into a folder that it can resume from."""

import io
import json
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from radar_baselines.learning.runs import Run, check_seeds, choose_device, curves_figure
from radar_baselines.learning.weights import save_weights
from radar_baselines.ppo.learner import PPO, Checkpoint, Plan, learn_for_a_stretch
from radar_baselines.ppo.policy import export_actor
from radar_baselines.ppo.recipe import PpoRecipe, find_recipe
from radar_envs.runs.files import PathLike
from radar_envs.runs.fingerprint import fingerprint
from radar_envs.runs.jobs import Job
from radar_envs.runs.parallel import local_cores, run_queue
from radar_envs.runs.progress import progress_bar
from radar_envs.tasks import Task, find_task

# A recipe has few worlds, so more threads than this would each get too little to do.
_MAX_THREADS = 8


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
    check_seeds(seeds)
    if scheduler is None:
        choose_device(device)
    settings = {**recipe.settings, **(settings or {})}
    config = task.configure(**settings)
    shared_threads = min(_MAX_THREADS, max(1, local_cores() // len(seeds)))
    threads = config.threads if "threads" in settings else shared_threads
    plan = Plan(task, settings, recipe, device, threads)

    described = {
        "settings": config.model_dump(mode="json", exclude={"threads"}),
        "training": _describe(recipe),
    }
    code = fingerprint(task.changes and vars(task.changes))
    identity = {"task": task.id, "the task's code": code, "seeds": list(seeds), **described}
    job = Job(out, identity, outputs=["curves.png", *(f"seed-{seed}" for seed in seeds)])
    _learn(job, plan, seeds, workers, scheduler)
    runs = [_write_seed(job, plan, _checkpoint(job, seed), described) for seed in seeds]
    with job.output("curves.png") as path:
        curves_figure([runs]).savefig(path, dpi=150)
    job.finish()
    return runs


def _learn(
    job: Job, plan: Plan, seeds: Sequence[int], workers: int | None, scheduler: str | None
) -> None:
    """Checkpoints come back here to be saved, so a cluster needs no shared disk."""
    steps = plan.recipe.steps
    queue = deque(state for seed in seeds if (state := _checkpoint(job, seed)).samples < steps)
    total = steps * len(seeds)
    done = total - sum(steps - state.samples for state in queue)
    stretch = partial(learn_for_a_stretch, plan)
    stretches = run_queue(stretch, queue, workers=workers, scheduler=scheduler, slow_items=True)
    description = f"{'Resuming' if done else 'Training'} PPO, {total:,} samples"
    with progress_bar(description, total, done) as advance, closing(stretches):
        for before, after in stretches:
            after.save(job.pieces / f"seed-{after.seed}.checkpoint")
            advance(min(after.samples, steps) - before.samples)
            if after.samples < steps:
                queue.append(after)


def _checkpoint(job: Job, seed: int) -> Checkpoint:
    path = job.pieces / f"seed-{seed}.checkpoint"
    return Checkpoint.load(path) if path.exists() else Checkpoint(seed)


def _write_seed(job: Job, plan: Plan, final: Checkpoint, described: dict[str, Any]) -> Run:
    folder = job.folder / f"seed-{final.seed}"
    with job.output(f"{folder.name}/model.zip") as path:
        path.write_bytes(final.model)
    # One slot and one step, because loading allocates a rollout buffer.
    model = PPO.load(io.BytesIO(final.model), device="cpu", n_envs=1, n_steps=1)
    arrays, about = export_actor(model, plan.task)
    about |= {"seed": final.seed, "settings": described["settings"]}
    save_weights(folder / "weights.safetensors", arrays, about, overwrite=True)
    cost = {
        "samples": final.samples,
        "wall_s": round(final.wall_s, 1),
        "device": final.device,
        "threads": plan.threads,
    }
    curve = pd.DataFrame(final.curve, columns=["samples", "return", "reward_per_step"])
    run = Run(plan.task.id, "ppo", final.seed, cost=cost, curve=curve, **described)
    run.save(folder, overwrite=True)
    return run


def _describe(recipe: PpoRecipe) -> dict[str, Any]:
    """The recipe as JSON, with classes by their names."""
    fields = {name: value for name, value in vars(recipe).items() if name != "settings"}
    return json.loads(
        json.dumps(fields, default=lambda value: getattr(value, "__name__", repr(value)))
    )

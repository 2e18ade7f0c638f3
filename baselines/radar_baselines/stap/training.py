"""Training the supervised networks, several at once, into a folder that it can resume from."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from radar_baselines.learning.runs import (
    Run,
    check_seeds,
    choose_device,
    curves_figure,
    device_name,
)
from radar_baselines.learning.weights import load_weights, save_weights
from radar_baselines.stap.fitting import RECIPES, Fit, Recipe
from radar_baselines.stap.learned import TASK, save_network
from radar_baselines.stap.networks import NETWORKS
from radar_envs.runs.files import PathLike
from radar_envs.runs.jobs import Job
from radar_envs.runs.parallel import library_threads, local_cores, run_queue
from radar_envs.runs.progress import progress_bar
from radar_envs.stap.config import StapSettings


class Plan(NamedTuple):
    """One network to train. It ends up in the job's subfolder `name`."""

    name: str
    recipe: Recipe
    config: StapSettings
    seed: int


def train(
    name: str,
    out: PathLike,
    seeds: Sequence[int] = (0,),
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Run]:
    """Train `cnn` or `posterior-net` for `steps` samples, into `out/seed-K` for each seed."""
    if name not in RECIPES:
        raise ValueError(f"unknown network '{name}'; the networks are {', '.join(RECIPES)}")
    recipe = RECIPES[name] if steps is None else replace(RECIPES[name], samples=steps)
    if recipe.samples < 2:
        raise ValueError(f"steps must be at least 2, not {recipe.samples}")
    check_seeds(seeds)
    config = StapSettings.parse(**{**recipe.settings, **(settings or {})})
    NETWORKS[name](config)  # a grid that does not fit fails before any file is made
    plans = [Plan(f"seed-{seed}", recipe, config, seed) for seed in seeds]
    identity = {
        "policy": name,
        "seeds": list(seeds),
        "terrain": config.terrain,
        **_describe(plans[0]),
    }
    job = Job(out, identity, outputs=["curves.png", *(plan.name for plan in plans)])
    runs = train_plans(job, plans, device, workers, scheduler)
    with job.output("curves.png") as path:
        curves_figure([runs]).savefig(path, dpi=150)
    job.finish()
    return runs


def train_plans(
    job: Job, plans: Sequence[Plan], device: str, workers: int | None, scheduler: str | None
) -> list[Run]:
    """Finish each plan. Checkpoints are saved here, so a cluster needs no shared disk."""
    if scheduler is None:
        choose_device(device)
    job.pieces.mkdir(exist_ok=True)
    waiting = [plan for plan in plans if not (job.folder / plan.name / "run.json").exists()]
    queue = deque((plan, _load_checkpoint(job, plan)) for plan in waiting)
    threads = max(1, local_cores() // max(len(waiting), 1))
    stretches = run_queue(
        lambda entry: _train_for_a_stretch(*entry, device, threads),
        queue,
        workers=workers,
        scheduler=scheduler,
        slow_items=True,
    )
    total = sum(plan.recipe.samples for plan in plans)
    done = total - sum(plan.recipe.samples - _samples(state) for plan, state in queue)
    description = f"Training {len(plans)} {plans[0].recipe.kind}, {total:,} samples"
    with progress_bar(description, total, done) as advance, closing(stretches):
        for (plan, before), (after, network, hardware) in stretches:
            advance(min(_samples(after), plan.recipe.samples) - _samples(before))
            if _samples(after) < plan.recipe.samples:
                save_weights(_checkpoint_path(job, plan), after, {}, overwrite=True)
                queue.append((plan, after))
                continue
            save_network(job.folder / plan.name / "weights.safetensors", network, plan.seed)
            cost = {
                "samples": _samples(after),
                "wall_s": round(float(after["wall_s"]), 1),
                **hardware,
            }
            curve = pd.DataFrame(after["curve"], columns=["samples", "error_m"])
            run = Run(TASK, network.kind, plan.seed, cost=cost, curve=curve, **_describe(plan))
            run.save(job.folder / plan.name, overwrite=True)
    return [Run.load(job.folder / plan.name) for plan in plans]


def _train_for_a_stretch(
    plan: Plan, state: dict[str, Any], device: str, threads: int
) -> tuple[dict[str, Any], Any, dict[str, Any]]:
    device = choose_device(device)
    with library_threads(threads):
        fit = Fit(
            plan.recipe, plan.config.model_copy(update={"threads": threads}), plan.seed, device
        )
        deadline_s = time.perf_counter() + _stretch_s(fit.wall_s)
        if state:
            fit.restore(state)
        fit.run_epoch()
        while not fit.finished and time.perf_counter() < deadline_s:
            fit.run_epoch()
    return fit.state(), fit.best.cpu(), {"device": device_name(device), "threads": threads}


def _stretch_s(set_up_s: float) -> float:
    """The time between checkpoints. Each stretch must first simulate its examples again."""
    return max(120.0, 4 * set_up_s)


def _describe(plan: Plan) -> dict[str, Any]:
    training = asdict(plan.recipe)
    del training["settings"], training["kind"]
    settings = plan.config.model_dump(mode="json", exclude={"threads"})
    if plan.config.terrain is not None:  # a record names its rasters, but not their folder
        settings["terrain"] = [Path(tile).name for tile in np.ravel(plan.config.terrain)]
    return {"settings": settings, "training": training}


def _checkpoint_path(job: Job, plan: Plan) -> Path:
    return job.pieces / f"{Path(plan.name).name}.safetensors"


def _load_checkpoint(job: Job, plan: Plan) -> dict[str, Any]:
    path = _checkpoint_path(job, plan)
    return load_weights(path)[0] if path.exists() else {}


def _samples(state: Mapping[str, Any]) -> int:
    return int(state["curve"][-1, 0]) if state else 0

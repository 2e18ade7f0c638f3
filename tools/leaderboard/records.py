"""The files under `baselines/results/`, one folder a task:

- `scores.json`: every baseline's episodes, as `Results`
- `shifted/CONDITION.json`: the same under other settings
- `POLICY/seed-K/`: a learned baseline's `Run` and weights, for each training seed
- `POLICY/seeds.json`: the episodes of each seed's final policy

They are kept in version control, so recording replaces them.
"""

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from radar_baselines.catalog import (
    baseline_factory,
    baseline_names,
    load_policy,
    shipped_weights,
    task_slug,
)
from radar_baselines.learning.runs import load_runs
from radar_baselines.lineup import faults, leave_out
from radar_envs.evaluation import Results, compare
from radar_envs.policy import Policy
from radar_envs.runs.files import atomic_output
from radar_envs.seeding import Purpose
from radar_envs.tasks import TASKS, Task
from tools.leaderboard.protocol import PROTOCOLS, SHIFTED_SHARE, shifted_conditions

_WEIGHTS = "weights.safetensors"


def record(
    task: Task,
    results: Path,
    flights: Sequence[Path],
    terrain: Path | None,
    only: Sequence[str] = (),
    **parallelism: Any,
) -> None:
    """Score a task's baselines, under its defaults and under each shifted condition.

    With `only`, the other baselines keep the episodes that they have.
    """
    folder, episodes = results / task_slug(task.id), PROTOCOLS[task.id].episodes
    if unknown := set(only) - set(baseline_names(task)):
        raise ValueError(f"'{min(unknown)}' is not a baseline of {task.id}")
    conditions: dict[Path, dict[str, Any]] = {folder / "scores.json": {}}
    for settings in shifted_conditions(task, flights, terrain):
        name = "-".join(f"{key}-{value}" for key, value in _without_folders(settings).items())
        conditions[folder / "shifted" / (re.sub(r"[^\w.-]", "_", name) + ".json")] = settings
    outdated = set(folder.glob("shifted/*.json")) - conditions.keys()
    if only and outdated:
        raise ValueError(f"'{min(outdated)}' needs its data: give --flights or --terrain")
    kept = {path: Results.load(path) for path in conditions} if only else {}

    policies = {name: load_policy(name, task) for name in only or baseline_names(task)}
    scores = {}
    for path, settings in conditions.items():
        unfit = faults(policies, task, settings) if settings else {}
        for name, fault in unfit.items():
            leave_out(name, fault, f" under {settings}")
        if playing := {name: policies[name] for name in policies if name not in unfit}:
            count = round(episodes * SHIFTED_SHARE) if settings else episodes
            played = compare(playing, task, count, **parallelism, **settings)
            played = replace(played, settings=played.settings | _without_folders(settings))
            scores[path] = merged(kept[path], played, baseline_names(task)) if only else played
    for name in policies:
        if seeds := _seeds(name, task, results):
            scores[folder / name / "seeds.json"] = compare(seeds, task, episodes, **parallelism)
    for path in outdated:  # none may describe older baselines
        path.unlink()
    for path, each in scores.items():
        _save_rounded(each, path)


def _seeds(name: str, task: Task, results: Path) -> dict[str, Policy]:
    """The baseline with the weights of each training seed that has kept them."""
    borrowed = PROTOCOLS[task.id].borrowed.get(name)
    files = (results / (borrowed or f"{task_slug(task.id)}/{name}")).glob(f"seed-*/{_WEIGHTS}")
    factory = baseline_factory(name, task) if borrowed else None
    return {
        f"{name}/{file.parent.name}": factory(weights=file) if factory else load_policy(file, task)
        for file in sorted(files)
    }


def ship(training: Path, results: Path, **parallelism: Any) -> Path:
    """Put the seed that does best on tuning worlds in the package, and return its weights' path."""
    runs = load_runs(training)
    task, name = runs[0].task, runs[0].policy
    if task not in TASKS or task not in PROTOCOLS:
        raise ValueError(f"only the built-in tasks have shipped baselines, not {task}")
    if len(runs) < (needed := PROTOCOLS[task].min_seeds):
        raise ValueError(f"a baseline needs {needed} seeds, and '{training}' holds {len(runs)}")
    seeds, episodes = {name: load_policy(training, task)}, PROTOCOLS[task].episodes
    tuning = compare(seeds, task, episodes, purpose=Purpose.TUNING, **parallelism)
    best = max(runs, key=lambda run: tuning[f"{name}/seed-{run.seed}", "return"].mean).seed
    scores = compare(seeds, task, episodes, **parallelism)

    folder = results / task_slug(task) / name
    weights = {run.seed: (training / f"seed-{run.seed}" / _WEIGHTS).read_bytes() for run in runs}
    shutil.rmtree(folder, ignore_errors=True)
    for run in runs:
        run.save(folder / f"seed-{run.seed}")
        (folder / f"seed-{run.seed}" / _WEIGHTS).write_bytes(weights[run.seed])
    _save_rounded(scores, folder / "seeds.json")
    with atomic_output(shipped_weights(task, name), overwrite=True) as partial:
        partial.write_bytes(weights[best])
    return training / f"seed-{best}" / _WEIGHTS


def merged(kept: Results, new: Results, order: Sequence[str]) -> Results:
    """The policies in `order`, each from `new` if it is there. A metric that it lacks is NaN."""
    if kept.n_episodes != new.n_episodes:
        raise ValueError(f"the records of {new.task} differ in their number of episodes")
    sources = dict.fromkeys(kept.policies, kept) | dict.fromkeys(new.policies, new)
    rows = [
        sources[name].episodes[sources[name].episodes["policy"].isin(sources[name].seeds(name))]
        for name in order
        if name in sources
    ]
    return replace(new, episodes=pd.concat(rows, ignore_index=True))


def _without_folders(settings: dict[str, Any]) -> dict[str, Any]:
    """A record names its data files, but not where one machine kept them."""
    files = {"traffic", "terrain"} & settings.keys()
    return settings | {key: Path(settings[key]).name for key in files}


def _save_rounded(results: Results, path: Path) -> None:
    """Five digits keep the files small, and are far finer than any interval."""
    rounded = results.episodes[results.metrics].map(lambda value: float(f"{value:.5g}"))
    replace(results, episodes=results.episodes.assign(**rounded)).save(path, overwrite=True)

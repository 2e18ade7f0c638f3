"""The files under `baselines/results/`, one folder a task:

- `scores.json`: every baseline's episodes, as `Results`
- `shifted/CONDITION.json`: the same under other settings
- `POLICY/seed-K/`: a learned baseline's `Run`, one for each training seed
- `POLICY/seeds.json`: the episodes of each seed's final policy

They are kept in version control, so recording replaces them.
"""

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from radar_baselines.catalog import baseline_names, load_policy, shipped_weights, task_slug
from radar_baselines.learning.runs import load_runs
from radar_envs.evaluation import Results, compare
from radar_envs.runs.files import atomic_output
from radar_envs.seeding import Purpose
from radar_envs.tasks import TASKS, Task
from tools.leaderboard.protocol import EPISODES, SHIFTED_SHARE, shifted_conditions

MIN_SEEDS = 3


def record(
    task: Task, results: Path, flights: Sequence[Path], terrain: Path | None, **parallelism: Any
) -> None:
    """Score all of a task's baselines, under its defaults and under each shifted condition."""
    folder, episodes = results / task_slug(task.id), EPISODES[task.id]
    policies = [load_policy(name, task) for name in baseline_names(task)]
    scores = {folder / "scores.json": compare(policies, task, episodes, **parallelism)}
    for settings in shifted_conditions(task, flights, terrain):
        shifted = compare(
            policies, task, round(episodes * SHIFTED_SHARE), **parallelism, **settings
        )
        # A record names its data files, but not where one machine kept them.
        files = {key: Path(settings[key]).name for key in {"traffic", "terrain"} & set(settings)}
        name = "-".join(f"{key}-{value}" for key, value in (settings | files).items())
        path = folder / "shifted" / (re.sub(r"[^\w.-]", "_", name) + ".json")
        scores[path] = replace(shifted, settings=shifted.settings | files)
    shutil.rmtree(folder / "shifted", ignore_errors=True)  # none may describe older baselines
    for path, each in scores.items():
        _save_rounded(each, path)


def ship(training: Path, results: Path, **parallelism: Any) -> Path:
    """Put the seed that does best on tuning worlds in the package, and return its weights' path."""
    runs = load_runs(training)
    if len(runs) < MIN_SEEDS:
        raise ValueError(f"a baseline needs {MIN_SEEDS} seeds, and '{training}' holds {len(runs)}")
    task, name = runs[0].task, runs[0].policy
    if task not in TASKS:
        raise ValueError(f"only the built-in tasks have shipped baselines, not {task}")
    weights = {
        f"{name}/seed-{run.seed}": training / f"seed-{run.seed}" / "weights.safetensors"
        for run in runs
    }
    policies = {seed: load_policy(path, task) for seed, path in weights.items()}
    tuning = compare(policies, task, EPISODES[task], purpose=Purpose.TUNING, **parallelism)
    best = max(policies, key=lambda seed: tuning[seed, "return"].mean)
    scores = compare(policies, task, EPISODES[task], **parallelism)

    folder = results / task_slug(task) / name
    shutil.rmtree(folder, ignore_errors=True)
    for run in runs:
        run.save(folder / f"seed-{run.seed}")
    _save_rounded(scores, folder / "seeds.json")
    with atomic_output(shipped_weights(task, name), overwrite=True) as partial:
        shutil.copyfile(weights[best], partial)
    return weights[best]


def _save_rounded(results: Results, path: Path) -> None:
    """Five digits keep the files small, and are far finer than any interval."""
    rounded = results.episodes[results.metrics].map(lambda value: float(f"{value:.5g}"))
    replace(results, episodes=results.episodes.assign(**rounded)).save(path, overwrite=True)

"""Comparing policies at each value of one setting, against baselines retuned for that value."""

import itertools
import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Any

from radar_baselines.catalog import baseline_names, load_policy
from radar_baselines.lineup import faults, leave_out, loadable_baselines
from radar_baselines.tuning import DEFAULT_TRIALS, MAX_TRIALS, tunable_parameters, tune
from radar_envs.evaluation.agents import unused_copy
from radar_envs.evaluation.comparison import (
    MAX_EPISODES,
    check_metrics,
    check_whole_number,
    compare,
    policies_by_row,
)
from radar_envs.evaluation.labels import Metrics
from radar_envs.evaluation.sweep_results import SWEEP_FILES, Sweep, plain, report_name
from radar_envs.policy import Policy
from radar_envs.runs.files import PathLike, read_json, write_json
from radar_envs.runs.fingerprint import fingerprint
from radar_envs.runs.jobs import Job
from radar_envs.tasks import Task, find_task

MAX_VALUES = 1000
_TUNED_FORMAT = ("tuned", 1)


def sweep(
    policies: Mapping[str, Any] | Iterable[Any] | None,
    task: str | Task,
    setting: str,
    values: Iterable[Any],
    episodes: int = 30,
    seed: int = 0,
    *,
    trials: int = DEFAULT_TRIALS,
    tuning_episodes: int | None = None,
    out: PathLike | None = None,
    metrics: Metrics = "return",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Sweep:
    """`compare` at each of `values`. A policy that cannot play one of them is left out there.

    Args:
        policies: Anything that `load_policy` or `compare` takes; `None` is every baseline. A
            hand-written baseline given by its name is retuned at each value. Any other policy,
            such as one from `load_policy`, plays as it is.
        trials: For each retuning; 0 keeps the default parameters.
        out: A folder for the table, the figure and each value's report. An interrupted sweep
            resumes from it, and a finished one is returned.
        metrics: Which the saved table and figure show.
        settings: The task's other settings.
    """
    task, values = find_task(task), _checked_values(setting, values, settings)
    conditions = [{**settings, setting: value} for value in values]
    configs = [task.configure(**each).model_dump(mode="json") for each in conditions]
    check_whole_number("episodes", episodes, 1, MAX_EPISODES)
    check_whole_number("trials", trials, 0, MAX_TRIALS)
    check_metrics(metrics, task, conditions[0])
    rows, retuned = _rows(policies, task)
    unfit = _unfit_at_each_value(rows, task, setting, conditions)
    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
    identity = {
        "task": task.id,
        "the task's code": fingerprint(task.own_code),
        "episodes": int(episodes),
        "seed": seed,
        "retuned": retuned if trials else {},
        "tuning": {"trials": int(trials), "episodes": tuning_episodes},
        "settings": {**configs[0], setting: values, "threads": None},
    }
    outputs = [*SWEEP_FILES, *map(report_name, range(len(values)))]
    with nullcontext() if out is None else Job(out, identity, outputs, repeatable=True) as job:
        results, tuned = [], _tuned_so_far(job, len(values))
        for index, condition in enumerate(conditions):
            playing = {name: unused_copy(rows[name]) for name in rows if name not in unfit[index]}
            for name in (name for name in playing if trials and name in retuned):
                if name not in tuned[index]:
                    found = tune(
                        retuned[name], task, tuning_episodes, trials=trials, **options, **condition
                    )
                    tuned[index][name] = found.parameters
                    _keep_tuned(job, tuned)
                playing[name] = load_policy(retuned[name], task, **tuned[index][name])
            _keep_tuned(job, tuned)
            folder = job.folder / report_name(index) if job else None
            results.append(
                compare(playing, task, episodes, seed, out=folder, **options, **condition)
            )
        swept = Sweep(setting, values, results, tuned)
        if job and not job.finished:
            swept.write_summary(job.folder, metrics)
            job.finish(tuned=tuned)
    return swept


def _checked_values(setting: str, values: Iterable[Any], settings: Mapping[str, Any]) -> list[Any]:
    if setting in settings:
        raise ValueError(f"'{setting}' is swept, so it cannot also be set")
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"give a list of values for '{setting}', not {values!r}")
    listed = [*map(plain, itertools.islice(values, MAX_VALUES + 1))]
    if not 1 <= len(listed) <= MAX_VALUES:
        raise ValueError(f"a sweep takes from 1 to {MAX_VALUES:,} values")
    if twice := [value for value in listed if listed.count(value) > 1]:
        raise ValueError(f"{setting}={twice[0]!r} is given twice")
    return listed


def _rows(policies: Any, task: Task) -> tuple[dict[str, Policy], dict[str, str]]:
    """Each row's policy, and the baseline behind each row that is to be retuned."""
    if policies is None:
        policies = list(loadable_baselines(task))
    if isinstance(policies, str) or not isinstance(policies, Iterable):
        raise ValueError("sweep() takes a list or dict of policies")

    def loaded(agent: Any) -> Any:
        if isinstance(agent, list | tuple):
            return [*map(loaded, agent)]
        return load_policy(agent, task) if isinstance(agent, str | os.PathLike) else agent

    agents = list(policies.values() if isinstance(policies, Mapping) else policies)
    given = [*map(loaded, agents)]
    named = dict(zip(policies, given, strict=True)) if isinstance(policies, Mapping) else given
    rows = policies_by_row(named, task)
    return rows, {
        row: agent
        for row, agent in zip(rows, agents, strict=True)
        if isinstance(agent, str)
        and agent in baseline_names(task)
        and tunable_parameters(agent, task)
    }


def _unfit_at_each_value(
    rows: Mapping[str, Policy], task: Task, setting: str, conditions: list[dict[str, Any]]
) -> list[dict[str, ValueError]]:
    """A value that no policy fits, or a user's policy that fits no value, is a mistake."""
    unfit = [faults(rows, task, condition) for condition in conditions]
    for found in unfit:
        for name, error in found.items():
            never = name not in baseline_names(task) and all(name in other for other in unfit)
            if never or len(found) == len(rows):
                error.add_note(f"while trying the policy '{name}'")
                raise error
    for condition, found in zip(conditions, unfit, strict=True):
        for name, error in found.items():
            leave_out(name, error, f" at {setting}={condition[setting]}")
    return unfit


def _tuned_so_far(job: Job | None, n_values: int) -> list[dict[str, dict[str, Any]]]:
    if job and job.finished:
        return job.notes["tuned"]
    if job and (path := job.pieces / "tuned.json").exists():
        return read_json(path, *_TUNED_FORMAT)["tuned"]
    return [{} for _ in range(n_values)]


def _keep_tuned(job: Job | None, tuned: list[dict[str, dict[str, Any]]]) -> None:
    """This also marks the job as begun."""
    if job and not job.finished:
        write_json(job.pieces / "tuned.json", *_TUNED_FORMAT, {"tuned": tuned}, overwrite=True)

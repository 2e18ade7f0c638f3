"""Results in the forms that rliable and marl-eval read. A run is a training seed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_envs.evaluation.results import Results


def rliable_scores(
    results: Results | Iterable[Results], metric: str = "return"
) -> dict[str, NDArray[np.float64]]:
    """For each policy, an array of shape (runs, tasks), with one `Results` a task.

    A run's score is its mean over the episodes. A policy without training seeds has one run.
    """
    tasks = _listed(results)
    scores = {}
    for name in _all_policies(tasks):
        runs = [task.seeds(name) if name in task.policies else [] for task in tasks]
        if len({*map(len, runs)}) > 1:
            counts = [*map(len, runs)]
            raise ValueError(f"'{name}' needs equally many runs on each task, and has {counts}")
        columns = zip(tasks, runs, strict=True)
        scores[name] = np.array(
            [[task[run, metric].mean for run in own] for task, own in columns]
        ).T
    return scores


def marl_eval_data(results: Results | Iterable[Results]) -> dict[str, Any]:
    """What marl-eval's `data_process_pipeline` takes, under the environment "radar-envs".

    It needs as many runs of every policy, so one without training seeds is repeated, and shows no
    spread. It also needs names in lower case, and metrics that every episode defines. The scores
    are final ones, so they stand as `absolute_metrics` and as a single step.
    """
    tasks = _listed(results)
    runs = {name: len(scores) for name, scores in rliable_scores(tasks).items()}
    if len(set(runs.values()) - {1}) > 1:
        raise ValueError(f"marl-eval needs equally many seeds of each learned policy, not {runs}")
    for names in ([task.task for task in tasks], runs):
        if len({name.lower() for name in names}) < len(names):
            raise ValueError(f"marl-eval cannot tell these names apart: {', '.join(names)}")
    metrics = [
        metric
        for metric in tasks[0].metrics
        if all(metric in task.metrics and task.episodes[metric].notna().all() for task in tasks)
    ]

    def entries(task: Results, policy: str) -> dict[str, Any]:
        seeds = task.seeds(policy) * (max(runs.values()) // runs[policy])
        scores = [{name: task.values(seed, name).tolist() for name in metrics} for seed in seeds]
        return {
            f"run_{run}": {"step_1": {"step_count": 1, **final}, "absolute_metrics": final}
            for run, final in enumerate(scores, 1)
        }

    return {
        "radar-envs": {
            task.task.lower(): {policy.lower(): entries(task, policy) for policy in runs}
            for task in tasks
        }
    }


def _listed(results: Results | Iterable[Results]) -> list[Results]:
    return [results] if isinstance(results, Results) else list(results)


def _all_policies(tasks: list[Results]) -> list[str]:
    return list(dict.fromkeys(policy for task in tasks for policy in task.policies))

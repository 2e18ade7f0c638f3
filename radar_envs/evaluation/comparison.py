"""Every policy meets the same worlds, so that their differences are paired."""

import json
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from radar_envs.compiled.devices import names_gpu
from radar_envs.evaluation.agents import as_policy
from radar_envs.evaluation.contest import Contest
from radar_envs.evaluation.labels import Metrics, chosen_labels
from radar_envs.evaluation.results import REPORT_FILES, Results
from radar_envs.evaluation.resuming import repeat, resume
from radar_envs.evaluation.seeds import TrainingSeeds, seed_name
from radar_envs.policy import Policy
from radar_envs.registration import with_fixed_policies
from radar_envs.runs.files import PathLike
from radar_envs.runs.jobs import Job, Piece
from radar_envs.runs.parallel import parallel_map
from radar_envs.seeding import Purpose
from radar_envs.tasks import Task

MAX_EPISODES = 10_000_000


def evaluate(
    policy: Any,
    task: str | Task,
    episodes: int = 30,
    seed: int = 0,
    *,
    progress: bool = False,
    **config: Any,
) -> Results:
    """Score one policy. `evaluate(...)["return"]` is its mean return with a 95% interval.

    `policy` is anything that `as_policy` takes, and `config` holds the task's settings or the
    other keywords of `compare`.
    """
    return compare([policy], task, episodes, seed, progress=progress, **config)


def compare(
    policies: Mapping[str, Any] | Iterable[Any],
    task: str | Task,
    episodes: int = 30,
    seed: int = 0,
    *,
    purpose: Purpose = Purpose.EVALUATION,
    fixed_policies: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    metrics: Metrics = None,
    device: str = "cpu",
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **config: Any,
) -> Results:
    """Score several policies on the same worlds, which no training seed ever produces.

    Args:
        policies: Anything that `as_policy` takes, in a list or by name. A list under a name
            holds the policies of several training seeds, which make one row.
        purpose: `Purpose.TUNING` gives other worlds, for choosing a policy's parameters.
        fixed_policies: On a task with several groups of agents, the other groups' policies.
        out: A folder for the report. An interrupted comparison resumes from it, and a finished
            one is returned.
        metrics: Which the report's tables and plots show. All are measured and saved.
        device: With "cuda" the worlds step on a GPU, from one process unless `workers` says more.
            Policies still get NumPy arrays.
        workers: Local processes; by default one a core, once the work proves long enough.
        scheduler: The address of a Dask cluster to use instead. The results are the same.
        config: The task's settings.
    """
    task = with_fixed_policies(task, fixed_policies, **config)
    check_whole_number("episodes", episodes, 1, MAX_EPISODES)
    check_whole_number("seed", seed, 0, 2**64 - 1)
    settings = json.loads(task.configure(**config).model_dump_json(exclude={"threads"}))
    named = _each_seed_by_name(policies_by_row(policies, task))
    check_metrics(metrics, task, config)
    placed = {"device": str(device)} if names_gpu(device) else {}
    if placed and scheduler is None:
        task.build(1, **placed, **config)  # refuses before any file is made
        workers = 1 if workers is None else workers
    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler}
    options["description"] = f"Playing {episodes * len(named):,} episodes" if progress else None
    contest = Contest(task, config | placed, int(seed), purpose, int(episodes), named)

    def results_of(pieces: list[Piece]) -> Results:
        return Results(task.id, settings, int(seed), purpose, contest.table(pieces))

    if out is None:
        return results_of(parallel_map(contest.play, contest.batches(), **options))
    identity = {"task": task.id, "episodes": int(episodes), "seed": int(seed)}
    identity |= {"purpose": purpose.name, "settings": settings}
    identity |= placed  # the devices round differently
    defaults = task.configure().model_dump(mode="json")
    with Job(out, identity, REPORT_FILES, defaults=defaults, repeatable=True) as job:
        digests = contest.digests()  # before playing changes the policies' state
        if job.finished:
            return repeat(job, contest, digests, options)
        results = results_of(resume(job, contest, digests, options))
        results.write_report(job.folder, metrics=metrics, overwrite=True)
        job.finish(digests=digests)
    return results


def check_metrics(metrics: Metrics, task: Task, settings: Mapping[str, Any]) -> None:
    """Refuse a misspelt metric before any episode is played."""
    if metrics is not None:
        simulator = task.build(1, **settings)
        simulator.reset()
        with np.errstate(all="ignore"):  # only their names matter
            chosen_labels(metrics, ["return", *simulator.episode_metrics()])


def policies_by_row(policies: Mapping[str, Any] | Iterable[Any], task: Task) -> dict[str, Policy]:
    """What `compare` takes, with each row's name."""
    if isinstance(policies, str) or not isinstance(policies, Iterable):
        raise ValueError("compare() takes a list or dict of policies; for one, use evaluate()")
    if isinstance(policies, Mapping):
        rows = {str(name): _policy_or_seeds(agent, task) for name, agent in policies.items()}
    else:
        rows = {}
        for policy in (as_policy(agent, task) for agent in policies):
            name = policy.name or type(policy).__name__
            rows[f"{name} ({len(rows) + 1})" if name in rows else name] = policy
    if not rows:
        raise ValueError("there is no policy to compare")
    return rows


def _policy_or_seeds(agent: Any, task: Task) -> Policy:
    if isinstance(agent, list | tuple) and agent:
        return TrainingSeeds({seed: as_policy(each, task) for seed, each in enumerate(agent)})
    return as_policy(agent, task)


def _each_seed_by_name(rows: Mapping[str, Policy]) -> dict[str, Policy]:
    named: dict[str, Policy] = {}
    for row, policy in rows.items():
        members = {row: policy}
        if isinstance(policy, TrainingSeeds):
            members = {seed_name(row, seed): each for seed, each in policy.policies.items()}
        if twice := members.keys() & named.keys():
            raise ValueError(f"two policies are called '{min(twice)}'")
        named |= members
    return named


def check_whole_number(name: str, value: Any, low: int, high: int) -> None:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")

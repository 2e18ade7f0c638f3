"""Every policy meets the same worlds, so that their differences are paired."""

import json
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from radar_envs.evaluation.agents import as_policy
from radar_envs.evaluation.episodes import run_episodes
from radar_envs.evaluation.results import REPORT_FILES, Results
from radar_envs.policy import Policy
from radar_envs.runs.files import PathLike
from radar_envs.runs.fingerprint import fingerprint
from radar_envs.runs.jobs import Job, Piece
from radar_envs.runs.parallel import parallel_map
from radar_envs.seeding import Purpose
from radar_envs.tasks import Task, find_task

MAX_EPISODES = 10_000_000


class _Batch(NamedTuple):
    name: str
    policy: Policy
    indices: range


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
    out: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **config: Any,
) -> Results:
    """Score several policies on the same worlds, which no training seed ever produces.

    Args:
        policies: Anything that `as_policy` takes, in a list or by name.
        purpose: `Purpose.TUNING` gives other worlds, for choosing a policy's parameters.
        out: A folder for the report. An interrupted comparison resumes from it.
        workers: Local processes; by default one a core, once the work proves long enough.
        scheduler: The address of a Dask cluster to use instead. The results are the same.
        config: The task's settings.
    """
    task = find_task(task)
    _check_whole_number("episodes", episodes, 1, MAX_EPISODES)
    _check_whole_number("seed", seed, 0, 2**64 - 1)
    settings = json.loads(task.configure(**config).model_dump_json(exclude={"threads"}))
    named = _named_policies(policies, task)
    # Every policy's first batch comes first, so that one that cannot play fails at once.
    batches = [_Batch(name, named[name], indices) for indices in _split(episodes) for name in named]

    def run(batch: _Batch) -> Piece:
        try:
            return run_episodes(batch.policy, task, batch.indices, seed, purpose, config)
        except Exception as error:
            error.add_note(f"while playing the policy '{batch.name}'")
            raise

    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler}
    options["description"] = f"Playing {episodes * len(named):,} episodes" if progress else None
    job = None
    if out is None:
        pieces = parallel_map(run, batches, **options)
    else:
        identity = {"task": task.id, "episodes": int(episodes), "seed": int(seed)}
        job = Job(out, {**identity, "purpose": purpose.name, "settings": settings}, REPORT_FILES)
        # A policy or a reward that was edited meanwhile gets new pieces, and so is played again.
        changes = task.changes and vars(task.changes)
        digests = {name: fingerprint((name, policy, changes)) for name, policy in named.items()}
        pieces = job.map(lambda b: f"{digests[b.name]}-{b.indices.start}", run, batches, **options)

    tables = [
        pd.DataFrame({"policy": name, "episode": np.asarray(batch.indices), **piece})
        for name in named
        for batch, piece in zip(batches, pieces, strict=True)
        if batch.name == name
    ]
    results = Results(task.id, settings, int(seed), purpose, pd.concat(tables, ignore_index=True))
    if job:
        results.write_report(job.folder, overwrite=True)
        job.finish()
    return results


def _split(episodes: int) -> list[range]:
    """Enough batches to share out. They depend on nothing else, so rounding never differs."""
    size = min(256, max(10, -(-episodes // 16)))
    return [range(start, min(start + size, episodes)) for start in range(0, episodes, size)]


def _named_policies(policies: Mapping[str, Any] | Iterable[Any], task: Task) -> dict[str, Policy]:
    if isinstance(policies, str) or not isinstance(policies, Iterable):
        raise ValueError("compare() takes a list or dict of policies; for one, use evaluate()")
    if isinstance(policies, Mapping):
        named = {str(name): as_policy(agent, task) for name, agent in policies.items()}
    else:
        named = {}
        for policy in (as_policy(agent, task) for agent in policies):
            name = policy.name or type(policy).__name__
            named[f"{name} ({len(named) + 1})" if name in named else name] = policy
    if not named:
        raise ValueError("there is no policy to compare")
    return named


def _check_whole_number(name: str, value: Any, low: int, high: int) -> None:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")

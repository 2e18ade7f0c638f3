"""One team's policies against each of the other team's."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Any

from radar_envs.evaluation.agents import unused_copy
from radar_envs.evaluation.comparison import compare, policies_by_row
from radar_envs.evaluation.labels import Metrics
from radar_envs.evaluation.sweep_results import SWEEP_FILES, Sweep, report_name
from radar_envs.registration import with_fixed_policies
from radar_envs.runs.files import PathLike
from radar_envs.runs.jobs import Job
from radar_envs.tasks import Task, find_task


def compare_against(
    policies: Mapping[str, Any] | Iterable[Any],
    opponents: Mapping[str, Any] | Iterable[Any],
    task: str | Task,
    episodes: int = 30,
    seed: int = 0,
    *,
    out: PathLike | None = None,
    metrics: Metrics = "return",
    **config: Any,
) -> Sweep:
    """A row for each policy and a column for each opponent, all on the same worlds.

    Args:
        opponents: In a list or by name. Each is one of the task's scripts, such as "follower", or
            a policy for its second group.
        config: The task's settings, or the other keywords of `compare`.
    """
    task = find_task(task)
    fields = task.simulator_type.settings_type.model_fields
    settings = {name: value for name, value in config.items() if name in fields}
    games = {name: _game(task, each, settings) for name, each in _by_name(opponents).items()}
    if not games:
        raise ValueError("there is no opponent to compare against")
    rows = policies_by_row(policies, next(iter(games.values()))[0])
    identity = {"task": task.id, "opponents": list(games)}
    outputs = [*SWEEP_FILES, *map(report_name, range(len(games)))]
    with nullcontext() if out is None else Job(out, identity, outputs, repeatable=True) as job:
        results = []
        for index, (game, own) in enumerate(games.values()):
            folder = job.folder / report_name(index) if job else None
            fresh = {name: unused_copy(policy) for name, policy in rows.items()}
            results.append(
                compare(fresh, game, episodes, seed, out=folder, metrics=metrics, **config, **own)
            )
        table = Sweep("opponent", list(games), results, [{} for _ in games])
        if job and not job.finished:
            table.write_summary(job.folder, metrics)
            job.finish()
    return table


def opponent_scripts(task: Task) -> Mapping[str, Mapping[str, Any]]:
    return getattr(task.simulator_type, "scripted_opponents", {})


def agent_opponents(task: Task) -> Mapping[str, Any]:
    """The settings under which a policy plays the other team."""
    return getattr(task.simulator_type, "agent_opponents", {})


def _by_name(opponents: Mapping[str, Any] | Iterable[Any]) -> Mapping[str, Any]:
    if isinstance(opponents, Mapping):
        return opponents
    if isinstance(opponents, str) or not isinstance(opponents, Iterable):
        raise ValueError("compare_against() takes a list or dict of opponents")
    named: dict[str, Any] = {}
    for each in opponents:
        name = each if isinstance(each, str) else getattr(each, "name", None)
        name = name or getattr(each, "__name__", type(each).__name__).strip("<>")
        named[f"{name} ({len(named) + 1})" if name in named else name] = each
    return named


def _game(task: Task, opponent: Any, settings: Mapping[str, Any]) -> tuple[Task, Mapping[str, Any]]:
    """The task with this opponent in it, and the settings that put it there."""
    scripts = opponent_scripts(task)
    is_script = isinstance(opponent, str) and opponent in scripts
    own = scripts[opponent] if is_script else agent_opponents(task)
    if twice := own.keys() & settings.keys():
        raise ValueError(f"the opponents decide '{min(twice)}', so it cannot also be set")
    if not is_script:
        if len(groups := list(task.groups(**settings, **own))) != 2:
            raise ValueError(f"{task.id} has no two teams, so there is no opponent to choose")
        try:
            task = with_fixed_policies(task, {groups[1]: opponent}, **settings, **own)
        except ValueError as error:
            error.add_note(f"an opponent can also be one of {', '.join(scripts) or 'no scripts'}")
            raise
    task.build(1, **settings, **own)  # a fault in the last is told before the first is played
    return task, own

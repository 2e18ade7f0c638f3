"""`radar-envs render` and `record`, which both replay an episode of a comparison."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from radar_baselines.catalog import baseline_names, task_slug
from radar_baselines.cli.options import POLICY_HELP, Assignments, Config, Seed, TaskName
from radar_baselines.cli.parsing import load_policies, parse_settings, parse_task

if TYPE_CHECKING:
    from radar_baselines.replay import Episode
    from radar_envs.policy import Policy

_MAX_FRAMES = 2000

Player = Annotated[
    str | None, Option(metavar="P", help=f"{POLICY_HELP} By default, the first baseline.")
]
Number = Annotated[int | None, Option(min=0, help="Which episode of `compare`, counted from 0.")]
Report = Annotated[
    Path | None,
    Option(metavar="DIR", help="Take the settings and the seed from this comparison's folder."),
]


def render(
    task: TaskName,
    policy: Player = None,
    assignments: Assignments = None,
    config: Config = None,
    frames: Annotated[
        int | None,
        Option(
            min=1,
            max=_MAX_FRAMES,
            help="By default, the whole --episode; else 100 with several agents, and 20 with one.",
        ),
    ] = None,
    episode: Number = None,
    seed: Seed = 0,
    report: Report = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, TASK.gif.")] = None,
) -> None:
    """Write a GIF of a policy at work."""
    from radar_baselines.animation import write_gif

    player, first = _replay(task, policy, assignments, config, episode or 0, seed, report)
    episodes: Iterable[Episode] = [first]
    if episode is None and report is None:
        episodes = (replace(first, number=number) for number in itertools.count())
        frames = frames or (100 if first.task.multi_agent else 20)
    out = out or Path(f"{task_slug(first.task.id)}.gif")
    write_gif(out, player, episodes, frames or _MAX_FRAMES)
    print(f"Saved {out}")


def record(
    task: TaskName,
    policy: Player = None,
    assignments: Assignments = None,
    config: Config = None,
    episode: Number = 0,
    seed: Seed = 0,
    report: Report = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, TASK-episode-N.")] = None,
) -> None:
    """Write an episode's tables, actions and rewards as CSV files."""
    from radar_baselines.replay import write_episode

    player, chosen = _replay(task, policy, assignments, config, episode or 0, seed, report)
    out = out or Path(f"{task_slug(chosen.task.id)}-episode-{chosen.number}")
    write_episode(out, player, chosen)
    print(f"Saved the tables in {out}")


def _replay(
    task_name: str,
    policy: str | None,
    assignments: list[str] | None,
    config: Path | None,
    number: int,
    seed: int,
    report: Path | None,
) -> tuple["Policy", "Episode"]:
    from radar_baselines.replay import Episode

    task = parse_task(task_name)
    settings = parse_settings(task, assignments, config)
    if not (texts := [policy] if policy else baseline_names(task)[:1]):
        raise ValueError(f"{task.id} has no baseline: give a --policy")
    ((label, player),) = load_policies(texts, task).items()
    if report is None:
        return player, Episode(task, settings, number, seed)
    if settings or seed:
        raise ValueError("--report gives the settings and the seed, so leave those out")
    return player, Episode.of_report(report, task, label, number)

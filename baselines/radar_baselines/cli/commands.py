"""What each command takes, and which function does its work."""

import pkgutil
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from radar_baselines.catalog import baseline_names, load_policy, settings_rows, task_slug
from radar_baselines.cli.options import (
    POLICY_HELP,
    Assignments,
    Scheduler,
    Seed,
    TaskName,
    Workers,
    parse_assignments,
    parse_policy,
    parse_settings,
    parse_task,
)

if TYPE_CHECKING:
    from radar_baselines.ppo import PpoRecipe
    from radar_envs.policy import Policy
    from radar_envs.tasks import Task

app = typer.Typer(
    help="Reinforcement-learning environments for cognitive radar.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from radar_envs import __version__

        print(f"radar-envs {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command("list")
def list_tasks(
    task: Annotated[str | None, Argument(metavar="[TASK]", help="Show its settings too.")] = None,
) -> None:
    """List the tasks and their baselines, or one task's settings."""
    from radar_envs.tasks import TASKS

    for each in [parse_task(task)] if task else TASKS.values():
        print(f"{each.id}\n  {each.summary}\n  baselines: {', '.join(baseline_names(each))}")
    if task:
        print("\nSettings and their defaults, for --set KEY=VALUE:")
        for name, default, meaning in settings_rows(parse_task(task)):
            print(f"  {name}={default}\n      {meaning}")


@app.command()
def compare(
    task: TaskName,
    policy: Annotated[
        list[str] | None,
        Option(metavar="P", help=f"{POLICY_HELP} LABEL=P renames it. Repeat for more."),
    ] = None,
    assignments: Assignments = None,
    episodes: Annotated[int, Option(min=1, help="Episodes for each policy.")] = 30,
    seed: Seed = 0,
    baselines: Annotated[
        bool, Option("--baselines", help="Add every baseline to the policies given.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save tables, CSV, JSON and plots here; run again to resume."),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Score policies on the same worlds, with 95% intervals.

    Without --policy, every baseline plays. The paired differences are from the first policy.
    """
    from radar_envs import evaluation

    with redirect_stdout(sys.stderr):  # whatever a user's code prints is not a result
        chosen = parse_task(task)
        settings = parse_settings(chosen, assignments)
        policies = _labelled_policies(policy or [], chosen)
        if baselines or not policy:
            for name, baseline in _fitting_baselines(chosen, settings).items():
                if name in policies and name not in (policy or []):
                    raise ValueError(f"the label '{name}' is a baseline's name; choose another")
                policies[name] = baseline
        results = evaluation.compare(
            policies,
            chosen,
            episodes,
            seed,
            out=out,
            workers=workers,
            scheduler=scheduler,
            **settings,
        )
    print(results.to_json() if as_json else results.table())
    if out:
        _tell(f"Saved the tables, the episodes and the plot in {out}")


@app.command()
def train(
    task: TaskName,
    policy: Annotated[
        str, Option(metavar="NAME", help="ppo; for STAP localization also cnn or posterior-net.")
    ] = "ppo",
    assignments: Assignments = None,
    steps: Annotated[
        int | None, Option(min=1, help="Samples for each seed. By default, the full recipe's.")
    ] = None,
    seed: Annotated[
        list[int] | None, Option(min=0, help="A training seed; repeat for more. By default, 0.")
    ] = None,
    seeds: Annotated[
        int, Option(min=1, max=1000, help="Train this many seeds, counting up from --seed.")
    ] = 1,
    ppo: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE", help="Change the recipe: n_worlds, net_arch, or a PPO keyword."
        ),
    ] = None,
    device: Annotated[str, Option(help="auto takes a GPU when there is one.")] = "auto",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default runs/TASK-NAME; run again to resume.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a policy, and save its weights, settings, cost and curve."""
    chosen = parse_task(task)
    settings = parse_settings(chosen, assignments)
    out = out or Path("runs") / f"{task_slug(chosen.id)}-{policy}"
    all_seeds = [first + offset for first in seed or [0] for offset in range(seeds)]
    keywords: dict[str, Any] = {"settings": settings, "steps": steps, "device": device}
    keywords |= {"out": out, "seeds": all_seeds, "workers": workers, "scheduler": scheduler}
    if policy == "ppo":
        from radar_baselines.ppo.training import train as train_ppo

        train_ppo(chosen, recipe=_changed_recipe(chosen, parse_assignments(ppo)), **keywords)
    elif ppo:
        raise ValueError(f"--ppo changes PPO's recipe, and does not apply to '{policy}'")
    elif chosen.id in ("radar/StapLocalization-v0", "radar/StapAdaptation-v0"):
        pkgutil.resolve_name("radar_baselines.stap.training:train")(policy, **keywords)
    else:
        raise ValueError(f"only 'ppo' can be trained on {chosen.id}, not '{policy}'")
    given = [word for assignment in assignments or [] for word in ("--set", assignment)]
    command = ["radar-envs", "compare", task, *given, "--policy", str(out), "--baselines"]
    print(f"Saved in {out}. To score it:\n  {shlex.join(command)}")


@app.command()
def render(
    task: TaskName,
    policy: Annotated[
        str | None, Option(metavar="P", help=f"{POLICY_HELP} By default, the first baseline.")
    ] = None,
    assignments: Assignments = None,
    frames: Annotated[
        int | None, Option(min=1, max=2000, help="By default, 100 on a network and 20 for STAP.")
    ] = None,
    seed: Seed = 0,
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, TASK.gif.")] = None,
) -> None:
    """Write a GIF of a policy at work."""
    from radar_baselines.animation import write_gif

    chosen = parse_task(task)
    settings = parse_settings(chosen, assignments)
    out = out or Path(f"{task_slug(chosen.id)}.gif")
    player = load_policy(policy or baseline_names(chosen)[0], chosen)
    n_frames = frames or (100 if chosen.multi_agent else 20)
    write_gif(out, player, chosen, n_frames, seed, settings)
    print(f"Saved {out}")


@app.command()
def dataset(
    out: Annotated[Path, Option(metavar="DIR", help="Run again to resume.")],
    task: TaskName = "radar/StapLocalization-v0",
    size: Annotated[int, Option("--size", "-n", min=1, help="Tensors to make.")] = 10_000,
    assignments: Assignments = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write labelled STAP tensors for supervised learning."""
    chosen = parse_task(task)
    if chosen.id != "radar/StapLocalization-v0":
        raise ValueError(f"only radar/StapLocalization-v0 has labelled datasets, not {chosen.id}")
    settings = parse_settings(chosen, assignments)
    write_dataset = pkgutil.resolve_name("radar_envs.stap.dataset:write_dataset")
    write_dataset(out, size, seed=seed, workers=workers, scheduler=scheduler, **settings)
    print(f"Saved {size:,} tensors in {out}")


class Paper(StrEnum):
    MODE_SELECTION = "mode-selection"
    LOCALIZATION = "localization"


@app.command()
def reproduce(
    paper: Paper,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default runs/PAPER; run again to resume.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="A small version, on shipped weights.")] = False,
    terrain: Annotated[
        Path | None,
        Option(exists=True, metavar="FILE", help="For localization: an elevation raster."),
    ] = None,
    origin: Annotated[
        tuple[float, float] | None, Option(metavar="LAT LON", help="Where site O lies on it.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Rerun a paper, and save its figures and their data."""
    out = out or Path("runs") / f"{paper.value}{'-quick' if quick else ''}"
    place = {"terrain": terrain and str(terrain), "origin": origin}
    place = {name: value for name, value in place.items() if value}
    if paper is Paper.MODE_SELECTION and place:
        raise ValueError("--terrain and --origin apply only to the localization paper")
    family = "network" if paper is Paper.MODE_SELECTION else "stap"
    run = pkgutil.resolve_name(f"radar_baselines.{family}.reproduce:reproduce")
    run(out=out, quick=quick, workers=workers, scheduler=scheduler, **place)
    print(f"Saved the figures and their data in {out}")


def _labelled_policies(texts: list[str], task: "Task") -> dict[str, "Policy"]:
    policies: dict[str, Policy] = {}
    for text in dict.fromkeys(texts):
        label, source, parameters = parse_policy(text)
        policy = load_policy(source, task, **parameters)
        if policies.setdefault(label := label or str(policy.name), policy) is not policy:
            raise ValueError(f"two policies have the label '{label}'")
    return policies


def _fitting_baselines(task: "Task", settings: dict[str, Any]) -> dict[str, "Policy"]:
    """Every baseline that can take a step here. The others are named, with the reason."""
    from radar_envs.evaluation.episodes import start_episodes
    from radar_envs.extras import MissingExtraError
    from radar_envs.policy import actions_of
    from radar_envs.seeding import Purpose

    simulator, fitting = task.build(1, **settings), {}
    simulator.reset()  # a fault of the settings is not a baseline's
    for name in baseline_names(task):
        try:
            policy = load_policy(name, task)
            start_episodes(policy, simulator, [0], 0, Purpose.TUNING)
            actions_of(policy, simulator)
        except (ValueError, MissingExtraError) as error:
            _tell(f"Leaving out '{name}': {error}")
        else:
            fitting[name] = load_policy(name, task)
    return fitting


def _changed_recipe(task: "Task", changes: dict[str, Any]) -> "PpoRecipe":
    from radar_baselines.ppo.recipe import find_recipe

    recipe = find_recipe(task)
    if "net_arch" in changes:
        network = {**recipe.policy_kwargs, "net_arch": changes.pop("net_arch")}
        recipe = replace(recipe, policy_kwargs=network)
    own = ("n_worlds", "anneal", "scale_rewards", "sample_actions")
    fields = {name: changes.pop(name) for name in own if name in changes}
    return replace(recipe, hyperparameters={**recipe.hyperparameters, **changes}, **fields)


def _tell(message: str) -> None:
    print(message, file=sys.stderr)

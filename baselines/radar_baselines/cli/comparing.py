"""`radar-envs compare`, `tune` and `sweep`. What a user's code prints stays out of the results."""

import json
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from radar_baselines.catalog import baseline_names
from radar_baselines.cli.options import (
    POLICY_HELP,
    Assignments,
    Config,
    Scheduler,
    Seed,
    TaskName,
    Workers,
)
from radar_baselines.cli.parsing import (
    given_settings,
    load_policies,
    parse_assignments,
    parse_policy,
    parse_settings,
    parse_task,
    parse_values,
)

if TYPE_CHECKING:
    from radar_envs.policy import Policy
    from radar_envs.tasks import Task

Policies = Annotated[list[str] | None, Option(metavar="P", help=f"{POLICY_HELP} Repeat for more.")]
Episodes = Annotated[int, Option(min=1, help="Episodes for each policy.")]
Baselines = Annotated[bool, Option("--baselines", help="Add every baseline to the policies given.")]
Metrics = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Show only this metric; NAME=LABEL labels it. Repeat for more."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of the text.")]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Save tables, CSV, JSON and plots here; run again to resume."),
]
_TUNING_EPISODES_HELP = "Episodes for each trial. By default, about 5,000 steps' worth."


def compare(
    task: TaskName,
    policy: Policies = None,
    assignments: Assignments = None,
    config: Config = None,
    episodes: Episodes = 30,
    seed: Seed = 0,
    baselines: Baselines = False,
    against: Annotated[
        list[str] | None,
        Option(
            metavar="P",
            help="A column of the table: a kind of jammer, or a policy for the other team.",
        ),
    ] = None,
    metric: Metrics = None,
    as_json: AsJson = False,
    out: Out = None,
    device: Annotated[str, Option(help="cuda steps the worlds on a GPU.")] = "cpu",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Score policies on the same worlds, with 95% intervals.

    Without --policy, every baseline plays. The paired differences are from the first policy.
    """
    from radar_baselines.lineup import faults, leave_out
    from radar_envs import evaluation

    with redirect_stdout(sys.stderr):
        chosen = parse_task(task)
        settings = parse_settings(chosen, assignments, config)
        policies = load_policies(policy or [], chosen)
        if baselines or not policy:
            added = _other_baselines(chosen, policy or [], policies)
            for name, fault in faults(added, chosen, settings).items():
                leave_out(name, fault)
                del added[name]
            policies |= added
        options: dict[str, Any] = {"out": out, "workers": workers, "scheduler": scheduler}
        options |= {"device": device, "metrics": (metrics := _labelled_metrics(metric))}
        if against:
            options["metrics"] = metrics = metrics or {"return": "Return"}
            opponents = _opponents(against, chosen, settings)
            results: Any = evaluation.compare_against(
                policies, opponents, chosen, episodes, seed, **options, **settings
            )
        else:
            results = evaluation.compare(policies, chosen, episodes, seed, **options, **settings)
    print(results.to_json() if as_json else results.table(metrics=metrics))
    if out:
        print(f"Saved the tables, the episodes and the plot in {out}", file=sys.stderr)


def tune(
    task: TaskName,
    policy: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A hand-written baseline; NAME,KEY=VALUE holds a parameter. By default, all.",
        ),
    ] = None,
    assignments: Assignments = None,
    config: Config = None,
    trials: Annotated[int, Option(min=1, help="Sets of parameters to try.")] = 64,
    episodes: Annotated[int | None, Option(min=1, help=_TUNING_EPISODES_HELP)] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Retune hand-written baselines for your settings, on tuning worlds."""
    from radar_baselines import tuning
    from radar_baselines.lineup import loadable_baselines

    found = []
    with redirect_stdout(sys.stderr):
        chosen = parse_task(task)
        settings = parse_settings(chosen, assignments, config)
        texts = policy or [
            name for name in loadable_baselines(chosen) if tuning.tunable_parameters(name, chosen)
        ]
        if not texts:
            raise ValueError(f"no baseline of {chosen.id} has a parameter to tune")
        load_policies(texts, chosen)  # a fault in the last is told before the first is tuned
    options: dict[str, Any] = {"trials": trials, "workers": workers, "scheduler": scheduler}
    for _, name, fixed in map(parse_policy, texts):
        with redirect_stdout(sys.stderr):
            best = tuning.tune(name, chosen, episodes, seed, fixed=fixed, **options, **settings)
        found.append({"policy": name, "parameters": best.parameters})
        if not as_json:
            print(f"{name}: return {best.score} on tuning worlds, {best.gain} over its defaults")
            print(f"  --policy {shlex.quote(f'{name}-tuned={best}')}", flush=True)
    if as_json:
        print(json.dumps(found, indent=1))


def sweep(
    task: TaskName,
    over: Annotated[
        str, Argument(metavar="KEY=A,B,...", help="The setting to sweep, and its values.")
    ],
    policy: Policies = None,
    assignments: Assignments = None,
    config: Config = None,
    episodes: Episodes = 30,
    seed: Seed = 0,
    baselines: Baselines = False,
    trials: Annotated[
        int, Option(min=0, help="Trials for each retuning; 0 keeps the default parameters.")
    ] = 64,
    tuning_episodes: Annotated[int | None, Option(min=1, help=_TUNING_EPISODES_HELP)] = None,
    metric: Metrics = None,
    as_json: AsJson = False,
    out: Out = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Compare policies at each value of a setting, against retuned baselines.

    A hand-written baseline is retuned at each value, unless it is given with parameters.
    """
    from radar_baselines import sweeps

    setting, _, values = (part.strip() for part in over.partition("="))
    if not (setting and values):
        raise ValueError(f"expected KEY=A,B,... for the setting to sweep, not '{over}'")
    with redirect_stdout(sys.stderr):
        chosen = parse_task(task)
        settings = given_settings(assignments, config)
        if setting not in parse_assignments(assignments):
            settings.pop(setting, None)  # a scenario's file may well hold a value of its own
        chosen.configure(**{**settings, setting: parse_values(values)[0]})
        policies: dict[str, Any] = load_policies(policy or [], chosen)
        if baselines or not policy:
            policies |= _other_baselines(chosen, policy or [], policies)
        names = baseline_names(chosen)
        policies |= {label: each.name for label, each in policies.items() if each.name in names}
        options: dict[str, Any] = {"out": out, "workers": workers, "scheduler": scheduler}
        options |= {"trials": trials, "tuning_episodes": tuning_episodes}
        options["metrics"] = metrics = _labelled_metrics(metric) or "return"
        swept = sweeps.sweep(
            policies, chosen, setting, parse_values(values), episodes, seed, **options, **settings
        )
    print(swept.to_json() if as_json else swept.table(metrics=metrics))
    if out:
        print(f"Saved the table, the figure and each value's report in {out}", file=sys.stderr)


def _opponents(texts: list[str], task: "Task", settings: dict[str, Any]) -> dict[str, Any]:
    from dataclasses import replace

    from radar_envs.evaluation.opponents import agent_opponents, opponent_scripts

    scripts, agents = opponent_scripts(task), agent_opponents(task)
    both_teams = replace(task, defaults={**task.defaults, **settings, **agents})
    opponents: dict[str, Any] = {}
    for text in texts:
        opponents |= {text: text} if text in scripts else load_policies([text], both_teams)
    return opponents


def _other_baselines(
    task: "Task", texts: list[str], given: dict[str, "Policy"]
) -> dict[str, "Policy"]:
    from radar_baselines.lineup import loadable_baselines

    if taken := [name for name in baseline_names(task) if name in given and name not in texts]:
        raise ValueError(f"the label '{taken[0]}' is a baseline's name; choose another")
    return {name: each for name, each in loadable_baselines(task).items() if name not in given}


def _labelled_metrics(texts: list[str] | None) -> dict[str, str] | None:
    from radar_envs.evaluation.labels import label

    parts = (text.partition("=") for text in texts or [])
    return {name: own or label(name) for name, _, own in parts} or None

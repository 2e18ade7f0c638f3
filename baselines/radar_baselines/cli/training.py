"""`radar-envs train`."""

import pkgutil
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from radar_baselines.catalog import task_slug
from radar_baselines.cli.options import Assignments, Config, Scheduler, TaskName, Workers
from radar_baselines.cli.parsing import parse_assignments, parse_settings, parse_task

if TYPE_CHECKING:
    from radar_baselines.ppo import PpoRecipe
    from radar_envs.tasks import Task

_SUPERVISED_TASKS = [
    f"radar/Stap{name}-v0" for name in ("Localization", "Adaptation", "Calibration")
]


def train(
    task: TaskName,
    policy: Annotated[
        str,
        Option(
            metavar="NAME",
            help="ppo; with several agents also mappo, mappo-central or mappo-blind; for STAP"
            " localization also cnn or posterior-net, and for its calibration in-context.",
        ),
    ] = "ppo",
    assignments: Assignments = None,
    config: Config = None,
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
    mappo: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Change a field of mappo's recipe.")
    ] = None,
    device: Annotated[
        str,
        Option(
            help="auto learns on a GPU when there is one. cuda also steps mappo's worlds there."
        ),
    ] = "auto",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default runs/TASK-NAME; run again to resume.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a policy, and save its weights, settings, cost and curve."""
    chosen = parse_task(task)
    settings = parse_settings(chosen, assignments, config)
    out = out or Path("runs") / f"{task_slug(chosen.id)}-{policy}"
    all_seeds = [first + offset for first in seed or [0] for offset in range(seeds)]
    keywords: dict[str, Any] = {"settings": settings, "steps": steps, "device": device}
    keywords |= {"out": out, "seeds": all_seeds, "workers": workers, "scheduler": scheduler}
    method = policy.partition("-")[0]
    for name, changes in {"ppo": ppo, "mappo": mappo}.items():
        if changes and name != method:
            raise ValueError(f"--{name} changes that method's recipe, and not that of '{policy}'")
    if policy == "ppo":
        from radar_baselines.ppo.training import train as train_ppo

        train_ppo(chosen, recipe=_changed_recipe(chosen, parse_assignments(ppo)), **keywords)
    elif method == "mappo":
        recipe = pkgutil.resolve_name("radar_baselines.mappo.recipe:find_recipe")(chosen, policy)
        keywords |= {"policy": policy, "recipe": recipe.changed(**parse_assignments(mappo))}
        pkgutil.resolve_name("radar_baselines.mappo.training:train")(chosen, **keywords)
    elif chosen.id in _SUPERVISED_TASKS:
        pkgutil.resolve_name("radar_baselines.stap.training:train")(policy, task=chosen, **keywords)
    else:
        methods = "'ppo', 'mappo' and 'mappo-central'" if chosen.multi_agent else "'ppo'"
        raise ValueError(f"only {methods} can be trained on {chosen.id}, not '{policy}'")
    given = ["--config", str(config)] if config else []
    given += [word for assignment in assignments or [] for word in ("--set", assignment)]
    command = ["radar-envs", "compare", task, *given, "--policy", str(out), "--baselines"]
    print(f"Saved in {out}. To score it:\n  {shlex.join(command)}")


def _changed_recipe(task: "Task", changes: dict[str, Any]) -> "PpoRecipe":
    from radar_baselines.ppo.recipe import find_recipe

    recipe = find_recipe(task)
    if "net_arch" in changes:
        network = {**recipe.policy_kwargs, "net_arch": changes.pop("net_arch")}
        recipe = replace(recipe, policy_kwargs=network)
    own = ("n_worlds", "anneal", "scale_rewards", "sample_actions")
    fields = {name: changes.pop(name) for name in own if name in changes}
    return replace(recipe, hyperparameters={**recipe.hyperparameters, **changes}, **fields)

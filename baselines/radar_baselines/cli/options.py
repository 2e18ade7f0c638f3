"""The arguments that several commands share."""

import json
import os
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from radar_envs.tasks import Task

TaskName = Annotated[
    str,
    typer.Argument(
        metavar="TASK",
        help="An id such as radar/QuietTracking-v0, a short name such as quiet-tracking,"
        " or MODULE:ID for a task of your own.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="A setting of the task; repeat for more. `radar-envs list TASK` shows them all.",
    ),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Chooses the worlds.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Local processes to use. By default, one a core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
]
POLICY_HELP = (
    "A baseline's name, a training run's folder or weights, a saved Stable-Baselines3 model"
    " (loading one can run code), or MODULE:ATTRIBUTE."
)


def parse_task(name: str) -> "Task":
    """A task by its id, or by its short name in any spelling."""
    from radar_baselines.catalog import task_slug
    from radar_envs.tasks import TASKS, find_task

    def letters(task_id: str) -> str:
        return task_slug(task_id).replace("-", "").replace("_", "")

    short_names = {letters(task_id): task_id for task_id in TASKS}
    return find_task(name if "/" in name or ":" in name else short_names.get(letters(name), name))


def parse_assignments(assignments: list[str] | None) -> dict[str, Any]:
    """Each value is read as JSON if it is JSON, and is text otherwise."""
    values = {}
    for assignment in assignments or []:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise ValueError(f"expected KEY=VALUE, not '{assignment}'")
        if key in values:
            raise ValueError(f"'{key}' is given twice")
        try:
            values[key] = json.loads(text)
        except ValueError:
            values[key] = text
    return values


def parse_policy(text: str) -> tuple[str | None, str, dict[str, Any]]:
    """The label, the source and the parameters in `[LABEL=]P[,KEY=VALUE...]`."""

    def exists(name: str) -> bool:
        return any(os.path.exists(os.path.expanduser(name + end)) for end in ("", ".zip"))  # noqa: PTH110, PTH111

    # A path may itself hold "=" or ",", as a sweep's folders often do.
    ends = [len(text), *reversed([comma.start() for comma in re.finditer(r",\s*\w+\s*=", text)])]
    label, equals, _ = text[: ends[-1]].partition("=")
    start = len(label) + 1 if label and equals else 0
    spans = [(first, end) for end in ends for first in (0, start)]
    first, end = next((span for span in spans if exists(text[slice(*span)])), spans[-1])
    assignments = re.split(r",(?=\s*\w+\s*=)", text[end:])[1:]
    return label if first else None, text[first:end], parse_assignments(assignments)


def parse_settings(task: "Task", assignments: list[str] | None) -> dict[str, Any]:
    """The settings that the user gave, checked before any work starts."""
    settings = parse_assignments(assignments)
    task.configure(**settings)
    return settings

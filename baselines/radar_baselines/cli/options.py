"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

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
Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Settings of the task, as TOML. --set overrides them."),
]
POLICY_HELP = (
    "A baseline's name, a training folder or weights, a saved Stable-Baselines3 model (loading one"
    " can run code), or MODULE:ATTRIBUTE. P,KEY=VALUE gives it parameters, and LABEL=P a name."
)

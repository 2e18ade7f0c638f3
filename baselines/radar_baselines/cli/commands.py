"""The commands, in the order of the help."""

from typing import Annotated

import typer

from radar_baselines.cli.comparing import compare, sweep, tune
from radar_baselines.cli.data import dataset, reproduce
from radar_baselines.cli.episodes import record, render
from radar_baselines.cli.listing import list_tasks
from radar_baselines.cli.training import train

app = typer.Typer(
    help="Reinforcement-learning environments for cognitive radar.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("list")(list_tasks)
for _command in (compare, tune, sweep, train, render, record, dataset, reproduce):
    app.command()(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from radar_envs import __version__

        print(f"radar-envs {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass

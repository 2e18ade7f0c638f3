"""The maintainers' commands, run from the repository's root."""

from pathlib import Path
from typing import Annotated

import typer

from radar_baselines.cli.errors import run_app
from radar_baselines.cli.options import Scheduler, Workers
from radar_baselines.cli.parsing import parse_task
from radar_envs.tasks import TASKS
from tools.leaderboard import pages, records

app = typer.Typer(
    help=__doc__,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def ship(folder: Path, workers: Workers = None, scheduler: Scheduler = None) -> None:
    """Make a training folder's best seed the package's baseline, and file every seed's record."""
    weights = records.ship(folder, _results(), workers=workers, scheduler=scheduler)
    print(f"Shipped {weights}. Now run `record` for its task.")


@app.command()
def record(
    tasks: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None,
    flights: Annotated[
        list[Path] | None, typer.Option(exists=True, help="Recorded flights to test on too.")
    ] = None,
    terrain: Annotated[
        Path | None, typer.Option(exists=True, help="A raster of the paper's scene to test on too.")
    ] = None,
    policy: Annotated[
        list[str] | None, typer.Option(help="Score only this baseline, and keep the others'.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Score every baseline, in the default and in shifted conditions, and then `write`."""
    for task in map(parse_task, tasks or TASKS):
        records.record(
            task,
            _results(),
            flights or [],
            terrain,
            policy or [],
            workers=workers,
            scheduler=scheduler,
        )
    write()


@app.command()
def write() -> None:
    """Bring the leaderboard, its curves and the manual's generated blocks up to date."""
    for path in pages.write_pages(Path.cwd(), _results()):
        print(f"Updated {path.relative_to(Path.cwd())}")


def _results() -> Path:
    if not Path("baselines/radar_baselines").is_dir():
        raise ValueError("run this from the root of the radar-envs repository")
    return Path("baselines/results")


if __name__ == "__main__":
    run_app(app, None, "python -m tools.leaderboard")

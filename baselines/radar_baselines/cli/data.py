"""`radar-envs dataset` and `reproduce`."""

import pkgutil
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from radar_baselines.cli.options import Assignments, Config, Scheduler, Seed, TaskName, Workers
from radar_baselines.cli.parsing import given_settings, parse_settings, parse_task


def dataset(
    out: Annotated[Path, Option(metavar="DIR", help="Run again to resume.")],
    task: TaskName = "radar/StapLocalization-v0",
    size: Annotated[int, Option("--size", "-n", min=1, help="Examples to make.")] = 10_000,
    cubes: Annotated[
        bool, Option("--cubes", help="Space-time cubes, with the settings of stap.data_cube.")
    ] = False,
    assignments: Assignments = None,
    config: Config = None,
    seed: Seed = 0,
    device: Annotated[str, Option(help="cuda draws the tensors on a GPU.")] = "cpu",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Write labelled STAP tensors or cubes for supervised learning."""
    chosen = parse_task(task)
    if chosen.id != "radar/StapLocalization-v0":
        raise ValueError(f"only radar/StapLocalization-v0 has labelled datasets, not {chosen.id}")
    if cubes and device != "cpu":
        raise ValueError("cubes are made only on the CPU: leave out --device")
    if cubes:
        kind, writer, settings = "cubes", "write_cubes", given_settings(assignments, config)
    else:
        kind, writer = "tensors", "write_dataset"
        settings = parse_settings(chosen, assignments, config) | {"device": device}
    write = pkgutil.resolve_name(f"radar_envs.stap.dataset:{writer}")
    write(out, size, seed=seed, workers=workers, scheduler=scheduler, **settings)
    print(f"Saved {size:,} {kind} in {out}")


class Paper(StrEnum):
    MODE_SELECTION = "mode-selection"
    LOCALIZATION = "localization"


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

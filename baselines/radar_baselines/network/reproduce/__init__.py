"""The mode-selection paper's Figures 1 and 3 to 11, at the size of its Table II."""

from functools import partial

from radar_baselines.network.reproduce import figures, measurements, tables
from radar_envs.evaluation.figures import save_figure
from radar_envs.runs.files import PathLike
from radar_envs.runs.jobs import Job


def reproduce(
    out: PathLike, quick: bool = False, workers: int | None = None, scheduler: str | None = None
) -> None:
    """Write each figure, the data behind it and `summary.csv` into `out`, or resume doing so."""
    episodes, n_epochs = (6, 4) if quick else (30, 15)
    with Job(out, {"paper": "mode-selection", "episodes": episodes, "n_epochs": n_epochs}) as job:
        records = job.map(
            "cases",
            partial(measurements.run_case, episodes, n_epochs),
            measurements.CASES,
            description="Policies, classes and latencies",
            workers=workers,
            scheduler=scheduler,
        )
        runs = dict(zip(measurements.CASES, records, strict=True))
        data = tables.figure_data(runs, episodes)
        for name, table in {**data, "summary": tables.summary(runs)}.items():
            with job.output(f"{name}.csv") as path:
                table.to_csv(path, index=False, float_format="%.5g")
        for name, table in data.items():
            with job.output(f"{name}.png") as path:
                save_figure(figures.draw(name, table), path, overwrite=True)
        job.finish()

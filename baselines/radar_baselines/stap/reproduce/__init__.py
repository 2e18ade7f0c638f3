"""The localization paper's Figure 1, Figure 3 and Table III, and a test of its chordal distance."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radar_baselines.learning.loop import train_plans
from radar_baselines.stap.fitting import RECIPES
from radar_baselines.stap.learned import SCNRS_DB, cnn_weights, load_network
from radar_baselines.stap.reproduce import figures, measurements
from radar_baselines.stap.training import plan_fits
from radar_envs.runs.files import PathLike
from radar_envs.runs.jobs import Job
from radar_envs.stap.config import StapSettings
from radar_envs.stap.geometry import SITES_M
from radar_envs.stap.subspace import clutter_rank


@dataclass(frozen=True)
class Size:
    test_tensors: int
    few_shot_draws: int
    displacements: int
    tensors_per_displacement: int


FULL, QUICK = Size(9000, 10, 200, 2000), Size(150, 2, 30, 150)


def reproduce(
    out: PathLike,
    quick: bool = False,
    terrain: str | None = None,
    origin: tuple[float, float] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Write the figures and their data into `out`, or resume doing so.

    The full run trains a CNN for each SCNR at site O. The quick one uses the shipped CNNs.
    """
    place: dict[str, Any] = {"terrain": terrain, **({"origin": origin} if origin else {})}
    size, rank = QUICK if quick else FULL, clutter_rank("O", **place)
    with Job(out, {"paper": "localization", "quick": quick, **asdict(size), **place}) as job:
        _run(job, quick, rank, place, {"workers": workers, "scheduler": scheduler})
        job.finish()


def _run(
    job: Job, quick: bool, rank: int, place: dict[str, Any], parallelism: dict[str, Any]
) -> None:
    size, out = QUICK if quick else FULL, job.folder
    weights = {scnr_db: cnn_weights(scnr_db) for scnr_db in SCNRS_DB}
    if not quick:
        fits = {
            path.stem: (StapSettings.parse(scnr_db=scnr_db, **place), 0)
            for scnr_db, path in weights.items()
        }
        train_plans(job, plan_fits(RECIPES["cnn"], fits), "auto", **parallelism)
        weights = {db: Path(out, path.stem, "weights.safetensors") for db, path in weights.items()}
    cnns = {scnr_db: load_network(path) for scnr_db, path in weights.items()}

    cases = [(site, scnr_db) for site in SITES_M for scnr_db in SCNRS_DB]
    scores = job.map(
        "sites",
        lambda case: measurements.score_site(*case, size.test_tensors, size.few_shot_draws, place),
        [(site, scnr_db, cnns[scnr_db]) for site, scnr_db in cases],
        description="Figure 3",
        **parallelism,
    )
    displaced = job.map(
        "displacements",
        partial(measurements.score_displacement, cnns[20], size.tensors_per_displacement, place),
        range(size.displacements),
        description="Random displacements",
        **parallelism,
    )

    errors = pd.concat(
        pd.DataFrame({"site": site, "scnr_db": scnr_db, **score})
        for (site, scnr_db), score in zip(cases, scores, strict=True)
    )
    displacements = pd.DataFrame(displaced).astype(np.float64)
    table = measurements.table_three(errors, place)
    correlations = measurements.rank_correlations(table, displacements)
    for name, data in {
        "figure3": errors,
        "table3": table,
        "displacements": displacements,
        "correlations": correlations,
    }.items():
        with job.output(f"{name}.csv") as path:
            data.to_csv(path, index=False, float_format="%.5g")
    for name, figure in {
        "figure1": figures.scene_map(place),
        "figure3": figures.errors_by_site(errors),
        "chordal": figures.chordal_against_gain(table, displacements, correlations, rank),
    }.items():
        with job.output(f"{name}.png") as path:
            figure.savefig(path, dpi=110)

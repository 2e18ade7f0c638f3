"""The record that every training run leaves: its settings, its cost and its curve."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from radar_envs.evaluation.figures import log_scale_if_wide
from radar_envs.runs.files import PathLike, atomic_output, read_json, write_json

_FORMAT = ("run", 1)
_MAX_CURVE_ROWS = 200


@dataclass(frozen=True, eq=False)
class Run:
    """One seed's training.

    Attributes:
        settings: The task's settings.
        training: The algorithm's settings.
        cost: `samples`, `wall_s`, `cpu_s`, `device` (see `device_name`) and `threads`.
        curve: The column `samples`, then the measure to plot, then any others.
    """

    task: str
    policy: str
    seed: int
    settings: Mapping[str, Any]
    training: Mapping[str, Any]
    cost: Mapping[str, Any]
    curve: pd.DataFrame

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write `run.json`, and `curve.csv` averaged down to a few hundred rows at most."""
        rows = np.arange(len(self.curve)) * _MAX_CURVE_ROWS // max(len(self.curve), _MAX_CURVE_ROWS)
        groups = self.curve.groupby(rows)
        curve = groups.mean().assign(samples=groups["samples"].max().astype(int))
        with atomic_output(Path(folder) / "curve.csv", overwrite=overwrite) as partial:
            curve.to_csv(partial, index=False, float_format="%.5g")
        record = {name: value for name, value in vars(self).items() if name != "curve"}
        write_json(Path(folder) / "run.json", *_FORMAT, record, overwrite=overwrite)

    @classmethod
    def load(cls, folder: PathLike) -> "Run":
        record = read_json(Path(folder) / "run.json", *_FORMAT)
        record["curve"] = pd.read_csv(Path(folder) / "curve.csv")
        return cls(**{name: record[name] for name in cls.__dataclass_fields__})


def load_runs(folder: PathLike) -> list[Run]:
    """The runs in `folder/seed-K`, in the order of their seeds."""
    runs = [Run.load(record.parent) for record in Path(folder).glob("seed-*/run.json")]
    return sorted(runs, key=lambda run: run.seed)


def check_seeds(seeds: Sequence[int]) -> None:
    """Each training seed names a folder and seeds torch."""
    if not seeds or len(set(seeds)) < len(seeds) or not 0 <= min(seeds) <= max(seeds) < 2**32:
        raise ValueError("the seeds must be distinct whole numbers from 0 to 2**32 - 1")


def choose_device(device: str = "auto") -> str:
    """The torch device to train on: a GPU when there is one, unless the user chose."""
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"cannot train on '{device}': {str(error).splitlines()[0]}") from None
    return device


def device_name(device: str) -> str:
    """The hardware behind a torch device, for a run's cost."""
    import torch

    on_gpu = device.startswith("cuda")
    return torch.cuda.get_device_name(device) if on_gpu else f"{platform.machine()} CPU"


def curves_figure(groups: Sequence[Sequence[Run]]) -> Figure:
    """A panel for each group of runs, with a line for each seed."""
    n_columns = min(3, len(groups))
    n_rows = -(-len(groups) // n_columns)
    figure = Figure((4.2 * n_columns, 3.1 * n_rows), layout="constrained")
    for index, runs in enumerate(groups):
        panel = figure.add_subplot(n_rows, n_columns, index + 1)
        measure = _plotted_measure(runs[0].curve)
        for run in runs:
            curve = run.curve.dropna(subset=measure)
            marker = "." if len(curve) < 20 else ""
            panel.plot(
                curve["samples"], curve[measure], marker=marker, lw=1, label=f"seed {run.seed}"
            )
        panel.set_title(f"{runs[0].policy} on {runs[0].task}", fontsize=10, parse_math=False)
        panel.set(xlabel="samples", ylabel=f"{measure} in training")
        panel.xaxis.set_major_formatter(EngFormatter())
        panel.locator_params(axis="x", nbins=5)
        log_scale_if_wide(panel, "y", pd.concat(run.curve[measure] for run in runs).dropna())
        panel.grid(alpha=0.3)
        panel.legend(frameon=False, fontsize=8)
    return figure


def _plotted_measure(curve: pd.DataFrame) -> str:
    """The first that is known at even intervals.

    A short run may end before its first episode does. Long episodes of uneven length end a few at
    a time, and their returns then scatter too much to show any learning.
    """
    measures = curve.columns.drop("samples")
    for name in measures:
        gaps = np.diff(np.flatnonzero(curve[name].notna()))
        if len(gaps) and np.ptp(gaps) <= 1:
            return str(name)
    return str(measures[-1])

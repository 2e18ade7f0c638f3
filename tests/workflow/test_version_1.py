"""`version_1/` holds a training, a report and a dataset as release 0.1.0 wrote them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from radar_baselines import load_policy
from radar_baselines.learning.runs import load_runs
from radar_envs import TASKS
from radar_envs.evaluation import Results
from radar_envs.runs.jobs import Job
from radar_envs.stap.dataset import read_dataset

STORED = Path(__file__).parent / "version_1"
TASK = "radar/StapLocalization-v0"
GRID = {"range_bins": 2, "azimuth_cells": 3, "elevation_cells": 1}


def test_a_report_opens_whole():
    results = Results.load(STORED / "report")
    pd.testing.assert_frame_equal(results.episodes, pd.read_csv(STORED / "report/episodes.csv"))
    assert (results.task, results.seed, results.package_version) == (TASK, 5, "0.1.0")
    assert GRID.items() <= results.settings.items()
    for entry in json.loads((STORED / "report/summary.json").read_text()):
        for metric, interval in entry["metrics"].items():
            assert results[entry["policy"], metric]._asdict() == pytest.approx(interval)


def test_a_dataset_opens_whole():
    data, settings = read_dataset(STORED / "dataset")
    assert GRID.items() <= settings.items()
    assert [len(column) for column in data] == [3] * 5
    assert data.tensors.sum() == pytest.approx(42.959)
    assert data.scnr_db == pytest.approx([24.458632, 22.411757, 23.31542])
    assert data.positions_m[0] == pytest.approx([12870.648, -6813.314, -1021.8013])


def test_a_run_opens_whole():
    (run,) = load_runs(STORED / "training")
    assert (run.task, run.policy, run.seed, run.cost["samples"]) == (TASK, "ppo", 0, 16)
    assert GRID.items() <= run.settings.items()
    assert run.training["n_worlds"] == 2
    assert list(run.curve["samples"]) == [8, 16]


@pytest.mark.parametrize("file", ["weights.safetensors", "model.zip"])
def test_weights_act_as_they_did(file):
    policy = load_policy(STORED / "training/seed-0" / file, TASK)
    policy.reset(TASKS[TASK].configure(**GRID), [np.random.default_rng(0)])
    (action,) = policy.act(np.arange(6, dtype=np.float32).reshape(1, 2, 3, 1))
    assert action == pytest.approx([-0.00943985, -0.01041119, 0.00701395], rel=1e-4)


@pytest.mark.parametrize("name", ["training", "report", "dataset"])
def test_a_job_record_still_protects_its_folder(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    settings = json.loads((folder / "job.json").read_text())["settings"]
    with pytest.raises(FileExistsError, match="already holds finished results"):
        Job(folder, settings)

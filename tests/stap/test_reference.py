"""Recorded trajectories. After a deliberate change, run this file to record them again."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from radar_envs.stap.terrain import Terrain
from radar_envs.tasks import find_task

RECORD = Path(__file__).with_name("reference.npz")
SMALL = {"range_bins": 2, "azimuth_cells": 8, "elevation_cells": 2, "snapshots": 20}
CASES = {
    "localization": ("radar/StapLocalization-v0", {}),
    "adaptation": ("radar/StapAdaptation-v0", {"labelled_targets": 2, "scored_targets": 2}),
    "search": ("radar/StapSearch-v0", {"max_looks": 4}),
    "small-search": ("radar/StapSearch-v0", {"max_looks": 2, "subarrays": 4, **SMALL}),
    "calibration": ("radar/StapCalibration-v0", {"targets": 2, "labelled_targets": 1}),
    "tracking": ("radar/StapTracking-v0", {"duration_s": 20, "vehicles": 8}),
}


def trajectory(case):
    """For the reset and each step: the reward, and the whole observation."""
    task, settings = CASES[case]
    # Plain Python would take minutes to trace the horizons of hills.
    flat = Terrain.of(np.zeros((721, 721)), np.zeros((721, 721), bool))
    with mock.patch("radar_envs.stap.airborne.area.load_terrain", return_value=flat):
        simulator, rng = find_task(task).build(1, **settings), np.random.default_rng(0)
    simulator.reset([2023])
    rows = [[0, *simulator.observe().ravel()]]
    while not simulator.terminated[0]:
        action = rng.uniform(-1, 1, (1, *simulator.action_space.shape))
        action[:, 5:] = -1
        if case == "tracking":
            action = rng.integers([0, 0, 9], [24, 3, 11], (1, 3))
        simulator.step(action)
        rows.append([simulator.reward()[0], *simulator.observe().ravel()])
    return np.array(rows, np.float32)


def check(case):
    with np.load(RECORD) as recorded:
        np.testing.assert_allclose(trajectory(case), recorded[case], rtol=2e-3, atol=1e-3)


@pytest.mark.parametrize("case", CASES)
def test_behaviour_is_as_recorded(case):
    check(case)


@pytest.mark.parametrize("case", ["small-search", "tracking"])
def test_plain_python_gives_the_same_trajectory(case):
    code = f"import runpy; runpy.run_path({__file__!r})['check']({case!r})"
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-W", "error", "-c", code], env=environment, check=True)


if __name__ == "__main__":
    np.savez_compressed(RECORD, **{case: trajectory(case) for case in CASES})

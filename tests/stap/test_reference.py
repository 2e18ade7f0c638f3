"""Recorded trajectories. After a deliberate change, run this file to record them again."""

from pathlib import Path

import numpy as np
import pytest

from radar_envs.runs.files import read_json, write_json
from radar_envs.tasks import find_task

RECORD = Path(__file__).with_name("reference.json")
FORMAT = ("reference", 1)
CASES = {
    "radar/StapLocalization-v0": {},
    "radar/StapAdaptation-v0": {"labelled_targets": 2, "scored_targets": 2},
    "radar/StapSearch-v0": {"max_looks": 4},
}


def trajectory(task):
    """For each step: the reward, the error, and a spread of the observation's entries."""
    simulator, rng, rows = find_task(task).build(1, **CASES[task]), np.random.default_rng(0), []
    simulator.reset([2023])
    while not simulator.terminated[0]:
        action = rng.uniform(-1, 1, (1, *simulator.action_space.shape))
        action[:, 5:] = -1
        simulator.step(action)
        entries = simulator.observe().ravel()
        sample = entries[np.linspace(0, len(entries) - 3, 24, dtype=int)]
        rows.append([simulator.reward()[0], simulator.info()["error_m"][0], *sample])
    return np.array(rows)


@pytest.mark.parametrize("task", CASES)
def test_behaviour_is_as_recorded(task):
    recorded = read_json(RECORD, *FORMAT)[task]
    np.testing.assert_allclose(trajectory(task), recorded, rtol=2e-3, atol=1e-3)


if __name__ == "__main__":
    records = {task: trajectory(task).round(5).tolist() for task in CASES}
    write_json(RECORD, *FORMAT, records, overwrite=True)

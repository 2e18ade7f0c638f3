"""The space-time ratios. Both sides of each are timed in the same rounds.

Run alone with `python -m benchmarks.space_time`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.peers.dwell_cube import filter_dwell
from benchmarks.peers.space_time import direct_maps
from benchmarks.report import Table, rounded, verdict
from benchmarks.timing import Workload, rates
from radar_envs import TASKS, stap

Run = Callable[[], int]

TRACKING, WORLDS, PULSES_INDEX = "radar/StapTracking-v0", 256, 1
RANGES, GRID = 304, np.linspace(-0.5, 0.5, 32, endpoint=False)
MAPS: dict[str, dict[str, Any]] = {
    "the defaults": {},
    "3 Doppler bins": {"doppler_bins": 3},
    "200 training cells": {"training_cells": 200},
    "3 Doppler bins and 96 training cells": {"doppler_bins": 3, "training_cells": 96},
}


def measure(quick: bool) -> Table:
    """Maps count range cells, of 16 pulses by 16 channels on a 32 × 32 grid."""
    samples = stap.data_cube(ranges=RANGES).samples
    pairs = {
        f"AMF maps with {name}": ("The equations in NumPy", 10, *_maps(samples, options))
        for name, options in MAPS.items()
    }
    pairs[f"StapTracking, {WORLDS} worlds"] = ("Each dwell's cube, filtered", 20, *_tracking())
    workloads = {
        f"{name} {side}": Workload(run)
        for name, pair in pairs.items()
        for side, run in enumerate(pair[2:])
    }
    rate = rates(workloads, 1 if quick else 4, 0.2, "Space-time processing")

    rows = [["Ours", "A second", "Against", "A second", "Ratio", "Target"]]
    for name, (peer, target, _, _) in pairs.items():
        ours, theirs = rate[f"{name} 0"], rate[f"{name} 1"]
        ratio, goal = f"{rounded(ours / theirs)}×", verdict(f"{target}×", ours >= target * theirs)
        rows.append([name, rounded(ours), peer, rounded(theirs), ratio, goal])
    return rows


def _maps(samples: np.ndarray, options: dict[str, Any]) -> tuple[Run, Run]:
    cells = range(0, RANGES, 38)  # each costs the direct way the same
    return (
        lambda: len(stap.angle_doppler_maps(samples, GRID, GRID, **options)),
        lambda: len(direct_maps(samples, GRID, GRID, cells=cells, **options)),
    )


def _tracking() -> tuple[Run, Run]:
    simulator, rng = TASKS[TRACKING].build(WORLDS, duration_s=36_000), np.random.default_rng(0)
    simulator.reset(list(range(WORLDS)))
    actions = np.tile([0, PULSES_INDEX, 9], (WORLDS, 1))

    def step() -> int:
        actions[:, 0] = (actions[:, 0] + 1) % 24
        simulator.step(actions)
        simulator.reward()
        return len(simulator.observe())

    def cube() -> int:
        filter_dwell(simulator, 0, rng)
        return 1

    return step, cube


if __name__ == "__main__":
    print(*(" | ".join(row) for row in measure(False)), sep="\n")

"""A million network steps and a million tensors, watching for NaN and for growth in memory."""

import argparse
import gc
import sys

import gymnasium
import numpy as np
import psutil

from benchmarks.interfaces import action_cycle
from radar_envs.runs.progress import progress_bar
from radar_envs.simulator import Simulator

WORLDS = 64
ALLOWED_GROWTH_MIB = 8
RUNS = {
    "radar/SilentWatch-v0": {"latency_median_s": 1.0, "terrain_relief_m": 60},
    "radar/QuietTracking-v0": {"latency_median_s": 0.5},
    "radar/StapLocalization-v0": {"scnr_db": (-20, 20)},
}


def soak(task: str, steps: int, **settings: object) -> bool:
    """Memory counts from a fifth of the way in, once the allocator has settled.

    A network's arrays grow when a world needs more room than any before it. That is no leak, so it
    is shown apart.
    """
    env = gymnasium.make_vec(task, WORLDS, autoreset_mode="SameStep", **settings)
    env.reset(seed=0)
    actions, calls = action_cycle(env.simulator, radar_share=0.5), -(-steps // WORLDS)
    faults, settled_mib = 0, np.zeros(2)
    with progress_bar(task, calls) as advance:
        for call in range(calls):
            observations, rewards, _, _, info = env.step(next(actions))
            terms = [value for name, value in info.items() if not name.startswith("final_")]
            terms += info.get("final_info", {}).values()
            faults += not all(np.isfinite(values).all() for values in (rewards, *terms))
            faults += observations not in env.observation_space
            if call == calls // 5:
                settled_mib = memory_mib(env.simulator)
            advance(1)
    growth_mib, room_mib = memory_mib(env.simulator) - settled_mib
    print(
        f"{task}: {calls * WORLDS:,} steps, {faults} faults, memory {growth_mib:+.1f} MiB"
        f" ({room_mib:+.1f} MiB of it room in the worlds' arrays)"
    )
    return faults == 0 and growth_mib - room_mib < ALLOWED_GROWTH_MIB


def memory_mib(simulator: Simulator) -> np.ndarray:
    """All that the process holds, and the part that a network's worlds take."""
    gc.collect()
    room_bytes = sum(array.nbytes for array in getattr(simulator, "worlds", ()))
    return np.array([psutil.Process().memory_info().rss, room_bytes]) / 2**20


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    steps = parser.parse_args().steps
    passed = [soak(task, steps, **settings) for task, settings in RUNS.items()]
    sys.exit(not all(passed))

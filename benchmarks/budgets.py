"""Scaling, memory, start-up time, and whether training's threads fight over the cores."""

import math
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks import interfaces
from benchmarks.against_peers import NETWORK, STAP, WATCH, WATCH_RADAR_SHARE
from benchmarks.interfaces import RADAR_SHARE
from benchmarks.report import Table, rounded, verdict
from benchmarks.timing import Workload, rates
from radar_baselines.learning.runs import load_runs
from radar_envs import TASKS

ROUNDS = 15
TRAINING_STEPS = {NETWORK: 800_000, STAP: 40_000}
FIRST_STEP = (
    "import gymnasium; env = gymnasium.make('radar_envs:{}'); env.reset();"
    " env.step(env.action_space.sample())"
)


def measure(quick: bool) -> Table:
    rows = [["What", "Measured", "Target"]]
    for what, value, unit, limit in (
        *_scaling(NETWORK, quick),
        *_scaling(WATCH, quick),
        *_start_up(quick),
    ):
        goal = verdict(f"under {limit}{unit}", value < limit)
        rows.append([what, f"{rounded(value)}{unit}", goal])
    for task, steps in TRAINING_STEPS.items():
        steps //= 8 if quick else 1
        gain = _training_s(task, steps, "--set", "threads=1") / _training_s(task, steps)
        what = f"Speed of `radar-envs train {task}` on all cores, against one thread"
        rows.append([what, f"{rounded(gain)}×", verdict("over 1×", gain > 1)])
    return rows


def _scaling(task: str, quick: bool) -> Iterator[tuple[str, float, str, float]]:
    """A run is one whole episode, in rounds."""
    config, name = TASKS[task].configure(), task.split("/")[1][:-3]
    steps = config.episode_steps // ROUNDS
    rounds, share = 2 if quick else ROUNDS, WATCH_RADAR_SHARE if task == WATCH else RADAR_SHARE
    small = partial(interfaces.vector, task, calls=steps, radar_share=share)
    large = partial(small, n_nodes=10 * config.n_nodes, region_km=math.sqrt(10) * config.region_km)
    rate = rates({"small": small(40), "large": large(4)}, rounds, 0, "Ten times the area")
    yield f"{name}: time a step at ten times the area", rate["small"] / rate["large"], "×", 15
    small_bytes = _bytes_a_world(small, 100, rounds * steps)
    large_bytes = _bytes_a_world(large, 10, rounds * steps)
    yield f"{name}: memory at ten times the area", large_bytes / small_bytes, "×", 15
    yield f"{name}: memory that a world holds after an episode", small_bytes / 1e6, " MB", 1


def _bytes_a_world(make: Callable[[int], Workload], worlds: int, steps: int) -> float:
    tracemalloc.start()
    workload = make(worlds)
    for _ in range(steps):
        workload.run()
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held_bytes / worlds


def _start_up(quick: bool) -> Iterator[tuple[str, float, str, float]]:
    for family, task in (("ModeSelection", NETWORK), ("SilentWatch", WATCH), ("STAP", STAP)):
        command = ["-c", FIRST_STEP.format(task)]
        yield f"Import to first step, {family}", _median_s(command), " s", 2
        if not quick:
            with tempfile.TemporaryDirectory() as empty:
                cold_s = _run_s(command, NUMBA_CACHE_DIR=empty)
            yield f"The same with nothing compiled yet, {family}", cold_s, " s", 60
    yield "`radar-envs --help`", _median_s(["-m", "radar_baselines", "--help"]), " s", 0.5


def _median_s(arguments: list[str]) -> float:
    return sorted(_run_s(arguments) for _ in range(3))[1]


def _run_s(arguments: list[str], **variables: str) -> float:
    started_s = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
    return time.perf_counter() - started_s


def _training_s(task: str, steps: int, *options: str) -> float:
    """The time that the command spent learning, without its start-up."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            "train",
            task,
            "--steps",
            str(steps),
            "--device",
            "cpu",
            "--out",
            f"{folder}/run",
        ]
        _run_s(["-m", "radar_baselines", *command, *options])
        return load_runs(f"{folder}/run")[0].cost["wall_s"]

"""Scaling, memory, start-up time, and whether training's threads fight over the cores."""

import math
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

import torch
from stable_baselines3 import PPO

from benchmarks import interfaces
from benchmarks.against_peers import NETWORK, STAP
from benchmarks.report import Table, rounded, verdict
from benchmarks.timing import Workload, rates
from radar_envs import TASKS
from radar_envs.sb3 import make_vec_env

TENFOLD = {"n_nodes": 200, "region_km": 10 * math.sqrt(10)}
FIRST_STEP = (
    "import gymnasium; env = gymnasium.make('radar_envs:{}'); env.reset();"
    " env.step(env.action_space.sample())"
)


def measure(quick: bool) -> Table:
    rows = [["What", "Measured", "Target"]]
    for what, value, unit, limit in (*_scaling(quick), *_start_up(quick)):
        goal = verdict(f"under {limit}{unit}", value < limit)
        rows.append([what, f"{rounded(value)}{unit}", goal])
    gain = _two_core_training_gain(quick)
    what = "PPO training with two threads each for worlds and torch, against one each"
    return [*rows, [what, f"{rounded(gain)}×", verdict("over 1×", gain > 1)]]


def _scaling(quick: bool) -> Iterator[tuple[str, float, str, float]]:
    config = TASKS[NETWORK].configure()
    epochs, epoch = 2 if quick else config.n_epochs, config.steps_per_epoch
    small, large = rates(
        {
            "small": interfaces.vector(NETWORK, 40, epoch),
            "large": interfaces.vector(NETWORK, 4, epoch, **TENFOLD),
        },
        epochs,
        0,
        "Ten times the area",
    ).values()
    yield "Time a step at ten times the area (200 nodes, 300 targets)", small / large, "×", 15
    small_bytes = _bytes_a_world(40, epochs * epoch)
    large_bytes = _bytes_a_world(4, epochs * epoch, **TENFOLD)
    yield "Memory at ten times the area", large_bytes / small_bytes, "×", 15
    yield "Memory that a default network world holds after an episode", small_bytes / 1e6, " MB", 1


def _bytes_a_world(worlds: int, steps: int, **settings: Any) -> float:
    tracemalloc.start()
    workload = interfaces.vector(NETWORK, worlds, **settings)
    for _ in range(steps):
        workload.run()
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held_bytes / worlds


def _start_up(quick: bool) -> Iterator[tuple[str, float, str, float]]:
    for family, task in (("network", NETWORK), ("STAP", STAP)):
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


def _two_core_training_gain(quick: bool) -> float:
    def training(threads: int) -> Workload:
        env = make_vec_env(NETWORK, 32, threads=threads)
        model = PPO("MlpPolicy", env, n_steps=50, batch_size=4000, n_epochs=4, seed=0, device="cpu")

        def run() -> int:
            torch.set_num_threads(threads)
            model.learn(1, reset_num_timesteps=False)
            return 1

        return Workload(run, 1, threads)

    one, two = rates(
        {"1": training(1), "2": training(2)}, 2 if quick else 8, 0, "Training"
    ).values()
    return two / one

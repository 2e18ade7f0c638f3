"""Every other path that users call, at a small and a large size that nothing was tuned to."""

import itertools
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import interfaces, sample_files
from benchmarks.against_peers import NETWORK, QUIET, SPECTRUM, STAP, WATCH, WATCH_RADAR_SHARE
from benchmarks.report import Table, rounded
from benchmarks.timing import Workload, on_cores, rates
from radar_baselines import baseline_names, load_policy
from radar_baselines.stap.training import train
from radar_envs import TASKS, evaluate
from radar_envs.policy import act_on, observations_for
from radar_envs.runs.parallel import library_threads
from radar_envs.runs.progress import progress_bar
from radar_envs.stap.dataset import write_dataset
from radar_envs.world.flights import read_flights

ADAPTATION, SEARCH = "radar/StapAdaptation-v0", "radar/StapSearch-v0"
NODES, WORLDS = (3, 90), (3, 700)

# What is counted, what the two sizes count, the sizes, and the workload at a size.
Feature = tuple[str, str, tuple[int, int], Callable[[int], Workload]]


def measure(quick: bool) -> Table:
    rows = [["What", "Small", "Rate/s", "Large", "Rate/s"]]
    seconds = 0.05 if quick else 1.0
    with tempfile.TemporaryDirectory() as folder:
        features = [*_stepping(Path(folder)), *_jobs(Path(folder))]
        deciders = [
            (task, name) for task in (WATCH, QUIET, STAP, SEARCH) for name in baseline_names(task)
        ]
        with progress_bar("Each feature", len(features) + len(deciders)) as advance:
            for what, unit, sizes, make in features:
                speeds = [rates({what: make(size)}, 1, seconds, None)[what] for size in sizes]
                rows.append(_row(what, unit, sizes, speeds))
                advance(1)
            for task, name in deciders:
                speeds = [_decisions_per_s(task, name, size, seconds) for size in WORLDS]
                what = f"`{name}` on {task.split('/')[1][:-3]}: decisions, one a world"
                rows.append(_row(what, "worlds", WORLDS, speeds))
                advance(1)
    return rows


def _row(what: str, unit: str, sizes: tuple[int, int], speeds: list[float]) -> list[str]:
    cells = [
        (f"{size:,} {unit}", rounded(speed)) for size, speed in zip(sizes, speeds, strict=True)
    ]
    return [what, *itertools.chain(*cells)]


def _stepping(folder: Path) -> Iterator[Feature]:
    def vector(task: str, **settings: Any) -> Callable[[int], Workload]:
        # A network's cost changes through an epoch, so time a whole one.
        calls = TASKS[task].configure().steps_per_epoch if task == QUIET else None
        return partial(interfaces.vector, task, calls=calls, **settings)

    flights = str(sample_files.flights(folder, 20_000))
    yield (
        "Fusion-centre view: steps",
        "nodes",
        NODES,
        lambda n: interfaces.single(QUIET, **_area(n)),
    )
    yield "AEC: whole cycles", "nodes", NODES, lambda n: interfaces.aec(QUIET, **_area(n))
    yield "Network `reset`: worlds", "worlds", WORLDS, _resetting
    watch = partial(vector, WATCH, radar_share=WATCH_RADAR_SHARE)
    yield "SilentWatch: steps", "worlds", WORLDS, watch()
    yield "The same over hills", "worlds", WORLDS, watch(terrain_relief_m=60)
    yield "SpectrumSharing: steps", "worlds", WORLDS, vector(SPECTRUM)
    yield "QuietTracking: steps", "worlds", WORLDS, vector(QUIET)
    late = vector(QUIET, latency_median_s=1.5, latency_sigma=1)
    yield "The same with latency", "worlds", WORLDS, late
    yield "The same with recorded flights", "worlds", WORLDS, vector(QUIET, traffic=flights)
    yield (
        'StapLocalization with `site="random"`: steps',
        "worlds",
        WORLDS,
        vector(STAP, site="random"),
    )
    yield "StapAdaptation: steps", "worlds", WORLDS, vector(ADAPTATION)
    yield "StapSearch: steps", "worlds", WORLDS, vector(SEARCH)
    yield "StapCalibration: steps", "worlds", WORLDS, vector("radar/StapCalibration-v0")
    yield "Network rendering: frames", "nodes", NODES, lambda n: _drawing(QUIET, **_area(n))
    yield "STAP rendering: frames", "bins", (2, 16), lambda n: _drawing(STAP, range_bins=n)


def _jobs(folder: Path) -> Iterator[Feature]:
    fresh = (folder / f"job-{number}" for number in itertools.count())

    def counted(job: Callable[[int], object]) -> Callable[[int], Workload]:
        def run(size: int) -> int:
            job(size)
            return size

        return lambda size: Workload(partial(run, size))

    def comparing(task: str, name: str) -> Callable[[int], Workload]:
        return counted(lambda n: evaluate(load_policy(name, task), task, n, workers=1))

    def dataset(tensors: int) -> None:
        write_dataset(out := next(fresh), tensors, workers=1)
        shutil.rmtree(out)

    def reading(rows: int) -> Workload:
        path = sample_files.flights(folder, rows)
        return counted(lambda _: read_flights(path))(rows)

    def loading_terrain(side: int) -> Workload:
        tile = sample_files.terrain(folder, side)

        def load(_: int) -> None:
            (link := next(fresh).with_suffix(".tif")).hardlink_to(tile)  # a name not yet cached
            TASKS[STAP].build(1, terrain=str(link))

        return counted(load)(1)

    training = counted(lambda n: train("cnn", next(fresh), steps=n, device="cpu", workers=1))
    yield "`compare` with `ucb`: episodes", "episodes", (2, 45), comparing(NETWORK, "ucb")
    yield "`compare` with `peak`: episodes", "episodes", (50, 20_000), comparing(STAP, "peak")
    yield "`dataset`: tensors", "tensors", (300, 40_000), counted(dataset)
    yield "Training `cnn`: samples", "samples", (1000, 15_000), training
    yield "Reading flights: rows", "rows", (500, 500_000), reading
    yield "Loading a terrain raster: scenes", "pixels a side", (1201, 7201), loading_terrain


def _area(nodes: int) -> dict[str, Any]:
    """Settings for this many nodes at the default density."""
    return {"n_nodes": nodes, "region_km": (5 * nodes) ** 0.5}


def _resetting(worlds: int) -> Workload:
    simulator = TASKS[QUIET].build(worlds)
    return Workload(lambda: simulator.reset() or len(simulator.observe()))


def _drawing(task: str, **settings: Any) -> Workload:
    simulator = TASKS[task].build(1, **settings)
    simulator.reset([0])
    for actions in itertools.islice(
        interfaces.random_actions(simulator), 20 if task == QUIET else 1
    ):
        simulator.step(actions)
    return Workload(lambda: simulator.draw(0) is not None)


def _decisions_per_s(task: str, name: str, worlds: int, seconds: float) -> float:
    """The time in `act` alone, while the policy plays as `compare` would have it."""
    simulator, policy = TASKS[task].build(worlds), load_policy(name, task)
    running, spent_s, deadline_s = np.zeros(worlds, bool), [], np.inf
    with library_threads(1), on_cores(1):
        while len(spent_s) < 4 or time.perf_counter() < deadline_s:
            if not running.any():
                simulator.reset()
                policy.reset(simulator.config, np.random.default_rng(0).spawn(worlds))
                running[:] = True
            observations = observations_for(policy, simulator)
            started_s = time.perf_counter()
            actions = act_on(policy, observations, simulator)
            spent_s.append(time.perf_counter() - started_s)
            deadline_s = min(deadline_s, time.perf_counter() + seconds / 2)
            simulator.step(actions, running)
            running &= ~(simulator.terminated | simulator.truncated)
    return worlds / float(np.mean(spent_s[1:]))  # the first call loads and compiles

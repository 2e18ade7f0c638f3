"""Every other path that users call, at a small and a large size that nothing was tuned to."""

import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
from stable_baselines3 import PPO

from benchmarks import interfaces, own_parts, sample_files
from benchmarks.against_peers import NETWORK, QUIET, SPECTRUM, STAP, WATCH, WATCH_RADAR_SHARE
from benchmarks.each_interface import NODES, TRACKING, WARM_UPS, WORLDS, area
from benchmarks.report import Table, rounded
from benchmarks.timing import Workload, rates
from radar_baselines import load_policy, record, sweep, tune
from radar_baselines.mappo.training import train as train_mappo
from radar_baselines.ppo.training import train as train_ppo
from radar_baselines.stap.training import train as train_network
from radar_envs import TASKS, evaluate, stap
from radar_envs.evaluation import compare, compare_against
from radar_envs.runs.progress import progress_bar
from radar_envs.sb3 import make_vec_env
from radar_envs.world.flights import read_flights

_ALONE = {"workers": 1, "progress": False}

# What is counted, what the two sizes count, the sizes, and the workload at a size.
Feature = tuple[str, str, tuple[int, int], Callable[[int], Workload]]


def measure(quick: bool) -> Table:
    rows = [["What", "Small", "Rate/s", "Large", "Rate/s"]]
    round_s = 0.05 if quick else 0.6
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fresh = (folder / f"job-{number}" for number in itertools.count())
        parts = _stepping(folder), _looking(fresh), _scoring(fresh), _training(fresh)
        features = [*itertools.chain(*parts, _files(folder, fresh))]
        with progress_bar("Each feature", len(features)) as advance:
            for what, unit, sizes, make in features:
                make(sizes[0]).run()  # compiles, and fills caches
                rows.append([what])
                for size in sizes:
                    rate = rates({what: make(size)}, 1, round_s, None, WARM_UPS)[what]
                    counted = unit.removesuffix("s") if size == 1 else unit
                    rows[-1] += [f"{size:,} {counted}", rounded(rate)]
                advance(1)
    return rows


def _counted(job: Callable[[int], object]) -> Callable[[int], Workload]:
    """A whole job, whose units are its size."""

    def run(size: int) -> int:
        job(size)
        return size

    return lambda size: Workload(partial(run, size), warms_up=False)


def _stepping(folder: Path) -> Iterator[Feature]:
    def steps(what: str, task: str, worlds: tuple[int, int] = WORLDS, **settings: Any) -> Feature:
        return f"{what}: steps", "worlds", worlds, partial(interfaces.vector, task, **settings)

    def resetting(worlds: int) -> Workload:
        simulator = TASKS[WATCH].build(worlds)
        return Workload(lambda: simulator.reset() or len(simulator.observe()))

    watch = partial(steps, task=WATCH, radar_share=WATCH_RADAR_SHARE)
    late = {"latency_median_s": 1.5, "latency_sigma": 1}
    flights, epoch = sample_files.flights(folder, 20_000), TASKS[QUIET].configure().steps_per_epoch
    yield "SilentWatch: resets", "worlds", WORLDS, resetting
    yield watch("SilentWatch over hills", terrain_relief_m=60)
    yield watch("SilentWatch with latency", **late)
    yield watch("SilentWatch with recorded flights", traffic=flights)
    yield watch("SilentWatch with learned classes", classes="learned")
    yield watch("SilentWatch with rows", view="agents", observed_tracks=8, observed_neighbours=8)
    yield steps("SpectrumSharing with 64 channels", SPECTRUM, n_channels=64)
    yield steps("QuietTracking with latency", QUIET, calls=epoch, **late)
    for what, task in own_parts.TASKS.items():
        yield steps(f"QuietTracking with a user's {what}", task, (3, 200), view="agents")
    yield steps("StapLocalization at random sites", STAP, site="random")
    yield steps("StapAdaptation", "radar/StapAdaptation-v0")
    yield steps("StapSearch", "radar/StapSearch-v0")


def _looking(fresh: Iterator[Path]) -> Iterator[Feature]:
    def begun(task: str, **settings: Any) -> Any:
        env = gymnasium.make(task, render_mode="rgb_array", **settings)
        env.reset(seed=0)
        for actions in interfaces.random_actions(env.simulator, 1)[: 1 if task == STAP else 20]:
            env.step(actions[0])
        return env

    def calling(function: Callable[[], object]) -> Workload:
        return Workload(lambda: function() is not None)

    def drawing(task: str, settings: Callable[[int], Any]) -> Callable[[int], Workload]:
        return lambda size: calling(begun(task, **settings(size)).render)

    def tables(nodes: int) -> Workload:
        return calling(begun(WATCH, **area(WATCH, nodes)).tables)

    def snapshots(bins: int) -> Workload:
        return calling(partial(stap.raw_snapshots, begun(STAP, range_bins=bins)))

    for name, task in (("SilentWatch", WATCH), ("SpectrumSharing", SPECTRUM), ("Network", QUIET)):
        yield f"{name} rendering: frames", "nodes", NODES, drawing(task, partial(area, task))
    yield "STAP rendering: frames", "bins", (2, 16), drawing(STAP, lambda n: {"range_bins": n})
    flight = drawing(TRACKING, lambda n: {"vehicles": n})
    yield "StapTracking rendering: frames", "vehicles", (1, 40), flight
    yield "SilentWatch's `tables()`: calls", "nodes", NODES, tables
    recording = _counted(lambda steps: record("cued", WATCH, next(fresh), episode_s=steps))
    yield "`record` on SilentWatch: steps", "steps", (10, 400), recording
    yield "`raw_snapshots`: calls", "bins", (2, 16), snapshots
    cube = _counted(lambda cells: stap.data_cube(ranges=cells))
    yield "`data_cube`: range cells", "cells", (8, 600), cube


def _scoring(fresh: Iterator[Path]) -> Iterator[Feature]:
    def episodes(what: str, policy: Any, task: str, sizes: Any, **settings: Any) -> Feature:
        job = _counted(lambda count: evaluate(policy, task, count, **_ALONE, **settings))
        return f"`compare` with {what}: episodes", "episodes", sizes, job

    def against(count: int) -> None:
        radars = [load_policy("cooperative", SPECTRUM)]
        compare_against(radars, ["sweep"], SPECTRUM, count, **_ALONE)

    def sweeping(values: int) -> None:
        prices_m, options = range(100, 100 + values), {"trials": 0, "out": next(fresh), **_ALONE}
        sweep(["cued"], WATCH, "radar_price_m", prices_m, 10, **options)

    def reporting(count: int) -> Workload:
        seeds = {"five seeds": [load_policy("peak", STAP)] * 5, "blind": load_policy("blind", STAP)}
        results = compare(seeds, STAP, count, **_ALONE)
        return _counted(lambda _: results.write_report(next(fresh)))(1)

    for draws in (False, True):
        model = PPO("MlpPolicy", make_vec_env(WATCH), n_steps=4)
        model.sample_actions = draws
        yield episodes(f"an SB3 model{' that draws' * draws} on SilentWatch", model, WATCH, (2, 45))
    yield episodes("a function on SilentWatch", lambda seen: 0, WATCH, (2, 45))
    for name in ("cued", "coordinated"):
        policy = load_policy(name, WATCH)
        yield episodes(f"`{name}`", policy, WATCH, (2, 45))
        yield episodes(f"`{name}` over hills", policy, WATCH, (2, 45), terrain_relief_m=60)
    yield episodes("`ucb`", load_policy("ucb", NETWORK), NETWORK, (2, 45))
    yield episodes("`peak`", load_policy("peak", STAP), STAP, (50, 20_000))
    yield "`compare_against`: episodes", "episodes", (2, 90), _counted(against)
    tuning = _counted(lambda trials: tune("cued", WATCH, trials=trials, **_ALONE))
    yield "`tune` on SilentWatch: trials", "trials", (2, 16), tuning
    yield "`sweep` into a folder: values", "values", (1, 6), _counted(sweeping)
    yield "A report of five seeds: reports", "episodes", (10, 5000), reporting


def _training(fresh: Iterator[Path]) -> Iterator[Feature]:
    def samples(what: str, sizes: tuple[int, int], train: Callable[..., object]) -> Feature:
        job = _counted(lambda steps: train(next(fresh), steps=steps, device="cpu", workers=1))
        return f"Training {what}: samples", "samples", sizes, job

    yield samples("`mappo` on SilentWatch", (40_000, 800_000), partial(train_mappo, WATCH))
    yield samples("`mappo` on SpectrumSharing", (40_000, 400_000), partial(train_mappo, SPECTRUM))
    yield samples("`ppo` on StapTracking", (8_000, 50_000), partial(train_ppo, TRACKING))
    yield samples("`cnn`", (1000, 15_000), partial(train_network, "cnn"))


def _files(folder: Path, fresh: Iterator[Path]) -> Iterator[Feature]:
    def writing(write: Callable[..., None]) -> Callable[[int], Workload]:
        def job(count: int) -> None:
            write(out := next(fresh), count, workers=1)
            shutil.rmtree(out)

        return _counted(job)

    def reading(rows: int) -> Workload:
        path = sample_files.flights(folder, rows)
        return _counted(lambda _: read_flights(path))(rows)

    def loading_terrain(side: int) -> Workload:
        tile = sample_files.terrain(folder, side)

        def load(_: int) -> None:
            (link := next(fresh).with_suffix(".tif")).hardlink_to(tile)  # a name not yet cached
            TASKS[STAP].build(1, terrain=str(link))

        return _counted(load)(1)

    yield "`dataset`: tensors", "tensors", (300, 40_000), writing(stap.write_dataset)
    yield "`dataset --cubes`: cubes", "cubes", (2, 40), writing(stap.write_cubes)
    yield "Reading flights: rows", "rows", (500, 500_000), reading
    yield "Loading a terrain raster: scenes", "pixels a side", (1201, 7201), loading_terrain

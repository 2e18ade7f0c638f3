"""Each task through each interface, beside its simulator alone, at a small and a large size."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks import interfaces
from benchmarks.against_peers import QUIET, SPECTRUM, WATCH, WATCH_RADAR_SHARE
from benchmarks.report import Table, rounded
from benchmarks.timing import Workload, rates
from radar_baselines import load_policy
from radar_envs import TASKS
from radar_envs.runs.progress import progress_bar

TRACKING, CALIBRATION = "radar/StapTracking-v0", "radar/StapCalibration-v0"
NODES, WORLDS = (3, 90), (3, 700)
# A large batch takes few steps in a round, and its trackers' one-off growth would swamp them.
WARM_UPS = 5

Settings = dict[str, Any]


def area(task: str, nodes: int) -> Settings:
    """Settings for this many nodes at the task's own density."""
    usual = TASKS[task].configure()
    return {"n_nodes": nodes, "region_km": usual.region_km * (nodes / usual.n_nodes) ** 0.5}


def measure(quick: bool) -> Table:
    rows = [["Task", "Interface", "Small: steps/s", "Share", "Large: steps/s", "Share"]]
    cases, rounds = list(_cases()), 1 if quick else 4
    with progress_bar("Each interface", len(cases)) as advance:
        for name, task, settings, scenes in cases:
            for sizes in (_batches(task, settings), _single_worlds(task, settings, scenes)):
                small, large = (rates(each, rounds, 0.08, None, WARM_UPS) for each in sizes)
                bare, *others = small
                for key in others:
                    rows.append([name, key])
                    for rate in (small, large):
                        rows[-1] += [rounded(rate[key]), f"{rate[key] / rate[bare]:.2f}"]
            advance(1)
    return rows


def _cases() -> Iterator[tuple[str, str, Settings, list[Settings]]]:
    """A name, a task, its settings, and those of a small and a large single world."""
    networks = {task: [area(task, nodes) for nodes in NODES] for task in (WATCH, SPECTRUM, QUIET)}
    teams = {"jammers": "agents"}
    fixed = teams | {"fixed_policies": {"node": load_policy("cooperative", SPECTRUM)}}
    yield "SilentWatch", WATCH, {"radar_share": WATCH_RADAR_SHARE}, networks[WATCH]
    yield "SpectrumSharing", SPECTRUM, {}, networks[SPECTRUM]
    yield "Its two teams", SPECTRUM, teams, networks[SPECTRUM]
    yield "Its jammers, against `cooperative`", SPECTRUM, fixed, networks[SPECTRUM]
    yield "QuietTracking", QUIET, {}, networks[QUIET]
    yield "StapTracking", TRACKING, {}, [{"vehicles": 1}, {"vehicles": 40}]
    yield "StapCalibration", CALIBRATION, {}, [{"subarrays": 2}, {"subarrays": 24}]


def _has_one_learner(settings: Settings) -> bool:
    return settings.get("jammers") != "agents" or "fixed_policies" in settings


def _batches(task: str, settings: Settings) -> Iterator[dict[str, Workload]]:
    makers: dict[str, Any] = {"bare": interfaces.bare}
    if _has_one_learner(settings):
        makers |= {"`make_vec`": interfaces.vector, "SB3 `VecEnv`": interfaces.sb3}
    if TASKS[task].multi_agent:
        makers["`make_vec`, by agent"] = partial(interfaces.vector, view="agents")
    for worlds in WORLDS:
        yield {name: make(task, worlds, **settings) for name, make in makers.items()}


def _single_worlds(
    task: str, settings: Settings, scenes: list[Settings]
) -> Iterator[dict[str, Workload]]:
    makers: dict[str, Any] = {"bare": partial(interfaces.bare, worlds=1)}
    if _has_one_learner(settings):
        makers["`gymnasium.make`"] = interfaces.single
    if TASKS[task].multi_agent:
        makers |= {"PettingZoo parallel": interfaces.our_parallel, "PettingZoo AEC": interfaces.aec}
    for scene in scenes:
        yield {name: make(task, **settings, **scene) for name, make in makers.items()}

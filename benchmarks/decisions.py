"""The time that each baseline takes to act, while it plays as `compare` would have it."""

import time
from typing import Any

import numpy as np

from benchmarks.each_interface import WORLDS
from benchmarks.report import Table, rounded
from benchmarks.timing import on_cores
from radar_baselines import baseline_names, load_policy
from radar_envs import TASKS
from radar_envs.policy import act_on, observations_for
from radar_envs.runs.library_threads import library_threads
from radar_envs.runs.progress import progress_bar

# These play the same baselines as QuietTracking and StapLocalization.
_LEFT_OUT = ("radar/ModeSelection-v0", "radar/StapAdaptation-v0")


def measure(quick: bool) -> Table:
    rows = [["Task", "Baseline", *(f"Decisions/s, {worlds} worlds" for worlds in WORLDS)]]
    tasks = [name for name, task in TASKS.items() if not task.variant_of and name not in _LEFT_OUT]
    cases = [(task, name) for task in tasks for name in baseline_names(task)]
    with progress_bar("Each baseline", len(cases)) as advance:
        for task, name in cases:
            policy, seconds = load_policy(name, task), 0.02 if quick else 0.3
            speeds = [decisions_per_s(policy, task, worlds, seconds) for worlds in WORLDS]
            rows.append([task.split("/")[1][:-3], f"`{name}`", *map(rounded, speeds)])
            advance(1)
    return rows


def decisions_per_s(policy: Any, task: str, worlds: int, seconds: float) -> float:
    """One decision is all the actions of one world's step."""
    simulator = TASKS[task].build(worlds)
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
            deadline_s = min(deadline_s, time.perf_counter() + seconds)
            simulator.step(actions, running)
            running &= ~(simulator.terminated | simulator.truncated)
    return worlds / float(np.mean(spent_s[1:]))  # the first call loads and compiles

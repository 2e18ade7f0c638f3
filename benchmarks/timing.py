"""Measuring workloads against each other on a machine whose speed drifts."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from radar_envs.runs.library_threads import library_threads
from radar_envs.runs.progress import progress_bar


class Workload(NamedTuple):
    """`run` does a little work and returns how many units, such as world steps, that was.

    A round calls it `calls` times or, where that is None, until the round's time is up.
    """

    run: Callable[[], float]
    calls: int | None = None
    cores: int = 1
    warms_up: bool = True


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Hold this thread, and the threads and processes that it starts, to `count` cores."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def rates(
    workloads: Mapping[str, Workload],
    rounds: int,
    round_s: float,
    title: str | None,
    warm_ups: int = 1,
) -> dict[str, float]:
    """Units a second of wall time. The workloads take turns, so drift slows them all alike."""
    units, spent_s = dict.fromkeys(workloads, 0.0), dict.fromkeys(workloads, 0.0)
    with library_threads(1), progress_bar(title, rounds * len(workloads)) as advance:
        for workload in (each for each in workloads.values() if each.warms_up):
            with on_cores(workload.cores):
                for _ in range(warm_ups):  # compiles, and fills caches
                    workload.run()
        for _ in range(rounds):
            for name, workload in workloads.items():
                with on_cores(workload.cores):
                    done, elapsed_s = _one_round(workload, round_s)
                units[name] += done
                spent_s[name] += elapsed_s
                advance(1)
    return {name: units[name] / spent_s[name] for name in workloads}


def _one_round(workload: Workload, round_s: float) -> tuple[float, float]:
    started_s, done = time.perf_counter(), 0.0
    for _ in range(workload.calls or 1):
        done += workload.run()
    while workload.calls is None and time.perf_counter() - started_s < round_s:
        done += workload.run()
    return done, time.perf_counter() - started_s

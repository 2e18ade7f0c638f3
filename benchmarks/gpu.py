"""Checks and timings that need a GPU: `python -m benchmarks.gpu`. It fails if a check does."""

import argparse
import importlib.util
import itertools
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from unittest import mock

import gymnasium
import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map

from benchmarks import report
from benchmarks.peers.spread import jaxmarl_spread, vmas_spread
from benchmarks.timing import Workload, rates
from radar_baselines.lineup import loadable_baselines
from radar_baselines.mappo.recipe import find_recipe
from radar_baselines.mappo.training import train
from radar_envs import TASKS
from radar_envs.compiled.backends import open_device
from radar_envs.evaluation import compare

NETWORK, STAP = "radar/QuietTracking-v0", "radar/StapLocalization-v0"
ROUNDING = 1e-3
FIRST_STEPS = 5
# Rounding can tip a gate or a threshold, and that world then goes its own way.
LEAST_AGREEING = 0.95


class Sizes(NamedTuple):
    checked_worlds: int = 256
    repeated_steps: int = 120
    episodes: int = 30
    batches: tuple[int, ...] = (1024, 4096, 16_384)
    round_s: float = 2.0
    training_worlds: int = 2048
    training_steps: int = 100_000_000


QUICK = Sizes(32, 10, 10, (256,), 0.2, 256, 1_000_000)


def make(task: str, n_worlds: int, device: str) -> Any:
    view = "agents" if TASKS[task].multi_agent else "central"
    return gymnasium.make_vec(task, n_worlds, view=view, device=device, autoreset_mode="SameStep")


def play(task: str, n_worlds: int, steps: int, device: str) -> Iterator[np.ndarray]:
    """A row for each world, of its observation and then its reward too, under random actions."""
    envs = make(task, n_worlds, device)
    envs.action_space.seed(0)
    for step in range(1 + steps):
        seen = envs.step(envs.action_space.sample())[:2] if step else envs.reset(seed=0)[0]
        parts = (torch.as_tensor(each).cpu().reshape(n_worlds, -1) for each in tree_leaves(seen))
        yield np.hstack(list(parts))


def check_worlds(sizes: Sizes) -> report.Table:
    table = [["Task", "Worlds that start alike", f"Alike for {FIRST_STEPS} steps", "Repeats", ""]]
    for task in TASKS:
        runs = (play(task, sizes.checked_worlds, FIRST_STEPS, each) for each in ("cuda", "cpu"))
        alike = [
            np.isclose(*rows, ROUNDING, ROUNDING).all(axis=1) for rows in zip(*runs, strict=True)
        ]
        start, later = alike[0].mean(), np.all(alike, axis=0).mean()
        twice = (play(task, sizes.checked_worlds, sizes.repeated_steps, "cuda") for _ in range(2))
        repeats = all(np.array_equal(*rows) for rows in zip(*twice, strict=True))
        verdict = _verdict(start == 1 and later >= LEAST_AGREEING and repeats)
        table.append([task, f"{start:.1%}", f"{later:.1%}", "yes" if repeats else "no", verdict])
    return table


def check_baselines(sizes: Sizes) -> report.Table:
    table = [["Task", "Baseline", "CPU", "GPU", ""]]
    for task in TASKS.values():
        cpu, gpu = (
            compare(loadable_baselines(task), task, sizes.episodes, device=device)
            for device in ("cpu", "cuda")
        )
        for name in cpu.policies:
            expected, given = cpu[name, "return"], gpu[name, "return"]
            is_inside = expected.low <= given.mean <= expected.high
            is_inside |= bool(np.isclose(given.mean, expected.mean))  # an interval of no width
            table.append([task.id, name, str(expected), str(given), _verdict(is_inside)])
    return table


def stepping(task: str, n_worlds: int) -> Workload:
    envs = make(task, n_worlds, "cuda")
    place = tree_leaves(envs.reset(seed=0))[0].device
    drawn = [envs.action_space.sample() for _ in range(16)]
    actions = itertools.cycle(tree_map(lambda each: torch.as_tensor(each, device=place), drawn))

    def run() -> int:
        envs.step(next(actions))
        return n_worlds

    for _ in range(20):  # until the nodes hold tracks
        run()
    return Workload(run)


def finished(workload: Workload) -> Workload:
    """So that work which is only queued does not count."""

    def run() -> float:
        done = workload.run()
        torch.cuda.synchronize()
        return done

    return Workload(run)


def time_worlds(sizes: Sizes) -> report.Table:
    makers = {
        "QuietTracking": lambda n_worlds: stepping(NETWORK, n_worlds),
        "StapLocalization": lambda n_worlds: stepping(STAP, n_worlds),
        "VMAS": lambda n_worlds: vmas_spread(n_worlds, device="cuda"),
    }
    if importlib.util.find_spec("jaxmarl"):
        makers["JaxMARL"] = lambda n_worlds: jaxmarl_spread(n_worlds, "cuda")
    table, best = [["Steps of a whole world a second", *makers]], dict.fromkeys(makers, 0.0)
    for n_worlds in sizes.batches:
        try:
            open_device("cuda").check_batch_size(n_worlds, TASKS[NETWORK].build(1).world_bytes)
        except ValueError as refusal:
            print(refusal, file=sys.stderr)
            continue
        workloads = {name: finished(maker(n_worlds)) for name, maker in makers.items()}
        measured = rates(workloads, 3, sizes.round_s, f"Timing {n_worlds:,} worlds")
        del workloads
        best = {name: max(best[name], measured[name]) for name in makers}
        table.append([f"{n_worlds:,} worlds", *map(report.rounded, measured.values())])
    ours, lead = best["QuietTracking"], best["QuietTracking"] / best["VMAS"]
    targets = [
        report.verdict("500,000", ours >= 500_000),
        report.verdict("1,000,000", best["StapLocalization"] >= 1e6),
        report.verdict(f"ours is {lead:.2f}× it, and should be 2×", lead >= 2),
    ]
    return [*table, ["Target, at each one's best", *targets, *[""] * (len(makers) - 3)]]


def time_kernels(sizes: Sizes) -> report.Table:
    """With a wait after each launch, so the sum is more than a step usually takes."""
    n_worlds, steps = sizes.batches[len(sizes.batches) // 2], 20
    card, spent_s = type(open_device("cuda").card), Counter[str]()
    launch = card.launch

    def timed(self: Any, kernel: Any, *rest: Any) -> None:
        torch.cuda.synchronize()
        started_s = time.perf_counter()
        launch(self, kernel, *rest)
        torch.cuda.synchronize()
        spent_s[kernel.__name__] += time.perf_counter() - started_s

    table = [["Task", "Kernel", f"Milliseconds a step of {n_worlds:,} worlds"]]
    for task in TASKS:
        run = finished(stepping(task, n_worlds)).run
        spent_s.clear()
        started_s = time.perf_counter()
        with mock.patch.object(card, "launch", timed):
            for _ in range(steps):
                run()
        spent_s["all but the kernels"] = time.perf_counter() - started_s - spent_s.total()
        table += [[task, name, f"{1000 * each / steps:.3f}"] for name, each in spent_s.items()]
    return table


def time_training(sizes: Sizes) -> report.Table:
    """A whole run, with its warm-up and its checkpoints. A first, short one compiles."""
    table = [["Learner", "Node-steps a second", "Target"]]
    for policy in ("mappo", "mappo-central"):
        recipe = find_recipe(TASKS[NETWORK], policy).changed(n_worlds=sizes.training_worlds)
        for steps in (1, sizes.training_steps):
            with tempfile.TemporaryDirectory() as out:
                (run,) = train(
                    NETWORK, out, policy=policy, steps=steps, recipe=recipe, device="cuda"
                )
        rate = run.cost["samples"] / run.cost["wall_s"]
        table.append([policy, report.rounded(rate), report.verdict("3,000,000", rate >= 3e6)])
    return table


def _verdict(passed: bool) -> str:
    return "passed" if passed else "**FAILED**"


PARTS = {
    "worlds": check_worlds,
    "baselines": check_baselines,
    "speed": time_worlds,
    "kernels": time_kernels,
    "training": time_training,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="repeat for more parts")
    parser.add_argument("--quick", action="store_true", help="small batches and short runs")
    arguments = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes most of the card
    try:
        open_device("cuda")
    except (ValueError, ModuleNotFoundError) as missing:
        sys.exit(str(missing))
    print(f"{torch.cuda.get_device_name()}. {report.machine()}")
    has_failed = False
    for part in arguments.only or PARTS:
        table = PARTS[part](QUICK if arguments.quick else Sizes())
        print(f"\n{report.markdown(table)}\n", flush=True)
        has_failed |= any(_verdict(False) in row for row in table)
    sys.exit(int(has_failed))


if __name__ == "__main__":
    main()

"""The CPU seconds that each learner takes to reach the shipped `ppo`'s return on QuietTracking.

Run `python -m benchmarks.learning [SEED ...]`. Each learner follows its whole recipe on one thread.
At growing intervals the clock stops, and its policy plays the same tuning episodes.
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks import report
from radar_baselines import load_policy
from radar_baselines.learning.checkpoints import Checkpoint
from radar_baselines.learning.loop import Plan
from radar_baselines.mappo import recipe as mappo_recipe
from radar_baselines.mappo import training as mappo_training
from radar_baselines.ppo import recipe as ppo_recipe
from radar_baselines.ppo import training as ppo_training
from radar_envs.evaluation import run_episodes
from radar_envs.runs.library_threads import library_threads
from radar_envs.seeding import Purpose
from radar_envs.tasks import find_task

TASK = find_task("radar/QuietTracking-v0")
_EPISODES, _EPOCHS = 48, 3
_FIRST_CHECK_S, _GROWTH = 8.0, 1.2


def tuning_return(source: str | Path) -> float:
    policy, settings = load_policy(source, TASK), {"n_epochs": _EPOCHS}
    episodes = run_episodes(policy, TASK, range(_EPISODES), 0, Purpose.TUNING, settings)
    return float(episodes["return"].mean())


def time_to_return(plan: Plan, goal: float) -> tuple[float, int, float]:
    """The CPU seconds, samples and return at the first check that reaches `goal`, or at the end."""
    started_s = time.process_time()
    learner, check_s = plan.start(Checkpoint(), "cpu"), _FIRST_CHECK_S
    while True:
        samples = int(learner.advance()["samples"])
        spent_s, finished = time.process_time() - started_s, samples >= plan.samples
        if spent_s >= check_s or finished:
            with tempfile.TemporaryDirectory() as folder:
                plan.write_model(Checkpoint([], *learner.snapshot()), Path(folder))
                reached = tuning_return(Path(folder))
            print(f"{plan.policy}: {reached:.1f} after {spent_s:.0f} s", file=sys.stderr)
            if reached >= goal or finished:
                return spent_s, samples, reached
            started_s, check_s = time.process_time() - spent_s, _GROWTH * spent_s


def measure(seeds: list[int]) -> report.Table:
    one_thread, goal = {"threads": 1}, tuning_return("ppo")
    ours = mappo_training.plan_seeds(
        TASK, mappo_recipe.find_recipe(TASK), seeds, one_thread, "mappo"
    )
    theirs = ppo_training.plan_seeds(TASK, ppo_recipe.find_recipe(TASK), seeds, one_thread)
    table = [["Learner", "Seed", "CPU seconds", "Samples", f"Return (goal {goal:.1f})"]]
    for pair in zip(ours, theirs, strict=True):
        for plan in pair:
            spent_s, samples, reached = time_to_return(plan, goal)
            cells = (
                f"{spent_s:.0f}",
                f"{samples:,}",
                report.verdict(f"{reached:.1f}", reached >= goal),
            )
            table.append([f"`{plan.policy}`", str(plan.seed), *cells])
    return table


if __name__ == "__main__":
    with library_threads(1):
        print(report.markdown(measure([int(seed) for seed in sys.argv[1:]] or [0])))
    print(f"\n{report.machine()}")

"""The one training loop: several seeds at once, into a folder that it can resume from.

A seed advances a stretch at a time, on whichever process is free. A learner draws its randomness
from its seed and its count of samples, and a checkpoint holds all else. So the result does not
depend on where the stretches end: an interrupted run finishes exactly as an unbroken one does.
"""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

import pandas as pd

from radar_baselines.learning.checkpoints import Checkpoint, Row
from radar_baselines.learning.runs import Run, choose_device, curves_figure, device_name
from radar_envs.runs.files import PathLike
from radar_envs.runs.fingerprint import fingerprint
from radar_envs.runs.jobs import Job
from radar_envs.runs.library_threads import library_threads
from radar_envs.runs.parallel import local_cores, run_queue
from radar_envs.runs.progress import progress_bar
from radar_envs.tasks import TASKS, Task

# A large checkpoint earns a longer stretch, so that saving it stays near 1% of the time.
_CHECKPOINT_BYTES = 50e6
# A recipe has few worlds, so more threads than this would each get too little to do.
_MAX_THREADS = 8
# torch's generator belongs to the process, and a Dask worker may run several seeds in threads.
_ONE_SEED_AT_A_TIME = threading.Lock()


class Learner(Protocol):
    """One seed's training, while a process holds it."""

    def advance(self) -> Row:
        """Learn from one more rollout or epoch, and return its row of the curve."""

    def snapshot(self) -> tuple[bytes, bytes]:
        """A checkpoint's `model` and `worlds`."""


@dataclass(frozen=True)
class Plan(ABC):
    """One seed to train, into the job's subfolder `name`. Each algorithm has a subclass.

    Attributes:
        samples: How many to learn from.
        settings: The task's settings, for the record.
        training: The algorithm's settings, for the record.
    """

    name: str
    task_id: str
    policy: str
    seed: int
    samples: int
    threads: int
    settings: Mapping[str, Any]
    training: Mapping[str, Any]

    stretch_s: ClassVar[float] = 15.0
    # Whether torch and BLAS get the threads, as well as the simulator.
    threads_help_torch: ClassVar[bool] = False

    @abstractmethod
    def start(self, checkpoint: Checkpoint, device: str) -> Learner:
        """A learner that stands where the checkpoint does."""

    @abstractmethod
    def write_model(self, checkpoint: Checkpoint, folder: Path) -> None:
        """Write `weights.safetensors`, and any other form of the trained model."""


def threads_for_each_seed(settings: Mapping[str, Any], n_seeds: int) -> int:
    """The setting `threads`, or else a share of the local cores."""
    return int(settings.get("threads", min(_MAX_THREADS, max(1, local_cores() // n_seeds))))


def task_identity(task: Task) -> dict[str, str]:
    """What must stay the same of a task, for its training to resume."""
    return {"task": task.id, "the task's code": fingerprint(task.own_code)}


def train_seeds(
    plans: Sequence[Plan],
    out: PathLike,
    identity: Mapping[str, Any],
    device: str,
    workers: int | None,
    scheduler: str | None,
) -> list[Run]:
    """Train one recipe's seeds as a job of their own, and draw their curves."""
    if scheduler is None:
        choose_device(device)
    shared = {"settings": plans[0].settings, "training": plans[0].training}
    identity = {**identity, "seeds": [plan.seed for plan in plans], **shared}
    outputs = ["curves.png", *(plan.name for plan in plans)]
    task = TASKS.get(plans[0].task_id)
    defaults = task.configure().model_dump(mode="json") if task else {}
    with Job(out, identity, outputs, defaults=defaults) as job:
        runs = train_plans(job, plans, device, workers, scheduler)
        with job.output("curves.png") as path:
            curves_figure([runs]).savefig(path, dpi=150)
        job.finish()
    return runs


def train_plans(
    job: Job, plans: Sequence[Plan], device: str, workers: int | None, scheduler: str | None
) -> list[Run]:
    """Finish each plan. Checkpoints come back here to be saved, so a cluster shares no disk."""
    queue: deque[tuple[Plan, Checkpoint]] = deque()

    def finish_or_queue(plan: Plan, checkpoint: Checkpoint) -> None:
        if checkpoint.samples < plan.samples:
            queue.append((plan, checkpoint))
        else:
            _write_run(plan, checkpoint, job.folder / plan.name)

    for plan in plans:
        if not (job.folder / plan.name / "run.json").exists():
            finish_or_queue(plan, Checkpoint.load(job.pieces, plan.name))
    total = sum(plan.samples for plan in plans)
    done = total - sum(plan.samples - checkpoint.samples for plan, checkpoint in queue)
    stretches = run_queue(
        lambda entry: learn_for_a_stretch(*entry, device),
        queue,
        workers=workers,
        scheduler=scheduler,
        slow_items=True,
    )
    description = f"{'Resuming' if done else 'Training'} {plans[0].policy}, {total:,} samples"
    with progress_bar(description, total, done) as advance, closing(stretches):
        for (plan, before), after in stretches:
            after.save(job.pieces, plan.name)
            advance(min(after.samples, plan.samples) - before.samples)
            finish_or_queue(plan, after)
    return [Run.load(job.folder / plan.name) for plan in plans]


def learn_for_a_stretch(plan: Plan, checkpoint: Checkpoint, device: str) -> Checkpoint:
    """Learn for some seconds, or until the plan's samples are done."""
    device = choose_device(device)
    with _ONE_SEED_AT_A_TIME, library_threads(plan.threads if plan.threads_help_torch else 1):
        started_s, started_cpu_s = time.perf_counter(), time.process_time()
        learner = plan.start(checkpoint, device)
        set_up_s = time.perf_counter() - started_s
        deadline_s = started_s + set_up_s + _stretch_s(plan, checkpoint, set_up_s)
        curve = [*checkpoint.curve, learner.advance()]
        while curve[-1]["samples"] < plan.samples and time.perf_counter() < deadline_s:
            curve.append(learner.advance())
        return Checkpoint(
            curve,
            *learner.snapshot(),
            wall_s=checkpoint.wall_s + time.perf_counter() - started_s,
            cpu_s=checkpoint.cpu_s + time.process_time() - started_cpu_s,
            device=device_name(device),
        )


def _stretch_s(plan: Plan, checkpoint: Checkpoint, set_up_s: float) -> float:
    """The first is short, so that progress shows at once. Each must repay its set-up."""
    size = max(1.0, len(checkpoint.worlds) / _CHECKPOINT_BYTES)
    return max(plan.stretch_s * (size if checkpoint.samples else 1 / 15), 4 * set_up_s)


def _write_run(plan: Plan, final: Checkpoint, folder: Path) -> None:
    """`run.json` comes last, and marks the seed as finished."""
    plan.write_model(final, folder)
    times = {"wall_s": final.wall_s, "cpu_s": final.cpu_s}
    cost = {
        "samples": final.samples,
        **{name: round(time_s, 1) for name, time_s in times.items() if math.isfinite(time_s)},
        "device": final.device,
        "threads": plan.threads,
    }
    curve = pd.DataFrame(final.curve)
    run = Run(plan.task_id, plan.policy, plan.seed, plan.settings, plan.training, cost, curve)
    run.save(folder, overwrite=True)

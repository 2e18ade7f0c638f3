"""Playing one episode of a comparison again, and writing down all that happened in it."""

import itertools
import math
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radar_baselines.catalog import load_policy
from radar_envs.evaluation.comparison import MAX_EPISODES, check_whole_number
from radar_envs.evaluation.contest import seeded_global_generators, split_episodes
from radar_envs.evaluation.episodes import start_episodes
from radar_envs.evaluation.results import Results
from radar_envs.policy import Policy, actions_of
from radar_envs.runs.files import PathLike, atomic_output, write_json
from radar_envs.runs.jobs import Job
from radar_envs.runs.library_threads import library_threads
from radar_envs.seeding import Purpose
from radar_envs.simulator import Simulator
from radar_envs.tables import data_frames
from radar_envs.tasks import Task, find_task

_FORMAT = ("episode", 1)
_STEPS_A_WRITE = 100


class Moment(NamedTuple):
    """A world after its reset, or after the step that took `actions` and earned `reward`."""

    simulator: Simulator
    world: int
    actions: NDArray[Any] | None = None
    reward: float = 0.0


@dataclass(frozen=True)
class Episode:
    """The world that every policy of a comparison meets as its episode `number`.

    Attributes:
        batch: The episodes to play beside it. A network's rounding can depend on their count.
        expected_return: What it earned in a report.
    """

    task: Task
    settings: Mapping[str, Any]
    number: int = 0
    seed: int = 0
    purpose: Purpose = Purpose.EVALUATION
    batch: range | None = None
    expected_return: float | None = None

    @classmethod
    def of_report(cls, report: PathLike, task: Task, policy: str, number: int) -> "Episode":
        results = Results.load(report)
        if results.task != task.id:
            raise ValueError(f"'{report}' is a comparison on {results.task}, not {task.id}")
        check_whole_number("episode", number, 0, results.n_episodes - 1)
        (batch,) = (each for each in split_episodes(results.n_episodes) if number in each)
        played = policy in results.episodes["policy"].unique()
        expected = results.values(policy)[number] if played else None
        return cls(task, results.settings, number, results.seed, results.purpose, batch, expected)

    def moments(self, policy: Policy) -> Generator[Moment, None, None]:
        check_whole_number("episode", self.number, 0, MAX_EPISODES - 1)
        batch = self.batch or range(self.number, self.number + 1)
        simulator, world = self.task.build(len(batch), **self.settings), batch.index(self.number)
        total = 0.0
        with library_threads(1), seeded_global_generators(self.seed, batch[0]):
            start_episodes(policy, simulator, batch, self.seed, self.purpose)
            yield Moment(simulator, world)
            while (running := ~(simulator.terminated | simulator.truncated))[world]:
                actions = np.array(actions_of(policy, simulator))
                simulator.step(actions, running)
                total += (reward := float(simulator.reward()[world]))
                yield Moment(simulator, world, actions[world], reward)
        expected = self.expected_return
        if expected is not None and not math.isclose(total, expected, rel_tol=1e-4):
            raise ValueError(
                f"this episode earned {expected:.6g} in the report and {total:.6g} now, so the"
                " policy, a file that is read or the package has changed"
            )


def record(
    policy: Any, task: str | Task, out: PathLike, episode: int = 0, seed: int = 0, **settings: Any
) -> None:
    """Write episode `episode` of `compare(..., seed=seed)` into a folder, one CSV file a table."""
    task = find_task(task)
    write_episode(out, load_policy(policy, task), Episode(task, settings, episode, seed))


def write_episode(out: PathLike, policy: Policy, episode: Episode) -> None:
    """Each of the task's tables, `actions` and `steps`, in bounded memory. Step 0 is the reset."""
    about = {
        "task": episode.task.id,
        "policy": policy.name,
        "episode": int(episode.number),
        "seed": int(episode.seed),
        "purpose": episode.purpose.name.lower(),
        "settings": episode.task.configure(**episode.settings).model_dump(mode="json"),
    }
    moments = episode.moments(policy)
    simulator, world, *_ = first = next(moments)
    names = [*simulator.table_names, "actions", "steps"]
    steps = enumerate(itertools.chain([first], moments))
    with closing(moments), Job(out, about, ["episode.json", *map("{}.csv".format, names)]) as job:
        with ExitStack() as stack:
            outputs = {name: atomic_output(job.folder / f"{name}.csv") for name in names}
            paths = {name: stack.enter_context(output) for name, output in outputs.items()}
            while chunk := [_tables(*step) for step in itertools.islice(steps, _STEPS_A_WRITE)]:
                for name, path in paths.items():
                    rows = pd.concat(tables[name] for tables in chunk if name in tables)
                    rows.to_csv(path, mode="a", header=not path.exists(), index=False)
        metrics = {name: float(each[world]) for name, each in simulator.episode_metrics().items()}
        defined = {name: value if math.isfinite(value) else None for name, value in metrics.items()}
        write_json(job.folder / "episode.json", *_FORMAT, about | {"metrics": defined})
        job.finish()


def _tables(step: int, moment: Moment) -> dict[str, pd.DataFrame]:
    simulator, world, actions, reward = moment
    tables = data_frames(simulator, world)
    terms = {name: term[world] for name, term in simulator.info().items() if term.ndim == 1}
    tables["steps"] = pd.DataFrame([{"reward": reward} | terms])
    if actions is not None:
        agents = getattr(simulator, "agent_names", None)
        rows = actions.reshape(len(agents) if agents else 1, -1)
        rows = rows.astype(int) if rows.dtype == bool else rows
        columns = (
            [f"action_{at}" for at in range(rows.shape[1])] if rows.shape[1] > 1 else ["action"]
        )
        entries = dict(zip(columns, rows.T, strict=True))
        tables["actions"] = pd.DataFrame(({"agent": agents} if agents else {}) | entries)
    for table in tables.values():
        table.insert(0, "step", step, allow_duplicates=True)
    return tables

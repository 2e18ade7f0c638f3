"""The episodes of a comparison, cut into batches that any process can play."""

import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from radar_envs.evaluation.episodes import run_episodes
from radar_envs.policy import Policy
from radar_envs.runs.fingerprint import fingerprint
from radar_envs.runs.jobs import Piece
from radar_envs.seeding import Purpose, spawn_seeds
from radar_envs.tasks import Task


class Batch(NamedTuple):
    name: str
    policy: Policy
    indices: range


@dataclass(frozen=True)
class Contest:
    """Named policies that each play episodes 0 to `n_episodes - 1`."""

    task: Task
    settings: Mapping[str, Any]
    seed: int
    purpose: Purpose
    n_episodes: int
    policies: Mapping[str, Policy]

    def batches(self) -> list[Batch]:
        """Every policy's first batch comes first, so that one that cannot play fails at once."""
        return [
            Batch(name, policy, indices)
            for indices in split_episodes(self.n_episodes)
            for name, policy in self.policies.items()
        ]

    @property
    def play(self) -> partial[Piece]:
        """A function of a batch. It travels to workers without the other policies."""
        return partial(play_batch, self.task, self.settings, self.seed, self.purpose)

    def digests(self) -> dict[str, str]:
        """A policy or a reward that was edited gets another."""
        code = self.task.own_code
        return {name: fingerprint((name, each, code)) for name, each in self.policies.items()}

    def table(self, pieces: list[Piece]) -> pd.DataFrame:
        """A row for each policy and episode, from a piece for each of `batches()`."""
        tables: dict[str, list[pd.DataFrame]] = {name: [] for name in self.policies}
        for batch, piece in zip(self.batches(), pieces, strict=True):
            columns = {"policy": batch.name, "episode": np.asarray(batch.indices), **piece}
            tables[batch.name].append(pd.DataFrame(columns))
        return pd.concat([part for parts in tables.values() for part in parts], ignore_index=True)


def split_episodes(n_episodes: int) -> list[range]:
    """Enough batches to share out. They depend on nothing else, so rounding never differs."""
    size = min(256, max(10, -(-n_episodes // 16)))
    return [range(first, min(first + size, n_episodes)) for first in range(0, n_episodes, size)]


@contextmanager
def seeded_global_generators(seed: int, first_episode: int) -> Iterator[None]:
    """Make a policy that draws from `np.random`, `random` or torch repeat itself on any worker."""
    (sequence,) = spawn_seeds(seed, Purpose.POLICY, [first_episode])
    number = int(sequence.spawn(1)[0].generate_state(1)[0])
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(number)
        np.random.seed(number)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(devices=[]))
            torch.default_generator.manual_seed(number)
        yield


def play_batch(
    task: Task, settings: Mapping[str, Any], seed: int, purpose: Purpose, batch: Batch
) -> Piece:
    try:
        with seeded_global_generators(seed, batch.indices[0]):
            return run_episodes(batch.policy, task, batch.indices, seed, purpose, settings)
    except Exception as error:
        error.add_note(f"while playing the policy '{batch.name}'")
        raise

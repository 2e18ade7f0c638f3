"""Seeds that keep training, evaluation and datasets apart."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np

Seed = int | np.random.SeedSequence


class Purpose(IntEnum):
    """No two purposes share a world, whatever seeds the user gives."""

    TRAINING = 1
    EVALUATION = 2
    TUNING = 3
    DATASET = 4
    POLICY = 5


def spawn_seeds(
    seed: int | None, purpose: Purpose, indices: Iterable[int]
) -> list[np.random.SeedSequence]:
    """An independent seed for each index. Unlike `seed + index`, nearby seeds share nothing."""
    entropy = np.random.SeedSequence(seed).entropy
    return [np.random.SeedSequence(entropy, spawn_key=(purpose, index)) for index in indices]


def stream_key(seed: Seed | None) -> np.uint64:
    """The 64-bit key that kernels open their streams from. `None` draws a fresh one."""
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return np.uint64(sequence.generate_state(1, np.uint64)[0])

import functools

import numpy as np
import pytest

from radar_envs import TASKS
from radar_envs.compiled.jit import kernel


@pytest.fixture(scope="session")
def call():
    """Call a function's machine code. Called directly, it would run as plain Python."""

    @functools.cache
    def wrapper(function):
        def compiled_call(*arguments):
            return function(*arguments)

        return kernel(compiled_call)

    return lambda function, *arguments: wrapper(function)(*arguments)


@pytest.fixture(scope="session")
def network():
    """A batch of worlds, reset with the seeds 0, 1, ..."""

    def build(n_worlds=1, task="radar/ModeSelection-v0", **settings):
        simulator = TASKS[task].build(n_worlds, **settings)
        simulator.reset(range(n_worlds))
        return simulator

    return build


@pytest.fixture(scope="session")
def steps():
    """Step with each node radiating at random, and yield the worlds after each step."""

    def run(simulator, radar_share=1.0, count=None):
        rng = np.random.default_rng(0)
        for _ in range(count or simulator.config.episode_steps):
            shape = simulator.n_worlds, simulator.config.node_slots
            simulator.step(rng.random(shape) < radar_share)
            yield simulator.worlds

    return run


@pytest.fixture(scope="session")
def live():
    """The filled slots of an array, given their count along its last axis."""
    return lambda array, counts: array[np.arange(array.shape[-1]) < np.asarray(counts)[..., None]]


@pytest.fixture(scope="session")
def unpack():
    """A stored table as a mean and covariance over (x, y, z, vx, vy, vz)."""

    def mean_and_covariance(table):
        table, symmetric = np.asarray(table, float), np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])
        cross = table[12:21].reshape(3, 3)
        return table[:6], np.block(
            [[table[6 + symmetric], cross], [cross.T, table[21 + symmetric]]]
        )

    return mean_and_covariance

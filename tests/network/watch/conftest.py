import numpy as np
import pytest


@pytest.fixture(scope="session")
def watch(network):
    return lambda n_worlds=1, **settings: network(n_worlds, "radar/SilentWatch-v0", **settings)


@pytest.fixture(scope="session")
def play():
    """Step with each node making a random look with some probability, and yield after each step."""

    def run(simulator, count, radar_share=0.15):
        rng, shape = np.random.default_rng(0), simulator.config.node_slots
        for step in range(count):
            actions = (rng.random(shape) < radar_share) * rng.integers(1, 10, shape)
            simulator.step(np.tile(actions, (simulator.n_worlds, 1)))
            yield step

    return run

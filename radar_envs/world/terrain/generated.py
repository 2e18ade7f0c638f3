"""Ground made from a seed. It is a function of position, so every grid sees the same hills."""

import numpy as np
from numpy.typing import NDArray

from radar_envs.runs.library_threads import library_threads
from radar_envs.world.terrain.grid import Grid, Heights

_WAVES = 96


def generate_hills(seed: int, grid: Grid, relief_m: float = 60.0) -> Heights:
    """Dry land whose heights have a deviation of `relief_m` and a mean of five times that."""
    relief = random_relief(np.random.default_rng(seed), grid, 700, 9000)
    return Heights(np.float32(relief_m) * (5 + relief), np.zeros(grid.shape, bool))


@library_threads(1)  # so that a seed gives the same ground in every process
def random_relief(
    rng: np.random.Generator, grid: Grid, shortest_m: float, longest_m: float
) -> NDArray[np.float32]:
    """A random surface of unit variance: plane waves whose height grows with their length."""
    length_m = np.geomspace(shortest_m, longest_m, _WAVES)
    heading, phase = rng.uniform(0, 2 * np.pi, (2, _WAVES))
    height = length_m**0.6 * np.sqrt(2 / np.sum(length_m**1.2))
    turns = 2j * np.pi * grid.axis_m[:, None] / length_m
    northward = (height * np.exp(turns * np.cos(heading) + 1j * phase)).astype(np.complex64)
    eastward = np.exp(-turns * np.sin(heading)).astype(np.complex64)
    return northward.view(np.float32) @ eastward.view(np.float32).T

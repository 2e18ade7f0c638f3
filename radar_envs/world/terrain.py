"""The ground around site O, on a square grid of metres north and east."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from radar_envs.stap.config import StapSettings

CELL_M = 75.0
HALF_CELLS = 360
AXIS_M = CELL_M * np.arange(-HALF_CELLS, HALF_CELLS + 1)

BLOCK_CELLS = 7  # divides the grid's 721

_WAVES = 96


class Terrain(NamedTuple):
    """Grids indexed by [north, east], with site O in the middle."""

    height_m: NDArray[np.float32]
    is_sea: NDArray[np.bool_]
    ceiling_m: NDArray[np.float32]  # the highest ground in each block of cells and those around it

    @classmethod
    def of(cls, height_m: NDArray[np.floating], is_sea: NDArray[np.bool_]) -> "Terrain":
        heights = np.ascontiguousarray(height_m, np.float32)
        padded = np.pad(heights, BLOCK_CELLS, "edge")
        for _ in range(2):
            padded = sliding_window_view(padded, 3 * BLOCK_CELLS, 0)[::BLOCK_CELLS].max(axis=2).T
        return cls(heights, np.ascontiguousarray(is_sea), np.ascontiguousarray(padded))


def load_terrain(config: StapSettings) -> Terrain:
    """The terrain that the settings name. Recent ones are kept, and shared between callers."""
    if config.terrain is None:
        return generate_terrain(config.terrain_seed)
    from radar_envs.world.rasters import read_terrain

    return read_terrain(config)


@functools.lru_cache(maxsize=4)
def generate_terrain(seed: int) -> Terrain:
    """A coast like the paper's: 14.6 km out, sea left of bearing 30° and hills from 35° to 75°."""
    rng = np.random.default_rng(seed)
    north_m, east_m = AXIS_M[:, None].astype(np.float32), AXIS_M.astype(np.float32)
    inland_m = east_m - 7400 + 0.1 * (north_m - 12_600) + 250 * _relief(rng, 1500, 12_000)
    rise = np.clip(inland_m / 1500, 0, 1)
    hills_m = 160 + 0.004 * inland_m + 42 * _relief(rng, 700, 9000)
    height_m = rise * rise * (3 - 2 * rise) * np.maximum(hills_m, 5)
    return Terrain.of(height_m, inland_m <= 0)


def _relief(rng: np.random.Generator, shortest_m: float, longest_m: float) -> NDArray[np.float32]:
    """A random surface of unit variance: plane waves whose height grows with their length."""
    length_m = np.geomspace(shortest_m, longest_m, _WAVES)
    heading, phase = rng.uniform(0, 2 * np.pi, (2, _WAVES))
    height = length_m**0.6 * np.sqrt(2 / np.sum(length_m**1.2))
    turns = 2j * np.pi * AXIS_M[:, None] / length_m
    northward = (height * np.exp(turns * np.cos(heading) + 1j * phase)).astype(np.complex64)
    eastward = np.exp(-turns * np.sin(heading)).astype(np.complex64)
    return northward.view(np.float32) @ eastward.view(np.float32).T

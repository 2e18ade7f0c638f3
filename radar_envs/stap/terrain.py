"""The ground around site O, on a square grid of metres north and east."""

import functools
import zlib
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from radar_envs.stap.geometry import RANGE_AT_O_M
from radar_envs.world.terrain import Grid, Region, TerrainSettings, load_heights, random_relief

CELL_M = 75.0
HALF_CELLS = 360
GRID = Grid(CELL_M, HALF_CELLS)
AXIS_M = GRID.axis_m

BLOCK_CELLS = 7  # divides the grid's 721

_BEARINGS_RAD = np.radians(np.linspace(20, 45, 100))  # the constrained area and the transmit beam
_SCENE = Region(
    tuple(RANGE_AT_O_M * np.cos(_BEARINGS_RAD)),
    tuple(RANGE_AT_O_M * np.sin(_BEARINGS_RAD)),
    f"on bearings 20° to 45°, {RANGE_AT_O_M / 1000:.1f} km from",
)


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

    def digest(self) -> int:
        """A key for what is derived from it, as a raster can change under the same settings."""
        return zlib.crc32(self.is_sea.data, zlib.crc32(self.height_m.data))


def load_terrain(config: TerrainSettings, region: Region = _SCENE) -> Terrain:
    """The terrain that the settings name. Recent ones are kept, and shared between callers."""
    if config.terrain is None:
        return generate_terrain(config.terrain_seed)
    return Terrain.of(*load_heights(config, GRID, region))


@functools.lru_cache(maxsize=4)
def generate_terrain(seed: int) -> Terrain:
    """A coast like the paper's: 14.6 km out, sea left of bearing 30° and hills from 35° to 75°."""
    rng = np.random.default_rng(seed)
    north_m, east_m = AXIS_M[:, None].astype(np.float32), AXIS_M.astype(np.float32)
    inland_m = (
        east_m - 7400 + 0.1 * (north_m - 12_600) + 250 * random_relief(rng, GRID, 1500, 12_000)
    )
    rise = np.clip(inland_m / 1500, 0, 1)
    hills_m = 160 + 0.004 * inland_m + 42 * random_relief(rng, GRID, 700, 9000)
    height_m = rise * rise * (3 - 2 * rise) * np.maximum(hills_m, 5)
    return Terrain.of(height_m, inland_m <= 0)

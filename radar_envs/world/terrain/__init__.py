"""The ground's heights on a square grid about an origin, generated or read from rasters."""

from radar_envs.world.terrain.generated import generate_hills, random_relief
from radar_envs.world.terrain.grid import Grid, Heights, Region
from radar_envs.world.terrain.loading import load_heights
from radar_envs.world.terrain.settings import DEFAULT_ORIGIN_DEG, TerrainSettings, terrain_files

__all__ = [
    "DEFAULT_ORIGIN_DEG",
    "Grid",
    "Heights",
    "Region",
    "TerrainSettings",
    "generate_hills",
    "load_heights",
    "random_relief",
    "terrain_files",
]

"""From settings to heights."""

from radar_envs.world.terrain.generated import generate_hills
from radar_envs.world.terrain.grid import Grid, Heights, Region
from radar_envs.world.terrain.settings import TerrainSettings, terrain_files


def load_heights(config: TerrainSettings, grid: Grid, region: Region | None = None) -> Heights:
    """The settings' rasters, or else hills from their seed.

    Rasters must cover `region`, by default the whole grid. The heights of recent ones are kept
    until a file changes, and are shared between callers, who must not write to them.
    """
    if config.terrain is None:
        return generate_hills(config.terrain_seed, grid)
    from radar_envs.world.terrain.mosaic import read_mosaic  # rasterio is an extra
    from radar_envs.world.terrain.rasters import Placement

    paths = terrain_files(config.terrain)
    versions = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths)
    placement = Placement(grid, config.origin, config.terrain_crs, config.terrain_height_unit)
    return read_mosaic(versions, placement, region, config.below_sea_level)

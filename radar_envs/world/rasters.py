"""Elevation rasters, in any projection and any number of tiles, as `Terrain`."""

import functools
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radar_envs.extras import needs_extra
from radar_envs.stap.config import MAX_TILES, StapSettings
from radar_envs.stap.geometry import RANGE_AT_O_M
from radar_envs.world.terrain import AXIS_M, CELL_M, Terrain

with needs_extra("terrain"):
    import rasterio
    from rasterio._err import CPLE_BaseError
    from rasterio.errors import NotGeoreferencedWarning, RasterioError
    from rasterio.vrt import WarpedVRT
    from rasterio.warp import reproject

MAX_PIXELS = 2**32
_TILE_SUFFIXES = (".tif", ".tiff", ".hgt", ".hgt.zip", ".dt0", ".dt1", ".dt2", ".asc", ".img")
_FOOT_NAMES = ("ft", "foot", "feet", "us survey foot", "ftus", "us-ft")
_UNDECLARED_VOIDS = (-9999, -32767, -32768, 32767, 65535)
_LOWEST_LAND_M, _HIGHEST_LAND_M = -450.0, 9000.0
_SHORE_M = 20.0
_SMOOTHING_M = 90.0  # heights come in steps, which would otherwise pass for cliffs
_SCENE_BEARINGS_DEG = (20, 45)  # the constrained area and the transmit beam


def read_terrain(config: StapSettings) -> Terrain:
    """The settings' rasters on the local grid. A file that has changed is read again."""
    assert config.terrain is not None
    names = [config.terrain] if isinstance(config.terrain, str) else config.terrain
    paths = [tile.resolve() for name in names for tile in _tiles(Path(name).expanduser())]
    if len(paths) > MAX_TILES:
        raise ValueError(f"terrain has {len(paths)} tiles, and the limit is {MAX_TILES}")
    versions = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths)
    return _read(versions, config.origin, config.below_sea_level)


def _tiles(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise ValueError(f"cannot read terrain '{path}': there is no such file")
    tiles = sorted(tile for tile in path.iterdir() if tile.name.lower().endswith(_TILE_SUFFIXES))
    if not tiles:
        raise ValueError(f"terrain folder '{path}' holds no {', '.join(_TILE_SUFFIXES)} file")
    return [tile for tile in tiles if not tile.name.startswith(".")]


@functools.lru_cache(maxsize=4)
def _read(
    versions: tuple[tuple[Path, int, int], ...], origin: tuple[float, float], negative: str | None
) -> Terrain:
    height_m = np.full((len(AXIS_M), len(AXIS_M)), np.nan, np.float32)
    covered, pixel_m = np.zeros(height_m.shape, bool), 0.0
    for path, *_ in versions:
        tile_m, footprint, tile_pixel_m = _resample(path, origin)
        height_m = np.where(np.isnan(height_m), tile_m, height_m)
        covered |= footprint
        pixel_m = max(pixel_m, tile_pixel_m * footprint.any())
    source = f"terrain '{versions[0][0].name}'" + (" with its other tiles" * (len(versions) > 1))
    _check_coverage(covered, height_m, source, origin)
    if np.nanmax(height_m) > _HIGHEST_LAND_M:
        raise ValueError(
            f"{source} reaches {np.nanmax(height_m):,.0f}, so it does not hold heights in metres;"
            " declare the band's unit or its nodata value in the file"
        )
    if negative is None and np.nanmin(height_m) < _LOWEST_LAND_M:
        raise ValueError(
            f"{source} goes down to {np.nanmin(height_m):,.0f} m, below any dry land;"
            " if that is the sea floor, set below_sea_level='sea'"
        )
    height_m = _fill_voids(height_m, covered)
    if negative == "sea":
        height_m = np.maximum(height_m, 0)
    # The sea is flat at zero; land only touches zero along a contour.
    is_sea = ndimage.binary_opening(height_m == 0, np.ones((2, 2)))
    smooth_m = ndimage.gaussian_filter(height_m, max(_SMOOTHING_M, 0.6 * pixel_m) / CELL_M)
    return Terrain.of(np.where(is_sea, np.float32(0), smooth_m), is_sea)


def _resample(
    path: Path, origin: tuple[float, float]
) -> tuple[NDArray[np.float32], NDArray[np.bool_], float]:
    """One tile's heights on the grid (NaN where it has none), its footprint and its pixel size."""
    edge_m = AXIS_M[-1] + CELL_M / 2
    grid = {
        "crs": f"+proj=aeqd +lat_0={origin[0]} +lon_0={origin[1]} +datum=WGS84 +units=m",
        "transform": rasterio.Affine(CELL_M, 0, -edge_m, 0, -CELL_M, edge_m),
        "width": len(AXIS_M),
        "height": len(AXIS_M),
    }
    try:
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            raster = rasterio.open(path)
        with raster:
            _check_raster(raster, path)
            # Nearest neighbours keep voids and the sea's exact zero from bleeding into the land.
            with WarpedVRT(raster, src_nodata=None, nodata=np.nan, dtype="float32", **grid) as view:
                values = view.read(1)[::-1]
            footprint = _outline(raster, grid)
            voids = [*_UNDECLARED_VOIDS, np.nan if raster.nodata is None else raster.nodata]
            with np.errstate(over="ignore"):
                is_void = np.isin(values, np.array(voids, np.float32)) | ~(np.abs(values) < 1e30)
            values = np.where(is_void, np.nan, values) * raster.scales[0] + raster.offsets[0]
            unit_m = 0.3048 if (raster.units[0] or "").lower() in _FOOT_NAMES else 1.0
            per_unit_m = 111_000 if raster.crs.is_geographic else raster.crs.linear_units_factor[1]
            return (values * unit_m).astype(np.float32), footprint, raster.res[1] * per_unit_m
    except (RasterioError, CPLE_BaseError) as error:
        raise ValueError(f"cannot read terrain '{path}': {error.__cause__ or error}") from None


def _outline(raster: Any, grid: dict[str, Any]) -> NDArray[np.bool_]:
    """The cells inside the raster's bounds, which a file that marks voids as NaN does not show."""
    covered = np.zeros((grid["height"], grid["width"]), np.uint8)
    whole = raster.transform @ rasterio.Affine.scale(raster.width / 16, raster.height / 16)
    reproject(
        np.ones((16, 16), np.uint8),
        covered,
        src_transform=whole,
        src_crs=raster.crs,
        dst_transform=grid["transform"],
        dst_crs=grid["crs"],
    )
    return covered[::-1] > 0


def _check_raster(raster: Any, path: Path) -> None:
    if raster.crs is None or raster.count == 0:
        raise ValueError(f"terrain '{path}' has no coordinate system, so it cannot be placed")
    if raster.count >= 3 and raster.dtypes[0] == "uint8":
        raise ValueError(f"terrain '{path}' is a colour picture, not a raster of heights")
    if (pixels := raster.width * raster.height) > MAX_PIXELS:
        size_gib = pixels * np.dtype(raster.dtypes[0]).itemsize / 2**30
        raise ValueError(
            f"terrain '{path}' has {pixels:,} pixels ({size_gib:,.0f} GiB), and the limit is"
            f" {MAX_PIXELS:,} a tile; crop it to 30 km around the origin"
        )


def _check_coverage(
    covered: NDArray[np.bool_],
    height_m: NDArray[np.float32],
    source: str,
    origin: tuple[float, float],
) -> None:
    bearings = np.radians(np.linspace(*_SCENE_BEARINGS_DEG, 100))
    north, east = (
        np.searchsorted(AXIS_M, RANGE_AT_O_M * axis(bearings)) for axis in (np.cos, np.sin)
    )
    if not covered[north, east].all() or np.isnan(height_m[north, east]).all():
        raise ValueError(
            f"{source} misses the scene: it needs heights {RANGE_AT_O_M / 1000:.1f} km from"
            f" origin={list(origin)} (latitude, longitude), on bearings {_SCENE_BEARINGS_DEG[0]}°"
            f" to {_SCENE_BEARINGS_DEG[1]}°; move origin or add tiles"
        )


def _fill_voids(height_m: NDArray[np.float32], covered: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Carry the nearest height into voids and past the edges. A void with a low rim is the sea."""
    missing = np.isnan(height_m)
    nearest = ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True)
    filled_m = height_m[tuple(nearest)]
    voids, count = ndimage.label(missing & covered)
    if count == 0:
        return filled_m
    rim = missing & ~ndimage.binary_erosion(missing, border_value=1)
    on_shore = np.abs(filled_m[rim]) <= _SHORE_M
    is_sea = np.bincount(voids[rim], on_shore - 0.5, count + 1) > 0
    is_sea[0] = False
    if not is_sea.any():
        return filled_m
    return _fill_voids(np.where(is_sea[voids], np.float32(0), height_m), covered & ~missing)

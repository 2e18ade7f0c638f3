"""Tiles joined into one surface, with its voids filled and its sea found."""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radar_envs.world.terrain.grid import Heights, Region
from radar_envs.world.terrain.rasters import Placement, resample

_LOWEST_LAND_M, _HIGHEST_LAND_M = -450.0, 9000.0
_SHORE_M = 20.0
_SMOOTHING_M = 90.0  # heights come in steps, which would otherwise pass for cliffs


@functools.lru_cache(maxsize=4)
def read_mosaic(
    versions: tuple[tuple[Path, int, int], ...],
    placement: Placement,
    region: Region | None,
    below_sea_level: str | None,
) -> Heights:
    """`versions` holds each tile's path, then what changes when its file does."""
    grid = placement.grid
    height_m = np.full(grid.shape, np.nan, np.float32)
    covered, pixel_m = np.zeros(grid.shape, bool), 0.0
    for path, *_ in versions:
        tile = resample(path, placement)
        height_m = np.where(np.isnan(height_m), tile.height_m, height_m)
        covered |= tile.covered
        pixel_m = max(pixel_m, tile.pixel_m * tile.covered.any())
    source = f"terrain '{versions[0][0].name}'" + (" with its other tiles" * (len(versions) > 1))
    _check_coverage(covered, height_m, source, placement, region)
    if np.nanmax(height_m) > _HIGHEST_LAND_M:
        raise ValueError(
            f"{source} reaches {np.nanmax(height_m):,.0f}, so it does not hold heights in metres;"
            " set terrain_height_unit='ft', or declare its unit or nodata value in the file"
        )
    if below_sea_level is None and np.nanmin(height_m) < _LOWEST_LAND_M:
        raise ValueError(
            f"{source} goes down to {np.nanmin(height_m):,.0f} m, below any dry land;"
            " if that is the sea floor, set below_sea_level='sea'"
        )
    height_m = _fill_voids(height_m, covered)
    if below_sea_level == "sea":
        height_m = np.maximum(height_m, 0)
    # The sea is flat at zero; land only touches zero along a contour.
    is_sea = ndimage.binary_opening(height_m == 0, np.ones((2, 2)))
    smooth_m = ndimage.gaussian_filter(height_m, max(_SMOOTHING_M, 0.6 * pixel_m) / grid.cell_m)
    return Heights(np.where(is_sea, np.float32(0), smooth_m), is_sea)


def _check_coverage(
    covered: NDArray[np.bool_],
    height_m: NDArray[np.float32],
    source: str,
    placement: Placement,
    region: Region | None,
) -> None:
    axis_m = placement.grid.axis_m
    where = f"across a square of {2 * axis_m[-1] / 1000:g} km centred on"
    if region is not None:
        cells = tuple(np.searchsorted(axis_m, [region.north_m, region.east_m]))
        covered, height_m, where = covered[cells], height_m[cells], region.where
    share = 0.0 if np.isnan(height_m).all() else covered.mean()
    if share < 1:
        raise ValueError(
            f"{source} misses the scene: it needs heights {where} origin={list(placement.origin)}"
            f" (latitude, longitude), and has {int(100 * share)}% of them; move origin or add tiles"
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

"""One elevation raster, in any projection and unit, resampled to a grid of metres."""

import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.extras import needs_extra
from radar_envs.world.terrain.grid import Grid
from radar_envs.world.units import METRES_PER, UNIT_SPELT

with needs_extra("terrain"):
    import rasterio
    from rasterio._err import CPLE_BaseError
    from rasterio.crs import CRS
    from rasterio.errors import NotGeoreferencedWarning, RasterioError
    from rasterio.vrt import WarpedVRT
    from rasterio.warp import reproject

MAX_PIXELS = 2**32
_UNDECLARED_VOIDS = (-9999, -32767, -32768, 32767, 65535)
# What surrounds a unit's name, as in `Foot_US` or `m a.s.l.`, or stands for none.
_NOT_THE_UNIT = r"us\b|survey|international|intl|above.*|\ba?msl|\ba ?s ?l|unknown|unspecified| "


class Placement(NamedTuple):
    """The grid and where it lies, with the user's word on what a file leaves undeclared."""

    grid: Grid
    origin: tuple[float, float]
    crs: str | None
    height_unit: str | None


class Tile(NamedTuple):
    """`height_m` is NaN at voids, and outside the cells that the raster has `covered`."""

    height_m: NDArray[np.float32]
    covered: NDArray[np.bool_]
    pixel_m: float


def resample(path: Path, placement: Placement) -> Tile:
    try:
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            raster = rasterio.open(path)
        with raster:
            return _tile_of(raster, placement)
    except (ValueError, RasterioError, CPLE_BaseError) as error:
        raise ValueError(f"cannot read terrain '{path}': {error.__cause__ or error}") from None


def _tile_of(raster: Any, placement: Placement) -> Tile:
    _check_raster(raster)
    crs = _coordinate_system(raster, placement.crs)
    unit_m = METRES_PER[_height_unit(raster, crs, placement.height_unit)]
    grid, (latitude, longitude) = placement.grid, placement.origin
    edge_m = grid.axis_m[-1] + grid.cell_m / 2
    target = {
        "crs": f"+proj=aeqd +lat_0={latitude} +lon_0={longitude} +datum=WGS84 +units=m",
        "transform": rasterio.Affine(grid.cell_m, 0, -edge_m, 0, -grid.cell_m, edge_m),
        "height": grid.shape[0],
        "width": grid.shape[1],
    }
    # Nearest neighbours keep voids and the sea's exact zero from bleeding into the land.
    with WarpedVRT(raster, crs, src_nodata=None, nodata=np.nan, dtype="float32", **target) as view:
        values = view.read(1)[::-1]
    voids = [*_UNDECLARED_VOIDS, np.nan if raster.nodata is None else raster.nodata]
    with np.errstate(over="ignore"):
        is_void = np.isin(values, np.array(voids, np.float32)) | ~(np.abs(values) < 1e30)
    values = np.where(is_void, np.nan, values) * raster.scales[0] + raster.offsets[0]
    pixel_m = raster.res[1] * (111_000 if crs.is_geographic else crs.linear_units_factor[1])
    return Tile((values * unit_m).astype(np.float32), _outline(raster, crs, target), pixel_m)


def _coordinate_system(raster: Any, given: str | None) -> CRS:
    crs = raster.crs
    if given is not None:
        try:
            chosen = CRS.from_user_input(given)
        except ValueError:
            raise ValueError(f"terrain_crs='{given}' is no known coordinate system") from None
        if crs and crs.to_dict() != chosen.to_dict():
            raise ValueError(f"it declares {crs.to_proj4()}, but terrain_crs='{given}'")
        crs = crs or chosen
    # netCDF grids declare only their axes' units, as `degrees_north` or `degree_N`.
    if not crs and any(re.match(r"(?i)degrees?_?n", text) for text in raster.tags().values()):
        crs = CRS.from_epsg(4326)
    if not crs:
        raise ValueError(
            "it has no coordinate system: set terrain_crs, as in 'EPSG:4326' for degrees"
        )
    west, east = sorted((raster.bounds.left, raster.bounds.right))
    if crs.is_geographic and max(-west, east) > 720:
        raise ValueError(
            f"it spans {west:,.0f} to {east:,.0f}, which are no longitudes: give its projection"
            " as terrain_crs"
        )
    if crs.is_geographic and (west < -180 or east > 180):
        return CRS.from_dict(crs.to_dict(), lon_wrap=(west + east) / 2)
    return crs


def _height_unit(raster: Any, crs: CRS, given: str | None) -> str:
    declared = raster.units[0] or raster.tags(1).get("units", "")
    name = re.sub(_NOT_THE_UNIT, "", re.sub(r"[\W_]+", " ", declared.casefold()))
    unit = UNIT_SPELT.get(name)
    if unit in METRES_PER:
        if given not in (None, unit):
            raise ValueError(f"it declares '{declared}', but terrain_height_unit='{given}'")
        return unit
    remedy = "set terrain_height_unit to 'm' or 'ft'"
    if not given and name:
        raise ValueError(f"its unit '{declared}' is no known length; if it holds heights, {remedy}")
    if not given and crs.is_projected and crs.linear_units_factor[1] != 1:
        raise ValueError(f"its map is in {crs.linear_units}, and its heights may be too: {remedy}")
    return given or "m"


def _outline(raster: Any, crs: CRS, target: dict[str, Any]) -> NDArray[np.bool_]:
    """The cells inside the raster's bounds, which a file that marks voids as NaN does not show."""
    covered = np.zeros((target["height"], target["width"]), np.uint8)
    whole = raster.transform @ rasterio.Affine.scale(raster.width / 16, raster.height / 16)
    reproject(
        np.ones((16, 16), np.uint8),
        covered,
        src_transform=whole,
        src_crs=crs,
        dst_transform=target["transform"],
        dst_crs=target["crs"],
    )
    return covered[::-1] > 0


def _check_raster(raster: Any) -> None:
    if raster.count == 0:
        raise ValueError(
            f"it holds several grids ({', '.join(raster.subdatasets)}): save the one of heights"
            " by itself, as `rio convert` does"
        )
    if raster.count >= 3 and raster.dtypes[0] == "uint8":
        raise ValueError("it is a colour picture, not a raster of heights")
    if (pixels := raster.width * raster.height) > MAX_PIXELS:
        size_gib = pixels * np.dtype(raster.dtypes[0]).itemsize / 2**30
        raise ValueError(
            f"it has {pixels:,} pixels ({size_gib:,.0f} GiB), and the limit is {MAX_PIXELS:,} a"
            " tile; crop it to the scene"
        )

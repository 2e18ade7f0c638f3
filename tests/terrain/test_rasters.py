"""Terrain files as people have them."""

import numpy as np
import pytest
from scipy.io import netcdf_file

from radar_envs.stap.terrain import AXIS_M, load_terrain
from radar_envs.tasks import find_task
from radar_envs.world.terrain import TerrainSettings

rasterio = pytest.importorskip("rasterio")
from rasterio import warp  # noqa: E402

STEP_DEG = 1 / 1200
ORIGIN = (32.4005, -117.1993)
SCENE = np.s_[380:600, 380:600]  # 1.5 to 18 km north and east of O


def heights(latitude, longitude):
    """Sea to the west, and a slope with one hill 12 km north and 11 km east of O."""
    north_km, east_km = (latitude - ORIGIN[0]) * 110.9, (longitude - ORIGIN[1]) * 93.95
    hill = 200 * np.exp(-((north_km - 12) ** 2 + (east_km - 11) ** 2) / 4)
    return np.where(east_km > 6, np.rint(3 + 6 * (east_km - 6) + hill), 0)


def in_degrees(north=32.7, west=-117.3, size=480):
    steps = STEP_DEG * np.arange(size)
    transform = rasterio.Affine(
        STEP_DEG, 0, west - STEP_DEG / 2, 0, -STEP_DEG, north + STEP_DEG / 2
    )
    return heights(north - steps[:, None], west + steps), transform


def save(path, values, transform, crs="EPSG:4326", dtype="float32", nodata=None, **band):
    height, width = values.shape
    with rasterio.open(path, "w", "GTiff", width, height, 1, crs, transform, dtype, nodata) as file:
        file.write(values.astype(dtype), 1)
        for name, value in band.items():
            setattr(file, name, [value])
    return path


def read(terrain, **settings):
    return load_terrain(TerrainSettings.parse(terrain=terrain, **settings))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return read(save(tmp_path_factory.mktemp("terrain") / "clean.tif", *in_degrees()))


def assert_same(terrain, clean, tolerance_m=2.0):
    np.testing.assert_allclose(terrain.height_m[SCENE], clean.height_m[SCENE], atol=tolerance_m)
    assert np.mean(terrain.is_sea[SCENE] != clean.is_sea[SCENE]) < 0.005


def test_the_raster_lands_where_it_should(clean):
    north, east = np.unravel_index(clean.height_m.argmax(), clean.height_m.shape)
    assert (AXIS_M[north], AXIS_M[east]) == pytest.approx((12_000, 11_060), abs=100)
    assert clean.is_sea[500, AXIS_M < 5900].all()
    assert not clean.is_sea[500, AXIS_M > 6100].any()


@pytest.mark.parametrize(("crs", "step"), [("EPSG:32611", 90), ("EPSG:2230", 300)])
def test_projected_in_metres_or_feet(tmp_path, clean, crs, step):
    (left,), (top,) = warp.transform("EPSG:4326", crs, [-117.3], [32.7])
    x, y = np.meshgrid(left + step * (np.arange(400) + 0.5), top - step * (np.arange(400) + 0.5))
    longitude, latitude = np.reshape(
        warp.transform(crs, "EPSG:4326", x.ravel(), y.ravel()), (2, 400, 400)
    )
    transform = rasterio.Affine(step, 0, left, 0, -step, top)
    path = save(tmp_path / "a.tif", heights(latitude, longitude), transform, crs, units="m")
    assert_same(read(path), clean, 5)


def test_srtm_with_voids(tmp_path, clean):
    values = in_degrees(33, -118, 1201)[0]
    values[640:644, 1150:1154] = -32768
    values.astype(">i2").tofile(tmp_path / "N32W118.hgt")
    assert_same(read(tmp_path / "N32W118.hgt"), clean)


def test_tiles_in_a_list_or_a_folder(tmp_path, clean):
    values, transform = in_degrees()
    tiles = [
        save(
            tmp_path / name,
            values[:, left : left + 260],
            transform @ rasterio.Affine.translation(left, 0),
        )
        for name, left in (("west.tif", 0), ("EAST.TIF", 260))
    ]
    (tmp_path / "readme.txt").write_text("not a tile")
    assert_same(read(tiles), clean)
    assert_same(read(tmp_path), clean)


@pytest.mark.parametrize(
    ("void", "nodata"), [(np.nan, None), (np.nan, np.nan), (-9999, None), (-1, -1), (-3.4e38, None)]
)
def test_voids_on_land_are_filled_and_a_void_ocean_is_sea(tmp_path, clean, void, nodata):
    values, transform = in_degrees()
    values[values == 0] = values[280:284, 320:324] = void
    assert_same(read(save(tmp_path / "a.tif", values, transform, nodata=nodata)), clean)


def test_declared_feet_scale_and_south_up_rows(tmp_path, clean):
    values, transform = in_degrees()
    assert_same(read(save(tmp_path / "a.tif", values / 0.3048, transform, units="ft")), clean)
    assert_same(
        read(save(tmp_path / "b.tif", values * 10, transform, dtype="int16", scales=0.1)), clean
    )
    flipped = transform @ rasterio.Affine(1, 0, 0, 0, -1, 480)
    assert_same(read(save(tmp_path / "c.tif", values[::-1], flipped)), clean)


def plateau(path, crs="EPSG:4326", half_side=0.5, **band):
    """1,000 units high, around site O."""
    (x,), (y,) = warp.transform("EPSG:4326", crs, [ORIGIN[1]], [ORIGIN[0]])
    step = half_side / 200
    transform = rasterio.Affine(step, 0, x - half_side, 0, -step, y + half_side)
    return save(path, np.full((400, 400), 1000), transform, crs, **band)


@pytest.mark.parametrize(
    ("unit", "height_m"),
    [("Foot_US", 304.8), ("US Survey Feet", 304.8), ("ftUS", 304.8), ("cm", 10), ("m a.s.l.", 1e3)],
)
def test_spellings_of_a_declared_unit(tmp_path, unit, height_m):
    assert np.allclose(read(plateau(tmp_path / "a.tif", units=unit)).height_m, height_m)


@pytest.mark.parametrize(
    "declared", [{"units": "m/s"}, {"units": "pieds"}, {"crs": "EPSG:2230", "half_side": 1e5}]
)
def test_an_unknown_unit_or_a_map_in_feet_needs_the_unit_said(tmp_path, declared):
    path = plateau(tmp_path / "a.tif", **declared)
    with pytest.raises(ValueError, match="set terrain_height_unit"):
        read(path)
    assert np.allclose(read(path, terrain_height_unit="ft").height_m, 304.8)


def test_undeclared_heights_are_metres_unless_said(tmp_path):
    path = plateau(tmp_path / "a.tif", "EPSG:5070", 4e4)
    assert np.allclose(read(path).height_m, 1000)
    assert np.allclose(read(path, terrain_height_unit="ft").height_m, 304.8)


@pytest.mark.parametrize("turn_deg", [0, 360])
def test_a_netcdf_grid_declares_degrees_on_its_axes(tmp_path, clean, turn_deg):
    steps = STEP_DEG * np.arange(480)
    with netcdf_file(tmp_path / "a.nc", "w") as file:
        for name, unit, axis in (
            ("lat", "degrees_north", 32.7 - steps[::-1]),
            ("lon", "degrees_east", turn_deg - 117.3 + steps),
        ):
            file.createDimension(name, len(axis))
            variable = file.createVariable(name, "d", (name,))
            variable[:], variable.units = axis, unit
        file.createVariable("z", "f", ("lat", "lon"))[:] = in_degrees()[0][::-1]
    assert_same(read(tmp_path / "a.nc"), clean)


def test_an_ascii_grid_needs_its_coordinate_system_said(tmp_path, clean):
    values, transform = in_degrees()
    west, south = transform @ (0, 480)
    header = f"ncols 480\nnrows 480\nxllcorner {west}\nyllcorner {south}\ncellsize {STEP_DEG}"
    np.savetxt(tmp_path / "a.asc", values, "%d", header=header, comments="")
    with pytest.raises(ValueError, match="set terrain_crs"):
        read(tmp_path / "a.asc")
    assert_same(read(tmp_path / "a.asc", terrain_crs="EPSG:4326"), clean)


def test_metres_are_not_taken_for_degrees(tmp_path):
    transform = rasterio.Affine(90, 0, 470_000, 0, -90, 3_620_000)
    path = save(tmp_path / "a.tif", in_degrees()[0], transform, crs=None)
    with pytest.raises(ValueError, match="no longitudes: give its projection as terrain_crs"):
        read(path, terrain_crs="EPSG:4326")
    assert read(path, terrain_crs="EPSG:32611").height_m.max() > 200


def test_longitudes_from_0_to_360(tmp_path, clean):
    values, transform = in_degrees()
    path = save(tmp_path / "a.tif", values, rasterio.Affine.translation(360, 0) @ transform)
    assert_same(read(path), clean)
    assert_same(read(path, origin=(ORIGIN[0], ORIGIN[1] + 360)), clean)


@pytest.mark.parametrize(("west", "longitude"), [(0, -0.1), (0, 179.9), (0, -100), (-180, 179.9)])
def test_a_band_round_the_world_has_no_seam(tmp_path, west, longitude):
    step_deg = 0.02
    east_deg = (west + step_deg * (np.arange(18_000) + 0.5) - longitude + 180) % 360 - 180
    values = np.tile(np.clip(500 + 1000 * east_deg, 1, 999), (50, 1))
    path = save(tmp_path / "a.tif", values, rasterio.Affine(step_deg, 0, west, 0, -step_deg, 0.5))
    along_the_equator_m = read(path, origin=(0, longitude)).height_m[360, 60:-60]
    np.testing.assert_allclose(along_the_equator_m, 500 + AXIS_M[60:-60] / 111.32, atol=2)


def test_land_below_sea_level_stays_land(tmp_path):
    values, transform = in_degrees()
    basin = read(save(tmp_path / "a.tif", values - 80.5, transform))
    assert basin.height_m.min() == pytest.approx(-80.5)
    assert not basin.is_sea.any()


def test_a_sea_floor_needs_saying(tmp_path, clean):
    values, transform = in_degrees()
    path = save(tmp_path / "a.tif", np.where(values == 0, -900, values), transform)
    with pytest.raises(ValueError, match="below_sea_level='sea'"):
        read(path)
    assert_same(read(path, below_sea_level="sea"), clean)


def test_a_changed_file_is_read_again(tmp_path):
    values, transform = in_degrees()
    before = read(save(tmp_path / "a.tif", values, transform))
    after = read(save(tmp_path / "a.tif", values * 2, transform, dtype="int16"))
    assert after.height_m.max() == pytest.approx(2 * before.height_m.max())


def test_faults_are_named(tmp_path):
    values, transform = in_degrees()
    good = save(tmp_path / "good.tif", values, transform)
    (tmp_path / "text.tif").write_text("heights")
    (tmp_path / "cut.tif").write_bytes(good.read_bytes()[:100_000])
    for terrain, settings, cause in [
        (tmp_path / "absent.tif", {}, "no such file"),
        (tmp_path / "text.tif", {}, "cannot read terrain"),
        (tmp_path / "cut.tif", {}, "cannot read terrain"),
        (save(tmp_path / "bare.tif", values, transform, crs=None), {}, "no coordinate system"),
        (save(tmp_path / "void.tif", values * np.nan, transform), {}, "misses the scene"),
        (good, {"terrain_crs": "EPSG:32611"}, "declares .* but terrain_crs"),
        (good, {"terrain_crs": "degrees"}, "no known coordinate system"),
        (plateau(tmp_path / "m.tif", units="m"), {"terrain_height_unit": "ft"}, "declares 'm'"),
        (good, {"origin": (48.0, 11.0)}, "misses the scene"),
        (good, {"origin": (-32.4, 62.8)}, "misses the scene"),
        (good, {"origin": ORIGIN[::-1]}, "latitude, longitude"),
        (save(tmp_path / "high.tif", values + 1600, transform), {}, "under the ground"),
    ]:
        with pytest.raises(ValueError, match=cause):
            find_task("radar/StapLocalization-v0").build(1, terrain=terrain, **settings)

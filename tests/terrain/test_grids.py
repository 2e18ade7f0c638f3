"""Heights on grids other than STAP's."""

import numpy as np
import pymap3d
import pytest
from threadpoolctl import threadpool_limits

from radar_envs.world.terrain import Grid, TerrainSettings, load_heights
from radar_envs.world.terrain.generated import random_relief

ORIGIN = (61.5, 8.5)


@pytest.fixture
def slope(tmp_path):
    """Rises 30 m a kilometre northward and 10 eastward, over 16 km by 22."""
    rasterio = pytest.importorskip("rasterio")
    steps = (np.arange(400) + 0.5) / 400
    east_m, north_m, _ = pymap3d.geodetic2enu(
        *np.broadcast_arrays(61.6 - 0.2 * steps[:, None], 8.35 + 0.3 * steps), 0, *ORIGIN, 0
    )
    transform = rasterio.Affine(0.3 / 400, 0, 8.35, 0, -0.2 / 400, 61.6)
    path = tmp_path / "slope.tif"
    with rasterio.open(path, "w", "GTiff", 400, 400, 1, "EPSG:4326", transform, "float64") as file:
        file.write(800 + 0.03 * north_m + 0.01 * east_m, 1)
    return TerrainSettings.parse(terrain=path, origin=ORIGIN)


@pytest.mark.parametrize("cell_m", [30, 400])
def test_a_raster_on_any_grid(slope, cell_m):
    grid = Grid.covering(10_000, cell_m)
    assert 5000 <= grid.axis_m[-1] < 5000 + cell_m
    expected_m = 800 + 0.03 * grid.axis_m[:, None] + 0.01 * grid.axis_m
    np.testing.assert_allclose(load_heights(slope, grid).height_m, expected_m, atol=3)


def test_a_raster_that_misses_part_of_the_grid_is_named(slope):
    with pytest.raises(ValueError, match=r"'slope.tif' misses .* 20 km .*61.5, 8.5.* has 79%"):
        load_heights(slope, Grid.covering(20_000, 100))


def test_a_seed_gives_the_same_hills_on_every_grid():
    wide = load_heights(TerrainSettings(terrain_seed=3), Grid(200, 200)).height_m
    fine = load_heights(TerrainSettings(terrain_seed=3), Grid(50, 40)).height_m
    other = load_heights(TerrainSettings(terrain_seed=4), Grid(50, 40)).height_m
    np.testing.assert_allclose(fine[::4, ::4], wide[190:211, 190:211], atol=0.01)
    assert (wide.mean(), wide.std()) == pytest.approx((300, 60), rel=0.05)
    assert np.abs(fine - other).mean() > 20


def test_a_seed_gives_the_same_ground_on_any_number_of_blas_threads():
    made = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            made.append(random_relief(np.random.default_rng(0), Grid(75, 360), 700, 12_000))
    assert np.array_equal(*made)


def test_a_grid_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="4,096 cells a side"):
        Grid.covering(1e6, 75)


@pytest.mark.parametrize(
    "setting", [{"origin": ORIGIN}, {"terrain_crs": "EPSG:4326"}, {"terrain_height_unit": "ft"}]
)
def test_a_raster_setting_without_a_raster_is_refused(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} .* needs terrain="):
        TerrainSettings.parse(**setting)

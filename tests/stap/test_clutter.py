"""Geometry, terrain, clutter and subspaces."""

from pathlib import Path

import numpy as np
import pytest
from scipy import linalg

from radar_envs.stap import (
    chordal_distance,
    clutter_map,
    clutter_rank,
    covariances,
    scene,
    steering_vectors,
)
from radar_envs.stap.array import beam_gain
from radar_envs.stap.clutter import RAY_RAD
from radar_envs.stap.config import StapSettings
from radar_envs.stap.terrain import AXIS_M, Terrain, generate_terrain

SAN_DIEGO = Path(__file__).parents[3] / "shared/data/san_diego_dem.tif"
TABLE_TWO = {  # r_min, and the middle elevation
    "O": (14553, -4.0), "N": (13800, -4.2), "NW": (14467, -4.0), "W": (15207, -3.85),
    "SW": (15544, -3.75), "S": (15321, -3.8), "SE": (14680, -3.95), "E": (13921, -4.15),
    "NE": (13558, -4.25),
}  # fmt: skip


@pytest.fixture
def use_terrain(monkeypatch):
    def use(height_m):
        terrain = Terrain.of(height_m + np.zeros((721, 721)), np.zeros((721, 721), bool))
        for module in ("scene", "analysis"):
            monkeypatch.setattr(f"radar_envs.stap.{module}.load_terrain", lambda config: terrain)

    return use


@pytest.mark.parametrize("site", TABLE_TWO)
def test_sites_follow_table_two(site):
    layout = scene.Scene(StapSettings(site=site), 1).sites.layout[0]
    assert layout["range_m"] - 60 == pytest.approx(TABLE_TWO[site][0], abs=5)
    assert np.degrees(layout["elevation_rad"]) == pytest.approx(TABLE_TWO[site][1], abs=0.03)


def test_generated_coast_is_like_the_real_one():
    terrain = generate_terrain(0)
    bearings = np.radians(np.arange(76))
    cells = tuple(np.searchsorted(AXIS_M, 14_600 * axis(bearings)) for axis in (np.cos, np.sin))
    assert terrain.is_sea[cells][:29].all()
    assert not terrain.is_sea[cells][32:].any()
    assert 100 < np.median(terrain.height_m[cells][35:]) < 240
    assert not np.array_equal(terrain.height_m, generate_terrain(1).height_m)


def test_clutter_to_noise_is_set_at_o_only():
    def cnr_db(site):
        return 10 * np.log10(np.mean(np.diagonal(covariances(site, cnr_db=13), 0, 1, 2).real) - 1)

    assert cnr_db("O") == pytest.approx(13, abs=0.01)
    assert abs(cnr_db("N") - 13) > 1


@pytest.mark.parametrize("array", [{}, {"subarrays": 4, "vertical_subarrays": 5}])
def test_covariance_is_the_sum_over_patches(array, use_terrain):
    use_terrain(0.0)
    layout = scene.Scene(StapSettings(site="NW", **array), 1).sites.layout[0]
    ground = clutter_map("NW", (layout["range_m"],) * 2, **array)
    elevation_deg = -np.degrees(np.arcsin(1000 / layout["range_m"]) + layout["range_m"] / 17e6)
    vectors = steering_vectors(
        np.degrees(layout["boresight_rad"] + RAY_RAD), elevation_deg, "NW", **array
    )
    vectors /= np.abs(vectors)  # the patches' power already holds the subarray's pattern
    direct = (vectors.T * ground.cnr()[0]) @ vectors.conj() + np.eye(vectors.shape[1])
    np.testing.assert_allclose(covariances("NW", **array)[2], direct, atol=0.02)


@pytest.mark.parametrize("columns", [6, 17, 48])
def test_beam_gain_is_the_array_factor_at_constant_power(columns):
    phases = np.linspace(-3, 3, 101)
    field = np.exp(1j * np.outer(phases, np.arange(columns))).sum(axis=1) / np.sqrt(columns)
    np.testing.assert_allclose(beam_gain(phases, columns), np.abs(field) ** 2 / 48, atol=1e-9)


def test_flat_ground_follows_the_radar_equation_on_a_curved_earth(use_terrain):
    use_terrain(0.0)
    power = clutter_map("O", (12_000, 24_000)).peak_cnr[[0, -1], 360]
    range_m, radius_m = np.array([12_000, 24_000]), 6_371_000 * 4 / 3
    grazing = np.arcsin(1000 / range_m - range_m / (2 * radius_m))
    depression = np.arcsin(1000 / range_m + range_m / (2 * radius_m))
    up = np.pi * (np.sin(np.arctan(1000 / 21_794)) - np.sin(depression))
    vertical = (np.sin(2.5 * up) / (5 * np.sin(up / 2))) ** 4
    expected = np.tan(grazing) / range_m**3 * vertical * np.cos(depression) ** 2
    assert power[1] / power[0] == pytest.approx(expected[1] / expected[0], rel=0.005)


def test_a_ridge_casts_the_shadow_that_geometry_gives(use_terrain):
    distance_m = np.hypot(AXIS_M[:, None], AXIS_M)
    use_terrain(200.0 * (abs(distance_m - 9900) < 100))
    ground = clutter_map("O", (10_300, 14_000))
    dark_m = np.hypot(ground.north_m, ground.east_m)[ground.peak_cnr == 0]
    assert dark_m.max() == pytest.approx(10_000 / (1 - 200 / 1000), abs=120)
    assert (ground.peak_cnr[:60] == 0).all()


@pytest.mark.skipif(not SAN_DIEGO.exists(), reason="needs the San Diego raster")
def test_san_diego_shows_its_coast_and_shadows():
    ground = clutter_map("O", (13_000, 16_000), terrain=SAN_DIEGO)
    bearing_deg = np.degrees(np.arctan2(ground.east_m, ground.north_m))
    sea, land = (ground.peak_cnr[abs(bearing_deg - middle) < 8] for middle in (15, 47))
    assert (sea > 0).all()
    assert land.mean() > 100 * sea.mean()
    assert 0.1 < (land == 0).mean() < 0.7


def test_chordal_distance_sums_the_squared_sines_of_the_principal_angles():
    bases = [np.linalg.svd(covariances(site).mean(axis=0))[0][:, :3] for site in ("O", "S")]
    expected = np.sum(np.sin(linalg.subspace_angles(*bases)) ** 2)
    assert expected > 0.05
    assert chordal_distance("S", rank=3) == pytest.approx(expected, rel=1e-6)
    assert chordal_distance("O", "S", rank=3) == pytest.approx(expected, rel=1e-6)
    assert chordal_distance("O") == pytest.approx(0, abs=1e-9)


def test_clutter_rank_holds_its_share_of_the_power():
    clutter = np.linalg.svd(covariances().mean(axis=0))[1] - 1
    rank = clutter_rank()
    assert clutter[: rank - 1].sum() < 0.99 * clutter.sum() <= clutter[:rank].sum()
    with pytest.raises(ValueError, match="one fixed site"):
        clutter_rank("random")
    with pytest.raises(ValueError, match="rank must"):
        chordal_distance("N", rank=17)

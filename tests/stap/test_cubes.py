"""Space-time returns from a moving platform."""

import numpy as np
import pytest

from radar_baselines.cli.data import dataset
from radar_envs import stap

GRID = np.linspace(-0.5, 0.5, 100, endpoint=False)


@pytest.mark.parametrize(("beta", "expected"), [(0.6, 28), (1, 35), (2, 52), (3, 69)])
def test_brennans_rule_for_wards_array(beta, expected):
    spatial = 0.5 * np.sin(np.linspace(-np.pi / 2, np.pi / 2, 721))
    covariance = stap.clutter_covariance(1.0, spatial, beta * spatial, 18, 18)
    if beta == round(beta):
        assert np.linalg.matrix_rank(covariance, rtol=1e-10) == expected
    # With a fractional β the eigenvalues have no cliff, so count down to a tenth of the median one.
    values = np.linalg.eigvalsh(covariance)[::-1]
    assert np.sum(values > values[expected // 2] / 10) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("beta", [1, 2, 3])
def test_brennans_rule_over_terrain_and_how_crab_and_wind_break_it(beta):
    def clutter_rank(**settings):
        cube = stap.data_cube(ranges=1, pulses=8, speed_m_s=90 * beta, cnr_db=40, **settings)
        return np.sum(np.linalg.eigvalsh(cube.covariance(0)) > 1 + 1e-6)

    assert clutter_rank(clutter_spread_m_s=0) == 16 + beta * 7
    assert clutter_rank(clutter_spread_m_s=0, crab_deg=10) > 16 + beta * 7 + 8
    assert clutter_rank(clutter_spread_m_s=0.5) > 16 + beta * 7 + 8


@pytest.mark.parametrize("site", ["O", "SE"])
def test_one_pulse_from_a_still_platform_has_the_localization_tasks_covariance(site):
    cube = stap.data_cube(site=site, pulses=1, speed_m_s=0, ranges=5)
    covariances = [cube.covariance(cell) for cell in range(5)]
    np.testing.assert_allclose(covariances, stap.covariances(site), atol=2e-3)


def test_samples_have_the_stated_covariance():
    settings = {
        "ranges": 6, "pulses": 4, "subarrays": 4, "targets": 0, "crab_deg": 20, "cnr_db": 30,
        "clutter_spread_m_s": 1, "jammers": [[35, 30]], "gain_error_db": 2, "phase_error_deg": 20,
    }  # fmt: skip
    whitened = []
    for index in range(120):
        cube = stap.data_cube(index=index, **settings)
        for cell, samples in enumerate(cube.samples):
            factor = np.linalg.cholesky(cube.covariance(cell))
            whitened.append(np.linalg.solve(factor, samples.ravel()))
    np.testing.assert_allclose(np.cov(np.transpose(whitened)), np.eye(16), atol=0.13)


def test_a_target_appears_where_its_geometry_puts_it():
    cube = stap.data_cube(placed_targets=[[14_628, 43, -12, 10]], beam_azimuth_deg=43, crab_deg=5)
    off_rad = np.radians(43) - np.arctan2(14_080, 16_635)
    level, wavelength_m = np.sqrt(1 - (1000 / 14_628) ** 2), 0.0299792
    spatial = 0.045 / wavelength_m * level * np.sin(off_rad)
    doppler = 2 * (90 * level * np.sin(off_rad + np.radians(5)) - 12) / wavelength_m / 4000
    np.testing.assert_allclose(np.ravel(cube.targets)[4:], [64, spatial, doppler], atol=1e-5)
    assert cube.beam_frequency == pytest.approx(spatial, abs=1e-3)
    cube = stap.data_cube(placed_targets=[[14_628, 43, 18, 10]], beam_azimuth_deg=43, crab_deg=5)
    maps = stap.angle_doppler_maps(cube.samples, GRID, GRID, doppler_bins=3)
    cell, beam, frequency = np.unravel_index(maps.argmax(), maps.shape)
    found = cell, GRID[beam], GRID[frequency]
    np.testing.assert_allclose(found, np.ravel(cube.targets)[4:], atol=0.01)
    assert 10 * np.log10(maps.max()) == pytest.approx(10 + 10 * np.log10(256), abs=4)


def test_a_jammer_fills_every_doppler_at_its_own_angle():
    cube = stap.data_cube(jammers=[[30, 30]], cnr_db=-60, targets=0)
    spectrum = stap.angle_doppler_maps(cube.samples, GRID, GRID, "matched").mean(axis=0)
    spatial = 1.501 * np.sin(np.radians(30) - np.arctan2(14_080, 16_635))
    np.testing.assert_allclose(GRID[spectrum.argmax(axis=0)], spatial, atol=0.01)


def test_a_dataset_of_cubes_is_the_seeds_cubes(tmp_path):
    settings = {"ranges": 3, "pulses": 2, "targets": [0, 2], "target_snr_db": [-5, 5]}
    stap.write_cubes(tmp_path, 40, 7, workers=1, **settings)
    data, saved = stap.read_dataset(tmp_path)
    assert set(data.target_counts) == {0, 1, 2}
    np.testing.assert_array_equal(np.isfinite(data.targets[..., 0]).sum(axis=1), data.target_counts)
    cube = stap.data_cube(7, index=35, **saved)
    np.testing.assert_array_equal(data.samples[35], cube.samples.astype(np.complex64))
    np.testing.assert_allclose(data.targets[35, : data.target_counts[35]].T, cube.targets, 1e-6)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"pulses": 100_000}, "pulses=100000"),
        ({"ranges": 1000}, "nearer than"),
        ({"site": "random"}, "one fixed site"),
        ({"jammers": [[220, 30]]}, "a jammer lies behind"),
        ({"placed_targets": [[500, 40, 0, 0]]}, "must lie in the cube"),
        ({"targets": [3, 1]}, "lower first"),
        ({"platform_height_m": -5}, "under the ground"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        stap.data_cube(**settings)


def test_the_command_writes_cubes_on_the_cpu_only(tmp_path):
    with pytest.raises(ValueError, match="only on the CPU"):
        dataset(tmp_path, cubes=True, device="cuda")
    dataset(tmp_path, size=2, cubes=True, assignments=["ranges=3", "pulses=2"], workers=1)
    assert stap.read_dataset(tmp_path)[0].samples.shape == (2, 3, 2, 16)


def test_the_ridge_picture_has_three_panels_with_colour_bars():
    figure = stap.ridge_figure(stap.data_cube(ranges=30, pulses=4, subarrays=4))
    assert len(figure.axes) == 6

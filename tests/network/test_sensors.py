import numpy as np
import pytest
from scipy.integrate import quad

from radar_envs.network.config import NetworkSettings
from radar_envs.network.sensors import esm, radar
from radar_envs.network.sensors.link_budget import detectable_range_m, intercept_range_km
from radar_envs.tracking.extraction import form_plots
from radar_envs.tracking.measurements import Detection, Intercept, Plot
from radar_envs.world.targets import Target

ORIGIN = np.zeros(3)
NOISE_W = 1.380649e-23 * 290 * 10 * 1e6


def one_target(position_m, signal=0):
    targets = np.zeros(1, Target)
    targets["position_m"], targets["signal"] = position_m, signal
    return targets


def scans(call, model, targets, count):
    detections, noise = np.zeros(64, Detection), np.zeros(224, np.float32)
    stream, covered = np.ones(1, np.uint64), np.arange(len(targets))
    for _ in range(count):
        found = call(radar.scan, detections, noise, ORIGIN, targets, covered, model.radar, stream)
        yield detections[:found].copy()


def test_radar_misses_repeats_and_errs_as_set(call, network):
    model = network(false_alarms_per_scan=0).model.equipment[0]
    seen = list(scans(call, model, one_target((1200, -500, 400)), 5000))
    counts, detections = np.array(list(map(len, seen))), np.concatenate(seen)
    assert np.mean(counts > 0) == pytest.approx(0.9, abs=0.015)
    assert (counts[counts > 0].mean(), counts[counts > 0].var()) == pytest.approx((3, 2), rel=0.07)
    assert all(np.all(np.diff(scan["range_m"]) >= 0) for scan in seen)
    for name, truth, sigma in (
        ("range_m", np.hypot(1300, 400), 15),
        ("azimuth_rad", np.arctan2(1200, -500), np.radians(1)),
        ("elevation_rad", np.arctan2(400, 1300), np.radians(1)),
    ):
        errors = (detections[name] - truth) / sigma
        assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.03)


def test_false_alarms_are_poisson_and_uniform_in_the_coverage(call, network):
    model = network(false_alarms_per_scan=4).model.equipment[0]
    seen = list(scans(call, model, np.zeros(0, Target), 3000))
    counts, alarms = list(map(len, seen)), np.concatenate(seen)
    assert (np.mean(counts), np.var(counts)) == pytest.approx((4, 4), rel=0.08)
    ground_m = alarms["range_m"] * np.cos(alarms["elevation_rad"])
    height_m = alarms["range_m"] * np.sin(alarms["elevation_rad"])
    for uniform in ((ground_m / 2500) ** 2, height_m / 1500, alarms["azimuth_rad"] / 6.2832 + 0.5):
        assert np.histogram(uniform, 4, (0, 1))[0] / len(alarms) == pytest.approx(0.25, abs=0.015)


@pytest.mark.parametrize("position_m", [(1200, -500, 400), (0, -2400, 50), (20, 10, 1400)])
def test_a_target_gives_one_plot_with_an_honest_covariance(call, network, position_m):
    model, plots, errors = (
        network(false_alarms_per_scan=0).model.equipment[0],
        np.zeros(64, Plot),
        [],
    )
    for detections in filter(len, scans(call, model, one_target(position_m), 1500)):
        assert call(form_plots, plots, detections, model.assumed) == 1
        error_m = plots["position_m"][0] - position_m
        covariance = plots["covariance_m2"][0][[[0, 1, 2], [1, 3, 4], [2, 4, 5]]]
        errors.append(error_m @ np.linalg.solve(covariance, error_m))
    assert np.mean(errors) == pytest.approx(3, rel=0.15)


def test_link_budgets_follow_eq_5_and_14():
    config, loss = NetworkSettings(), 10**0.3
    range_m = detectable_range_m(config, 1.0, 1.0)
    assert 0.299792458**2 / ((4 * np.pi * range_m) ** 2 * NOISE_W * loss) == pytest.approx(1)
    full_m = np.sqrt(10 * 0.0299792458**2 / ((4 * np.pi) ** 2 * loss * NOISE_W))
    assert 1000 * intercept_range_km(config, [1, 0.25, 0]) == pytest.approx([full_m, full_m / 2, 0])


def dipole(cosine):
    return 1.641 * np.cos(np.pi / 2 * cosine) ** 2 / (1 - cosine**2)


@pytest.mark.parametrize("range_m", [500, 8000, 13_000, 15_000])
def test_intercepts_follow_eq_18_with_the_dipoles_nulls(call, network, range_m):
    model, targets = network().model.equipment[0].esm, one_target((range_m, 0, 0), signal=3)
    intercepts, stream = np.zeros(8000, Intercept), np.ones(1, np.uint64)
    count = call(esm.listen, intercepts, ORIGIN, targets, np.zeros(8000, int), model, stream)
    snr = 0.1 * (0.299792458 / 2.4) ** 2 / ((4 * np.pi * range_m) ** 2 * NOISE_W * 10**0.3)
    in_space = np.mean(snr * dipole(np.linspace(0, 1, 9999, endpoint=False)) >= 1)
    assert count / 8000 == pytest.approx(0.9 * 0.9 * in_space, abs=0.015)
    if count:
        errors_deg = np.degrees(intercepts["bearing_rad"][:count]) - 90
        assert (errors_deg.mean(), errors_deg.std()) == pytest.approx((0, 2), abs=0.12)


def test_the_dipole_radiates_the_power_it_is_given(call):
    assert quad(lambda cosine: call(esm.dipole_gain, cosine), 0, 1)[0] == pytest.approx(1, abs=1e-3)


def test_esm_hears_beyond_the_coverage_only_when_widened(network, steps, live):
    heard = {}
    for radius_km in (None, 100):
        worlds = next(steps(network(30, esm_radius_km=radius_km), 0))
        heard[radius_km] = worlds.nodes["n_intercepts"].mean()
        assert np.all(live(worlds.intercepts, worlds.nodes["n_intercepts"])["signal"] > 0)
    assert heard[None] < 0.81 * 0.68 * 5.9 < 12 < heard[100]

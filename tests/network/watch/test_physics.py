"""The radar equation, the ESM, the terrain and the targets, against closed forms."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import constants, integrate, stats
from scipy.interpolate import RegularGridInterpolator

from radar_envs import TASKS
from radar_envs.compiled.records import zeros
from radar_envs.network.sensors.direction_finder import find_directions
from radar_envs.network.sensors.radar_equation import scan
from radar_envs.network.watch.config import WATCH_CLASSES
from radar_envs.network.watch.model import equip, load_ground
from radar_envs.tracking.central import looks
from radar_envs.world.ground import flat_ground, in_sight
from radar_envs.world.targets import Target

TASK = TASKS["radar/SilentWatch-v0"]
SAN_DIEGO = Path(__file__).parents[4] / "shared" / "data" / "san_diego_dem.tif"
ORIGIN, COUNT = (0.0, 0.0, 0.0), 6000


def snr(range_m, cross_section_m2, dwells=1):
    """Energy form: 2 W for the share of a second that one of G/2 beams gets."""
    gain, wavelength_m = 10**2.5, constants.c / 1e10
    echo_j = 2 * dwells / (gain / 2) * gain**2 * wavelength_m**2 * cross_section_m2
    return echo_j / ((4 * np.pi) ** 3 * range_m**4 * constants.k * 290 * 10**1.6)


def swerling_1(mean_snr):
    """A steady target's curve, which is Marcum's Q, averaged over an exponential cross-section."""
    threshold = stats.chi2.isf(1e-6, 2)
    return integrate.quad(lambda u: stats.ncx2.sf(threshold, 2, -2 * mean_snr * np.log(u)), 0, 1)[0]


def echoes(call, place_m, size_m2=0.1, sector=looks.ALL_ROUND, count=COUNT, **config):
    """The returns of one scan at many copies of a target."""
    targets, look = zeros(1, Target), zeros(1, looks.Look)[0]
    targets["position_m"], targets["velocity_m_s"] = place_m, (30, 0, 0)
    look.sector, look.gain = sector, 1 if sector == looks.ALL_ROUND else 8
    radar, returns = equip(TASK.configure(**config))[0].radar, zeros(20_000, looks.Return)
    arguments = (
        np.zeros(count, int),
        np.array([size_m2]),
        radar,
        flat_ground(),
        np.ones(1, np.uint64),
    )
    return returns[: call(scan, returns, look, ORIGIN, targets, *arguments)]


def test_nine_detections_in_ten_need_21_14_db():
    radar = equip(TASK.configure())[0].radar
    assert looks.detection_probability(radar, 10**2.114) == pytest.approx(0.9, abs=2e-4)


@pytest.mark.parametrize("sector", [looks.ALL_ROUND, 0])
@pytest.mark.parametrize("size_m2", [0.01, 0.1, 1.0])
@pytest.mark.parametrize("range_m", [800, 1500, 2500, 3800])
def test_detections_follow_swerlings_curve(call, range_m, size_m2, sector):
    found = echoes(call, range_m * np.array([0.28, 0.96, 0]), size_m2, sector, count=3000)
    expected = swerling_1(snr(range_m, size_m2, 1 if sector == looks.ALL_ROUND else 8))
    assert len(found) == pytest.approx(
        3000 * expected, abs=4 + 4 * np.sqrt(3000 * expected * (1 - expected))
    )


def test_noise_follows_each_returns_snr(call):
    place_m = np.array([1200.0, 900, 200])
    found, range_m = echoes(call, place_m, false_alarm_probability=1e-9), np.linalg.norm(place_m)
    share = 1 / np.sqrt(2 * np.minimum(found["snr"], 1000))
    beam_rad = np.sqrt(4 * np.pi / 10**2.5) / 1.6
    for name, truth, resolution in (
        ("range_m", range_m, 30),
        ("azimuth_rad", np.arctan2(12, 9), beam_rad),
        ("elevation_rad", np.arctan2(2, 15), beam_rad),
        ("radial_velocity_m_s", 30 * 1200 / range_m, 5),
    ):
        errors = (found[name] - truth) / (resolution * share)
        assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.05)


@pytest.mark.parametrize(("sector", "share"), [(looks.ALL_ROUND, 1), (5, 1 / 8)])
def test_false_alarms_are_their_probability_times_the_cells(call, sector, share):
    found = echoes(call, ORIGIN, sector=sector, count=0, false_alarm_probability=3e-3)
    cells = 10**2.5 / 2 * (4000 / 30) * (300 / 5)
    assert len(found) == pytest.approx(3e-3 * cells * share, rel=4 / np.sqrt(len(found)))
    assert np.ptp(found["azimuth_rad"]) == pytest.approx(2 * np.pi * share, rel=0.02)


@settings(deadline=None, derandomize=True)
@given(st.integers(0, 7), st.floats(0.01, 0.99))
def test_a_sector_sees_only_its_own_eighth(call, sector, within):
    azimuth_rad = (sector + within) * np.pi / 4
    place_m = 300 * np.array([np.sin(azimuth_rad), np.cos(azimuth_rad), 0])
    seen = [
        len(echoes(call, place_m, 10.0, lit, 1, false_alarm_probability=1e-12)) for lit in range(8)
    ]
    assert seen == list(np.eye(8)[sector])


@pytest.mark.parametrize("range_m", [2000, 6000, 8000, 8400])
def test_the_esm_reaches_as_far_as_its_link_budget(call, range_m):
    esm = equip(TASK.configure(false_intercepts_per_step=0))[0].esm
    targets, bearings = zeros(1, Target), zeros(COUNT, looks.Bearing)
    targets["position_m"], targets["signal"] = range_m * np.array([0.96, 0, 0.28]), 3
    arguments = np.zeros(COUNT, int), esm, flat_ground(), np.ones(1, np.uint64)
    heard = bearings[: call(find_directions, bearings, ORIGIN, targets, *arguments)]
    margin = (
        0.1
        * (constants.c / 2.4e9 / (4 * np.pi * range_m)) ** 2
        / (constants.k * 290 * 3e6 * 10**1.3)
    )
    cosines = np.linspace(0, 1, 9999, endpoint=False)
    gains = 1.641 * np.cos(np.pi / 2 * cosines) ** 2 / (1 - cosines**2)
    assert len(heard) / COUNT == pytest.approx(0.81 * np.mean(margin * gains >= 1), abs=0.02)
    assert looks.intercept_probability(esm, 3, range_m**2) <= len(heard) / COUNT + 0.02
    for name, truth in (("azimuth_rad", np.pi / 2), ("elevation_rad", np.arcsin(0.28))):
        errors_deg = np.degrees(heard[name] - truth)
        assert not len(heard) or (errors_deg.mean(), errors_deg.std()) == pytest.approx(
            (0, 0.5), abs=0.06
        )


@pytest.mark.parametrize(
    "terrain",
    [
        {"terrain_relief_m": 60},
        pytest.param(
            {"terrain": SAN_DIEGO, "origin": (32.55, -117.05)},
            marks=pytest.mark.skipif(not SAN_DIEGO.exists(), reason="needs the real raster"),
        ),
    ],
    ids=["generated", "san-diego"],
)
def test_line_of_sight_agrees_with_a_direct_trace(call, terrain):
    ground, rng = load_ground(TASK.configure(**terrain)), np.random.default_rng(0)
    axis_m = ground.corner_m + ground.cell_m * np.arange(len(ground.height_m))
    surface = RegularGridInterpolator((axis_m, axis_m), ground.height_m.T.astype(float))
    shares, clearances_m, answers = np.linspace(0, 1, 3000)[1:-1, None], [], []
    for eye_m, place_m in rng.uniform(0, 12_000, (600, 2, 2)):
        ends_m = surface([eye_m, place_m]) + np.array([10, rng.uniform(20, 500)])
        bulge_m = np.sum((place_m - eye_m) ** 2) * shares * (1 - shares) / (2 * 4 / 3 * 6.371e6)
        ray_m = ends_m[0] + shares * (ends_m[1] - ends_m[0]) - bulge_m
        clearances_m.append(np.min(ray_m[:, 0] - surface(eye_m + shares * (place_m - eye_m))))
        answers.append(call(in_sight, ground, (*eye_m, ends_m[0]), (*place_m, ends_m[1])))
    clearances_m = np.array(clearances_m)
    assert 0.15 < np.mean(answers) < 0.85
    wrong = answers != (clearances_m >= 0)
    assert wrong.mean() < 0.01
    assert np.all(np.abs(clearances_m[wrong]) < 1.5)


@pytest.mark.parametrize("relief_m", [0, 60])
def test_targets_keep_their_classes_speed_and_height(watch, play, relief_m):
    simulator = watch(30, n_nodes=1, death_rate_per_s=0, terrain_relief_m=relief_m)
    list(play(simulator, 300, 0))
    targets, ground = simulator.table("targets"), simulator.model.ground
    speeds_m_s, heights_m = np.hypot(targets["east_m_s"], targets["north_m_s"]), targets["up_m"]
    if relief_m:
        axis_m = ground.corner_m + ground.cell_m * np.arange(len(ground.height_m))
        heights_m = heights_m - RegularGridInterpolator((axis_m, axis_m), ground.height_m)(
            (targets["north_m"], targets["east_m"])
        )
    assert heights_m[targets["present"]].min() > 4.9
    for index, kind in enumerate(WATCH_CLASSES):
        own = targets["present"] & (targets["class_index"] == index)
        assert speeds_m_s[own].mean() == pytest.approx(kind.speed_m_s, rel=0.1)
        assert heights_m[own].mean() == pytest.approx(np.mean(kind.altitude_m), rel=0.15)


def test_an_interceptor_hears_the_beam_from_afar_and_the_sidelobes_nearby(watch):
    simulator = watch(200, node_positions_km=[[6, 6]], n_interceptors=1, exposure_price_m=50)
    places = simulator.table("interceptors")
    offsets_m = (places["north_m"] - 6000 + 1j * (places["east_m"] - 6000))[:, 0]
    near_m = constants.c / 1e10 / (4 * np.pi) * np.sqrt(0.2 / (constants.k * 290 * 3e6 * 10**1.3))
    in_beam = np.angle(offsets_m) % (2 * np.pi) // (np.pi / 4) == 2
    for action, expected in ((0, 0), (1, 1), (4, in_beam | (np.abs(offsets_m) < near_m))):
        simulator.step(np.full((200, 1), action))
        info = simulator.info()
        np.testing.assert_array_equal(info["exposure"], expected)
        cost_m = info["gospa_m"] + 150 * (action > 0) + 50 * info["exposure"]
        assert simulator.reward() == pytest.approx(-cost_m / 25)

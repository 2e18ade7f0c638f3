"""StapTracking's detections, against the cubes that they stand for."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.peers.dwell_cube import DETECTOR, draw_cube, dwell_ground, platform_of
from radar_envs import stap
from radar_envs.stap.airborne import radar, sight
from radar_envs.stap.airborne.settings import DWELL_PULSES
from radar_envs.stap.space_time.ground import complex_normal
from radar_envs.stap.terrain import Terrain
from radar_envs.tasks import find_task

TRACKING = "radar/StapTracking-v0"


def started(n_worlds, **settings):
    simulator = find_task(TRACKING).build(n_worlds, **settings)
    simulator.reset(list(range(n_worlds)))
    return simulator


def lit_vehicle(simulator, world, dwell):
    """Point a world's nearest beam at its first vehicle. Its sight, and its echo's frequencies."""
    state, vehicle = simulator.batch.worlds[world], simulator.batch.vehicles[world, 0]
    place = complex(*vehicle.position_m[:2])
    seen = sight.sight_of_ground(state, simulator.shared.model[0], simulator.terrain, place)
    beam = np.clip(round((seen.across_rad - state.first_beam_rad) / state.beam_step_rad), 0, 23)
    state.beam_rad = state.first_beam_rad + beam * state.beam_step_rad
    state.pulses = DWELL_PULSES[dwell]
    relative = 90 * np.exp(1j * state.heading_rad) - vehicle.speed_m_s * np.exp(
        1j * vehicle.heading_rad
    )
    closing = (relative / seen.towards).real * seen.distance_m / seen.range_m
    platform = platform_of(simulator)
    return beam, seen, (platform.spatial(seen.across_rad), platform.doppler(closing))


def echo_power(seen, state):
    chip = 1 - abs(seen.range_m / 30 - round(seen.range_m / 30))
    return seen.snr * sight.two_way_gain(seen.across_rad - state.beam_rad) * chip**2


def sinr_errors_db(simulator):
    """For each visible vehicle that is not deep in the notch: the task's SINR over the cube's."""
    errors = []
    for world in range(simulator.n_worlds):
        state, vehicle, dwell = (
            simulator.batch.worlds[world],
            simulator.batch.vehicles[world, 0],
            world % 3,
        )
        vehicle.moving = True
        if not vehicle.present:
            continue
        _, seen, frequencies = lit_vehicle(simulator, world, dwell)
        place, model = complex(*vehicle.position_m[:2]), simulator.shared.model[0]
        patches = dwell_ground(simulator, world, np.array([seen.range_m]))
        true = stap.clutter_covariance(*patches, state.pulses, 16, 0.1 / 60) + np.eye(
            state.pulses * 16
        )
        loss = stap.sinr_loss(true, *frequencies, channels=16, doppler_bins=3).item()
        if loss > 0.03 and sight.is_visible(simulator.terrain, model, place, seen):
            ours = radar.vehicle_sinr(
                vehicle, seen, state, simulator.shared, simulator.terrain, dwell
            )
            errors.append(10 * np.log10(ours / (echo_power(seen, state) * loss * len(true))))
    return np.abs(errors)


@pytest.fixture
def flat(monkeypatch):
    from radar_envs.stap.airborne import area

    terrain = Terrain.of(np.zeros((721, 721)), np.zeros((721, 721), bool))
    monkeypatch.setattr(area, "load_terrain", lambda config, region: terrain)


def test_sinr_is_the_cubes_on_flat_ground(flat):
    assert sinr_errors_db(started(40)).max() < 0.5


def test_sinr_is_near_the_cubes_over_hills():
    errors = sinr_errors_db(started(60))
    assert np.median(errors) < 0.5
    assert np.percentile(errors, 90) < 2


@pytest.mark.parametrize(("dwell", "closing_m_s"), [(0, 15.0), (1, 2.0)])
def test_detections_match_the_full_cube_in_distribution(flat, dwell, closing_m_s):
    n, rng = 2000, np.random.default_rng(0)
    simulator = started(n, snr_db=2, false_alarm_probability=1e-4)
    batch = simulator.batch
    batch.worlds[:], batch.vehicles[:] = batch.worlds[0], 0
    vehicle, place = batch.vehicles[0, 0], sight.CENTRE + 700 - 900j
    vehicle.present = vehicle.moving = True
    vehicle.position_m[:2], vehicle.speed_m_s = (place.real, place.imag), closing_m_s
    vehicle.heading_rad = np.angle(sight.aircraft_place(batch.worlds[0]) - place)
    batch.vehicles[:, 0] = vehicle
    beam, seen, frequencies = lit_vehicle(simulator, 0, dwell)

    # A target in every hundredth cell is outside the next one's training window.
    ring = dwell_ground(simulator, 0, np.array([seen.range_m]))
    pulses, outputs = DWELL_PULSES[dwell], []
    steering = stap.space_time_steering(*frequencies, pulses, 16).reshape(pulses, 16)
    lit = ring.power[0] > 1e-7 * ring.power.max()
    ground = type(ring)(*(np.tile(each[:, lit], (1200, 1)) for each in ring))
    clutter = draw_cube(ground, pulses, rng)
    for _ in range(30):
        cube = rng.permutation(clutter)
        cube[50::100] += (
            complex_normal(rng, 12, 1, 1) * echo_power(seen, batch.worlds[0]) ** 0.5 * steering
        )
        outputs += list(
            stap.angle_doppler_maps(cube, *frequencies, guard_cells=0, **DETECTOR)[50::100].ravel()
        )
    passed = np.compress(np.array(outputs) > simulator.shared.model[0].threshold, outputs)

    simulator.step(np.tile([beam, dwell, 9], (n, 1)))
    found = simulator.table("detections")
    own = found["present"] & (np.abs(found["north_m"] + 1j * found["east_m"] - place) < 150)
    assert 0.2 < own.sum() / n < 0.95
    assert own.sum() / n == pytest.approx(len(passed) / len(outputs), abs=0.07)
    assert stats.ks_2samp(found["amf"][own], passed).pvalue > 0.005
    false_alarms = (found["present"] & ~own).sum() / n
    assert false_alarms == pytest.approx(1e-4 * 200 * pulses, rel=0.2)
    misses = (found["north_m"] + 1j * found["east_m"] - place)[own] / seen.towards
    assert np.std(misses.imag / found["cross_range_std_m"][own]) == pytest.approx(1, abs=0.1)


def test_shadows_are_those_of_the_clutter_survey():
    simulator, agree = started(40, platform_height_m=500), []
    for world, state in enumerate(simulator.batch.worlds):
        state.beam_rad = 0.01
        patches = dwell_ground(simulator, world, np.array([8000.0]))
        for ray in range(290, 430, 14):
            off_rad = (ray + 0.5) * np.pi / 720 - np.pi / 2
            bearing_rad = state.heading_rad + state.side * np.pi / 2 + off_rad
            place = sight.aircraft_place(state) + 7993 * np.exp(1j * bearing_rad)
            model, terrain = simulator.shared.model[0], simulator.terrain
            seen = sight.sight_of_ground(state, model, terrain, place)
            agree.append((sight.is_visible(terrain, model, place, seen), patches.power[0, ray] > 0))
    ours, surveyed = np.transpose(agree)
    assert 0.4 < surveyed.mean() < 0.8
    assert np.mean(ours == surveyed) > 0.88  # a vehicle stands 2 m above its patch

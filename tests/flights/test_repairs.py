"""Receivers' faults are mended, and real manoeuvres are not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pymap3d
import pytest

from radar_envs.network.flights import read_flights

SHARED = Path(__file__).parents[3] / "shared" / "data"
TIME_S = np.arange(120.0)
needs_recordings = pytest.mark.skipif(not SHARED.exists(), reason="needs the real recordings")


@pytest.fixture
def read(tmp_path):
    """The place (east + i north) and height read back from one flight's samples."""

    def read(time_s, place_m, height_m=2000.0):
        table = {"t_s": time_s, "x_m": place_m.real, "y_m": place_m.imag, "z_m": height_m}
        pd.DataFrame(table).to_csv(tmp_path / "flight.csv", index=False)
        (flight,) = read_flights(tmp_path / "flight.csv")
        np.testing.assert_allclose(flight.time_s, time_s - time_s[0], atol=1e-5)
        return flight.position_m[:, :2] @ (1, 1j), flight.position_m[:, 2]

    return read


def circling(time_s, speed_m_s=140, turn_deg_s=3):
    turn_rad_s = np.radians(turn_deg_s)
    return speed_m_s / turn_rad_s * (np.exp(1j * turn_rad_s * time_s) - 1)


@pytest.mark.parametrize("step_s", [1, 10])
@pytest.mark.parametrize("rows", [[40], [0], [119], [40, 41, 42], [33, 35, 38, 40]], ids=str)
@pytest.mark.parametrize("false_m", [0, 12_000])
def test_altitude_spikes_are_bridged(read, step_s, rows, false_m):
    true_m = 9000 - 5 * TIME_S
    recorded_m = np.where(np.isin(TIME_S, rows), false_m, true_m)
    _, height_m = read(step_s * TIME_S, 200 * step_s * TIME_S, recorded_m)
    np.testing.assert_allclose(height_m, true_m, atol=5)


@pytest.mark.parametrize("turn_deg_s", [1e-3, 3])
@pytest.mark.parametrize("seed", range(3))
def test_late_fixes_fly_at_the_true_speed_on_the_true_turn(read, seed, turn_deg_s):
    rng = np.random.default_rng(seed)
    time_s = TIME_S[rng.random(120) > 0.1]
    late_s = rng.uniform(0, 1, len(time_s)) + (rng.random(len(time_s)) < 0.05)
    place_m, _ = read(time_s, circling(time_s - late_s, turn_deg_s=turn_deg_s))
    np.testing.assert_allclose(np.abs(np.diff(place_m)) / np.diff(time_s), 140, rtol=0.1)
    error_m = place_m - circling(time_s - late_s.mean(), turn_deg_s=turn_deg_s)
    assert error_m.std() < 140 * late_s.std() / 2.5


def test_fixes_held_in_a_faster_log_move_evenly(read):
    place_m, _ = read(TIME_S / 10, 15 * (TIME_S // 10))
    np.testing.assert_allclose(np.diff(place_m)[15:-15] * 10, 15, rtol=0.15)


MANOEUVRES = {  # seconds between samples, place and height
    "a 9 g turn": (1, circling(TIME_S, 250, 20), 2000),
    "a standard turn, seldom sampled": (20, circling(20 * TIME_S), 2000),
    "a loop": (1, 700 * np.sin(TIME_S / 4), 1000 - 700 * np.cos(TIME_S / 4)),
    "a dash and a stop": (1, np.cumsum(np.clip(60 - 8 * abs(TIME_S - 50), 0, 30)), 50),
    "a shuttling drone": (10, 150 * (TIME_S % 2) + 10j * TIME_S, 50 + 60 * (TIME_S % 2)),
    "a rocket": (1, 20 * TIME_S, 1 + 590 * TIME_S - 4.9 * TIME_S**2),
}


@pytest.mark.parametrize("name", MANOEUVRES)
def test_manoeuvres_are_left_exactly_as_flown(read, name):
    step_s, flown_m, flown_height_m = MANOEUVRES[name]
    place_m, height_m = read(step_s * TIME_S, flown_m, flown_height_m)
    np.testing.assert_allclose(place_m, flown_m - flown_m[0], atol=1e-6)
    np.testing.assert_allclose(height_m, flown_height_m)


@needs_recordings
def test_no_real_airliner_dives_or_sprints():
    for time_s, position_m, _ in read_flights(SHARED / "opensky_states.csv"):
        velocity_m_s = np.diff(position_m, axis=0) / np.diff(time_s)[:, None]
        assert np.abs(velocity_m_s[:, 2]).max() < 40
        assert np.hypot(*velocity_m_s[:, :2].T).max() < 300


@needs_recordings
def test_a_real_drone_keeps_every_leg():
    (flight,) = read_flights(SHARED / "uav_flight.csv")
    points = pd.read_csv(SHARED / "uav_flight.csv")[["latitude", "longitude"]].to_numpy()
    east_m, north_m, _ = pymap3d.geodetic2enu(*points[1:].T, 0, *points[:-1].T, 0)
    legs_m = np.diff(flight.position_m[:, :2], axis=0)
    np.testing.assert_allclose(legs_m, np.column_stack([east_m, north_m]), atol=1e-3)

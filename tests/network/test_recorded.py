from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from radar_envs.network import flights

SHARED = Path(__file__).parents[3] / "shared" / "data"
METRES_PER_DEGREE = 111_319.5


def circling(folder, speed_m_s, **columns):
    """Ten minutes of left turn on a 1 km radius at the equator, sampled every 5 s."""
    time_s = np.arange(0, 600, 5.0)
    angle = speed_m_s * time_s / 1000
    east, north = 1000 / METRES_PER_DEGREE * np.array([np.cos(angle), np.sin(angle)])
    table = {"time": time_s, "lat": north, "lon": east, "alt_m": 400 + time_s, **columns}
    pd.DataFrame(table).to_csv(folder / "flights.csv", index=False)
    return folder / "flights.csv"


def test_targets_fly_the_recording_from_random_places_and_headings(network, steps, live, tmp_path):
    simulator = network(20, traffic=circling(tmp_path, 48), death_rate_per_s=0, n_epochs=1)
    counts = simulator.worlds.status["population"]["n_targets"]
    history = np.array([live(worlds.targets, counts) for worlds in steps(simulator)])
    velocity = history["velocity_m_s"][..., :2] @ [1, 1j]
    stayed = history["age_s"][1:] > 0
    moved = np.diff(history["position_m"][..., :2] @ [1, 1j], axis=0)[stayed]
    assert moved / 0.5 == pytest.approx((velocity[1:] + velocity[:-1])[stayed] / 2, abs=0.2)
    assert np.abs(velocity) == pytest.approx(48, rel=0.03)
    assert np.angle(velocity[1:] / velocity[:-1])[stayed].mean() == pytest.approx(0.024, rel=0.02)
    assert abs(np.mean(velocity[0] / 48)) < 0.12
    assert history["position_m"][0, :, 2].mean() == pytest.approx(700, abs=25)
    assert set(history["true_class"].ravel()) == {0}  # nearest in speed


def test_a_class_column_sets_the_emissions(network, live, tmp_path):
    worlds = network(20, traffic=circling(tmp_path, 48, **{"class": "Small UAV"})).worlds
    signals = live(worlds.targets, worlds.status["population"]["n_targets"])["signal"]
    assert np.mean(signals == 3) == pytest.approx(0.84, abs=0.05)
    with pytest.raises(ValueError, match=r"'zeppelin'.*general-aviation"):
        network(traffic=circling(tmp_path, 48, **{"class": "zeppelin"}))


def test_a_file_is_read_once_and_again_when_it_changes(network, tmp_path, monkeypatch):
    reader = Mock(wraps=flights.read_flights)
    monkeypatch.setattr(flights, "read_flights", reader)
    for reads, (speed_m_s, nearest_class) in enumerate([(48, 0), (15, 1)], start=1):
        path = circling(tmp_path, speed_m_s)
        for _ in range(2):
            assert network(traffic=path).worlds.targets["true_class"][0, 0] == nearest_class
        assert reader.call_count == reads
    path.unlink()
    with pytest.raises(ValueError, match="cannot read flights"):
        network(traffic=path)


def test_fast_traffic_is_tracked_by_default(network, steps, tmp_path):
    time_s = np.arange(0, 600, 10.0)
    jet = {"time": time_s, "lat": 0, "lon": 250 * time_s / METRES_PER_DEGREE, "alt_m": 3000}
    pd.DataFrame(jet).to_csv(tmp_path / "jet.csv", index=False)
    simulator = network(4, traffic=tmp_path / "jet.csv", n_epochs=1)
    list(steps(simulator))
    assert simulator.episode_metrics()["gospa_m"].mean() < 35


@pytest.mark.skipif(not SHARED.exists(), reason="needs the real recordings")
@pytest.mark.parametrize("name", ["uav_flight", "opensky_states", "radiosonde"])
def test_real_recordings_are_mostly_tracked(network, steps, name):
    simulator = network(4, traffic=SHARED / f"{name}.csv", n_epochs=1)
    *_, worlds = steps(simulator, count=40)
    scores = worlds.scores
    assert scores["missed_targets"].sum() < 0.4 * scores["covered_targets"].sum()

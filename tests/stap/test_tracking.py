"""What StapTracking observes, rewards and refuses, and its baselines."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from radar_baselines import load_policy
from radar_envs.evaluation import compare
from radar_envs.stap.airborne import area
from radar_envs.stap.airborne.layout import AircraftState, TrackingObservation, TrackState
from radar_envs.stap.airborne.sight import CENTRE
from radar_envs.stap.terrain import AXIS_M, Terrain
from radar_envs.tasks import find_task

TRACKING = "radar/StapTracking-v0"
FROM_CENTRE_M = np.hypot(AXIS_M[:, None] - CENTRE.real, AXIS_M - CENTRE.imag)


def started(n_worlds, **settings):
    simulator = find_task(TRACKING).build(n_worlds, **settings)
    simulator.reset(list(range(n_worlds)))
    return simulator


def steps(simulator, name="information-greedy"):
    policy = load_policy(name, TRACKING)
    policy.reset(simulator.config, [None] * simulator.n_worlds)
    while not simulator.terminated.any():
        simulator.step(policy.act(simulator.observe()))
        yield


def places(table):
    return table["north_m"] + 1j * table["east_m"]


def use_terrain(monkeypatch, height_m, is_sea=False):
    terrain = Terrain.of(height_m + 0 * FROM_CENTRE_M, is_sea | (FROM_CENTRE_M < 0))
    monkeypatch.setattr(area, "load_terrain", lambda config, region: terrain)


def test_the_reward_is_gospa_over_time():
    simulator = started(1, duration_s=90, vehicles=8, reference_gospa_m=50)
    times_s, gospas_m, total = [0], [75 * simulator.table("targets")["present"].sum()], 0
    for _ in steps(simulator):
        tracks, targets = simulator.table("tracks"), simulator.table("targets")
        shown, truth = places(tracks)[tracks["reported"]], places(targets)[targets["present"]]
        costs = np.minimum(np.abs(shown[:, None] - truth), 150)
        gospas_m.append(
            costs[linear_sum_assignment(costs)].sum() + 75 * abs(len(shown) - len(truth))
        )
        times_s.append(times_s[-1] + simulator.info()["step_s"][0])
        total += simulator.reward()[0]
        assert simulator.info()["gospa_m"][0] == pytest.approx(gospas_m[-1])
    assert times_s[-1] == pytest.approx(90)
    assert min(gospas_m) < 0.8 * gospas_m[0]
    mean_m = np.trapezoid(gospas_m, times_s) / 90
    assert simulator.episode_metrics()["gospa_m"][0] == pytest.approx(mean_m)
    assert total == pytest.approx((50 - mean_m) / 100)


def test_the_tracker_is_honest_about_its_errors_and_its_rows_match_its_table():
    simulator, ratios = started(16, duration_s=150), []
    for step, _ in enumerate(steps(simulator)):
        if step % 10 == 0:
            tracks, targets = simulator.table("tracks"), simulator.table("targets")
            errors_m = np.abs(places(tracks)[..., None] - places(targets)[:, None]).min(axis=2)
            ratios += list(errors_m[tracks["reported"]] / tracks["spread_m"][tracks["reported"]])
            rows = TrackingObservation.split(simulator.observe(), 24).tracks
            north_m = CENTRE.real + 3000 * rows[..., TrackState.NORTH]
            np.testing.assert_allclose(north_m * tracks["present"], tracks["north_m"], atol=0.01)
    assert 0.5 < np.median(ratios) < 1.1  # 0.83 for a circular Gaussian


def test_the_traffic_is_steady_on_land_and_the_same_under_any_policy(monkeypatch):
    use_terrain(monkeypatch, 0.0, CENTRE.imag > AXIS_M)
    ends = []
    for dwell in (3, 4):
        simulator = started(150, duration_s=120, mean_stay_s=60)
        while not simulator.terminated.any():
            simulator.step(np.tile([5, dwell, 3 * dwell - 3], (150, 1)))
        ends.append(simulator.table("targets"))
    present = ends[0]["present"]
    np.testing.assert_allclose(places(ends[0]), places(ends[1]), atol=1e-6)
    assert present.sum(axis=1).mean() == pytest.approx(3, abs=0.3)
    assert np.abs(places(ends[0])[present] - CENTRE).max() < 3025
    assert ends[0]["east_m"][present].min() > CENTRE.imag - 75
    assert np.mean(ends[0]["north_m_s"][present] == 0) == pytest.approx(12 / 132, abs=0.04)


def test_courses_orbit_and_keep_the_standoff():
    simulator, distances_m = started(12, duration_s=200), []
    while not simulator.terminated.any():
        simulator.step(np.column_stack([[0] * 12, [2] * 12, range(12)]))
        aircraft = TrackingObservation.split(simulator.observe(), 24).aircraft
        distances_m.append(10_000 * aircraft[:, AircraftState.DISTANCE])
    assert np.min(distances_m) > 5900
    assert distances_m[-1][9] == pytest.approx(8000, abs=30)
    np.testing.assert_allclose(distances_m[-1][[0, 1, 10, 11]], 6000, atol=30)
    assert distances_m[-1][6] > 23_000


def test_flying_into_the_ground_ends_the_episode_at_the_highest_cost(monkeypatch):
    use_terrain(monkeypatch, 900.0 * (FROM_CENTRE_M > 9000) * (FROM_CENTRE_M < 9200))
    simulator = started(1)
    while not simulator.terminated[0]:
        simulator.step([[0, 4, 6]])
    assert simulator.info()["crashed"][0]
    assert simulator.reward()[0] == pytest.approx(-6 * 75 / 100, rel=0.1)


@pytest.mark.parametrize(
    ("height_m", "is_sea", "settings", "cause"),
    [
        (
            900.0 * (FROM_CENTRE_M > 7000),
            False,
            {},
            "under the orbit that it starts on reaches 900",
        ),
        (0.0, True, {}, "a tenth of the area is land"),
        (0.0, False, {"start_distance_m": 5000}, "inside standoff_m"),
    ],
)
def test_bad_scenes_name_their_cause(monkeypatch, height_m, is_sea, settings, cause):
    use_terrain(monkeypatch, height_m, is_sea)
    with pytest.raises(ValueError, match=cause):
        started(1, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"standoff_m": 0, "start_distance_m": 1000, "beams": 2, "area_radius_m": 5000},
        {"vehicles": 64, "snr_db": 40, "area_radius_m": 500, "mean_stop_s": 0, "wander_deg": 0},
        {"vehicles": 1, "false_alarm_probability": 1e-4, "cnr_db": 40, "radar_share": 0.001},
    ],
)
def test_extreme_settings_stay_inside_the_space(settings):
    simulator, rng = started(4, duration_s=100, **settings), np.random.default_rng(0)
    while not simulator.terminated.any():
        simulator.step(rng.integers(simulator.action_space.nvec, size=(4, 3)))
        assert all(map(simulator.observation_space.contains, simulator.observe()))
        assert np.isfinite(simulator.reward()).all()


def test_baselines_keep_their_order():
    pytest.importorskip("torch")
    names = ["raster", "search-and-track", "information-greedy", "ppo"]
    results = compare([load_policy(name, TRACKING) for name in names], TRACKING, 12, workers=1)
    raster, *others = (results[name, "gospa_m"].mean for name in names)
    assert others[0] < 0.85 * raster
    assert max(others[1:]) < 0.75 * raster

"""SilentWatch as a task, and its baselines."""

import numpy as np
import pandas as pd
import pytest
import rasterio

from radar_baselines import load_policy
from radar_envs import TASKS
from radar_envs.evaluation import run_episodes
from radar_envs.network.layout import TrackState, split_observation
from radar_envs.network.watch import memory
from radar_envs.network.watch.config import WATCH_CLASSES
from radar_envs.network.watch.layout import Sector, sectors_of

TASK = "radar/SilentWatch-v0"
BUSY = {"latency_median_s": 1.0, "latency_sigma": 0.7, "terrain_relief_m": 30, "classes": "learned"}


def states(simulator, play, count=70):
    return np.stack([simulator.observe() for _ in play(simulator, count)], axis=1)


def cost_m(policy, **settings):
    settings = {"episode_s": 100, **settings}
    episodes = run_episodes(load_policy(policy, TASK), TASK, range(12), settings=settings)
    return -episodes["return"].mean() * 25 / 100


def test_a_world_is_the_same_alone_or_in_any_batch(watch, play):
    batch = states(watch(4, threads=2, **BUSY), play)
    np.testing.assert_array_equal(batch[0], states(watch(**BUSY), play)[0])


def test_growing_between_steps_changes_nothing(watch, play, monkeypatch):
    def cramped(config):
        room = memory.initial_capacity(config)
        return room._replace(tracks=room.births)

    roomy = states(watch(2), play)
    monkeypatch.setattr("radar_envs.network.tasks.silent_watch.initial_capacity", cramped)
    np.testing.assert_array_equal(states(simulator := watch(2), play), roomy)
    assert simulator.room.tracks > simulator.room.births


def test_every_policy_meets_the_same_targets(watch, play):
    loud, quiet = watch(2), watch(2)
    list(zip(play(loud, 40, 1), play(quiet, 40, 0), strict=True))
    np.testing.assert_equal(loud.table("targets"), quiet.table("targets"))


def test_a_target_that_no_sensor_meets_is_in_no_observation(watch, play):
    quiet = {
        "target_classes": [WATCH_CLASSES[2].model_copy(update={"signal_shares": (1, 0, 0, 0)})]
    }
    quiet |= {"assumed_target_density_per_km2": 0.07, "false_intercepts_per_step": 0}
    empty, full = watch(target_density_per_km2=0, **quiet), watch(**quiet)
    list(zip(play(empty, 20, 0), play(full, 20, 0), strict=True))
    assert full.info()["missed_targets"] > 0
    np.testing.assert_array_equal(empty.observe_agents(4, 4), full.observe_agents(4, 4))


def test_what_a_blind_policy_reads_holds_no_measurement(watch, play):
    belief = {"assumed_target_density_per_km2": 0.07}
    empty, full = (
        watch(target_density_per_km2=0, **belief),
        watch(target_density_per_km2=0.3, **belief),
    )
    list(zip(play(empty, 30), play(full, 30), strict=True))
    one, other = (sectors_of(each.observe_agents()) for each in (empty, full))
    np.testing.assert_array_equal(one[..., : Sector.UNCERTAINTY], other[..., : Sector.UNCERTAINTY])
    assert (one != other).any()


def test_rows_hold_the_nearest_shown_tracks(watch, play):
    simulator = watch(observed_tracks=2, observed_neighbours=3)
    list(play(simulator, 20))
    tracks, nodes = simulator.table("tracks"), simulator.table("nodes")
    places_m = (tracks["east_m"] + 1j * tracks["north_m"])[tracks["present"]]
    rows = split_observation(simulator.observe_agents()[0], 2, 3).tracks
    for own, node_m in zip(rows, (nodes["east_m"] + 1j * nodes["north_m"])[0], strict=True):
        nearest_m = [each for each in sorted(places_m - node_m, key=abs)[:2] if abs(each) < 4000]
        own = own[own[:, TrackState.PRESENT] > 0]
        seen_m = 8000 * (own[:, TrackState.EAST] - 0.5 + 1j * (own[:, TrackState.NORTH] - 0.5))
        assert list(seen_m) == pytest.approx(nearest_m, abs=0.1)


def test_power_can_be_part_of_the_action(watch):
    simulator, counts = watch(100, power_levels=(1, 1 / 16), false_alarm_probability=1e-9), []
    assert simulator.agent_action_space.n == 19
    for action, share in ((1, 1), (10, 1 / 16)):
        simulator.step(np.full((100, 16), action))
        assert simulator.info()["radar_share"] == pytest.approx(share)
        counts.append(simulator.table("detections")["present"].sum())
    assert counts[1] / counts[0] == pytest.approx(0.25, abs=0.07)  # half the range


@pytest.mark.parametrize(
    "settings",
    [
        {"target_density_per_km2": 0},
        {"n_nodes": 1},
        {"n_nodes": 1, "poisson_nodes": True},
        {"target_classes": [WATCH_CLASSES[1].model_copy(update={"signal_shares": (1, 0, 0, 0)})]},
        {"n_interceptors": 0, "classes": "oracle", "latency_median_s": 60},
        {"node_positions_km": [[0, 0], [0, 0, 2], [12, 12]], "coverage_radius_km": [0.1, 4, 20]},
    ],
    ids=["no target", "one node", "perhaps none", "no emitter", "nothing arrives", "unlike nodes"],
)
def test_sparse_and_odd_worlds_work(watch, play, settings):
    simulator = watch(6, **settings)
    for _ in play(simulator, 40, 0.5):
        assert np.isfinite(simulator.reward()).all()
        assert all(state in simulator.observation_space for state in simulator.observe())
    assert all(np.isfinite(values).all() for values in simulator.episode_metrics().values())
    assert simulator.draw(0).shape == (688, 560, 3)


@pytest.mark.parametrize("bad", [10, -1, 0.5, np.nan])
def test_an_action_outside_its_space_is_named_and_changes_nothing(watch, bad):
    simulator, actions = watch(), np.ones((1, 16))
    actions[0, 7] = bad
    with pytest.raises(ValueError, match=rf"was given {float(bad)} at \[7\]"):
        simulator.step(actions)
    assert simulator.worlds.status["step"] == 0


def test_terrain_that_misses_the_region_is_named(tmp_path):
    layout = {"width": 20, "height": 20, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
    transform = rasterio.Affine(0.001, 0, -117.01, 0, -0.001, 33.01)
    with rasterio.open(tmp_path / "small.tif", "w", transform=transform, **layout) as file:
        file.write(np.full((1, 20, 20), 100, np.float32))
    with pytest.raises(ValueError, match=r"small\.tif"):
        TASKS[TASK].build(1, terrain=tmp_path / "small.tif", origin=(33, -117))
    simulator = TASKS[TASK].build(1, terrain=tmp_path / "small.tif", origin=(33, -117), region_km=1)
    simulator.reset()
    assert simulator.table("nodes")["up_m"] == pytest.approx(110)


def test_terrain_and_latency_cost_and_recorded_flights_are_tracked(tmp_path):
    usual_m = cost_m("cued")
    assert cost_m("cued", terrain_relief_m=60) > 1.05 * usual_m
    late_m = cost_m("cued", latency_median_s=2)
    assert usual_m < late_m < cost_m("listen-only", latency_median_s=2)
    time_s = np.arange(0, 900, 5.0)
    east_m, north_m = 2000 * np.cos(time_s / 100), 2000 * np.sin(time_s / 100)
    flights = {
        "time": time_s,
        "east_m": east_m,
        "north_m": north_m,
        "alt_m": 200,
        "class": "small-uav",
    }
    pd.DataFrame(flights).to_csv(tmp_path / "circle.csv", index=False)
    assert cost_m("cued", traffic=tmp_path / "circle.csv", terrain_relief_m=10) < usual_m


def test_feedback_and_listening_both_pay():
    best_m = cost_m("coordinated")
    assert best_m < 0.9 * min(
        map(cost_m, ("listen-only", "periodic", "static-cover", "blind-search"))
    )
    assert cost_m("coordinated", esm_time_overlap=0) > 1.2 * best_m


def test_a_default_world_takes_under_a_megabyte(watch):
    assert sum(array.nbytes for array in watch().worlds) < 1e6

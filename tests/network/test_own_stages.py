"""Users' own sensors and trackers."""

import copy
import pickle
import runpy
from pathlib import Path

import gymnasium
import numba
import numpy as np
import pettingzoo
import pytest

import radar_envs
from radar_baselines import load_policy
from radar_envs.evaluation import compare
from radar_envs.network.own_stages import TrackEstimate
from radar_envs.network.tasks.quiet_tracking import QuietTracking
from radar_envs.sb3 import make_vec_env
from radar_envs.tables import data_frames

TASK = "radar/QuietTracking-v0"
EXAMPLES = Path(__file__).parents[2] / "examples" / "own_stages"
SMALL = {"n_nodes": 4, "region_km": 5, "n_epochs": 2, "epoch_s": 4}


@pytest.fixture(scope="module")
def examples():
    before = set(radar_envs.TASKS)
    yield {
        name: value
        for path in EXAMPLES.glob("*.py")
        for name, value in runpy.run_path(path).items()
    }
    for task in set(radar_envs.TASKS) - before:
        del radar_envs.TASKS[task]


def build(seeds=(0,), sensor=None, tracker=None, **settings):
    config = radar_envs.TASKS[TASK].configure(**SMALL | settings)
    simulator = QuietTracking(config, len(seeds), sensor, tracker)
    simulator.reset(seeds)
    return simulator


def play(simulator, count=12):
    states = []
    for step in range(count):
        simulator.step(np.tile((np.arange(4) + step) % 4 > 0, (simulator.n_worlds, 1)))
        states.append(simulator.observe())
    return np.stack(states, axis=1)


def everything(simulator):
    tables = {name: simulator.table(name) for name in simulator.table_names}
    return tables, simulator.observe(), simulator.observe_agents(3, 2), simulator.info()


def plots_as_tracks(node, tracks, scan):
    estimates = np.zeros(len(scan.plots), TrackEstimate)
    for row in range(len(estimates)):
        estimate = estimates[row]
        estimate.id, estimate.confirmed = len(estimates) - row, True
        for axis in range(3):
            estimate.state[axis], estimate.covariance[3 + axis, 3 + axis] = (
                scan.plots[row].position_m[axis],
                900,
            )
            for other in range(3):
                estimate.covariance[axis, other] = scan.plots[row].covariance_m2[axis, other]
        estimate.notes[0] = tracks[0].notes[0] + 1 if len(tracks) else 0
    return estimates


def test_a_sensor_is_the_same_compiled_or_not_and_in_any_batch(examples):
    sensor = examples["fading_radar"]
    batch = play(build([5, 7, 6], sensor, threads=2))
    np.testing.assert_array_equal(batch[1], play(build([7], sensor))[0])
    np.testing.assert_allclose(batch[1], play(build([7], sensor.py_func))[0], atol=1e-5)
    assert not np.allclose(batch[1], play(build([7]))[0], atol=1e-2)


def test_a_sensors_detections_are_what_the_tracker_gets():
    def exact(node, targets, rng):
        if node.mode:
            return np.column_stack([targets.range_m, targets.azimuth_rad, targets.elevation_rad])
        return [(target.azimuth_rad, 2) for target in targets]

    exact.listens = True
    simulator = build(sensor=exact, esm_radius_km=50)
    play(simulator, 7)
    tables = data_frames(simulator)
    for axis in ("east_m", "north_m", "up_m"):
        gaps_m = np.subtract.outer(
            *(tables[name][axis].to_numpy() for name in ("detections", "targets"))
        )
        assert np.abs(gaps_m).min(axis=1).max() < 0.01
    assert list(tables["intercepts"]["signal"]) == [2] * len(tables["targets"])
    assert simulator.info()["position_error_m"] < 10


def test_a_sensor_may_return_more_than_the_built_in_one_could():
    simulator = build(sensor=lambda node, targets, rng: rng.uniform(0, (2000, 6, 1), (300, 3)))
    play(simulator, 3)
    assert set(data_frames(simulator)["detections"].groupby("node").size()) == {300}


def test_a_trackers_estimates_are_the_nodes_tracks_compiled_or_not():
    plain = build(
        [1, 2], tracker=plots_as_tracks, detections_per_target=1, false_alarms_per_scan=30
    )
    fast = build(
        [1, 2],
        tracker=numba.njit(plots_as_tracks),
        detections_per_target=1,
        false_alarms_per_scan=30,
    )
    np.testing.assert_array_equal(play(plain), play(fast))
    simple = build(tracker=plots_as_tracks, detections_per_target=1, false_alarms_per_scan=0)
    play(simple)
    tables = data_frames(simple)
    assert len(tables["node_tracks"]) > 4
    assert sorted(tables["node_tracks"]["east_m"]) == pytest.approx(
        sorted(tables["detections"]["east_m"]), abs=1
    )


def test_a_tracker_gets_back_what_it_returned_until_the_epoch_ends():
    notes = []

    def counting(node, tracks, scan):
        if node.id == 0:
            notes.append(list(tracks.notes[:, 0]))
        estimates = np.zeros(1, TrackEstimate)
        estimates["covariance"], estimates["notes"] = np.eye(6), node.time_s
        return estimates

    play(build(tracker=counting), 10)
    assert notes == [[], *([0.5 * step] for step in range(1, 8)), [], [0.5]]


def test_stone_soup_tracks_in_the_loop_and_survives_a_copy(examples):
    ours, theirs = build(epoch_s=6), build(tracker=examples["StoneSoupTracker"], epoch_s=6)
    play(ours, 8), play(theirs, 8)
    assert theirs.info()["gospa_m"] < 1.5 * ours.info()["gospa_m"] + 5
    assert theirs.info()["gospa_m"] != ours.info()["gospa_m"]
    np.testing.assert_allclose(
        play(pickle.loads(pickle.dumps(theirs)), 2), play(theirs, 2), atol=1e-6
    )


def test_own_stages_work_in_every_interface_and_in_compare(examples):
    task = "my/Fading-v0"
    single, vector = gymnasium.make(task, **SMALL), gymnasium.make_vec(task, 2, **SMALL)
    parallel, sb3 = pettingzoo.make("parallel", task, **SMALL), make_vec_env(task, 2, **SMALL)
    for env in (single, vector, parallel):
        env.reset(seed=0)
    sb3.reset()
    for _ in range(5):
        reward = single.step(np.ones(4, np.int8))[1]
        assert vector.step(np.ones((2, 4), np.int8))[1][0] == pytest.approx(reward)
        assert parallel.step(dict.fromkeys(parallel.agents, 1))[1]["node_0"] == pytest.approx(
            reward
        )
        sb3.step(np.ones(8, int))
    assert sb3.simulator.model.constants["own_radar"]
    own, usual = (
        compare([load_policy("periodic", each)], each, 2, **SMALL) for each in (task, TASK)
    )
    assert own["gospa_m"].mean != usual["gospa_m"].mean


def estimate(**fields):
    estimates = np.zeros(2, TrackEstimate)
    for name, value in ({"id": [0, 1], "covariance": np.eye(6)} | fields).items():
        estimates[name] = value
    return estimates


@pytest.mark.parametrize("after", [3, 8])  # in mid-epoch, and as a new one begins
@pytest.mark.parametrize(
    ("kind", "result", "message"),
    [
        ("sensor", np.ones((2, 4)), "wrong number of columns for node_3"),
        ("sensor", np.ones(3), r"shape \(3,\) for node_3"),
        ("sensor", None, "shape"),
        ("sensor", [[1, 2, 3], [1]], "ragged"),
        ("sensor", [[100, np.nan, 0]], "NaN or infinity for node_3"),
        ("sensor", [[100, 45, 10]], "radians"),
        ("sensor", np.ones((5000, 3)), "more than 2,000 rows"),
        ("tracker", np.ones((2, 6)), "expected a flat array of TrackEstimate"),
        ("tracker", estimate(state=np.nan), "NaN or infinity for node_3"),
        ("tracker", estimate(id=4), "used twice"),
        ("tracker", estimate(covariance=np.ones((6, 6))), "positive definite"),
    ],
)
def test_a_bad_result_is_named_and_leaves_the_worlds_as_they_were(kind, result, message, after):
    broken = []

    def faulty(node, *given):
        if broken and node.id == 3:
            return result
        return plots_as_tracks(node, *given) if kind == "tracker" else [[900, node.id, 0.1]]

    simulator = build([0, 1], latency_median_s=0.6, **{kind: faulty})
    play(simulator, after)
    untouched, before = copy.deepcopy(simulator), everything(simulator)
    broken.append(True)
    with pytest.raises(ValueError, match=f"your {kind} 'faulty' returned .*{message}"):
        simulator.step(np.ones((2, 4)))
    broken.clear()
    np.testing.assert_equal(everything(simulator), before)
    np.testing.assert_array_equal(play(simulator, 4), play(untouched, 4))


def test_a_compiled_sensor_of_the_wrong_shape_is_named():
    @numba.njit
    def flat(node, targets, rng):
        return np.zeros(3)

    with pytest.raises(ValueError, match="your sensor 'flat' must compile, and return an array"):
        play(build(sensor=flat))

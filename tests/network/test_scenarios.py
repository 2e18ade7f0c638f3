"""Placed nodes, settings for each node, and a tracker that believes something else."""

import numpy as np
import pytest

from radar_baselines import baseline_names, load_policy
from radar_envs import TASKS
from radar_envs.evaluation import run_episodes
from radar_envs.tables import data_frames

TASK = "radar/QuietTracking-v0"
PLACES_KM = [[2, 2], [8, 3, 0.2], [5, 8]]


def test_nodes_stand_where_they_are_put(network):
    simulator = network(
        2, TASK, node_positions_km=PLACES_KM, coverage_radius_km=np.array([2.5, 4, 3])
    )
    nodes = data_frames(simulator, 1)["nodes"]
    assert nodes[["east_m", "north_m", "up_m", "coverage_radius_m"]].values.tolist() == [
        [2000, 2000, 0, 2500],
        [8000, 3000, 200, 4000],
        [5000, 8000, 0, 3000],
    ]
    assert list(simulator.worlds.nodes["n_neighbours"][0]) == [1, 2, 1]
    settings = simulator.config.model_dump(mode="json")
    assert TASKS[TASK].configure(**settings) == simulator.config


def test_each_node_measures_with_its_own_settings(network, steps):
    simulator = network(
        300,
        node_positions_km=[[5, 5]] * 4,
        detections_per_target=[1, 1, 4, 1],
        detection_probability=[1, 0.5, 1, 0.1],
        false_alarms_per_scan=[0, 0, 0, 7],
    )
    counts = next(steps(simulator)).nodes["n_detections"].mean(axis=0)
    covered = simulator.info()["covered_targets"].mean()
    expected = [covered, covered / 2, 4 * covered, covered / 10 + 7]
    assert counts == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize(("power_w", "range_m"), [(10 / 16, 1250), (10, 2500), (160, 5000)])
def test_range_grows_as_the_fourth_root_of_power(network, steps, power_w, range_m):
    quiet = {"false_alarms_per_scan": 0, "range_sigma_m": 0.5, "angle_sigma_deg": 0.01}
    simulator = network(200, node_positions_km=[[5, 5]], radar_power_w=power_w, **quiet)
    next(steps(simulator))
    seen = simulator.table("detections")
    ground_m = (seen["range_m"] * np.cos(seen["elevation_rad"]))[seen["present"]]
    assert ground_m.max() == pytest.approx(range_m, rel=0.01)


def test_a_nanowatt_misses_every_target_and_pays_for_it(network, steps):
    simulator = network(2, radar_power_w=1e-9, n_epochs=1)
    list(steps(simulator))
    assert simulator.episode_metrics()["gospa_m"].min() > 99


@pytest.mark.parametrize(
    "belief",
    [
        {"assumed_angle_sigma_deg": 0.2},
        {"assumed_range_sigma_m": 3},
        {"assumed_detection_probability": 0.2},
        {"assumed_false_alarms_per_scan": 0.001},
        {"assumed_target_density_per_km2": 0},
    ],
    ids=str,
)
def test_a_wrong_belief_costs_and_leaves_the_measurements_alone(network, steps, belief):
    right, wrong = network(8, n_epochs=1), network(8, n_epochs=1, **belief)
    list(zip(steps(right), steps(wrong), strict=True))
    np.testing.assert_equal(right.table("detections"), wrong.table("detections"))
    assert wrong.episode_metrics()["gospa_m"].mean() > right.episode_metrics()["gospa_m"].mean()


@pytest.mark.parametrize("name", baseline_names(TASK))
def test_every_baseline_plays_a_placed_network(name):
    settings = {"node_positions_km": PLACES_KM, "coverage_radius_km": [2.5, 4, 3], "n_epochs": 1}
    settings |= {"range_sigma_m": [10, 15, 20], "radar_power_w": [10, 5, 20]}
    episodes = run_episodes(load_policy(name, TASK), TASK, range(4), settings=settings)
    assert episodes["gospa_m"].mean() < 70


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"node_positions_km": [[2, 2], [11, 3]]}, r"node_1 at \(11, 3\), outside"),
        ({"node_positions_km": [[2, 2, 300]]}, "node_0 300 km up"),
        ({"node_positions_km": [[2]]}, "node_positions_km.0"),
        ({"node_positions_km": []}, "node_positions_km"),
        ({"node_positions_km": PLACES_KM, "n_nodes": 4}, "3 entries, for 4 nodes"),
        ({"node_positions_km": PLACES_KM, "range_sigma_m": [5, 6]}, "range_sigma_m has 2 entries"),
        ({"node_positions_km": PLACES_KM, "poisson_nodes": True}, "poisson_nodes"),
        ({"n_nodes": 2, "coverage_radius_km": [1, 70]}, "coverage_radius_km.1=70"),
        ({"n_nodes": 2, "esm_radius_km": [1, float("nan")]}, "esm_radius_km.1=nan"),
    ],
)
def test_a_bad_scenario_names_its_fault(settings, message):
    with pytest.raises(ValueError, match=message):
        TASKS[TASK].configure(**settings)

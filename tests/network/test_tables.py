"""The public data, and the rows that a node's observation can add."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from radar_envs.network.layout import NeighbourState, TrackState, split_observation, unsquash
from radar_envs.tables import data_frames

PLACE = ["east_m", "north_m", "up_m"]
TASK = "radar/QuietTracking-v0"


def test_gospa_follows_from_the_tables_at_every_step(network, steps):
    simulator = network(n_epochs=2, epoch_s=4, latency_median_s=0.3)
    for _ in steps(simulator, 0.7):
        tables = data_frames(simulator)
        targets, tracks = tables["targets"].query("covered"), tables["tracks"]
        costs_m = np.minimum(cdist(targets[PLACE], tracks[PLACE]), 200)
        total_m = costs_m[linear_sum_assignment(costs_m)].sum() + 100 * abs(
            len(targets) - len(tracks)
        )
        assert simulator.info()["gospa_m"][0] == pytest.approx(total_m / len(targets))


@pytest.mark.parametrize(
    "settings", [{}, {"classes": "none"}, {"latency_median_s": 1.5, "latency_sigma": 0.5}], ids=str
)
def test_ids_last_and_are_never_shared(network, steps, settings):
    simulator, pairs, seen = network(n_epochs=2, **settings), [], []
    for step, _ in enumerate(steps(simulator, 0.8)):
        tables = data_frames(simulator)
        targets, tracks = tables["targets"], tables["tracks"]
        assert targets["id"].is_unique
        assert tracks["id"].is_unique
        assert not tables["node_tracks"].duplicated(["node", "id"]).any()
        seen.append(targets.assign(born=(step + 1) * 0.5 - targets["age_s"]))
        gaps_m = cdist(tracks[PLACE], targets[PLACE])
        pairs += [
            (tracks["id"][row], targets["id"][column]) for row, column in np.argwhere(gaps_m < 50)
        ]
    assert (pd.concat(seen).groupby("id")[["born", "class_index"]].nunique() == 1).all(axis=None)
    steps_together = pd.Series(pairs).value_counts()
    longest = steps_together.groupby(lambda pair: pair[1]).max()
    assert longest.sum() > 0.93 * steps_together.sum()


def test_measurements_and_node_tracks_lie_on_their_targets(network, steps):
    simulator = network(false_alarms_per_scan=0, angle_sigma_deg=0.05, bearing_sigma_deg=0.01)
    list(steps(simulator, 0.7, count=20))
    tables = data_frames(simulator)
    targets, nodes = tables["targets"], tables["nodes"]
    assert cdist(tables["detections"][PLACE], targets[PLACE]).min(axis=1).max() < 70
    assert set(tables["detections"]["node"]) <= set(nodes.query("mode == 1")["id"])
    assert len(tables["intercepts"]) > 5
    for _, intercept in tables["intercepts"].iterrows():
        east_m, north_m, _ = (
            (targets[PLACE] - nodes.loc[intercept["node"], PLACE]).to_numpy(float).T
        )
        errors = np.sin((np.arctan2(east_m, north_m) - intercept["bearing_rad"]) / 2)
        assert targets["signal"][np.abs(errors).argmin()] == intercept["signal"]
    joined = (
        tables["node_tracks"]
        .query("confirmed")
        .merge(tables["tracks"], left_on="fused_id", right_on="id")
    )
    assert len(joined) > 60
    assert np.median(np.abs(joined["east_m_x"] - joined["east_m_y"])) < 5
    assert np.median(np.abs(joined["east_m_s_x"] - joined["east_m_s_y"])) < 3
    assert (joined["cov_east_east_m2_x"] > 0.999 * joined["cov_east_east_m2_y"]).all()


def test_rows_hold_the_nearest_tracks_and_neighbours(network, steps):
    simulator = network(observed_tracks=3, observed_neighbours=2)
    list(steps(simulator, 0.7, count=20))
    tables, observations = data_frames(simulator), simulator.observe_agents()[0]
    assert all(row in simulator.agent_observation_space for row in observations)
    entries, tracks, neighbours = split_observation(observations, 3, 2)
    np.testing.assert_array_equal(entries, simulator.observe_agents(0, 0)[0])
    places_m = tables["nodes"][PLACE[:2]].to_numpy()
    for node, place_m in enumerate(places_m):
        own = tables["node_tracks"].query(f"confirmed and node == {node}")
        offsets_m = own[PLACE[:2]].to_numpy() - place_m
        nearest = np.argsort(np.linalg.norm(offsets_m, axis=1))[:3]
        rows = tracks[node, tracks[node, :, TrackState.PRESENT] > 0]
        expected = np.clip(0.5 + offsets_m[nearest] / 5000, 0, 1)
        assert rows[:, [TrackState.EAST, TrackState.NORTH]] == pytest.approx(expected, abs=1e-5)
        variances_m2 = own.filter(regex=r"cov_(\w+)_\1").sum(axis=1).to_numpy()[nearest]
        assert unsquash(rows[:, TrackState.UNCERTAINTY], 30) ** 2 == pytest.approx(
            variances_m2, rel=1e-3
        )

        others = np.argsort(np.linalg.norm(places_m - place_m, axis=1))[1:3]
        rows = neighbours[node, neighbours[node, :, NeighbourState.PRESENT] > 0]
        others = others[np.linalg.norm(places_m[others] - place_m, axis=1) <= 5000]
        expected = 0.5 + (places_m[others] - place_m) / 10_000
        assert rows[:, [NeighbourState.EAST, NeighbourState.NORTH]] == pytest.approx(
            expected, abs=1e-5
        )
        assert list(rows[:, NeighbourState.LAST_MODE]) == list(tables["nodes"]["mode"][others])


def test_a_new_epoch_shows_no_old_track(network, steps):
    simulator = network(observed_tracks=3)
    list(steps(simulator, count=50))
    assert not split_observation(simulator.observe_agents(), 3, 0).tracks.any()


def test_nodes_that_share_nothing_split_the_teams_cost(network, steps):
    simulator = network(8, TASK, node_positions_km=[[2.5, 2.5], [7.5, 7.5], [2, 8]], n_epochs=1)
    for _ in steps(simulator, 0.6):
        shares_m, team_m = simulator.info()["cost_share"].sum(axis=1), -25 * simulator.reward()
        inside = simulator.info()["false_tracks"] == 0  # a false track may have left every disc
        assert shares_m[inside] == pytest.approx(team_m[inside])


def test_nodes_in_one_place_each_bear_the_whole_cost(network, steps):
    simulator = network(8, TASK, node_positions_km=[[5, 5]] * 3, n_epochs=1)
    list(steps(simulator, 0.6, count=20))
    assert simulator.info()["cost_share"] == pytest.approx(-25 * simulator.agent_rewards())

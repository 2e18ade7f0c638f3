from pathlib import Path

import numpy as np
import pytest
from scipy.stats import entropy

from radar_envs import TASKS
from radar_envs import settings as limits
from radar_envs.network.capacity import initial_capacity
from radar_envs.network.layout import Observation, unsquash

MODE_SELECTION, QUIET_TRACKING = "radar/ModeSelection-v0", "radar/QuietTracking-v0"
RECORDED = Path(__file__).parent / "trajectories.npz"
BUSY = {"n_epochs": 3, "epoch_s": 10, "latency_median_s": 0.7, "latency_sigma": 1.5}


def trajectory(seeds, task=QUIET_TRACKING, **settings):
    """The state and reward of each world at each step, under actions that all worlds share."""
    simulator, rng, rows = TASKS[task].build(len(seeds), **settings), np.random.default_rng(0), []
    simulator.reset(seeds)
    while not simulator.truncated.all():
        simulator.step(np.tile(rng.random(simulator.config.node_slots) < 0.7, (len(seeds), 1)))
        rows.append(np.column_stack([simulator.reward(), simulator.observe()]))
    return np.stack(rows, axis=1)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_world_is_the_same_alone_or_in_any_batch(threads):
    batch = trajectory([5, 9, 7, 8, 6], threads=threads, **BUSY)
    np.testing.assert_array_equal(batch[2], trajectory([7], **BUSY)[0])
    np.testing.assert_array_equal(batch[4], trajectory([6], **BUSY)[0])


@pytest.fixture
def cramp(monkeypatch):
    def shrink(**lengths):
        monkeypatch.setattr(
            "radar_envs.network.simulator.initial_capacity",
            lambda *arguments: initial_capacity(*arguments)._replace(**lengths),
        )

    return shrink


def test_growing_between_steps_changes_nothing(cramp):
    roomy = trajectory([1, 2], **BUSY)
    cramp(tracks=1, reports=2)
    np.testing.assert_array_equal(trajectory([1, 2], **BUSY), roomy)


@pytest.mark.parametrize("array", ["targets", "in_view", "intercepts", "detections", "plots"])
def test_nothing_is_dropped_in_silence(cramp, array):
    cramp(**{array: 2})
    with pytest.raises(RuntimeError, match="more targets or measurements"):
        trajectory([1], **BUSY)


def test_a_batch_is_refused_as_it_grows_past_its_limit(network, steps, cramp, monkeypatch):
    cramp(tracks=2)
    simulator = network(2)
    monkeypatch.setattr(limits, "MAX_BATCH_BYTES", sum(array.nbytes for array in simulator.worlds))
    with pytest.raises(ValueError, match="limits are"):
        list(steps(simulator))
    assert list(simulator.worlds.status["step"]) == [1, 1]


def recorded_steps(task):
    """Every observation, the state and the rewards, at steps either side of an epoch's end."""
    simulator, rng, rows = TASKS[task].build(1, n_epochs=2, n_nodes=8), np.random.default_rng(0), []
    simulator.reset([0])
    for step in range(1, 101):
        simulator.step(rng.random((1, 8)) < 0.7)
        if step in (3, 30, 50, 70, 100):
            seen = simulator.observe_agents(4, 2), simulator.observe(), simulator.agent_rewards()
            rows.append(np.concatenate(seen, axis=None, dtype=np.float32))
    return np.array(rows)


@pytest.mark.parametrize("task", [MODE_SELECTION, QUIET_TRACKING])
def test_the_recorded_trajectory_still_holds(task):
    """After a deliberate change, run this file to record it again."""
    expected = np.load(RECORDED)[task.partition("/")[2]]
    np.testing.assert_allclose(recorded_steps(task), expected, rtol=1e-3, atol=2e-4)


def test_after_a_reset_nobody_has_scanned(network):
    seen = network().observe_agents()
    unwatched = seen[..., Observation.AREA_UNWATCHED_RECENTLY]
    np.testing.assert_array_equal(unwatched, seen[..., Observation.AREA_IN_REGION])
    assert seen[..., Observation.TIME_SINCE_RADAR] == pytest.approx(1)


def test_the_entropy_reward_is_eq_42(network, steps):
    simulator = network(n_epochs=2)
    *_, worlds = steps(simulator, 0.6, count=70)
    kinds = set()
    for node, state, tracks, reward in zip(
        worlds.nodes[0],
        worlds.filters[0],
        worlds.tracks[0],
        simulator.agent_rewards()[0],
        strict=True,
    ):
        terms = []
        for track in tracks[: state["n_tracks"]]:
            if track["hits"] < 2 or track["existence"] <= 0.5:
                continue
            kinds.add(track["class_index"] >= 0)
            straight, left, right, hard = track["evidence"]["motion_counts"][0]
            counts = track["evidence"]["signal_counts"]
            heard = counts[1:] / 0.81
            silent = max(counts.sum() - heard.sum(), 0)
            own = {"motion": [straight, left + right, hard], "signal": [silent, *heard]}
            profile = worlds.library[0, track["class_index"]]["profile"]
            shares = (own if track["class_index"] < 0 else profile)[
                ["signal", "motion"][node["mode"]]
            ]
            terms.append(entropy(shares, base=len(shares)))
        assert reward == pytest.approx(np.mean(terms) if terms else 0, abs=1e-5)
    assert kinds == {False, True}


def test_quiet_tracking_pays_for_error_and_radar_in_active_slots(network, steps):
    simulator = network(3, QUIET_TRACKING, poisson_nodes=True, radar_price_m=35)
    list(steps(simulator, 0.5, count=9))
    info, active = simulator.info(), simulator.active_agents()
    assert info["radar_share"] == pytest.approx(info["radar"].sum(axis=1) / active.sum(axis=1))
    team = -(info["gospa_m"] + 35 * info["radar_share"]) / 25
    assert simulator.agent_rewards() == pytest.approx(active * team[:, None])
    assert simulator.reward() == pytest.approx(team)
    assert not simulator.observe_agents()[~active].any()


def test_episode_metrics_average_the_steps(network, steps):
    simulator = network(2, n_epochs=2)
    infos = [simulator.info() for _ in steps(simulator, 0.6)]
    metrics = simulator.episode_metrics()
    for name in ("gospa_m", "radar_share"):
        assert metrics[name] == pytest.approx(np.mean([info[name] for info in infos], axis=0))


def test_overlap_entries_match_the_geometry(network, steps):
    simulator = network(40, n_nodes=2, region_km=20, coverage_radius_km=4)
    simulator.step(np.tile([0, 1], (40, 1)))
    rng, seen = np.random.default_rng(0), simulator.observe_agents()[:, 0]
    disc_m = 4000 * np.sqrt(rng.random(4000)) * 1j ** (4 * rng.random(4000))
    own_m, other_m = (simulator.worlds.nodes["position_m"][..., :2] @ [1, 1j]).T[..., None]
    points_m = own_m + disc_m
    inside = (np.abs(points_m.real - 1e4) < 1e4) & (np.abs(points_m.imag - 1e4) < 1e4)
    shared = inside & (np.abs(points_m - other_m) < 4000)
    assert shared.mean(axis=1).max() > 0.3
    assert seen[:, Observation.AREA_IN_REGION] == pytest.approx(inside.mean(axis=1), abs=0.06)
    unwatched = (inside & ~shared).mean(axis=1)
    assert seen[:, Observation.AREA_UNWATCHED] == pytest.approx(unwatched, abs=0.06)
    overlap = unsquash(seen[:, Observation.NEIGHBOUR_OVERLAP], 5)
    assert overlap == pytest.approx(shared.mean(axis=1), abs=0.06)


@pytest.mark.parametrize(
    "settings",
    [{"target_density_per_km2": 0}, {"n_nodes": 1}, {"n_nodes": 1, "poisson_nodes": True}],
)
def test_sparse_worlds_work(network, steps, settings):
    simulator = network(8, QUIET_TRACKING, n_epochs=2, **settings)
    assert all(np.isfinite(simulator.reward()).all() for _ in steps(simulator, 0.7))
    assert all(np.isfinite(values).all() for values in simulator.episode_metrics().values())
    assert simulator.draw(0).shape == (664, 560, 3)


@pytest.mark.parametrize("bad", [2, -1, 0.5, np.nan])
def test_a_bad_action_names_its_node_and_changes_nothing(network, bad):
    simulator, actions = network(), np.ones((1, 20))
    actions[0, 7] = bad
    with pytest.raises(ValueError, match="node_7"):
        simulator.step(actions)
    assert simulator.worlds.status["step"] == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_node": 3}, "did you mean 'n_nodes'"),
        ({"epoch_s": 1.3}, "multiple of step_s"),
        ({"latency_sigma": 1}, "latency_median_s"),
        ({"n_nodes": 10**7}, "limit of 10,000"),
        ({"region_km": 900}, "targets.*limit of 20,000"),
        ({"false_alarms_per_scan": 1e9}, "limit of 500"),
    ],
)
def test_bad_settings_name_the_cause(network, settings, message):
    with pytest.raises(ValueError, match=message):
        network(**settings)


def test_a_default_world_takes_under_a_megabyte(network):
    assert sum(array.nbytes for array in network().worlds) < 1e6


if __name__ == "__main__":
    tasks = MODE_SELECTION, QUIET_TRACKING
    np.savez_compressed(
        RECORDED, **{task.partition("/")[2]: recorded_steps(task) for task in tasks}
    )

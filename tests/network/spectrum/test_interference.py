"""Channels and jammers, against closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import constants, optimize

from radar_baselines import load_policy
from radar_envs import TASKS
from radar_envs.evaluation.episodes import play, start_episodes
from radar_envs.network.spectrum.layout import (
    AGE_SCALE_S,
    Channel,
    Spectrum,
    channels_of,
    noise_rise,
)
from radar_envs.network.watch.model import equip
from radar_envs.seeding import Purpose

TASK = "radar/SpectrumSharing-v0"
PLACE = ("east_m", "north_m", "up_m")
WAVELENGTH_M, GAIN, SIDELOBE = constants.c / 1e10, 10**2.5, 10**-1.5
NOISE_W = constants.k * 290 * 10**0.6 * constants.c / (2 * 30)


def places(table):
    return np.stack([table[axis] for axis in PLACE], axis=-1)


def received_w(eirp_w, gaps_m):
    return eirp_w * SIDELOBE * (WAVELENGTH_M / (4 * np.pi * gaps_m)) ** 2


def jamming_w(simulator):
    return simulator.table("jamming")["power_w"]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 4), min_size=6, max_size=6))
def test_interference_is_the_sum_of_friis_terms(network, actions):
    simulator, actions = network(1, TASK, n_nodes=6, n_channels=4), np.array(actions)
    for _ in range(3):
        simulator.step([actions])
    nodes_m, jammers_m = (places(simulator.table(name))[0] for name in ("nodes", "jammers"))
    gaps_m = np.linalg.norm(nodes_m[:, None] - nodes_m, axis=-1) + np.diag([np.inf] * 6)
    radars_w = received_w(2.0, gaps_m) @ (actions[:, None] == np.arange(1, 5))
    gaps_m = np.linalg.norm(nodes_m[:, None] - jammers_m, axis=-1)
    rise = 1 + (radars_w + received_w(1.0, gaps_m) @ jamming_w(simulator)[0]) / NOISE_W

    table = simulator.table("channels")
    measured = table["present"][0]
    assert np.array_equal(measured, (actions[:, None] == 0) | (actions[:, None] == np.arange(1, 5)))
    assert table["noise_rise_db"][0][measured] == pytest.approx(
        10 * np.log10(rise[measured]), abs=1e-4
    )
    levels = channels_of(simulator.observe_agents(), 4)[0, ..., Channel.LEVEL]
    assert noise_rise(levels[measured]) == pytest.approx(np.minimum(rise[measured], 1e4), rel=1e-4)


def test_every_node_gets_the_listeners_mean_report_weighted_by_nearness(network):
    simulator, actions = network(1, TASK, n_nodes=5, n_channels=4), np.array([0, 1, 0, 1, 3])
    simulator.step([actions])
    nodes_m, jammers_m = (places(simulator.table(name))[0] for name in ("nodes", "jammers"))
    listeners_m = nodes_m[actions == 0, None]
    gaps_m = np.linalg.norm(listeners_m - nodes_m, axis=-1)
    heard_w = {
        Channel.REPORTED_RADARS: received_w(2.0, gaps_m[:, actions > 0])
        @ (actions[actions > 0, None] == np.arange(1, 5)),
        Channel.REPORTED_JAMMING: received_w(1.0, np.linalg.norm(listeners_m - jammers_m, axis=-1))
        @ jamming_w(simulator)[0],
    }
    weights = 1 / (gaps_m.T**2 + 1000**2)
    rows = channels_of(simulator.observe_agents(), 4)[0]
    for entry, power_w in heard_w.items():
        levels = np.minimum(np.log10(1 + power_w / NOISE_W) / 4, 1)
        expected = weights @ levels / weights.sum(axis=1, keepdims=True)
        assert rows[..., entry] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("latency_s", "late_steps"), [(0, 0), (4, 2)])
def test_a_report_comes_when_the_link_brings_it_and_then_ages(network, latency_s, late_steps):
    simulator = network(1, TASK, n_nodes=2, jammers="barrage", latency_median_s=latency_s)
    ages, reported = [], []
    for step in range(8):
        simulator.step([[int(step != 2), 1]])
        seen = simulator.observe_agents()[0, 1]
        ages.append(seen[Spectrum.REPORT_AGE])
        reported.append(channels_of(seen, 10)[:, Channel.REPORTED_JAMMING].any())
    ages_s = simulator.config.step_s * np.arange(late_steps, 6)
    assert ages == pytest.approx([1] * (2 + late_steps) + [*(ages_s / (ages_s + AGE_SCALE_S))])
    assert reported == [step >= 2 + late_steps for step in range(8)]


def test_detections_stop_at_the_burn_through_range(network):
    """Each target's chance follows from its SINR, so half of those at that range are detected."""
    config = {"node_positions_km": [[1.5, 1.5]], "region_km": 3, "target_density_per_km2": 3}
    config |= {"n_channels": 1, "n_jammers": 1, "jammers": "barrage", "jammer_power_w": 100}
    config |= {"false_alarm_probability": 1e-12, "coverage_radius_km": 3}
    kinds = TASKS[TASK].configure().target_classes[1:2]
    simulator, threshold = network(200, TASK, target_classes=kinds, **config), np.log(1e12)
    simulator.step(np.ones((200, 1), int))
    node_m, targets = places(simulator.table("nodes")), simulator.table("targets")
    jammer_m = np.linalg.norm(places(simulator.table("jammers")) - node_m, axis=-1)
    step_s = simulator.config.step_s
    echo_j_m4 = 2 * step_s / (GAIN / 2) * GAIN**2 * WAVELENGTH_M**2 * 0.05 / (4 * np.pi) ** 3
    noise_j = constants.k * 290 * 10**1.6 * (1 + received_w(100, jammer_m) / NOISE_W)
    even_sinr = optimize.brentq(lambda sinr: np.exp(-threshold / (1 + sinr)) - 0.5, 1, 1e3)
    burn_through_m = (echo_j_m4 / noise_j / even_sinr) ** 0.25
    assert burn_through_m.mean() < 0.8 * (echo_j_m4 / noise_j.min() / even_sinr) ** 0.25

    ranges_m = np.linalg.norm(places(targets) - node_m, axis=-1)
    found = simulator.table("detections")
    shares = (ranges_m / burn_through_m)[targets["present"]]
    found_shares = (found["range_m"][:, 0] / burn_through_m)[found["present"][:, 0]]
    for low, high in ((0, 0.7), (0.9, 1.1), (1.3, 3)):
        inside = shares[(low < shares) & (shares < high)]
        expected = np.exp(-threshold / (1 + even_sinr / inside**4)).sum()
        count = np.count_nonzero((low < found_shares) & (found_shares < high))
        assert count == pytest.approx(expected, abs=4 * np.sqrt(expected))
    assert equip(simulator.config)[0].interference_per_w == pytest.approx(SIDELOBE / NOISE_W)


def test_a_channel_for_every_node_tracks_as_a_watchs_all_round_scans_do(network):
    sharing = network(3, TASK, n_jammers=0, n_channels=16)
    fields = TASKS["radar/SilentWatch-v0"].simulator_type.settings_type.model_fields
    watch = network(3, "radar/SilentWatch-v0", **{n: getattr(sharing.config, n) for n in fields})
    for _ in range(30):
        sharing.step(np.tile(np.arange(1, 17), (3, 1)))
        watch.step(np.ones((3, 16), int))
        assert sharing.reward() == pytest.approx(watch.reward(), rel=1e-4)
    assert watch.table("tracks")["present"].sum() > 15


def test_musical_chairs_ends_without_collisions():
    simulator = TASKS[TASK].build(20, n_jammers=0, n_nodes=6, region_km=6, n_channels=8)
    policy = load_policy("musical-chairs", TASK, collision_db=0.04, best_share=1.0)
    start_episodes(policy, simulator, range(20), 0, Purpose.TUNING)
    collided = [simulator.info()["collided"].mean() for _ in play(policy, simulator)]
    assert collided[0] > 0.2
    assert max(collided[-50:]) == 0


def covered(network, kind, actions):
    simulator, rows = network(20, TASK, jammers=kind, n_jammers=1, n_nodes=4), []
    for action in actions:
        simulator.step(np.full((20, 4), action))
        rows.append(jamming_w(simulator)[:, 0])
    return np.stack(rows)


@pytest.mark.parametrize("kind", ["barrage", "sweep", "markov", "follower", "ambush"])
def test_a_jammer_shares_its_power_between_its_channels(network, kind):
    power_w = covered(network, kind, [5] * 40)[4:]
    assert power_w.sum(axis=-1) == pytest.approx(TASKS[TASK].configure().jammer_power_w)
    assert np.count_nonzero(power_w, axis=-1).max() <= 3
    moves = np.diff(power_w, axis=0).any(axis=(0, 2)).mean()
    assert moves > 0.8 if kind in ("sweep", "markov") else moves == 0 or kind == "ambush"
    if kind in ("follower", "ambush"):
        assert (power_w[15:, :, 4] > 0).mean() == (kind == "follower")


def test_a_follower_never_jams_a_channel_before_it_has_heard_it(network):
    power_w = covered(network, "follower", [1] * 5 + [9] * 5)
    assert not power_w[:6, :, 8].any()
    assert 0 < (power_w[6, :, 8] > 0).mean() < 1
    assert power_w[8, :, 8].all()


def test_listeners_find_the_jammers_bearing_and_radars_do_not(network):
    simulator = network(100, TASK, n_jammers=1, jammers="barrage", n_nodes=2)
    simulator.step(np.tile([0, 1], (100, 1)))
    table = simulator.table("jammer_bearings")
    assert table["present"][:, 0].all()
    assert not table["present"][:, 1].any()
    offset_m = (places(simulator.table("jammers")) - places(simulator.table("nodes")))[:, 0]
    errors = np.exp(1j * table["bearing_rad"][:, 0, 0]) / (offset_m[:, 1] + 1j * offset_m[:, 0])
    assert np.degrees(np.sqrt(np.mean(np.angle(errors) ** 2))) == pytest.approx(0.5, rel=0.25)

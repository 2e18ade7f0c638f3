import numpy as np
import pytest

from radar_envs.network.config import DEFAULT_CLASSES, NetworkSettings
from radar_envs.world.motion import HARD, LEFT, RIGHT, STRAIGHT

ONE_NODE = {"n_nodes": 1, "n_epochs": 1}


@pytest.fixture(scope="module")
def history(network, steps):
    """Targets by step, world and slot. None dies, so each keeps its slot."""
    simulator = network(150, death_rate_per_s=0, **ONE_NODE)
    targets = np.array([worlds.targets.copy() for worlds in steps(simulator, 0)])
    return targets[
        :, np.arange(targets.shape[2]) < simulator.worlds.status["population"]["n_targets"][:, None]
    ]


@pytest.mark.parametrize("index", range(3))
def test_chains_have_their_shares_and_time_constants(history, index):
    kind, own = DEFAULT_CLASSES[index], history[:, history[0]["true_class"] == index]
    motion = np.array([0, 1, 1, 2])[own["model"]]
    for states, shares, time_s in (
        (motion, kind.motion_shares, kind.motion_time_s),
        (own["signal"], kind.signal_shares, kind.signal_time_s),
    ):
        assert np.bincount(states.ravel()) / states.size == pytest.approx(shares, abs=0.02)
        changes = (1 - np.exp(-0.5 / time_s)) * (1 - np.sum(np.square(shares)))
        assert np.mean(states[1:] != states[:-1]) == pytest.approx(changes, rel=0.06)


@pytest.mark.parametrize("index", range(3))
def test_targets_turn_and_diffuse_as_their_class_says(history, index):
    kind, own = DEFAULT_CLASSES[index], history[:, history[0]["true_class"] == index]
    position, velocity = (own[name][..., :2] @ [1, 1j] for name in ("position_m", "velocity_m_s"))
    turn = np.radians(kind.turn_deg_s)
    quiet, hard = kind.quiet_noise, kind.hard_noise
    for model, rate, noise in (
        (STRAIGHT, 1e-9, quiet), (LEFT, turn, quiet), (RIGHT, -turn, quiet), (HARD, 1e-9, hard)
    ):  # fmt: skip
        flown = (own["model"][1:] == model) & (own["age_s"][1:] > 0)
        rotation = np.exp(0.5j * rate)
        kick = (velocity[1:] - rotation * velocity[:-1])[flown]
        shift = (np.diff(position, axis=0) - (rotation - 1) / (1j * rate) * velocity[:-1])[flown]
        expected = noise**2 * np.array([[0.5**3 / 3, 0.5**2 / 2], [0.5**2 / 2, 0.5]])
        pairs = np.array([shift, kick])
        assert (pairs @ pairs.conj().T).real / (2 * len(kick)) == pytest.approx(expected, rel=0.06)


def test_the_field_stays_poisson_and_uniform_with_its_class_mix(network, steps, live):
    simulator = network(400, epoch_s=150, step_s=2, region_km=5, **ONE_NODE)
    *_, worlds = steps(simulator, 0)
    counts = worlds.status["population"]["n_targets"]
    assert counts.mean() == pytest.approx(7.5, abs=0.4)
    assert counts.var() == pytest.approx(7.5, rel=0.2)
    targets = live(worlds.targets, counts)
    assert np.bincount(targets["true_class"]) / len(targets) == pytest.approx(1 / 3, abs=0.03)
    fifths = np.histogram(targets["position_m"][:, :2], 5, (0, 5000))[0]
    assert fifths / (2 * len(targets)) == pytest.approx(0.2, abs=0.02)
    assert targets["position_m"][:, 2].min() >= 0
    balloons = targets[targets["true_class"] == 2]
    assert np.mean(balloons["age_s"] >= 150) == pytest.approx(np.exp(-1.5), abs=0.07)


def test_poisson_nodes_cover_as_in_eq_10(network, steps, live):
    settings = {"poisson_nodes": True, "coverage_radius_km": 1.2, "n_epochs": 1}
    worlds = next(steps(network(600, **settings)))
    counts = worlds.status["n_nodes"]
    assert (counts.mean(), counts.var()) == (pytest.approx(20, abs=0.5), pytest.approx(20, rel=0.2))
    targets = live(worlds.targets, worlds.status["population"]["n_targets"])
    away_from_edges = np.all(np.abs(targets["position_m"][:, :2] - 5000) < 3800, axis=1)
    expected = 1 - np.exp(-0.2 * np.pi * 1.2**2)
    assert live(worlds.covered, worlds.status["population"]["n_targets"])[
        away_from_edges
    ].mean() == pytest.approx(expected, abs=0.02)
    assert NetworkSettings(poisson_nodes=True).node_slots == 48


def test_every_policy_meets_the_same_targets(network, steps):
    radar, quiet = (steps(network(2, n_epochs=2), share) for share in (1.0, 0.2))
    for one, other in zip(radar, quiet, strict=True):
        np.testing.assert_array_equal(one.targets["position_m"], other.targets["position_m"])
        np.testing.assert_array_equal(one.targets["signal"], other.targets["signal"])

import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from radar_baselines import load_policy
from radar_baselines.network.blind import Periodic
from radar_baselines.network.coordinated import Coordinated
from radar_baselines.network.frontier import study
from radar_baselines.network.paper import AgeWeighted, Ucb
from radar_baselines.network.reproduce import reproduce
from radar_envs.evaluation import run_episodes
from radar_envs.network.config import NetworkSettings
from radar_envs.network.layout import Observation

MODE_SELECTION, QUIET_TRACKING = "radar/ModeSelection-v0", "radar/QuietTracking-v0"


def scores(policy, task=QUIET_TRACKING, **settings):
    policy = load_policy(policy, task) if isinstance(policy, str) else policy
    episodes = run_episodes(policy, task, range(8), settings={"n_epochs": 3, **settings})
    return {name: values.mean() for name, values in episodes.items()}


def test_ucb_is_eq_44_with_counts_reset_each_epoch(network):
    simulator, policy = network(n_epochs=2, n_nodes=6), Ucb()
    policy.reset(simulator.config, [np.random.default_rng(0)])
    for step in range(100):
        if step % 50 == 0:
            pulls = np.zeros((6, 2), int)
        expected = []
        for seen, counts in zip(simulator.observe_agents()[0], pulls, strict=True):
            utility = seen[[Observation.SIGNAL_ENTROPY, Observation.MOTION_ENTROPY]]
            bonus = [math.sqrt(math.log(step % 50 + 1) / n) if n else math.inf for n in counts]
            esm, radar = utility + bonus
            expected.append(int(seen[Observation.TRACKS] == 0 or radar >= esm))
            counts[expected[-1]] += 1
        modes = policy.act(simulator.observe())
        assert list(modes[0]) == expected
        simulator.step(modes)


def test_age_weighted_draws_by_its_utilities_and_radiates_without_tracks():
    policy, seen = AgeWeighted(), np.zeros((2, 5000, len(Observation)), np.float32)
    policy.reset(NetworkSettings(n_nodes=5000), [np.random.default_rng(seed) for seed in (0, 1)])
    seen[0, :, Observation.AGE_WEIGHTED_RADAR], seen[0, :, Observation.AGE_WEIGHTED_ESM] = (
        0.06,
        0.14,
    )
    assert policy.act(seen).mean(axis=1) == pytest.approx([0.3, 1], abs=0.02)


def test_unclassified_tracks_give_age_weighted_its_gamma():
    settings = {"classes": "none", "unclassified_radar_weight": 0.6}
    assert scores("age-weighted", **settings)["radar_share"] == pytest.approx(0.63, abs=0.02)


def test_periodic_nodes_take_turns():
    policy = Periodic(period=4, burst=1, opening=2)
    policy.reset(NetworkSettings(), [None])
    modes = np.array([policy.act(np.zeros((1, 20, 1)))[0] for _ in range(52)])
    assert list(modes.sum(axis=1)) == [20] * 2 + [5] * 48 + [20] * 2
    assert set(modes[2:50].sum(axis=0)) == {12}


def test_coordinated_buys_less_radar_as_the_price_rises():
    cheap, dear = (scores(Coordinated(price_m=price_m)) for price_m in (3, 40))
    assert cheap["radar_share"] > 1.5 * dear["radar_share"]
    assert cheap["gospa_m"] < dear["gospa_m"]


def test_better_informed_policies_cost_less():
    names = "radar-only", "ucb", "covariance-trigger", "coordinated"
    returns = [scores(name)["return"] for name in names]
    assert returns == sorted(returns)


@pytest.mark.parametrize("density", [0.01, 0.05])
def test_the_trigger_finds_targets_in_sparse_airspace(density):
    trigger, periodic = (
        scores(name, target_density_per_km2=density) for name in ("covariance-trigger", "periodic")
    )
    assert trigger["gospa_m"] < 1.5 * periodic["gospa_m"]


def test_coordinated_maps_only_what_its_nodes_cover():
    settings = {"region_km": 1000, "coverage_radius_km": 0.1, "target_density_per_km2": 1e-4}
    scores("coordinated", n_epochs=1, epoch_s=1)  # loads the kernels
    tracemalloc.start()
    scores("coordinated", n_epochs=1, epoch_s=1, **settings)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 50e6


def test_the_quick_reproduction_writes_every_figure_with_its_data(tmp_path):
    reproduce(tmp_path, quick=True, workers=1)
    for number in (1, *range(3, 12)):
        assert (tmp_path / f"figure{number}.png").stat().st_size > 10_000
        assert pd.read_csv(tmp_path / f"figure{number}.csv")[["x", "y"]].notna().all(axis=None)
    snr = pd.read_csv(tmp_path / "figure3.csv").query("line == '1 W' and x == 100")
    assert snr["y"].item() == pytest.approx(-1.47, abs=0.01)  # 133.98 - 132.45 - 3 dB


def test_coordinated_matches_the_papers_policies_on_less_radar(tmp_path):
    study(tmp_path, episodes=6, n_epochs=1, workers=1)
    assert (pd.read_csv(tmp_path / "radar-time.csv")["mean"] < 0.85).all()
